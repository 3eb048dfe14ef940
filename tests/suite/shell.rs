//! Commands, and the processes that they leave.

use rustix::process::Signal;

use crate::support::*;

const ALL: &[&str] = &["--force-all"];
/// Leaves the command's process group and session, as a daemon would. macOS has no `setsid` program.
const DETACH: &str = "perl -MPOSIX -e 'exit if fork; setsid; exec @ARGV'";

#[test]
fn output_and_exit_code_reach_the_model() {
    let calls = ["echo out; echo err >&2; exit 3", "true", "cat; echo read", "printf '\\377a'"].map(Reply::bash);
    assert_eq!(
        Rig::new().calls(ALL, calls).ok().results(),
        ["out\nerr\n[exit code 3]", "[exit code 0]", "read\n", "\u{fffd}a"]
    );
}

#[test]
fn a_child_that_holds_the_pipe_does_not_hold_the_call() {
    let rig = Rig::new();
    let results = rig.calls(
        ALL,
        [Reply::bash("sleep 300 & echo $! > pid; echo hi"), Reply::bash(&format!("{DETACH} sleep 300; echo hi"))],
    );
    for result in results.ok().results() {
        assert!(result.starts_with("hi\n"), "{result}");
    }
    let sleeper = rig.pid_in("pid");
    assert!(is_alive(sleeper));
    rig.dev(&["daemon", "stop"]);
    assert!(!is_alive(sleeper));
}

#[test]
fn an_editor_or_a_prompt_fails_at_once_with_a_hint() {
    let rig =
        Rig::scripted([Reply::bash("git commit --allow-empty"), Reply::bash("read x </dev/tty"), Reply::text("done")]);
    let ran =
        Spawned::new(rig.command(&["--dev", "--force-all", "--prompt", "go"]).env("GIT_EDITOR", "vi")).wait().ok();
    for result in ran.results() {
        assert_has(&result, "[exit code 1]");
        assert_has(&result, "There is no terminal here");
    }
}

#[test]
fn a_timeout_ends_every_descendant_and_nothing_else() {
    let rig = Rig::new();
    let stubborn = |file: &str| format!("sh -c 'trap \"\" TERM; echo $$ > {file}; while :; do sleep 1; done'");
    let command = format!("{} & {DETACH} {}; echo begun; wait", stubborn("a"), stubborn("b"));
    let calls = [
        Reply::call("bash", json!({ "command": command, "timeout": 1500 })),
        Reply::bash("kill 0"),
        Reply::bash("echo alive"),
    ];
    let results = rig.calls(ALL, calls).ok().results();
    assert_has(&results[0], "begun\n");
    assert_has(&results[0], "Timed out after 1500 ms");
    assert!(!is_alive(rig.pid_in("a")));
    assert!(cfg!(target_os = "macos") || !is_alive(rig.pid_in("b")));
    assert_eq!(results[1..], ["[killed by signal 15]", "alive\n"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_kills_its_keeper_is_still_ended() {
    let rig = Rig::new();
    let results = rig
        .calls(ALL, [Reply::bash("echo $$ > pid; kill -9 $PPID; sleep 300"), Reply::bash("echo next")])
        .ok()
        .results();
    assert_has(&results[0], "ended from outside");
    assert_eq!(results[1], "next\n");
    let pid = rig.pid_in("pid");
    wait_until("the command has ended", || !is_alive(pid));
}

#[test]
fn killing_the_daemon_or_the_script_ends_the_command() {
    let rig = Rig::new();
    rig.mock.respond_with(|request| Reply::bash(&format!("sleep 300 & echo $! > {}; wait", request.said.user[0])));
    let script = rig.spawn(&["--force-all", "--prompt", "a"]);
    let a = rig.pid_in("a");
    script.signal(Signal::KILL);
    wait_until("the script's command has ended", || !is_alive(a));

    let script = rig.spawn(&["--dev", "--force-all", "--prompt", "b"]);
    let b = rig.pid_in("b");
    rig.kill_daemon();
    wait_until("the daemon's command has ended", || !is_alive(b));
    assert_has(script.wait().exited(1).error(), "--resume");
}

#[test]
fn long_output_keeps_its_ends_and_the_rest_can_be_read() {
    let rig = Rig::new();
    let result = rig.calls(&["--force-all", "--session", "s"], [Reply::bash("seq 200000")]).ok().results().remove(0);
    assert!(result.len() < 41_000 && result.starts_with("1\n2\n") && result.ends_with("\n200000\n"));
    let file = result.split("The whole output is in ").nth(1).unwrap().split(']').next().unwrap();
    assert_eq!(
        rig.read(file).lines().map(|line| line.parse().unwrap()).collect::<Vec<u32>>(),
        Vec::from_iter(1..=200_000)
    );
    let middle = Reply::call("read", json!({ "path": file, "offset": 100_000, "limit": 1 }));
    assert!(rig.calls(&["--session", "s"], [middle]).ok().results()[0].starts_with("100000\n"));
}

#[test]
fn a_command_cannot_approve_itself_or_widen_its_mode() {
    let rig = Rig::new();
    let attempts = "for args in 'approve other' 'daemon stop' 'trust' 'provider --remove custom' 'session show other' \
        '--session other --resume' '--force-all --prompt inner'; do $LENS --dev $args; done > $1.tmp 2>/dev/null; mv $1.tmp $1";
    rig.write("try.sh", format!("LENS={}\n{attempts}", Rig::BINARY));
    rig.mock.respond_with(|request| match (request.said.user[0].as_str(), request.said.results.len()) {
        ("outer", 0) => Reply::bash(&format!(
            "sh try.sh plain; {DETACH} sh try.sh detached; until [ -e detached ]; do sleep 0.05; done"
        )),
        ("inner" | "other", 0) => Reply::bash("touch marker"),
        _ => Reply::text("done"),
    });
    for name in ["other", "outer"] {
        rig.dev(&["--detach", "--session", name, "--prompt", name]);
        rig.rpc().attach(name, 0).until("approvalRequested");
    }
    rig.dev(&["approve", "outer"]);
    rig.rpc().attach("outer", 0).until("turnEnded");

    for file in ["plain", "detached"].into_iter().take(if cfg!(target_os = "linux") { 2 } else { 1 }) {
        let answers: Vec<Value> = rig.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for refused in &answers[..6] {
            assert_has(text(&refused["error"]), "A command that Lens itself runs may");
        }
        assert_eq!(answers[6]["permissionRequired"], json!([{ "tool": "bash", "description": "touch marker" }]));
    }
    assert!(!rig.exists("marker"));
    assert_eq!(rig.dev(&["session", "show", "other"])["state"], "waiting");
}
