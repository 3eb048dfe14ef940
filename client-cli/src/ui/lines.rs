//! Styled lines: making them from anyone's text, and fitting them to a width.

use ratatui::style::Style;
use ratatui::text::Span;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Line;
use crate::text::printable;

/// Text as it can stand in one row.
pub fn visible(text: &str) -> String {
    printable(text).replace('\t', "    ").replace('\n', "↵")
}

pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(visible(text.as_ref()), style)
}

pub fn line(text: impl AsRef<str>, style: Style) -> Line {
    span(text, style).into()
}

/// A line for each of the text's.
pub fn styled(text: &str, style: Style) -> Vec<Line> {
    text.lines().map(|text| line(text, style)).collect()
}

type Cell<'a> = (&'a str, Style);

fn cells(line: &Line) -> impl Iterator<Item = Cell<'_>> {
    line.spans.iter().flat_map(|span| span.content.graphemes(true).map(|cell| (cell, line.style.patch(span.style))))
}

fn joined(cells: &[Cell]) -> Line {
    let run = |run: &[Cell]| Span::styled(run.iter().map(|cell| cell.0).collect::<String>(), run[0].1);
    cells.chunk_by(|a, b| a.1 == b.1).map(run).collect()
}

/// Breaks between words where it can. The space at a break is dropped.
pub fn wrap(line: &Line, width: usize) -> Vec<Line> {
    break_up(line, width, true)
}

/// Breaks at the edge and drops nothing: for code.
pub fn fold(line: &Line, width: usize) -> Vec<Line> {
    break_up(line, width, false)
}

fn break_up(line: &Line, width: usize, at_spaces: bool) -> Vec<Line> {
    if line.width() <= width {
        return vec![line.clone()];
    }
    let (mut rows, mut row, mut used) = (Vec::new(), Vec::<Cell>::new(), 0);
    for cell in cells(line) {
        if at_spaces && cell.0 == " " && used >= width {
            rows.push(joined(&std::mem::take(&mut row)));
            used = 0;
            continue;
        }
        while used + cell.0.width() > width && !row.is_empty() {
            let space = row.iter().rposition(|cell| at_spaces && cell.0 == " ").filter(|at| *at > 0);
            let rest = space.map(|at| row.drain(at..).skip(1).collect()).unwrap_or_default();
            rows.push(joined(&std::mem::replace(&mut row, rest)));
            used = row.iter().map(|cell| cell.0.width()).sum();
        }
        used += cell.0.width();
        row.push(cell);
    }
    rows.extend((!row.is_empty()).then(|| joined(&row)));
    rows
}

/// Cut to the width, with an ellipsis if anything was lost.
pub fn clip(line: Line, width: usize) -> Line {
    if line.width() <= width {
        return line;
    }
    let mut used = 0;
    let fits = |cell: &Cell| {
        used += cell.0.width();
        used < width
    };
    let mut kept: Vec<Cell> = cells(&line).take_while(fits).collect();
    kept.extend((width > 0).then(|| ("…", kept.last().map_or(line.style, |cell| cell.1))));
    joined(&kept)
}

/// Puts `first` before the first row, and as many spaces before the others.
pub fn hang(first: Span<'static>, rows: impl IntoIterator<Item = Line>) -> Vec<Line> {
    let indent = Span::raw(" ".repeat(first.width()));
    let prefixed = |(mut row, prefix): (Line, Span<'static>)| {
        row.spans.insert(0, prefix);
        row
    };
    rows.into_iter().zip(std::iter::once(first).chain(std::iter::repeat(indent))).map(prefixed).collect()
}
