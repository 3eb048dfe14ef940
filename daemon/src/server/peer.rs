//! Who is at the other end of a connection. A tool's process has the user's uid, but not the user's say.

use std::sync::Arc;

use rustix::process::Pid;

use crate::session::Lineage;
use crate::workspace::process::{self, Ancestry};

const STATUS_CALLS: &[&str] = &["hello", "daemon.status", "rpc.discover"];
/// These reach only the sessions that the same connection has started.
const ONE_OFF_CALLS: &[&str] = &[
    "session.prompt",
    "session.attach",
    "session.detach",
    "session.cancel",
    "session.report",
    "analysis.start",
    "analysis.conclude",
    "analysis.result",
    "analysis.markdown",
    "analysis.pdf",
    "commit.secrets",
    "commit.draft",
    "commit.redraft",
    "commit.message",
    "timeline.list",
    "timeline.show",
];

pub enum Peer {
    User,
    /// Started by one of the daemon's own tools, in this turn if that is known.
    Tool(Option<Arc<Lineage>>),
}

impl Peer {
    pub fn identify(pid: Option<i32>) -> Self {
        // Pid 0 is a process in another namespace, such as a container's host. A descendant is always visible.
        match pid
            .map(Pid::from_raw)
            .map_or(Ancestry::Doubtful, |pid| pid.map_or(Ancestry::Unrelated, process::ancestry))
        {
            Ancestry::Unrelated => Self::User,
            Ancestry::Kept(owner) => Self::Tool(owner.downcast().ok()),
            Ancestry::Doubtful => Self::Tool(None),
        }
    }

    pub fn may_call(&self, method: &str) -> bool {
        match self {
            Self::User => true,
            Self::Tool(turn) => STATUS_CALLS.contains(&method) || (turn.is_some() && ONE_OFF_CALLS.contains(&method)),
        }
    }

    pub fn parent(&self) -> Option<&Lineage> {
        match self {
            Self::User => None,
            Self::Tool(turn) => turn.as_deref(),
        }
    }
}
