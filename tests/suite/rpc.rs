//! The socket, as any program sees it.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

#[test]
fn bad_requests_get_their_errors_and_the_connection_carries_on() {
    let rig = Rig::new();
    let (mut rpc, mut other) = (rig.rpc(), rig.rpc());
    let oversized =
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"hello","params":{{"x":"{}"}}}}"#, "x".repeat(32 << 20));
    let deep =
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"session.list","params":{{"cwd":{}}}}}"#, "[".repeat(100_000));
    for (line, code) in [
        (&b"{nonsense"[..], -32700),
        (b"\xff\xfe", -32700),
        (deep.as_bytes(), -32700),
        (b"42", -32600),
        (b"[]", -32600),
        (br#"{"id":1,"method":"hello"}"#, -32600),
        (oversized.as_bytes(), -32600),
        (br#"{"jsonrpc":"2.0","id":1,"method":"nope"}"#, -32601),
        (br#"{"jsonrpc":"2.0","id":1,"method":"session.get","params":{"session":7}}"#, -32602),
        (br#"{"jsonrpc":"2.0","id":1,"method":"session.get","params":{"session":"nope"}}"#, -32001),
        (br#"{"jsonrpc":"2.0","id":1,"method":"session.attach","params":{"session":"nope"}}"#, -32001),
    ] {
        rpc.send_line(line);
        assert_eq!(rpc.read()["error"]["code"], code, "{}", String::from_utf8_lossy(&line[..line.len().min(80)]));
    }
    assert_eq!(rpc.call("hello", json!({})), other.call("hello", json!({})));
}

#[test]
fn a_misspelt_option_is_refused() {
    let rig = Rig::new();
    let params = json!({ "text": "go", "world": rig.world(), "options": { "maxStep": 1 } });
    assert_has(rig.rpc().try_call("session.prompt", params).unwrap_err().to_string(), "maxStep");
}

#[test]
fn batches_and_notifications() {
    let rig = Rig::new();
    let mut rpc = rig.rpc();
    let add =
        json!({ "jsonrpc": "2.0", "method": "memory.add", "params": { "world": rig.world(), "content": "told" } });
    let memories = json!({ "jsonrpc": "2.0", "id": "a", "method": "memory.list", "params": { "cwd": rig.repo } });
    rpc.send_line(json!({ "jsonrpc": "2.0", "method": "nope" }).to_string());
    rpc.send_line("\r");
    rpc.send_line(json!([add, memories, 1]).to_string() + "\r");
    let answers = rpc.read();
    assert_eq!(list(&answers).len(), 2);
    assert_eq!((&answers[0]["id"], &answers[0]["result"][0]["content"]), (&json!("a"), &json!("told")));
    assert_eq!(answers[1]["error"]["code"], -32600);
}

#[test]
fn discover_describes_methods_that_exist_with_types_that_resolve() {
    let rig = Rig::new();
    let mut rpc = rig.rpc();
    let document = rpc.call("rpc.discover", json!({}));
    for reference in document.to_string().split(r##""$ref":"#"##).skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
    for method in list(&document["methods"]).iter().filter(|method| method["name"] != "daemon.stop") {
        assert!(!text(&method["description"]).is_empty());
        let needs_params = list(&method["params"]).iter().any(|param| param["required"] == true);
        match rpc.try_call(text(&method["name"]), json!({})) {
            Ok(result) => assert!(!needs_params || result == false, "{method}"),
            Err(error) => assert!(needs_params && error["code"] == -32602, "{method}: {error}"),
        }
    }
}

#[test]
fn a_prompt_that_is_sent_twice_runs_once_even_across_a_restart() {
    let rig = Rig::scripted([Reply::text("once")]);
    let params = json!({ "text": "go", "world": rig.world(), "options": { "key": "k1" } });
    let first = rig.rpc().call("session.prompt", params.clone());
    rig.rpc().attach(text(&first["session"]["id"]), 0).until("turnEnded");
    rig.kill_daemon();
    let second = rig.rpc().call("session.prompt", params);
    assert_eq!((&second["session"]["id"], &second["seq"]), (&first["session"]["id"], &first["seq"]));
    assert_eq!(rig.mock.requests().len(), 1);
}

#[test]
fn a_prompt_that_a_restart_held_starts_when_it_is_sent_again() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::default().then_pause(&gate), Reply::text("once")]);
    let params = |key: &str| json!({ "session": "s", "text": key, "world": rig.world(), "options": { "key": key } });
    rig.rpc().call("session.prompt", params("running"));
    rig.mock.wait_for_requests(1);
    let first = rig.rpc().call("session.prompt", params("held"));
    rig.kill_daemon();
    assert_eq!(rig.rpc().call("session.prompt", params("held"))["seq"], first["seq"]);
    let mut feed = rig.rpc().attach("s", 0);
    assert_eq!([(); 2].map(|()| feed.until("turnEnded")["outcome"].take()), ["interrupted", "done"]);
    assert_eq!(rig.events("s").iter().filter(|event| event["type"] == "prompt").count(), 2);
    gate.open();
}

#[test]
fn lens_rpc_answers_after_its_input_has_ended() {
    let rig = Rig::new();
    let mut rpc = Spawned::new(rig.command(&["rpc"]).stdin(Stdio::piped()));
    rpc.child.stdin.take().unwrap().write_all(br#"{"jsonrpc":"2.0","id":1,"method":"hello"}"#).unwrap();
    assert_eq!(rpc.wait().ok().json()["result"]["pid"], rig.daemon_pid());
}

#[test]
fn detaching_ends_a_subscription() {
    let rig = Rig::new();
    let mut rpc = rig.rpc();
    rpc.call("session.open", json!({ "cwd": rig.repo, "session": "s" }));
    let subscription = rpc.call("session.attach", json!({ "session": "s" }));
    let mut other = rig.rpc().attach("s", 0);
    assert_eq!(other.until("clients")["count"], 2);
    assert_eq!(rpc.call("session.detach", json!({ "subscription": subscription })), true);
    assert_eq!(other.until("clients")["count"], 1);
}
