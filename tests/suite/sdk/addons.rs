use super::*;

impl Rig {
    fn addon(&self, file: &str, code: &str) {
        self.write(self.lens_home.join("addons").join(file), code);
    }

    /// An add-on with one safe tool of the same name.
    fn addon_that(&self, name: &str, execute: &str) {
        let tool = format!("{{ name: '{name}', description: '', safe: true, execute: {execute} }}");
        self.addon(&format!("{name}.js"), &format!("require('lens-sdk').defineTool({tool});"));
    }

    fn told_during(&self, ran: &Ran) -> String {
        let events = self.events(text(&ran.json()["sessionId"]));
        let notices = events.iter().filter(|event| event["type"] == "notice");
        notices.map(|event| format!("{}\n", text(&event["text"]))).collect()
    }
}

#[test]
fn the_examples_run_however_they_are_saved() {
    let examples = blocks("docs/addons.md", "js");
    let saved = [|code: &str| code.to_owned(), |code: &str| format!("\u{feff}\r\n{}", code.replace('\n', "\r\n"))];
    for (save, kind_above) in saved.into_iter().zip(["module", "commonjs"]) {
        let rig = Rig::new();
        rig.write(rig.home.join("package.json"), json!({ "type": kind_above }).to_string());
        rig.write("README.md", "a b a");
        rig.addon("my words (1).js", &save(&examples[0]));
        rig.addon("branch.js", &save(&examples[1]));
        let words = |word: Value| Reply::call("readme_words", json!({ "word": word }));
        let branch = || call_with("make-branch", r#"{"name":"next"}"#);
        let results = rig.calls(&[], [words(json!("a")), words(json!(1)), branch()]).exited(2).results();
        assert_eq!(results[0], "2");
        assert_has(&results[1], "The arguments are wrong: at `/word`");
        assert_has(&results[2], "Permission denied.");
        assert_has(rig.mock.last().raw(), "fix-login");
        assert_eq!(rig.calls(&["--force-all"], [branch()]).ok().results(), ["On next."]);
        assert_eq!(rig.git(&["branch", "--show-current"]), "next\n");
    }
}

#[test]
fn a_broken_one_is_named_and_costs_no_other() {
    let rig = Rig::new();
    let define =
        |fields: &str| format!("require('lens-sdk').defineTool({{ description: '', execute() {{}}, {fields} }})");
    let broken = [
        ("syntax.js", "import 'lens-sdk';\nconst = 1;".to_owned(), "line 2: Unexpected token"),
        ("throws.js", "\n\nthrow new Error('no token')".into(), "line 3: no token"),
        ("needs.js", "require('left-out')".into(), "line 1: Cannot find module 'left-out'."),
        ("exits.js", "process.exit(7)".into(), "it ended"),
        ("empty.js", String::new(), "it does not call defineTool"),
        ("spins.js", "for (;;);".into(), "it did not answer within 10 s.\n"),
        ("name.js", define("name: 'a b'"), "line 1: defineTool needs a `name`"),
        ("schema.js", define("name: 'x', parameters: { type: 'object', required: 1 }"), "its tool x is not valid"),
        ("taken.js", define("name: 'read'"), "another tool has that name"),
    ];
    broken.iter().for_each(|(file, code, _)| rig.addon(file, code));
    for ignored in ["_off.js", ".#lock.js", "notes.txt"] {
        rig.addon(ignored, "throw 1");
    }
    rig.addon_that("fine", "(body) => body");
    let ran = rig.calls(&[], [call_with("fine", "echo")]).ok();
    assert_eq!(ran.results(), ["echo"]);
    let told = rig.told_during(&ran);
    assert_eq!(told.lines().count(), broken.len(), "{told}");
    for (file, _, cause) in broken {
        assert_has(&told, &format!("{file} is left out: {cause}"));
    }
}

#[test]
fn a_fault_in_a_call_costs_that_call() {
    let rig = Rig::new();
    let execute = "(body) => ({
        throw() { throw new Error('bad day'); },
        error: () => ({ kind: 'error', value: 'not found' }),
        crash: () => new Promise(() => setTimeout(() => { throw new Error('late'); })),
        huge: () => 'x'.repeat(4e7),
        chatty() {
          console.log('{\"id\":');
          require('child_process').execSync('cat; echo noise', { stdio: 'inherit' });
          return 'quiet';
        },
      })[body]()";
    rig.addon_that("odd", execute);
    let results = rig.calls(&[], ["throw", "error", "crash", "huge", "chatty"].map(|body| call_with("odd", body)));
    let results = results.ok().results();
    assert_eq!([&results[0], &results[1], &results[4]], ["Error: bad day", "Error: not found", "quiet"]);
    assert_has(&results[2], "late");
    assert_has(&results[3], " MB");
}

