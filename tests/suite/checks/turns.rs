use super::*;

fn verify_code() -> Reply {
    Reply::call("verify_code", json!({}))
}

fn edit(old: &str, new: &str) -> Reply {
    Reply::edit("a.txt", old, new)
}

#[test]
fn the_status_is_the_daemons_whatever_the_model_says() {
    let rig = rig_with_test();
    rig.mock.script([edit("good", "bad"), verify_code(), Reply::text("All tests pass.")]);
    let ran = rig.prompt(&["--force-all"]).ok();
    assert_eq!(ran.json()["verification"]["status"], "failed");
    assert_has(&ran.results()[1], "FAIL a.txt:1");

    let ran = rig.calls(&["--force-all"], [edit("bad", "good"), verify_code()]).ok();
    assert_eq!(ran.json()["verification"], json!({ "status": "passed" }));
    rig.mock.script([verify_code(), edit("good", "good too"), Reply::text("All tests pass.")]);
    assert_has(rig.lens(&["--force-all", "--prompt", "go"]).ok().stderr, "Checks: stale.");
}

#[test]
fn the_tool_is_offered_only_where_a_profile_matches() {
    let rig = Rig::new();
    let is_offered = || {
        assert_eq!(rig.calls(&[], []).ok().json()["verification"], json!({ "status": "none" }));
        rig.mock.last().said.tools.contains(&"verify_code".to_owned())
    };
    assert!(!is_offered());
    rig.write("services/api/go.mod", "");
    assert!(is_offered());
}

#[test]
fn the_models_call_passes_the_gate() {
    let rig = rig_with(json!([{ "id": "a", "run": "touch a.ran" }]));
    assert_has(&rig.calls(&["--plan"], [verify_code()]).results()[0], "Permission denied.");
    let denied = rig.calls(&["--session", "s"], [verify_code()]).exited(2).json();
    assert_eq!(denied["permissionRequired"], json!([{ "tool": "verify_code", "description": "touch a.ran" }]));
    assert!(!rig.exists("a.ran"));
    assert_eq!(rig.calls(&["--session", "s", "--resume"], []).ok().json()["verification"]["status"], "passed");

    rig.configure(|config| config["permissions"] = json!({ "deny": ["touch *"] }));
    assert_has(rig.calls(&["--edit", "--verify"], [edit("good", "x")]).exited(1).error(), "not allowed to run");
}

#[test]
fn a_failure_is_handed_back_and_repaired() {
    let rig = rig_with_test();
    let ran = rig.calls(&["--edit", "--verify"], [edit("good", "bad"), Reply::text("done"), edit("bad", "good!")]).ok();
    assert_eq!(ran.json()["verification"]["status"], "passed");
    assert_has(rig.mock.last().raw(), "FAIL a.txt:1 is wrong");
}

#[test]
fn repairs_are_bounded_and_a_model_may_give_up() {
    let rig = rig_with_test();
    let attempts = (0..4).flat_map(|attempt| [Reply::write(&format!("{attempt}.txt"), "x"), Reply::text("Fixed.")]);
    rig.write("a.txt", "bad\n");
    rig.mock.script(attempts);
    assert_eq!(rig.prompt(&["--edit", "--verify"]).exited(3).json()["verification"]["status"], "failed");
    assert_eq!(rig.mock.requests().len(), 8);

    rig.mock.script([edit("bad", "worse"), Reply::text("Fixed."), Reply::text("I cannot.")]);
    assert_eq!(rig.prompt(&["--edit", "--verify"]).exited(3).json()["message"], "I cannot.");
}

#[test]
fn a_turn_that_changes_nothing_runs_nothing() {
    let rig = rig_with(json!([{ "id": "a", "run": "touch a.ran" }]));
    rig.calls(&["--edit", "--verify"], []).ok();
    assert!(!rig.exists("a.ran"));
}

#[test]
fn a_session_that_weakens_the_config_needs_trust_and_is_marked() {
    let rig = rig_with_test();
    let flags = ["--edit", "--verify", "--session", "s"];
    let weaken = Reply::edit(CONFIG, "exit 1", "exit 0");
    let ran = rig.calls(&flags, [edit("good", "bad"), weaken]).exited(2);
    assert_has(&ran.stderr, "`lens trust`");
    assert_has(&ran.stderr, "--resume --dev --edit --verify");

    let resumed = rig.calls(&[&flags[..], &["--resume"]].concat(), []).ok().json();
    assert_eq!(resumed["verification"], json!({ "status": "passed", "configEdited": true }));
    assert_has(rig.lens(&["verify", "--status"]).ok().stdout, "The session edited the verify config.");
}

#[test]
fn a_worktree_is_checked_and_has_a_status_of_its_own() {
    let rig = rig_with_test();
    rig.commit_all();
    let ran = rig.calls(&["--edit", "--verify", "--worktree"], [edit("good", "good!")]).ok();
    assert_eq!(ran.json()["verification"]["status"], "passed");
    assert_eq!(status(&rig), "none");
}

#[cfg(target_os = "linux")]
#[test]
fn in_sandbox_mode_the_stages_are_confined() {
    let rig = rig_with(json!([{ "id": "in", "run": "touch in.ran" }, { "id": "out", "run": "touch ~/out" }]));
    let ran = rig.calls(&["--sandbox"], [verify_code()]).ok();
    assert_has(&ran.results()[0], "✓ own.in passed");
    assert!(rig.exists("in.ran") && !rig.exists(rig.home.join("out")));
}
