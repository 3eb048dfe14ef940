//! A page as Markdown.

use std::time::{Duration, Instant};

use htmd::HtmlToMarkdown;
use htmd::options::{BulletListMarker, Options};
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use reqwest::Url;

const SKIPPED: &[&str] = &["head", "script", "style", "template", "svg", "nav", "iframe", "select", "noscript"];
/// The converter recurses, and copies each piece of text once for each element around it.
const MAX_DEPTH: usize = 200;
const MAX_COPIED_BYTES: usize = 256 << 20;
const PARSE_LIMIT: Duration = Duration::from_secs(20);

/// The page's `<main>` if it has one, else all of it, with absolute links. Nothing if it is too tangled.
pub fn to_markdown(html: &str, url: &Url) -> Option<String> {
    let dom = parse(html)?;
    let elements = elements(&dom.document)?;
    let named = |wanted: &'static str| elements.iter().filter(move |element| name(element) == wanted);
    let base = named("base").find_map(|base| url.join(&attribute(base, "href")?).ok()).unwrap_or_else(|| url.clone());
    named("a").chain(named("img")).for_each(|element| resolve_links(element, &base));
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder().options(options).skip_tags(SKIPPED.to_vec()).build();
    let convert = |node: &Handle| converter.convert(node).ok().filter(|text| !text.trim().is_empty());
    let main = named("main").find(|main| attribute(main, "hidden").is_none());
    let body = main.and_then(convert).or_else(|| convert(&dom.document)).unwrap_or_default();
    let title = named("title").next().and_then(convert).filter(|_| !body.starts_with("# "));
    Some(title.map_or_else(String::new, |title| format!("# {}\n\n", title.trim())) + &body)
}

/// In pieces, because some nestings cost a parser time and memory by the square of their length.
fn parse(mut html: &str) -> Option<RcDom> {
    let dom = RcDom::default();
    let document = dom.document.clone();
    let mut parser = html5ever::parse_document(dom, Default::default());
    let (started, mut checked) = (Instant::now(), Instant::now());
    while !html.is_empty() {
        let (piece, rest) = html.split_at(html.floor_char_boundary(4096));
        parser.process(piece.into());
        html = rest;
        if checked.elapsed() > Duration::from_millis(100) {
            elements(&document).filter(|_| started.elapsed() < PARSE_LIMIT)?;
            checked = Instant::now();
        }
    }
    Some(parser.finish())
}

/// Every element in the order of the page, unless the tree is past the limits.
fn elements(document: &Handle) -> Option<Vec<Handle>> {
    const BYTES_FOR_A_NODE: usize = 16;
    let (mut found, mut pending, mut copied) = (Vec::new(), vec![(document.clone(), 0)], 0);
    while let Some((node, depth)) = pending.pop() {
        pending.extend(node.children.borrow().iter().rev().map(|child| (child.clone(), depth + 1)));
        copied += depth * BYTES_FOR_A_NODE;
        match &node.data {
            NodeData::Text { contents } => copied += depth * contents.borrow().len(),
            NodeData::Element { template_contents, attrs, .. } => {
                copied += depth * attrs.borrow().iter().map(|attribute| 1 + attribute.value.len()).sum::<usize>();
                pending.extend(template_contents.borrow().iter().map(|contents| (contents.clone(), depth)));
                found.push(node.clone());
            }
            _ => {}
        }
        if depth > MAX_DEPTH || copied > MAX_COPIED_BYTES {
            return None;
        }
    }
    Some(found)
}

fn name(node: &Handle) -> &str {
    if let NodeData::Element { name, .. } = &node.data { &name.local } else { "" }
}

fn attribute(node: &Handle, wanted: &str) -> Option<String> {
    let NodeData::Element { attrs, .. } = &node.data else { return None };
    attrs.borrow().iter().find(|attribute| &*attribute.name.local == wanted).map(|found| found.value.to_string())
}

/// Drops what the model cannot follow: scripts, inline data, and jumps within the page.
fn resolve_links(node: &Handle, base: &Url) {
    const MAX_URL_BYTES: usize = 2048;
    let NodeData::Element { attrs, .. } = &node.data else { return };
    attrs.borrow_mut().retain_mut(|attribute| match &*attribute.name.local {
        "href" | "src" if !attribute.value.starts_with('#') => {
            let Ok(url) = base.join(&attribute.value) else { return false };
            // One that is absolute keeps its spelling, by which an echo is known.
            if Url::parse(&attribute.value).is_err() {
                attribute.value = url.as_str().into();
            }
            matches!(url.scheme(), "http" | "https" | "mailto") && attribute.value.len() <= MAX_URL_BYTES
        }
        other => other == "alt",
    });
}
