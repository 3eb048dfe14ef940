//! Input at and far past each limit, while the system caps the memory and processor time of the daemon and its client.

use std::fs::File;
use std::process::Command;

use super::*;

const MB: usize = 1 << 20;

fn capped(rig: &Rig, script: &str) -> Command {
    rig.program("sh", &["-c", &format!("ulimit -d 1000000; ulimit -t 100; {script}"), Rig::BINARY])
}

fn rig() -> Rig {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::text("done"));
    Spawned::new(&mut capped(&rig, "$0 daemon start")).wait().ok();
    rig
}

/// A file of 4 GB that takes no room.
fn huge(rig: &Rig, path: impl AsRef<std::path::Path>, start: &str) {
    File::options().append(true).open(rig.write(path, start)).unwrap().set_len(4 << 30).unwrap();
}

fn nested(open: &str, close: &str) -> String {
    open.repeat(100_000) + &close.repeat(100_000)
}

#[track_caller]
fn assert_still_serves(rig: &Rig, daemon: u32) {
    rig.mock.respond_with(|_| Reply::text("done"));
    rig.prompt(&[]).ok();
    assert_eq!(rig.daemon_pid(), daemon);
    assert_no_panic(rig);
}

#[test]
fn what_a_user_passes() {
    let rig = rig();
    let daemon = rig.daemon_pid();
    huge(&rig, "huge", "text");
    rig.write("deep", nested("[", "]"));
    for (script, error) in [
        ("yes | $0 -d --prompt go", "8 MB"),
        ("yes | $0 -d --prompt -", "8 MB"),
        ("$0 -d --prompt go --file huge", "8 MB"),
        ("$0 -d --prompt go --file /dev/zero", "8 MB"),
        ("$0 -d --prompt go --schema huge", " MB"),
        ("$0 -d --prompt go --schema deep", "recursion limit"),
        ("$0 -d --prompt go --runtime-tools huge", " MB"),
        ("$0 -d --prompt go --runtime-tools deep", "deep"),
        ("$0 -d memory add \"$(printf %2001s | tr ' ' a)\"", "2000"),
    ] {
        assert_has(Spawned::new(&mut capped(&rig, script)).wait().exited(1).error(), error);
    }
    assert_still_serves(&rig, daemon);
}

#[test]
fn files_that_a_user_writes() {
    let rig = rig();
    let (daemon, config) = (rig.daemon_pid(), rig.read(rig.config_path()));
    huge(&rig, rig.config_path(), "{");
    assert_has(rig.prompt(&[]).exited(1).error(), "larger than 4 MB");
    rig.write(rig.config_path(), format!(r#"{{ "mcpServers": {{ "a": {} }} }}"#, nested("[", "]")));
    assert_has(rig.prompt(&[]).exited(1).error(), "config.json is not valid");
    rig.write(rig.config_path(), " ".repeat(4 * MB - config.len()) + &config);
    rig.prompt(&[]).ok();

    for path in ["AGENTS.md", ".env"] {
        huge(&rig, path, "Use tabs.\n");
    }
    assert_still_serves(&rig, daemon);
    assert!(rig.mock.last().bytes < MB);
}

#[test]
fn what_a_model_asks_for() {
    let rig = rig();
    let daemon = rig.daemon_pid();
    huge(&rig, "huge.rs", &"fn a() {}\n".repeat(10_000));
    rig.write("line", "a".repeat(60 * MB));
    rig.write("deep.rs", format!("fn a() {}", nested("{", "}")));
    let call = |tool, args| Reply::call(tool, args);
    for (reply, result) in [
        (Reply::read("huge.rs"), "offset"),
        (Reply::read("line"), "aaaa"),
        (Reply::edit("huge.rs", "a", "b"), "64 MB"),
        (call("grep", json!({ "pattern": "a", "path": "line" })), "aaaa"),
        (call("grep", json!({ "pattern": "(a{1000}){1000}{1000}" })), "limit"),
        (call("grep", json!({ "pattern": "(".repeat(300) + &")".repeat(300) })), "nest"),
        (call("outline", json!({ "path": "huge.rs" })), "4 MB"),
        (call("outline", json!({ "path": "deep.rs" })), "deep.rs"),
        (call("pdf", json!({ "path": "a.pdf", "content": "a".repeat(5 * MB + 1) })), "5 MB"),
        (call("remember", json!({ "content": "a".repeat(2001) })), "2000"),
        (call("search", json!({ "query": "a".repeat(2001) })), "2000"),
        (
            Reply::default().then(mock::Piece::Call { tool: "ls".into(), arguments: nested("{\"a\":", "}") }),
            "arguments",
        ),
    ] {
        rig.configure(|config| config["providers"]["custom"]["contextWindow"] = json!(10_000_000));
        let found = rig.calls(&["--force-all"], [reply]).ok().results().remove(0);
        assert_has(&found, result);
        assert!(found.len() < 41_000, "{}", found.len());
    }
    for command in [nested("(", ")"), "$(".repeat(30_000), format!("echo {}", "{a,b}".repeat(60)), "ls;".repeat(30_000)]
    {
        rig.calls(&[], [Reply::bash(&command)]).exited(2);
    }
    assert_still_serves(&rig, daemon);
}

#[test]
fn what_a_provider_sends() {
    let rig = rig();
    let daemon = rig.daemon_pid();
    let many_calls = (0..5000).fold(Reply::default(), |reply, _| reply.and(Reply::read("a")));
    for (reply, error) in [
        (Reply::deltas(&"a".repeat(MB), 40), "32 MB"),
        (Reply::text(&"a".repeat(65 * MB)), "64 MB"),
        (many_calls, "4096"),
    ] {
        rig.mock.script([reply]);
        assert_has(rig.prompt(&[]).exited(1).error(), error);
    }
    assert_still_serves(&rig, daemon);
}

#[test]
fn what_a_client_sends() {
    let (rig, gate) = (rig(), Gate::default());
    let (daemon, mut rpc) = (rig.daemon_pid(), rig.rpc());
    let hello = r#"{"jsonrpc":"2.0","id":1,"method":"hello"}"#;
    let batch = |count| format!("[{}]", vec![hello; count].join(","));
    rpc.send_line(batch(1000));
    assert_eq!(list(&rpc.read()).len(), 1000);
    for line in [batch(1001), nested("[", "]"), " ".repeat(100 * MB) + hello] {
        rpc.send_line(line);
        assert_has(rpc.read().to_string(), r#""error":"#);
    }

    rig.mock.script([Reply::default().then_pause(&gate)]);
    let mut prompt =
        |text: &str| rpc.try_call("session.prompt", json!({ "session": "s", "text": text, "world": rig.world() }));
    assert_has(prompt(&"a".repeat(8 * MB + 1)).unwrap_err().to_string(), "8 MB");
    assert_eq!((0..300).take_while(|_| prompt("go").is_ok()).count(), 1 + 256);
    rpc.call("session.cancel", json!({ "session": "s" }));
    gate.open();
    rpc.call("session.open", json!({ "cwd": rig.repo, "session": "empty" }));
    let attached = (0..2000).take_while(|_| rpc.try_call("session.attach", json!({ "session": "empty" })).is_ok());
    assert_eq!(attached.count(), 1024);
    drop(rpc);
    assert_still_serves(&rig, daemon);
}
