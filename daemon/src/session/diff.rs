//! What a session changed, for people to read.

use std::collections::HashMap;
use std::path::Path;

use lens_protocol::{Change, FileChange, FileStatus, SessionChanges, Skipped, Version};

use super::Session;
use crate::workspace::diff;
use crate::workspace::ledger::{GONE, Loaded, NetChange};
use crate::workspace::paths::relative;
use crate::workspace::secrets::{Secrets, is_secret_file};

impl Session {
    /// The changes that have not been undone, in their order.
    pub fn standing_changes(&self, turn: Option<u32>) -> Vec<Change> {
        self.state.lock().fold.changes.standing(turn)
    }

    /// It blocks. `secrets` are masked, besides those that the session knows.
    pub fn describe_changes(&self, turn: Option<u32>, secrets: &Secrets) -> SessionChanges {
        let (root, standing) = (self.root(), self.standing_changes(turn));
        let mut unrecorded: Vec<Skipped> = {
            let all = &self.state.lock().fold.changes.unrecorded;
            all.iter().filter(|(of, _)| turn.is_none_or(|turn| *of == turn)).map(|(_, file)| file.clone()).collect()
        };
        let mut changes: Vec<FileChange> = Vec::new();
        // A file that went and one that came with the same content are one rename.
        let mut unpaired: HashMap<(FileStatus, String), usize> = HashMap::new();
        for net in self.services.ledger.net_changes(&standing) {
            let net = match net {
                Ok(net) => net,
                Err(path) => {
                    unrecorded.push(Skipped { path: path.to_owned(), reason: GONE.into() });
                    continue;
                }
            };
            let mut change = describe(&net, &root, secrets);
            change.diff = self.secrets.known().mask(&change.diff).into_owned();
            if let Some(only) = net.before.as_ref().xor(net.after.as_ref()).filter(|only| !only.bytes.is_empty()) {
                let content = format!("{} {}", only.mode, lens_protocol::digest(&only.bytes));
                let opposite =
                    if change.status == FileStatus::Created { FileStatus::Deleted } else { FileStatus::Created };
                if let Some(twin) = unpaired.remove(&(opposite, content.clone())) {
                    changes[twin] = rename(&changes[twin], &change);
                    continue;
                }
                unpaired.insert((change.status, content), changes.len());
            }
            changes.push(change);
        }
        unrecorded.iter_mut().for_each(|file| file.path = relative(&file.path, &root));
        SessionChanges { session_id: self.info().id, changes, unrecorded }
    }
}

fn describe(net: &NetChange, root: &Path, secrets: &Secrets) -> FileChange {
    let (path, before, after) = (relative(&net.path, root), net.before.as_ref(), net.after.as_ref());
    let name = path.display().to_string();
    let (status, modes) = match (before, after) {
        (None, Some(after)) => (FileStatus::Created, format!("new file mode {:o}\n", after.mode)),
        (Some(before), None) => (FileStatus::Deleted, format!("deleted file mode {:o}\n", before.mode)),
        (Some(before), Some(after)) if before.mode != after.mode => {
            (FileStatus::Modified, format!("old mode {:o}\nnew mode {:o}\n", before.mode, after.mode))
        }
        _ => (FileStatus::Modified, String::new()),
    };
    if is_secret_file(&path) {
        before.iter().chain(&after).for_each(|side| secrets.learn_content(&side.bytes));
    }
    let bytes =
        |side: Option<&Loaded>| side.filter(|side| side.kind() != Version::FOLDER).map(|side| side.bytes.clone());
    let (before, after) = (bytes(before), bytes(after));
    let hunks = if before == after {
        String::new()
    } else {
        diff::unified(&name, before.as_deref(), after.as_deref(), &secrets.known())
    };
    FileChange {
        diff: format!("diff --git a/{name} b/{name}\n{modes}{hunks}"),
        path,
        status,
        from: None,
        seen: net.seen,
    }
}

fn rename(one: &FileChange, other: &FileChange) -> FileChange {
    let (from, to) =
        if one.status == FileStatus::Deleted { (&one.path, &other.path) } else { (&other.path, &one.path) };
    let (old, new) = (from.display(), to.display());
    let diff = format!("diff --git a/{old} b/{new}\nsimilarity index 100%\nrename from {old}\nrename to {new}\n");
    FileChange {
        path: to.clone(),
        status: FileStatus::Renamed,
        from: Some(from.clone()),
        seen: one.seen || other.seen,
        diff,
    }
}
