//! Lifting one session's changes out of a checkout that others edit too.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use lens_protocol::{Change, Code, Replayed, Skipped, Version};

use crate::session::Session;
use crate::workspace::ledger::{GONE, Ledger, Loaded, NetChange, merge};
use crate::workspace::paths;
use crate::workspace::secrets::Secrets;

const ENTANGLED: &str = "someone else's uncommitted change is on the same lines";

/// `folder` holds HEAD's versions of `paths`. It blocks.
pub fn replay(session: &Session, ledger: &Ledger, root: &Path, folder: &Path, paths: &[PathBuf]) -> Result<Replayed> {
    if session.root() != root {
        let (id, place) = (session.info().id, session.root());
        let advice = "Commit there, or if that is a worktree, run `lens worktree apply` first.";
        bail!(Code::Conflict.error(format!("Session {id} works in {}. {advice}", place.display())));
    }
    let (wanted, folder): (HashSet<&Path>, _) = (paths.iter().map(PathBuf::as_path).collect(), folder.canonicalize()?);
    let mut files = BTreeMap::<PathBuf, Vec<Change>>::new();
    for change in session.standing_changes(None).into_iter().filter(|change| !change.is_of_folder()) {
        if let Some(path) = change.path.strip_prefix(root).ok().filter(|path| wanted.contains(path)) {
            files.entry(path.to_owned()).or_default().push(change);
        }
    }
    let (mut replayed, mut results) = (Replayed::default(), Vec::new());
    let unrecorded = session.describe_changes(None, &Secrets::default()).unrecorded.into_iter().map(|file| file.path);
    replayed.unrecorded.extend(unrecorded.filter(|path| wanted.contains(path.as_path()) && !files.contains_key(path)));
    for (path, changes) in files {
        match uncommitted(ledger, &changes, load(&folder.join(&path)), load(&root.join(&path))) {
            Ok(Some(net)) => results.push((path, net)),
            Ok(None) => {}
            Err(reason) => replayed.skipped.push(Skipped { path, reason: reason.to_owned() }),
        }
    }
    // Deletions come first, since a file may give way to a folder.
    results.sort_by_key(|(_, net)| net.after.is_some());
    for (path, net) in results {
        let copy = paths::resolve_parent(&folder.join(&path))?;
        ensure!(copy.starts_with(&folder), "{} is behind a link in HEAD. Commit it with git.", path.display());
        store(&copy, net.after)?;
        replayed.seen.extend(net.seen.then(|| path.clone()));
        replayed.changed.push(path);
    }
    Ok(replayed)
}

/// What `head` becomes with those of a file's changes that it lacks, and that the file still has `now`.
fn uncommitted(
    ledger: &Ledger,
    changes: &[Change],
    head: Option<Loaded>,
    now: Option<Loaded>,
) -> Result<Option<NetChange>, &'static str> {
    let onto = |net: &NetChange, file: &Option<Loaded>| merge(net.before.as_ref(), net.after.as_ref(), file.as_ref());
    let is_in_head = |changes| matches!(sum(ledger, changes), Ok(Some(net)) if onto(&net, &head).as_ref() == Ok(&head));
    let committed = (1..=changes.len()).rev().find(|count| is_in_head(&changes[..*count])).unwrap_or(0);
    let Some(net) = sum(ledger, &changes[committed..])? else { return Ok(None) };
    // If it can be made once more, someone has taken it back.
    if onto(&net, &now).is_ok_and(|again| again != now) {
        return Ok(None);
    }
    let after = onto(&net, &head).map_err(|_| ENTANGLED)?;
    Ok((after != head).then_some(NetChange { after, ..net }))
}

fn sum(ledger: &Ledger, changes: &[Change]) -> Result<Option<NetChange>, &'static str> {
    let mut nets = ledger.net_changes(changes);
    let first = nets.next().transpose().map_err(|_| GONE)?;
    if nets.next().is_some() {
        return Err(ENTANGLED);
    }
    Ok(first.map(|net| NetChange {
        before: net.before.and_then(as_in_git),
        after: net.after.and_then(as_in_git),
        ..net
    }))
}

/// Git knows no folders, and of the permissions only whether a file may be run.
fn as_in_git(file: Loaded) -> Option<Loaded> {
    let mode = match file.kind() {
        Version::FILE if file.mode & 0o100 != 0 => Version::FILE | 0o755,
        Version::FILE => Version::FILE | 0o644,
        Version::LINK => Version::LINK,
        _ => return None,
    };
    Some(Loaded { mode, ..file })
}

fn load(path: &Path) -> Option<Loaded> {
    let metadata = path.symlink_metadata().ok()?;
    let bytes =
        if metadata.is_file() { fs::read(path) } else { path.read_link().map(|to| to.into_os_string().into_vec()) };
    as_in_git(Loaded { mode: metadata.mode(), bytes: bytes.ok()? })
}

fn store(path: &Path, file: Option<Loaded>) -> Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
    let Some(file) = file else { return Ok(()) };
    path.parent().map(fs::create_dir_all).transpose()?;
    if file.kind() == Version::LINK {
        return Ok(std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(&file.bytes), path)?);
    }
    fs::write(path, &file.bytes)?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(file.mode))?)
}
