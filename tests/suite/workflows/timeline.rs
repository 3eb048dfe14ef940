use super::history::history;
use super::*;

fn subjects(page: &Value) -> Vec<&str> {
    list(&page["commits"]).iter().map(|commit| text(&commit["subject"])).collect()
}

#[test]
fn commits_are_listed_and_filtered_to_the_end_of_the_history() {
    let rig = history(2500);
    let latest = rig.dev(&["timeline"]);
    let hash = rig.git(&["rev-parse", "HEAD"]).trim().to_owned();
    assert_eq!((subjects(&latest).len(), &latest["commits"][0]["hash"]), (300, &json!(hash)));
    assert_has(text(&latest["commits"][0]["date"]), "2008-07-14T");
    let found = |words: &str| subjects(&rig.dev(&["timeline", "--filter", words])).join(", ");
    assert_eq!(found("rare BOT"), "change 2001, change 1001, change 1");
    assert_eq!((found("body-500."), found(&hash[..10])), ("change 500".into(), "change 2500".into()));
    assert_eq!(found(".*"), "");
    assert_eq!(
        rig.lens(&["timeline", "-n", "1"]).ok().stdout,
        format!("{}  2008-07-14  Test  change 2500\n", &hash[..8])
    );
}

#[test]
fn a_new_commit_does_not_shift_the_pages() {
    let rig = history(3);
    let mut rpc = rig.rpc();
    let first = rpc.call("timeline.list", json!({ "world": rig.world(), "query": { "limit": 2 } }));
    rig.commit_all();
    let second = rpc.call("timeline.list", json!({ "world": rig.world(), "query": first["next"] }));
    assert_eq!((subjects(&second), second.get("next")), (vec!["change 1"], None));
}

#[test]
fn activity_is_by_week_or_in_a_young_history_by_day() {
    for (count, days, last) in [(400, 7, [7; 4]), (3, 1, [0, 1, 1, 1])] {
        let rig = history(count);
        let activity = rig.rpc().call("timeline.activity", json!({ "world": rig.world() }));
        assert_eq!((&activity["days"], json!(list(&activity["counts"])[48..])), (&json!(days), json!(last)));
    }
}

#[test]
fn bad_input_gets_a_sentence() {
    let rig = Rig::new();
    assert_eq!(rig.dev(&["timeline"]), json!({ "commits": [] }));
    let error = |flags: &[&str]| rig.lens(&[&["--dev", "timeline"], flags].concat()).exited(1).error();
    assert_has(error(&["--ask", "Why?"]), "no commit to ask about");
    assert_has(error(&["-p", rig.home.to_str().unwrap()]), "not in a git repository");
    rig.commit_all();
    for name in ["nowhere", "--output=stolen", "^HEAD", "HEAD..HEAD"] {
        assert_has(error(&["--", name]), "There is no commit");
    }
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_model_reads_the_history_but_changes_nothing_and_sees_no_secret() {
    let rig = history(3);
    rig.write(".env", "TOKEN=tok-4f9a8b7c6d5e\n");
    rig.write("count.txt", "uses tok-4f9a8b7c6d5e\n");
    rig.commit_all();
    let before = state(&rig);
    rig.mock.script([
        Reply::bash("git log --format=%b"),
        Reply::bash("git reset --hard HEAD~"),
        Reply::text("It counts."),
    ]);
    assert_eq!(rig.lens(&["timeline", "HEAD", "--ask", "Why?"]).ok().stdout, "It counts.\n");
    assert_has(asked(&rig), "-value 3");
    assert_has(&rig.mock.last().said.results[0], "body-2.");
    assert_lacks(rig.mock.last().raw(), "tok-4f9a8b7c6d5e");
    assert_eq!(state(&rig), before);
}

#[test]
fn browsing_pages_filters_shows_a_diff_and_asks() {
    let rig = history(1200);
    rig.mock.script([Reply::text("It **counts** up."), Reply::text("Since the start.")]);
    let mut terminal = rig.terminal(&["timeline"]);
    terminal.sees("1 of 200+").sees("≤7 a week").send(key::DOWN).sees("body-1199.");
    terminal.send("G").sees("1200 of 1200").sees("body-1.");
    terminal.send("/").enter("rare").sees("1 of 2 · /rare").sees("body-1001.");
    terminal.send(key::ENTER).sees("+value 1001").send("q").sees("Timeline");
    terminal.send("a").sees("Ask about").enter("What is this?").sees("It counts up.").send("q").sees("Timeline");
    assert_has(asked(&rig), "+value 1001");
    terminal.send("?").sees("Ask about the history").enter("Since when?").sees("Since the start.").send("q");
    assert_has(asked(&rig), "Test: change 1200");
    terminal.sees("Timeline").send(key::ESC).sees("1 of 200+").send("q");
    terminal.exited(0);
}

#[test]
fn a_revert_asks_first_and_leaves_nothing_half_done() {
    let rig = history(3);
    rig.write("mine.txt", "committed\n");
    rig.commit_all();
    rig.write("mine.txt", "not committed\n");
    let (before, terminal) = (state(&rig), rig.terminal(&["timeline"]));
    let revert = |answer: &str| terminal.send("x").sees("in a new commit?").send(answer);
    terminal.sees("1 of 4").send("jj").sees("body-2.");
    revert("y").sees("conflicts with later commits").send("k").sees("body-3.");
    revert("n").sees("x revert");
    let hook = script(&rig, ".git/hooks/pre-commit", "exit 1");
    revert("y").sees("nothing was reverted");
    assert_eq!(state(&rig), before);
    std::fs::remove_file(hook).unwrap();
    revert("y").sees("Reverted").sees("1 of 5");
    assert_eq!((rig.read("count.txt"), rig.read("mine.txt")), ("value 2\n".into(), "not committed\n".into()));
    assert_has(last_message(&rig), "Revert \"change 3\"");
}

#[test]
fn a_message_cannot_drive_the_terminal() {
    let rig = Rig::new();
    rig.git(&["commit", "-q", "--allow-empty", "-m", "title \x1b]0;taken\x07", "-m", "body \x1b]0;taken\x07"]);
    for flags in [&["timeline"][..], &["timeline", "HEAD"]] {
        assert_lacks(rig.terminal(flags).sees("body \\e]0;taken").raw(), "\x1b]0;");
    }
}
