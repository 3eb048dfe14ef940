use super::*;

#[test]
fn an_undo_spares_the_user_and_other_sessions_even_in_the_same_file() {
    let rig = Rig::new();
    ["a", "b", "c"].iter().for_each(|name| drop(rig.write(name, numbered(20))));
    rig.commit_all();
    let gate = Gate::default();
    let last_word = Reply::default().then_pause(&gate).then_text("done");
    rig.mock.script([Reply::edit("a", "line 2.", "by A"), Reply::write("new/deep/file", "x"), last_word]);
    let running = rig.spawn(&["--dev", "--edit", "--session", "A", "--prompt", "go"]);
    rig.mock.wait_for_requests(3);
    rig.write("c", "the user's, in mid-turn\n");
    gate.open();
    assert_eq!(names(&running.wait().ok().json()["changes"]), ["a", "new/deep/file"]);
    turn(&rig, "B", [Reply::edit("b", "line 1.", "by B"), Reply::edit("a", "line 10.", "by B")]);
    rig.write("a", rig.read("a").replace("line 20.", "by the user"));
    let with_a = picture(&rig.repo);

    let diff = rig.lens(&["diff", "--session", "A"]).ok().stdout;
    assert_has(&diff, "-line 2.\n+by A\n");
    ["by B", "by the user", "mid-turn"].iter().for_each(|theirs| assert_lacks(&diff, theirs));
    let undone = rig.dev(&["undo", "--session", "A"]);
    assert_eq!((names(&undone["reverted"]), &undone["skipped"]), (vec!["a", "new/deep/file"], &json!([])));
    assert_eq!(rig.read("a"), numbered(20).replace("line 10.", "by B").replace("line 20.", "by the user"));
    assert_eq!((rig.read("c").as_str(), rig.exists("new")), ("the user's, in mid-turn\n", false));
    assert_has(rig.read("b"), "by B");

    turn(&rig, "A", []);
    assert_has(rig.mock.last().raw(), "The user undid your changes to");
    rig.dev(&["redo", "--session", "A"]);
    assert_eq!(picture(&rig.repo), with_a);
    assert_has(rig.lens(&["--dev", "redo", "--session", "A"]).exited(1).error(), "no undo to take back");
}

#[test]
fn a_conflict_leaves_the_file_alone_and_is_listed() {
    let rig = Rig::new();
    rig.write("a", numbered(3));
    turn(&rig, "A", [Reply::edit("a", "line 2.", "by A"), Reply::write("b", "new\n"), Reply::write("c", "new\n")]);
    rig.write("a", rig.read("a").replace("by A", "by A, and improved"));
    rig.write("c", "new\nand more\n");
    let undone = rig.dev(&["undo"]);
    assert_eq!((names(&undone["reverted"]), names(&undone["skipped"])), (vec!["b"], vec!["a", "c"]));
    assert_has(text(&undone["skipped"][0]["reason"]), "conflicts");
    assert_has(rig.read("a"), "improved");
    assert_eq!(rig.read("c"), "new\nand more\n");
}

#[test]
fn undos_go_back_turn_by_turn_across_a_restart_and_without_git() {
    let rig = Rig::new();
    std::fs::remove_dir_all(rig.repo.join(".git")).unwrap();
    assert_has(rig.lens(&["--dev", "undo"]).exited(1).error(), "No session has changed a file");
    rig.write("a", "\u{feff}one\r\n");
    turn(&rig, "A", [Reply::edit("a", "one", "two")]);
    turn(&rig, "A", []);
    turn(&rig, "A", [Reply::edit("a", "two", "three")]);
    assert_has(rig.lens(&["diff", "--turn", "3"]).ok().stdout, "two\r\n+\u{feff}three");
    assert_lacks(rig.lens(&["diff"]).ok().stdout, "two");
    rig.kill_daemon();
    for (number, content) in [(3, "\u{feff}two\r\n"), (1, "\u{feff}one\r\n")] {
        assert_eq!(rig.dev(&["undo"])["turn"], number);
        assert_eq!(rig.read("a"), content);
    }
    assert_has(rig.lens(&["--dev", "undo"]).exited(1).error(), "no change left");
}

#[test]
fn a_rewind_takes_later_turns_out_of_the_conversation_for_good() {
    let rig = Rig::new();
    let say = |words: &str| {
        rig.mock.script([Reply::text("noted")]);
        rig.dev(&["--session", "A", "--prompt", words]);
    };
    ["apples", "pears", "plums"].into_iter().for_each(say);
    let rewound = rig.rpc().call("session.rewind", json!({ "cwd": rig.repo, "session": "A", "turn": 2 }));
    assert_eq!(rewound["prompt"], "pears");
    say("figs");
    rig.kill_daemon();
    say("dates");
    let said = rig.mock.last().said.user;
    assert_eq!(
        said.iter().filter_map(|message| message.lines().last()).collect::<Vec<_>>(),
        ["apples", "figs", "dates"]
    );
}

#[test]
fn both_users_hear_when_running_sessions_edit_one_file() {
    let (rig, gate) = (Rig::new(), Gate::default());
    rig.write("a", numbered(20));
    rig.mock.script([Reply::edit("a", "line 1.", "by A"), Reply::default().then_pause(&gate).then_text("done")]);
    let first = rig.spawn(&["--edit", "--session", "A", "--prompt", "go"]);
    rig.mock.wait_for_requests(2);
    rig.mock.script([Reply::edit("a", "line 20.", "by B"), Reply::text("done")]);
    let second = rig.lens(&["--edit", "--session", "B", "--prompt", "go"]).ok();
    gate.open();
    assert_has(second.stderr, "Session A is running, and has changed a too.");
    assert_has(first.wait().ok().stderr, "Session B is about to edit a");
}
