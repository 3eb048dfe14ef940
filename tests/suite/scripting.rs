//! What a script relies on: stdout, stdin and exit codes.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

#[test]
fn the_result_has_its_fields() {
    let rig = Rig::new();
    rig.write("a.rs", "fn a() {}\n");
    let result = rig.calls(&["--session", "s", "--model", "other", ""], [Reply::read("a.rs")]).ok().json();
    assert_eq!(
        (&result["message"], &result["model"], &result["sessionId"]),
        (&json!("done"), &json!("other"), &json!("s"))
    );
    assert_eq!(result["tools"], json!([{ "tool": "read", "args": { "path": "a.rs" }, "result": "fn a() {}\n" }]));
    assert_eq!((&result["usage"]["outputTokens"], result["usage"].get("costUsd")), (&json!(20), Some(&Value::Null)));
    assert!(result.get("error").is_none() && result.get("permissionRequired").is_none());
    assert_eq!(rig.mock.last().body["model"], "other");
}

#[test]
fn plain_output_is_the_replies_and_progress_goes_to_stderr() {
    let rig = Rig::scripted([Reply::text("Looking.").and(Reply::bash("echo '\x1b[2J'")), Reply::text("Done.\n")]);
    let ran = rig.lens(&["chat", "--force-all", "--prompt", "- a list item"]).ok();
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("Looking.\nDone.\n", "• bash echo '\\e[2J'\n"));
}

#[test]
fn a_stream_is_events_then_the_result() {
    let lines = Rig::scripted([Reply::text("hi")]).lens(&["--dev", "--stream", "--prompt", "go"]).ok().json_lines();
    let stored: Vec<&Value> = lines.iter().filter(|line| line.get("seq").is_some()).map(|line| &line["type"]).collect();
    assert_eq!(stored, ["prompt", "turnStarted", "prefix", "reply", "turnEnded"]);
    assert_eq!(lines.last().unwrap()["message"], "hi");
}

#[test]
fn every_failure_is_one_line_and_a_code() {
    let rig = Rig::scripted([Reply::default()]);
    for (args, cause) in [
        (&["--prompt", "go"][..], "empty reply"),
        (&["session", "show", "nope"], "no session `nope`"),
        (&["--nope"], "--nope"),
        (&["--prompt", ""], "--prompt"),
        (&["--prompt", "go", "--model", ""], "--model"),
        (&["--prompt", "--force-all"], "needs the text"),
        (&["--prompt", "go", "--edit", "--plan"], "cannot be used with"),
        (&["--prompt", "go", "--tools", "raed"], "no tool named `raed`"),
        (&["--prompt", "go", "--provider", "nope"], "`nope` has no address"),
        (&["--prompt", "go", "--path", "missing"], "missing"),
        (&["--resume"], "--session"),
        (&[], "prompt is empty"),
    ] {
        assert_has(rig.lens(&[&["--dev"], args].concat()).exited(1).error(), cause);
    }
    assert_eq!(list(&rig.dev(&["session", "list"])["sessions"]).len(), 1, "a refused prompt leaves no session");
    assert_eq!(rig.lens(&["--nope"]).exited(1).stdout, "");
}

#[test]
fn tools_and_steps_can_be_limited() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::call("ls", json!({})));
    let ran = rig.prompt(&["--tools", "ls,read", "--max-steps", "3"]).exited(4);
    assert_has(ran.error(), "3 steps");
    assert_eq!((rig.mock.requests().len(), rig.mock.last().said.tools), (3, vec!["read".to_owned(), "ls".to_owned()]));
}

#[test]
fn piped_input_joins_the_prompt() {
    let rig = Rig::new();
    rig.mock.respond_with(|request| Reply::text(&request.said.user[0]));
    let piped = |args: &[&str], input: &str| {
        let mut running = Spawned::new(rig.command(args).stdin(Stdio::piped()));
        running.child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        running.wait()
    };
    assert_eq!(piped(&["--prompt", "go"], "\u{feff}a\r\nb\r\n").stdout, "go\n\n<stdin>\na\nb\n</stdin>\n");
    assert_eq!(piped(&["--prompt", "go"], "").stdout, "go\n");
    assert_eq!(piped(&["--prompt", "go", "--no-stdin"], "a").stdout, "go\n");
    assert_eq!(piped(&["--prompt", "-"], "all of it").stdout, "all of it\n");
    assert_has(piped(&["--prompt", "go"], &"x".repeat(9 << 20)).exited(1).stderr, "over 8 MB");

    let (_ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    let socket = Spawned::new(rig.command(&["--prompt", "go"]).stdin(std::os::fd::OwnedFd::from(theirs)));
    assert_eq!(socket.wait().ok().stdout, "go\n");
}

#[test]
fn a_silent_pipe_does_not_hang_a_script() {
    let rig = Rig::new();
    let ran = Spawned::new(rig.command(&["--dev", "--prompt", "go"]).stdin(Stdio::piped())).wait().exited(1);
    assert_has(&ran.stderr, "Waiting for stdin");
    assert_has(ran.error(), "`--file -`");
    assert_has(ran.error(), "`--no-stdin`");
}

#[test]
fn watch_replays_and_follows() {
    let rig = Rig::scripted([Reply::text("first"), Reply::text("second")]);
    rig.prompt(&["--session", "s"]).ok();
    let mut watch = rig.spawn(&["--dev", "session", "watch", "s"]);
    watch.expect_out("first");
    rig.prompt(&["--session", "s"]).ok();
    watch.expect_out("second");
    assert_has(rig.lens(&["session", "show", "s"]).ok().stdout, "> go\n\nfirst\n\n> go\n\nsecond\n");
}
