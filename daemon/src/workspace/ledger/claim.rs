//! Writes that Lens itself makes, or that an editor reports. No command is blamed for them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use lens_protocol::{Change, Recorded, Version};

use super::{Ledger, Tracked, look_at, skipped};

impl Ledger {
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

    /// Brings up to date the workspaces in which a command could be blamed for these paths.
    fn settle(&self, paths: &HashSet<PathBuf>) {
        let all: Vec<Arc<Tracked>> = self.tracked.lock().values().map(|(tracked, _)| tracked.clone()).collect();
        for tracked in all.iter().filter(|tracked| paths.iter().any(|path| path.starts_with(&tracked.root))) {
            let git = tracked.commands.lock().first().map(|command| command.git.clone());
            git.map(|git| self.refresh(tracked, &git, |_| ()));
        }
    }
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
