//! The active file, and which editor is heeded.

use super::*;

fn told(rig: &Rig, flags: &[&str]) -> String {
    rig.calls(flags, []).ok();
    last_said(rig)
}

#[test]
fn the_model_is_told_the_file_and_lines_but_never_the_content() {
    let rig = Rig::new();
    rig.write("src/a.rs", "fn unread() {}\n".repeat(10));
    let mut vscode = rig.rpc();
    select(&rig, &mut vscode, "vscode", "src/a.rs");
    assert_has(told(&rig, &["--session", "s"]), "[IDE Context]\nActive file: src/a.rs\nSelection: lines 3-9\n");
    assert_lacks(rig.mock.last().raw(), "unread");
    assert_lacks(rig.mock.last().said.system, "src/a.rs");
    assert_has(told(&rig, &["--path", "src"]), "Active file: a.rs\n");

    vscode.call("ide.context", json!({ "ide": "vscode", "workspace": rig.repo.join("src"), "file": "b\n.rs" }));
    assert_has(told(&rig, &["--session", "s"]), "Active file: \"src/b\\n.rs\"\n</note>");
    vscode.call("ide.context", json!({ "ide": "vscode", "workspace": rig.repo }));
    assert_has(told(&rig, &["--session", "s"]), "No file is active");
    assert_eq!(told(&rig, &["--session", "s"]), "go");
}

#[test]
fn a_closed_file_and_another_workspace_reach_no_request() {
    let rig = Rig::new();
    rig.write(".env", "TOKEN=abc123def456ghi789jkl\n");
    let (mut first, mut second) = (rig.rpc(), rig.rpc());
    let elsewhere = rig.write(rig.root.join("other/private.rs"), "");
    second.call("ide.context", json!({ "ide": "zed", "workspace": elsewhere.parent(), "file": "private.rs" }));

    select(&rig, &mut first, "vscode", ".env");
    first.call("ide.context", json!({ "ide": "vscode", "workspace": rig.repo }));
    assert_eq!(told(&rig, &[]), "go");
    select(&rig, &mut first, "vscode", "../other/private.rs");
    assert_eq!(told(&rig, &[]), "go");
    select(&rig, &mut first, "vscode", ".env");
    drop(first);
    wait_until("the editor is gone", || editors(&rig).is_empty());
    assert_eq!(told(&rig, &[]), "go");
    for request in rig.mock.requests() {
        ["IDE Context", "private.rs", "abc123"].iter().for_each(|part| assert_lacks(request.raw(), part));
    }
}

#[test]
fn the_last_editor_used_is_heeded_until_the_user_picks_or_disconnects() {
    let rig = Rig::new();
    let (mut one, mut two, mut chat) = (rig.rpc(), rig.rpc(), rig.rpc());
    chat.call("ide.watch", json!({ "cwd": rig.repo }));
    assert_eq!(chat.event(), json!([]));
    let first = select(&rig, &mut one, "vscode", "one.rs");
    assert_eq!(chat.event(), json!([first]));
    select(&rig, &mut two, "nvim", "two.rs");
    assert_has(told(&rig, &[]), "two.rs");

    chat.call("ide.use", json!({ "cwd": rig.repo, "editor": first["id"] }));
    select(&rig, &mut two, "nvim", "three.rs");
    assert_has(told(&rig, &[]), "one.rs");
    one.call("ide.leave", json!({ "workspace": rig.repo }));
    assert_has(told(&rig, &[]), "three.rs");
    let gone = chat.try_call("ide.use", json!({ "cwd": rig.repo, "editor": first["id"] })).unwrap_err();
    assert_has(text(&gone["message"]), "/ide lists them");

    chat.call("ide.use", json!({ "cwd": rig.repo }));
    assert_eq!(select(&rig, &mut two, "nvim", "four.rs")["connected"], false);
    assert_eq!(told(&rig, &[]), "go");
}

#[test]
fn reports_that_are_sent_at_once_count_in_their_order() {
    let rig = Rig::new();
    let mut editor = rig.rpc();
    for round in 0..20 {
        let report = |line: u32| {
            let params = json!({ "ide": "nvim", "workspace": rig.repo, "file": "a", "startLine": round + line });
            json!({ "jsonrpc": "2.0", "method": "ide.context", "params": params }).to_string()
        };
        editor.send_line((1..=5).map(report).collect::<Vec<_>>().join("\n"));
        let selection = editor.call("ide.list", json!({ "cwd": rig.repo }))[0]["selection"].take();
        assert_eq!(selection, json!({ "startLine": round + 5, "endLine": round + 5 }));
    }
}

