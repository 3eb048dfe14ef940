use rustix::process::Signal;

use super::*;

/// The call fails with `cause`, and the next one works.
#[track_caller]
fn assert_costs_one_call(rig: &Rig, faulty: Reply, cause: &str) {
    let results = rig.calls(&["--force-all"], [faulty, call("test__look")]).ok().results();
    assert_has(&results[0], cause);
    assert_eq!(results[1], format!("pid {}", starts(rig).last().unwrap()));
}

#[test]
fn a_server_that_dies_is_started_again() {
    let rig = with_server(|_| {});
    assert_costs_one_call(&rig, call("test__die"), "it ended (exit code 7), saying: out of luck");
    let second = starts(&rig)[1];
    signal(second, Signal::KILL);
    wait_until("the server is dead", || !is_alive(second));
    assert_has(&rig.calls(&[], [call("test__look")]).ok().results()[0], "pid ");
    assert_eq!(starts(&rig).len(), 3);
}

#[test]
fn a_slow_call_is_cancelled_and_a_stuck_server_replaced() {
    let rig = with_server(|server| server["timeoutSecs"] = 2.into());
    assert_costs_one_call(&rig, call("test__slow"), "no answer within 2 s");
    assert!(rig.home.join("starts.cancelled").exists() && starts(&rig).len() == 1);
    assert_costs_one_call(&rig, call("test__freeze"), "no answer within 2 s");
    wait_until("the stuck server has ended", || !is_alive(starts(&rig)[0]));
}

#[test]
fn a_flood_is_cut_off() {
    let rig = with_server(|_| {});
    let print = |bytes: usize| Reply::call("test__print", json!({ "bytes": bytes }));
    assert_costs_one_call(&rig, print(1 << 20), "bytes left out. The whole output is in");
    assert_costs_one_call(&rig, print(17 << 20), "larger than 16 MB");
    for pipe in ["stdout", "stderr"] {
        assert_costs_one_call(&rig, Reply::call("test__flood", json!({ "pipe": pipe })), "printed more than 32 MB");
    }
}

#[test]
fn a_cancel_does_not_wait_for_the_server() {
    let rig = with_server(|_| {});
    rig.mock.script([call("test__slow")]);
    let mut prompt = rig.spawn(&["--force-all", "--stream", "--prompt", "go"]);
    prompt.expect_out("toolStarted");
    prompt.signal(Signal::INT);
    prompt.wait().exited(130);
    assert_has(&rig.calls(&[], [call("test__look")]).ok().results()[0], "pid ");
}

#[test]
fn a_server_that_cannot_start_is_named_and_the_rest_work() {
    let rig = with_server(|_| {});
    let faulty = [
        ("absent", json!({ "command": "no-such-program" }), "`no-such-program` is not installed"),
        (
            "crashes",
            json!({ "command": "sh", "args": ["-c", "echo no key >&2; exit 3"] }),
            "it ended (exit code 3), saying: no key",
        ),
        ("hangs", json!({ "command": "sleep", "args": ["600"], "startupSecs": 0.2 }), "it did not answer within 0.2 s"),
        ("empty", json!({}), "it needs either `command` or `url`"),
        ("typo", json!({ "command": "a", "args": "b" }), "args: invalid type"),
        ("old", json!({ "type": "sse", "url": rig.mock.url("/sse") }), "the older SSE transport"),
    ];
    rig.configure(|config| {
        faulty.iter().for_each(|(name, entry, _)| config["mcpServers"][name] = entry.clone());
        config["mcpServers"]["off"] = json!({ "command": "touch", "args": ["M"], "disabled": true });
    });
    rig.write(".mcp.json", "{ broken");
    let ran = rig.calls(&[], [call("test__look")]).ok();
    assert_has(&ran.results()[0], "pid ");
    let told = notices(&rig, &ran);
    faulty.iter().for_each(|(name, _, cause)| assert_has(&told, &format!("server {name} is left out: {cause}")));
    assert_has(&told, ".mcp.json is not valid");
    assert!(!rig.exists("M"));
}
