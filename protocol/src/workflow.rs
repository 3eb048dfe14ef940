//! The workflows `commit`, `timeline` and `run`.

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::openrpc::api;
use crate::{Accepted, ModelRequest, Skipped, World};

/// What a git hook that called Lens has set to point at its own repository.
pub const GIT_LOCATION_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
];

api! {
    #[rpc(server, client)]
    /// A call that returns a prompt has started a session that is not a chat. Attach to follow it. It is
    /// cancelled if this connection closes.
    trait WorkflowApi, described by workflow_methods {
        /// Returns those of `paths`, which start from the workspace's root, that are named as files of secrets are.
        "commit.secrets" => fn secret_files(&self, cwd: PathBuf, paths: Vec<PathBuf>) -> Vec<PathBuf>;
        /// Makes a session's uncommitted changes to `paths`, and nobody else's, in `folder`. The caller has checked out
        /// HEAD's versions of those files there, since only its git may run the repository's filters.
        "commit.replay" => fn replay_session(
            &self, cwd: PathBuf, session: String, folder: PathBuf, paths: Vec<PathBuf>
        ) -> Replayed;
        /// Asks for a commit message for the change to `tree`, which `git write-tree` gives, from the commit or tree
        /// `base`. The model is told what was asked of the session `source`.
        "commit.draft" => fn draft_commit(
            &self, world: World, base: String, tree: String, source: Option<String>, model: Option<ModelRequest>
        ) -> Accepted;
        /// Asks the session for another message: a corrected one, or else one that follows `advice`.
        "commit.redraft" => fn redraft_commit(
            &self, world: World, session: String, advice: Option<String>, model: Option<ModelRequest>
        ) -> Accepted;
        /// Returns the message that the session's last turn wrote, cleaned. One that is unfit is an invalid-params error.
        "commit.message" => fn commit_message(&self, session: String, cwd: Option<PathBuf>) -> CommitMessage;
        /// Returns a page of the history, the latest commit first.
        "timeline.list" => fn timeline(&self, world: World, query: Option<TimelineQuery>) -> TimelinePage;
        /// Describes one commit, against its first parent.
        "timeline.show" => fn show_commit(&self, world: World, commit: String, diff: Option<bool>) -> CommitDetail;
        /// Counts the commits of the 52 weeks, or in a younger history the days, that end with HEAD's.
        "timeline.activity" => fn activity(&self, world: World) -> Activity;
        /// Asks a model that may only read about `commit`, or else about the history. With `session`, it follows up
        /// an earlier question.
        "timeline.ask" => fn ask_history(
            &self, world: World, question: String, commit: Option<String>, session: Option<String>,
            model: Option<ModelRequest>
        ) -> Accepted;
        /// Has a model find the cause of a command's failure, and fix it. With `session`, it knows of the earlier tries.
        "run.fix" => fn fix_failure(
            &self, world: World, failure: Failure, session: Option<String>, model: Option<ModelRequest>
        ) -> Accepted;
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommitMessage {
    pub message: String,
    /// How the changes might be divided, if they fall into unrelated areas.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
}

/// Paths start from the workspace's root.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Replayed {
    pub changed: Vec<PathBuf>,
    /// Those among `changed` that were only seen to change while a command ran.
    pub seen: Vec<PathBuf>,
    /// Left out, since the ledger has no record of how they changed.
    pub unrecorded: Vec<PathBuf>,
    /// Where the session's change cannot be told from others.
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TimelineQuery {
    /// The commit at which the history starts. HEAD if absent.
    pub from: Option<String>,
    /// Words that all have to be in the message or the author, or start the hash. Case does not count.
    pub filter: String,
    /// How many commits to pass over first, whether they match or not.
    pub skip: usize,
    /// 200 if absent, and at most 20,000.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct TimelinePage {
    /// With a filter, there may be fewer than the limit, or none, though more follow.
    pub commits: Vec<CommitInfo>,
    /// The query for the next page, which new commits do not shift. Absent at the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<TimelineQuery>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommitInfo {
    pub hash: String,
    pub subject: String,
    pub author: String,
    /// When it was authored, in ISO 8601.
    pub date: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommitDetail {
    #[serde(flatten)]
    pub info: CommitInfo,
    pub email: String,
    pub parents: Vec<String>,
    /// The message, after its subject.
    pub body: String,
    pub files: Vec<FileStat>,
    /// If it was asked for. Secrets are masked, and it says where it was cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileStat {
    pub path: String,
    pub added: usize,
    pub removed: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    /// The oldest first.
    pub counts: Vec<usize>,
    /// How many days each count covers: 7 or 1.
    pub days: i64,
    /// The day on which the last ends.
    pub until: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Failure {
    pub command: String,
    /// Its latest output, as plain text.
    pub output: String,
    /// Absent while it is still running.
    pub exit_code: Option<i32>,
    /// Edit inside the workspace without asking, and deny all else that needs permission.
    #[serde(default)]
    pub unattended: bool,
}
