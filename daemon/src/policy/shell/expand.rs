//! Expands braces, `~` and globs into the arguments that a program will get.

use std::fs;

use globset::{GlobBuilder, GlobMatcher};

use super::place::Place;
use super::word::{Letter, Word, text_of};
use super::{Doubt, Proof, shown, unclear};

const MOST_BRACES: usize = 64;
const MOST_ALTERNATIVES: usize = 256;
/// Folder entries that the globs of one command may look at.
pub const MOST_ENTRIES: usize = 50_000;

#[derive(Clone, Debug)]
pub struct Arg {
    pub text: String,
    /// It came from a glob, matched or not. Its position among the arguments depends on the locale and the moment.
    pub globbed: bool,
}

pub fn expand(word: &Word, place: &Place, entries_left: &mut usize) -> Proof<Vec<Arg>> {
    if word.letters.iter().filter(|letter| letter.is_bare("{")).count() > MOST_BRACES {
        return unclear(&word.text());
    }
    let mut alternatives = Vec::new();
    braces(word.letters.clone(), &mut alternatives)?;
    let mut args = Vec::new();
    for letters in alternatives.into_iter().filter(|letters| !letters.is_empty()) {
        if word.is_assignment() && letters.iter().any(|letter| letter.is_bare("~")) {
            return unclear(&word.text());
        }
        let letters = home(letters, place)?;
        let globbed = is_glob(&letters);
        let mut texts = if globbed { matches(&letters, place, entries_left)? } else { Vec::new() };
        if texts.is_empty() {
            texts.push(text_of(&letters));
        }
        args.extend(texts.into_iter().map(|text| Arg { text, globbed }));
    }
    Ok(args)
}

fn braces(letters: Vec<Letter>, done: &mut Vec<Vec<Letter>>) -> Proof {
    let marks: Vec<usize> = (0..letters.len()).filter(|&index| letters[index].is_bare("{}")).collect();
    let paired = marks.chunks(2).all(|pair| pair.iter().map(|&index| letters[index].value).eq("{}".chars()));
    if !paired || done.len() >= MOST_ALTERNATIVES {
        return unclear(&text_of(&letters));
    }
    for pair in marks.chunks(2) {
        let (before, inside, after) = (&letters[..pair[0]], &letters[pair[0] + 1..pair[1]], &letters[pair[1] + 1..]);
        if inside.iter().any(|letter| letter.is_bare(",")) {
            let mut choices = inside.split(|letter| letter.is_bare(","));
            return choices.try_for_each(|choice| braces([before, choice, after].concat(), done));
        }
        // Bash may read past the `}` of a group that has no comma, looking for one.
        if text_of(inside).contains("..") || marks.len() > 2 && after.iter().any(|letter| letter.is_bare(",")) {
            return unclear(&text_of(&letters));
        }
    }
    done.push(letters);
    Ok(())
}

fn home(letters: Vec<Letter>, place: &Place) -> Proof<Vec<Letter>> {
    if !letters[0].is_bare("~") {
        return Ok(letters);
    }
    match place.scope.var("HOME") {
        Some(home) if home.starts_with('/') && letters.get(1).is_none_or(|next| next.is_bare("/")) => {
            Ok(home.chars().map(|value| Letter { value, quoted: true }).chain(letters.into_iter().skip(1)).collect())
        }
        _ => unclear(&text_of(&letters)),
    }
}

/// From the first `[` to the last `]`.
fn brackets(letters: &[Letter]) -> Option<std::ops::RangeInclusive<usize>> {
    let open = letters.iter().position(|letter| letter.is_bare("["))?;
    let close = letters.iter().rposition(|letter| letter.is_bare("]"))?;
    (open < close).then_some(open..=close)
}

pub fn is_glob(letters: &[Letter]) -> bool {
    letters.iter().any(|letter| letter.is_bare("*?")) || brackets(letters).is_some()
}

/// Whether a file with a name like an option could match.
pub fn may_match_option(word: &Word) -> bool {
    is_glob(&word.letters) && word.text().starts_with(['*', '?', '[', '{'])
}

fn matches(letters: &[Letter], place: &Place, entries_left: &mut usize) -> Proof<Vec<String>> {
    let pattern = text_of(letters);
    let mut found = vec![String::new()];
    for (index, part) in letters.split(|letter| letter.value == '/').enumerate() {
        if index > 0 {
            found.iter_mut().for_each(|path| path.push('/'));
        }
        let text = text_of(part);
        if !is_glob(part) {
            found.iter_mut().for_each(|path| path.push_str(&text));
            continue;
        }
        let Some(matcher) = matcher(part) else { return unclear(&pattern) };
        for folder in std::mem::take(&mut found) {
            place.inside(&folder)?;
            let Ok(entries) = fs::read_dir(place.path(&folder)) else { continue };
            // Before bash 5.2, `.*` matches these two as well.
            for name in entries.flatten().map(|entry| entry.file_name()).chain([".".into(), "..".into()]) {
                let too_many = || Doubt::Barred(format!("{} has too many files to check.", shown(&pattern)));
                *entries_left = entries_left.checked_sub(1).ok_or_else(too_many)?;
                // The locale decides whether `?` is a byte or a character.
                let Some(name) = name.to_str().filter(|name| name.is_ascii() || !text.contains('?')) else {
                    return unclear(&pattern);
                };
                if (text.starts_with('.') || !name.starts_with('.')) && matcher.is_match(format!("x{name}")) {
                    found.push(format!("{folder}{name}"));
                }
            }
        }
    }
    found.retain(|path| place.path(path).symlink_metadata().is_ok());
    if let Some(name) = found.iter().find(|name| name.starts_with('-')) {
        return Err(Doubt::Barred(format!("{} matches {}, which reads as an option.", shown(&pattern), shown(name))));
    }
    // It also decides what a range holds, so brackets are understood only where they can match nothing.
    if brackets(letters).is_some() && !found.is_empty() {
        return unclear(&pattern);
    }
    found.sort();
    Ok(found)
}

/// Matches a name with `x` put before it, so that `.` and `..` are names like any other.
fn matcher(part: &[Letter]) -> Option<GlobMatcher> {
    let brackets = brackets(part);
    let mut glob = String::from("x");
    let mut after_star = false;
    for (index, letter) in part.iter().enumerate() {
        let star = letter.is_bare("*") || brackets.as_ref().is_some_and(|range| range.contains(&index));
        match text_of(&[*letter]).as_str() {
            "" => continue,
            _ if star && after_star => {}
            _ if star => glob.push('*'),
            "?" if !letter.quoted => glob.push('?'),
            text => glob.push_str(&globset::escape(text)),
        }
        after_star = star;
    }
    Some(GlobBuilder::new(&glob).backslash_escape(false).build().ok()?.compile_matcher())
}
