//! `lens review` and `lens repo`.

mod changes;
mod repo;
mod saving;
mod terminal;

use crate::support::*;

const CODE: &str = "import os\n\n# Runs it.\ndef run(name):\n    os.system(\n        name)\n\nclass Job:\n    pass\n";

fn claim(path: &str, line: u32, quote: &str) -> Value {
    json!({
        "kind": "security", "severity": "warning", "path": path, "line": line, "quote": quote,
        "message": "A shell runs the name.", "fix": "Pass a list.",
    })
}

fn verdict(findings: &[Value]) -> Reply {
    Reply::text(&json!({ "overview": "It runs jobs.", "findings": findings }).to_string())
}

fn project(replies: impl IntoIterator<Item = Reply>) -> Rig {
    let rig = Rig::scripted(replies);
    rig.write("src/job.py", CODE);
    rig
}

fn one_finding() -> Reply {
    verdict(&[claim("src/job.py", 5, "os.system(")])
}

/// All that the model was first asked.
fn asked(rig: &Rig) -> String {
    rig.mock.last().said.user.join("\n")
}

#[test]
fn the_statistics_are_counted_and_the_model_starts_from_the_map() {
    let rig = project([verdict(&[])]);
    rig.write("windows.py", format!("\u{feff}{}", CODE.replace('\n', "\r\n")));
    rig.write("run.sh", "# a\nls\n");
    rig.write(".gitignore", "built\n");
    rig.write("built/a.py", CODE);
    let statistics = &rig.dev(&["review"])["statistics"];
    let python = json!({
        "name": "Python", "files": 2, "codeLines": 12, "commentLines": 2, "blankLines": 4, "functions": 2, "types": 2,
    });
    assert_eq!(statistics["languages"][0], python);
    assert_eq!([&statistics["files"], &statistics["codeLines"]], [4, 13]);
    assert_has(asked(&rig), "src/job.py\n  4-6 def run(name)\n");
    assert_has(asked(&rig), "Files: .gitignore, run.sh, windows.py\nFolders, with their numbers of files: src/ (1)");
}

#[test]
fn a_quotation_places_its_finding_and_the_untrue_are_dropped() {
    let claims = [
        claim("./src/job.py", 40, "os.system( name)"),
        claim("src/job.py", 5, "os.system(\n  name)"),
        claim("windows.py", 1, "import os"),
        claim("src/job.py", 5, "eval(name)"),
        claim("src/job.py", 5, "("),
        claim("src/job.py", 900, "name"),
        claim("absent.py", 1, "import os"),
        claim("src", 1, "import os"),
        claim("../outside.py", 1, "import os"),
        claim("link.py", 1, "import os"),
        claim(".env", 1, "import os"),
        claim(".git/HEAD", 1, "ref: refs"),
    ];
    let rig = project([verdict(&claims)]);
    rig.write("windows.py", "\u{feff}import os\r\n");
    rig.write("../outside.py", CODE);
    rig.write(".env", CODE);
    std::os::unix::fs::symlink("../outside.py", rig.repo.join("link.py")).unwrap();
    let review = rig.dev(&["review"]);
    let kept = |finding: &Value| json!([finding["path"], finding["line"], finding["detail"]]);
    let kept: Vec<Value> = list(&review["findings"]).iter().map(kept).collect();
    assert_eq!(kept, [json!(["src/job.py", 5, "os.system(\n    name)"]), json!(["windows.py", 1, "import os"])]);
    assert_eq!(review["dropped"], 9);
}

#[test]
fn folders_must_exist_and_missing_files_must_not() {
    let notes = ["src", "lib"].map(|path| json!({ "path": path, "note": "n" }));
    let reply = json!({ "overview": "o", "findings": [], "importantFolders": notes, "missingConfigs": notes });
    let review = project([Reply::text(&reply.to_string())]).dev(&["review"]);
    assert_eq!([&review["importantFolders"], &review["missingConfigs"]], [&json!([notes[0]]), &json!([notes[1]])]);
}

