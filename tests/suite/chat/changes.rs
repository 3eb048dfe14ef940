use super::*;

#[test]
fn a_change_is_shown_undone_and_redone() {
    let rig = Rig::scripted([Reply::write("a.txt", "one\n"), Reply::text("Done.")]);
    let chat = open(&rig, &["--edit"]);
    chat.enter("go").finishes_with("Done.").sees("✓ write a.txt  +1 -0").enter("/diff").sees("+one");
    chat.enter("/undo").sees("Undone: a.txt");
    assert!(!rig.exists("a.txt"));
    chat.enter("/undo").sees("no change left to undo").enter("/redo").sees("Redone: a.txt");
    assert_eq!(rig.read("a.txt"), "one\n");
}

#[test]
fn a_long_diff_opens_in_the_pager() {
    let content: String = (0..100).map(|n| format!("row {n}.\n")).collect();
    let rig = Rig::scripted([Reply::write("a.txt", &content), Reply::text("Done.")]);
    let chat = open(&rig, &["--edit"]);
    chat.enter("go").finishes_with("Done.").enter("/diff 1").sees("+row 0.").enter("/row 70").sees("+row 70.");
    assert_lacks(chat.send("q").sees(" · mock").history(), "row 70");
}

#[test]
fn what_was_only_seen_during_a_command_needs_a_yes() {
    let rig = Rig::scripted([Reply::bash("echo new > a.txt"), Reply::text("Done.")]);
    rig.write("a.txt", "old\n");
    let chat = open(&rig, &["--force-all"]);
    chat.enter("go").finishes_with("Done.").enter("/undo").sees("-old\n+new").sees("n no");
    chat.send("n").sees("Left alone: a.txt");
    assert_eq!(rig.read("a.txt"), "new\n");
    chat.enter("/undo").sees("n no").send("y").sees("Undone: a.txt");
    assert_eq!(rig.read("a.txt"), "old\n");
}

#[test]
fn a_rewind_takes_back_code_conversation_or_both() {
    for (answer, keeps_files, keeps_words) in [("b", false, false), ("c", false, true), ("t", true, false)] {
        let rig = Rig::new();
        let chat = open(&rig, &["--edit"]);
        for name in ["apple", "berry", "cherry"] {
            rig.mock.script([Reply::write(name, "x"), Reply::text(&format!("Wrote {name}."))]);
            chat.enter(&format!("add {name}")).finishes_with(&format!("Wrote {name}."));
        }
        chat.enter("/rewind").sees("3 of 3").send(key::DOWN).send(key::ENTER).sees("Take back:").send(answer);
        chat.sees(if keeps_words { "Undone: cherry" } else { "before turn 2.\n\n› add berry" });
        rig.mock.script([Reply::text("Done.")]);
        chat.send("\x15").enter("go on").finishes_with("Done.");
        assert_eq!(["apple", "berry", "cherry"].map(|name| rig.exists(name)), [true, keeps_files, keeps_files]);
        assert_eq!(said(&rig).contains("add berry"), keeps_words);
    }
}

#[test]
fn a_worktree_keeps_its_changes_until_they_are_applied() {
    let rig = Rig::scripted([Reply::write("a.txt", "inside\n"), Reply::text("One."), Reply::text("Two.")]);
    rig.commit_all();
    let chat = open(&rig, &["--edit", "--worktree"]);
    chat.sees(" · worktree").enter("go").finishes_with("One.");
    assert!(!rig.exists("a.txt"));
    chat.enter("see @a.txt here").finishes_with("Two.").sees("+ a.txt");
    chat.enter("/worktree apply").sees("Applied: a.txt").loses(" · worktree");
    assert_eq!(rig.read("a.txt"), "inside\n");
}
