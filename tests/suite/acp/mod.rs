//! `lens acp`, with the official TypeScript SDK as its client.

mod editor;

use self::editor::Editor;
use crate::sdk::{blocks, source};
use crate::support::*;

#[test]
fn a_reply_streams_once_and_the_session_is_open_to_a_terminal() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::reasoning("Hm.").then_text("né ").then_pause(&gate).then_text("ici")]);
    let mut editor = Editor::open(&rig, &[]);
    editor.prompt("from the editor");
    editor.until_update_has("né");
    gate.open();
    assert_eq!(editor.until("answer")["stopReason"], "end_turn");
    assert_eq!(
        ["agent_thought", "agent_message", "user_message"].map(|kind| editor.words(kind)),
        ["Hm.", "né ici", ""]
    );

    rig.mock.script([Reply::text("second")]);
    rig.dev(&["--continue", "--prompt", "from the terminal"]);
    assert_has(rig.mock.last().raw(), "from the editor");
    editor.until_update_has("second");
    assert_eq!(editor.words("user_message"), "from the terminal");
    editor.close();
}

#[test]
fn a_write_asks_with_its_diff_and_each_answer_counts() {
    let edit = |old, new| Reply::edit("a.txt", old, new);
    let calls =
        [Reply::read("a.txt"), edit("two", "no"), edit("two", "2"), edit("one", "1"), Reply::write("b.txt", "b\n")];
    let rig = Rig::scripted(calls.into_iter().chain([Reply::text("done")]));
    let path = rig.write("a.txt", "one\n-- x\ntwo");
    let mut editor = Editor::open(&rig, &[]);
    editor.prompt("go");
    let call = editor.until("question")["toolCall"].take();
    assert_eq!((&call["title"], &call["kind"]), (&json!("edit a.txt"), &json!("edit")));
    let diff = json!({ "type": "diff", "path": path, "oldText": "one\n-- x\ntwo", "newText": "one\n-- x\nno" });
    assert_eq!(call["content"][1], diff);
    editor.choose("deny");
    for option in ["allow", "always"] {
        editor.until("question");
        editor.choose(option);
    }
    assert_eq!(editor.until("answer")["stopReason"], "end_turn");
    assert_eq!(rig.read("a.txt"), "1\n-- x\n2");
    let calls = editor.calls();
    let statuses: Vec<&str> = calls.iter().map(|call| text(&call["status"])).collect();
    assert_eq!(statuses, ["completed", "failed", "completed", "completed", "completed"]);
    assert_eq!((&calls[0]["rawInput"]["path"], &calls[0]["locations"][0]["path"]), (&json!("a.txt"), &json!(path)));
    assert_eq!((&calls[4]["content"][0]["oldText"], &calls[4]["content"][0]["newText"]), (&Value::Null, &json!("b\n")));
    editor.close();
}

#[test]
fn the_mode_decides_what_is_asked() {
    let rig = Rig::new();
    let mut editor = Editor::open(&rig, &[]);
    for (mode, writes) in [("plan", false), ("edit", true)] {
        rig.mock.script([Reply::write("a.txt", "x"), Reply::text("done")]);
        assert!(editor.ask("session/set_mode", json!({ "modeId": mode }))["error"].is_null());
        editor.prompt("go");
        editor.until("answer");
        assert_eq!(rig.exists("a.txt"), writes);
    }
    assert_has(text(&editor.ask("session/set_mode", json!({ "modeId": "x" }))["error"]["message"]), "plan, ask, auto");
    editor.close();
}

#[test]
fn a_cancel_stops_a_command_whose_output_was_showing() {
    let rig = Rig::scripted([Reply::bash("echo $$ > pid; echo $((6 * 7))nd; exec sleep 600")]);
    let mut editor = Editor::open(&rig, &["--force-all"]);
    editor.prompt("go");
    editor.until_update_has("42nd");
    editor.send("session/cancel", json!({}));
    assert_eq!(editor.until("answer")["stopReason"], "cancelled");
    assert!(!is_alive(rig.pid_in("pid")));
    assert_eq!((&editor.calls()[0]["kind"], &editor.calls()[0]["status"]), (&json!("execute"), &json!("failed")));
    editor.close();
}

