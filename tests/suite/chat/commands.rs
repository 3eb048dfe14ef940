use super::*;

fn titles(rig: &Rig) -> Vec<String> {
    list(&rig.dev(&["session", "list"])["sessions"]).iter().map(|it| text(&it["title"]).to_owned()).collect()
}

#[test]
fn auto_toggles_and_its_flags_widen_it() {
    let rig = Rig::scripted([Reply::bash("ls"), Reply::bash("ls"), Reply::bash("touch a")]);
    let chat = open(&rig, &[]);
    chat.enter("go").sees("? bash ls").sees("Allow?").send(key::ESC).finishes_with("Cancelled.");
    chat.enter("/auto").sees("  auto · mock").enter("go").sees("✓ bash ls").sees("? bash touch a");
    chat.enter("/auto --force-all").sees("auto, then force-all").send(key::ESC).sees("  force-all · mock");
    rig.mock.script([Reply::bash("touch b"), Reply::write("c", ""), Reply::text("Done.")]);
    chat.enter("go").finishes_with("Done.");
    assert!(!rig.exists("a") && rig.exists("b") && rig.exists("c"));
    for (command, mode) in [("/auto", "ask"), ("/auto --edit", "edit"), ("/auto --sandbox", "sandbox")] {
        chat.enter(command).sees(&format!("  {mode} · mock"));
    }
    chat.enter("/auto --all").sees("/auto takes --edit").send("\x1b[Z").sees("  ask · mock");
}

#[test]
fn a_plan_ends_in_accept_and_go() {
    let write = || Reply::write("a.txt", "one");
    let rig = Rig::scripted([write(), Reply::text("I would write it."), write(), Reply::text("Done.")]);
    let chat = open(&rig, &[]);
    chat.enter("/plan add a file").sees("accept and go in ask mode");
    assert!(!rig.exists("a.txt"));
    chat.send(key::TAB)
        .send(key::TAB)
        .sees("go in edit mode")
        .send(key::ENTER)
        .finishes_with("Done.")
        .sees("  edit · ");
    assert!(rig.exists("a.txt"));
}

#[test]
fn the_model_effort_and_provider_change_in_the_chat() {
    let (rig, other) = (Rig::scripted([Reply::text("One.")]), Mock::start());
    rig.mock.serve("/v1/models", json!({ "data": [{ "id": "mock" }, { "id": "larger" }] }));
    rig.configure(|config| config["providers"]["second"] = json!({ "baseURL": other.url("/v1"), "model": "theirs" }));
    other.script([Reply::text("Two.")]);
    let chat = open(&rig, &[]);
    chat.enter("/model").sees("2 of 2").enter("lar").sees("Using larger from custom");
    chat.enter("/effort most").sees("There is no effort `most`").enter("/effort high").sees(" · larger high");
    chat.enter("go").finishes_with("One.");
    let body = rig.mock.last().body;
    assert_eq!([&body["model"], &body["reasoning_effort"]], ["larger", "high"]);
    chat.enter("/provider second").sees("Using theirs from second").enter("go").finishes_with("Two.");
    assert_eq!(rig.dev(&["provider", "--list"])["active"], "second");
    chat.enter("/provider").sees("Provider:").send(key::CTRL_C).sees("Nothing was changed.").sees(" · theirs");
}

#[test]
fn sessions_are_listed_renamed_forked_loaded_and_deleted() {
    let rig = Rig::scripted(["One.", "Two.", "Three.", "Four."].map(Reply::text));
    let chat = open(&rig, &[]);
    chat.enter("apples").finishes_with("One.").enter("/chat rename Fruit").sees("now titled: Fruit");
    chat.enter("/fork").printed("Forked from session s").enter("pears").finishes_with("Two.");
    assert_has(said(&rig), "apples");
    chat.enter("/new").enter("stones").finishes_with("Three.");
    assert_lacks(said(&rig), "apples");
    chat.enter("/chat list").sees("stones (this one)").sees("3 sessions in all");
    chat.enter("/chat load Fruit").enter("plums").finishes_with("Four.");
    assert!(said(&rig).contains("apples") && !said(&rig).contains("pears"));
    chat.enter("/chat delete stones").sees("for good?").send("y").sees("Deleted 1 session.");
    assert_eq!(titles(&rig), ["Fruit", "Fruit (fork)"]);
}

#[test]
fn clear_history_asks_and_keeps_memories_and_busy_sessions() {
    let gate = Gate::default();
    let rig =
        Rig::scripted([Reply::text("a"), Reply::text("One."), Reply::text("b").then_pause(&gate), Reply::text("Two.")]);
    rig.dev(&["memory", "add", "Tabs here"]);
    rig.lens(&["--prompt", "old-words"]).ok();
    let chat = open(&rig, &[]);
    chat.enter("own-words").finishes_with("One.");
    rig.dev(&["--detach", "--prompt", "busy"]);
    rig.mock.wait_for_requests(3);
    chat.enter("/clear history").sees("Delete 2 idle sessions").send("n").sees("stay. no");
    assert_eq!(titles(&rig).len(), 3);
    chat.enter("/clear history").sees("y yes").send("y").sees("Deleted 2 sessions.");
    assert_eq!(titles(&rig), ["busy"]);
    chat.enter("afresh").finishes_with("Two.");
    gate.open();
    assert_has(rig.mock.last().raw(), "Tabs here");
    ["old-words", "own-words"].iter().for_each(|words| assert_lacks(rig.stored_bytes(), words));
}

#[test]
fn compact_usage_and_the_status_line_follow_the_tokens() {
    let rig = Rig::scripted([
        Reply::text(&"Long. ".repeat(9000)).then_text("End.").using(100_000, 0, 0),
        Reply::text("Short."),
    ]);
    rig.configure(|config| config["providers"]["custom"]["prices"] = json!({ "input": 3, "output": 0 }));
    let chat = open(&rig, &[]);
    chat.enter("go").finishes_with("End.").sees("50% context · $0.30");
    chat.enter("/usage").sees("This session: 100000 tokens in (0 cached), 0 out, cost $0.30.");
    chat.enter("/compact keep the plums").finishes_with("The history was compacted.").loses("50% context");
    assert_has(rig.mock.last().raw(), "keep the plums");
}

#[test]
fn jobs_are_listed_and_stopped() {
    let job = Reply::call("bash", json!({ "command": "echo $$ > pid; sleep 600", "background": true }));
    let rig = Rig::scripted([job, Reply::text("Started.")]);
    let chat = open(&rig, &["--force-all"]);
    chat.enter("go").finishes_with("Started.").sees(" · 1 job").enter("/jobs").sees("1  echo $$");
    let pid = rig.pid_in("pid");
    chat.enter("/jobs stop 1").sees("Job 1 has ended").loses(" · 1 job");
    wait_until("the job is gone", || !is_alive(pid));
}

#[test]
fn help_lists_commands_and_keys_and_quit_leaves() {
    let rig = Rig::new();
    let mut chat = open(&rig, &[]);
    chat.enter("/help").printed("/clear history ").printed("ctrl+g").enter("/quit");
    assert_lacks(chat.exited(0).history(), "Return to");
    assert!(titles(&rig).is_empty());
}
