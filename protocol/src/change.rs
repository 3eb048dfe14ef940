//! The change ledger: what turns did to files.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const KIND_BITS: u32 = 0o170_000;

/// A file, link or folder at one moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Version {
    /// Its kind and permissions, as in `st_mode`.
    pub mode: u32,
    /// Names its content, or a link's target, as git names a blob. The content is never sent to a client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

impl Version {
    pub const FILE: u32 = 0o100_000;
    pub const FOLDER: u32 = 0o040_000;
    pub const LINK: u32 = 0o120_000;

    pub fn kind(&self) -> u32 {
        self.mode & KIND_BITS
    }

    pub fn permissions(&self) -> u32 {
        self.mode & !KIND_BITS
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// Absolute.
    pub path: PathBuf,
    /// Absent where there was nothing at the path.
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// It was only seen to happen while a command ran, so the user may have made it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub seen: bool,
}

impl Change {
    pub fn is_of_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(|version| version.kind() == Version::FOLDER)
    }
}

/// A file that was left out, and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub path: PathBuf,
    pub reason: String,
}

/// What one call changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recorded {
    pub changes: Vec<Change>,
    /// What changed too, but cannot be undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrecorded: Vec<Skipped>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Direction {
    Undo,
    Redo,
}

/// What an undo or a redo is about to do. If it is cut short, the next one finishes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reversal {
    pub direction: Direction,
    /// The changes that it takes back or brings back, by their place among all of the session's.
    pub covers: Vec<usize>,
    pub steps: Vec<Change>,
}

/// The result of an undo, a redo, a rewind or applying a worktree. Paths are relative to the workspace's root.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reverted {
    pub session_id: String,
    /// For an undo: the turn that it took back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    pub reverted: Vec<PathBuf>,
    pub skipped: Vec<Skipped>,
    /// Those among `skipped` that were only seen to change, and that `all` would take back.
    pub unconfirmed: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UndoOptions {
    /// Instead of the last turn that changed files.
    pub turn: Option<u32>,
    /// Every later turn too.
    pub onwards: bool,
    /// Also the changes that were only seen during a command.
    pub all: bool,
    /// Change nothing: only say what would happen.
    pub preview: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionChanges {
    pub session_id: String,
    pub changes: Vec<FileChange>,
    pub unrecorded: Vec<Skipped>,
}

/// The net change to one file, for people to read.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    /// Relative to the workspace's root.
    pub path: PathBuf,
    pub status: FileStatus,
    /// Its name before a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<PathBuf>,
    /// Some of it was only seen during a command.
    pub seen: bool,
    /// In git's format, with secrets masked.
    pub diff: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum FileStatus {
    Created,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TurnInfo {
    /// Counts from 1 in each session.
    pub turn: u32,
    pub prompt: String,
    /// How many files it changed that have not been undone.
    pub files: usize,
}

/// A git worktree in which a session's turns run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worktree {
    pub path: PathBuf,
    /// The commit that it started from.
    pub base: String,
}
