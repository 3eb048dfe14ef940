use super::*;

#[track_caller]
fn call(rig: &Rig, flags: &[&str], command: &str, args: &[&str]) -> Ran {
    rig.mock.script([Reply::call("fallow_run", json!({ "command": command, "args": args })), Reply::text("done")]);
    Spawned::new(lens(rig, &["--dev", "--prompt", "go"]).args(flags)).wait()
}

#[test]
fn reading_needs_no_permission_and_the_model_may_read_the_whole_report() {
    let rig = project();
    let result = call(&rig, &["--plan"], "pr", &[]).ok().results().remove(0);
    assert!(result.starts_with("Verdict: fail.") && result.len() < 1000, "{result}");
    assert_has(&result, "src/lib.ts:3 Unused export `fresh`\n");
    let session = rig.dev(&["session", "list"])["sessions"][0]["id"].take();
    let read = rig.calls(&["--session", text(&session)], [Reply::read(result.rsplit(' ').next().unwrap())]).ok();
    assert_has(&read.results()[0], "\"verdict\"");
}

#[test]
fn it_is_offered_only_in_javascript_projects() {
    let rig = Rig::new();
    for (marker, is_offered) in [("go.mod", false), ("web/package.json", true)] {
        rig.write(marker, "");
        rig.calls(&[], []).ok();
        assert_eq!(rig.mock.last().said.tools.contains(&"fallow_run".to_owned()), is_offered);
    }
}

#[test]
fn an_unknown_flag_asks() {
    let rig = project();
    call(&rig, &["--edit"], "dead-code", &["--save-baseline", "baseline.json"]).exited(2);
    assert!(!rig.exists("baseline.json"));
}

#[test]
fn a_fix_asks_with_what_it_would_do_and_can_be_undone() {
    let rig = project();
    let denied = call(&rig, &["--edit", "--session", "s"], "fix-apply", &[]).exited(2).json();
    assert_has(text(&denied["permissionRequired"][0]["description"]), "src/lib.ts:2 Remove export `spare`");
    assert_eq!(rig.git(&["status", "--porcelain"]), "");

    rig.mock.script([Reply::text("done")]);
    let resumed = Spawned::new(&mut lens(&rig, &["--dev", "--session", "s", "--resume"])).wait().ok().json();
    assert_eq!(resumed["changes"][1], json!({ "path": "src/lib.ts", "seen": false }));
    rig.dev(&["undo"]);
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
}
