//! Verification: running a project's checks, and what is on record of them.

use std::fmt;
use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::openrpc::api;
use crate::{Finding, TrustItem, World};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum VerifyStatus {
    /// All that the changes call for has passed, on the files as they are now.
    Passed,
    Failed,
    /// The files are not those that were checked.
    Stale,
    #[default]
    #[serde(other)]
    None,
}

impl fmt::Display for VerifyStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What the daemon, and no model, says of a workspace's checks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    pub status: VerifyStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The session changed the verify config, and so what the status stands for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub config_edited: bool,
}

impl fmt::Display for Verification {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Checks: {}.", self.status)?;
        let edited = self.config_edited.then_some("The session edited the verify config.");
        self.reason.as_deref().into_iter().chain(edited).try_for_each(|sentence| write!(formatter, " {sentence}"))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum VerifyMode {
    #[default]
    Changed,
    All,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VerifyRequest {
    /// Files and folders to check instead of those that changed.
    pub paths: Vec<PathBuf>,
    pub mode: VerifyMode,
    /// Run only this stage, such as `go.test`.
    pub stage: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StageStatus {
    Running,
    Passed,
    Failed,
    Skipped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StageResult {
    /// As in `go.test`.
    pub id: String,
    pub label: String,
    /// The project's folder, relative to the workspace's root.
    pub folder: PathBuf,
    pub command: String,
    pub status: StageStatus,
    /// Why it failed or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub duration_ms: u64,
    /// Stdout and stderr, with secrets masked.
    pub output: String,
    /// Holds all of the output, if that was cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_file: Option<PathBuf>,
}

impl StageResult {
    /// Its id, and its folder unless that is the root.
    pub fn name(&self) -> String {
        if self.folder.as_os_str() == "." {
            self.id.clone()
        } else {
            format!("{} in {}", self.id, self.folder.display())
        }
    }
}

/// One line, with no output.
impl fmt::Display for StageResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, seconds) = (self.name(), self.duration_ms as f64 / 1000.0);
        let reason = self.reason.as_deref().unwrap_or_default();
        match self.status {
            StageStatus::Running => write!(formatter, "• {name}: {}", self.command),
            StageStatus::Passed => write!(formatter, "✓ {name} passed in {seconds:.1} s"),
            StageStatus::Failed => write!(formatter, "✗ {name} failed: {reason}"),
            StageStatus::Skipped => write!(formatter, "- {name} was skipped: {reason}"),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct VerifyResult {
    #[serde(flatten)]
    pub verification: Verification,
    /// The workspace's, or that of the session's worktree.
    pub root: PathBuf,
    pub stages: Vec<StageResult>,
    /// One for each stage that failed.
    pub findings: Vec<Finding>,
}

/// A step of a run of checks. Each but `stage` is the last.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Progress<T> {
    /// A stage has started, or has ended.
    Stage(StageResult),
    Done {
        result: T,
    },
    /// Nothing ran. Accept the item with `trust.set`, and ask again.
    Untrusted {
        item: TrustItem,
    },
    Error {
        message: String,
    },
}

api! {
    #[rpc(server, client)]
    /// Running a project's checks, as the user.
    trait VerifyApi, described by verify_methods {
        /// Lists the ids of the stages that are configured or built in.
        "verify.stages" => fn verify_stages(&self, cwd: PathBuf) -> Vec<String>;
        /// Returns the JSON Schema of the verify config.
        "verify.schema" => fn verify_schema(&self) -> Value;
    }
    streams {
        /// Runs the checks, in the worktree of `session` if it has one, and records the result.
        "verify.run", "verify.progress", "verify.cancel" => fn verify(
            &self, world: World, session: Option<String>, request: Option<VerifyRequest>
        ) -> Progress<VerifyResult>;
    }
}

api! {
    #[rpc(server, client)]
    /// What is on record of the checks. With no `session`, `configEdited` is about the latest that changed files.
    trait VerifyStatusApi, described by verify_status_methods {
        /// Compares the files with those that were checked. It runs no check.
        "verify.status" => fn verification(&self, world: World, session: Option<String>) -> Verification;
    }
    streams {
        /// Sends the status now, and again whenever it changes, whoever changed the files.
        "verify.watch", "verify.changed", "verify.unwatch" => fn watch_verification(
            &self, world: World, session: Option<String>
        ) -> Verification;
    }
}
