//! What a script needs beyond a session's calls: a prompt's result, and tools that run in its own process.

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::openrpc::api;
use crate::{Report, ToolSpec};

/// A tool that runs in a client.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientTool {
    #[serde(flatten)]
    pub spec: ToolSpec,
    /// It needs no approval, but in ask mode.
    #[serde(default)]
    pub safe: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ClientCall {
    /// A call has passed the gate, and its `toolStarted` is in the log.
    Run {
        /// Counts from 1 on each connection.
        id: u64,
        tool: String,
        /// They satisfy the tool's schema.
        args: Value,
        /// The workspace's root, or that of the session's worktree.
        root: PathBuf,
    },
    /// The turn no longer waits for this call.
    Cancel { id: u64 },
}

api! {
    #[rpc(server)]
    /// Scripts.
    trait ScriptApi, described by script_methods {
        /// Returns a prompt's result so far, as `lens --dev` prints it.
        "session.report" => fn report(&self, prompt: String) -> Report;
        /// Gives the result of a call from `tool.serve`. Returns whether it was still awaited.
        "tool.answer" => fn answer_call(&self, id: u64, text: String, failed: Option<bool>) -> bool;
    }
    streams {
        /// Adds tools to the prompt that this connection then sends with this `key`, and sends their calls.
        /// Once the stream has ended, those calls fail.
        "tool.serve", "tool.call", "tool.withdraw" => fn serve_tools(&self, key: String, tools: Vec<ClientTool>) -> ClientCall;
    }
}
