//! Styled text: measuring it, breaking it into lines and drawing a line.

use std::num::NonZeroU32;

use super::{
    fonts::{Face, Fonts, Glyph},
    page::{Area, Color, Run, Strip},
};

/// Line height, as a multiple of the font size.
pub const LEADING: f32 = 1.45;
/// At equal size, monospaced letters look larger than the text around them.
const INLINE_CODE_SCALE: f32 = 0.9;
const TAB_STOP: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
    pub struck: bool,
    pub code: Option<Code>,
    /// Counts from 1 in the document's list of links.
    pub link: Option<NonZeroU32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    Inline,
    Block,
}

impl Style {
    fn scale(self) -> f32 {
        if self.code == Some(Code::Inline) { INLINE_CODE_SCALE } else { 1.0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ink,
    Space,
    Newline,
}

pub struct Letter {
    glyph: Glyph,
    style: Style,
    kind: Kind,
}

impl Letter {
    fn width(&self, size: f32) -> f32 {
        f32::from(self.glyph.advance) / 1000.0 * self.style.scale() * size
    }
}

#[derive(Default)]
pub struct Text {
    pub letters: Vec<Letter>,
    line_start: usize,
}

impl Text {
    pub fn plain(text: &str, fonts: &mut Fonts) -> Self {
        let mut plain = Self::default();
        plain.push(text, Style::default(), fonts);
        plain
    }

    pub fn push(&mut self, text: &str, style: Style, fonts: &mut Fonts) {
        let face = match style {
            Style { code: Some(_), .. } => Face::Mono,
            Style { bold: true, .. } => Face::Bold,
            _ => Face::Regular,
        };
        for character in text.chars().filter(|&character| !is_invisible(character)) {
            let (shown, kind, count) = match character {
                '\n' | '\r' | '\u{2028}' | '\u{2029}' => (' ', Kind::Newline, 1),
                '\t' => (' ', Kind::Space, TAB_STOP - (self.letters.len() - self.line_start) % TAB_STOP),
                ' ' => (' ', Kind::Space, 1),
                _ => (character, Kind::Ink, 1),
            };
            let glyph = fonts.glyph(shown, face);
            self.letters.extend((0..count).map(|_| Letter { glyph, style, kind }));
            if kind == Kind::Newline {
                self.line_start = self.letters.len();
            }
        }
    }

    pub fn widest_word(&self, size: f32) -> f32 {
        self.letters.split(|letter| letter.kind != Kind::Ink).map(|word| width(word, size)).fold(0.0, f32::max)
    }

    /// Breaks at spaces, and inside a word only when it is wider than a whole line.
    pub fn lines(&self, size: f32, room: f32) -> impl Iterator<Item = &[Letter]> {
        let mut rest = self.letters.as_slice();
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let line;
            (line, rest) = rest.split_at(first_line_length(rest, size, room));
            Some(&line[..line.iter().rposition(|letter| letter.kind == Kind::Ink).map_or(0, |last| last + 1)])
        })
    }
}

/// Soft hyphens, joiners, direction marks and variation selectors.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
        || matches!(character, '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// At least 1, however little room there is.
fn first_line_length(letters: &[Letter], size: f32, room: f32) -> usize {
    const ROUNDING: f32 = 0.05;
    let (mut used, mut has_ink, mut last_break) = (0.0, false, None);
    for (index, letter) in letters.iter().enumerate() {
        used += letter.width(size);
        match letter.kind {
            Kind::Newline => return index + 1,
            Kind::Space if has_ink => last_break = Some(index + 1),
            Kind::Space => {}
            Kind::Ink if used > room + ROUNDING && index > 0 => return last_break.unwrap_or(index),
            Kind::Ink => has_ink = true,
        }
    }
    letters.len()
}

pub fn width(letters: &[Letter], size: f32) -> f32 {
    letters.iter().map(|letter| letter.width(size)).sum()
}

/// Draws `line` from `x` on, in a strip that is one line high.
pub fn draw(strip: &mut Strip, line: &[Letter], mut x: f32, size: f32, color: Color) {
    let baseline = strip.baseline(size);
    for letters in line.chunk_by(|a, b| a.style == b.style && a.glyph.face == b.glyph.face) {
        let (style, face, width) = (letters[0].style, letters[0].glyph.face, width(letters, size));
        let color = if style.link.is_some() { Color::LINK } else { color };
        let band = |above: f32, height: f32| Area { x, y: baseline - above * size, width, height: height * size };
        if style.code == Some(Code::Inline) {
            strip.fills.push((Area { x: x - 1.0, width: width + 2.0, ..band(0.88, 1.18) }, Color::SHADE));
        }
        if style.struck {
            strip.fills.push((band(0.3, 0.06), color));
        }
        if let Some(link) = style.link {
            strip.fills.push((band(-0.13, 0.04), color));
            strip.links.push((band(0.9, 1.2), link));
        }
        strip.runs.push(Run {
            x,
            baseline,
            size: size * style.scale(),
            face,
            color,
            slanted: style.italic,
            thickened: style.bold && face != Face::Bold,
            glyphs: letters.iter().flat_map(|letter| letter.glyph.id.to_be_bytes()).collect(),
        });
        x += width;
    }
}