#[test]
fn a_cancel_during_a_question_approves_nothing() {
    let rig = Rig::scripted([Reply::write("a.txt", "x")]);
    let mut editor = Editor::open(&rig, &[]);
    editor.prompt("go");
    editor.until("question");
    editor.send("answer", json!({ "outcome": "cancelled" }));
    editor.send("session/cancel", json!({}));
    assert_eq!(editor.until("answer")["stopReason"], "cancelled");
    assert!(!rig.exists("a.txt"));
    editor.close();
}

#[test]
fn a_terminal_may_answer_first() {
    let rig = Rig::scripted([Reply::write("a.txt", "x"), Reply::text("done")]);
    let mut editor = Editor::open(&rig, &[]);
    editor.prompt("go");
    let call = editor.until("question")["toolCall"]["toolCallId"].take();
    rig.dev(&["approve", text(&editor.session)]);
    assert_eq!(editor.until("withdrawn"), call);
    assert_eq!(editor.until("answer")["stopReason"], "end_turn");
    assert!(rig.exists("a.txt"));
}

#[test]
fn a_load_replays_the_session_and_asks_only_what_is_still_open() {
    let rig = Rig::scripted([
        Reply::text("First. ").and(Reply::write("a", "x")),
        Reply::write("b", "x"),
        Reply::text("done"),
    ]);
    let mut first = Editor::open(&rig, &[]);
    first.prompt("the task");
    first.until("question");
    first.choose("allow");
    first.until("question");
    let session = first.session.clone();
    drop(first);

    let mut editor = Editor::start(&rig, &["acp"]);
    let listed = editor.ask("session/list", json!({ "cwd": rig.repo }))["sessions"][0].take();
    assert_eq!((&listed["sessionId"], &listed["title"]), (&session, &json!("the task")));
    assert_eq!(editor.load(&rig, text(&session))["modes"]["currentModeId"], "ask");
    assert_eq!([editor.words("user_message"), editor.words("agent_message")], ["the task", "First. "]);
    assert_eq!(editor.calls()[0]["status"], "completed");
    assert_eq!(editor.until("question")["toolCall"]["title"], "write b");
    editor.choose("allow");
    editor.until_update_has("done");
    assert!(rig.exists("b"));
    editor.close();
}

#[test]
fn mentions_and_images_reach_the_model() {
    const PIXEL: &str =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    let rig = Rig::scripted([Reply::text("done")]);
    let mut editor = Editor::open(&rig, &[]);
    let prompt = json!([
        { "type": "text", "text": "Compare" },
        { "type": "resource_link", "name": "a b.rs", "uri": "file:///src/a%20b.rs" },
        { "type": "text", "text": " with " },
        { "type": "resource", "resource": { "uri": "file:///src/c.rs", "text": "fn unsaved() {}" } },
        { "type": "image", "mimeType": "image/png", "data": PIXEL },
    ]);
    assert_eq!(editor.ask("session/prompt", json!({ "prompt": prompt }))["stopReason"], "end_turn");
    let said = rig.mock.last().said;
    assert_has(said.user.concat(), "Compare /src/a b.rs with /src/c.rs");
    assert_has(said.user.concat(), "fn unsaved() {}");
    assert_eq!(said.images.len(), 1);
    editor.close();
}

