//! Text that is being typed, with the keys of a shell.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Line, lines};

#[derive(Default)]
pub struct Field {
    text: String,
    /// In bytes.
    cursor: usize,
    /// What Ctrl+Y puts back.
    killed: String,
}

/// Pasted text with plain line ends and no colour codes.
pub fn pasted(text: &str) -> String {
    anstream::adapter::strip_str(&text.replace("\r\n", "\n").replace('\r', "\n")).to_string()
}

impl Field {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    /// Returns what was there.
    pub fn set(&mut self, text: impl Into<String>) -> String {
        let old = std::mem::replace(&mut self.text, text.into());
        self.cursor = self.text.len();
        old
    }

    /// Replaces the text from `start` up to the cursor.
    pub fn replace_from(&mut self, start: usize, text: &str) {
        self.text.replace_range(start..self.cursor, text);
        self.cursor = start + text.len();
    }

    pub fn insert(&mut self, text: &str) {
        self.replace_from(self.cursor, text);
    }

    pub fn paste(&mut self, text: &str) {
        self.insert(&pasted(text));
    }

    /// Ignores a key that neither types, deletes nor moves within a line.
    pub fn key(&mut self, key: KeyEvent) {
        let (ctrl, alt) = (key.modifiers.contains(KeyModifiers::CONTROL), key.modifiers.contains(KeyModifiers::ALT));
        let (at, line) = (self.cursor, self.line_around(self.cursor));
        let (before, after) = self.text.split_at(at);
        let left = at - before.graphemes(true).next_back().map_or(0, str::len);
        let right = at + after.graphemes(true).next().map_or(0, str::len);
        let (in_word, in_gap) = (char::is_alphanumeric, |c: char| !c.is_alphanumeric());
        let word_left = before.trim_end_matches(in_gap).trim_end_matches(in_word).len();
        let word_right = self.text.len() - after.trim_start_matches(in_gap).trim_start_matches(in_word).len();
        match (key.code, ctrl, alt) {
            (KeyCode::Left, false, false) | (KeyCode::Char('b'), true, _) => self.cursor = left,
            (KeyCode::Right, false, false) | (KeyCode::Char('f'), true, _) => self.cursor = right,
            (KeyCode::Left, ..) | (KeyCode::Char('b'), _, true) => self.cursor = word_left,
            (KeyCode::Right, ..) | (KeyCode::Char('f'), _, true) => self.cursor = word_right,
            (KeyCode::Home, ..) | (KeyCode::Char('a'), true, _) => self.cursor = line.start,
            (KeyCode::End, ..) | (KeyCode::Char('e'), true, _) => self.cursor = line.end,
            (KeyCode::Backspace, false, false) | (KeyCode::Char('h'), true, _) => self.replace_from(left, ""),
            (KeyCode::Delete, ..) | (KeyCode::Char('d'), true, _) => self.text.replace_range(at..right, ""),
            (KeyCode::Backspace, ..) => self.kill(word_left..at),
            (KeyCode::Char('w'), true, _) => {
                self.kill(before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len()..at);
            }
            (KeyCode::Char('d'), _, true) => self.kill(at..word_right),
            (KeyCode::Char('u'), true, _) => self.kill(line.start.min(left)..at),
            (KeyCode::Char('k'), true, _) => self.kill(at..line.end.max(right)),
            (KeyCode::Char('y'), true, _) => self.insert(&self.killed.clone()),
            (KeyCode::Char(typed), false, false) => self.insert(typed.encode_utf8(&mut [0; 4])),
            _ => {}
        }
    }

    fn kill(&mut self, range: Range<usize>) {
        self.cursor = range.start;
        if !range.is_empty() {
            self.killed = self.text.drain(range).collect();
        }
    }

    fn line_around(&self, at: usize) -> Range<usize> {
        let start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        start..self.text[at..].find('\n').map_or(self.text.len(), |length| at + length)
    }

    /// Which bytes each row shows. A row keeps a column free for the cursor.
    fn rows(&self, width: usize) -> Vec<Range<usize>> {
        let (mut rows, mut start, mut word, mut used) = (Vec::new(), 0, 0, 0);
        for (at, cell) in self.text.grapheme_indices(true) {
            if cell.ends_with('\n') {
                rows.push(start..at);
                (start, used) = (at + cell.len(), 0);
                continue;
            }
            if used + columns(cell) >= width && at > start {
                let end = if word > start { word } else { at };
                rows.push(start..end);
                (start, used) = (end, columns(&self.text[end..at]));
            }
            used += columns(cell);
            word = if cell == " " { at + 1 } else { word };
        }
        rows.push(start..self.text.len());
        rows
    }

    fn place(&self, rows: &[Range<usize>]) -> (usize, usize) {
        let row = rows.partition_point(|row| row.start <= self.cursor) - 1;
        (row, columns(&self.text[rows[row].start..self.cursor]))
    }

    /// Moves a row up (-1) or down (1), unless there is none.
    pub fn move_rows(&mut self, step: isize, width: usize) -> bool {
        let rows = self.rows(width);
        let (row, column) = self.place(&rows);
        let Some(target) = row.checked_add_signed(step).and_then(|row| rows.get(row)) else { return false };
        let mut used = 0;
        let past = self.text[target.clone()].grapheme_indices(true).find(|(_, cell)| {
            used += columns(cell);
            used > column
        });
        self.cursor = past.map_or(target.end, |(at, _)| target.start + at);
        true
    }

    /// At most `height` rows around the cursor, and the cursor's row and column in them.
    pub fn layout(&self, width: usize, height: usize) -> (Vec<Line>, (usize, usize)) {
        let rows = self.rows(width);
        let (row, column) = self.place(&rows);
        let top = (row + 1).saturating_sub(height.max(1));
        let shown = rows[top..].iter().take(height.max(1)).map(|row| lines::visible(&self.text[row.clone()]).into());
        (shown.collect(), (row - top, column))
    }
}

fn columns(text: &str) -> usize {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) { text.len() } else { lines::visible(text).width() }
}
