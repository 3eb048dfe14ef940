//! Markdown that streams. It is read a line at a time and a finished row is never looked at again, so a delta costs the
//! same wherever in a reply it falls.

mod highlight;
mod inline;
mod table;

use ratatui::style::Style;
use ratatui::text::Span;

use self::highlight::Highlighter;
use self::table::Table;
use crate::ui::{Line, lines, theme};

/// A longer line is finished in pieces of about this size.
const PIECE_BYTES: usize = 1024;
const TABLE_ROW_BYTES: usize = 8192;
const MAX_INDENT: usize = 24;

#[derive(Default)]
pub struct Markdown {
    pub highlights: bool,
    /// Text that has not been made into rows.
    pending: String,
    state: State,
}

#[derive(Default, Clone)]
struct State {
    fence: Option<Fence>,
    table: Table,
    /// What the last piece of a long line left of a row, and how that line looks.
    unfinished: Option<(Line, Look)>,
    has_rows: bool,
    owes_gap: bool,
}

#[derive(Clone)]
struct Fence {
    marks: String,
    indent: usize,
    highlighter: Option<Highlighter>,
}

#[derive(Clone, Default)]
struct Look {
    /// What stands before a line's first row, and before its others.
    first: Span<'static>,
    rest: Span<'static>,
    style: Style,
}

/// Where to end a piece of a long line: after a space that is outside any emphasis or code, if there is one.
fn piece_end(text: &str) -> usize {
    let start = &text[..text.floor_char_boundary(PIECE_BYTES)];
    let is_outside = |end: &usize| ["`", "**"].iter().all(|mark| start[..*end].matches(mark).count() % 2 == 0);
    let spaces = start.rmatch_indices(' ').map(|(at, _)| at + 1).take_while(|end| *end > PIECE_BYTES / 2);
    spaces.clone().find(is_outside).or(spaces.clone().next()).unwrap_or(start.len())
}

/// Reads the marks of a heading, a quote or a list's item, and returns the text after them.
fn look(text: &str) -> (Look, &str) {
    let body = text.trim_start();
    let indent = " ".repeat((text.len() - body.len()).min(MAX_INDENT));
    let (word, after) = body.split_once(' ').unwrap_or(("", body));
    let is_number = word.strip_suffix(['.', ')']).is_some_and(|n| n.len() < 10 && n.parse::<u32>().is_ok());
    if let Some(quoted) = body.strip_prefix('>') {
        let bar = Span::styled(format!("{indent}│ "), theme::DIM);
        return (Look { first: bar.clone(), rest: bar, style: theme::PLAIN.italic() }, quoted.trim_start());
    }
    let (mark, body) = match word {
        "#" | "##" => return (Look { style: theme::BOLD.underlined(), ..Look::default() }, after),
        "###" | "####" | "#####" | "######" => return (Look { style: theme::BOLD, ..Look::default() }, after),
        "-" | "*" | "+" => (format!("{indent}• "), after),
        _ if is_number => (format!("{indent}{word} "), after),
        _ => (indent, body),
    };
    let rest = Span::raw(" ".repeat(mark.chars().count()));
    (Look { first: Span::raw(mark), rest, style: theme::PLAIN }, body)
}

impl Markdown {
    /// Returns the rows that are now finished.
    pub fn push(&mut self, text: &str, width: usize) -> Vec<Line> {
        self.pending.push_str(text);
        let (mut rows, mut rest) = (Vec::new(), self.pending.as_str());
        loop {
            let is_row = rest.starts_with('|') && self.state.fence.is_none() && self.state.unfinished.is_none();
            let most = if is_row { TABLE_ROW_BYTES } else { PIECE_BYTES };
            let (end, next, is_whole) = match rest.bytes().take(most + 1).position(|byte| byte == b'\n') {
                Some(end) => (end, end + 1, true),
                None if rest.len() > most => (piece_end(rest), piece_end(rest), false),
                None => break,
            };
            rows.extend(self.state.read(&rest[..end], is_whole, width, self.highlights));
            rest = &rest[next..];
        }
        self.pending = rest.to_owned();
        rows
    }

    /// How the rest would look if the text ended here.
    pub fn preview(&self, width: usize) -> Vec<Line> {
        // Half of a fence is not shown, nor is its language's highlighter loaded.
        let start = self.pending.trim_start();
        let is_fence = start.starts_with("```") || start.bytes().all(|byte| byte == b'`');
        self.state.clone().end(if is_fence { "" } else { &self.pending }, width)
    }

