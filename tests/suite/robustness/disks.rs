//! Each test is a shell script in a mount namespace of its own, where it can have a small or read-only disk.

use super::*;

/// Mounts a disk of 4 MB on `folder`, with what was there, and returns each line that the script printed.
#[track_caller]
fn on_small_disk(rig: &Rig, folder: &std::path::Path, script: &str) -> Vec<Value> {
    let start = r#"set -u; disk=$1; lens() { "$0" --dev "$@"; }
        fill() { cat /dev/zero > "$disk/ballast" 2> /dev/null; }; free() { rm "$disk/ballast"; }
        cp -a "$disk" "$disk.copy" && mount -t tmpfs -o size=4m small "$disk" && cp -a "$disk.copy/." "$disk" || exit 1
        cd "$PWD"; trap 'lens daemon stop > /dev/null' EXIT
    "#;
    let script = format!("{start}{script}");
    let args = ["--map-root-user", "--mount", "sh", "-c", &script, Rig::BINARY, folder.to_str().unwrap()];
    Spawned::new(&mut rig.program("unshare", &args)).wait().ok().json_lines()
}

#[test]
fn a_full_home_gives_a_clear_error_and_the_session_goes_on_once_there_is_room() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::deltas("word ", 5000));
    let script = "lens --session s --prompt first; fill; lens --session s --prompt second
        lens provider --provider other --model m --base-url http://127.0.0.1:1
        free; lens --session s --prompt third; lens provider --list";
    let lines = on_small_disk(&rig, &rig.lens_home, script);
    assert_has(text(&lines[1]["error"]), "free space");
    assert_has(text(&lines[2]["error"]), "No space left");
    assert_eq!((&lines[3]["error"], &lines[4]["providers"]), (&Value::Null, &json!(["custom"])));
    assert_eq!(rig.mock.last().said.user[0], "first");
}

#[test]
fn on_a_full_workspace_no_file_is_cut_short_and_an_undo_can_be_finished_later() {
    let (rig, content) = (Rig::new(), "filler\n".repeat(5000) + "one\n");
    rig.write("a", &content);
    let edit = |old, new| [Reply::edit("a", old, new), Reply::text("done")];
    rig.mock.script(edit("one", "two").into_iter().chain(edit("two", "three")));
    let script = r#"show() { printf '[%s, "%s"]\n' "$(wc -l < a)" "$(tail -n 1 a)"; }
        lens --edit --session s --prompt go; fill; lens --edit --session s --prompt go; lens undo; show
        free; lens undo; show"#;
    let lines = on_small_disk(&rig, &rig.repo, script);
    assert_has(text(&lines[1]["tools"][0]["result"]), "No space left");
    assert_has(text(&lines[2]["error"]), "run it again to finish");
    assert_eq!(lines[3], json!([5001, "two"]));
    assert_eq!((&lines[4]["reverted"], &lines[5]), (&json!(["a"]), &json!([5001, "one"])));
}

#[test]
fn a_read_only_home_is_named_and_is_whole_afterwards() {
    let rig = Rig::scripted([Reply::text("ok")]);
    let script = r#"lens --session s --prompt go; lens daemon stop
        until mount -o remount,ro "$disk" 2> /dev/null; do :; done; lens --prompt go
        mount -o remount,rw "$disk"; lens session list"#;
    let lines = on_small_disk(&rig, &rig.lens_home, script);
    assert_has(text(&lines[2]["error"]), "Set LENS_HOME to a folder that you can write to");
    assert_eq!(lines[3]["sessions"][0]["id"], "s");
}
