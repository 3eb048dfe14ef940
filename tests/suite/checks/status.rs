use super::*;

#[test]
fn a_result_holds_for_exactly_the_content_that_was_checked() {
    let rig = rig_with_test();
    assert_eq!(status(&rig), "none");
    assert_eq!(verify(&rig, &[]).ok().json()["status"], "passed");
    rig.write("a.txt", "bad\n");
    assert_eq!(verify(&rig, &["--status"]).exited(3).json()["status"], "stale");
    let failed = verify(&rig, &[]).exited(3).json();
    assert_eq!((&failed["findings"][0]["path"], &failed["findings"][0]["line"]), (&json!("a.txt"), &json!(1)));
    assert_eq!(status(&rig), "failed");

    rig.write("a.txt", "good\n");
    rig.write("ignored.ran", "");
    rig.commit_all();
    rig.kill_daemon();
    assert_eq!(status(&rig), "passed");
    rig.write("new.txt", "");
    assert_eq!(status(&rig), "stale");
}

#[test]
fn part_of_the_checks_is_no_pass() {
    let rig = rig_with(json!([
        { "id": "a", "run": "true", "files": ["a.txt"] },
        { "id": "b", "run": "true", "files": ["b.txt"] },
    ]));
    rig.write("b.txt", "");
    for args in [&["--stage", "own.a"][..], &["a.txt"]] {
        let ran = verify(&rig, args).ok();
        assert_eq!((stages(&ran), &ran.json()["status"]), (vec!["own.a passed".to_owned()], &json!("none")));
        assert_eq!(status(&rig), "none");
    }
    assert_eq!(verify(&rig, &["a.txt", "b.txt"]).ok().json()["status"], "passed");
    assert_has(verify(&rig, &["--stage", "own.c"]).exited(1).error(), "own.a, own.b");
    assert_has(verify(&rig, &["c.txt"]).exited(1).error(), "There is no c.txt");
    assert_has(verify(&rig, &[".."]).exited(1).error(), "outside the workspace");
}

#[test]
fn nothing_to_run_is_none_with_the_reason() {
    let rig = rig_with(json!([{ "id": "test", "run": "true", "files": ["*.rs"] }]));
    let reason = || {
        let result = verify(&rig, &[]).ok().json();
        assert_eq!(result["status"], "none");
        text(&result["reason"]).to_owned()
    };
    assert_has(reason(), "No stage applies");
    rig.commit_all();
    assert_has(reason(), "No file has changed");
    assert_eq!(verify(&rig, &["--all"]).ok().json()["status"], "passed");
}

#[test]
fn a_change_during_the_run_makes_it_stale_even_if_it_is_put_back() {
    let rig = rig_with(json!([{ "id": "a", "run": "echo other > a.txt" }, { "id": "b", "run": "echo good > a.txt" }]));
    let result = verify(&rig, &[]).exited(3).json();
    assert_eq!(result["status"], "stale");
    assert_has(text(&result["reason"]), "a.txt");
    assert_eq!(status(&rig), "stale");
}

#[test]
fn a_narrow_pass_does_not_hide_a_wide_failure() {
    let rig = rig_with(json!([{ "id": "a", "run": "true" }, { "id": "b", "run": "false", "files": ["*.rs"] }]));
    verify(&rig, &["--all"]).exited(3);
    assert_has(text(&verify(&rig, &[]).exited(3).json()["reason"]), "own.b");
}

#[test]
fn every_kind_of_change_counts_with_no_commit_and_with_no_git() {
    let names = ["staged", "unstaged", "deleted", "untracked", "same"];
    let rig = Rig::new();
    rig.write(
        CONFIG,
        config_of(names.iter().map(|id| json!({ "id": id, "run": "true", "files": [id] })).collect()).to_string(),
    );
    rig.dev(&["trust"]);
    rig.write("staged", "");
    rig.git(&["add", "staged"]);
    assert_eq!(stages(&verify(&rig, &[]).ok()), ["own.staged passed"]);

    for name in ["unstaged", "deleted", "same"] {
        rig.write(name, "");
    }
    rig.commit_all();
    for name in ["staged", "unstaged", "untracked"] {
        rig.write(name, "new");
    }
    rig.git(&["add", "staged"]);
    std::fs::remove_file(rig.repo.join("deleted")).unwrap();
    let passed = |names: &[&str]| names.iter().map(|id| format!("own.{id} passed")).collect::<Vec<_>>();
    assert_eq!(stages(&verify(&rig, &[]).ok()), passed(&names[..4]));

    std::fs::remove_dir_all(rig.repo.join(".git")).unwrap();
    assert_eq!(stages(&verify(&rig, &[]).ok()), passed(&["staged", "unstaged", "untracked", "same"]));
}

#[test]
fn a_watcher_hears_of_each_change_of_status() {
    let rig = rig_with_test();
    let mut rpc = rig.rpc();
    rpc.call("verify.watch", json!({ "world": rig.world() }));
    assert_eq!(rpc.event()["status"], "none");
    verify(&rig, &[]).ok();
    assert_eq!(rpc.event()["status"], "passed");
    rig.write("a.txt", "bad\n");
    assert_eq!(rpc.event()["status"], "stale");
}
