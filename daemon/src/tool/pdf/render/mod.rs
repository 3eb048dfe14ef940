//! Markdown in, PDF bytes out, with no outside program, file or network.
//!
//! `blocks` reads the Markdown, `flow` and `table` cut it into horizontal strips, `page` stacks those onto pages, and
//! `write` turns the pages into a file.

mod blocks;
mod flow;
mod fonts;
mod page;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod write;

use icu_normalizer::ComposingNormalizerBorrowed;

use self::{blocks::Document, fonts::Fonts};

const MAX_INPUT_MB: usize = 5;

#[derive(Debug)]
pub struct Rendered {
    pub bytes: Vec<u8>,
    pub pages: usize,
    /// Characters that no embedded font can draw, each once, in order of appearance. The PDF shows U+FFFD for them.
    pub missing: Vec<char>,
}

/// Sets `markdown` on A4 pages. The same text always gives the same bytes.
pub fn render(markdown: &str) -> Result<Rendered, String> {
    let (document, fonts) = lay_out(markdown)?;
    Ok(Rendered { bytes: write::pdf(&document, &fonts)?, pages: document.pages.len(), missing: fonts.missing })
}

fn lay_out(markdown: &str) -> Result<(Document, Fonts), String> {
    if markdown.len() > MAX_INPUT_MB << 20 {
        return Err(format!("the Markdown is larger than {MAX_INPUT_MB} MB; split it into several PDFs"));
    }
    let markdown = markdown.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // There is no shaping, so an accent is placed well only as part of a precomposed letter.
    let markdown = ComposingNormalizerBorrowed::new_nfc().normalize(&markdown);
    let mut fonts = Fonts::load()?;
    Ok((blocks::lay_out(&markdown, &mut fonts)?, fonts))
}
