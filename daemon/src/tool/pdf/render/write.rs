//! Writes finished pages, and subsets of the fonts that they use, as a PDF file.

use std::hash::{DefaultHasher, Hash, Hasher};

use pdf_writer::{
    Content, Filter, Name, Pdf, Rect, Ref, Str,
    types::{ActionType, AnnotationType, CidFontType, FontFlags, SystemInfo, TextRenderingMode, UnicodeCmap},
    writers::{Action, Annotation},
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{
    blocks::Document,
    fonts::{Font, Fonts},
    page::{self, Area, Color, Strip},
};

/// Indexed by `Face`.
const FONT_NAMES: [Name; 3] = [Name(b"R"), Name(b"B"), Name(b"M")];
const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// 11 degrees, as in DejaVu's own oblique faces.
const SLANT: f32 = 0.194;
const ESCAPED_IN_URL: &AsciiSet = &CONTROLS.add(b' ');

pub fn pdf(document: &Document, fonts: &Fonts) -> Result<Vec<u8>, String> {
    let mut file = File { pdf: Pdf::new(), next: Ref::new(1) };
    let (catalog, tree, resources) = (file.next.bump(), file.next.bump(), file.next.bump());
    file.pdf.catalog(catalog).pages(tree);

    let used = FONT_NAMES.into_iter().zip(&fonts.faces).filter(|(_, font)| !font.used.is_empty());
    let used = used.map(|(name, font)| Ok((name, file.font(font)?))).collect::<Result<Vec<_>, String>>()?;
    file.pdf.indirect(resources).dict().insert(Name(b"Font")).dict().pairs(used);

    let links: Vec<Ref> = document.links.iter().map(|url| file.link(url)).collect();
    let pages: Vec<Ref> = document.pages.iter().map(|page| file.page(page, tree, resources, &links)).collect();
    file.pdf.pages(tree).count(pages.len() as i32).kids(pages);
    Ok(file.pdf.finish())
}

struct File {
    pdf: Pdf,
    next: Ref,
}

impl File {
    fn stream(&mut self, data: &[u8]) -> Ref {
        let id = self.next.bump();
        self.pdf.stream(id, &miniz_oxide::deflate::compress_to_vec_zlib(data, 4)).filter(Filter::FlateDecode);
        id
    }

    /// An object of its own, so that a link that runs over many lines stores its address once.
    fn link(&mut self, url: &str) -> Ref {
        let (id, url) = (self.next.bump(), utf8_percent_encode(url, ESCAPED_IN_URL).to_string());
        self.pdf.indirect(id).start::<Action>().action_type(ActionType::Uri).uri(Str(url.as_bytes()));
        id
    }

    fn page(&mut self, page: &Strip, tree: Ref, resources: Ref, links: &[Ref]) -> Ref {
        let (id, contents) = (self.next.bump(), self.stream(&paint(page)));
        let mut writer = self.pdf.page(id);
        writer.parent(tree).media_box(Rect::new(0.0, 0.0, page::WIDTH, page::HEIGHT)).contents(contents);
        writer.pair(Name(b"Resources"), resources);
        let mut annotations = writer.insert(Name(b"Annots")).array();
        for &(area, link) in &page.links {
            let mut annotation = annotations.push().start::<Annotation>();
            annotation.subtype(AnnotationType::Link).rect(rect(area)).border(0.0, 0.0, 0.0, None);
            annotation.pair(Name(b"A"), links[link.get() as usize - 1]);
        }
        id
    }

    fn font(&mut self, font: &Font) -> Result<Ref, String> {
        let subset = subsetter::subset(font.data, 0, &font.subset)
            .map_err(|error| format!("cannot embed font {}: {error}", font.name))?;
        let name = format!("{}+{}", subset_tag(font), font.name);
        let name = Name(name.as_bytes());
        let mut characters = UnicodeCmap::<u16>::new(Name(b"Custom"), IDENTITY);
        for (id, &(character, _)) in (1..).zip(&font.used) {
            characters.pair(id, character);
        }
        let (program, characters) = (self.stream(&subset), self.stream(&characters.finish()));
        let (id, glyphs, descriptor) = (self.next.bump(), self.next.bump(), self.next.bump());

        self.pdf
            .type0_font(id)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs)
            .to_unicode(characters);
        self.pdf
            .cid_font(glyphs)
            .subtype(CidFontType::Type2)
            .base_font(name)
            .system_info(IDENTITY)
            .font_descriptor(descriptor)
            .cid_to_gid_map_predefined(Name(b"Identity"))
            .widths()
            .consecutive(1, font.used.iter().map(|&(_, advance)| f32::from(advance)));

        let bounds = font.tables.global_bounding_box();
        let [left, bottom, right, top, ascent, descent] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max, font.tables.ascender(), font.tables.descender()]
                .map(|units| font.thousandths(units));
        self.pdf
            .font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(ascent)
            .descent(descent)
            // Required, but only a viewer that substitutes another font reads these two.
            .cap_height(729.0)
            .stem_v(80.0)
            .font_file2(program);
        Ok(id)
    }
}

/// Six capitals that tell this subset from others of the same font when PDFs are merged.
fn subset_tag(font: &Font) -> String {
    let mut hasher = DefaultHasher::new();
    (font.name, &font.used).hash(&mut hasher);
    hasher.finish().to_le_bytes()[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect()
}

fn paint(page: &Strip) -> Vec<u8> {
    let mut content = Content::new();
    for &(area, color) in &page.fills {
        let (Rect { x1, y1, .. }, [red, green, blue]) = (rect(area), rgb(color));
        content.set_fill_rgb(red, green, blue).rect(x1, y1, round(area.width), round(area.height)).fill_nonzero();
    }
    content.begin_text();
    let mut last_look = None;
    for run in &page.runs {
        let look = Some((run.face, run.size, run.color, run.thickened));
        if look != last_look {
            let [red, green, blue] = rgb(run.color);
            content.set_font(FONT_NAMES[run.face as usize], round(run.size)).set_fill_rgb(red, green, blue);
            if run.thickened {
                content.set_text_rendering_mode(TextRenderingMode::FillStroke);
                content.set_stroke_rgb(red, green, blue).set_line_width(round(run.size * 0.04));
            } else {
                content.set_text_rendering_mode(TextRenderingMode::Fill);
            }
            last_look = look;
        }
        let slant = if run.slanted { SLANT } else { 0.0 };
        content.set_text_matrix([1.0, 0.0, slant, 1.0, round(run.x), round(page::HEIGHT - run.baseline)]);
        content.show(Str(&run.glyphs));
    }
    content.end_text();
    content.finish().into_vec()
}

fn rgb(color: Color) -> [f32; 3] {
    color.0.map(|channel| round(f32::from(channel) / 255.0))
}

/// PDF's y grows upwards.
fn rect(area: Area) -> Rect {
    let top = page::HEIGHT - area.y;
    Rect::new(round(area.x), round(top - area.height), round(area.x + area.width), round(top))
}

/// More digits than these only make the file larger.
fn round(value: f32) -> f32 {
    (value * 100.0).round() / 100.0
}
