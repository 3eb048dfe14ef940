use super::*;

#[test]
fn what_commands_did_is_undone_byte_for_byte_and_redone() {
    let rig = Rig::new();
    for name in ["edited", "moved", "script", "folder/deep/one", "folder/two"] {
        rig.write(name, format!("{name}\r\n"));
    }
    rig.write("folder/binary", [0, 159, 146, 150]);
    std::os::unix::fs::symlink("edited", rig.repo.join("link")).unwrap();
    rig.commit_all();
    rig.write("edited", "not committed\n");
    rig.write("folder/untracked", "never in git");
    let before = picture(&rig.repo);
    let commands = [
        "sed -i.bak s/not/never/ edited && rm edited.bak",
        "mkdir there && mv moved there/ && rm -r folder",
        "chmod 750 script && ln -sf script link && printf '\\0\\1' > made",
    ];
    let result = turn(&rig, "A", commands.map(Reply::bash));
    assert!(list(&result["changes"]).iter().all(|change| change["seen"] == true));
    let (after, diff) = (picture(&rig.repo), rig.lens(&["diff"]).ok().stdout);
    for part in ["rename from moved\nrename to there/moved", "new mode 100750", "-never in git"] {
        assert_has(&diff, part);
    }

    let doubted = rig.dev(&["undo"]);
    assert_eq!((names(&doubted["reverted"]).len(), names(&doubted["skipped"])), (0, names(&result["changes"])));
    assert_eq!(picture(&rig.repo), after);
    assert_eq!(rig.dev(&["undo", "--all"])["skipped"], json!([]));
    assert_eq!(picture(&rig.repo), before);
    rig.dev(&["redo"]);
    assert_eq!(picture(&rig.repo), after);
}

#[test]
fn git_stands_in_only_where_it_has_the_very_bytes() {
    let rig = Rig::new();
    rig.write(".gitattributes", "* text=auto\n");
    rig.write("windows", "one\r\ntwo\r\n");
    rig.write("hidden", "committed\n");
    rig.commit_all();
    rig.git(&["update-index", "--assume-unchanged", "hidden"]);
    rig.write("hidden", "local\n");
    let before = picture(&rig.repo);
    turn(&rig, "A", [Reply::bash("rm windows hidden")]);
    rig.dev(&["undo", "--all"]);
    assert_eq!(picture(&rig.repo), before);
}

#[test]
fn an_edit_between_two_commands_is_the_users() {
    let rig = Rig::new();
    rig.write("a", numbered(20));
    turn(&rig, "A", [Reply::bash("touch first")]);
    rig.write("a", rig.read("a").replace("line 1.", "by the user"));
    rig.write("mine", "new");
    assert_eq!(names(&turn(&rig, "A", [Reply::bash("echo last >> a")])["changes"]), ["a"]);
    rig.dev(&["undo", "--all"]);
    assert_eq!((rig.read("a"), rig.exists("mine")), (numbered(20).replace("line 1.", "by the user"), true));
}

#[test]
fn ignored_files_count_only_when_a_tool_names_them() {
    let rig = Rig::new();
    rig.write(".gitignore", "out/\n");
    rig.write("out/old", "built before");
    let result = turn(&rig, "A", [Reply::bash("touch out/built"), Reply::write("out/named", "x")]);
    assert_eq!(names(&result["changes"]), ["out/named"]);
    turn(&rig, "A", [Reply::bash("rm .gitignore")]);
    rig.dev(&["undo", "--all"]);
    assert!(rig.exists(".gitignore") && rig.exists("out/old"));
}

#[test]
fn more_changes_than_the_kernel_queues_are_all_recorded() {
    let rig = Rig::new();
    rig.write("many/kept", "kept");
    let before = picture(&rig.repo);
    let command = "cd many; for i in $(seq 9000); do : > $i; done; echo changed > kept";
    assert_eq!(list(&turn(&rig, "A", [Reply::bash(command)])["changes"]).len(), 9001);
    rig.dev(&["undo", "--all"]);
    assert_eq!(picture(&rig.repo), before);
}

#[test]
fn what_a_move_of_head_changed_is_left_to_git() {
    let rig = Rig::new();
    for content in ["old", "new"] {
        rig.write("a", content);
        rig.commit_all();
    }
    turn(&rig, "A", [Reply::bash("git checkout -q HEAD~ && touch b")]);
    let undone = rig.dev(&["undo", "--all"]);
    assert_eq!((names(&undone["reverted"]), rig.read("a").as_str()), (vec!["b"], "old"));
    assert_has(text(&undone["skipped"][0]["reason"]), "moved HEAD");
}

#[test]
fn recording_runs_nothing_that_the_repository_configures() {
    let rig = Rig::new();
    rig.write(".gitattributes", "* filter=a=b diff=evil\n");
    rig.write("a", "one\n");
    rig.commit_all();
    let marker = format!("touch {}; cat", rig.root.join("marker").display());
    for key in ["core.fsmonitor", "diff.evil.textconv", "diff.external", "filter.a=b.clean", "filter.a=b.smudge"] {
        rig.git(&["config", key, &marker]);
    }
    rig.git(&["config", "filter.a=b.required", "true"]);
    turn(&rig, "A", [Reply::bash("echo two > a")]);
    assert_has(rig.lens(&["diff"]).ok().stdout, "+two");
    rig.dev(&["undo", "--all"]);
    rig.calls(&["--edit", "--worktree"], [Reply::edit("a", "one", "three")]).ok();
    rig.dev(&["worktree", "apply"]);
    assert_eq!((rig.read("a").as_str(), rig.exists("../marker")), ("three\n", false));
}
