use rustix::process::Signal;

use super::*;

const FAILS_UNTIL_FIXED: &str =
    "grep -q good state.txt || { echo 'TypeError: state is bad'; exit 3; }; echo all is well";

fn broken(replies: impl IntoIterator<Item = Reply>) -> Rig {
    let rig = Rig::scripted(replies);
    rig.write("state.txt", "bad\n");
    rig
}

fn the_fix() -> [Reply; 3] {
    [Reply::read("state.txt"), Reply::edit("state.txt", "bad", "good"), Reply::text("The state was bad.")]
}

#[test]
fn it_passes_on_arguments_input_output_and_the_exit_code() {
    let rig = Rig::new();
    assert_eq!(rig.lens(&["run", "--", "printf", "%s\\n", "a b", "$HOME"]).ok().stdout, "a b\n$HOME\n");
    let input = std::fs::File::open(rig.write("input", "piped\n")).unwrap();
    assert_eq!(
        Spawned::new(rig.command(&["run", "test -t 1 && cat; exit 42"]).stdin(input)).wait().exited(42).stdout,
        "piped\n"
    );
    assert_eq!(rig.lens(&["run", "seq 200000"]).ok().stdout.lines().count(), 200_000);
    rig.lens(&["run", "kill -9 $$"]).exited(137);
    assert_has(rig.lens(&["run", "no-such-program", "--fix-all"]).exited(127).stdout, "not found");
    assert_has(rig.lens(&["--dev", "run", " "]).exited(1).error(), "empty");
    let failed = rig.lens(&["--dev", "run", "echo noise; exit 2", "--clean"]).exited(2).json();
    assert_eq!(failed["errors"], json!([{ "summary": "The command exited with code 2.", "output": "noise" }]));
    assert_eq!(rig.dev(&["daemon", "status"])["running"], false);
}

#[test]
fn keys_colours_and_the_size_reach_a_terminal() {
    let rig = Rig::new();
    let command = "printf '\\033[31mName? \\033[m'; read name; echo hi $name; read _; exec sh -c 'stty size; exec cat'";
    let mut terminal = rig.terminal(&["run", command]);
    terminal.sees("Name?").enter("you").sees("hi you").resize(100, 30);
    assert_has(terminal.raw(), "\x1b[31mName?");
    terminal.enter("").sees("30 100").enter("echo").sees("echo\necho").send(key::CTRL_C);
    terminal.exited(130);

    let mut terminal = rig.terminal(&["run", "trap '' INT; echo deaf; sleep 100"]);
    terminal.sees("deaf").send(key::CTRL_C.repeat(3));
    terminal.exited(143);
}

#[test]
fn no_process_is_left_however_it_ends() {
    let detached = "import os, signal, time
os.fork() and os._exit(0)
os.setsid()
[signal.signal(it, signal.SIG_IGN) for it in (signal.SIGTERM, signal.SIGHUP)]
print(os.getpid(), file=open('pid', 'w'), flush=True)
time.sleep(100)";
    for ending in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let rig = Rig::new();
        rig.write("detached.py", detached);
        let run = rig.spawn(&["run", "python3 detached.py; until [ -e end ]; do sleep 0.05; done"]);
        let pid = rig.pid_in("pid");
        ending.map_or_else(|| drop(rig.write("end", "")), |ending| run.signal(ending));
        match (run.wait().code, ending) {
            (-1, Some(Signal::KILL)) => wait_until("it has ended", || !is_alive(pid)),
            (code, _) => assert_eq!((code, is_alive(pid)), (if ending.is_some() { 143 } else { 0 }, false)),
        }
    }
}

