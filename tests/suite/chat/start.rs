//! Ways in and out.

use rustix::process::Signal;

use super::*;

#[test]
fn without_a_terminal_or_a_prompt_it_says_what_to_do() {
    assert_has(Rig::new().lens(&[]).exited(1).stderr, "lens --prompt TEXT");
}

#[test]
fn the_terminal_is_restored_after_every_signal() {
    let rig = Rig::new();
    for signal in [Signal::TERM, Signal::HUP, Signal::INT, Signal::QUIT] {
        for (keys, shown) in [("draft", "› draft"), (CTRL_O, "The whole session")] {
            let mut chat = open(&rig, &[]);
            chat.send(keys).sees(shown).signal(signal);
            chat.exited(130);
        }
    }
    let mut chat = open(&rig, &[]);
    chat.send(key::CTRL_C).sees("ctrl+c again quits").send(key::CTRL_C);
    chat.exited(0);
    assert_has(rig.terminal(&["--session", "a\nb"]).exited(1).history(), "no control characters");
}

#[test]
fn a_closed_window_ends_the_chat_but_not_its_turn() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::text("Begun").then_pause(&gate).and(Reply::write("a", "")), Reply::text("Done.")]);
    let mut chat = open(&rig, &["--edit"]);
    chat.enter("go").sees("Begun").signal(Signal::HUP);
    chat.exited(130);
    gate.open();
    rig.lens(&["session", "watch", "s", "--until-idle"]).ok();
    assert!(rig.exists("a"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_that_closes_with_no_signal_ends_the_chat() {
    let rig = Rig::new();
    let mut command = rig.command(&[]);
    let master = Terminal::connect(&mut command, 80, 24);
    let mut chat = command.spawn().unwrap();
    let mut pieces = std::io::BufRead::split(std::io::BufReader::new(master), b'\x1b');
    assert!(pieces.any(|piece| piece.unwrap().ends_with(b"/help")));
    drop(pieces);
    wait_until("the chat has exited", || chat.try_wait().unwrap().is_some());
    assert!(chat.wait().unwrap().code().is_some_and(|code| code != 101), "it was killed, or panicked");
}

#[test]
fn with_nothing_set_up_the_wizard_comes_first() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    std::fs::remove_file(rig.config_path()).unwrap();
    rig.mock.serve("/v1/models", json!({ "data": [{ "id": "small" }, { "id": "large" }] }));
    let chat = rig.terminal(&[]);
    chat.sees("No model is set up yet").sees("Provider:").enter("custom").sees("Base URL:").enter(&rig.mock.url("/v1"));
    chat.sees("API key:").enter(Rig::KEY).sees("Another model").enter("large").sees("ask · large");
    chat.enter("go").finishes_with("Done.");
    assert_has(rig.read(rig.config_path()), Rig::KEY);
    assert_lacks(chat.raw(), Rig::KEY);
}

#[test]
fn an_untrusted_project_is_asked_about_once() {
    let rig = Rig::new();
    rig.write(".lens/config.json", json!({ "permissions": { "allow": ["touch *"] } }).to_string());
    let chat = rig.terminal(&[]);
    chat.sees("touch *").sees("Trust this project?").send("n").sees("Going on without it.");
    assert_eq!(rig.dev(&["trust", "--show"])["trusted"], false);
    for reply in ["One.", "Two."] {
        rig.mock.script([Reply::text(reply)]);
        chat.enter("go").finishes_with(reply);
    }
    assert_once(&chat.history(), "so it has no effect");
    rig.mock.script([Reply::bash("touch a"), Reply::text("Done.")]);
    chat.enter("/trust").sees("y yes").send("y").enter("go").finishes_with("Done.");
    assert_lacks(open(&rig, &[]).history(), "Trust this");
}

#[test]
fn resume_picks_a_session_and_shows_its_state() {
    let rig = Rig::scripted([Reply::text("Old reply."), Reply::bash("touch a"), Reply::text("Done.")]);
    rig.lens(&["--prompt", "apples"]).ok();
    let waiting = rig.dev(&["--detach", "--prompt", "pears"]);
    rig.rpc().attach(text(&waiting["sessionId"]), 0).until("approvalRequested");
    let chat = rig.terminal(&["--resume"]);
    chat.sees("▸ waiting ").sees("  idle ").enter("pears").sees("? bash touch a").send("y").finishes_with("Done.");
    rig.terminal(&["--resume"]).sees("2 of 2").enter("apples").sees("Old reply.");
}

#[test]
fn single_continues_the_latest_chat_for_one_message() {
    let rig = Rig::scripted([Reply::text("Old reply."), Reply::text("New reply.")]);
    rig.lens(&["--prompt", "apples"]).ok();
    let mut chat = rig.terminal(&["--single"]);
    chat.sees("Old reply.").enter("pears");
    assert_has(chat.exited(0).history(), "New reply.");
    assert_has(said(&rig), "apples");
}

#[test]
fn a_task_is_applied_on_a_yes() {
    let rig = Rig::new();
    let script = || rig.mock.script([Reply::write("a.txt", "one\n"), Reply::text("Done.")]);
    for (keys, exit) in [("n\r", 2), ("y", 0)] {
        script();
        let mut task = rig.terminal(&["task", "add", "a", "file"]);
        task.sees("+one").sees("Allow?").send(keys);
        task.exited(exit);
        assert_eq!(rig.exists("a.txt"), exit == 0);
    }
    assert!(!rig.mock.last().said.tools.contains(&"bash".to_owned()));

    std::fs::remove_file(rig.repo.join("a.txt")).unwrap();
    script();
    rig.lens(&["task", "add a file"]).exited(2);
    assert!(!rig.exists("a.txt"));
    script();
    assert_eq!(rig.dev(&["task", "add a file", "--force-all"])["changes"][0]["path"], "a.txt");
}

#[test]
fn a_task_that_is_left_is_cancelled() {
    let rig = Rig::scripted([Reply::write("a.txt", "one\n")]);
    let mut task = rig.terminal(&["task", "add a file"]);
    task.sees("Allow?").send(key::CTRL_D);
    task.exited(130);
    wait_until("the turn has ended", || rig.dev(&["session", "list"])["sessions"][0]["state"] == "idle");
    assert!(!rig.exists("a.txt"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_chat_is_never_woken() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    let chat = open(&rig, &[]);
    chat.enter("go").finishes_with("Done.");
    let switches = || -> Vec<String> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", chat.pid())).unwrap();
        let status = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("status")).ok());
        status.map(|status| status.split_once("voluntary_ctxt_switches").unwrap().1.to_owned()).collect()
    };
    wait_until("a second passes in which no thread runs", || {
        let before = switches();
        std::thread::sleep(std::time::Duration::from_millis(1100));
        before == switches()
    });
}
