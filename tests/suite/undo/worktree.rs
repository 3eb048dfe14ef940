use super::*;

fn rig_with_a_worktree() -> Rig {
    let rig = Rig::new();
    rig.write("a", numbered(20));
    rig.write("gone", "old");
    rig.commit_all();
    let calls = [Reply::edit("a", "line 2.", "by A"), Reply::bash("rm gone && mkdir sub && echo new > sub/b")];
    let result = rig.calls(&["--force-all", "--worktree", "--session", "A"], calls).ok().json();
    assert_eq!(names(&result["changes"]), ["a", "gone", "sub/b"]);
    assert_eq!(rig.git(&["status", "--short"]), "");
    rig
}

#[test]
fn a_worktree_is_merged_into_the_checkout_and_that_can_be_undone() {
    let rig = rig_with_a_worktree();
    rig.write("a", numbered(20).replace("line 19.", "by the user"));
    let before = picture(&rig.repo);
    assert_eq!(names(&rig.dev(&["worktree", "apply"])["applied"]), ["a", "gone", "sub/b"]);
    assert_eq!(rig.read("a"), numbered(20).replace("line 19.", "by the user").replace("line 2.", "by A"));
    assert_eq!((rig.exists("gone"), rig.git(&["worktree", "list"]).lines().count()), (false, 1));
    assert_eq!(names(&rig.dev(&["undo"])["reverted"]), ["a", "gone", "sub/b"]);
    std::fs::remove_dir(rig.repo.join("sub")).ok();
    assert_eq!(picture(&rig.repo), before);
}

#[test]
fn a_conflict_applies_nothing_and_keeps_the_worktree_until_it_is_dropped() {
    let rig = rig_with_a_worktree();
    rig.write("a", numbered(20).replace("line 2.", "by the user"));
    let before = picture(&rig.repo);
    assert_eq!(names(&rig.lens(&["--dev", "worktree", "apply"]).exited(1).json()["skipped"]), ["a"]);
    assert_has(rig.lens(&["--dev", "session", "delete", "A"]).exited(1).error(), "has a worktree");
    assert_eq!(rig.calls(&["--session", "A"], [Reply::read("sub/b")]).ok().results(), ["new\n"]);
    rig.dev(&["worktree", "drop"]);
    assert_eq!((picture(&rig.repo), rig.git(&["worktree", "list"]).lines().count()), (before, 1));
}

#[test]
fn a_worktree_needs_a_commit() {
    assert_has(Rig::new().prompt(&["--worktree"]).exited(1).error(), "needs a git repository with a commit");
}

#[cfg(target_os = "linux")]
#[test]
fn the_sandbox_works_in_a_worktree_and_still_hides_the_rest_of_the_home() {
    let rig = rig_with_a_worktree();
    let peek = format!("cat {}", rig.config_path().display());
    let commands = ["git add -A && git commit -qm Inside && git log --oneline", &format!("sh -c \"$(echo {peek})\"")];
    let results = rig.calls(&["--sandbox", "--session", "A"], commands.map(Reply::bash)).results();
    assert_has(&results[0], "Inside");
    assert_lacks(&results[1], "activeProvider");
}
