//! Commands that the OS holds to the workspace: no other writes, no keys, no network.

mod layout;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod os;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lens_protocol::World;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

pub use self::os::Enclosure;
pub(super) use self::os::{Cell, enter, keeper_for};
use super::{Launcher, Spec};

/// What a confined command may reach. Every path has its links resolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// The workspace's root, then the added folders.
    pub roots: Vec<PathBuf>,
    pub user_home: Option<PathBuf>,
    pub lens_home: PathBuf,
    /// Folders in Lens's home that stay readable.
    pub readable: Vec<PathBuf>,
    /// Where the daemon listens, for a hook that calls Lens.
    pub sockets: Vec<PathBuf>,
    /// The folder in which the private temp folder is made.
    pub scratch: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Confinement {
    pub reach: Reach,
    /// Commands with the same one share a loopback network and a temp folder, and can signal each other.
    pub enclosure: Arc<Enclosure>,
}

impl PartialEq for Confinement {
    fn eq(&self, other: &Self) -> bool {
        self.reach == other.reach && Arc::ptr_eq(&self.enclosure, &other.enclosure)
    }
}

/// Fails unless this system can confine a command, which is tried until it has worked once.
pub async fn ensure_enforceable(world: &World) -> Result<()> {
    static WORKS: OnceCell<()> = OnceCell::const_new();
    let advice = "The sandbox cannot be enforced on this system. Use --edit, which asks before commands";
    WORKS.get_or_try_init(|| try_out(world)).await.context(advice).copied()
}

async fn try_out(world: &World) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let scratch = folder.path().canonicalize()?;
    let (roots, readable, sockets) = Default::default();
    let reach = Reach { roots, user_home: None, lens_home: scratch.clone(), readable, sockets, scratch };
    let world = World { cwd: "/".into(), env: Default::default(), umask: world.umask };
    let spec = Spec::new("sh", &["-c", ":"], &world)?.confined(Confinement { reach, enclosure: Arc::default() });
    let ran = Launcher::new(Arc::new(())).capture(&spec, Duration::from_secs(30), 4096).await?;
    ensure!(ran.exit.success(), "{}: {}", ran.exit, ran.stderr.trim());
    Ok(())
}

/// Whether a failed command's output reads as if the sandbox had stopped it.
pub fn may_have_blocked(output: &str) -> bool {
    const SIGNS: &[&str] = &[
        "read-only file system",
        "permission denied",
        "operation not permitted",
        "resource busy",
        "network is unreachable",
        "could not resolve",
        "couldn't resolve",
        "name resolution",
        "failed to connect",
        "cannot connect",
        "connection refused",
        "dial tcp",
        "dial unix",
        "eai_again",
        "enetunreach",
        "enotfound",
        "erofs",
    ];
    let output = output.to_lowercase();
    SIGNS.iter().any(|sign| output.contains(sign))
}
