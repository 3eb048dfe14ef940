//! Saves, unsaved changes and errors.

use super::*;

#[test]
fn a_save_during_a_command_is_not_the_commands() {
    let command = "echo made > made; echo $$ > ../started; until [ -e ../go ]; do sleep 0.01; done";
    let rig = Rig::scripted([Reply::bash(command), Reply::text("done")]);
    let (announced, late) = (rig.write("announced", "old"), rig.write("late", "old"));
    let mut editor = editor(&rig, "vscode");
    let running = rig.spawn(&["--dev", "--force-all", "--prompt", "go"]);
    rig.pid_in("../started");

    editor.call("ide.saving", json!({ "file": announced }));
    rig.write(&announced, "mine");
    editor.call("ide.saved", json!({ "file": announced }));
    rig.write(&late, "mine");
    editor.call("ide.saved", json!({ "file": late }));
    rig.write("../go", "");
    running.wait().ok();

    assert_eq!(rig.dev(&["undo", "--all"])["reverted"], json!(["made"]));
    assert_eq!((rig.read(announced), rig.read(late)), ("mine".to_owned(), "mine".to_owned()));
}

#[test]
fn neither_a_tool_nor_an_undo_writes_under_unsaved_changes() {
    let rig = Rig::new();
    let file = rig.write("f", "one\n");
    std::os::unix::fs::symlink(&rig.repo, rig.root.join("link")).unwrap();
    let mut editor = editor(&rig, "vscode");
    editor.call("ide.unsaved", json!({ "files": [rig.root.join("link/f")] }));
    let calls = [Reply::edit("f", "one", "two"), Reply::call("del", json!({ "path": "f" }))];
    for result in rig.calls(&["--force-all"], calls).ok().results() {
        assert_has(result, "f has unsaved changes");
    }
    assert_eq!(rig.read("f"), "one\n");

    editor.call("ide.unsaved", json!({ "files": [] }));
    rig.calls(&["--edit"], [Reply::edit("f", "one", "two")]).ok();
    editor.call("ide.unsaved", json!({ "files": [file] }));
    assert_has(text(&rig.dev(&["undo"])["skipped"][0]["reason"]), "unsaved changes");
    assert_eq!(rig.read("f"), "two\n");
    drop(editor);
    wait_until("the editor is gone", || editors(&rig).is_empty());
    assert_eq!(rig.dev(&["undo"])["reverted"], json!(["f"]));
}

#[test]
fn typing_while_an_approval_waits_stops_the_write() {
    let rig = Rig::scripted([Reply::edit("f", "one", "two"), Reply::text("done")]);
    let file = rig.write("f", "one\n");
    rig.lens(&["--detach", "--session", "s", "--prompt", "go"]).ok();
    let mut editor = editor(&rig, "vscode").attach("s", 0);
    editor.until("approvalRequested");
    editor.call("ide.unsaved", json!({ "files": [file] }));
    rig.dev(&["approve", "s"]);
    assert_has(text(&editor.until("toolFinished")["text"]), "unsaved changes");
    assert_eq!(rig.read("f"), "one\n");
}

#[test]
fn new_errors_in_an_edited_file_reach_the_model_once_even_during_its_last_reply() {
    let (reading, finishing) = (Gate::default(), Gate::default());
    let rig = Rig::scripted([
        Reply::edit("f", "one", "two"),
        Reply::read("f").then_pause(&reading),
        Reply::text("done").then_pause(&finishing),
        Reply::text("fixed"),
    ]);
    let (file, other) = (rig.write("f", "one\n"), rig.write("other", ""));
    let mut editor = editor(&rig, "vscode");
    let mut report = |file: &std::path::Path, errors: &[(u32, &str)]| {
        let errors: Vec<Value> =
            errors.iter().map(|(line, message)| json!({ "line": line, "message": message })).collect();
        editor.call("ide.errors", json!({ "file": file, "errors": errors }));
    };
    report(&file, &[(4, "inherited")]);
    let running = rig.spawn(&["--dev", "--edit", "--prompt", "go"]);

    rig.mock.wait_for_requests(2);
    report(&file, &[(5, "inherited"), (1, "first\n  cause")]);
    report(&other, &[(1, "elsewhere")]);
    reading.open();
    rig.mock.wait_for_requests(3);
    assert_has(last_said(&rig), "files you changed:\nf:1: first cause\n</note>");

    report(&file, &[(5, "inherited"), (1, "first cause"), (9, "inherited")]);
    finishing.open();
    assert_eq!(running.wait().ok().json()["message"], "fixed");
    assert_has(last_said(&rig), "files you changed:\nf:9: inherited\n</note>");
}