#[test]
fn a_secret_stays_masked_in_a_finding() {
    let (rig, secret) = (project([verdict(&[claim("a.py", 1, "key = '[secret:TOKEN]'")])]), "tok9Xk2Lm4Qw8Zr7Vb3Nc6");
    rig.write(".env", format!("TOKEN={secret}\n"));
    rig.write("a.py", format!("key = '{secret}'\ndef f(key='{secret}'): pass\n"));
    let ran = rig.lens(&["review"]).ok();
    assert_has(&ran.stdout, "key = '[secret:TOKEN]'");
    assert_lacks(ran.stdout + &rig.mock.last().raw(), secret);
}

#[test]
fn the_reviewer_can_only_read_the_workspace() {
    let calls = Reply::write("a", "a")
        .and(Reply::bash("touch a"))
        .and(Reply::read("../outside"))
        .and(Reply::read("src/job.py"));
    let rig = project([calls, verdict(&[])]);
    rig.write("../outside", "private");
    rig.dev(&["review", "-p", "src"]);
    let said = rig.mock.last().said;
    assert_eq!(said.tools, ["read", "ls", "grep", "outline"]);
    assert!(!rig.exists("a") && said.results[2].starts_with("Permission denied."), "{:?}", said.results);
    assert_eq!(said.results[3], CODE);
}

#[test]
fn a_path_narrows_the_review_even_from_another_folder() {
    let rig = project([verdict(&[]), verdict(&[])]);
    rig.write("other.py", "def elsewhere(): pass\n");
    assert_eq!(rig.dev(&["review", "src"])["subject"], "src in repo");
    assert_lacks(asked(&rig), "elsewhere");
    assert_eq!(rig.dev(&["review", "-p", "..", "repo/other.py"])["statistics"]["files"], 1);
    assert_has(asked(&rig), "def elsewhere()");
}

#[test]
fn the_exit_code_follows_the_gravest_finding() {
    let mut grave = claim("src/job.py", 1, "import os");
    grave["severity"] = "error".into();
    let rig = project([one_finding(), one_finding(), verdict(&[grave.clone()]), verdict(&[grave])]);
    for (level, code) in [(None, 0), (Some("warning"), 3), (None, 3), (Some("never"), 0)] {
        let flags = level.map_or(Vec::new(), |level| vec!["--fail-on", level]);
        let ran = rig.lens(&[&["review", "--dev"], &flags[..]].concat()).exited(code);
        assert_eq!(list(&ran.json()["findings"]).len(), 1);
    }
}

#[test]
fn a_model_that_runs_out_of_steps_is_asked_for_what_it_has() {
    let rig = project([]);
    rig.mock.respond_with(|request| match request.raw().contains("Make no more calls") {
        true => one_finding(),
        false => Reply::read("src/job.py"),
    });
    let review = rig.dev(&["review"]);
    assert_eq!(review["findings"][0]["line"], 5);
    assert_eq!(review["usage"]["outputTokens"], 310);
}

#[test]
fn a_reply_that_is_no_review_is_an_error() {
    let rig = project(std::iter::repeat_n(Reply::text("Looks fine."), 3));
    assert_has(rig.lens(&["review", "--dev"]).exited(1).error(), "After 3 tries");
}

#[test]
fn bad_input_gets_a_sentence_and_costs_nothing() {
    let rig = Rig::new();
    let cases: [(&[&str], &str); 5] = [
        (&[], "nothing to review"),
        (&["absent"], "Cannot review absent"),
        (&["../home"], "whole home folder"),
        (&["--changes"], "There are no uncommitted changes"),
        (&["--base=--output=x"], "no branch, tag or commit `--output=x`"),
    ];
    for (args, cause) in cases {
        assert_has(rig.lens(&[&["review", "--dev"], args].concat()).exited(1).error(), cause);
    }
    rig.write("../plain/a.py", CODE);
    assert_has(rig.lens(&["review", "--dev", "--changes", "../plain"]).exited(1).error(), "not in a git repository");
    assert!(rig.mock.requests().is_empty());
}

#[test]
fn a_signal_cancels_the_turn() {
    let rig = project([Reply::default().then_pause(&Gate::default())]);
    let review = rig.spawn(&["review", "--dev"]);
    rig.mock.wait_for_requests(1);
    review.signal(rustix::process::Signal::INT);
    assert_eq!(review.wait().exited(130).error(), "Cancelled.");
    wait_until("the turn has ended", || !rig.dev(&["session", "list"]).to_string().contains("running"));
}
