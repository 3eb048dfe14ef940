//! Sorts a program's arguments by a list of the options known to be harmless. Any other option is unproven, and so
//! is an abbreviated one.
//!
//! A list is words such as `-abc` (three flags), `--all`, and with a mark at the end: `-nm=` (each takes a value),
//! `--arg==` (two values), `--color?` (a value only if attached) and `-f<` (a file to read). `-#` allows `-20`.

use super::expand::Arg;
use super::place::Place;
use super::{Proof, is_number, listed, unproven};

#[derive(Default)]
pub struct Parsed<'a> {
    pub options: Vec<(String, &'a str)>,
    pub operands: Vec<&'a Arg>,
    /// How many operands came before `--`.
    pub separator: Option<usize>,
    /// Whether an option followed an operand. BSD programs take such an option as one more operand.
    pub mixed: bool,
}

impl<'a> Parsed<'a> {
    pub fn has(&self, any_of: &str) -> bool {
        self.values(any_of).next().is_some()
    }

    pub fn values(&self, any_of: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(move |(name, _)| listed(any_of, name)).map(|(_, value)| *value)
    }

    /// Takes the first operand as a pattern or a script.
    pub fn take_text(&mut self) -> Proof<&'a str> {
        match self.operands.first() {
            None => Ok(""),
            Some(arg) if arg.globbed => unproven(&arg.text),
            Some(_) => {
                self.separator = self.separator.map(|count| count.saturating_sub(1));
                Ok(&self.operands.remove(0).text)
            }
        }
    }
}

fn mark_of<'a>(lists: &[&'a str], option: &str) -> Option<&'a str> {
    lists.iter().flat_map(|list| list.split_ascii_whitespace()).find_map(|entry| {
        let names = entry.trim_end_matches(['=', '?', '<']);
        let is_long = names.starts_with("--") || option.starts_with("--");
        let found = if is_long { names == option } else { names[1..].contains(&option[1..]) };
        found.then_some(&entry[names.len()..])
    })
}

pub fn parse<'a>(program: &str, lists: &[&str], args: &'a [Arg], place: &Place) -> Proof<Parsed<'a>> {
    let mut parsed = Parsed::default();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let text = arg.text.as_str();
        if parsed.separator.is_some() || text == "-" || !text.starts_with('-') {
            parsed.operands.push(arg);
            continue;
        }
        parsed.mixed |= !parsed.operands.is_empty();
        if text == "--" {
            parsed.separator = Some(parsed.operands.len());
            continue;
        }
        if is_number(&text[1..]) && mark_of(lists, "-#").is_some() {
            continue;
        }
        let spelled: Box<dyn Iterator<Item = (String, Option<&str>)>> = match text.split_once('=') {
            Some((name, value)) if text.starts_with("--") => Box::new([(name.into(), Some(value))].into_iter()),
            None if text.starts_with("--") => Box::new([(text.into(), None)].into_iter()),
            _ => Box::new(text.char_indices().skip(1).map(|(index, letter)| {
                (format!("-{letter}"), Some(&text[index + letter.len_utf8()..]).filter(|rest| !rest.is_empty()))
            })),
        };
        for (name, attached) in spelled {
            let refuse = || unproven(&format!("{program} {name}"));
            let Some(mark) = mark_of(lists, &name) else { return refuse() };
            let mut value = if mark.is_empty() { "" } else { attached.unwrap_or("") };
            let wanted = if mark == "?" { 0 } else { mark.len() };
            for next in args.by_ref().take(wanted.saturating_sub(usize::from(attached.is_some()))) {
                // Git reads its options in several passes, so one pass's value can be another's option.
                if next.globbed || (program.starts_with("git ") && next.text.starts_with("--")) {
                    return refuse();
                }
                value = &next.text;
            }
            // `rg` drops the `=` of `-g=x`, where other programs keep it.
            if program == "rg" && attached.is_some_and(|value| value.starts_with('=')) {
                return refuse();
            }
            if arg.globbed && !listed("--include --exclude --exclude-dir --glob", &name) {
                return refuse();
            }
            if mark == "<" {
                place.readable(value)?;
            }
            parsed.options.push((name, value));
            if !mark.is_empty() {
                break;
            }
        }
    }
    Ok(parsed)
}