    pub fn finish(self, width: usize) -> Vec<Line> {
        self.state.end(&self.pending, width)
    }
}

impl State {
    fn end(mut self, pending: &str, width: usize) -> Vec<Line> {
        let has_line = !pending.is_empty() || self.unfinished.is_some();
        let mut rows = if has_line { self.read(pending, true, width, false) } else { Vec::new() };
        let table = self.table.finish(width);
        rows.extend(self.spaced(table));
        rows
    }

    /// Puts one blank row for any number of them, and none at the start or the end.
    fn spaced(&mut self, mut rows: Vec<Line>) -> Vec<Line> {
        if !rows.is_empty() && std::mem::take(&mut self.owes_gap) & std::mem::replace(&mut self.has_rows, true) {
            rows.insert(0, Line::default());
        }
        rows
    }

    fn read(&mut self, text: &str, is_whole: bool, width: usize, highlights: bool) -> Vec<Line> {
        let text = if is_whole { text.strip_suffix('\r').unwrap_or(text) } else { text };
        let (trimmed, is_alone) = (text.trim(), is_whole && self.unfinished.is_none());
        if is_alone && self.fence.is_none() && trimmed.starts_with('|') {
            let rows = self.table.push(trimmed, width);
            return self.spaced(rows);
        }
        let table = self.table.finish(width);
        let mut rows = self.spaced(table);
        let more = match self.unfinished.take() {
            Some((start, look)) => self.fit(start, look, text, is_whole, width),
            None if is_whole => self.whole_line(text, width, highlights),
            None if self.fence.is_some() => self.fit(Line::default(), Look::default(), text, false, width),
            None => {
                let (look, body) = look(text);
                self.fit(Line::default(), look, body, false, width)
            }
        };
        rows.extend(self.spaced(more));
        rows
    }

    fn whole_line(&mut self, text: &str, width: usize, highlights: bool) -> Vec<Line> {
        let (trimmed, indent) = (text.trim(), text.len() - text.trim_start_matches(' ').len());
        let marks = &trimmed[..trimmed.len() - trimmed.trim_start_matches(['`', '~']).len()];
        match &mut self.fence {
            Some(fence) if marks == trimmed && marks.starts_with(&fence.marks) => self.fence = None,
            // Left for the terminal to wrap, so that it is copied as one line.
            Some(fence) => {
                let code = &text[indent.min(fence.indent)..];
                let colored = fence.highlighter.as_mut().and_then(|highlighter| highlighter.line(code));
                let margin = Span::raw(" ".repeat(fence.indent.min(MAX_INDENT) + 2));
                return lines::hang(margin, [colored.unwrap_or_else(|| lines::line(code, theme::PLAIN))]);
            }
            None if marks.len() >= 3 && !trimmed[marks.len()..].contains('`') => {
                let language = trimmed[marks.len()..].trim_start().split([' ', ',', ':']).next().unwrap_or_default();
                let highlighter = highlights.then(|| Highlighter::of(language)).flatten();
                self.fence = Some(Fence { marks: marks.to_owned(), indent, highlighter });
            }
            None if trimmed.is_empty() => {}
            None if trimmed.len() >= 3 && ['-', '*', '_'].iter().any(|mark| trimmed.trim_matches(*mark).is_empty()) => {
                return vec![lines::line("─".repeat(width.min(40)), theme::DIM)];
            }
            None => {
                let (look, body) = look(text);
                return self.fit(Line::default(), look, body, true, width);
            }
        }
        self.owes_gap = true;
        Vec::new()
    }

    /// Wraps `start` and then `text`. Unless the line ends there, its last row is kept for the next piece.
    fn fit(&mut self, mut start: Line, mut look: Look, text: &str, is_whole: bool, width: usize) -> Vec<Line> {
        let room = width.saturating_sub(look.first.width());
        let mut rows = if self.fence.is_some() {
            start.push_span(lines::span(text, theme::PLAIN));
            lines::fold(&start, room)
        } else {
            start.extend(inline::styled(text.trim_end(), look.style));
            lines::wrap(&start, room)
        };
        let kept = if is_whole { None } else { rows.pop() };
        for row in &mut rows {
            row.spans.insert(0, std::mem::replace(&mut look.first, look.rest.clone()));
        }
        self.unfinished = kept.map(|mut row| {
            row.extend((self.fence.is_none() && text.ends_with(' ')).then(|| Span::raw(" ")));
            (row, look)
        });
        rows
    }
}
