//! Editors: what they tell the daemon, the reviews that they show, and their view of a workspace.

// A parameter's name is its name on the wire.
#![allow(non_snake_case)]

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::openrpc::api;
use crate::{Accepted, Approval, FileStatus, SessionInfo, World};

pub const NO_EDITOR: &str = "No editor is attached to this workspace. Open its folder in VS Code with the Lens \
                             extension installed, which attaches by itself. docs/editors.md covers that, and other editors.";

api! {
    #[rpc(server, client)]
    /// What an editor reports. It lasts while the connection does, and is taken in the order that it was sent.
    trait EditorApi, described by editor_methods {
        /// Attaches this connection to the workspace around the folder `workspace`, as the editor named `ide`,
        /// and says which file is active there, if any. `file` is absolute, or relative to `workspace`. Lines
        /// count from 1 and include both ends.
        "ide.context" => fn ide_context(
            &self, ide: String, workspace: PathBuf, file: Option<PathBuf>, startLine: Option<u32>, endLine: Option<u32>
        ) -> Editor;
        /// Detaches this connection from one workspace.
        "ide.leave" => fn ide_leave(&self, workspace: PathBuf) -> ();
        /// Names all the files that have unsaved changes, by absolute paths. Lens does not write to them.
        "ide.unsaved" => fn ide_unsaved(&self, files: Vec<PathBuf>) -> ();
        /// Says that a file is about to be saved. Wait for the answer, save, and call `ide.saved`.
        "ide.saving" => fn ide_saving(&self, file: PathBuf) -> ();
        /// Says that a file was saved, so that no running command is blamed for the change.
        "ide.saved" => fn ide_saved(&self, file: PathBuf) -> ();
        /// Gives all the errors that the editor now finds in a file.
        "ide.errors" => fn ide_errors(&self, file: PathBuf, errors: Vec<EditorError>) -> ();
        /// Lists the editors that are attached to the workspace.
        "ide.list" => fn editors(&self, cwd: PathBuf) -> Vec<Editor>;
        /// Has the workspace's sessions heed one editor for as long as it is attached, or with no `editor`, none.
        "ide.use" => fn use_editor(&self, cwd: PathBuf, editor: Option<u64>) -> Vec<Editor>;
    }
    streams {
        /// Sends what `ide.list` returns, now and whenever it changes.
        "ide.watch", "ide.changed", "ide.unwatch" => fn watch_editors(&self, cwd: PathBuf) -> Vec<Editor>;
    }
}

api! {
    #[rpc(server, client)]
    /// Reviewing changes in an editor. A workspace has at most one review, which outlasts editors and the daemon.
    trait EditorReviewApi, described by editor_review_methods {
        /// Opens a review for `session`, else for the latest chat. It takes over the comments of one that is open.
        "ide.review.open" => fn open_ide_review(
            &self, world: World, session: Option<String>, scope: Option<EditorReviewScope>
        ) -> EditorReview;
        /// Returns the workspace's review, if one is open.
        "ide.review.get" => fn ide_review(&self, cwd: PathBuf) -> Option<EditorReview>;
        /// Returns the old side of a file, in base64 and with nothing masked. The new side is the file itself.
        "ide.review.original" => fn ide_review_original(&self, world: World, review: String, path: PathBuf) -> String;
        /// Stores a comment, with the diff around it as it is now.
        "ide.review.comment" => fn add_ide_comment(&self, world: World, review: String, draft: CommentDraft) -> ReviewComment;
        /// Changes a comment's text.
        "ide.review.edit" => fn edit_ide_comment(&self, world: World, review: String, comment: i64, text: String) -> ReviewComment;
        /// Removes a comment.
        "ide.review.remove" => fn remove_ide_comment(&self, review: String, comment: i64) -> ();
        /// Closes the review, and gives its comments to its session as a prompt from an editor.
        "ide.review.submit" => fn submit_ide_review(&self, world: World, review: String, summary: Option<String>) -> Accepted;
        /// Closes the review and drops its comments.
        "ide.review.cancel" => fn cancel_ide_review(&self, review: String) -> ();
    }
    streams {
        /// Sends the workspace's sessions and its review, now and whenever their state changes.
        "workspace.watch", "workspace.changed", "workspace.unwatch" => fn watch_workspace(&self, cwd: PathBuf) -> WorkspaceOverview;
    }
}

/// One connection's place in one workspace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Editor {
    pub id: u64,
    pub ide: String,
    /// The workspace's root.
    pub workspace: PathBuf,
    /// The active file, relative to the root. One outside the workspace counts as none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<LineRange>,
    /// It is the one that the workspace's sessions heed.
    pub connected: bool,
}

/// Lines count from 1, and both ends are included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LineRange {
    pub start_line: u32,
    pub end_line: u32,
}

impl std::fmt::Display for LineRange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}-{}", self.start_line, self.end_line)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditorError {
    /// Counts from 1.
    pub line: u32,
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum EditorReviewScope {
    /// All that differs from HEAD: staged, unstaged and untracked.
    #[default]
    Head,
    /// What the session changed and has not undone. With no `session`, the latest that changed files.
    Session,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct EditorReview {
    pub id: String,
    /// The id of the session that gets the comments.
    pub session: String,
    pub scope: EditorReviewScope,
    /// What the paths are relative to: the workspace's root, or the session's worktree.
    pub root: PathBuf,
    pub files: Vec<ReviewedFile>,
    pub comments: Vec<ReviewComment>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewedFile {
    pub path: PathBuf,
    pub status: FileStatus,
    /// Its name before a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<PathBuf>,
    /// Why it is only listed, such as "binary".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undiffed: Option<String>,
    /// Name its two sides when the review opened, as git names a blob.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum DiffSide {
    Old,
    New,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommentDraft {
    /// As in the review's `files`.
    pub path: PathBuf,
    pub side: DiffSide,
    pub lines: LineRange,
    pub text: String,
    /// The new side as the editor shows it. If absent, the file is read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewComment {
    pub id: i64,
    pub path: PathBuf,
    pub side: DiffSide,
    pub lines: LineRange,
    pub text: String,
    /// The diff around those lines when the comment was made, with secrets masked.
    pub excerpt: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceOverview {
    /// The 50 latest, and any other that is not idle. Their `updated` and `lastSeq` may be behind.
    pub sessions: Vec<SessionOverview>,
    /// The id of the open review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionOverview {
    #[serde(flatten)]
    pub info: SessionInfo,
    pub approvals: Vec<Approval>,
}
