//! What is drawn on a page, and where pages break. Lengths are in points, and y grows downwards.

use std::{mem, num::NonZeroU32};

use super::fonts::Face;

pub const WIDTH: f32 = 595.0;
pub const HEIGHT: f32 = 842.0;
pub const LEFT: f32 = 60.0;
pub const RIGHT: f32 = WIDTH - LEFT;
pub const TOP: f32 = 60.0;
pub const BOTTOM: f32 = HEIGHT - 66.0;
/// Anything taller is neither kept in one piece nor repeated, so that every page makes progress.
const MAX_KEPT_HEIGHT: f32 = (BOTTOM - TOP) / 3.0;
const MAX_PAGES: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub struct Color(pub [u8; 3]);

impl Color {
    pub const TEXT: Self = Self([0x1c, 0x20, 0x26]);
    pub const MUTED: Self = Self([0x56, 0x5e, 0x69]);
    pub const LINK: Self = Self([0x0b, 0x57, 0xc2]);
    pub const LINE: Self = Self([0xcd, 0xd3, 0xda]);
    pub const SHADE: Self = Self([0xf0, 0xf2, 0xf5]);
}

#[derive(Clone, Copy)]
pub struct Area {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

/// Glyphs of one look on one line.
#[derive(Clone)]
pub struct Run {
    pub x: f32,
    pub baseline: f32,
    pub size: f32,
    pub face: Face,
    pub color: Color,
    pub slanted: bool,
    /// Bold, in a face that is not.
    pub thickened: bool,
    /// Big-endian indexes in the face's subset.
    pub glyphs: Vec<u8>,
}

/// A slice across the page that is never cut, such as one line of text. A page is its strips, joined into one.
#[derive(Clone, Default)]
pub struct Strip {
    pub height: f32,
    pub keep_with_next: bool,
    /// Space between blocks, dropped at the top of a page.
    pub is_gap: bool,
    pub fills: Vec<(Area, Color)>,
    pub runs: Vec<Run>,
    pub links: Vec<(Area, NonZeroU32)>,
}

impl Strip {
    pub fn new(height: f32, keep_with_next: bool) -> Self {
        Self { height, keep_with_next, ..Self::default() }
    }

    /// Colours the full height of the strip.
    pub fn filled(mut self, x: f32, width: f32, color: Color) -> Self {
        self.fills.push((Area { x, y: 0.0, width, height: self.height }, color));
        self
    }

    /// Where text of this size stands to be centred in the strip.
    pub fn baseline(&self, size: f32) -> f32 {
        self.height / 2.0 + size * 0.33
    }

    pub fn append(&mut self, below: Self) {
        let top = self.height;
        let lowered = |area: Area| Area { y: area.y + top, ..area };
        for (area, color) in below.fills {
            self.add_fill(lowered(area), color);
        }
        self.runs.extend(below.runs.into_iter().map(|run| Run { baseline: run.baseline + top, ..run }));
        self.links.extend(below.links.into_iter().map(|(area, link)| (lowered(area), link)));
        self.height += below.height;
    }

    /// Lengthens the fill above where there is one: viewers show a seam between two that only touch.
    fn add_fill(&mut self, area: Area, color: Color) {
        const LOOK_BACK: usize = 64;
        let above = self.fills.iter_mut().rev().take(LOOK_BACK).find(|(above, above_color)| {
            (above.x, above.width, *above_color) == (area.x, area.width, color)
                && (above.y + above.height - area.y).abs() < 0.01
        });
        match above {
            Some((above, _)) => above.height = area.y + area.height - above.y,
            None => self.fills.push((area, color)),
        }
    }
}

pub struct Pager {
    full: Vec<Strip>,
    page: Strip,
    /// Strips that wait for the one that they must share a page with.
    kept: Vec<Strip>,
    repeated: Option<Strip>,
    /// The header to repeat once `kept`, which holds its first appearance, is placed.
    upcoming: Option<Strip>,
}

impl Pager {
    pub fn new() -> Self {
        Self { full: Vec::new(), page: Strip::new(TOP, false), kept: Vec::new(), repeated: None, upcoming: None }
    }

    pub fn push(&mut self, strip: Strip) -> Result<(), String> {
        let waits = strip.keep_with_next;
        self.kept.push(strip);
        if waits && self.kept_height() < MAX_KEPT_HEIGHT { Ok(()) } else { self.place_kept() }
    }

    /// Starts each further page with `header`, which was just pushed, if it leaves enough room.
    pub fn repeat(&mut self, header: Strip) {
        self.upcoming = Some(header).filter(|header| header.height < MAX_KEPT_HEIGHT);
    }

    pub fn stop_repeating(&mut self) {
        (self.repeated, self.upcoming) = (None, None);
    }

    pub fn finish(mut self) -> Result<Vec<Strip>, String> {
        self.place_kept()?;
        self.full.push(self.page);
        Ok(self.full)
    }

    fn kept_height(&self) -> f32 {
        self.kept.iter().map(|strip| strip.height).sum()
    }

    fn place_kept(&mut self) -> Result<(), String> {
        if self.page.height + self.kept_height() > BOTTOM {
            self.full.push(mem::replace(&mut self.page, Strip::new(TOP, false)));
            if self.full.len() >= MAX_PAGES {
                return Err(format!("the PDF would have more than {MAX_PAGES} pages; split it into several"));
            }
            if let Some(header) = &self.repeated {
                self.page.append(header.clone());
            }
        }
        for strip in self.kept.drain(..) {
            if !strip.is_gap || self.page.height > TOP {
                self.page.append(strip);
            }
        }
        self.repeated = self.upcoming.take().or(self.repeated.take());
        Ok(())
    }
}
