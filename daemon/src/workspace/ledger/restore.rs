//! Putting files back. The steps are worked out and saved first, and each may be taken twice, so a restore
//! that is cut short can be finished.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use lens_protocol::{Change, Skipped, Version};

use super::merge::{GONE, Loaded, by_path, merge};
use super::{Ledger, look_at, skipped};
use crate::workspace::files::{self, Replacement};
use crate::workspace::paths;

/// The usual umask, for a folder that has to be made again and whose own mode is not on record.
const UMASK: u32 = 0o022;

#[derive(Default)]
pub struct Restoration {
    /// From each file as it is now to what it is to be.
    pub steps: Vec<Change>,
    pub skipped: Vec<Skipped>,
}

fn kind(version: Option<&Version>) -> Option<u32> {
    version.map(Version::kind)
}

fn is_full_disk(error: &anyhow::Error) -> bool {
    use std::io::ErrorKind::{QuotaExceeded, StorageFull};
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|io| matches!(io.kind(), StorageFull | QuotaExceeded))
}

impl Ledger {
    /// What is at a path now.
    pub fn read(&self, path: &Path) -> Result<Option<Loaded>, &'static str> {
        match look_at(path) {
            Some((version, None)) if version.kind() != Version::FOLDER => Err("it is now too large or unreadable"),
            found => Ok(found.map(|(version, bytes)| Loaded { mode: version.mode, bytes: bytes.unwrap_or_default() })),
        }
    }

    /// Stores a content that is not on any file yet.
    pub fn keep(&self, loaded: Option<&Loaded>) -> Result<Option<Version>> {
        let keep = |loaded: &Loaded| {
            let content = (loaded.kind() != Version::FOLDER).then(|| self.contents.save(&loaded.bytes)).transpose();
            Ok(Version {
                mode: loaded.mode,
                content: content.context("Cannot save to the ledger. Free some disk space")?,
            })
        };
        loaded.map(keep).transpose()
    }

    /// Works out how to take back `changes`, the last first, while keeping all that has happened since.
    pub fn plan_reversal(&self, changes: &[Change]) -> Result<Restoration> {
        let mut plan = Restoration::default();
        let grouped = by_path(changes);
        for (&path, changes) in &grouped {
            // If a link has replaced a folder above it, the file is not whatever the link leads to.
            let behind_link = path.ancestors().skip(1).find(|folder| folder.is_symlink());
            let reverse = || {
                if behind_link.is_some_and(|link| !grouped.contains_key(link)) {
                    return Err("a folder above it is now a link");
                }
                let now = if behind_link.is_some() { None } else { self.read(path)? };
                let mut goal = now.clone();
                for change in changes.iter().rev() {
                    let (from, to) = (self.load(change.after.as_ref())?, self.load(change.before.as_ref())?);
                    goal = merge(from.as_ref(), to.as_ref(), goal.as_ref())?;
                }
                Ok((now, goal))
            };
            match reverse() {
                Ok((now, goal)) if now == goal => {}
                Ok((now, goal)) => {
                    let (before, after) = (self.keep(now.as_ref())?, self.keep(goal.as_ref())?);
                    plan.steps.push(Change { path: path.to_owned(), before, after, seen: false });
                }
                Err(_) if changes.iter().all(|change| change.is_of_folder()) => {}
                Err(reason) => plan.skipped.push(skipped(path, reason)),
            }
        }
        Ok(plan)
    }

    /// Takes the steps, which are in order of path, and returns those that it could not. It fails only on
    /// a full disk.
    pub fn restore(self: &Arc<Self>, steps: &[Change]) -> Result<Vec<Skipped>> {
        let claim = self.claim(steps.iter().map(|step| step.path.clone()).collect());
        let mut failed: Vec<Skipped> = Vec::new();
        // What has to go, from the leaves up; then what has to come, from the root down.
        let removals = steps
            .iter()
            .rev()
            .filter(|step| step.before.is_some() && kind(step.before.as_ref()) != kind(step.after.as_ref()));
        let arrivals = steps.iter().filter(|step| step.after.is_some());
        for (step, is_removal) in removals.map(|step| (step, true)).chain(arrivals.map(|step| (step, false))) {
            match if is_removal { self.remove(step) } else { self.put(step) } {
                Err(error) if is_full_disk(&error) => {
                    return Err(error.context("Free some disk space, and run it again to finish"));
                }
                Err(error) if failed.iter().all(|earlier| earlier.path != step.path) => {
                    failed.push(skipped(&step.path, &format!("{error:#}")));
                }
                _ => {}
            }
        }
        claim.release();
        Ok(failed)
    }

    fn remove(&self, step: &Change) -> Result<()> {
        let Some((now, bytes)) = present(&step.path)?.filter(|(now, _)| Some(now) != step.after.as_ref()) else {
            return Ok(());
        };
        match now.kind() {
            // A folder that holds anything else stays, and that is no failure.
            Version::FOLDER => drop(fs::remove_dir(&step.path)),
            _ if Some(&now) != step.before.as_ref() => return Err(anyhow!(MOVED_ON)),
            Version::LINK => fs::remove_file(&step.path)?,
            _ => files::remove(&step.path, &bytes.unwrap_or_default())?,
        }
        Ok(())
    }

    fn put(&self, step: &Change) -> Result<()> {
        let (path, (now, now_bytes)) = (&step.path, present(&step.path)?.unzip());
        let Some(goal) = step.after.as_ref().filter(|goal| now.as_ref() != Some(goal)) else { return Ok(()) };
        let has_content = now.as_ref().is_some_and(|now| now.kind() == goal.kind() && now.content == goal.content);
        let expected = step.before.as_ref().filter(|before| before.kind() == goal.kind());
        ensure!(has_content || now.as_ref() == expected || (now.is_none() && goal.kind() == Version::LINK), MOVED_ON);
        let bytes = self.load(Some(goal)).map_err(|_| anyhow!(GONE))?.map(|loaded| loaded.bytes).unwrap_or_default();
        files::create_folders(path.parent().unwrap_or(path), UMASK)?;
        match goal.kind() {
            _ if has_content => {}
            Version::FOLDER => fs::create_dir(path)?,
            Version::LINK => {
                now.map(|_| fs::remove_file(path)).transpose()?;
                return Ok(std::os::unix::fs::symlink(OsStr::from_bytes(&bytes), path)?);
            }
            _ => {
                // The turn itself may have made it read-only.
                if let Some(now) = now.filter(|now| now.mode & 0o200 == 0) {
                    fs::set_permissions(path, Permissions::from_mode(now.permissions() | 0o200))?;
                }
                let before = now_bytes.flatten();
                Replacement { path, before: before.as_deref(), after: &bytes, umask: !goal.permissions() & 0o777 }
                    .apply(&self.home)?;
            }
        }
        Ok(fs::set_permissions(path, Permissions::from_mode(goal.permissions()))?)
    }
}

const MOVED_ON: &str = "it changed again meanwhile";

fn present(path: &Path) -> Result<Option<(Version, Option<Vec<u8>>)>> {
    ensure!(paths::resolve_parent(path)? == path, "a folder above it is now a link");
    Ok(look_at(path))
}
