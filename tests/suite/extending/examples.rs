//! The shell examples in docs/extending.md, run as they are written.

use super::mcp_official::serve_everything;
use super::*;

fn examples(heading: &str) -> String {
    let page = std::fs::read_to_string(source("docs/extending.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.split("```sh\n").skip(1).map(|block| block.split_once("\n```").unwrap().0.to_owned() + "\n").collect()
}

#[track_caller]
fn run(rig: &Rig, script: &str) -> Ran {
    let programs = [Path::new(Rig::BINARY).to_owned(), npm_program("mcp-server-filesystem")];
    let [lens, npm] = programs.map(|program| program.parent().unwrap().display().to_string());
    let mut shell = rig.program("sh", &["-ec", script]);
    shell.env("PATH", format!("{lens}:{npm}:{}", std::env::var("PATH").unwrap())).env("TEAM_TOKEN", "tk-90a1-77c2-5e");
    Spawned::new(&mut shell).wait().ok()
}

#[test]
fn mcp_servers() {
    let rig = Rig::new();
    let (_server, port) = serve_everything(&rig, "0");
    let printed = run(&rig, &examples("MCP servers").replace(":3001/", &format!(":{port}/"))).stdout;
    assert_eq!(printed.matches(" tools ").count(), 2, "{printed}");
    rig.mock.script([Reply::text("done")]);
    run(&rig, "lens --prompt go");
    for tool in ["docs__read_text_file", "files__write_file"] {
        assert_has(rig.mock.last().said.tools.join(" "), tool);
    }
}

#[test]
fn skills() {
    let rig = Rig::scripted([Reply::read("~/.lens/skills/release-notes/SKILL.md"), Reply::text("done")]);
    run(&rig, &examples("Skills"));
    assert_has(rig.mock.last().said.system, "Writes release notes.");
    assert_has(&rig.mock.last().said.results[0], "Group them");
}

#[test]
fn custom_commands() {
    let rig = Rig::scripted([Reply::text("done")]);
    run(&rig, &examples("Custom commands"));
    assert_eq!(rig.mock.last().said.user, ["Explain src/main.rs to a new colleague, in at most ten lines."]);
}

#[test]
fn hooks() {
    let rig = Rig::scripted([Reply::edit("notes.txt", "a", "a "), Reply::bash("git push"), Reply::text("Tidied.")]);
    rig.write("notes.txt", "a\n");
    rig.commit_all();
    run(&rig, &examples("Hooks"));
    let results = rig.mock.last().said.results;
    assert_has(&results[0], "trailing whitespace");
    assert_has(&results[1], "Pushing is for people.");
    assert_has(rig.read(rig.home.join("turns.jsonl")), "Tidied.");
}

#[test]
fn delegation() {
    let rig = delegate::family(&["one", "two"], |task| Reply::write(&format!("{task}/README.md"), task));
    let printed = run(&rig, &examples("Delegation")).stdout;
    assert_eq!(printed.matches("idle").count(), 3, "{printed}");
    assert_has(printed, "two/README.md");
    assert!(!rig.exists("one") && !rig.exists("two"));
}
