//! The change ledger: diff, undo, redo, rewind and worktrees.

mod commands;
mod interleaved;
mod storage;
mod turns;
mod worktree;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::support::*;

/// Every file, link and folder below `root` but for `.git`, with its mode and content.
fn picture(root: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let (mut all, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with(".git"))
        {
            let metadata = path.symlink_metadata().unwrap();
            let content = match path.read_link() {
                Ok(target) => target.into_os_string().into_encoded_bytes(),
                Err(_) => std::fs::read(&path).unwrap_or_default(),
            };
            pending.extend(metadata.is_dir().then(|| path.clone()));
            all.insert(path, (metadata.mode(), content));
        }
    }
    all
}

fn names(files: &Value) -> Vec<&str> {
    list(files).iter().map(|file| text(file.get("path").unwrap_or(file))).collect()
}

fn numbered(count: usize) -> String {
    (1..=count).map(|line| format!("line {line}.\n")).collect()
}

/// One turn of a named session, in which anything goes.
#[track_caller]
fn turn(rig: &Rig, session: &str, calls: impl IntoIterator<Item = Reply>) -> Value {
    rig.calls(&["--force-all", "--session", session], calls).ok().json()
}
