use rustix::process::Signal;

use super::*;

/// The parent's model delegates these tasks together. Each child's makes the calls of `work`, and reports their results.
pub fn family(tasks: &[&str], work: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Rig {
    let delegate = |reply: Reply, task: &&str| reply.then_call("delegate", json!({ "prompt": task }));
    let rig = Rig::scripted([tasks.iter().fold(Reply::default(), delegate)]);
    rig.mock.respond_with(move |Request { said, .. }| match said.results.is_empty() {
        true => work(&said.user[0]),
        false => Reply::text(&format!("Got {}", said.results.join(" + "))),
    });
    rig
}

/// Starts the parent as session `s`, where it waits for approvals.
fn detached(rig: &Rig) -> Rpc {
    rig.dev(&["--detach", "--session", "s", "--prompt", "go"]);
    rig.rpc().attach("s", 0)
}

#[test]
fn children_run_in_parallel_with_a_fresh_context_and_can_be_watched() {
    let gate = Gate::default();
    let held = gate.clone();
    let rig = family(&["a", "b", "c"], move |task| Reply::text(task).then_pause(&held));
    let mut parent = detached(&rig);
    let child = parent.until("delegated")["session"].clone();
    rig.mock.wait_for_requests(4);
    assert_eq!(rig.dev(&["session", "list"]).to_string().matches("running").count(), 4);
    let mut watcher = rig.rpc().attach(text(&child), 0);
    assert_eq!(watcher.until("prompt")["parent"], "s");
    watcher.until("delta");
    gate.open();
    assert_eq!(watcher.until("turnEnded")["outcome"], "done");
    parent.until("turnEnded");
    let requests = rig.mock.requests();
    assert!(requests[0].bytes < 6000, "{}", requests[0].bytes);
    assert!(requests[1..4].iter().all(|it| it.said.user.len() == 1 && !it.said.tools.contains(&"delegate".to_owned())));
    assert_eq!(requests[4].said.results, ["a", "b", "c"]);
    assert_eq!(rig.prompt(&["--continue"]).ok().json()["sessionId"], "s");
}

#[test]
fn one_undo_takes_back_every_childs_changes() {
    let rig = family(&["a", "b"], |task| Reply::write(task, "x").and(Reply::bash(&format!("touch {task}2"))));
    let ran = rig.prompt(&["--force-all"]).ok();
    assert_eq!((list(&ran.json()["changes"]).len(), &*ran.stderr), (4, ""));
    assert_eq!(rig.dev(&["undo", "--all"])["reverted"], json!(["a", "a2", "b", "b2"]));
}

#[test]
fn a_child_asks_in_its_parent_and_an_always_counts_for_the_whole_turn() {
    let rig = family(&["a"], |_| Reply::write("one", "x").and(Reply::bash("touch M")));
    let mut parent = detached(&rig);
    assert_eq!(parent.until("approvalRequested")["description"], "one");
    assert_eq!(rig.rpc().call("session.get", json!({ "session": "s" }))["state"], "waiting");
    rig.dev(&["approve", "s", "--always"]);
    parent.until("approvalRequested");
    rig.mock.script([Reply::text("reported"), Reply::write("two", "x")]);
    rig.dev(&["deny", "s"]);
    assert_eq!(parent.until("turnEnded")["outcome"], "done");
    assert!(rig.exists("one") && rig.exists("two") && !rig.exists("M"));
}

#[test]
fn a_childs_denied_call_is_the_parents_to_resume() {
    let rig = Rig::new();
    rig.write("a", "old");
    let delegate = Reply::call("delegate", json!({ "prompt": "Rewrite a" }));
    let ran =
        rig.calls(&["--session", "s"], [delegate, Reply::read("a"), Reply::write("a", "new"), Reply::text("denied")]);
    assert_eq!(ran.exited(2).json()["permissionRequired"], json!([{ "tool": "write", "description": "a" }]));
    rig.kill_daemon();
    rig.mock.script([Reply::text("done")]);
    rig.dev(&["--session", "s", "--resume"]);
    assert_eq!(rig.read("a"), "new");
}

#[test]
fn a_child_has_no_more_rights() {
    for (flags, work, cause) in [
        (&["--plan"][..], Reply::write("M", ""), "Plan mode does not allow it"),
        (&["--force-all", "--tools", "delegate,read"], Reply::bash("touch M"), "There is no tool named"),
        (&["--force-all"], Reply::call("delegate", json!({ "prompt": "more" })), "There is no tool named"),
        (&["--sandbox"], Reply::bash("touch ~/M"), "Read-only"),
    ] {
        let rig = family(&["a"], move |_| work.clone());
        assert_has(&rig.prompt(flags).ok().results()[0], cause);
    }
}

#[test]
fn a_url_that_the_parents_model_composed_stays_composed() {
    let site = Mock::start();
    let rig = family(&[&site.url("/?data=1")], |url| Reply::call("fetch", json!({ "url": url })));
    assert_has(&rig.prompt(&[]).exited(2).results()[0], "The model composed this URL itself.");
}

#[test]
fn children_share_the_limits_and_are_counted_once() {
    for limit in [["--max-cost", "2.5"], ["--max-steps", "3"]] {
        let step = |reply: Reply| reply.using(1_000_000, 1_000_000, 0);
        let rig = Rig::scripted([step(Reply::call("delegate", json!({ "prompt": "a" })))]);
        rig.mock.respond_with(move |_| step(call("ls")));
        rig.configure(|config| {
            config["providers"]["custom"]["prices"] = json!({ "input": 1, "output": 1 });
            config["providers"]["custom"]["contextWindow"] = 100_000_000.into();
        });
        assert_eq!(rig.prompt(&limit).exited(4).json()["usage"]["costUsd"], 3.0);
        assert_eq!(rig.mock.requests().len(), 3);
        let usage = rig.lens(&["usage"]).ok().stdout;
        assert_has(&usage, "$3.00");
        assert_lacks(&usage, "$5.00");
    }
}

#[test]
fn a_cancel_stops_every_child_and_keeps_their_changes_for_undo() {
    let rig = family(&["a", "b"], |task| Reply::bash(&format!("echo $$ > {task}; sleep 600")));
    let prompt = rig.spawn(&["--force-all", "--prompt", "go"]);
    let pids = [rig.pid_in("a"), rig.pid_in("b")];
    prompt.signal(Signal::INT);
    prompt.wait().exited(130);
    wait_until("both have ended", || !pids.into_iter().any(is_alive));
    wait_until("all are idle", || !rig.dev(&["session", "list"]).to_string().contains("running"));
    assert_eq!(rig.dev(&["undo", "--all"])["reverted"], json!(["a", "b"]));
}

#[test]
fn a_child_that_is_cancelled_or_fails_costs_one_call() {
    let rig = family(&["a"], |_| Reply::write("M", ""));
    let mut parent = detached(&rig);
    wait_until("the child asks", || rig.dev(&["session", "list"]).to_string().contains("waiting"));
    rig.dev(&["session", "cancel", text(&parent.until("delegated")["session"])]);
    assert_has(text(&parent.until("toolFinished")["text"]), "did not finish: Cancelled.");
    assert_eq!(parent.until("turnEnded")["outcome"], "done");

    let rig = family(&["a", " "], |_| Reply::error(401, "bad key"));
    let results = rig.prompt(&[]).ok().results();
    assert_has(&results[0], "did not finish");
    assert_has(&results[1], "The prompt is empty");
}

#[test]
fn a_killed_daemon_leaves_no_question_open() {
    let rig = family(&["a"], |_| Reply::write("M", ""));
    detached(&rig).until("approvalRequested");
    rig.kill_daemon();
    assert_eq!(rig.rpc().call("session.get", json!({ "session": "s" }))["approvals"], json!([]));
    assert_eq!(rig.dev(&["session", "list"]).to_string().matches("idle").count(), 2);
    rig.prompt(&["--session", "s"]).ok();
}

#[test]
fn a_childs_jobs_end_with_it_and_its_hooks_run() {
    let rig = family(&["a"], |_| Reply::bash("sleep 600 & echo $! > pid"));
    hooks::set_hook(&rig, "SubagentStop", "", "echo once >> ~/ends");
    rig.prompt(&["--force-all"]).ok();
    let job = rig.pid_in("pid");
    wait_until("the job has ended", || !is_alive(job));
    assert_eq!(rig.read(rig.home.join("ends")), "once\n");
}

#[test]
fn a_childs_changes_are_verified_with_its_parents() {
    let steps =
        [Reply::call("delegate", json!({ "prompt": "Write b" })), Reply::write("b", "x"), Reply::text("written")];
    let ran = crate::checks::rig_with_test().calls(&["--edit", "--verify"], steps).ok();
    assert_eq!(ran.json()["verification"]["status"], "passed");
}
