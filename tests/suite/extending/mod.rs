//! MCP servers, skills, commands, hooks and delegation.

mod chat;
mod commands;
mod delegate;
mod examples;
mod hooks;
mod mcp;
mod mcp_faults;
mod mcp_official;
mod skills;

use std::path::{Path, PathBuf};

use crate::support::*;

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn npm_program(name: &str) -> PathBuf {
    let program = source("node_modules/.bin").join(name);
    assert!(program.exists(), "{name} is missing. Run `npm ci` in the repository's root.");
    program
}

/// An entry of `mcpServers` for `server.js`.
fn test_server(rig: &Rig) -> Value {
    let script = source("tests/suite/extending/server.js");
    json!({ "command": "node", "args": [script], "env": { "STARTS": "${HOME}/starts" }, "cwd": rig.repo })
}

/// A rig whose user has that server as `test`.
fn with_server(change: impl FnOnce(&mut Value)) -> Rig {
    let rig = Rig::new();
    let mut server = test_server(&rig);
    change(&mut server);
    rig.configure(|config| config["mcpServers"]["test"] = server);
    rig
}

/// The pid of each copy of it that was ever started.
fn starts(rig: &Rig) -> Vec<u32> {
    let listed = std::fs::read_to_string(rig.home.join("starts")).unwrap_or_default();
    listed.lines().map(|pid| pid.parse().unwrap()).collect()
}

fn call(tool: &str) -> Reply {
    Reply::call(tool, json!({}))
}

/// What the user was told during a `--dev` prompt.
fn notices(rig: &Rig, ran: &Ran) -> String {
    let events = rig.events(text(&ran.json()["sessionId"]));
    events.iter().filter(|event| event["type"] == "notice").map(|event| format!("{}\n", text(&event["text"]))).collect()
}

/// Zombies count.
fn children(rig: &Rig, pid: u32) -> usize {
    Spawned::new(&mut rig.program("pgrep", &["-P", &pid.to_string()])).wait().stdout.lines().count()
}

/// The pipes and sockets that a process has open.
fn pipes(pid: u32) -> usize {
    let open = std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let targets = open.filter_map(|entry| entry.path().read_link().ok());
    targets.filter(|target| ["pipe:", "socket:"].iter().any(|kind| target.to_string_lossy().starts_with(kind))).count()
}
