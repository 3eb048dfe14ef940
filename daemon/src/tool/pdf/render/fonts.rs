//! The embedded typefaces, and the glyphs that one document takes from them.

use std::collections::HashMap;

use subsetter::GlyphRemapper;
use ttf_parser::GlyphId;

/// There is no italic: DejaVu's is its upright, slanted, and a PDF can do that without another 1.2 MB.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Face {
    Regular,
    Bold,
    Mono,
}

#[derive(Clone, Copy)]
pub struct Glyph {
    pub face: Face,
    /// The index in the face's subset.
    pub id: u16,
    /// In thousandths of the font size, as PDF counts.
    pub advance: u16,
}

pub struct Font {
    pub name: &'static str,
    pub data: &'static [u8],
    pub tables: ttf_parser::Face<'static>,
    pub subset: GlyphRemapper,
    /// The character and advance of each glyph in the subset, from index 1 on.
    pub used: Vec<(char, u16)>,
}

impl Font {
    fn parse(name: &'static str, data: &'static [u8]) -> Result<Self, String> {
        let tables = ttf_parser::Face::parse(data, 0).map_err(|error| format!("cannot read font {name}: {error}"))?;
        Ok(Self { name, data, tables, subset: GlyphRemapper::new(), used: Vec::new() })
    }

    pub fn thousandths(&self, font_units: impl Into<f32>) -> f32 {
        (font_units.into() * 1000.0 / f32::from(self.tables.units_per_em())).round()
    }
}

pub struct Fonts {
    /// Indexed by `Face`.
    pub faces: [Font; 3],
    pub missing: Vec<char>,
    known: HashMap<(char, Face), Glyph>,
}

impl Fonts {
    pub fn load() -> Result<Self, String> {
        let faces = [
            Font::parse("DejaVuSansCondensed", dejavu::sans_condensed::regular())?,
            Font::parse("DejaVuSansCondensed-Bold", dejavu::sans_condensed::bold())?,
            Font::parse("DejaVuSansMono", dejavu::sans_mono::regular())?,
        ];
        Ok(Self { faces, missing: Vec::new(), known: HashMap::new() })
    }

    /// The glyph from `wanted`, else from another face, else the replacement character.
    pub fn glyph(&mut self, character: char, wanted: Face) -> Glyph {
        if let Some(&glyph) = self.known.get(&(character, wanted)) {
            return glyph;
        }
        let glyph = match self.find(character, wanted) {
            Some((face, id)) => self.add_to_subset(character, face, id),
            None => {
                let faces = [Face::Regular, Face::Bold, Face::Mono];
                if !faces.iter().any(|&face| self.known.contains_key(&(character, face))) {
                    self.missing.push(character);
                }
                self.glyph(char::REPLACEMENT_CHARACTER, wanted)
            }
        };
        self.known.insert((character, wanted), glyph);
        glyph
    }

    fn find(&self, character: char, wanted: Face) -> Option<(Face, GlyphId)> {
        if character.is_control() || is_right_to_left(character) {
            return None;
        }
        // The monospaced accents take a cell of their own instead of sitting on the letter before.
        let is_accent = matches!(character, '\u{300}'..='\u{36f}');
        let first = if is_accent && wanted == Face::Mono { Face::Regular } else { wanted };
        [first, Face::Regular, Face::Mono, Face::Bold].into_iter().find_map(|face| {
            let id = self.faces[face as usize].tables.glyph_index(character)?;
            (id.0 != 0).then_some((face, id))
        })
    }

    fn add_to_subset(&mut self, character: char, face: Face, original: GlyphId) -> Glyph {
        let font = &mut self.faces[face as usize];
        let advance = font.thousandths(font.tables.glyph_hor_advance(original).unwrap_or(0)) as u16;
        let id = font.subset.remap(original.0);
        if usize::from(id) > font.used.len() {
            font.used.push((character, advance));
        }
        Glyph { face, id, advance }
    }
}

/// The fonts have Hebrew and Arabic, but set from left to right they would be wrong with nobody told.
fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}
