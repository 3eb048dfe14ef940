//! Counting files, lines and definitions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lens_protocol::{Counts, LanguageCounts, Statistics};

use crate::workspace::map::{Kind, Mapped, Outline};

const MAX_LAYOUT_BYTES: usize = 3000;

/// Of `all` files, `known` are in a language that Lens can count.
pub fn of(all: usize, known: &[Mapped], partial: bool) -> Statistics {
    let (mut total, mut by_name) = (Counts::default(), BTreeMap::<&str, Counts>::new());
    for file in known {
        add(&mut total, &file.outline);
        add(by_name.entry(file.language.name).or_default(), &file.outline);
    }
    let mut languages: Vec<_> =
        by_name.into_iter().map(|(name, counts)| LanguageCounts { name: name.to_owned(), counts }).collect();
    languages.sort_by_key(|language| Reverse(language.counts.code_lines));
    Statistics { total: Counts { files: all as u64, ..total }, languages, partial }
}

fn add(counts: &mut Counts, outline: &Outline) {
    let defined = |kind| outline.definitions.iter().filter(|definition| definition.kind == kind).count() as u64;
    counts.files += 1;
    counts.code_lines += outline.lines.code;
    counts.comment_lines += outline.lines.comment;
    counts.blank_lines += outline.lines.blank;
    counts.functions += defined(Kind::Function);
    counts.types += defined(Kind::Type);
}

/// The files that are directly in `start`, and the largest folders of the two levels below it.
pub fn layout(paths: &[PathBuf], start: &Path) -> String {
    let (depth, mut loose, mut folders) = (start.iter().count(), Vec::new(), BTreeMap::<&Path, usize>::new());
    for path in paths {
        let above: Vec<&Path> = path.ancestors().skip(1).collect();
        loose.extend((above.len() <= depth + 1).then(|| path.display().to_string()));
        above.iter().rev().skip(depth + 1).take(2).for_each(|folder| *folders.entry(folder).or_default() += 1);
    }
    let mut folders: Vec<(&Path, usize)> = folders.into_iter().collect();
    folders.sort_by_key(|(_, files)| Reverse(*files));
    let folders = folders.iter().map(|(folder, files)| format!("{}/ ({files})", folder.display()));
    format!("Files: {}\nFolders, with their numbers of files: {}\n", some_of(loose.into_iter()), some_of(folders))
}

fn some_of(names: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    for name in names {
        if text.len() > MAX_LAYOUT_BYTES / 2 {
            return text + ", and more";
        }
        text.extend([if text.is_empty() { "" } else { ", " }, &name]);
    }
    text
}
