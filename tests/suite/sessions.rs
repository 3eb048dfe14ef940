//! Queues, steers, cancels, crashes and the feed.

use rustix::process::Signal;

use crate::support::*;

fn kinds(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| text(&event["type"])).collect()
}

#[test]
fn a_prompt_finds_its_session() {
    let rig = Rig::new();
    rig.mock.respond_with(|request| Reply::text(&request.said.user.len().to_string()));
    rig.write("sub/f", "");
    rig.write("../elsewhere/f", "");
    let run = |flags: &[&str]| {
        let result = rig.prompt(flags).ok().json();
        (text(&result["sessionId"]).to_owned(), text(&result["message"]).to_owned())
    };
    let (first, _) = run(&["--continue"]);
    assert_eq!(run(&["--session", "named"]), ("named".into(), "1".into()));
    assert_eq!(run(&["--single", "-p", "sub"]), ("named".into(), "2".into()));
    assert_eq!(run(&["--id", "named", "-p", "../elsewhere"]), ("named".into(), "1".into()));
    assert_eq!(run(&["--session", &first]), (first.clone(), "2".into()));
    assert_eq!(run(&["-c"]), (first.clone(), "3".into()));
    assert_ne!(run(&[]).0, first);
}

#[test]
fn a_second_prompt_waits_and_survives_the_first_ones_client() {
    let rig = Rig::scripted([Reply::text("never finished").then_pause(&Gate::default()), Reply::text("second")]);
    let first = rig.spawn(&["--session", "s", "--prompt", "one"]);
    rig.mock.wait_for_requests(1);
    let mut second = rig.spawn(&["--session", "s", "--prompt", "two"]);
    second.expect_err("is busy");
    let mut third = rig.spawn(&["--dev", "--session", "s", "--prompt", "three"]);
    third.expect_err("is busy");
    third.signal(Signal::TERM);
    third.wait().exited(130);
    first.signal(Signal::KILL);
    assert_eq!(second.wait().ok().stdout, "second\n");
    assert_eq!(rig.mock.last().said.user, ["one", "two"]);
    let events = rig.events("s");
    let outcomes: Vec<&Value> = events.iter().filter_map(|event| event.get("outcome")).collect();
    assert_eq!(outcomes, ["cancelled", "cancelled", "done"]);
    assert!(events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
}

#[test]
fn a_steer_joins_the_turn_unless_its_mode_is_narrower() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::bash("true").then_pause(&gate), Reply::text("steered"), Reply::text("queued")]);
    let mut rpc = rig.rpc();
    for (words, mode) in [("start", "force-all"), ("narrow", "ask"), ("turn left", "force-all")] {
        let options = json!({ "steer": true, "mode": mode });
        rpc.call("session.prompt", json!({ "text": words, "session": "s", "world": rig.world(), "options": options }));
        rig.mock.wait_for_requests(1);
    }
    gate.open();
    rig.lens(&["session", "watch", "s", "--until-idle"]).ok();
    let requests = rig.mock.requests();
    assert_eq!(requests[1].said.user, ["start", "turn left"]);
    assert!(requests[2].said.user[2].ends_with("narrow"));
    assert_eq!(kinds(&rig.events("s")).iter().filter(|kind| **kind == "turnStarted").count(), 2);
}

#[test]
fn a_turn_cut_short_in_its_second_call_leaves_a_whole_history() {
    let cancel: fn(&Rig) = |rig| drop(rig.dev(&["session", "cancel", "s"]));
    for (interrupt, code, second) in
        [(cancel, 130, "Cancelled while it ran"), (Rig::kill_daemon, 1, "outcome is unknown")]
    {
        let calls = Reply::bash("echo 1 >> log")
            .and(Reply::bash("echo 2 >> log; echo $$ > pid; sleep 300"))
            .and(Reply::bash("echo 3 >> log"));
        let rig = Rig::scripted([calls]);
        let running = rig.spawn(&["--force-all", "--session", "s", "--prompt", "go"]);
        rig.pid_in("pid");
        interrupt(&rig);
        running.wait().exited(code);
        rig.calls(&["--force-all", "--session", "s"], []).ok();
        let results = rig.mock.last().said.results;
        assert_has(&results[1], second);
        assert_has(&results[2], "Not run");
        assert_eq!(rig.read("log"), "1\n2\n");
    }
}

#[test]
fn a_restart_marks_turns_interrupted_and_holds_queued_text() {
    let rig = Rig::scripted([Reply::text("half").then_pause(&Gate::default()), Reply::bash("touch marker")]);
    rig.dev(&["--detach", "--session", "streaming", "--prompt", "first"]);
    rig.rpc().attach("streaming", 0).until("delta");
    rig.dev(&["--detach", "--session", "streaming", "--prompt", "queued words"]);
    rig.dev(&["--detach", "--session", "asking", "--prompt", "second"]);
    rig.rpc().attach("asking", 0).until("approvalRequested");
    rig.kill_daemon();

    assert!(list(&rig.dev(&["session", "list"])["sessions"]).iter().all(|session| session["state"] == "idle"));
    for session in ["streaming", "asking"] {
        assert_eq!(rig.events(session).last().unwrap()["outcome"], "interrupted");
    }
    rig.lens(&["approve", "asking"]).exited(1);
    assert_eq!(rig.dev(&["session", "show", "streaming"])["queue"][0]["text"], "queued words");
    assert_eq!(rig.mock.requests().len(), 2);

    rig.mock.respond_with(|_| Reply::text("resumed"));
    assert_eq!(rig.dev(&["--session", "streaming", "--resume"])["message"], "resumed");
    assert_has(rig.mock.last().said.user.join("|"), "queued words");
    rig.dev(&["--session", "asking", "--resume"]);
    assert!(!rig.exists("marker"));
}

