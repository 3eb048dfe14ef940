//! A table is held back until its columns' widths are known.

use ratatui::text::Span;

use super::inline;
use crate::ui::{Line, lines, theme};

/// In a longer table, these first rows settle the widths.
const MEASURED_ROWS: usize = 40;
const MAX_COLUMNS: usize = 64;
const GAP: &str = "  ";

#[derive(Default, Clone)]
pub struct Table {
    rows: Vec<Vec<Line>>,
    /// For each column, whether it is aligned to the right. Empty unless the first row is a header.
    to_right: Vec<bool>,
    widths: Vec<usize>,
}

fn cells(row: &str) -> Vec<String> {
    let row = row.replace("\\|", "\n");
    let inner = row.strip_prefix('|').unwrap_or(&row);
    let cells = inner.strip_suffix('|').unwrap_or(inner).splitn(MAX_COLUMNS, '|');
    cells.map(|cell| cell.trim().replace('\n', "|")).collect()
}

impl Table {
    /// Returns the rows that are now finished.
    pub fn push(&mut self, row: &str, width: usize) -> Vec<Line> {
        let cells = cells(row);
        let is_rule = cells.iter().all(|cell| cell.trim_matches(['-', ':']).is_empty());
        if is_rule && self.rows.len() == 1 && self.widths.is_empty() && self.to_right.is_empty() {
            self.to_right = cells.iter().map(|cell| cell.ends_with(':') && !cell.starts_with(':')).collect();
            self.rows[0].iter_mut().flat_map(|cell| &mut cell.spans).for_each(|span| span.style = span.style.bold());
            return Vec::new();
        }
        self.rows.push(cells.iter().map(|cell| inline::styled(cell, theme::PLAIN)).collect());
        if self.rows.len() < MEASURED_ROWS && self.widths.is_empty() { Vec::new() } else { self.flush(width) }
    }

    pub fn finish(&mut self, width: usize) -> Vec<Line> {
        std::mem::take(self).flush(width)
    }

    fn flush(&mut self, width: usize) -> Vec<Line> {
        let (rows, has_header) = (std::mem::take(&mut self.rows), self.widths.is_empty() && !self.to_right.is_empty());
        let widest = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max();
        let known = self.widths.len();
        self.widths.extend((known..).map_while(widest));
        // The widest columns give way first.
        let room = width.saturating_sub(GAP.len() * self.widths.len().saturating_sub(1));
        let fits = |cap: &usize| self.widths.iter().map(|width| width.min(cap)).sum::<usize>() <= room;
        let cap = (2..=room).rev().find(fits).unwrap_or(2);
        self.widths.iter_mut().for_each(|width| *width = cap.min(*width));

        let mut drawn = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            drawn.extend(self.draw(row));
            if index == 0 && has_header {
                let rules: Vec<String> = self.widths.iter().map(|width| "─".repeat(*width)).collect();
                drawn.push(lines::line(rules.join(GAP), theme::DIM));
            }
        }
        drawn
    }

    fn draw(&self, row: &[Line]) -> Vec<Line> {
        let cells: Vec<Vec<Line>> =
            row.iter().zip(&self.widths).map(|(cell, width)| lines::wrap(cell, *width)).collect();
        let level = |level: usize| {
            let (mut line, mut owed) = (Line::default(), 0);
            for (column, cell) in cells.iter().enumerate() {
                let text = cell.get(level).cloned().unwrap_or_default();
                let slack = self.widths[column].saturating_sub(text.width());
                let before = if self.to_right.get(column) == Some(&true) { slack } else { 0 };
                line.push_span(Span::raw(" ".repeat(owed + before)));
                line.extend(text);
                owed = slack - before + GAP.len();
            }
            line
        };
        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(level).collect()
    }
}
