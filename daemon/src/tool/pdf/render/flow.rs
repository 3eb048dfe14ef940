//! The column that blocks flow down: its indentation, list markers, quote bars and the space between blocks.

use std::mem;

use super::{
    page::{self, Color, Pager, Strip},
    text::{self, LEADING, Text},
};

pub const BODY_SIZE: f32 = 10.5;
pub const BLOCK_GAP: f32 = 8.0;
const CODE_SIZE: f32 = 9.0;
const CODE_PADDING: f32 = 7.0;
const ITEM_INDENT: f32 = 22.0;
const MARKER_GAP: f32 = 6.0;
const QUOTE_INDENT: f32 = 14.0;
/// Deeper nesting is indented no further, so that there is always room for text.
const MAX_LEFT: f32 = page::LEFT + 260.0;

struct Bar {
    x: f32,
    /// The gap above a quote's first line is outside the quote.
    started: bool,
}

pub struct Flow {
    pub pager: Pager,
    left: f32,
    /// For each open item or quote, the left edge and the number of bars outside it.
    outer: Vec<(f32, usize)>,
    bars: Vec<Bar>,
    /// The markers of items whose first line is yet to come, each with its item's left edge.
    markers: Vec<(f32, Text)>,
    gap: f32,
}

impl Flow {
    pub fn new() -> Self {
        let pager = Pager::new();
        Self { pager, left: page::LEFT, outer: Vec::new(), bars: Vec::new(), markers: Vec::new(), gap: 0.0 }
    }

    pub fn left(&self) -> f32 {
        self.left
    }

    pub fn room(&self) -> f32 {
        page::RIGHT - self.left
    }

    /// Asks for at least this much space before whatever comes next.
    pub fn space(&mut self, height: f32) {
        self.gap = self.gap.max(height);
    }

    pub fn open_quote(&mut self) {
        let x = self.left;
        if self.indent(QUOTE_INDENT) {
            self.bars.push(Bar { x, started: false });
        }
    }

    pub fn open_item(&mut self, marker: Text) {
        self.indent(ITEM_INDENT.max(text::width(&marker.letters, BODY_SIZE) + MARKER_GAP));
        self.set_marker(marker);
    }

    pub fn set_marker(&mut self, marker: Text) {
        self.markers.pop_if(|(left, _)| *left == self.left);
        self.markers.push((self.left, marker));
    }

    /// Ends the innermost item or quote.
    pub fn close(&mut self) -> Result<(), String> {
        if self.markers.last().is_some_and(|(left, _)| *left == self.left) {
            self.push_line(Strip::new(BODY_SIZE * LEADING, false))?;
        }
        if let Some((left, bars)) = self.outer.pop() {
            self.left = left;
            self.bars.truncate(bars);
        }
        Ok(())
    }

    fn indent(&mut self, by: f32) -> bool {
        self.outer.push((self.left, self.bars.len()));
        let has_room = self.left < MAX_LEFT;
        self.left = (self.left + by).min(MAX_LEFT);
        has_room
    }

    pub fn paragraph(&mut self, text: &Text) -> Result<(), String> {
        self.lines(text, BODY_SIZE, 0.0, Strip::new)
    }

    /// `level` counts from 1.
    pub fn heading(&mut self, text: &Text, level: usize) -> Result<(), String> {
        let size = [22.0, 16.0, 13.0, 11.5].get(level - 1).copied().unwrap_or(BODY_SIZE);
        self.space(size * 0.5 + 7.0);
        self.lines(text, size, 0.0, |_, _| Strip::new(size * 1.3, true))?;
        if level <= 2 {
            self.push(Strip::new(3.0, true))?;
            self.push(Strip::new(0.6, true).filled(self.left, self.room(), Color::LINE))?;
        }
        self.space(if level <= 2 { BLOCK_GAP } else { 4.0 });
        Ok(())
    }

    pub fn code(&mut self, text: &Text) -> Result<(), String> {
        let (left, room) = (self.left, self.room());
        let shaded = |height, keep| Strip::new(height, keep).filled(left, room, Color::SHADE);
        self.space(BLOCK_GAP / 2.0);
        self.push(shaded(CODE_PADDING, true))?;
        self.lines(text, CODE_SIZE, CODE_PADDING, shaded)?;
        self.push(shaded(CODE_PADDING, false))?;
        self.space(BLOCK_GAP);
        Ok(())
    }

    pub fn rule(&mut self) -> Result<(), String> {
        self.space(BLOCK_GAP * 1.5);
        self.push(Strip::new(1.0, false).filled(self.left, self.room(), Color::LINE))?;
        self.space(BLOCK_GAP * 1.5);
        Ok(())
    }

    /// `blank` makes a line's strip from its usual height and whether it must stay with the next.
    fn lines(&mut self, text: &Text, size: f32, inset: f32, blank: impl Fn(f32, bool) -> Strip) -> Result<(), String> {
        let color = if self.bars.is_empty() { Color::TEXT } else { Color::MUTED };
        let lines: Vec<_> = text.lines(size, self.room() - 2.0 * inset).collect();
        for (index, line) in lines.iter().enumerate() {
            // Neither the first nor the last line stands alone on a page, and nor does the padding below.
            let keep = if index + 1 == lines.len() { inset > 0.0 } else { index == 0 || index + 2 == lines.len() };
            let mut strip = blank(size * LEADING, keep);
            self.draw_markers(&mut strip);
            text::draw(&mut strip, line, self.left + inset, size, color);
            self.push(strip)?;
        }
        Ok(())
    }

    /// Adds a line of text, with any marker that waits for one.
    pub fn push_line(&mut self, mut strip: Strip) -> Result<(), String> {
        self.draw_markers(&mut strip);
        self.push(strip)
    }

    fn draw_markers(&mut self, strip: &mut Strip) {
        for (left, marker) in self.markers.drain(..) {
            let x = left - MARKER_GAP - text::width(&marker.letters, BODY_SIZE);
            text::draw(strip, &marker.letters, x, BODY_SIZE, Color::MUTED);
        }
    }

    pub fn push(&mut self, strip: Strip) -> Result<(), String> {
        if self.gap > 0.0 {
            let gap = Strip { is_gap: true, ..Strip::new(mem::take(&mut self.gap), true) };
            self.pager.push(self.with_bars(gap))?;
        }
        self.bars.iter_mut().for_each(|bar| bar.started = true);
        self.pager.push(self.with_bars(strip))
    }

    pub fn with_bars(&self, strip: Strip) -> Strip {
        self.bars.iter().filter(|bar| bar.started).fold(strip, |strip, bar| strip.filled(bar.x, 2.5, Color::LINE))
    }
}
