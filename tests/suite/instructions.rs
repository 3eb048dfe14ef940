//! What the model is told besides the conversation.

use crate::support::*;

#[test]
fn instructions_come_from_the_user_and_from_the_root_down() {
    let rig = Rig::new();
    rig.write(rig.lens_home.join("AGENTS.md"), "rule-own");
    for (path, rule) in [
        ("../AGENTS.md", "rule-above"),
        ("AGENTS.md", "\u{feff}rule-agents\r\n"),
        ("LENS.md", "rule-lens"),
        ("CLAUDE.md", "rule-shadowed"),
        ("app/CLAUDE.md", "rule-claude"),
        ("app/deep/AGENTS.md", "rule-deep"),
        ("app/deep/f", "text"),
    ] {
        rig.write(path, rule);
    }
    rig.calls(&["-p", "app"], [Reply::read("deep/f"), Reply::read("deep/f")]).ok();
    let said = rig.mock.last().said;
    let rules: Vec<&str> = said.system.lines().filter(|line| line.contains("rule-")).collect();
    assert_eq!(rules, ["rule-own", "rule-agents", "rule-lens", "rule-claude"]);
    assert_lacks(rig.mock.requests()[0].raw(), "rule-deep");
    assert_eq!(said.user.join("").matches("rule-deep").count(), 1);
}

#[test]
fn a_change_is_appended_and_nothing_is_rewritten() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "old rule");
    rig.calls(&["--session", "s"], []).ok();
    rig.write("AGENTS.md", "new rule");
    rig.calls(&["--session", "s", "--edit"], []).ok();
    rig.calls(&["--session", "s", "--edit"], []).ok();
    let (first, last) = (rig.mock.requests().remove(0).said, rig.mock.last().said);
    assert_eq!(first.system, last.system);
    assert_has(&last.user[1], "new rule");
    assert_has(&last.user[1], "Mode: edit");
    assert_eq!(last.user[2], "go");
}

#[test]
fn a_link_cannot_send_the_model_a_file_from_elsewhere() {
    let rig = Rig::new();
    std::os::unix::fs::symlink(rig.write("../private", "not for the model"), rig.repo.join("AGENTS.md")).unwrap();
    rig.calls(&[], []).ok();
    assert_lacks(rig.mock.last().raw(), "not for the model");
}

#[test]
fn memories_are_shown_shared_by_worktrees_and_can_be_forgotten() {
    let rig =
        Rig::scripted([Reply::call("remember", json!({ "content": "Tests need --release" })), Reply::text("done")]);
    assert_has(rig.lens(&["--prompt", "go"]).ok().stderr, "remember Tests need --release");
    rig.commit_all();
    rig.git(&["worktree", "add", "-q", "../tree"]);
    rig.write("../other/f", "");
    let memories = rig.dev(&["memory", "list", "-p", "../tree"])["memories"].clone();
    assert_eq!(memories, json!([{ "id": 1, "content": "Tests need --release" }]));
    assert_eq!(rig.dev(&["memory", "list", "-p", "../other"])["memories"], json!([]));
    rig.lens(&["memory", "delete", "1", "-p", "../other"]).exited(1);

    rig.calls(&["--session", "s"], []).ok();
    assert_has(rig.mock.last().said.system, "Tests need --release");
    rig.dev(&["memory", "delete", "1"]);
    rig.dev(&["memory", "add", "Use", "tabs"]);
    rig.calls(&["--session", "s"], []).ok();
    assert_has(&rig.mock.last().said.user[1], "Use tabs");
    assert_has(&rig.mock.last().said.user[1], "`memory:1` no longer applies");
    assert_eq!(rig.dev(&["memory", "clear"])["cleared"], 1);
}

#[test]
fn past_the_budget_the_memories_that_bear_on_the_prompt_are_picked() {
    let rig = Rig::new();
    let mut rpc = rig.rpc();
    let filler = (0..100).map(|n| format!("Module m{n} belongs with colour {n} {}", "padding ".repeat(10)));
    for content in filler.chain(["Deploying needs a VPN".to_owned()]) {
        rpc.call("memory.add", json!({ "world": rig.world(), "content": content }));
    }
    rig.mock.script([Reply::text("done")]);
    rig.dev(&["--prompt", "how do I \"deploy\" (NEAR m7)* ?"]);
    let system = rig.mock.last().said.system;
    assert_has(&system, "Deploying needs a VPN");
    assert_has(&system, "Module m7 ");
    assert_lacks(&system, "Module m8 ");
}
