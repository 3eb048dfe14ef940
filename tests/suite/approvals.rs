//! Asking, denying and resuming.

use crate::support::*;

#[test]
fn a_script_is_denied_and_can_resume_exactly_those_calls() {
    let rig = Rig::new();
    let denied =
        rig.calls(&["--session", "s"], [Reply::write("f", "text").and(Reply::bash("echo once >> log"))]).exited(2);
    assert!(denied.results().iter().all(|result| result.starts_with("Permission denied.")));
    let required =
        json!([{ "tool": "write", "description": "f" }, { "tool": "bash", "description": "echo once >> log" }]);
    assert_eq!(denied.json()["permissionRequired"], required);
    assert_has(&denied.stderr, "lens --session s --resume --dev\n");
    assert!(!rig.exists("f") && !rig.exists("log"));

    rig.kill_daemon();
    rig.mock.script([Reply::bash("echo once >> log"), Reply::text("more")]);
    let resumed = rig.lens(&["--session", "s", "--resume", "--dev"]).exited(2);
    assert_eq!(resumed.results()[..2], ["Created f.", "[exit code 0]"]);
    assert_eq!(list(&resumed.json()["permissionRequired"]).len(), 1, "the yes does not cover a later call");
    assert_eq!((rig.read("f"), rig.read("log")), ("text".to_owned(), "once\n".to_owned()));

    rig.calls(&["--session", "s"], []).ok();
    assert_has(rig.lens(&["--session", "s", "--resume", "--dev"]).exited(1).error(), "nothing to resume");
}

#[test]
fn a_stream_names_the_denied_call() {
    let rig = Rig::scripted([Reply::write("f", "x"), Reply::text("done")]);
    let lines = rig.lens(&["--stream", "--prompt", "go"]).exited(2).json_lines();
    let denial = lines.iter().find(|line| line["status"] == "needsPermission").unwrap();
    assert_eq!((&denial["tool"], &denial["description"]), (&json!("write"), &json!("f")));
}

#[test]
fn an_approval_outlives_its_clients_and_the_first_answer_wins() {
    let rig = Rig::scripted([Reply::bash("echo ran >> log"), Reply::text("done")]);
    assert_eq!(rig.lens(&["--detach", "--session", "s", "--prompt", "go"]).ok().stdout, "s\n");
    let call = rig.rpc().attach("s", 0).until("approvalRequested")["call"].clone();
    assert_eq!(rig.dev(&["session", "list"])["sessions"][0]["state"], "waiting");

    let answer = |decision: &'static str| {
        let (mut rpc, call) = (rig.rpc().attach("s", 0), call.clone());
        assert_eq!(rpc.until("approvalRequested")["call"], call);
        std::thread::spawn(move || {
            let won = rpc
                .try_call("session.answer", json!({ "session": "s", "call": call, "answer": { "decision": decision } }))
                .is_ok();
            let recorded = rpc.until("approvalAnswered")["answer"]["decision"].clone();
            rpc.until("turnEnded");
            assert_eq!(won, recorded == decision);
            won
        })
    };
    let [allowed, denied] = [answer("allow"), answer("deny")].map(|answering| answering.join().unwrap());
    assert_ne!(allowed, denied);
    assert_eq!(rig.exists("log").then(|| rig.read("log")), allowed.then(|| "ran\n".to_owned()));
}

#[test]
fn a_denial_gives_the_model_its_reason() {
    let rig = Rig::scripted([Reply::bash("rm -rf src"), Reply::text("done")]);
    rig.dev(&["--detach", "--session", "s", "--prompt", "go"]);
    rig.rpc().attach("s", 0).until("approvalRequested");
    assert_eq!(rig.lens(&["deny", "s", "--reason", "keep it"]).ok().stdout, "Denied bash: rm -rf src\n");
    rig.lens(&["session", "watch", "s", "--until-idle"]).ok();
    assert_eq!(rig.mock.last().said.results, ["Permission denied. The user said no: keep it"]);
    assert_has(rig.lens(&["approve", "s"]).exited(1).stderr, "answered already");
}

#[test]
fn reads_run_together_and_each_can_be_answered() {
    let rig = Rig::scripted([Reply::read("../a").and(Reply::read("../b")), Reply::text("done")]);
    rig.write("../a", "A");
    rig.write("../b", "B");
    rig.dev(&["--detach", "--session", "s", "--prompt", "go"]);
    let mut watcher = rig.rpc().attach("s", 0);
    let mut calls = [(); 2].map(|()| text(&watcher.until("approvalRequested")["call"]).to_owned());
    calls.sort();
    assert_has(rig.lens(&["approve", "s"]).exited(1).stderr, "--call");
    rig.dev(&["approve", "s", "--call", &calls[1]]);
    assert_eq!(watcher.until("toolFinished")["text"], "B");
    rig.dev(&["approve", "s", "--call", &calls[0]]);
    watcher.until("turnEnded");
    assert_eq!(rig.mock.last().said.results, ["A", "B"]);
}
