use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Image;

/// A tool as the model sees it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema with an object at its root.
    pub parameters: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// Unique in the session, and valid for every provider.
    pub id: String,
    pub tool: String,
    /// Always an object.
    pub args: Value,
    /// Why the model's arguments could not be read. Such a call never runs, and its `args` are empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invalid: Option<String>,
}

/// What sort of thing a call does, so that a client can draw a tool that it has never met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ToolKind {
    Read,
    Write,
    Run,
    Network,
    Memory,
    Delegate,
    #[default]
    #[serde(other)]
    Other,
}

/// What the user is shown of a call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CallView {
    /// The call's id.
    pub call: String,
    pub tool: String,
    pub kind: ToolKind,
    /// The command, path, URL or text that the call is about.
    pub description: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    #[serde(flatten)]
    pub view: CallView,
    /// Why it has to be asked.
    pub reason: String,
    /// The unified diff that a write would apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The rules that the answer `always` would store for this project. With none, it is not on offer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub always: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Decision {
    Allow,
    Always,
    Deny,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub decision: Decision,
    /// For a denial: what the model is told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ToolStatus {
    #[default]
    Ok,
    /// It needed permission and nobody could be asked. A resume runs it.
    NeedsPermission,
    /// The user, a rule or plan mode said no.
    Denied,
    /// The turn ended first. The text says whether the call had started.
    Interrupted,
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolResult {
    #[serde(flatten)]
    pub view: CallView,
    pub status: ToolStatus,
    /// What the model reads.
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// The unified diff that a write applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The file that the call read or changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<FileState>,
}

/// A file as the model last knew it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileState {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// The SHA-256 of that content. Absent if the file is gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

impl FileState {
    pub fn of(path: PathBuf, content: &[u8]) -> Self {
        Self { path, digest: Some(crate::digest(content)) }
    }
}

/// A command that outlives the call that started it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    /// Counts from 1 in each session.
    pub id: u32,
    pub command: String,
}
