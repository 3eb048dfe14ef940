//! Tells code from comments and strings in one pass over the bytes, which costs far less than visiting every
//! node of a tree.

#[derive(Clone, Copy, Default)]
pub struct Lines {
    pub code: u64,
    /// With nothing but a comment.
    pub comment: u64,
    pub blank: u64,
}

/// A kind of comment or string, by what opens and closes it. Of two that fit, the first counts.
#[derive(Clone, Copy)]
pub enum Span {
    /// A comment to the end of the line.
    Line(&'static str),
    Block(&'static str, &'static str),
    /// A comment that may hold others.
    Nested(&'static str, &'static str),
    /// A string that ends with its line at the latest, so that a stray quote does little harm.
    Short(&'static str),
    Long(&'static str),
    /// A string with no escapes.
    Raw(&'static str, &'static str),
}

impl Span {
    fn ends(self) -> (&'static [u8], &'static [u8]) {
        let (open, close) = match self {
            Self::Line(open) => (open, "\n"),
            Self::Short(quote) | Self::Long(quote) => (quote, quote),
            Self::Block(open, close) | Self::Nested(open, close) | Self::Raw(open, close) => (open, close),
        };
        (open.as_bytes(), close.as_bytes())
    }

    /// Of the span with which `text` starts.
    fn length(self, text: &[u8]) -> usize {
        let (open, close) = self.ends();
        let Some(&first) = close.first() else { return open.len() };
        let (mut at, mut depth) = (open.len(), 1);
        while let Some(&byte) = text.get(at) {
            at += match self {
                Self::Short(_) | Self::Line(_) if byte == b'\n' => return at,
                Self::Short(_) | Self::Long(_) if byte == b'\\' => 2 + usize::from(text[at..].starts_with(b"\\\r\n")),
                Self::Nested(..) if byte == open[0] && text[at..].starts_with(open) => {
                    depth += 1;
                    open.len()
                }
                _ if byte == first && text[at..].starts_with(close) => {
                    depth -= 1;
                    if depth == 0 {
                        return at + close.len();
                    }
                    close.len()
                }
                _ => 1,
            };
        }
        text.len()
    }
}

/// What the line has held so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holds {
    Nothing,
    Comment,
    Code,
}

struct Counter {
    lines: Lines,
    line: Holds,
}

impl Counter {
    fn take(&mut self, byte: u8, part_of: Holds) {
        if byte == b'\n' {
            *match std::mem::replace(&mut self.line, Holds::Nothing) {
                Holds::Nothing => &mut self.lines.blank,
                Holds::Comment => &mut self.lines.comment,
                Holds::Code => &mut self.lines.code,
            } += 1;
        } else if !byte.is_ascii_whitespace() {
            self.line = self.line.max(part_of);
        }
    }
}

/// Counts the lines, and passes on each word that is outside comments and strings.
pub fn scan(text: &[u8], spans: &[Span], mut found: impl FnMut(&[u8])) -> Lines {
    let mut may_open = [false; 256];
    spans.iter().for_each(|span| may_open[usize::from(span.ends().0[0])] = true);
    let (mut counter, mut rest) = (Counter { lines: Lines::default(), line: Holds::Nothing }, text);
    while let Some(&byte) = rest.first() {
        let length = if may_open[usize::from(byte)]
            && let Some(span) = spans.iter().find(|span| rest.starts_with(span.ends().0))
        {
            let is_comment = matches!(span, Span::Line(_) | Span::Block(..) | Span::Nested(..));
            let (length, part_of) = (span.length(rest), if is_comment { Holds::Comment } else { Holds::Code });
            rest[..length].iter().for_each(|&byte| counter.take(byte, part_of));
            length
        } else if is_word(byte) {
            let length = rest.iter().position(|&byte| !is_word(byte)).unwrap_or(rest.len());
            counter.line = Holds::Code;
            found(&rest[..length]);
            length
        } else {
            counter.take(byte, Holds::Code);
            1
        };
        rest = &rest[length..];
    }
    if text.last().is_some_and(|&last| last != b'\n') {
        counter.take(b'\n', Holds::Nothing);
    }
    counter.lines
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// FNV-1a. Two words with one hash only blur the ranking.
pub fn hash(word: &[u8]) -> u32 {
    word.iter().fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
