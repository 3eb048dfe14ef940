use super::fallow::{lens, project};
use super::*;

fn open(command: std::process::Command) -> Terminal {
    let terminal = Terminal::start(command, 110, 30);
    terminal.sees("· /help").enter("/verify --status").printed("Checks: none.").sees("· /help");
    terminal
}

#[test]
fn the_status_line_follows_the_files() {
    let rig = rig_with_test();
    let terminal = open(rig.command(&[]));
    terminal.enter("/verify").printed("✓ own.test passed").sees("· checks passed");
    rig.write("a.txt", "bad\n");
    terminal.sees("· checks stale").enter("/verify --browse").sees("╭ Failed checks").send("e");
    terminal.sees("1. a.txt:1 [own.test]").sees("· checks failed");
    rig.kill_daemon();
    rig.write("a.txt", "good\n");
    terminal.sees("· checks passed");
}

#[test]
fn verify_completes_its_stages_asks_for_trust_and_can_be_cancelled() {
    let rig = rig_with_test();
    let terminal = open(rig.command(&[]));
    rig.write(CONFIG, config_of(json!([{ "id": "slow", "run": "echo $$ > pid.ran; exec sleep 600" }])).to_string());
    terminal.send("/verify --sta").sees("Run only this stage").send("ge ").sees("own.slow").send(key::TAB).enter("");
    terminal.sees("Trust it?").send("y").sees("• own.slow");
    let pid = rig.pid_in("pid.ran");
    terminal.send(key::ESC).printed("Nothing is recorded");
    wait_until("the stage has ended", || !is_alive(pid));
}

#[test]
fn verify_auto_has_a_failure_repaired() {
    let rig = rig_with_test();
    let edit = |old, new| Reply::edit("a.txt", old, new);
    rig.mock.script([edit("good", "bad"), Reply::text("First."), edit("bad", "good!"), Reply::text("Repaired.")]);
    let terminal = open(rig.command(&["--edit"]));
    terminal.enter("/verify auto").sees("checks none, auto").enter("go");
    terminal.printed("Repaired.").sees("checks passed, auto");
}

#[test]
fn fallow_completes_and_loads_the_selection_without_sending_it() {
    let rig = project();
    let terminal = open(lens(&rig, &[]));
    terminal.send("/fallow dead").sees("Unused files").send(key::TAB).send("--changed-s").sees("▸ --changed-since");
    terminal.send(key::TAB).send("ma").sees("▸ main").send(key::TAB).enter("");
    terminal.sees("╭ fallow dead-code --changed-since main").send("sj").send(key::TAB).sees("2 selected").send("a");
    terminal.sees("2. src/lib.ts:3 [unused-export]");
    assert!(rig.mock.requests().is_empty());

    rig.mock.script([Reply::text("On it.")]);
    terminal.enter("Keep the constants.").printed("On it.");
    let sent = rig.mock.last().said.user.join("\n");
    ["Unused export `spare`", "Unused export `fresh`", "Keep the constants."]
        .iter()
        .for_each(|it| assert_has(&sent, it));
    terminal.enter("/fallow rerun").sees("╭ fallow dead-code --changed-since main");
}

#[test]
fn a_fix_from_the_chat_is_undone_there() {
    let rig = project();
    let terminal = open(lens(&rig, &[]));
    terminal.enter("/fallow fix-apply").sees("Apply these fixes?").send("y").printed("`/undo` takes");
    assert_lacks(rig.read("src/lib.ts"), "export const spare");
    terminal.enter("/undo");
    wait_until("it is undone", || rig.git(&["status", "--porcelain"]).is_empty());
}

#[test]
fn picking_on_the_command_line_opens_the_chat_with_a_draft() {
    let rig = project();
    let terminal = Terminal::start(lens(&rig, &["fallow", "pr"]), 110, 30);
    terminal.sees("╭ fallow audit").send("e").sees("· /help").sees("1. src/lib.ts:3 [unused-export]");
    assert!(rig.mock.requests().is_empty());
}
