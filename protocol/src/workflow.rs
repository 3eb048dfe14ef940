//! The workflows `commit`, `timeline` and `run`.

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::openrpc::api;
use crate::{Accepted, ModelRequest, World};

api! {
    #[rpc(server, client)]
    /// A call that returns a prompt has started a session that is not a chat. Attach to follow it. It is
    /// cancelled if this connection closes.
    trait WorkflowApi, described by workflow_methods {
        /// Asks for a commit message for the change from HEAD to `tree`, which `git write-tree` gives.
        "commit.draft" => fn draft_commit(&self, world: World, tree: String, model: Option<ModelRequest>) -> Accepted;
        /// Asks the session for another message: a corrected one, or else one that follows `advice`.
        "commit.redraft" => fn redraft_commit(
            &self, world: World, session: String, advice: Option<String>, model: Option<ModelRequest>
        ) -> Accepted;
        /// Returns the message that the session's last turn wrote, cleaned. One that is unfit is an invalid-params error.
        "commit.message" => fn commit_message(&self, session: String, cwd: Option<PathBuf>) -> CommitMessage;
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommitMessage {
    pub message: String,
    /// How the changes might be divided, if they fall into unrelated areas.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
}
