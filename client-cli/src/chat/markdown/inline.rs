//! Emphasis, code and links within one line.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;

use crate::ui::{Line, lines, theme};

/// Put before the text, so that nothing at its start is read as the mark of a block.
const LEAD: &str = ". ";

pub fn styled(text: &str, base: Style) -> Line {
    // A CR would end the line for the parser.
    let text = lines::visible(text);
    if !text.contains(['*', '_', '`', '[', '~', '\\', '&', '<']) {
        return lines::line(text, base);
    }
    let (source, mut line) = (format!("{LEAD}{text}"), Line::default());
    let (mut styles, mut targets) = (vec![base], Vec::new());
    for (event, range) in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        let style = styles.last().copied().unwrap_or(base);
        match event {
            Event::Start(tag) => styles.push(match tag {
                Tag::Strong => style.bold(),
                Tag::Emphasis => style.italic(),
                Tag::Strikethrough => style.crossed_out(),
                Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                    targets.push(dest_url);
                    style.underlined()
                }
                _ => style,
            }),
            Event::End(tag) => {
                styles.pop();
                let target = matches!(tag, TagEnd::Link | TagEnd::Image).then(|| targets.pop()).flatten();
                let is_news = |target: &&str| line.spans.last().is_none_or(|text| text.content != *target);
                let shown =
                    target.as_deref().filter(is_news).map(|target| lines::span(format!(" ({target})"), theme::DIM));
                line.extend(shown);
            }
            Event::Code(code) if theme::accent() == theme::PLAIN => {
                line.push_span(lines::span(format!("`{code}`"), style))
            }
            Event::Code(code) => line.push_span(lines::span(code, style.patch(theme::accent()))),
            Event::Text(text) if range.start == 0 => {
                line.push_span(lines::span(text.get(LEAD.len()..).unwrap_or_default(), style))
            }
            Event::Text(text) | Event::InlineHtml(text) => line.push_span(lines::span(text, style)),
            _ => {}
        }
    }
    line
}
