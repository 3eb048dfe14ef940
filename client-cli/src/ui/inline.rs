//! Drawing in the terminal's own flow: finished lines scroll away for good, and a few live rows below them are redrawn.
//!
//! Every move is relative to the cursor, so the terminal is never asked where that is, and nothing above the live rows
//! is touched.

use std::fmt::Write;

use crossterm::style::{Attribute, SetAttribute};
use ratatui::style::{Color, Modifier, Style};

use super::{Line, lines};

#[derive(Default)]
pub struct Inline {
    rows: Vec<Line>,
    /// Row and column, within `rows`.
    cursor: (usize, usize),
    size: (usize, usize),
}

impl Inline {
    /// The bytes that print `finished` and put `rows` in place of the live rows. With no cursor, it is hidden.
    pub fn update(
        &mut self,
        finished: &[Line],
        mut rows: Vec<Line>,
        cursor: Option<(usize, usize)>,
        size: (usize, usize),
    ) -> String {
        let (width, height) = size;
        // A row that left the screen could never be erased.
        let hidden = rows.len().saturating_sub(height);
        rows = rows.into_iter().skip(hidden).map(|row| lines::clip(row, width)).collect();
        let (mut at, mut old_height) = (self.cursor.0, self.rows.len());
        let mut same = self.rows.iter().zip(&rows).take_while(|(old, new)| old == new).count();
        if width < self.size.0 {
            // The terminal has wrapped the rows that no longer fit.
            let wrapped = |rows: &[Line]| rows.iter().map(|row| row.width().div_ceil(width).max(1)).sum::<usize>();
            (at, old_height) = (wrapped(&self.rows[..at]) + self.cursor.1 / width, wrapped(&self.rows));
        }
        if size != self.size || !finished.is_empty() {
            same = 0;
        }
        let mut out = String::from("\x1b[?2026h\x1b[?25l");
        if same < rows.len().max(old_height) || !finished.is_empty() {
            // The last row that stays is drawn again, since the one after it may not exist yet.
            let from = same.saturating_sub(1);
            go(&mut out, at, (from, 0));
            // In two steps: tmux copies the screen to its history when all of it is erased at once.
            out += if old_height > from + 1 { "\x1b[2K\x1b[B\x1b[J\x1b[A" } else { "\x1b[2K" };
            for line in finished {
                paint(&mut out, line);
                out += "\r\n";
            }
            for (index, row) in rows[from..].iter().enumerate() {
                out += if index > 0 { "\r\n" } else { "" };
                paint(&mut out, row);
            }
            at = rows.len().saturating_sub(1);
        }
        let (row, column) = cursor.unwrap_or_default();
        self.cursor = (row.saturating_sub(hidden).min(rows.len().saturating_sub(1)), column.min(width - 1));
        go(&mut out, at, self.cursor);
        out += if cursor.is_some() || rows.is_empty() { "\x1b[?25h\x1b[?2026l" } else { "\x1b[?2026l" };
        (self.rows, self.size) = (rows, size);
        out
    }
}

fn go(out: &mut String, from: usize, (row, column): (usize, usize)) {
    if row != from {
        write!(out, "\x1b[{}{}", row.abs_diff(from), if row < from { 'A' } else { 'B' }).ok();
    }
    write!(out, "\x1b[{}G", column + 1).ok();
}

fn paint(out: &mut String, line: &Line) {
    for span in &line.spans {
        let style = line.style.patch(span.style);
        let attributes = [
            (Modifier::BOLD, Attribute::Bold),
            (Modifier::DIM, Attribute::Dim),
            (Modifier::ITALIC, Attribute::Italic),
            (Modifier::UNDERLINED, Attribute::Underlined),
            (Modifier::REVERSED, Attribute::Reverse),
            (Modifier::CROSSED_OUT, Attribute::CrossedOut),
        ];
        for (_, attribute) in attributes.iter().filter(|(modifier, _)| style.add_modifier.contains(*modifier)) {
            write!(out, "{}", SetAttribute(*attribute)).ok();
        }
        *out += match style.fg {
            Some(Color::Red) => "\x1b[31m",
            Some(Color::Green) => "\x1b[32m",
            Some(Color::Magenta) => "\x1b[35m",
            Some(Color::Cyan) => "\x1b[36m",
            _ => "",
        };
        // Whoever made the line, its text stays text.
        *out += &lines::visible(&span.content);
        *out += if style == Style::new() { "" } else { "\x1b[m" };
    }
}
