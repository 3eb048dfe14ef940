//! A workspace as it was last seen, with the content of each file either copied or known to be in git.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::Metadata;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use lens_protocol::{Change, Home, Version};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::contents::{Contents, id_of};
use super::objects::Index;
use super::watcher::Watcher;
use crate::stamp::Stamp;
use crate::workspace::git_command::Git;
use crate::workspace::{files, walk};

const MAX_ENTRIES: usize = 400_000;
/// When this many files change at once, git has probably done it, and has their contents.
const MANY_FILES: usize = 64;
/// File times come from a clock that lags the true one by up to this.
const CLOCK_LAG: Duration = Duration::from_millis(20);

struct Entry {
    version: Version,
    stamp: Stamp,
    /// An equal stamp proves an equal content.
    is_settled: bool,
}

/// A difference from the last look.
pub struct Difference {
    pub change: Change,
    /// It is new here but was made earlier, so it was ignored or elsewhere, and removing it would be no undo.
    pub is_older: bool,
}

pub struct Tree {
    root: PathBuf,
    home: Home,
    entries: BTreeMap<PathBuf, Entry>,
    /// Files that can be written through another name, which raises no event.
    hard_linked: BTreeSet<PathBuf>,
    in_git: HashSet<String>,
    watcher: Watcher,
    looked: SystemTime,
    /// The sum of a hash of each file's name and version.
    sum: u128,
}

/// What is at a path now, and its content. A file that is too large or unreadable has a version with none.
pub fn look_at(path: &Path) -> Option<(Version, Option<Vec<u8>>)> {
    let mut version = Version { mode: path.symlink_metadata().ok()?.mode(), content: None };
    let bytes = match version.kind() {
        Version::FILE => files::read(path).ok().flatten(),
        Version::LINK => {
            version.mode = Version::LINK;
            path.read_link().ok().map(|target| target.into_os_string().into_vec())
        }
        Version::FOLDER => None,
        _ => return None,
    };
    version.content = bytes.as_deref().map(id_of);
    Some((version, bytes))
}

impl Tree {
    /// Returns once every content that git lacks is safely copied, as far as there is room.
    pub fn scan(root: &Path, home: &Home, git: &Git, contents: &Contents) -> Result<Self> {
        let index = Index::read(root, git);
        let mut tree = Self {
            root: root.to_owned(),
            home: home.clone(),
            entries: BTreeMap::new(),
            hard_linked: BTreeSet::new(),
            in_git: index.contents,
            watcher: Watcher::new(root),
            looked: SystemTime::now(),
            sum: 0,
        };
        let mut paths = BTreeSet::new();
        tree.list(root, None, &mut paths)?;
        for tracked in
            index.paths.into_iter().filter(|tracked| !tracked.starts_with(home.path()) || root.starts_with(home.path()))
        {
            let unlisted = tracked.ancestors().take_while(|path| *path != root && !paths.contains(*path));
            for path in unlisted.map(Path::to_owned).collect::<Vec<_>>() {
                tree.watcher.watch(&path);
                paths.insert(path);
            }
        }
        for batch in paths.into_iter().collect::<Vec<_>>().chunks(8192) {
            tree.update(batch.iter().map(|path| (path.clone(), true)).collect(), contents)?;
        }
        Ok(tree)
    }

    /// Adds what is below `folder` and not ignored, and watches each folder among it.
    fn list(&mut self, folder: &Path, depth: Option<usize>, paths: &mut BTreeSet<PathBuf>) -> Result<()> {
        let mut pending = vec![];
        self.watcher.watch(folder);
        for entry in walk::walker(folder, &self.home).max_depth(depth).build().flatten().skip(1) {
            if depth.is_none() && entry.file_type().is_some_and(|kind| kind.is_dir()) {
                self.watcher.watch(entry.path());
                pending.push(entry.path().to_owned());
            }
            paths.insert(entry.into_path());
            ensure!(paths.len() <= MAX_ENTRIES, "it has over {MAX_ENTRIES} files that are not ignored");
        }
        // The walk opens a folder before it can be watched. One that has just changed is listed once more.
        let is_fresh = |folder: &PathBuf| {
            folder.metadata().and_then(|it| it.modified()).is_ok_and(|at| at + CLOCK_LAG >= self.looked)
        };
        for folder in pending.into_iter().filter(is_fresh) {
            paths.extend(
                walk::walker(&folder, &self.home).max_depth(Some(1)).build().flatten().map(|entry| entry.into_path()),
            );
        }
        Ok(())
    }

