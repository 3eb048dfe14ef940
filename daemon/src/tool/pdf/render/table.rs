//! Tables: the widths of their columns, and their rows as strips.

use std::{mem, ops::Range};

use pulldown_cmark::Alignment;

use super::{
    flow::{BLOCK_GAP, Flow},
    page::{Color, Strip},
    text::{self, LEADING, Letter, Text},
};

/// The largest at which the table fits is used.
const SIZES: [f32; 3] = [9.5, 8.5, 7.5];
const SIDE_PADDING: f32 = 6.0;
const ROW_PADDING: f32 = 3.5;
/// Words up to this many times the font size wide are never broken.
const WHOLE_WORD: f32 = 10.0;

pub struct Table {
    pub alignments: Vec<Alignment>,
    /// Row after row, the header first. The parser gives every row a cell for each column.
    pub cells: Vec<Text>,
}

/// The widths of a column's widest word and widest cell, at font size 1.
#[derive(Clone, Copy)]
struct Demand {
    word: f32,
    cell: f32,
}

impl Demand {
    /// The least width, the width that breaks no word, and the width that wraps no cell.
    fn widths(self, size: f32) -> [f32; 3] {
        [self.word.min(WHOLE_WORD), self.word, self.cell].map(|width| width * size + 2.0 * SIDE_PADDING)
    }
}

/// Columns that are set side by side.
struct Part {
    columns: Range<usize>,
    widths: Vec<f32>,
    size: f32,
}

impl Table {
    /// The columns that do not fit across the page continue below, as a table of their own.
    pub fn lay_out(&self, flow: &mut Flow) -> Result<(), String> {
        let (demands, room) = (self.demands(), flow.room());
        let fits = |size: &f32| columns_that_fit(&demands, *size, room) == demands.len();
        let size = SIZES.into_iter().find(fits).unwrap_or(SIZES[SIZES.len() - 1]);
        let mut start = 0;
        while start < demands.len() {
            let end = start + columns_that_fit(&demands[start..], size, room).max(1);
            let part = Part { columns: start..end, widths: share(&demands[start..end], size, room), size };
            flow.space(BLOCK_GAP);
            self.lay_out_part(&part, flow)?;
            flow.space(BLOCK_GAP * 1.5);
            start = end;
        }
        Ok(())
    }

    fn rows(&self) -> impl ExactSizeIterator<Item = &[Text]> {
        self.cells.chunks_exact(self.alignments.len())
    }

    fn demands(&self) -> Vec<Demand> {
        let mut demands = vec![Demand { word: 1.0, cell: 1.0 }; self.alignments.len()];
        for (column, cell) in (0..demands.len()).cycle().zip(&self.cells) {
            let demand = &mut demands[column];
            demand.word = demand.word.max(cell.widest_word(1.0));
            demand.cell = demand.cell.max(text::width(&cell.letters, 1.0));
        }
        demands
    }

    fn lay_out_part(&self, part: &Part, flow: &mut Flow) -> Result<(), String> {
        let (left, width) = (flow.left(), part.widths.iter().sum());
        let mut header = Strip::default();
        for (index, row) in self.rows().enumerate() {
            let is_header = index == 0;
            let blank = |height| match Strip::new(height, true) {
                strip if is_header => strip.filled(left, width, Color::SHADE),
                strip => strip,
            };
            let cells = row[part.columns.clone()].iter().zip(&part.widths);
            let mut cells: Vec<_> =
                cells.map(|(cell, width)| cell.lines(part.size, width - 2.0 * SIDE_PADDING).peekable()).collect();
            let mut push = |flow: &mut Flow, strip: Strip| {
                if is_header {
                    header.append(flow.with_bars(strip.clone()));
                }
                if strip.runs.is_empty() { flow.push(strip) } else { flow.push_line(strip) }
            };
            push(flow, blank(ROW_PADDING))?;
            while cells.iter_mut().any(|lines| lines.peek().is_some()) {
                let mut strip = blank(part.size * LEADING);
                self.draw_line(&mut strip, part, left, cells.iter_mut().map(|lines| lines.next().unwrap_or_default()));
                push(flow, strip)?;
            }
            push(flow, blank(ROW_PADDING))?;
            push(flow, Strip::new(0.6, is_header && self.rows().len() > 1).filled(left, width, Color::LINE))?;
            if is_header {
                flow.pager.repeat(mem::take(&mut header));
            }
        }
        flow.pager.stop_repeating();
        Ok(())
    }

    fn draw_line<'a>(&self, strip: &mut Strip, part: &Part, mut x: f32, cells: impl Iterator<Item = &'a [Letter]>) {
        for ((line, width), alignment) in cells.zip(&part.widths).zip(&self.alignments[part.columns.clone()]) {
            let spare = width - 2.0 * SIDE_PADDING - text::width(line, part.size);
            let shift = match alignment {
                Alignment::None | Alignment::Left => 0.0,
                Alignment::Center => spare / 2.0,
                Alignment::Right => spare,
            };
            text::draw(strip, line, x + SIDE_PADDING + shift, part.size, Color::TEXT);
            x += width;
        }
    }
}

fn columns_that_fit(demands: &[Demand], size: f32, mut room: f32) -> usize {
    let fits = |demand: &&Demand| {
        room -= demand.widths(size)[0];
        room >= 0.0
    };
    demands.iter().take_while(fits).count()
}

/// Gives each column its least width, then widens them so that no word breaks, then so that no cell wraps.
fn share(demands: &[Demand], size: f32, room: f32) -> Vec<f32> {
    let mut widths: Vec<f32> = demands.iter().map(|demand| demand.widths(size)[0]).collect();
    for step in 1..3 {
        let wishes = demands.iter().zip(&widths).map(|(demand, width)| demand.widths(size)[step] - width);
        let mut wishes: Vec<_> = wishes.enumerate().collect();
        wishes.sort_by(|a, b| a.1.total_cmp(&b.1));
        // Modest wishes are met in full, and the greedy columns split what is left.
        let mut spare = (room - widths.iter().sum::<f32>()).max(0.0);
        for (served, &(column, wish)) in wishes.iter().enumerate() {
            let granted = wish.min(spare / (wishes.len() - served) as f32);
            widths[column] += granted;
            spare -= granted;
        }
    }
    widths
}
