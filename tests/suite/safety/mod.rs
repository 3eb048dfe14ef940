//! What may happen unasked, and what may never leak.

mod commands;
mod detours;
mod jobs;
mod modes;
mod rules;
mod sandbox;
mod sandbox_git;
mod secrets;
mod trust;

use crate::support::*;

/// The sandbox has a `/tmp` of its own, which would hide a binary that was built there.
fn sandbox_with_lens() -> [&'static str; 3] {
    ["--sandbox", "--add-dir", Rig::BINARY.trim_end_matches("/lens")]
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fate {
    Runs,
    Asks,
    Refused,
}

/// What becomes of each call in a mode, with nobody to answer. It goes through the socket, since no flag
/// chooses `ask`.
#[track_caller]
fn fates(rig: &Rig, mode: &str, calls: impl IntoIterator<Item = Reply>) -> Vec<Fate> {
    let mut rpc = start(rig, json!({ "mode": mode, "approvals": "deny" }), calls).0;
    let mut fates = Vec::new();
    loop {
        let event = rpc.event();
        match (text(&event["type"]), event["status"].as_str()) {
            ("turnEnded", _) => return fates,
            ("toolFinished", Some("needsPermission")) => fates.push(Fate::Asks),
            ("toolFinished", Some("denied")) => fates.push(Fate::Refused),
            ("toolFinished", Some("ok")) => fates.push(Fate::Runs),
            ("toolFinished", _) => panic!("{event}"),
            _ => {}
        }
    }
}

/// Starts a turn that makes these calls in one step, and returns its feed and its session.
#[track_caller]
fn start(rig: &Rig, options: Value, calls: impl IntoIterator<Item = Reply>) -> (Rpc, String) {
    rig.mock.script([calls.into_iter().fold(Reply::default(), Reply::and), Reply::text("done")]);
    let mut rpc = rig.rpc();
    let accepted = rpc.call("session.prompt", json!({ "text": "go", "world": rig.world(), "options": options }));
    let session = text(&accepted["session"]["id"]).to_owned();
    (rpc.attach(&session, 0), session)
}

#[track_caller]
fn assert_all(rig: &Rig, mode: &str, expected: Fate, commands: &[&str]) {
    let fates = fates(rig, mode, commands.iter().map(|command| Reply::bash(command)));
    assert_eq!(fates.len(), commands.len());
    for (command, fate) in commands.iter().zip(fates) {
        assert_eq!(fate, expected, "{command:?} in {mode} mode");
    }
}

/// What each command gives in the sandbox.
#[track_caller]
fn sandboxed(rig: &Rig, commands: &[&str]) -> Vec<String> {
    rig.calls(&["--sandbox"], commands.iter().map(|command| Reply::bash(command))).ok().results()
}

fn permit(rig: &Rig, allow: &[&str], deny: &[&str]) {
    rig.configure(|config| config["permissions"] = json!({ "allow": allow, "deny": deny }));
}

/// As [`Rig::calls`], from a client with these variables.
#[track_caller]
fn calls_with(rig: &Rig, variables: &[(&str, &str)], flags: &[&str], calls: impl IntoIterator<Item = Reply>) -> Ran {
    rig.mock.script(calls.into_iter().chain([Reply::text("done")]));
    let mut command = rig.command(&[&["--dev", "--prompt", "go"], flags].concat());
    Spawned::new(command.envs(variables.iter().copied())).wait()
}

fn write_script(rig: &Rig, path: impl AsRef<std::path::Path>, body: &str) -> String {
    let path = rig.write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path.display().to_string()
}

fn background(command: &str) -> Reply {
    Reply::call("bash", json!({ "command": command, "background": true }))
}

fn job(id: u32, action: &str) -> Reply {
    Reply::call("job", json!({ "id": id, "action": action }))
}
