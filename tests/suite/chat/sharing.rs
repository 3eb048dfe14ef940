//! One session in several terminals, and across daemons.

use rustix::process::Signal;

use super::*;

#[test]
fn two_terminals_share_a_prompt_a_late_join_an_approval_and_a_kill() {
    let (joined, killed) = (Gate::default(), Gate::default());
    let rig = Rig::scripted([
        Reply::text("First line.\nSecond ").then_pause(&joined).then_text("line.").and(Reply::bash("touch made")),
        Reply::text("Made ").then_pause(&killed).then_text("it."),
        Reply::text("Still here."),
    ]);
    let first = open(&rig, &[]);
    first.enter("make a file").sees("Second");

    let second = open(&rig, &[]);
    second.sees("› make a file").sees("First line.\nSecond").sees("1 other client");
    first.sees("1 other client");
    joined.open();
    for chat in [&first, &second] {
        chat.sees("? bash touch made").sees("Allow?");
    }
    assert!(!rig.exists("made"));
    second.send("y");
    first.loses("Allow?").sees("Made");
    assert!(rig.exists("made"));

    first.signal(Signal::KILL);
    second.loses("other client");
    killed.open();
    second.finishes_with("Made it.").enter("and now?").finishes_with("Still here.");
    for part in ["First line.", "Second line.", "✓ bash touch made", "Made it."] {
        assert_once(&second.history(), part);
    }
}

#[test]
fn leaving_keeps_the_turn_running_and_says_how_to_return() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::text("Begun, ").then_pause(&gate).then_text("and ended.")]);
    let mut chat = open(&rig, &[]);
    chat.enter("go").sees("Begun,").send(key::CTRL_D);
    assert_has(chat.exited(0).history(), "The turn goes on. Return to it with:\n  lens --session s");
    assert_eq!(rig.dev(&["session", "list"])["sessions"][0]["state"], "running");
    gate.open();
    open(&rig, &[]).finishes_with("Begun, and ended.");
}

#[test]
fn a_killed_daemon_is_started_again_and_the_turn_can_be_resumed() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::text("A long start that is lost").then_pause(&gate)]);
    let chat = open(&rig, &[]);
    chat.enter("go").sees("is lost").send("my draft").sees("› my draft");
    rig.kill_daemon();
    chat.sees("The daemon stopped during this turn").sees("› my draft");
    let again = Gate::default();
    rig.mock.script([Reply::text("Anew").then_pause(&again).then_text(".")]);
    chat.send(key::CTRL_C).enter("/resume").sees("Anew");
    again.open();
    gate.open();
    assert_once(&chat.finishes_with("Anew.").history(), "› go");
}

#[test]
fn a_stopped_daemon_stays_stopped_until_it_is_needed() {
    let rig = Rig::scripted([Reply::text("One."), Reply::text("Two.")]);
    let (chat, watcher) = (open(&rig, &[]), open(&rig, &[]));
    chat.enter("go").finishes_with("One.");
    rig.dev(&["daemon", "stop"]);
    chat.sees("daemon stopped");
    watcher.sees("daemon stopped");
    assert_eq!(rig.lens(&["--dev", "daemon", "status"]).json()["running"], false);
    chat.enter("again").finishes_with("Two.");
    assert_once(&watcher.finishes_with("Two.").history(), "One.");
}

#[test]
fn a_session_that_is_deleted_elsewhere_gives_way_to_a_new_one() {
    let rig = Rig::scripted([Reply::text("One."), Reply::text("Two.")]);
    let chat = open(&rig, &[]);
    chat.enter("forgotten").finishes_with("One.");
    rig.dev(&["session", "delete", "s"]);
    chat.sees("The session was deleted.").enter("fresh").finishes_with("Two.");
    assert_lacks(said(&rig), "forgotten");
}

#[test]
fn a_long_session_opens_at_its_end_and_ctrl_o_has_the_rest() {
    let rig = Rig::new();
    (0..120).for_each(|n| drop(rig.write(format!("file-{n}"), format!("content {n}"))));
    rig.calls(&["--session", "s"], (0..120).map(|n| Reply::read(&format!("file-{n}")))).ok();
    let chat = open(&rig, &[]);
    chat.printed("ctrl+o shows what came before").sees("✓ read file-119").sees("done");
    assert_lacks(chat.history(), "file-0 ");
    chat.send(CTRL_O).sees("content 119").send("g").sees("› go").sees("content 0").send("q").sees(" · mock");
}

#[test]
fn an_export_holds_no_secret_that_was_typed_or_printed_in_the_chat() {
    const SECRET: &str = "tok-5f1c9e77b2d04a6c";
    let rig = Rig::scripted([Reply::error(401, &format!("bad key {}", Rig::KEY))]);
    let mut command = rig.command(&["--session", "s"]);
    command.env("DEPLOY_TOKEN", SECRET);
    let chat = Terminal::start(command, 80, 24);
    chat.sees(" · mock").enter("!echo is $DEPLOY_TOKEN").finishes_with("is [secret:DEPLOY_TOKEN]");
    assert_lacks(chat.raw(), SECRET);
    chat.enter(&format!("use {SECRET}")).finishes_with("bad key");
    for format in ["markdown", "json"] {
        let export = rig.lens(&["session", "export", "s", "--format", format]).ok().stdout;
        assert_has(&export, "use [secret:DEPLOY_TOKEN]");
        [SECRET, Rig::KEY].iter().for_each(|secret| assert_lacks(format!("{export}{}", rig.stored_bytes()), secret));
    }
}
