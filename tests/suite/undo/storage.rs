use rustix::process::Signal;

use super::*;

fn ledger_bytes(rig: &Rig) -> usize {
    picture(&rig.lens_home.join("ledger")).values().map(|(_, content)| content.len()).sum()
}

#[test]
fn no_git_folder_is_touched_the_store_is_capped_and_what_is_left_out_is_named() {
    let rig = Rig::new();
    rig.configure(|config| config["ledgerMaxMb"] = json!(4));
    rig.write("nested/file", "inner");
    rig.commit_all();
    rig.git(&["init", "-q", "nested"]);
    std::fs::File::create(rig.repo.join("huge")).unwrap().set_len(1 << 30).unwrap();
    (0..12).for_each(|byte| drop(rig.write(format!("large/{byte}"), vec![byte; 1 << 20])));
    let gits = || [".git", "nested/.git"].map(|git| picture(&rig.repo.join(git)));
    let (gits_before, large_before) = (gits(), picture(&rig.repo.join("large")));

    // The first command has to wait for the copies, and the daemon is killed as soon as one is begun.
    rig.mock.script([Reply::bash("touch begun; sleep 600")]);
    let killed = rig.spawn(&["--force-all", "--prompt", "go"]);
    wait_until("a copy is begun", || rig.lens_home.join("ledger").exists());
    rig.kill_daemon();
    killed.wait().exited(1);

    turn(&rig, "A", [Reply::bash("echo changed > nested/file"), Reply::bash("touch nested/file")]);
    rig.dev(&["undo", "--all"]);
    assert_eq!(rig.read("nested/file"), "inner");
    turn(&rig, "A", [Reply::bash("rm -r huge large && touch other")]);
    assert!(ledger_bytes(&rig) <= 4 << 20, "{}", ledger_bytes(&rig));
    let undone = rig.dev(&["undo", "--all"]);
    assert_eq!(list(&undone["reverted"]).len() + list(&undone["skipped"]).len(), 14);
    assert!(names(&undone["skipped"]).contains(&"huge"));
    for (path, restored) in picture(&rig.repo.join("large")) {
        assert!(restored == large_before[&path], "{} differs", path.display());
    }
    assert!(gits() == gits_before);
}

#[test]
fn a_damaged_copy_is_never_restored() {
    let rig = Rig::new();
    rig.write("a", "original");
    turn(&rig, "A", [Reply::edit("a", "original", "changed")]);
    let copies = picture(&rig.lens_home.join("ledger"));
    assert!(copies.values().all(|(mode, _)| mode & 0o077 == 0));
    rig.write(copies.iter().find(|(_, (_, content))| content == b"original").unwrap().0, "origami!");
    assert_has(text(&rig.dev(&["undo"])["skipped"][0]["reason"]), "no longer in the ledger");
    assert_eq!(rig.read("a"), "changed");
}

#[test]
fn an_undo_that_a_kill_cut_short_is_finished_by_the_next() {
    let rig = Rig::new();
    (0..400).for_each(|index| drop(rig.write(format!("files/{index:03}"), "before")));
    let before = picture(&rig.repo);
    turn(&rig, "A", [Reply::bash("for file in files/*; do echo after > $file; done")]);
    let (pid, mut watcher) = (rig.daemon_pid(), rig.rpc().attach("A", 0));
    let undo = rig.spawn(&["undo", "--all"]);
    watcher.until("reverting");
    signal(pid, Signal::KILL);
    undo.wait();
    wait_until("the daemon is dead", || !is_alive(pid));
    rig.lens(&["undo", "--all"]);
    assert_eq!(picture(&rig.repo), before);
    rig.dev(&["redo"]);
    assert_eq!(rig.read("files/399"), "after\n");
}

#[test]
fn a_secret_is_restored_exactly_but_never_shown_and_goes_with_its_session() {
    let (rig, old) = (Rig::new(), "sk-live-0f1e2d3c4b5a6978");
    rig.write(".env", format!("TOKEN={old}\n"));
    turn(&rig, "A", [Reply::bash("rm .env")]);
    rig.kill_daemon();
    assert_has(rig.lens(&["diff"]).ok().stdout, "-TOKEN=[secret:TOKEN]");
    assert_lacks(rig.lens(&["session", "export", "A", "--format", "json"]).ok().stdout + &rig.stored_bytes(), old);
    rig.dev(&["undo", "--all"]);
    assert_eq!(rig.read(".env"), format!("TOKEN={old}\n"));
    rig.dev(&["session", "delete", "A"]);
    assert_eq!(ledger_bytes(&rig), 0);
}
