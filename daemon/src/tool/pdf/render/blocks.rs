//! Reads Markdown and hands its blocks to the flow. Nothing recurses, so nesting cannot overflow the stack.

use std::{mem, num::NonZeroU32};

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{
    flow::{BLOCK_GAP, Flow},
    fonts::Fonts,
    page::{self, Color, Strip},
    table::Table,
    text::{self, Code, Style, Text},
};

const BULLETS: [&str; 3] = ["•", "◦", "▪"];
const ITEM_GAP: f32 = 2.0;
const FOOTER_SIZE: f32 = 8.5;
const FOOTER_HEIGHT: f32 = 56.0;
/// Any other kind of link could make a viewer open a file or run something.
const LINK_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

pub struct Document {
    pub pages: Vec<Strip>,
    pub links: Vec<String>,
}

pub fn lay_out(markdown: &str, fonts: &mut Fonts) -> Result<Document, String> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    let mut reader = Reader {
        fonts,
        flow: Flow::new(),
        text: Text::default(),
        style: Style::default(),
        outer_styles: Vec::new(),
        lists: Vec::new(),
        table: None,
        links: Vec::new(),
    };
    Parser::new_ext(markdown, options).try_for_each(|event| reader.read(event))?;
    let Reader { flow, links, .. } = reader;
    let mut pages = flow.pager.finish()?;
    number(&mut pages, fonts);
    Ok(Document { pages, links })
}

fn number(pages: &mut [Strip], fonts: &mut Fonts) {
    let count = pages.len();
    for (index, page) in pages.iter_mut().enumerate() {
        let label = Text::plain(&format!("{} / {count}", index + 1), fonts);
        let x = (page::WIDTH - text::width(&label.letters, FOOTER_SIZE)) / 2.0;
        let mut footer = Strip::new(FOOTER_HEIGHT, false);
        text::draw(&mut footer, &label.letters, x, FOOTER_SIZE, Color::MUTED);
        page.height = page::BOTTOM;
        page.append(footer);
    }
}

struct Reader<'a> {
    fonts: &'a mut Fonts,
    flow: Flow,
    /// The text of the open block or cell.
    text: Text,
    style: Style,
    outer_styles: Vec<Style>,
    /// For each open list, its next number if it is numbered.
    lists: Vec<Option<u64>>,
    table: Option<Table>,
    links: Vec<String>,
}

impl Reader<'_> {
    fn read(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(tag) => self.start(tag)?,
            Event::End(tag) => self.end(tag)?,
            Event::Text(text) | Event::Html(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                self.write(&text);
            }
            Event::InlineHtml(html) => self.write(&html.replace('\n', " ")),
            Event::Code(code) => self.text.push(&code, Style { code: Some(Code::Inline), ..self.style }, self.fonts),
            Event::FootnoteReference(label) => self.write(&format!("[{label}]")),
            Event::SoftBreak => self.write(" "),
            Event::HardBreak => self.write("\n"),
            Event::Rule => {
                self.end_paragraph()?;
                self.flow.rule()?;
            }
            Event::TaskListMarker(done) => {
                let checkbox = if done { "☑" } else { "☐" };
                match self.lists.last() {
                    Some(Some(_)) => self.write(&format!("{checkbox} ")),
                    _ => self.flow.set_marker(Text::plain(checkbox, self.fonts)),
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, text: &str) {
        self.text.push(text, self.style, self.fonts);
    }

    fn start(&mut self, tag: Tag) -> Result<(), String> {
        // The text of a tight list item has no paragraph around it, so the next block is what ends it.
        let is_inline =
            matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. });
        // A paragraph follows no text but a footnote's label, which it continues.
        if !is_inline && tag != Tag::Paragraph {
            self.end_paragraph()?;
        }
        self.outer_styles.push(self.style);
        match tag {
            Tag::Strong | Tag::Heading { .. } | Tag::TableHead => self.style.bold = true,
            Tag::Emphasis | Tag::Image { .. } => self.style.italic = true,
            Tag::Strikethrough => self.style.struck = true,
            Tag::CodeBlock(_) | Tag::HtmlBlock => self.style.code = Some(Code::Block),
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => self.start_link(format!("mailto:{dest_url}")),
            Tag::Link { dest_url, .. } => self.start_link(dest_url.into_string()),
            Tag::BlockQuote(_) => {
                self.flow.space(BLOCK_GAP / 2.0);
                self.flow.open_quote();
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let marker = self.next_marker();
                self.flow.space(ITEM_GAP);
                self.flow.open_item(Text::plain(&marker, self.fonts));
            }
            Tag::FootnoteDefinition(label) => self.write(&format!("[{label}] ")),
            Tag::Table(alignments) => self.table = Some(Table { alignments, cells: Vec::new() }),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, tag: TagEnd) -> Result<(), String> {
        self.style = self.outer_styles.pop().unwrap_or_default();
        match tag {
            TagEnd::Paragraph | TagEnd::FootnoteDefinition => {
                self.end_paragraph()?;
                self.flow.space(BLOCK_GAP);
            }
            TagEnd::Heading(level) => self.flow.heading(&mem::take(&mut self.text), level as usize)?,
            TagEnd::CodeBlock | TagEnd::HtmlBlock => self.flow.code(&mem::take(&mut self.text))?,
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                self.end_paragraph()?;
                self.flow.close()?;
            }
            TagEnd::List(_) => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.flow.space(BLOCK_GAP);
                }
            }
            TagEnd::TableCell => {
                if let Some(table) = &mut self.table {
                    table.cells.push(mem::take(&mut self.text));
                }
            }
            TagEnd::Table => self.table.take().map_or(Ok(()), |table| table.lay_out(&mut self.flow))?,
            _ => {}
        }
        Ok(())
    }

    fn end_paragraph(&mut self) -> Result<(), String> {
        self.flow.paragraph(&mem::take(&mut self.text))
    }

    fn next_marker(&mut self) -> String {
        if let Some(Some(number)) = self.lists.last_mut() {
            *number += 1;
            return format!("{}.", *number - 1);
        }
        BULLETS[self.lists.len().saturating_sub(1) % BULLETS.len()].to_owned()
    }

    fn start_link(&mut self, url: String) {
        let scheme = url.split_once(':').map_or("", |(scheme, _)| scheme);
        if LINK_SCHEMES.iter().any(|allowed| scheme.eq_ignore_ascii_case(allowed)) {
            self.links.push(url);
            self.style.link = NonZeroU32::new(self.links.len() as u32);
        }
    }
}
