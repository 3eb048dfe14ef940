//! Which definitions say most about a folder: those whose names other files use.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::path::Path;
use std::sync::LazyLock;

use super::{Definition, Kind, Mapped};

/// Words in a path that mark a file as being beside the point.
const ASIDE: &str = "test tests testdata testutil spec fixtures mocks example examples bench benches benchmarks \
playground docs vendor third generated dist";

/// In how many files a name occurs, and how many of those offer a definition of it.
#[derive(Default)]
struct Usage {
    mentions: u32,
    definers: u32,
    /// Its place among the files, from 1.
    last_definer: u32,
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

pub struct Candidate {
    score: f32,
    pub file: usize,
    pub index: usize,
}

/// The best `count` definitions, the best first. Tests, examples and the like count only if there is nothing else.
pub fn ranked(files: &[Mapped], start: &Path, count: usize) -> Vec<Candidate> {
    let mut central: Vec<usize> =
        (0..files.len()).filter(|&file| !files[file].outline.definitions.is_empty()).collect();
    let is_central = |file: &usize| !is_aside(&files[*file].path, start);
    if central.iter().any(is_central) {
        central.retain(is_central);
    }
    let usages = usages(files, &central);
    let by_score = |a: &Candidate, b: &Candidate| {
        b.score.total_cmp(&a.score).then_with(|| (a.file, a.index).cmp(&(b.file, b.index)))
    };
    let keep_best = |candidates: &mut Vec<Candidate>| {
        let first_dropped = candidates.select_nth_unstable_by(count, by_score).1.score;
        candidates.truncate(count);
        first_dropped
    };
    // What scores under `floor` cannot be among the best.
    let (mut candidates, mut floor) = (Vec::new(), 0.0);
    for file in central {
        let (definitions, first) = (&files[file].outline.definitions, candidates.len());
        let stem = files[file].path.file_stem().unwrap_or_default().as_encoded_bytes();
        for (index, definition) in definitions.iter().enumerate() {
            let parent = definition.parent.map(|parent| &definitions[parent as usize]);
            // Overloads, or a struct and its typedef.
            let is_repeat = index.checked_sub(1).map(|before| &definitions[before]).is_some_and(|before| {
                (before.hash, before.parent, before.kind) == (definition.hash, definition.parent, definition.kind)
            });
            let score = score(definition, parent, stem, &usages);
            if !is_repeat && score >= floor {
                candidates.push(Candidate { score, file, index });
            }
        }
        // Each further row of one file says less than the first row of another.
        candidates[first..].sort_unstable_by(by_score);
        for (place, candidate) in candidates[first..].iter_mut().enumerate() {
            candidate.score /= (place as f32 / 2.0 + 1.0).sqrt();
        }
        if candidates.len() > 2 * count {
            floor = keep_best(&mut candidates);
        }
    }
    if candidates.len() > count {
        keep_best(&mut candidates);
    }
    candidates.sort_unstable_by(by_score);
    candidates
}

fn usages(files: &[Mapped], central: &[usize]) -> Usages {
    // Most names are defined more than once.
    let definitions: usize = central.iter().map(|&file| files[file].outline.definitions.len()).sum();
    let mut usages = Usages::with_capacity_and_hasher(definitions / 2, BuildHasherDefault::new());
    for &file in central {
        for definition in &files[file].outline.definitions {
            let usage = usages.entry(definition.hash).or_default();
            let defines = !definition.is_local && !matches!(definition.kind, Kind::Extension | Kind::Declaration);
            if defines && std::mem::replace(&mut usage.last_definer, file as u32 + 1) != file as u32 + 1 {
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

/// About how many other files use this very definition. `stem` is of its file's name.
fn users(definition: &Definition, stem: &[u8], usages: &Usages) -> f32 {
    let usage = &usages[&definition.hash];
    let others = usage.mentions.saturating_sub(usage.definers) as f32;
    let is_namesake = || definition.kind == Kind::Type && letters(definition.name.as_bytes()).eq(letters(stem));
    if others == 0.0 || is_namesake() {
        return others;
    }
    let definers = usage.definers.max(1) as f32;
    let share = others / (definers * definers.sqrt());
    // A word such as `path` or `get` mostly means something else where it occurs.
    let is_distinct = definition.name.trim_matches('_').bytes().any(|byte| byte == b'_' || byte.is_ascii_uppercase());
    if is_distinct { share } else { share.sqrt() }
}

fn letters(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}

fn score(definition: &Definition, parent: Option<&Definition>, stem: &[u8], usages: &Usages) -> f32 {
    let weight = match (definition.kind, parent) {
        _ if definition.is_local || parent.is_some_and(|parent| &*parent.name == "tests") => return 0.0,
        (Kind::Function, None) if &*definition.name == "main" => return 2.0,
        (Kind::Extension, _) => return 0.0,
        // A constructor, whose users are its type's.
        (Kind::Function, Some(parent)) if parent.hash == definition.hash => return 0.3,
        (Kind::Type, _) => 1.0,
        (Kind::Function, None) => 0.8,
        // A method matters as much as its type does.
        (Kind::Function, Some(parent)) => 0.35 * (users(parent, stem, usages) + 1.0).sqrt().sqrt().sqrt(),
        (Kind::Declaration, Some(_)) | (Kind::Value, _) => 0.4,
        (Kind::Declaration | Kind::Module, _) => 0.2,
    };
    // Of two that are used alike, the longer does more.
    let length = 1.0 + (definition.last_line - definition.first_line + 1).ilog2() as f32 / 7.0;
    let users = if definition.is_private { 0.0 } else { users(definition, stem, usages) };
    weight * length * (users + 0.1).sqrt()
}

fn is_aside(path: &Path, start: &Path) -> bool {
    // The first is a common package name.
    let path = path.strip_prefix(start).unwrap_or(path).to_string_lossy().replace("com/example/", "");
    static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| ASIDE.split(' ').collect());
    let mut words = path.split(|character: char| !character.is_ascii_alphabetic());
    words.any(|word| WORDS.iter().any(|aside| aside.eq_ignore_ascii_case(word)))
}
