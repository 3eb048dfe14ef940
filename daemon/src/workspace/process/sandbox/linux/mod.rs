//! The sandbox on Linux, set up so that a step pays nothing for it.
//!
//! Once for a session, a process makes the namespaces that its commands share: the [`Enclosure`]. Once for a
//! keeper, that keeper joins them, builds its own view of the files, and gives up its rights for good.
//! Commands simply inherit all that.

mod guards;
mod mounts;
mod namespaces;
mod restrict;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use lens_protocol::create_private_dir;
use rustix::process::{Pid, RawPid, Signal};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use self::guards::StandIns;
use super::super::link::Link;
use super::super::{Spec, kin, os};
use super::Confinement;
use super::layout::Layout;

/// These fail outright without a cache, so one that does not exist yet is kept in the temp folder.
const NEEDED_CACHES: &[(&str, &str)] = &[("GOCACHE", ".cache/go-build"), ("UV_CACHE_DIR", ".cache/uv")];

/// Made on first use. It lasts until this is dropped.
#[derive(Default)]
pub struct Enclosure(Mutex<Option<Holder>>);

struct Holder {
    link: Link,
    pid: Pid,
    temp: PathBuf,
}

impl std::fmt::Debug for Enclosure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Enclosure")
    }
}

#[derive(Serialize, Deserialize)]
enum Order {
    Hold { temp: PathBuf },
    Join { holder: RawPid, temp: PathBuf, layout: Layout, needed: Vec<PathBuf> },
}

/// What to tell a new keeper, and the command to give it.
pub async fn keeper_for<'a>(spec: &'a Spec, confinement: &Confinement) -> Result<(Option<String>, Cow<'a, Spec>)> {
    let reach = &confinement.reach;
    let layout = Layout::of(reach, &spec.env)?;
    let mut slot = confinement.enclosure.0.lock().await;
    let holder = match slot.take().and_then(|mut holder| holder.link.is_open().then_some(holder)) {
        Some(holder) => slot.insert(holder),
        None => {
            let temp = reach.scratch.join(format!("tmp-{:08x}", fastrand::u32(..)));
            create_private_dir(&temp).with_context(|| format!("Cannot create {}", temp.display()))?;
            let order = serde_json::to_string(&Order::Hold { temp: temp.clone() })?;
            let (link, pid) = kin::start_keeper(Arc::new(()), spec, Some(order)).await?;
            slot.insert(Holder { link, pid, temp })
        }
    };
    let programs = spec.env.get("PATH").into_iter().flat_map(|path| path.split(':')).map(PathBuf::from);
    let needed = programs.filter(|folder| folder.is_absolute()).chain(reach.user_home.clone()).collect();
    let order = Order::Join { holder: holder.pid.as_raw_pid(), temp: holder.temp.clone(), layout, needed };
    Ok((Some(serde_json::to_string(&order)?), Cow::Borrowed(spec)))
}

/// A confined keeper's knowledge of its own confinement.
pub struct Cell {
    layout: Layout,
    /// The guarded and hidden paths that had a mount put on them.
    mounted: Vec<PathBuf>,
}

fn covered(layout: &Layout) -> impl Iterator<Item = &PathBuf> {
    layout.guarded.iter().map(|(path, _)| path).chain(&layout.hidden)
}

impl Cell {
    /// A file that is replaced from outside, as `git config` does it, loses its mount, and a new one has none.
    pub fn is_intact(&self) -> bool {
        covered(&self.layout).all(|path| mounts::is_mount(path).unwrap_or_else(|| !self.mounted.contains(path)))
    }

    pub fn tidy(&self) {
        guards::remove_forbidden(&self.layout);
    }

    pub fn adapt(&self, spec: &mut Spec) {
        spec.env.insert("TMPDIR".to_owned(), "/tmp".to_owned());
        for (name, usual) in NEEDED_CACHES {
            let is_moved = spec.env.contains_key(*name);
            if !is_moved && !self.layout.writable.iter().any(|cache| cache.ends_with(usual)) {
                spec.env.insert((*name).to_owned(), format!("/tmp/{usual}"));
            }
        }
    }
}

/// Carries out an order, in a process that has only one thread. It returns only in a confined keeper.
pub fn enter(order: &str) -> Result<Cell> {
    match serde_json::from_str(order)? {
        Order::Hold { temp } => {
            let held = namespaces::hold();
            std::fs::remove_dir_all(temp).ok();
            held.map(|()| std::process::exit(0))
        }
        Order::Join { holder, temp, layout, needed } => {
            join(Pid::from_raw(holder).context("The sandbox has no process")?, &temp, layout, &needed)
        }
    }
}

fn join(holder: Pid, temp: &Path, layout: Layout, needed: &[PathBuf]) -> Result<Cell> {
    let (sockets, stand_ins) = (mounts::bound_sockets(), StandIns::make(&layout));
    namespaces::join(holder)?;
    // Only a child can be in the new process namespace. Its parent stays outside, to clear up.
    if let Some(keeper) = namespaces::fork()? {
        if !namespaces::succeeds(keeper) {
            end_orphans(holder);
        }
        guards::remove_forbidden(&layout);
        drop(stand_ins);
        std::process::exit(0);
    }
    let empty = stand_ins.leave_to_parent();
    mounts::build(&layout, temp, needed, &empty, &sockets).context("Cannot set up the sandbox's view of the files")?;
    restrict::this_process(&layout)?;
    let mounted = covered(&layout).filter(|path| mounts::is_mount(path).is_some()).cloned().collect();
    Ok(Cell { layout, mounted })
}

/// What a killed keeper kept has fallen to the namespace's first process, which is the holder's child.
fn end_orphans(holder: Pid) {
    for _ in 0..100 {
        let mut orphans = os::descendants(holder, |_| true);
        orphans.retain(|pid| os::parent_of(*pid) != Some(holder.as_raw_pid()));
        if orphans.is_empty() {
            return;
        }
        orphans.into_iter().for_each(|pid| _ = rustix::process::kill_process(pid, Signal::KILL));
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
