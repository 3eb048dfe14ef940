//! Who changed which file. A tool's write is claimed, and so is exact. A command is watched, and gets
//! what changes meanwhile that nobody else claims. All of it blocks.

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

use anyhow::{Context, Result, ensure};
use lens_protocol::{Change, Home, Recorded, Skipped, Version, World};
use parking_lot::Mutex;

use self::contents::Contents;
pub use self::contents::id_of;
pub use self::merge::{Loaded, NetChange, merge};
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

    /// Starts to watch for what a command changes. It returns once all that it could overwrite is saved.
    pub fn watch(self: &Arc<Self>, root: &Path, world: &World, command: &str) -> Result<Watch> {
        let (tracked, git, serial) = (self.tracked(root)?, Arc::new(Git::new(root, world)), self.next_serial());
        let command = Command { serial, text: command.to_owned(), git: git.clone(), seen: Recorded::default() };
        self.refresh(&tracked, &git, |_| tracked.commands.lock().push(command))?;
        Ok(Watch { ledger: self.clone(), head: objects::head(root), tracked, git, serial })
    }

    fn next_serial(&self) -> u64 {
        self.serial.fetch_add(1, Ordering::Relaxed)
    }

    /// Brings up to date the workspaces in which a command could be blamed for these paths.
    fn settle(&self, paths: &HashSet<PathBuf>) {
        let all: Vec<Arc<Tracked>> = self.tracked.lock().values().map(|(tracked, _)| tracked.clone()).collect();
        for tracked in all.iter().filter(|tracked| paths.iter().any(|path| path.starts_with(&tracked.root))) {
            let git = tracked.commands.lock().first().map(|command| command.git.clone());
            git.map(|git| self.refresh(tracked, &git, |_| ()));
        }
    }

    /// Until the claim is dropped, no command is blamed for these paths.
    pub fn claim(self: &Arc<Self>, paths: HashSet<PathBuf>) -> Claim {
        self.settle(&paths);
        self.claim_late(paths)
    }

    /// For a write that has been made already: also covers whatever has happened to them and not been seen yet.
    pub fn claim_late(self: &Arc<Self>, paths: HashSet<PathBuf>) -> Claim {
        let serial = self.next_serial();
        self.claimed.lock().insert(serial, paths);
        Claim { ledger: self.clone(), serial }
    }

    /// Saves what a tool is about to overwrite or remove.
    pub fn before_write(self: &Arc<Self>, path: &Path) -> Result<Write> {
        let new_folders = path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned);
        let mut paths: Vec<PathBuf> = std::iter::once(path.to_owned()).chain(new_folders).collect();
        paths.reverse();
        let claim = self.claim(paths.iter().cloned().collect());
        let before = look_at(path)
            .map(|(version, bytes)| bytes.map(|bytes| self.contents.save(&bytes)).transpose().map(|_| version));
        Ok(Write {
            claim,
            paths,
            before: before.transpose().context("Cannot save the file's present content for undo")?,
        })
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

pub struct Claim {
    ledger: Arc<Ledger>,
    serial: u64,
}

impl Claim {
    pub fn release(self) {
        let paths = self.ledger.claimed.lock().get(&self.serial).cloned();
        self.ledger.settle(&paths.unwrap_or_default());
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.ledger.claimed.lock().remove(&self.serial);
    }
}

/// A tool's write, in progress.
pub struct Write {
    claim: Claim,
    /// The folders that it will make, then the file.
    paths: Vec<PathBuf>,
    before: Option<Version>,
}

impl Write {
    /// `written`: the very bytes, if it wrote any. The file may have changed again already.
    pub fn finish(self, written: Option<&[u8]>) -> Recorded {
        let (mut recorded, file) = (Recorded::default(), self.paths.last().cloned());
        for path in self.paths {
            let (is_file, mut after) = (Some(&path) == file.as_ref(), look_at(&path).map(|(version, _)| version));
            match written.filter(|_| is_file).map(|bytes| self.claim.ledger.contents.save(bytes)) {
                Some(Ok(id)) => {
                    after =
                        Some(Version { mode: after.map_or(Version::FILE | 0o644, |now| now.mode), content: Some(id) })
                }
                Some(Err(error)) => {
                    recorded.unrecorded.push(skipped(&path, &format!("its new content could not be saved ({error})")));
                    continue;
                }
                None => {}
            }
            let before = self.before.clone().filter(|_| is_file);
            recorded.changes.extend((before != after).then_some(Change { path, before, after, seen: false }));
        }
        self.claim.release();
        recorded
    }
}

/// A command, in progress.
pub struct Watch {
    ledger: Arc<Ledger>,
    tracked: Arc<Tracked>,
    git: Arc<Git>,
    serial: u64,
    head: Option<String>,
}

impl Watch {
    fn leave(&self) -> Recorded {
        let mut commands = self.tracked.commands.lock();
        commands
            .extract_if(.., |command| command.serial == self.serial)
            .next()
            .map(|command| command.seen)
            .unwrap_or_default()
    }

    pub fn finish(self) -> Result<Recorded> {
        let (root, contents) = (&self.tracked.root, &self.ledger.contents);
        let Recorded { changes, mut unrecorded } = self.ledger.refresh(&self.tracked, &self.git, |_| self.leave())?;
        let moved = (!changes.is_empty()).then(|| self.head.as_ref().zip(objects::head(root))).flatten();
        let by_head =
            moved.filter(|(from, to)| *from != to).map(|(from, to)| objects::paths_between(root, from, &to, &self.git));
        let by_head: HashSet<&Path> = by_head.iter().flatten().flat_map(|path| path.ancestors()).collect();
        let (left_to_git, mut changes): (Vec<Change>, Vec<Change>) =
            changes.into_iter().partition(|change| by_head.contains(&*change.path));
        let left_to_git = left_to_git.iter().filter(|change| !change.is_of_folder());
        unrecorded
            .extend(left_to_git.map(|change| skipped(&change.path, "the command moved HEAD, so git can take it back")));

        let only_in_git: Vec<&str> = content_ids(&changes).filter(|id| !contents.has(id)).collect();
        if !only_in_git.is_empty() {
            objects::copy_out(&only_in_git, &self.git, contents).ok();
        }
        changes.retain(|change| {
            let is_kept = |version: &Version| {
                version.kind() == Version::FOLDER || version.content.as_ref().is_some_and(|id| contents.has(id))
            };
            let problem = match change.before.iter().chain(&change.after).all(is_kept) {
                false => Some("it is over 64 MB or unreadable, or the ledger had no room for it"),
                true => change.path.to_str().is_none().then_some("its name is not UTF-8"),
            };
            unrecorded.extend(problem.map(|problem| skipped(&change.path, problem)));
            problem.is_none()
        });
        Ok(Recorded { changes, unrecorded })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.leave();
    }
}
