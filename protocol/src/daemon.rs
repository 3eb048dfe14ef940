use std::cmp::Ordering;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Raised when a client and a daemon on either side of a change could no longer talk.
pub const PROTOCOL: u32 = 1;

/// One executable. Of any two, at most one is newer, so they never replace each other in turn.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    pub version: String,
    /// When the executable was written, in milliseconds since 1970. It orders builds of one version.
    pub built: u64,
    pub protocol: u32,
}

impl Build {
    pub fn current() -> Self {
        let written = std::env::current_exe().and_then(|path| path.metadata()?.modified());
        let age = written.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Self { version: VERSION.to_owned(), built: age.as_millis() as u64, protocol: PROTOCOL }
    }

    pub fn is_newer_than(&self, other: &Self) -> bool {
        let rank = |build: &Self| (semver::Version::parse(&build.version).ok(), build.built);
        rank(self).cmp(&rank(other)) == Ordering::Greater
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Hello {
    #[serde(flatten)]
    pub build: Build,
    pub pid: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonStatus {
    pub pid: u32,
    pub version: String,
    pub socket: PathBuf,
    pub log: PathBuf,
    pub clients: usize,
    /// The sessions that have a turn or a job running.
    pub busy: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Stopping {
    /// Whether the daemon is exiting now. If not, it exits once `busy` have finished.
    pub stopping: bool,
    pub busy: Vec<String>,
}
