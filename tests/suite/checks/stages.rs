use rustix::process::Signal;

use super::*;

#[test]
fn stages_run_in_order_and_stop_at_a_failure_unless_told_not_to() {
    let all = json!([{ "id": "a", "run": "true" }, { "id": "b", "command": "false" }, { "id": "c", "run": "true" }]);
    let rig = rig_with(all.clone());
    assert_eq!(stages(&verify(&rig, &[]).exited(3)), ["own.a passed", "own.b failed", "own.c skipped"]);
    let mut config = config_of(all);
    config["defaults"] = json!({ "stopOnFailure": false });
    set_up(&rig, config);
    assert_eq!(stages(&verify(&rig, &["--all"]).exited(3)), ["own.a passed", "own.b failed", "own.c passed"]);
}

#[test]
fn progress_is_live_and_a_signal_ends_the_stage_and_records_nothing() {
    let rig = rig_with(json!([{ "id": "slow", "run": "echo $$ > pid.ran; exec sleep 600" }]));
    let mut running = rig.spawn(&["verify"]);
    running.expect_err("own.slow");
    let pid = rig.pid_in("pid.ran");
    running.signal(Signal::INT);
    running.wait().exited(130);
    wait_until("the stage has ended", || !is_alive(pid));
    assert_eq!(status(&rig), "none");
}

#[test]
fn a_missing_program_and_a_timeout_are_failures() {
    let missing = json!({ "command": { "command": "no-such-probe" } });
    for (stage, cause) in [
        (json!({ "id": "a", "command": "no-such-program" }), "`no-such-program` is not installed"),
        (json!({ "id": "a", "run": "sleep 600", "timeoutMs": 50 }), "timed out after 50 ms"),
        (json!({ "id": "a", "run": "true", "condition": { "not": missing } }), "`no-such-probe` is not installed"),
    ] {
        assert_has(text(&verify(&rig_with(json!([stage])), &[]).exited(3).json()["stages"][0]["reason"]), cause);
    }
}

#[test]
fn cut_output_keeps_the_failure_and_the_whole_is_in_a_file() {
    let rig = rig_with(json!([{ "id": "a", "run": "seq 20000; echo FAIL: the cause; seq 20000; exit 1" }]));
    let stage = &verify(&rig, &[]).exited(3).json()["stages"][0];
    let output = text(&stage["output"]);
    assert!(output.lines().count() < 410, "{output}");
    assert_has(output, "FAIL: the cause");
    assert_has(output, "\n20000\n");
    assert_eq!(rig.read(text(&stage["outputFile"])).lines().count(), 40_001);
}

#[test]
fn output_has_no_secrets() {
    let rig = rig_with(json!([{ "id": "a", "run": "cat .e*" }]));
    rig.write(".env", "API_TOKEN=zq81hd72kfu3nx90wlp5\n");
    let ran = verify(&rig, &[]).ok();
    assert_has(&ran.stdout, "API_TOKEN=");
    assert_lacks(&ran.stdout, "zq81hd72kfu3nx90wlp5");
}

#[test]
fn conditions_decide_which_stages_run() {
    let (yes, no) = (json!({ "exists": ["a.txt"] }), json!({ "exists": ["a.txt", "absent"] }));
    let contains = |regex, flags| json!({ "contains": { "path": "pyproject.toml", "regex": regex, "flags": flags } });
    let probe = |file| json!({ "command": { "command": "test", "args": ["-f", file] } });
    let mut all_three = contains(r"^\s*\[tool\.mypy\]", "m");
    (all_three["exists"], all_three["command"]) = (json!(["pyproject.toml"]), probe("a.txt")["command"].take());
    let cases = [
        (all_three, true),
        (no.clone(), false),
        (contains(r"^\[tool\.mypy\]$", ""), false),
        (contains(r"^\[TOOL\.mypy\]$", "im"), true),
        (contains(r"(?<=tool\.)mypy(?!x)", ""), true),
        (contains("project.*mypy", "s"), true),
        (contains("mypy", "y"), false),
        (probe("absent"), false),
        (json!({ "all": [yes, probe("absent")] }), false),
        (json!({ "any": [no, probe("a.txt")] }), true),
        (json!({ "not": { "any": [no, probe("absent")] } }), true),
        (json!({ "not": yes }), false),
    ];
    let stage = |(id, case): (usize, &(Value, bool))| json!({ "id": id.to_string(), "run": format!("touch {id}.ran"), "condition": case.0 });
    let rig = rig_with(cases.iter().enumerate().map(stage).collect());
    rig.write("pyproject.toml", "\u{feff}[project]\r\n[tool.mypy]\r\n");
    verify(&rig, &[]).ok();
    for (id, (condition, holds)) in cases.iter().enumerate() {
        assert_eq!(rig.exists(format!("{id}.ran")), *holds, "{condition}");
    }
}

#[test]
fn a_failure_opens_in_the_navigator() {
    let rig = rig_with_test();
    rig.write("a.txt", "bad\n");
    let mut terminal = rig.terminal(&["verify", "--browse"]);
    terminal.sees("╭ Failed checks").sees("own.test a.txt:1").send(key::ENTER).sees("FAIL a.txt:1 is wrong");
    terminal.send("q");
    terminal.exited(3);
}
