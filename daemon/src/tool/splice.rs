//! Changing text in a file's bytes while leaving alone every byte that the change does not name: the
//! BOM, each line's own ending, and whatever a loose match overlooked.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use memchr::memmem;
use similar::{Algorithm, DiffOp};

const BOM: &[u8] = "\u{feff}".as_bytes();
const DIFF_LIMIT: Duration = Duration::from_secs(2);

/// Characters that models type as their plain twins.
const TWINS: &[(&str, u8)] = &[
    ("\u{2018}", b'\''),
    ("\u{2019}", b'\''),
    ("\u{201c}", b'"'),
    ("\u{201d}", b'"'),
    ("\u{2010}", b'-'),
    ("\u{2011}", b'-'),
    ("\u{2013}", b'-'),
    ("\u{2014}", b'-'),
    ("\u{a0}", b' '),
    ("\u{202f}", b' '),
];

/// A simplified copy of some bytes, and the way back.
struct View {
    bytes: Vec<u8>,
    /// Where, in the copy and in the original, each stretch that was copied as it is begins.
    anchors: Vec<(usize, usize)>,
}

impl View {
    /// CRLF becomes LF. If `loose`, trailing blanks go too, and typographic twins become plain.
    fn of(original: &[u8], loose: bool) -> Self {
        let mut view = Self { bytes: Vec::with_capacity(original.len()), anchors: vec![(0, 0)] };
        let mut start = 0;
        for line in original.split_inclusive(|&byte| byte == b'\n') {
            let (mut text, ending) = split_ending(line);
            if loose && !ending.is_empty() {
                text = &text[..text.iter().rposition(|byte| !b" \t".contains(byte)).map_or(0, |last| last + 1)];
            }
            let mut at = if loose && !text.is_ascii() { 0 } else { text.len() };
            view.bytes.extend_from_slice(&text[..at]);
            while at < text.len() {
                let twin = TWINS.iter().find(|(fancy, _)| text[at..].starts_with(fancy.as_bytes()));
                let (length, byte) = twin.map_or((1, text[at]), |(fancy, plain)| (fancy.len(), *plain));
                at += length;
                view.push(byte, length, start + at);
            }
            start += line.len();
            if !ending.is_empty() {
                view.push(b'\n', line.len() - text.len(), start);
            }
        }
        view
    }

    /// Adds a byte that stands for `length` bytes of the original, which end at `end`.
    fn push(&mut self, byte: u8, length: usize, end: usize) {
        self.bytes.push(byte);
        if length > 1 {
            self.anchors.push((self.bytes.len(), end));
        }
    }

    fn original(&self, offset: usize) -> usize {
        let (here, there) = self.anchors[self.anchors.partition_point(|(here, _)| *here <= offset) - 1];
        there + offset - here
    }
}

fn split_ending(line: &[u8]) -> (&[u8], &[u8]) {
    let length = if line.ends_with(b"\r\n") { 2 } else { usize::from(line.ends_with(b"\n")) };
    line.split_at(line.len() - length)
}

fn split_bom(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(if bytes.starts_with(BOM) { BOM.len() } else { 0 })
}

/// The content after `old` is replaced by `new`, and at how many places.
pub fn edit(content: &[u8], old: &str, new: &str, everywhere: bool) -> Result<(Vec<u8>, usize)> {
    let (bom, body) = split_bom(content);
    let plain = |text: &str| View::of(split_bom(text.as_bytes()).1, false).bytes;
    let (old, new) = (plain(old), plain(new));
    ensure!(!old.is_empty(), "`oldString` is empty. To make or replace a whole file, use `write`.");
    ensure!(old != new, "`oldString` and `newString` are the same.");
    let mut places = find(body, &old, false, everywhere);
    if places.is_empty() {
        places = find(body, &old, true, everywhere);
    }
    ensure!(
        !places.is_empty(),
        "`oldString` was not found. Read the file again and copy the text exactly, with its indentation."
    );
    if places.len() > 1 && !everywhere {
        bail!("`oldString` is in more than one place. Add the lines around it, or set `replaceAll`.");
    }
    let (splice, mut edited, mut done) = (Splice::new(&old, &new), bom.to_vec(), 0);
    let mut endings = Endings { body, next: None };
    for place in &places {
        edited.extend_from_slice(&body[done..place.start]);
        splice.apply(&body[place.clone()], endings.from(place.end), &mut edited);
        done = place.end;
    }
    edited.extend_from_slice(&body[done..]);
    Ok((edited, places.len()))
}

