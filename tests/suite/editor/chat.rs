//! The terminal chat beside an editor.

use super::*;

#[test]
fn the_status_line_follows_the_one_editor_through_a_restart() {
    let rig = Rig::new();
    let chat = rig.terminal(&[]);
    chat.sees("/help");
    let mut vscode = editor(&rig, "vscode");
    chat.sees("· vscode");
    select(&rig, &mut vscode, "vscode", "src/a\x1b]52;c;x\x07.rs");
    chat.sees(".rs:3-9");
    assert_lacks(chat.raw(), "\x1b]52");

    rig.kill_daemon();
    chat.loses(".rs:3-9");
    let mut vscode = rig.rpc();
    select(&rig, &mut vscode, "vscode", "b.rs");
    chat.sees("b.rs:3-9");
    drop(vscode);
    chat.loses("b.rs");
}

#[test]
fn ide_lists_picks_and_disconnects() {
    let rig = Rig::scripted([Reply::text("first answer"), Reply::text("second answer")]);
    let (mut one, mut two) = (rig.rpc(), rig.rpc());
    select(&rig, &mut one, "vscode", "one.rs");
    select(&rig, &mut two, "nvim", "two.rs");
    let chat = rig.terminal(&[]);
    chat.sees("· two.rs:3-9").enter("/ide").sees("nvim  two.rs:3-9  (connected)");
    chat.send(key::UP).send(key::ENTER).printed("Connected to vscode.").sees("· one.rs:3-9");
    chat.enter("go").printed("first answer");
    assert_has(last_said(&rig), "Active file: one.rs\nSelection: lines 3-9");

    chat.enter("/ide off").printed("Disconnected").loses("· one.rs").enter("go").printed("second answer");
    assert_lacks(last_said(&rig), ".rs");
}

#[test]
fn ide_review_says_how_to_attach_and_then_its_comments_start_a_turn_in_the_chat() {
    let rig = Rig::scripted([Reply::text("Here is my plan.")]);
    rig.write("a.txt", "one\n");
    let chat = rig.terminal(&[]);
    chat.sees("/help").enter("/ide-review").printed("No editor is attached");
    let mut vscode = editor(&rig, "vscode");
    chat.enter("/ide-review all").printed("Use /ide-review");
    chat.enter("/ide-review session").printed("The session has no changes");
    chat.enter("/ide-review").printed("A review of 1 file is open");

    let review = vscode.call("ide.review.get", json!({ "cwd": rig.repo }))["id"].take();
    vscode.call("ide.review.submit", json!({ "world": rig.world(), "review": review, "summary": "Shorter." }));
    chat.printed("Overall: Shorter.").printed("Here is my plan.");
}
