//! One problem that a check or a review found.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Such as `unused-export`, `security` or a failed stage's id.
    pub kind: String,
    pub severity: Severity,
    /// Relative to the workspace's root.
    pub path: PathBuf,
    /// Counts from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub message: String,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// The evidence: a quotation, or a stage's output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

impl Finding {
    /// As in `src/a.ts:3`.
    pub fn place(&self) -> String {
        format!("{}{}", self.path.display(), self.line.map(|line| format!(":{line}")).unwrap_or_default())
    }
}

/// One line, without the action and the detail.
impl std::fmt::Display for Finding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} [{}] {}", self.place(), self.kind, self.message)
    }
}
