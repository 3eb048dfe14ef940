//! The workflows `review` and `repo`.

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::openrpc::api;
use crate::{Accepted, Finding, ModelRequest, World};

api! {
    #[rpc(server, client)]
    /// A model's review of code. Its turn runs in a session that is not a chat: attach to follow it. It is
    /// cancelled if this connection closes.
    trait AnalysisApi, described by analysis_methods {
        /// Measures the code, and sets a model to explore it with tools that only read.
        "analysis.start" => fn start_analysis(
            &self, world: World, scope: Option<AnalysisScope>, model: Option<ModelRequest>
        ) -> AnalysisStarted;
        /// Asks a model that has run out of steps for what it has found so far.
        "analysis.conclude" => fn conclude_analysis(
            &self, world: World, session: String, model: Option<ModelRequest>
        ) -> Accepted;
        /// Returns what the session's last turn found, with each quotation checked against its file as that is now.
        "analysis.result" => fn assessment(&self, world: World, session: String) -> Assessment;
        /// Writes a review as Markdown.
        "analysis.markdown" => fn analysis_markdown(&self, survey: Survey, assessment: Assessment) -> String;
        /// Writes a review as a PDF, in base64.
        "analysis.pdf" => fn analysis_pdf(&self, survey: Survey, assessment: Assessment) -> String;
    }
    streams {
        /// Clones a repository into Lens's home, or brings an earlier clone up to date. Unsubscribing stops it.
        "repo.clone", "repo.progress", "repo.cancelClone" => fn clone_repo(&self, world: World, url: String) -> CloneStep;
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AnalysisScope {
    /// A file or folder in the workspace. If absent: the client's folder, or for a diff, the whole repository.
    pub path: Option<PathBuf>,
    /// Only what is not committed, untracked files included.
    pub changes: bool,
    /// Only what has changed since the branch left this ref, committed or not.
    pub base: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AnalysisStarted {
    pub accepted: Accepted,
    pub survey: Survey,
}

/// What Lens has measured, with no model.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Survey {
    /// What is under review, in words.
    pub subject: String,
    /// Of a diff: those of the files that it changes, as they are now.
    pub statistics: Statistics,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<DiffSize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Statistics {
    /// Its `files` include those in no known language.
    #[serde(flatten)]
    pub total: Counts,
    /// The one with the most code first.
    pub languages: Vec<LanguageCounts>,
    /// Time ran out before every file was counted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LanguageCounts {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub files: u64,
    pub code_lines: u64,
    pub comment_lines: u64,
    pub blank_lines: u64,
    /// With methods. Like `types`, they are known only in the languages of the code map.
    pub functions: u64,
    /// Classes, structs, interfaces, traits, enums and aliases.
    pub types: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiffSize {
    pub files: usize,
    pub added_lines: usize,
    pub removed_lines: usize,
}

/// What the model made of the code, less what Lens found to be untrue.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assessment {
    pub overview: String,
    /// Each exists.
    pub important_folders: Vec<PathNote>,
    /// None exists.
    pub missing_configs: Vec<PathNote>,
    /// The gravest first. A `kind` is `security`, `bug` or `suggestion`, and `detail` is the file's own text.
    pub findings: Vec<Finding>,
    /// How many findings quoted something that is not in their file.
    pub dropped: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PathNote {
    /// Relative to the workspace's root.
    pub path: String,
    pub note: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum CloneStep {
    /// Git's latest words. A slow client misses some.
    Progress {
        text: String,
    },
    Done(Cloned),
    Failed {
        error: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Cloned {
    /// Without any credentials.
    pub url: String,
    pub folder: PathBuf,
    pub commit: String,
    /// Why an earlier clone is used as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale: Option<String>,
}
