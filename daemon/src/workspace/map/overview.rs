//! The definitions that say most about a folder, within a budget.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasherDefault, Hasher};
use std::path::Path;

use super::{Definition, Kind, Mapped, Outline};

const BYTES_PER_TOKEN: usize = 4;
const ROOM_FOR_NOTE: usize = 160;
/// No row is shorter.
const SHORTEST_ROW: usize = 4;
/// Words in a path that mark a file as being beside the point.
const ASIDE: &[&str] = &[
    "test",
    "tests",
    "testdata",
    "spec",
    "fixtures",
    "mocks",
    "example",
    "examples",
    "benches",
    "playground",
    "vendor",
    "generated",
    "dist",
];

/// In how many files a name occurs, and how many of those define it.
#[derive(Default)]
struct Usage {
    mentions: u32,
    definers: u32,
    last_definer: Option<usize>,
}

type Usages = HashMap<u32, Usage, BuildHasherDefault<Spread>>;

/// The keys are hashes already, and there are millions of lookups.
#[derive(Default)]
struct Spread(u64);

impl Hasher for Spread {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn write_u32(&mut self, value: u32) {
        self.0 = (self.0 ^ u64::from(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

struct Candidate {
    score: f32,
    file: usize,
    index: usize,
}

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

/// The best `count` definitions, the best first.
fn ranked(files: &[Mapped], start: &Path, count: usize) -> Vec<Candidate> {
    let usages = usages(files);
    let by_score = |a: &Candidate, b: &Candidate| {
        b.score.total_cmp(&a.score).then_with(|| (a.file, a.index).cmp(&(b.file, b.index)))
    };
    let mut candidates = Vec::new();
    for (file, mapped) in files.iter().enumerate() {
        let (weight, first) = (if is_aside(&mapped.path, start) { 0.02 } else { 1.0 }, candidates.len());
        let definitions = mapped.outline.definitions.iter().enumerate();
        candidates.extend(definitions.map(|(index, definition)| Candidate {
            score: weight * score(definition, &mapped.outline, &usages[&definition.hash]),
            file,
            index,
        }));
        // Each further row of one file says less than the first row of another.
        candidates[first..].sort_unstable_by(by_score);
        for (place, candidate) in candidates[first..].iter_mut().enumerate() {
            candidate.score /= (place as f32 + 1.0).sqrt();
        }
    }
    if count < candidates.len() {
        candidates.select_nth_unstable_by(count, by_score);
        candidates.truncate(count);
    }
    candidates.sort_unstable_by(by_score);
    candidates
}

fn usages(files: &[Mapped]) -> Usages {
    let mut usages = Usages::default();
    for (file, mapped) in files.iter().enumerate() {
        for definition in &mapped.outline.definitions {
            let usage = usages.entry(definition.hash).or_default();
            let defines = !matches!(definition.kind, Kind::Extension | Kind::Declaration);
            if defines && usage.last_definer.replace(file) != Some(file) {
                usage.definers += 1;
            }
        }
    }
    for word in files.iter().flat_map(|file| &file.outline.words) {
        if let Some(usage) = usages.get_mut(word) {
            usage.mentions += 1;
        }
    }
    usages
}

fn score(definition: &Definition, outline: &Outline, usage: &Usage) -> f32 {
    let parent = definition.parent.map(|parent| &outline.definitions[parent as usize]);
    let users = usage.mentions.saturating_sub(usage.definers) as f32 / (usage.definers.max(1) as f32).powi(2);
    // A word such as `path` or `get` mostly means something else where it occurs.
    let is_distinct = definition.name.trim_matches('_').bytes().any(|byte| byte == b'_' || byte.is_ascii_uppercase());
    let users = if is_distinct { users } else { users.sqrt() / 2.0 };
    let users = if definition.is_private { users.min(0.2) } else { users };
    let weight = match definition.kind {
        _ if definition.is_local => 0.05,
        Kind::Type => 1.5,
        Kind::Function if &*definition.name == "main" => return 1.0,
        Kind::Function if parent.is_none() => 1.0,
        // A constructor.
        Kind::Function if parent.is_some_and(|parent| parent.name == definition.name) => 0.1,
        Kind::Function => 0.6,
        Kind::Value => 0.4,
        Kind::Declaration | Kind::Module => 0.2,
        Kind::Extension => 0.01,
    };
    weight * (users + 0.1).sqrt()
}

fn is_aside(path: &Path, start: &Path) -> bool {
    let path = path.strip_prefix(start).unwrap_or(path).to_string_lossy();
    let mut words = path.split(|character: char| !character.is_ascii_alphabetic());
    words.any(|word| ASIDE.contains(&word))
}