/// What a client would have on its screen: every stored event, and the text of the reply in progress.
#[derive(Default, Debug, PartialEq)]
struct Screen {
    stored: Vec<Value>,
    finished: String,
    streaming: String,
}

impl Screen {
    fn take(&mut self, event: Value) {
        match text(&event["type"]) {
            "delta" if event["kind"] == "text" => {
                let offset = event["offset"].as_u64().unwrap() as usize;
                assert!(offset == 0 || offset == self.streaming.len(), "a delta was lost");
                self.streaming.replace_range(offset.., text(&event["text"]));
            }
            "reply" => {
                let whole: String = list(&event["blocks"]).iter().filter_map(|block| block["text"].as_str()).collect();
                assert!(whole.starts_with(&std::mem::take(&mut self.streaming)), "the deltas were not of this reply");
                self.finished += &whole;
            }
            "retry" => self.streaming.clear(),
            _ => {}
        }
        self.stored.extend(event.get("seq").is_some().then_some(event));
    }

    fn has_ended(&self) -> bool {
        self.stored.last().is_some_and(|event| event["type"] == "turnEnded")
    }
}

#[test]
fn a_client_that_leaves_at_any_point_ends_up_as_one_that_stayed() {
    let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(3));
    let socket = std::path::PathBuf::from(text(&rig.dev(&["daemon", "start"])["socket"]));
    for round in 0..6 {
        let (session, mut gates) = (format!("s{round}"), Vec::new());
        for step in 0..4 {
            let mut reply = Reply::default();
            for word in 0..random.usize(1..5) {
                gates.push(Gate::default());
                reply = reply.then_text(&format!("é{step}.{word} ")).then_pause(gates.last().unwrap());
            }
            let dropped = reply.clone().ending(mock::Ending::Dropped);
            rig.mock.script((round == 0 && step == 1).then_some(dropped));
            rig.mock.script([if step < 3 { reply.and(Reply::bash("seq 3")) } else { reply }]);
        }
        rig.dev(&["--force-all", "--detach", "--session", &session, "--prompt", "go"]);
        let follow = |mut leave_after: Box<dyn FnMut() -> usize + Send>, gates: Vec<Gate>| {
            let (socket, session, mut gates) = (socket.clone(), session.clone(), gates.into_iter());
            std::thread::spawn(move || {
                let mut screen = Screen::default();
                while !screen.has_ended() {
                    let mut rpc = Rpc::connect(&socket).attach(&session, screen.stored.len() as u64);
                    for _ in 0..leave_after() {
                        let event = rpc.event();
                        // The client that stays lets the model go on, so that the others leave in mid-reply.
                        (event["kind"] == "text").then(|| gates.next().map(|gate| gate.open()));
                        screen.take(event);
                        if screen.has_ended() {
                            break;
                        }
                    }
                }
                screen
            })
        };
        let leavers: Vec<_> = (0..4)
            .map(|_| random.fork())
            .map(|mut own| follow(Box::new(move || own.usize(1..6)), Vec::new()))
            .collect();
        let stayed = follow(Box::new(|| usize::MAX), gates).join().unwrap();
        assert_eq!(stayed.stored, rig.events(&session));
        for leaver in leavers {
            assert_eq!(leaver.join().unwrap(), stayed);
        }
    }
}

fn resident_kb(pid: u32) -> u64 {
    let ps = std::process::Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8(ps.stdout).unwrap().trim().parse().unwrap()
}

#[test]
fn a_client_that_never_reads_costs_no_memory_and_loses_nothing() {
    const ROUNDS: usize = 40;
    let rig = Rig::new();
    // A reply of nothing but reasoning is streamed and stored, but never sent back, so the history stays small.
    rig.mock.respond_with(|_| Reply::default().then(mock::Piece::Reasoning("r".repeat(1 << 20))));
    rig.rpc().call("session.open", json!({ "cwd": rig.repo, "session": "s" }));
    let mut stuck = rig.rpc().attach("s", 0);
    let run = |rounds| (0..rounds).for_each(|_| drop(rig.prompt(&["--session", "s"]).exited(1)));
    run(ROUNDS / 4);
    let before = resident_kb(rig.daemon_pid());
    run(ROUNDS * 3 / 4);
    let grown = resident_kb(rig.daemon_pid()).saturating_sub(before);
    assert!(grown < 15_000, "30 MB more were streamed, and memory grew by {grown} KB");

    let first = stuck.until("turnEnded")["seq"].as_u64().unwrap();
    let mut resumed = rig.rpc().attach("s", first);
    let last = rig.dev(&["session", "list"])["sessions"][0]["lastSeq"].as_u64().unwrap();
    let seqs = std::iter::repeat_with(|| resumed.event()).filter_map(|event| event["seq"].as_u64());
    assert!(seqs.take((last - first) as usize).eq(first + 1..=last));
}

#[test]
fn the_database_grows_with_the_text_not_the_deltas() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| (0..10_000).fold(Reply::default(), |reply, _| reply.then_text("ten bytes ")));
    let clients: Vec<Spawned> = (0..10).map(|_| rig.spawn(&["--prompt", "go"])).collect();
    for client in clients {
        assert_eq!(client.wait().ok().stdout.len(), 100_001);
    }
    rig.dev(&["daemon", "stop"]);
    let size = rig.lens_home.join("lens.db").metadata().unwrap().len();
    assert!(size < 3_000_000, "1 MB of replies took {size} bytes");
}
