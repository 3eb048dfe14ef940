//! The daemon's keepers, and which of them a process descends from.

use std::any::Any;
use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitOptions};

use super::link::{Link, Report};
use super::{KEEPER_ARGUMENT, Spec, os};

/// Whatever the layers above want to know about who started a process.
pub type Owner = Arc<dyn Any + Send + Sync>;

static KEEPERS: LazyLock<Mutex<HashMap<Pid, Owner>>> = LazyLock::new(Mutex::default);

pub enum Ancestry {
    Unrelated,
    Kept(Owner),
    /// It may be one of the daemon's: it has lost its keeper, or is gone and cannot be traced.
    Doubtful,
}

/// A command that kills its keeper then falls to the daemon, where it is still recognised, and ended.
pub fn adopt_orphans() {
    os::become_subreaper();
}

/// With an `order` for the sandbox, it returns once that is carried out.
pub(super) async fn start_keeper(owner: Owner, spec: &Spec, order: Option<String>) -> Result<(Link, Pid)> {
    let (mut link, pid) = spawn_keeper(owner, spec, order.as_deref())?;
    if order.is_some() {
        match link.report().await {
            Some(Report::Ready) => {}
            Some(Report::Failed(reason)) => bail!(reason),
            _ => bail!("The sandbox ended while it was being set up."),
        }
    }
    Ok((link, pid))
}

#[expect(clippy::disallowed_methods, reason = "this module is where processes are started")]
fn spawn_keeper(owner: Owner, spec: &Spec, order: Option<&str>) -> Result<(Link, Pid)> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut command = tokio::process::Command::new(os::own_executable()?);
    command.arg0("lens").arg(KEEPER_ARGUMENT).args(order).env_clear().envs(spec.env.get_key_value("HOME"));
    command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
    // Locked before the start, so that `end_orphans` never sees a keeper that is not listed.
    let mut keepers = KEEPERS.lock();
    let mut keeper = command.spawn().context("Cannot start a process")?;
    let pid = keeper.id().and_then(|id| Pid::from_raw(id as i32)).context("A new process has no id")?;
    keepers.insert(pid, owner);
    tokio::spawn(async move {
        let clean = keeper.wait().await.is_ok_and(|status| status.success());
        let _owner = KEEPERS.lock().remove(&pid);
        if !clean {
            tokio::task::spawn_blocking(end_orphans);
        }
    });
    Ok((Link::new(ours)?, pid))
}

fn end_orphans() {
    for _ in 0..100 {
        let keepers = KEEPERS.lock();
        let orphans = os::descendants(rustix::process::getpid(), |pid| !keepers.contains_key(&pid));
        if orphans.is_empty() {
            return;
        }
        for pid in orphans {
            rustix::process::kill_process(pid, Signal::KILL).ok();
            rustix::process::waitpid(Some(pid), WaitOptions::NOHANG).ok();
        }
        drop(keepers);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

pub fn ancestry(pid: Pid) -> Ancestry {
    // An ancestor that exits in mid-walk hands its children to another, so the walk starts again.
    (0..8).find_map(|_| trace(pid)).unwrap_or(Ancestry::Doubtful)
}

fn trace(start: Pid) -> Option<Ancestry> {
    let (mut child, mut parent) = (start, os::parent_of(start)?);
    while let Some(pid) = Pid::from_raw(parent) {
        if let Some(owner) = KEEPERS.lock().get(&pid) {
            return Some(Ancestry::Kept(owner.clone()));
        }
        if pid == rustix::process::getpid() {
            return Some(Ancestry::Doubtful);
        }
        match os::parent_of(pid) {
            Some(grandparent) => (child, parent) = (pid, grandparent),
            // Still the parent, so it has not exited: it is another user's, and hidden.
            None if os::parent_of(child) == Some(parent) => break,
            None => return None,
        }
    }
    Some(Ancestry::Unrelated)
}