#[test]
fn a_crash_is_investigated_shown_as_a_diff_and_restarted() {
    let rig = broken(the_fix());
    let mut terminal = rig.terminal(&["run", FAILS_UNTIL_FIXED]);
    terminal.sees("code 3. Investigate?").send("y").sees("+good").sees("Apply?");
    assert_eq!(rig.read("state.txt"), "bad\n");
    terminal.send("y").sees("Restart?").send("y");
    terminal.exited(0).printed("\nall is well");
    assert_has(asked(&rig), "TypeError: state is bad");
    rig.dev(&["undo"]);
    assert_eq!(rig.read("state.txt"), "bad\n");
}

#[test]
fn a_fix_that_is_refused_ends_with_the_commands_code() {
    let rig = broken(the_fix());
    let mut terminal = rig.terminal(&["run", FAILS_UNTIL_FIXED, "--auto-restart"]);
    terminal.sees("Investigate?").send("y").sees("Apply?").send("n").sees("Restart?").send("n");
    terminal.exited(3);
    assert_eq!(rig.read("state.txt"), "bad\n");
}

#[test]
fn a_servers_error_is_noticed_once_and_fixed_on_a_key() {
    let rig = broken(the_fix());
    let server =
        "echo serving $(cat state.txt); while read line; do echo \"[$(date +%N)] ${line}Error: at $RANDOM\"; done";
    let mut terminal = rig.terminal(&["run", server, "--auto-restart"]);
    terminal.sees("serving bad").enter("Type").sees("Press Ctrl+F").enter("Type").enter("Range");
    terminal.until("the second is noticed", |screen| screen.contents().matches("Ctrl+F").count() == 2);
    let noticed =
        |name| terminal.history().lines().filter(|line| line.starts_with("lens: ✗") && line.contains(name)).count();
    assert_eq!([noticed("TypeError"), noticed("RangeError")], [1, 1]);
    terminal.send("\x06").sees("Apply?").send("y").sees("serving good").send(key::CTRL_D);
    terminal.exited(0);
    assert_has(asked(&rig), "is still running");
}

#[test]
fn fix_all_is_bounded_in_tries_and_in_what_it_may_touch() {
    let rig = broken([Reply::write("../outside.txt", "x"), Reply::bash("touch ran"), Reply::write("1.txt", "x")]);
    rig.mock.script([Reply::text("Try one."), Reply::write("2.txt", "x"), Reply::text("Try two.")]);
    rig.write(".env", "TOKEN=tok-4f9a8b7c6d5e\n");
    let ran = rig
        .lens(&["--dev", "run", &format!("cat .env; {FAILS_UNTIL_FIXED}"), "--fix-all", "--max-tries", "2"])
        .exited(3);
    assert_eq!((&ran.json()["restarts"], list(&ran.json()["fixes"]).len()), (&json!(2), 2));
    assert_has(ran.stderr, "No try at a fix is left");
    assert!(!rig.exists("../outside.txt") && !rig.exists("ran"));
    assert_eq!(rig.mock.last().said.assistant.iter().filter(|said| *said == "Try one.").count(), 1);
    assert_lacks(rig.mock.last().raw() + &rig.stored_bytes(), "tok-4f9a8b7c6d5e");
}

#[test]
fn fix_all_stops_when_the_model_fails_or_changes_nothing() {
    let rig = broken([Reply::error(400, "no such model"), Reply::text("Free the port.")]);
    assert_has(rig.lens(&["--dev", "run", FAILS_UNTIL_FIXED, "--fix-all"]).exited(3).error(), "no such model");
    assert_has(
        rig.lens(&["run", FAILS_UNTIL_FIXED, "--fix-all"]).exited(3).stderr,
        "Free the port.\nNo file was changed.",
    );
}

#[test]
fn a_stranger_with_the_pty_open_does_not_keep_it_waiting() {
    let rig = Rig::new();
    let mut run = rig.spawn(&["run", "tty <&1; until [ -e end ]; do sleep 0.05; done; exit 5"]);
    let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let _pty = rustix::fs::open(run.expect_out("/dev/").trim(), flags, rustix::fs::Mode::empty()).unwrap();
    rig.write("end", "");
    run.wait().exited(5);
}
