//! Finding a workspace's files of secrets, without a walk of the tree for each step or prompt.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use ignore::WalkBuilder;
use parking_lot::Mutex;

use super::classify::is_secret_name;
use super::{Secrets, is_secret_file};
use crate::workspace::{Workspace, paths};

/// Other people's code, and build output. Their keys are test data.
const SKIPPED: &[&str] = &[".git", "node_modules", "target", ".venv", "venv", "__pycache__", ".cache"];
const MAX_ENTRIES: usize = 500_000;
/// A scan is made again once it is this many times older than it took to make.
const REST_FACTOR: u32 = 200;

struct Scan {
    files: Vec<PathBuf>,
    stale_at: Instant,
}

type Slot = Arc<Mutex<Option<Scan>>>;

static SCANS: LazyLock<Mutex<HashMap<PathBuf, Slot>>> = LazyLock::new(Mutex::default);

/// The files of secrets of one workspace.
pub struct SecretFiles<'a>(pub &'a Workspace);

impl SecretFiles<'_> {
    /// Learns those between the root and the client's folder, which is cheap enough for every prompt.
    pub fn learn_near(&self, secrets: &Secrets) {
        self.0.origin.iter().for_each(|origin| SecretFiles(origin).learn_near(secrets));
        for folder in self.0.folders_down_to(&self.0.cwd) {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            entries
                .map(|entry| entry.path())
                .filter(|path| is_secret_file(path))
                .for_each(|path| secrets.learn_file(&path));
        }
    }

    /// Learns those that a command names or is likely to load, which is cheap enough for every step.
    pub fn learn_for_command(&self, command: &str, secrets: &Secrets) {
        self.named_in(command).chain(self.named_in(".env .env.local")).for_each(|file| secrets.learn_file(&file));
    }

    /// Those that some word of a command names.
    pub fn named_in(&self, command: &str) -> impl Iterator<Item = PathBuf> {
        let words = command.split(|c: char| c.is_whitespace() || "'\"`=:;,|&<>()".contains(c));
        let named = words.filter(|word| is_secret_name(Path::new(word))).map(|word| self.0.cwd.join(word));
        named.filter(|file| file.is_file())
    }

    /// Learns those anywhere in the workspace. It blocks for the first scan of a tree; later ones are made
    /// in the background.
    pub fn learn_all(&self, secrets: &Secrets) {
        self.0.origin.iter().for_each(|origin| SecretFiles(origin).learn_all(secrets));
        let root = self.0.root.clone();
        let slot = {
            let mut scans = SCANS.lock();
            if scans.len() > 64 {
                scans.clear();
            }
            scans.entry(root.clone()).or_default().clone()
        };
        let mut guard = slot.lock();
        let known = guard.get_or_insert_with(|| scan(&root));
        known.files.iter().for_each(|file| secrets.learn_file(file));
        if known.stale_at < Instant::now() {
            known.stale_at = Instant::now() + Duration::from_secs(60);
            let slot = slot.clone();
            tokio::task::spawn_blocking(move || {
                let fresh = scan(&root);
                *slot.lock() = Some(fresh);
            });
        }
    }
}

fn scan(root: &Path) -> Scan {
    let started = Instant::now();
    let (files, _) = walk(root, SKIPPED);
    Scan { files, stale_at: Instant::now() + started.elapsed() * REST_FACTOR }
}

/// The files of secrets below a folder as it is now, or nothing if it is too large to tell.
pub fn secret_files_under(dir: &Path) -> Option<Vec<PathBuf>> {
    let (files, complete) = walk(dir, &[".git"]);
    complete.then_some(files)
}

/// Ignore files do not count here: secrets are just what they list.
fn walk(dir: &Path, skipped: &'static [&str]) -> (Vec<PathBuf>, bool) {
    if paths::is_vast(dir) {
        return (Vec::new(), false);
    }
    let mut walker = WalkBuilder::new(dir);
    walker.standard_filters(false).filter_entry(|entry| !skipped.iter().any(|name| entry.file_name() == *name));
    let mut entries = walker.build().flatten();
    let files = entries.by_ref().take(MAX_ENTRIES).map(|entry| entry.into_path()).filter(|path| is_secret_file(path));
    (files.collect(), entries.next().is_none())
}