#[test]
fn failures_are_errors_and_the_session_goes_on_even_with_a_new_daemon() {
    let gate = Gate::default();
    let rig =
        Rig::scripted([Reply::error(400, "no such model"), Reply::text("half").then_pause(&gate), Reply::text("back")]);
    let mut editor = Editor::start(&rig, &["acp"]);
    assert_has(text(&editor.load(&rig, "nowhere")["error"]["message"]), "nowhere");
    editor.prompt("go");
    assert_eq!(editor.until("answer")["error"]["code"], -32602);
    editor.close();

    let mut editor = Editor::open(&rig, &[]);
    editor.prompt("go");
    let error = editor.until("answer")["error"].take();
    assert_eq!(error["code"], -32603);
    assert_has(text(&error["message"]), "no such model");
    editor.prompt("again");
    editor.until_update_has("half");
    rig.kill_daemon();
    assert_has(text(&editor.until("answer")["error"]["message"]), "daemon");
    gate.open();
    rig.dev(&["daemon", "stop"]);
    editor.prompt("and again");
    assert_eq!(editor.until("answer")["stopReason"], "end_turn");
    assert_eq!(editor.words("agent_message"), "halfback");
    editor.close();
}

#[test]
fn the_editors_mcp_servers_are_used() {
    let rig = Rig::scripted([Reply::call("all__get-env", json!({})), Reply::text("done")]);
    let mut editor = Editor::start(&rig, &["acp", "--force-all"]);
    let env = json!([{ "name": "PLACE", "value": "editor" }, { "name": "API_TOKEN", "value": "k8Fq2Zr7Lm4Xv9Tb" }]);
    let server =
        json!({ "name": "all", "command": source("node_modules/.bin/mcp-server-everything"), "args": [], "env": env });
    editor.session = editor.ask("session/new", json!({ "cwd": rig.repo, "mcpServers": [server] }))["sessionId"].take();
    editor.prompt("go");
    editor.until("answer");
    assert_has(&rig.mock.last().said.results[0], r#""PLACE": "editor""#);
    assert_lacks(rig.stored_bytes(), "k8Fq2Zr7Lm4Xv9Tb");
    editor.close();
}

#[test]
fn custom_commands_are_offered_and_expanded() {
    let rig = Rig::scripted([Reply::text("done")]);
    rig.write(
        ".lens/commands/explain.md",
        "---\ndescription: Explain a file\nargument-hint: FILE\n---\nExplain $1 briefly.",
    );
    let mut editor = Editor::open(&rig, &[]);
    editor.prompt("/explain a.rs");
    editor.until("answer");
    let offered = json!([{ "name": "explain", "description": "Explain a file", "input": { "hint": "FILE" } }]);
    assert_eq!(editor.updates[0]["availableCommands"], offered);
    assert_has(rig.mock.last().said.user.concat(), "Explain a.rs briefly.");
    editor.close();
}

#[test]
fn a_child_sessions_write_is_asked_of_the_editor() {
    let delegate = Reply::call("delegate", json!({ "prompt": "write it" }));
    let rig = Rig::scripted([delegate, Reply::write("a.txt", "x"), Reply::text("written"), Reply::text("done")]);
    let mut editor = Editor::open(&rig, &[]);
    editor.prompt("go");
    assert_eq!(editor.until("question")["toolCall"]["title"], "write a.txt");
    editor.choose("allow");
    assert_eq!(editor.until("answer")["stopReason"], "end_turn");
    assert!(rig.exists("a.txt"));
    assert_eq!(editor.calls().iter().map(|call| text(&call["status"])).collect::<Vec<_>>(), ["completed"; 2]);

    rig.mock.script([Reply::call("delegate", json!({ "prompt": "again" })), Reply::write("b.txt", "x")]);
    editor.prompt("go");
    let call = editor.until("question")["toolCall"]["toolCallId"].take();
    editor.send("session/cancel", json!({}));
    assert_eq!(editor.until("withdrawn"), call);
    assert_eq!(editor.until("answer")["stopReason"], "cancelled");
    assert_eq!(editor.calls()[3]["status"], "failed");
    editor.close();
}

#[test]
fn the_set_up_for_zed_starts_the_agent() {
    let settings: Value = serde_json::from_str(&blocks("docs/acp.md", "json")[0]).unwrap();
    let (rig, agent) = (Rig::new(), &settings["agent_servers"]["Lens"]);
    assert_eq!(agent["command"], "lens");
    Editor::start(&rig, &list(&agent["args"]).iter().map(text).collect::<Vec<_>>()).close();
}