/// The content after all of it is replaced by `new`. Text that brings its own CRLFs keeps them.
pub fn rewrite(content: &[u8], new: &str) -> Vec<u8> {
    let ((bom, body), (own_bom, new)) = (split_bom(content), split_bom(new.as_bytes()));
    let mut rewritten = bom.max(own_bom).to_vec();
    if memmem::find(new, b"\r\n").is_some() || memmem::find(body, b"\r\n").is_none() {
        rewritten.extend_from_slice(new);
    } else {
        let last_ending = Endings { body, next: None }.from(body.len());
        Splice::new(&View::of(body, false).bytes, new).apply(body, last_ending, &mut rewritten);
    }
    rewritten
}

/// All places, or else enough to tell whether there is just one, overlaps counted.
fn find(body: &[u8], old: &[u8], loose: bool, everywhere: bool) -> Vec<Range<usize>> {
    let (view, needle) = (View::of(body, loose), View::of(old, loose).bytes);
    let finder = memmem::Finder::new(&needle);
    let starts: Vec<usize> = match finder.find(&view.bytes) {
        // Blanks alone would loosely match any end of line.
        _ if loose && needle.trim_ascii().is_empty() => Vec::new(),
        Some(first) if !everywhere => {
            std::iter::once(first).chain(finder.find(&view.bytes[first + 1..]).map(|next| first + 1 + next)).collect()
        }
        _ => finder.find_iter(&view.bytes).collect(),
    };
    starts.into_iter().map(|start| view.original(start)..view.original(start + needle.len())).collect()
}

/// Finds the ending in use at each of a rising series of offsets.
struct Endings<'a> {
    body: &'a [u8],
    /// The end of the line last looked at, and its ending.
    next: Option<(usize, &'a [u8])>,
}

impl<'a> Endings<'a> {
    /// That of the line at `offset`, or where that has none, of the line before.
    fn from(&mut self, offset: usize) -> &'a [u8] {
        let ending = |newline: usize| split_ending(&self.body[..=newline]).1;
        let known = self.next.filter(|(end, _)| offset <= *end);
        let next = known.unwrap_or_else(|| match memchr::memchr(b'\n', &self.body[offset..]) {
            Some(ahead) => (offset + ahead, ending(offset + ahead)),
            None => (usize::MAX, memchr::memrchr(b'\n', self.body).map_or(b"\n", ending)),
        });
        self.next.insert(next).1
    }
}

/// The lines of the new text, each with the line of the old that it stands at, and whether it equals that.
struct Splice<'a>(Vec<(&'a [u8], usize, bool)>);

