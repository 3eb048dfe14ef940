use super::*;

#[test]
fn a_workflows_session_is_not_the_latest_chat() {
    let rig = Rig::scripted([Reply::text("hello"), Reply::text("feat: add a"), Reply::text("again")]);
    let chat = rig.prompt(&[]).ok().json()["sessionId"].clone();
    rig.write("a.txt", "a\n");
    rig.git(&["add", "a.txt"]);
    assert_eq!(rig.dev(&["commit", "--preview"])["message"], "feat: add a");
    assert!(rig.mock.last().said.tools.is_empty());
    assert_eq!(rig.prompt(&["--continue"]).ok().json()["sessionId"], chat);
}

#[test]
fn only_a_clean_message_is_committed_in_the_logs_scopes() {
    let chatty = "Sure! Here it is:\n```\nfix(parser): accept tabs.\n\n* one\n* two\n```\nSplit: no need\nLet me know!";
    let rig = with_a_staged_change([Reply::text("I changed a file."), Reply::text(chatty)]);
    rig.git(&["commit", "-q", "--allow-empty", "--only", "-m", "feat(parser): start"]);
    rig.write("unstaged.txt", "x");
    let done = rig.dev(&["commit", "--yes"]);
    assert_eq!(last_message(&rig), "fix(parser): accept tabs\n\n- one\n- two");
    assert_eq!(done["commit"], rig.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!((&done["split"], &done["verification"]["status"]), (&json!("no need"), &json!("none")));
    assert_has(asked(&rig), "if it fits: parser");
    assert_eq!(rig.git(&["status", "--porcelain"]), "?? unstaged.txt\n");
}

#[test]
fn nothing_changes_without_a_message_or_a_yes() {
    let rig = with_a_staged_change([Reply::error(400, "no such model")]);
    rig.write("b.txt", "b\n");
    let before = state(&rig);
    assert_has(rig.lens(&["--dev", "commit", "--auto"]).exited(1).error(), "no such model");
    rig.mock.respond_with(|_| Reply::text("Hello there"));
    assert_has(rig.lens(&["--dev", "commit", "--auto"]).exited(1).error(), "not a commit message");
    rig.mock.respond_with(|_| Reply::text("feat: add b"));
    assert_eq!(rig.lens(&["commit", "--auto", "--preview"]).ok().stdout, "feat: add b\n");
    assert_has(asked(&rig), "b.txt +1");
    assert_has(rig.lens(&["commit"]).ok().stderr, "Nothing was committed");
    assert_eq!(state(&rig), before);
}

#[test]
fn the_first_commit_works_staged_named_or_whole() {
    for (flags, left) in [(&["--yes"][..], "?? b.txt\n"), (&["--yes", "b.txt"], "A  a.txt\n"), (&["--auto"], "")] {
        let rig = Rig::scripted([Reply::text("feat: begin")]);
        rig.write("a.txt", "a\n");
        rig.write("b.txt", "b\n");
        rig.git(&["add", "a.txt"]);
        rig.dev(&[&["commit"], flags].concat());
        assert_eq!((last_message(&rig), rig.git(&["status", "--porcelain"])), ("feat: begin".into(), left.into()));
    }
}

#[test]
fn named_files_start_from_the_folder_and_leave_the_rest_staged() {
    let rig = with_a_staged_change([Reply::text("feat: add one")]);
    rig.write("sub/é 1.txt", "staged\n");
    rig.git(&["add", "sub"]);
    rig.write("sub/é 1.txt", "latest\n");
    rig.dev(&["commit", "-p", "sub", "--auto", "é 1.txt"]);
    assert_eq!(rig.git(&["show", "HEAD:sub/é 1.txt"]), "latest\n");
    assert_eq!(rig.git(&["status", "--porcelain"]), "M  a.txt\n");
}

#[test]
fn a_failing_hook_stops_commit_and_push_and_the_message_is_kept() {
    let rig = with_a_staged_change([Reply::text("fix: renew a")]);
    let remote = add_remote(&rig);
    rig.write("b.txt", "b\n");
    script(&rig, ".git/hooks/pre-commit", "echo 'lint says no'; exit 1");
    let before = state(&rig);
    assert_has(rig.lens(&["commit", "--auto", "--push"]).exited(1).stderr, "lint says no");
    let failed = rig.lens(&["--dev", "commit", "--auto", "--push"]).exited(1);
    assert_has(failed.error(), "lint says no");
    assert_eq!(failed.json()["message"], "fix: renew a");
    assert_eq!((state(&rig), rig.git(&["ls-remote", &remote])), (before, String::new()));

    // As a formatter does.
    script(&rig, ".git/hooks/pre-commit", "echo formatted > b.txt; git add b.txt");
    rig.dev(&["commit", "--auto", "--push"]);
    assert_eq!((last_message(&rig), rig.mock.requests().len()), ("fix: renew a".to_owned(), 1));
    assert_eq!(rig.git(&["show", "origin/main:b.txt"]), "formatted\n");
    assert_eq!(rig.git(&["status", "--porcelain", "--branch"]), "## main...origin/main\n");
}

fn add_remote(rig: &Rig) -> String {
    let remote = rig.root.join("remote.git").display().to_string();
    rig.git(&["init", "-q", "--bare", &remote]);
    rig.git(&["remote", "add", "origin", &remote]);
    remote
}

#[test]
fn a_rejected_push_keeps_the_commit_and_says_so() {
    let rig = with_a_staged_change([Reply::text("fix: renew a")]);
    add_remote(&rig);
    let theirs = rig.git(&["commit-tree", "-p", "HEAD", "-m", "Theirs", "HEAD^{tree}"]);
    rig.git(&["push", "-q", "origin", &format!("{}:refs/heads/main", theirs.trim())]);
    let rejected = rig.lens(&["--dev", "commit", "--yes", "--push"]).exited(1);
    assert_has(rejected.error(), "made, but not pushed");
    assert_has(rejected.error(), "[rejected]");
    assert_eq!(rejected.json()["commit"], rig.git(&["rev-parse", "HEAD"]).trim());
}

#[test]
fn a_huge_diff_still_shows_the_small_fix() {
    let rig = with_a_staged_change([Reply::text("fix: renew a")]);
    rig.write("Cargo.lock", "checksum = \"0123456789abcdef\"\n".repeat(170_000));
    rig.write("0.csv", "1,2,3\n".repeat(500_000));
    rig.write("logo.png", [0, 159, 146, 150].repeat(10_000));
    let done = rig.lens(&["commit", "--auto"]).ok();
    assert!(rig.mock.last().bytes < 200_000);
    for part in ["-old\n+new", "Cargo.lock +170000 -0 (not shown: generated)", "(not shown: binary)", "only its start"]
    {
        assert_has(asked(&rig), part);
    }
    assert_has(done.stderr, "Cargo.lock (generated)");
}

#[test]
fn a_new_file_of_secrets_is_not_staged() {
    let rig = with_a_staged_change([Reply::text("chore: add settings")]);
    let secret = rig.write("api/.env", "TOKEN=tok-4f9a8b7c6d5e\n");
    let before = state(&rig);
    for flags in [&["--auto"][..], &["--yes", "api"], &["--preview", "api/.env"]] {
        assert_has(rig.lens(&[&["--dev", "commit"], flags].concat()).exited(1).error(), "api/.env");
    }
    assert_eq!(state(&rig), before);
    let blob = rig.git(&["hash-object", secret.to_str().unwrap()]);
    assert_lacks(rig.git(&["cat-file", "--batch-all-objects", "--batch-check"]), blob.trim());

    rig.git(&["add", "api/.env"]);
    assert_has(rig.lens(&["commit", "--auto"]).ok().stderr, "you have staged it");
    assert_lacks(rig.mock.last().raw(), "tok-4f9a8b7c6d5e");
}

#[test]
fn bad_input_gets_a_sentence_and_changes_nothing() {
    let rig = with_a_staged_change([]);
    let refuses = |flags: &[&str], why: &str| {
        let before = state(&rig);
        assert_has(rig.lens(&[&["--dev", "commit"], flags].concat()).exited(1).error(), why);
        assert_eq!(state(&rig), before);
    };
    refuses(&["-p", rig.home.to_str().unwrap()], "not in a git repository");
    refuses(&["--yes", "missing.txt"], "missing.txt");
    refuses(&["--yes", "--session", "nobody"], "no session `nobody`");
    refuses(&["--yes", "--push"], "no remote");
    refuses(&["--push"], "no terminal");
    rig.commit_all();
    refuses(&[], "Nothing is staged");
    refuses(&["--auto"], "no file has changed");
    rig.git(&["switch", "-q", "--detach", "HEAD~"]);
    refuses(&["--auto", "--push"], "on no branch");
    rig.write("a.txt", "other\n");
    rig.commit_all();
    Spawned::new(&mut rig.program("git", &["merge", "main"])).wait().exited(1);
    refuses(&["--auto"], "A merge is in progress");
    rig.git(&["merge", "--quit"]);
    refuses(&["--auto"], "have conflicts");
    assert!(rig.mock.requests().is_empty());
}

#[test]
fn a_hook_can_ask_for_the_message_of_what_git_is_committing() {
    let rig = with_a_staged_change([Reply::text("fix: from the hook")]);
    script(&rig, ".git/hooks/prepare-commit-msg", &format!("'{}' commit --preview > \"$1\"", Rig::BINARY));
    rig.write("a.txt", "newest\n");
    rig.git(&["commit", "-a", "-m", "placeholder"]);
    assert_eq!(last_message(&rig), "fix: from the hook");
    assert_has(asked(&rig), "+newest");
}

#[test]
fn a_signal_during_a_hook_leaves_no_lock() {
    let rig = with_a_staged_change([Reply::text("fix: renew a")]);
    script(&rig, ".git/hooks/pre-commit", "echo $$ > .git/pid; exec sleep 100");
    let (before, commit) = (state(&rig), rig.spawn(&["--dev", "commit", "--yes"]));
    let hook = rig.pid_in(".git/pid");
    commit.signal(rustix::process::Signal::TERM);
    commit.wait().exited(130);
    signal(hook, rustix::process::Signal::KILL);
    assert!(!rig.exists(".git/index.lock"));
    assert_eq!(state(&rig), before);
}

#[test]
fn the_status_of_the_checks_is_shown() {
    let rig = with_a_staged_change([]);
    rig.mock.respond_with(|_| Reply::text("fix: renew a"));
    rig.write("package.json", json!({ "scripts": { "test": "true" } }).to_string());
    rig.git(&["add", "-A"]);
    rig.dev(&["verify", "--all"]);
    assert_has(rig.lens(&["commit", "--preview"]).ok().stderr, "Checks: passed.");
    assert_has(rig.lens(&["commit", "--preview", "a.txt"]).ok().stderr, "this commit leaves out");
    rig.write("a.txt", "unchecked\n");
    assert_eq!(rig.dev(&["commit", "--auto"])["verification"]["status"], "stale");
}
