//! Who changed which file. A tool's write is claimed, and so is exact. A command is watched, and gets
//! what changes meanwhile that nobody else claims. All of it blocks.

mod claim;
mod command;
mod contents;
mod merge;
mod objects;
mod restore;
mod tree;
mod watcher;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use lens_protocol::{Change, Home, Recorded, Skipped, World};
use parking_lot::Mutex;

pub use self::claim::{Claim, Write};
pub use self::command::Watch;
use self::contents::Contents;
pub use self::contents::id_of;
pub use self::merge::{GONE, Loaded, NetChange, merge};
pub use self::restore::Restoration;
use self::tree::{Tree, look_at};
use super::git_command::Git;
use super::paths;

pub const DEFAULT_CAP_MB: u64 = 2048;
const IDLE_LIFE: Duration = Duration::from_secs(900);
const MAX_IDLE_TREES: usize = 8;

pub struct Ledger {
    home: Home,
    contents: Contents,
    /// By root, each with when it was last used.
    tracked: Mutex<HashMap<PathBuf, (Arc<Tracked>, Instant)>>,
    /// The paths that Lens itself is writing just now.
    claimed: Mutex<HashMap<u64, HashSet<PathBuf>>>,
    serial: AtomicU64,
}

struct Tracked {
    root: PathBuf,
    tree: Mutex<Option<Tree>>,
    /// The commands that are running there, the oldest first.
    commands: Mutex<Vec<Command>>,
}

struct Command {
    serial: u64,
    text: String,
    git: Arc<Git>,
    seen: Recorded,
}

impl Ledger {
    pub fn new(home: &Home) -> Self {
        let contents = Contents::new(home, DEFAULT_CAP_MB << 20);
        Self {
            home: home.clone(),
            contents,
            tracked: Mutex::default(),
            claimed: Mutex::default(),
            serial: AtomicU64::new(0),
        }
    }

    pub fn set_cap_mb(&self, cap: Option<u64>) {
        self.contents.set_cap(cap.unwrap_or(DEFAULT_CAP_MB).saturating_mul(1 << 20));
    }

    fn tracked(&self, root: &Path) -> Result<Arc<Tracked>> {
        ensure!(!paths::is_vast(root), "it is the whole home folder or more");
        let mut all = self.tracked.lock();
        let new = || {
            (
                Arc::new(Tracked { root: root.to_owned(), tree: Mutex::default(), commands: Mutex::default() }),
                Instant::now(),
            )
        };
        let (tracked, used) = all.entry(root.to_owned()).or_insert_with(new);
        *used = Instant::now();
        Ok(tracked.clone())
    }

    /// Looks at a workspace, gives each difference to the command that it is most likely from, and then,
    /// before anything else can look, does `then`.
    fn refresh<T>(&self, tracked: &Tracked, git: &Git, then: impl FnOnce(&Tree) -> T) -> Result<T> {
        let mut slot = tracked.tree.lock();
        // A tree that failed half way may have missed something, so it is not put back.
        let (tree, differences) = match slot.take() {
            Some(mut tree) => tree.refresh(git, &self.contents).map(|differences| (tree, differences))?,
            None => (Tree::scan(&tracked.root, &self.home, git, &self.contents)?, Vec::new()),
        };
        {
            let (claimed, mut commands) = (self.claimed.lock(), tracked.commands.lock());
            for found in differences
                .into_iter()
                .filter(|found| !claimed.values().any(|paths| paths.contains(&found.change.path)))
            {
                let name = found.change.path.file_name().unwrap_or_default().to_string_lossy();
                let author = commands
                    .iter()
                    .rposition(|command| command.text.contains(&*name))
                    .or(commands.len().checked_sub(1));
                let Some(seen) = author.map(|author| &mut commands[author].seen) else { break };
                match found.is_older {
                    true if found.change.is_of_folder() => {}
                    true => seen
                        .unrecorded
                        .push(skipped(&found.change.path, "it was there before, but ignored or elsewhere")),
                    false => seen.changes.push(found.change),
                }
            }
        }
        Ok(then(slot.insert(tree)))
    }

    /// Names the content of a workspace's files, less those that are ignored. After the first time, it
    /// costs only as much as has changed.
    pub fn fingerprint(&self, root: &Path, world: &World) -> Result<String> {
        self.refresh(&*self.tracked(root)?, &Git::new(root, world), Tree::fingerprint)
    }

    /// Whether a fingerprint would need no first scan.
    pub fn is_watching(&self, root: &Path) -> bool {
        self.tracked.lock().contains_key(root)
    }

    fn next_serial(&self) -> u64 {
        self.serial.fetch_add(1, Ordering::Relaxed)
    }

    pub fn needs_clean_up(&self) -> bool {
        self.contents.needs_clean_up()
    }

    /// Forgets the workspaces that nothing has used for a while, or with `all`, is using now. Says whether
    /// there were any.
    pub fn forget_idle(&self, all: bool) -> bool {
        let mut tracked = self.tracked.lock();
        let (before, mut ages): (usize, Vec<Duration>) =
            (tracked.len(), tracked.values().map(|(_, used)| used.elapsed()).collect());
        ages.sort_unstable();
        let limit =
            if all { Duration::ZERO } else { ages.get(MAX_IDLE_TREES).map_or(IDLE_LIFE, |age| IDLE_LIFE.min(*age)) };
        tracked.retain(|_, (tracked, used)| Arc::strong_count(tracked) > 1 || used.elapsed() < limit);
        tracked.len() < before
    }

    /// Removes `unwanted` and whatever is stale, unless it is `referred` to; and makes room if need be.
    pub fn clean_up(&self, referred: &HashSet<String>, unwanted: &[String]) {
        let all: Vec<Arc<Tracked>> = self.tracked.lock().values().map(|(tracked, _)| tracked.clone()).collect();
        let mut pinned = HashSet::new();
        for tracked in all {
            pinned.extend(tracked.tree.lock().iter().flat_map(Tree::copied).cloned());
            pinned.extend(
                tracked
                    .commands
                    .lock()
                    .iter()
                    .flat_map(|command| content_ids(&command.seen.changes))
                    .map(str::to_owned),
            );
        }
        unwanted
            .iter()
            .filter(|id| !referred.contains(*id) && !pinned.contains(*id))
            .for_each(|id| self.contents.remove(id));
        self.contents.clean_up(referred, &pinned);
    }
}

pub fn content_ids(changes: &[Change]) -> impl Iterator<Item = &str> {
    changes
        .iter()
        .flat_map(|change| change.before.iter().chain(&change.after))
        .filter_map(|version| version.content.as_deref())
}

fn skipped(path: &Path, reason: &str) -> Skipped {
    Skipped { path: path.to_string_lossy().into_owned().into(), reason: reason.to_owned() }
}
