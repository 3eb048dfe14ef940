//! `lens commit --session`, in a checkout that others use too.

use super::*;

fn numbered() -> String {
    (1..=40).map(|line| format!("line {line}.\n")).collect()
}

fn shared_checkout() -> Rig {
    let rig = Rig::new();
    rig.write("shared.txt", numbered());
    rig.write(".gitignore", "ignored.txt\n");
    rig.commit_all();
    rig
}

fn turn(rig: &Rig, session: &str, calls: impl IntoIterator<Item = Reply>) {
    rig.calls(&["--force-all", "--session", session], calls).ok();
}

fn edit_line(rig: &Rig, session: &str, old: &str, new: &str) {
    turn(rig, session, [Reply::read("shared.txt"), Reply::edit("shared.txt", old, new)]);
}

fn edit_by_hand(rig: &Rig, old: &str, new: &str) {
    rig.write("shared.txt", rig.read("shared.txt").replace(old, new));
}

#[track_caller]
fn commit(rig: &Rig, session: &str) -> Ran {
    rig.mock.script([Reply::text(&format!("feat: work of {session}"))]);
    rig.lens(&["--dev", "commit", "--auto", "--session", session])
}

/// The lines that a diff adds.
fn added(rig: &Rig, args: &[&str]) -> Vec<String> {
    let is_added = |line: &&str| line.starts_with('+') && !line.starts_with("+++");
    rig.git(args).lines().filter(is_added).map(|line| line[1..].to_owned()).collect()
}

#[test]
fn a_session_commits_only_its_own_on_a_head_that_has_moved() {
    let (rig, gate) = (shared_checkout(), Gate::default());
    edit_by_hand(&rig, "line 30.", "staged by the user");
    rig.git(&["add", "shared.txt"]);
    edit_by_hand(&rig, "line 38.", "not staged");
    edit_line(&rig, "a", "line 2.", "by a");
    edit_line(&rig, "b", "line 5.", "by b");

    let sent = rig.mock.requests().len();
    rig.mock.script([Reply::text("feat: work of a").then_pause(&gate)]);
    let waiting = rig.spawn(&["--dev", "commit", "--auto", "--session", "a"]);
    rig.mock.wait_for_requests(sent + 1);
    assert_has(asked(&rig), "User: go\nAgent: done");
    commit(&rig, "b").ok();
    gate.open();
    waiting.wait().ok();

    assert_eq!(added(&rig, &["show", "HEAD~"]), ["by b"]);
    assert_eq!(rig.git(&["show", "--format=%s", "--numstat"]), "feat: work of a\n\n1\t1\tshared.txt\n");
    assert_eq!(added(&rig, &["diff", "--cached"]), ["staged by the user"]);
    assert_eq!(added(&rig, &["diff"]), ["not staged"]);
}

#[test]
fn what_a_session_has_committed_is_not_committed_again() {
    let rig = shared_checkout();
    turn(&rig, "a", [Reply::write("new.txt", "one\n")]);
    commit(&rig, "a").ok();
    for (old, new) in [("one", "two"), ("two", "one")] {
        turn(&rig, "a", [Reply::edit("new.txt", old, new)]);
        commit(&rig, "a").ok();
        assert_eq!(added(&rig, &["show"]), [new]);
    }
    edit_line(&rig, "a", "line 2.", "taken back by hand");
    edit_by_hand(&rig, "taken back by hand", "line 2.");
    edit_by_hand(&rig, "line 30.", "the user's");
    assert_has(commit(&rig, "a").exited(1).error(), "no uncommitted change");
}

#[test]
fn commands_deletions_modes_and_links_are_committed_but_not_ignored_files() {
    let rig = shared_checkout();
    let command = "rm shared.txt; mkdir -p shared.txt/b; echo x > shared.txt/b/tool; chmod +x shared.txt/b/tool; ln -s nowhere link";
    turn(&rig, "a", [Reply::bash(command), Reply::write("ignored.txt", "x")]);
    rig.write("mine.txt", "mine\n");
    assert_has(commit(&rig, "a").ok().stderr, "only seen to change");
    assert_eq!(rig.git(&["status", "--porcelain", "--ignored"]), "?? mine.txt\n!! ignored.txt\n");
}

#[test]
fn a_change_that_cannot_be_lifted_out_or_holds_secrets_stops_the_commit() {
    let rig = shared_checkout();
    edit_by_hand(&rig, "line 2.", "the user's line");
    edit_line(&rig, "a", "the user's line", "the user's line, and more");
    turn(&rig, "b", [Reply::write(".env", "TOKEN=tok-4f9a8b7c6d5e\n")]);
    let before = state(&rig);
    rig.mock.respond_with(|_| Reply::text("feat: never asked for"));
    for (session, why) in [("a", "shared.txt cannot be committed alone"), ("b", "secrets: .env")] {
        assert_has(rig.lens(&["--dev", "commit", "--auto", "--session", session]).exited(1).error(), why);
    }
    assert_eq!(state(&rig), before);
}

#[test]
fn the_repositorys_filters_and_line_endings_apply() {
    let rig = Rig::new();
    rig.git(&["config", "filter.cipher.clean", "tr a-z n-za-m"]);
    rig.git(&["config", "filter.cipher.smudge", "tr a-z n-za-m"]);
    rig.write(".gitattributes", "shared.txt filter=cipher\n*.bat text eol=crlf\n");
    rig.write("shared.txt", numbered());
    rig.write("run.bat", "echo one\r\necho two\r\n");
    rig.commit_all();
    edit_by_hand(&rig, "line 30.", "mine");
    edit_line(&rig, "a", "line 2.", "hello");
    turn(&rig, "a", [Reply::read("run.bat"), Reply::edit("run.bat", "two", "three")]);
    commit(&rig, "a").ok();
    assert_eq!(added(&rig, &["show"]), ["echo three", "uryyb"]);
    assert_eq!(rig.git(&["show", "HEAD:run.bat"]), "echo one\necho three\n");
    assert_eq!(rig.git(&["status", "--porcelain"]), " M shared.txt\n");
}

#[test]
fn commits_made_at_once_each_hold_their_own_changes() {
    let (rig, mut random) = (shared_checkout(), fastrand::Rng::with_seed(9));
    let mut lines: Vec<usize> = (1..=40).step_by(3).collect();
    random.shuffle(&mut lines);
    let sessions = ["a", "b", "c"];
    for (line, session) in lines[..9].iter().zip(sessions.iter().cycle()) {
        edit_line(&rig, session, &format!("line {line}."), &format!("{session} {line}"));
    }
    rig.mock.respond_with(|_| Reply::text("feat: some work"));
    for commit in sessions.map(|session| rig.spawn(&["commit", "--auto", "--session", session])) {
        commit.wait().ok();
    }
    for commit in ["HEAD", "HEAD~", "HEAD~2"] {
        let lines = added(&rig, &["show", commit]);
        assert!(lines.len() == 3 && lines.iter().all(|line| line[..1] == lines[0][..1]), "{lines:?}");
    }
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_file_that_the_ledger_could_not_record_is_named() {
    let rig = shared_checkout();
    turn(&rig, "a", [Reply::bash("dd if=/dev/zero of=huge.bin bs=1 count=1 seek=70000000; echo x > small.txt")]);
    assert_has(commit(&rig, "a").ok().stderr, "no record of the change: huge.bin");
    assert_eq!(rig.git(&["status", "--porcelain"]), "?? huge.bin\n");
}
