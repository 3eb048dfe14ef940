//! What Lens keeps for a project, apart from its sessions.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    pub id: i64,
    pub content: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// A command such as `cargo test *`, or `tool:NAME`, or `host:NAME`.
    pub rule: String,
    pub allow: bool,
    /// The config file that holds it. Absent for a rule that the answer `always` stored.
    pub file: Option<PathBuf>,
}

/// Something that a repository supplies which has no effect until the user accepts it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrustItem {
    pub file: PathBuf,
    /// What accepting it would do, a line for each effect.
    pub effects: Vec<String>,
    /// Names this content. Accepting takes the digest, so that it covers exactly what was shown.
    pub digest: String,
    pub trusted: bool,
}
