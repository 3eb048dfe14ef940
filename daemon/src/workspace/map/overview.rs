//! The definitions that say most about a folder, within a budget.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Mapped;
use super::rank::{Candidate, ranked};

const BYTES_PER_TOKEN: usize = 4;
const ROOM_FOR_NOTE: usize = 160;
/// No row is shorter.
const SHORTEST_ROW: usize = 4;

/// Each file's name, as `show` gives it, and under that its best definitions. `files` are below `start`.
pub fn overview(files: &[Mapped], start: &Path, tokens: usize, show: impl Fn(&Path) -> String) -> String {
    let mut room = (tokens * BYTES_PER_TOKEN).saturating_sub(ROOM_FOR_NOTE);
    let mut chosen: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for Candidate { file, index, .. } in ranked(files, start, room / SHORTEST_ROW) {
        let (outline, rows) = (&files[file].outline, chosen.get(&file));
        let needed = outline.ancestors(index).chain([index]);
        let new: Vec<usize> = needed.filter(|index| rows.is_none_or(|rows| !rows.contains(index))).collect();
        let heading = if rows.is_none() { show(&files[file].path).len() + 1 } else { 0 };
        let cost = heading + new.iter().map(|&index| outline.row(index).len() + 2).sum::<usize>();
        let Some(left) = room.checked_sub(cost) else { break };
        room = left;
        chosen.entry(file).or_default().extend(new);
    }
    let mut text = String::new();
    for (&file, rows) in &chosen {
        text += &format!("{}\n", show(&files[file].path));
        text.extend(rows.iter().map(|&index| format!("  {}", files[file].outline.row(index))));
    }
    let shown: usize = chosen.values().map(BTreeSet::len).sum();
    let all: usize = files.iter().map(|file| file.outline.definitions.len()).sum();
    if shown < all {
        let files = files.len();
        text += &format!("[The {shown} most used of {all} definitions in {files} files. Outline a part for more.]\n");
    }
    text
}
