use super::*;

/// Every file in `.git`, with a digest of its content.
fn git_state(rig: &Rig) -> String {
    Spawned::new(&mut rig.program("find", &[".git", "-type", "f", "-exec", "cksum", "{}", "+"])).wait().ok().stdout
}

#[test]
fn before_the_first_commit_staged_and_untracked_files_are_reviewed() {
    let rig = project([one_finding(), one_finding(), one_finding()]);
    assert_eq!(rig.dev(&["review", "--changes"])["diff"]["files"], 1);
    rig.git(&["add", "src"]);
    rig.write("new é.txt", "untracked\n");
    let review = rig.dev(&["review", "--changes"]);
    assert_eq!(review["diff"], json!({ "files": 2, "addedLines": 10, "removedLines": 0 }));
    assert_has(asked(&rig), "+def run(name):");
    assert_has(asked(&rig), "+untracked");
    assert_eq!(rig.dev(&["review"])["findings"], review["findings"]);
}

#[test]
fn the_repository_is_only_read_and_runs_nothing() {
    let rig = project([verdict(&[claim("new.py", 1, "+eval(a)\n+eval(b)")])]);
    rig.write("gone.txt", "gone\n");
    rig.commit_all();
    rig.write("src/job.py", CODE.replace("Job", "Staged"));
    rig.git(&["add", "src"]);
    rig.write("src/job.py", CODE.replace("Job", "Latest"));
    std::fs::remove_file(rig.repo.join("gone.txt")).unwrap();
    rig.write("new.py", "eval(a)\neval(b)\n");
    rig.write(".env", "PIN=1\n");
    rig.write("huge.log", vec![b'a'; 17 << 20]);
    rig.git(&["init", "-q", "nested"]);
    rig.write(".git/info/attributes", "* filter=mark diff=mark\n");
    for key in ["filter.mark.clean", "diff.mark.textconv", "core.fsmonitor"] {
        rig.git(&["config", key, "touch ../ran; cat"]);
    }
    let before = git_state(&rig);
    let ran = rig.lens(&["review", "--changes", "--dev"]).ok();
    assert_eq!(ran.json()["findings"][0]["detail"], "eval(a)\neval(b)");
    assert_has(ran.stderr, "huge.log is left out");
    for part in ["-class Job:\n+class Latest:", "-gone", ".env +1 -0 (not shown: a file of secrets)"] {
        assert_has(asked(&rig), part);
    }
    assert_lacks(asked(&rig), "PIN");
    assert!(git_state(&rig) == before && !rig.exists("../ran"));
}

#[test]
fn a_base_gives_what_this_branch_has_done() {
    let rig = project([verdict(&[]), verdict(&[])]);
    rig.commit_all();
    rig.git(&["branch", "topic"]);
    rig.write("theirs.txt", "theirs\n");
    rig.commit_all();
    rig.git(&["checkout", "-q", "topic"]);
    rig.write("src/committed.txt", "a\n");
    rig.commit_all();
    rig.write("loose.txt", "b\n");
    assert_eq!(rig.dev(&["review", "--base", "main", "-p", "src"])["subject"], "changes since main to repo");
    assert_has(asked(&rig), "Files changed: 2\nloose.txt +1 -0\nsrc/committed.txt +1 -0\n");
    rig.dev(&["review", "--base", "main", "src"]);
    assert_has(asked(&rig), "Files changed: 1\nsrc/committed.txt");
}

#[test]
fn a_merge_in_progress_stays_in_progress() {
    let rig = project([verdict(&[])]);
    rig.commit_all();
    for (start, content) in [("theirs", "one\n"), ("ours", "two\n")] {
        rig.git(&["checkout", "-q", "-b", start, "main"]);
        rig.write("a.txt", content);
        rig.commit_all();
    }
    Spawned::new(&mut rig.program("git", &["merge", "theirs"])).wait().exited(1);
    let before = git_state(&rig);
    rig.dev(&["review", "--changes"]);
    assert_has(asked(&rig), "+<<<<<<< HEAD");
    assert_eq!(git_state(&rig), before);
}

#[test]
fn an_editor_is_handed_all_the_changes_or_one_sessions() {
    let rig = project([]);
    assert_has(rig.lens(&["review", "--ide", "--dev"]).exited(1).error(), "editor");
    let mut editor = rig.rpc();
    editor.call("ide.context", json!({ "ide": "vscode", "workspace": rig.repo }));
    rig.calls(&["--edit", "--session", "s"], [Reply::write("new.txt", "a\n")]).ok();
    let files = |flags: &[&str]| list(&rig.dev(&[&["review", "--ide"], flags].concat())["files"]).len();
    assert_eq!([files(&[]), files(&["--session", "s"])], [2, 1]);
}

#[test]
fn a_hook_that_a_turn_sets_off_can_review_its_own_workspace_only() {
    let rig = project([]);
    rig.write("../other/a.py", CODE);
    let command = format!("{0} review --changes; {0} review ../other", Rig::BINARY);
    let result = &rig.calls(&["--force-all"], [Reply::bash(&command), one_finding()]).ok().results()[0];
    assert_has(result, "A shell runs the name.");
    assert_has(result, "only in its own workspace");
}