#[test]
fn a_wrong_report_is_explained() {
    let rig = Rig::new();
    let mut editor = rig.rpc();
    for (params, advice) in [
        (json!({ "ide": " ", "workspace": rig.repo }), "editor's name"),
        (json!({ "ide": "e", "workspace": "repo" }), "absolute"),
        (json!({ "ide": "e", "workspace": rig.repo, "file": "a", "startLine": 0 }), "count from 1"),
    ] {
        assert_has(text(&editor.try_call("ide.context", params).unwrap_err()["message"]), advice);
    }
    assert!(editors(&rig).is_empty());
}

#[test]
fn a_prompt_from_an_editor_runs_in_the_sessions_last_terminal_while_that_is_in_memory() {
    let rig = Rig::scripted([Reply::text("done")]);
    rig.write("sub/f", "");
    let mut terminal = rig.command(&["--path", "sub", "--session", "s", "--model", "picked", "--prompt", "go"]);
    Spawned::new(terminal.env("PLACE", "in-a-terminal")).wait().ok();
    let ask = || {
        rig.mock.script([Reply::bash("echo $PLACE ${PWD##*/}"), Reply::text("done")]);
        let (mut editor, mut world) = (rig.rpc(), rig.world());
        world["env"]["PLACE"] = json!("in-an-editor");
        let options = json!({ "fromEditor": true, "mode": "force-all" });
        let sent =
            editor.call("session.prompt", json!({ "session": "s", "text": "go", "world": world, "options": options }));
        editor.attach("s", sent["seq"].as_u64().unwrap()).until("turnEnded");
        let mut request = rig.mock.last();
        format!("{} {}", text(&request.body["model"]), request.said.results.pop().unwrap())
    };
    assert_has(ask(), "picked in-a-terminal sub");
    rig.kill_daemon();
    assert_has(ask(), "mock in-an-editor repo");
}

#[test]
fn an_editor_sees_its_workspaces_sessions_change_and_answers_an_approval() {
    let rig = Rig::scripted([Reply::write("f", "text\n"), Reply::text("done")]);
    let mut editor = rig.rpc();
    editor.call("workspace.watch", json!({ "cwd": rig.repo }));
    assert_eq!(editor.event(), json!({ "sessions": [] }));
    let until = |editor: &mut Rpc, field: &str, value: Value| loop {
        let session = editor.event()["sessions"][0].clone();
        if session[field] == value {
            return session;
        }
    };
    rig.lens(&["--detach", "--session", "s", "--prompt", "go"]).ok();
    assert_has(text(&until(&mut editor, "state", json!("waiting"))["approvals"][0]["diff"]), "+text");
    editor.call("session.answer", json!({ "session": "s", "answer": { "decision": "allow" } }));
    assert_eq!(until(&mut editor, "state", json!("idle"))["approvals"], json!([]));
    rig.dev(&["session", "rename", "s", "Named"]);
    until(&mut editor, "title", json!("Named"));
    rig.dev(&["session", "delete", "s"]);
    until(&mut editor, "id", Value::Null);
}

#[test]
fn the_doctor_names_the_attached_editors_or_says_how_to_attach_one() {
    let rig = Rig::new();
    let finding = || {
        let checks = rig.lens(&["--dev", "doctor"]).json()["checks"].take();
        list(&checks).iter().find(|check| check["name"] == "editor").unwrap().to_string()
    };
    assert_has(finding(), "limited");
    assert_has(finding(), "with the Lens extension installed");
    let _editor = editor(&rig, "vscode");
    assert_has(finding(), "Attached to this workspace: vscode.");
}

#[test]
fn the_client_in_the_manual_works() {
    let rig = Rig::new();
    let manual = include_str!("../../../docs/editors.md");
    let script = manual.split("```sh\n#!/bin/sh\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert!(script.lines().count() < 10);
    rig.write("../client", script);
    std::fs::create_dir(rig.root.join("bin")).unwrap();
    std::os::unix::fs::symlink(Rig::BINARY, rig.root.join("bin/lens")).unwrap();
    let mut command = rig.program("sh", &["-c", "PATH=$PWD/../bin:$PATH; . ../client"]);
    let mut client = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Write::write_all(client.stdin.as_mut().unwrap(), b"1 2 first.rs\n3 9 src/a \"b\\.rs\n").unwrap();
    wait_until("the second line is taken", || editors(&rig).iter().any(|editor| editor["selection"]["endLine"] == 9));
    assert_has(told(&rig, &[]), "Active file: src/a \"b\\.rs\nSelection: lines 3-9\n");
    assert!(client.wait().unwrap().success());
    wait_until("the client is gone", || editors(&rig).is_empty());
}