    fn known_below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.entries.range(path.to_owned()..).map(|(known, _)| known).take_while(move |known| known.starts_with(path))
    }

    /// Brings the tree up to date. With a watcher, it costs nothing if nothing has happened.
    pub fn refresh(&mut self, git: &Git, contents: &Contents) -> Result<Vec<Difference>> {
        let started = SystemTime::now();
        let mut dirty = self.watcher.dirty().unwrap_or_else(|| BTreeSet::from([self.root.clone()]));
        dirty.retain(|path| path.file_name().is_some_and(|name| name != ".git"));
        let is_ignore_file = |path: &&PathBuf| path.ends_with(".gitignore") || path.ends_with(".ignore");
        let reruled: Vec<PathBuf> =
            dirty.iter().filter(is_ignore_file).filter_map(|file| file.parent().map(Path::to_owned)).collect();

        // Only a listing of its folder says whether a new name is ignored.
        let (mut listed, mut paths) = (BTreeSet::new(), self.hard_linked.clone());
        let unknown = dirty
            .iter()
            .filter(|path| !self.entries.contains_key(*path) && **path != self.root && path.symlink_metadata().is_ok());
        let folders: BTreeSet<&Path> = unknown.filter_map(|path| path.parent()).collect();
        for folder in folders
            .into_iter()
            .filter(|folder| *folder == self.root || self.entries.contains_key(*folder))
            .collect::<Vec<_>>()
        {
            self.list(folder, Some(1), &mut listed)?;
        }
        let counts =
            |path: &&PathBuf| **path == self.root || self.entries.contains_key(*path) || listed.contains(*path);
        let mut starts: Vec<PathBuf> = dirty.iter().chain(&reruled).filter(counts).cloned().collect();
        starts.sort();
        starts.dedup_by(|later, earlier| later.starts_with(earlier));
        for start in starts {
            paths.extend(self.known_below(&start).cloned());
            if start.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                self.list(&start, None, &mut paths)?;
            }
            paths.extend(Some(start).filter(|start| *start != self.root));
        }

        let suspects = self.suspects(paths, &dirty);
        if suspects.iter().filter(|(_, exists)| *exists).count() > MANY_FILES && !self.in_git.is_empty() {
            self.in_git = Index::read(&self.root, git).contents;
        }
        let differences = self.update(suspects, contents)?;
        self.looked = started;
        Ok(differences)
    }

    /// The paths that have to be read again, each with whether anything is there.
    fn suspects(&self, paths: BTreeSet<PathBuf>, dirty: &BTreeSet<PathBuf>) -> Vec<(PathBuf, bool)> {
        // What was below a folder is gone if a link has taken the folder's place, wherever that link leads.
        let mut no_folder: Option<PathBuf> = None;
        let suspect = |path: PathBuf| {
            let is_cut_off = no_folder.as_ref().is_some_and(|above| path.starts_with(above));
            let metadata = path.symlink_metadata().ok().filter(|_| !is_cut_off);
            if !is_cut_off && !metadata.as_ref().is_some_and(Metadata::is_dir) {
                no_folder = Some(path.clone());
            }
            let known = self.entries.get(&path).filter(|known| known.is_settled && !dirty.contains(&path));
            let is_same = known.zip(metadata.as_ref()).is_some_and(|(known, now)| known.stamp == Stamp::of(now));
            // A file that can no longer be reached is not thereby gone.
            let is_hidden = metadata.is_none()
                && path.try_exists().is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied);
            (!is_same && !is_hidden).then_some((path, metadata.is_some()))
        };
        paths.into_iter().filter_map(suspect).collect()
    }

    fn update(&mut self, paths: Vec<(PathBuf, bool)>, contents: &Contents) -> Result<Vec<Difference>> {
        let copied = Mutex::new(Vec::new());
        let read = |(path, exists): &(PathBuf, bool)| {
            let metadata = path.symlink_metadata().ok().filter(|_| *exists)?;
            let (version, bytes) = look_at(path)?;
            if let Some((id, bytes)) = version.content.as_ref().zip(bytes).filter(|(id, _)| !self.in_git.contains(*id))
            {
                // One that is not copied is reported if it ever changes.
                let is_new = contents.has_room_for(bytes.len()) && contents.put(id, &bytes).unwrap_or(false);
                copied.lock().extend(is_new.then(|| id.clone()));
            }
            Some((version, metadata))
        };
        let found = in_parallel(&paths, read);
        contents.flush(&copied.into_inner())?;

        let inodes_before: HashSet<u64> =
            paths.iter().filter_map(|(path, _)| Some(self.entries.get(path)?.stamp.inode)).collect();
        let (mut differences, read_at) = (Vec::new(), SystemTime::now());
        for ((path, _), now) in paths.into_iter().zip(found) {
            let before = self.entries.remove(&path);
            self.hard_linked.remove(&path);
            self.sum = self.sum.wrapping_sub(before.as_ref().map_or(0, |entry| self.share(&path, entry)));
            let mut is_older = false;
            if let Some((version, metadata)) = now {
                let stamp = Stamp::of(&metadata);
                let is_linked = metadata.is_file() && metadata.nlink() > 1;
                let is_moved = is_linked || inodes_before.contains(&metadata.ino());
                is_older = before.is_none()
                    && !is_moved
                    && metadata.created().unwrap_or(stamp.changed()) + CLOCK_LAG < self.looked;
                let entry = Entry { version, stamp, is_settled: stamp.is_settled(read_at) };
                self.hard_linked.extend(is_linked.then(|| path.clone()));
                self.sum = self.sum.wrapping_add(self.share(&path, &entry));
                self.entries.insert(path.clone(), entry);
            }
            let after = self.entries.get(&path);
            if before.as_ref().map(Entry::identity) != after.map(Entry::identity) {
                let (before, after) = (before.map(|entry| entry.version), after.map(|entry| entry.version.clone()));
                differences.push(Difference { change: Change { path, before, after, seen: true }, is_older });
            }
        }
        Ok(differences)
    }

    fn share(&self, path: &Path, entry: &Entry) -> u128 {
        let Version { mode, content } = &entry.version;
        if entry.version.kind() == Version::FOLDER {
            return 0;
        }
        let name = path.strip_prefix(&self.root).unwrap_or(path).as_os_str().as_encoded_bytes();
        let content = content.clone().unwrap_or_else(|| format!("{:?}", (entry.stamp.size, entry.stamp.ctime)));
        let hash = Sha256::new().chain_update(name).chain_update(format!("\0{mode}\0{content}")).finalize();
        hash[..16].iter().fold(0, |sum, &byte| sum << 8 | u128::from(byte))
    }

    /// Equal for equal names, modes and contents, as of the last refresh.
    pub fn fingerprint(&self) -> String {
        format!("{:032x}", self.sum)
    }

    /// The contents that must stay, since they are what the next change would be undone to.
    pub fn copied(&self) -> impl Iterator<Item = &String> {
        self.entries.values().filter_map(|entry| entry.version.content.as_ref()).filter(|id| !self.in_git.contains(*id))
    }
}

impl Entry {
    /// For a file whose content is not known, the stamp has to do.
    fn identity(&self) -> (&Version, Option<Stamp>) {
        (&self.version, (self.version.kind() == Version::FILE && self.version.content.is_none()).then_some(self.stamp))
    }
}

fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    const WORTH_A_THREAD: usize = 256;
    if items.len() < 2 * WORTH_A_THREAD {
        return items.iter().map(work).collect();
    }
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    std::thread::scope(|scope| {
        let parts = items.chunks(items.len().div_ceil(threads).max(WORTH_A_THREAD));
        let running: Vec<_> = parts.map(|part| scope.spawn(|| part.iter().map(&work).collect::<Vec<R>>())).collect();
        running
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
