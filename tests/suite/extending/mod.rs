//! MCP servers, skills, commands, hooks and delegation.

mod mcp;
mod mcp_faults;
mod mcp_official;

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
