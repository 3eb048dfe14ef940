//! The small languages of `sed`, `awk`, `jq` and `printf`: which scripts only turn input into output.

use super::options::Parsed;
use super::place::Place;
use super::readers::files;
use super::{Doubt, Proof, listed};

fn doubt(program: &str) -> Proof {
    Err(Doubt::Unproven(format!("This {program} script is not known to only read.")))
}

pub fn sed(mut parsed: Parsed, place: &Place) -> Proof {
    let mut scripts: Vec<&str> = parsed.values("-e --expression").collect();
    if scripts.is_empty() {
        scripts.push(parsed.take_text()?);
    }
    if scripts.into_iter().any(|script| sed_filter(script).is_none()) { doubt("sed") } else { files(&parsed, place) }
}

fn sed_filter(mut rest: &str) -> Option<()> {
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';', '}']);
        if rest.is_empty() {
            return Some(());
        }
        rest = after_address(rest)?;
        if let Some(second) = rest.strip_prefix(',') {
            rest = after_address(second)?;
        }
        let mut chars = rest.trim_start_matches([' ', '!']).chars();
        rest = match chars.next()? {
            '{' => {
                rest = chars.as_str();
                continue;
            }
            's' => {
                let delimiter = chars.next().filter(|delimiter| "/|#,@%!_".contains(*delimiter))?;
                let replacement = after_delimiter(chars.as_str(), delimiter, true)?;
                let flags = after_delimiter(replacement, delimiter, false)?;
                flags.trim_start_matches(|flag: char| flag.is_ascii_digit() || "gpiI".contains(flag))
            }
            command if "pPdDqQnNgGhHxl=".contains(command) => chars.as_str(),
            _ => return None,
        };
        rest = rest.trim_start_matches(' ');
        if !rest.is_empty() && !rest.starts_with([';', '\n', '}']) {
            return None;
        }
    }
}

fn after_address(text: &str) -> Option<&str> {
    match text.strip_prefix('/') {
        Some(pattern) => after_delimiter(pattern, '/', true),
        None => Some(text.trim_start_matches(|c: char| c.is_ascii_digit() || "$+~".contains(c))),
    }
}

fn after_delimiter(text: &str, delimiter: char, is_pattern: bool) -> Option<&str> {
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '\n' => return None,
            '\\' => drop(chars.next()?),
            '[' if is_pattern => {
                let inside = chars.as_str();
                let after = after_brackets(inside)?;
                // Versions of `sed` disagree on whether a delimiter in brackets ends the pattern.
                if inside[..inside.len() - after.len()].contains([delimiter, '\n']) {
                    return None;
                }
                chars = after.chars();
            }
            c if c == delimiter => return Some(chars.as_str()),
            _ => {}
        }
    }
}

fn after_brackets(text: &str) -> Option<&str> {
    let text = text.strip_prefix('^').unwrap_or(text);
    let mut rest = text.strip_prefix(']').unwrap_or(text);
    loop {
        rest = &rest[rest.find(['[', ']'])?..];
        rest = match rest.as_bytes() {
            [b']', ..] => return Some(&rest[1..]),
            [_, b':', ..] => rest[2..].trim_start_matches(|c: char| c.is_ascii_lowercase()).strip_prefix(":]")?,
            [_, b'.' | b'=', ..] => return None,
            _ => &rest[1..],
        };
    }
}

/// Looks at the whole text, strings included, so that no disagreement about where a string ends can hide anything.
pub fn awk(mut parsed: Parsed, place: &Place) -> Proof {
    const REACHES_OUT: &str = "system getline extension ENVIRON ARGV ARGC SYMTAB FUNCTAB PROCINFO @";
    let script = parsed.take_text()?;
    let redirects = script.find("print").is_some_and(|print| script[print..].contains(['>', '|']));
    if redirects || script.contains("\\\n") || REACHES_OUT.split(' ').any(|name| script.contains(name)) {
        return doubt("awk");
    }
    files(&parsed, place)
}

pub fn jq(mut parsed: Parsed, place: &Place) -> Proof {
    let filter = parsed.take_text()?.replace("..", " ");
    // A name after a dot is a field.
    let mut names = filter.split(|c: char| !c.is_ascii_alphabetic() && c != '_' && c != '.');
    if names.any(|path| listed("env ENV import include modulemeta", path.split('.').next().unwrap_or(path))) {
        return doubt("jq");
    }
    files(&parsed, place)
}

/// `-v` and `%n` assign to a variable, and naming one can run a command.
pub fn is_plain_format(format: &str) -> bool {
    let converts_plainly = |rest: &str| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit() || "-+. ".contains(c)).starts_with(['s', 'd', 'f', 'x'])
    };
    !format.starts_with('-') && format.replace("%%", "").split('%').skip(1).all(converts_plainly)
}
