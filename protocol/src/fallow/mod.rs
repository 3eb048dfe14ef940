//! Fallow, the analyser of JavaScript and TypeScript projects.

mod commands;

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::commands::{COMMANDS, Command, REF_FLAGS};
use crate::openrpc::api;
use crate::{Finding, Progress, World};

/// What a run does only after a yes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Consent {
    /// Fallow is not installed, and npx would download it.
    Download,
    Fix,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FallowRequest {
    /// A command and its arguments, as in `["audit", "--base", "main"]`.
    pub args: Vec<String>,
    pub agreed: Vec<Consent>,
    /// It is not what `rerun` repeats.
    pub aside: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FallowResult {
    /// What ran, as a shell would be given it.
    pub command: String,
    /// The verdict and the counts. For a trace, a list or an explanation, all of it.
    pub summary: String,
    /// An audit failed, or another command found something wrong.
    pub has_problems: bool,
    /// The workspace's, or that of the session's worktree.
    pub root: PathBuf,
    /// The most severe first.
    pub findings: Vec<Finding>,
    /// Holds Fallow's whole report.
    pub report_file: PathBuf,
    /// The session that holds what the run changed, for `change.undo`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum FallowOutcome {
    Ran(FallowResult),
    /// Nothing has changed. On a yes, ask again with `consent` in `agreed`.
    Question {
        consent: Consent,
        about: String,
    },
}

api! {
    #[rpc(server, client)]
    /// Running Fallow, as the user.
    trait FallowApi, described by fallow_methods {
        /// Lists the local and remote branches, the latest first.
        "fallow.branches" => fn branches(&self, world: World) -> Vec<String>;
    }
    streams {
        /// Runs Fallow, in the worktree of `session` if it has one. Its fixes are recorded in `session`, or in a new one.
        "fallow.run", "fallow.progress", "fallow.cancel" => fn fallow(
            &self, world: World, session: Option<String>, request: FallowRequest
        ) -> Progress<FallowOutcome>;
    }
}