impl<'a> Splice<'a> {
    fn new(old: &[u8], new: &'a [u8]) -> Self {
        let is_newline = |byte: &u8| *byte == b'\n';
        let (old, new): (Vec<&[u8]>, Vec<&[u8]>) = (old.split(is_newline).collect(), new.split(is_newline).collect());
        let deadline = Some(Instant::now() + DIFF_LIMIT);
        let mut lines = Vec::with_capacity(new.len());
        for op in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
            let (was, same) = (op.old_range(), matches!(op, DiffOp::Equal { .. }));
            let at = |step: usize| (was.start + step).min(was.end.saturating_sub(1));
            lines.extend(op.new_range().enumerate().map(|(step, index)| (new[index], at(step), same)));
        }
        Self(lines)
    }

    /// `matched` has as many lines as the old text. Its last has no ending, for which `last_ending` stands.
    fn apply(&self, matched: &[u8], last_ending: &[u8], out: &mut Vec<u8>) {
        let original: Vec<(&[u8], &[u8])> = matched.split_inclusive(|&byte| byte == b'\n').map(split_ending).collect();
        let fallback = if matched.ends_with(b"\n") { split_ending(matched).1 } else { last_ending };
        for (index, &(line, at, same)) in self.0.iter().enumerate() {
            let (text, ending) = original.get(at).copied().unwrap_or_default();
            out.extend_from_slice(if same { text } else { line });
            if index + 1 < self.0.len() {
                out.extend_from_slice(if ending.is_empty() { fallback } else { ending });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_every_byte_that_it_does_not_name() {
        for (before, old, new, after) in [
            ("a\r\nb\r\n", "a\nb", "a\nX\nb", "a\r\nX\r\nb\r\n"),
            ("a\nb\r\nc\nd\r\n", "a\nb\nc", "a\nB\nc", "a\nB\r\nc\nd\r\n"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("a\r\nb\r\n", "\nb\n", "\n", "a\r\n"),
            ("a\r\nb\r\n", "a\r\n", "x\r\ny\r\n", "x\r\ny\r\nb\r\n"),
            ("\u{feff}a\nb\n", "a", "z", "\u{feff}z\nb\n"),
            ("“q”  \nit’s \t\nx\n“r” \n", "it's\nx", "it's\ny", "“q”  \nit’s \t\ny\n“r” \n"),
        ] {
            assert_eq!(edit(before.as_bytes(), old, new, false).unwrap().0, after.as_bytes(), "{before:?}");
        }
        assert_eq!(edit(b"caf\xe9 = 1\n", "= 1", "= 2", false).unwrap().0, b"caf\xe9 = 2\n");
    }

    #[test]
    fn a_doubtful_edit_is_refused() {
        for (before, old) in [("aaa", "aa"), ("x\nx\n", "x"), ("foobar", "foo "), ("a\nb", "  \n"), ("a", "")] {
            assert!(edit(before.as_bytes(), old, "new", false).is_err(), "{before:?} {old:?}");
        }
    }

    #[test]
    fn a_loose_match_in_any_bytes_changes_nothing_outside_itself() {
        let mut random = fastrand::Rng::with_seed(12);
        let mut text = |most: usize| -> String {
            let pieces = ["a", " ", "\t", "\r", "\n", "\r\n", "\u{2019}", "'", "\u{a0}", "\u{feff}", "日"];
            (0..random.usize(1..most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
        };
        let (start, end, mut made) = (b"\xff start \r\n<", b">\xe2\x80 end\t\n", 0);
        for _ in 0..20_000 {
            let (before, old) = ([start, text(10).as_bytes(), end].concat(), format!("<{}", text(4)));
            if let Ok((after, _)) = edit(&before, &old, &format!("<{}", text(4)), false) {
                assert!(after.starts_with(start) && after.ends_with(end), "{before:?} {old:?}");
                made += 1;
            }
        }
        assert!(made > 500, "{made}");
    }

    #[test]
    fn edits_and_rewrites_agree_with_plain_replacement_whatever_the_endings() {
        let mut random = fastrand::Rng::with_seed(11);
        let mut text = |pieces: &[&str], most: usize| -> String {
            (0..random.usize(1..most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
        };
        for _ in 0..5000 {
            let plain = ["a", "b", "é", "\n"];
            let (before, old, new) = (text(&["a", "b", "é", "\n", "\r\n"], 14), text(&plain, 4), text(&plain, 6));
            let unified = |bytes: &[u8]| str::from_utf8(bytes).unwrap().replace("\r\n", "\n");
            let seen = unified(before.as_bytes());
            assert_eq!(unified(&rewrite(before.as_bytes(), &new)), new);
            assert_eq!(rewrite(before.as_bytes(), &seen), before.as_bytes());
            if old == new || !seen.contains(&old) {
                continue;
            }
            let expected = seen.replace(&old, &new);
            assert_eq!(unified(&edit(before.as_bytes(), &old, &new, true).unwrap().0), expected);
            if seen.contains('\n') {
                let (edited, _) = edit(seen.replace('\n', "\r\n").as_bytes(), &old, &new, true).unwrap();
                assert_eq!(edited, expected.replace('\n', "\r\n").as_bytes(), "{seen:?} {old:?} {new:?}");
            }
        }
    }
}