#[test]
fn it_holds_a_process_only_once_it_is_called() {
    let rig = Rig::new();
    rig.addon(
        "count.js",
        "require('fs').writeFileSync('pid', `${process.pid}\\n`);
        let count = 0;
        require('lens-sdk').defineTool({ name: 'count', description: '', safe: true, execute: () => ++count });",
    );
    rig.calls(&[], []).ok();
    let listed_by = rig.pid_in("pid");
    wait_until("the process that listed the tools has ended", || !is_alive(listed_by));
    rig.calls(&[], []).ok();
    assert_eq!(rig.pid_in("pid"), listed_by);
    for count in ["1", "2"] {
        assert_eq!(rig.calls(&[], [call_with("count", "")]).results(), [count]);
    }
    rig.kill_daemon();
    wait_until("it has ended with the daemon", || !is_alive(rig.pid_in("pid")));
}

#[test]
fn an_edit_counts_from_the_next_prompt() {
    let rig = Rig::new();
    let code = |mark: &str| {
        format!(
            "import {{ defineTool }} from '@ridit/lens-sdk'; import word from './_word.js'; import end from 'end';
            defineTool({{ name: 'say', description: '', safe: true, execute: () => `{mark}${{word}}${{end}}` }});"
        )
    };
    rig.addon("node_modules/end/index.js", "module.exports = '!'");
    for (file, code, said) in [
        ("_word.js", "export default 'a'".to_owned(), None),
        ("say.js", code("1"), Some("1a!")),
        ("say.js", code("2"), Some("2a!")),
        ("_word.js", "export default 'b'".to_owned(), Some("2b!")),
    ] {
        rig.addon(file, &code);
        assert_eq!(rig.calls(&[], said.map(|_| call_with("say", ""))).ok().results(), Vec::from_iter(said));
    }
}

#[test]
fn what_it_changes_can_be_undone_and_a_cancel_reaches_it() {
    let rig = Rig::new();
    let execute = "(body, { signal }) => new Promise(() => {
        signal.onabort = () => require('fs').writeFileSync(`${process.env.HOME}/aborted`, '');
        require('fs').writeFileSync('pid', `${process.pid}\\n`);
      })";
    rig.addon_that("wait", execute);
    rig.mock.script([call_with("wait", "")]);
    let prompt = rig.spawn(&["--dev", "--session", "s", "--prompt", "go"]);
    rig.pid_in("pid");
    rig.dev(&["session", "cancel", "s"]);
    prompt.wait().exited(130);
    wait_until("the signal has aborted", || rig.exists(rig.home.join("aborted")));
    rig.dev(&["undo", "--all"]);
    assert!(!rig.exists("pid"));
}

#[test]
fn a_linked_one_loads_and_too_many_are_refused() {
    let rig = Rig::new();
    rig.addon_that("z", "() => ''");
    let shared = "import { defineTool } from 'lens-sdk';
        defineTool({ name: import.meta.url.includes('dotfiles') ? 'linked' : '', description: '', execute() {} });";
    symlink(rig.write(rig.home.join("dotfiles/a.js"), shared), rig.lens_home.join("addons/a.js")).unwrap();
    (0..31).for_each(|number| rig.addon_that(&format!("n{number}"), "() => ''"));
    let ran = rig.calls(&[], []).ok();
    assert_has(rig.told_during(&ran), "z.js is left out: Lens loads 32 files.");
    assert!(rig.mock.last().said.tools.contains(&"linked".to_owned()));
}
