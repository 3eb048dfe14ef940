use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Approval, Job, Prompt, TurnStart, Usage, Worktree};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SessionState {
    Idle,
    Running,
    /// A call waits for an approval.
    Waiting,
}

impl std::fmt::Display for SessionState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionInfo {
    pub id: String,
    pub title: String,
    pub state: SessionState,
    /// Pass it as `cwd`, with `id`, to name this session from anywhere.
    pub workspace: PathBuf,
    /// When its last event was stored, in milliseconds since 1970.
    pub updated: i64,
    pub last_seq: u64,
}

/// A session as of `lastSeq`. Attaching after that `seq` keeps all of it current.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionDetail {
    #[serde(flatten)]
    pub info: SessionInfo,
    /// The running turn, else the last one.
    pub turn: Option<TurnStart>,
    pub approvals: Vec<Approval>,
    /// Prompts that wait. In an idle session they are held from before a restart, until a resume.
    pub queue: Vec<Prompt>,
    pub jobs: Vec<Job>,
    pub worktree: Option<Worktree>,
    pub usage: Usage,
    /// About how many tokens of the model's window are in use.
    pub context_tokens: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SearchHit {
    #[serde(flatten)]
    pub info: SessionInfo,
    /// The words around one match.
    pub snippet: String,
}
