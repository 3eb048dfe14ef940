//! Carrying a change onto a file that has moved on since.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lens_protocol::{Change, Version};
use similar::TextMerge;

use super::Ledger;

/// A version with its content in hand. A folder's is empty.
#[derive(Clone, PartialEq)]
pub struct Loaded {
    pub mode: u32,
    pub bytes: Vec<u8>,
}

impl Loaded {
    pub fn kind(&self) -> u32 {
        Version { mode: self.mode, content: None }.kind()
    }
}

/// What some changes to one file come to, with no one else's among them.
pub struct NetChange {
    pub path: PathBuf,
    pub before: Option<Loaded>,
    pub after: Option<Loaded>,
    pub seen: bool,
}

pub const GONE: &str = "its content is no longer in the ledger";

/// What `now` becomes if the change from `from` to `to` is made to it, or why it cannot be.
pub fn merge(from: Option<&Loaded>, to: Option<&Loaded>, now: Option<&Loaded>) -> Result<Option<Loaded>, &'static str> {
    match (from, to, now) {
        _ if now == from || now == to => Ok(to.cloned()),
        (Some(from), Some(to), Some(now)) if from.kind() == now.kind() && to.kind() == now.kind() => {
            let bytes = match () {
                () if now.bytes == from.bytes => to.bytes.clone(),
                () if to.bytes == from.bytes || to.bytes == now.bytes => now.bytes.clone(),
                () if now.kind() != Version::FILE || [from, to, now].iter().any(|side| side.bytes.contains(&0)) => {
                    return Err("it has been changed since, and is not text");
                }
                () => merge_lines(&from.bytes, &to.bytes, &now.bytes)
                    .ok_or("it conflicts with a later change to the same lines")?,
            };
            Ok(Some(Loaded { mode: if now.mode == from.mode { to.mode } else { now.mode }, bytes }))
        }
        (.., None) => Err("it has been deleted since"),
        (None, ..) => Err("something else has been put in its place since"),
        _ => Err("it has been changed since"),
    }
}

fn merge_lines(from: &[u8], to: &[u8], now: &[u8]) -> Option<Vec<u8>> {
    let (merged, mut bytes) = (TextMerge::from_lines(from, now, to), Vec::new());
    (!merged.is_conflicted() && merged.to_writer(&mut bytes).is_ok()).then_some(bytes)
}

/// Each path's changes, in their order.
pub(super) fn by_path<'a>(changes: impl IntoIterator<Item = &'a Change>) -> BTreeMap<&'a Path, Vec<&'a Change>> {
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    changes.into_iter().for_each(|change| grouped.entry(change.path.as_path()).or_default().push(change));
    grouped
}

impl Ledger {
    pub fn load(&self, version: Option<&Version>) -> Result<Option<Loaded>, &'static str> {
        let load = |version: &Version| {
            let bytes = version.content.as_ref().map_or(Some(Vec::new()), |id| self.contents.get(id));
            Ok(Loaded { mode: version.mode, bytes: bytes.ok_or(GONE)? })
        };
        version.map(load).transpose()
    }

    /// Sums up changes file by file. Where someone else's edit came between two and cannot be lifted out,
    /// the file has two entries. One whose content has been cleaned up is an error that gives its path.
    pub fn net_changes<'a>(&'a self, changes: &'a [Change]) -> impl Iterator<Item = Result<NetChange, &'a Path>> {
        by_path(changes.iter().filter(|change| !change.is_of_folder())).into_iter().flat_map(|(path, changes)| {
            let mut nets: Vec<NetChange> = Vec::new();
            for change in changes.into_iter().rev() {
                let sides = self
                    .load(change.before.as_ref())
                    .and_then(|before| Ok((before, self.load(change.after.as_ref())?)));
                let Ok((before, after)) = sides else { return vec![Err(path)] };
                let earlier =
                    nets.last().and_then(|net| merge(after.as_ref(), before.as_ref(), net.before.as_ref()).ok());
                match nets.last_mut().zip(earlier) {
                    Some((net, earlier)) => (net.before, net.seen) = (earlier, net.seen || change.seen),
                    None => nets.push(NetChange { path: path.to_owned(), before, after, seen: change.seen }),
                }
            }
            nets.into_iter().rev().filter(|net| net.before != net.after).map(Ok).collect()
        })
    }
}
