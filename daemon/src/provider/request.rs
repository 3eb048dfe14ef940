//! What is sent to a model, in no provider's terms. All of it is borrowed from the session's history.

use std::borrow::Cow;

use lens_protocol::{Block, Call, Image, ToolSpec};
use serde::{Serialize, Serializer};
use serde_json::Value;

pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    /// Starts and ends with something other than `Assistant`. `Results` follows each `Assistant` that has
    /// calls, and answers all of them in order. No message is empty; two of one kind may be neighbours.
    pub messages: Vec<Message<'a>>,
    /// The same for all requests that share a prefix. Absent if no later request will, so caching is a waste.
    pub cache_key: Option<&'a str>,
}

pub enum Message<'a> {
    User(Vec<Part<'a>>),
    Assistant(Vec<Said<'a>>),
    /// Any images among them come in a `User` message of their own, next.
    Results(Vec<ResultOf<'a>>),
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Text(&'a str),
    Image(&'a Image),
}

/// One block of a reply. A block of reasoning, or of blank text, is here only if it has private data.
pub struct Said<'a> {
    pub block: &'a Block,
    /// What this very model's wire kept with the block, if the prefix is still the one that it saw.
    pub private: Option<&'a Value>,
}

pub struct ResultOf<'a> {
    pub call: &'a Call,
    /// Never empty.
    pub text: &'a str,
    pub failed: bool,
}

/// The text among `parts` as one string.
pub fn joined_text<'a>(parts: &[Part<'a>]) -> Cow<'a, str> {
    join(parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(*text) } else { None }), "\n\n")
}

pub fn images<'a>(parts: &[Part<'a>]) -> impl Iterator<Item = &'a Image> {
    parts.iter().filter_map(|part| if let Part::Image(image) = part { Some(*image) } else { None })
}

/// What a reply said as one string, for wires that have no blocks.
pub fn said_text<'a>(said: &[Said<'a>]) -> Cow<'a, str> {
    join(said.iter().filter_map(|said| if let Block::Text { text } = said.block { Some(&text[..]) } else { None }), "")
}

pub fn said_reasoning<'a>(said: &[Said<'a>]) -> Cow<'a, str> {
    let blocks = said.iter().map(|said| said.block);
    join(blocks.filter_map(|block| if let Block::Reasoning { text } = block { Some(&text[..]) } else { None }), "")
}

pub fn said_calls<'a>(said: &[Said<'a>]) -> impl Iterator<Item = &'a Call> {
    said.iter().filter_map(|said| if let Block::Call(call) = said.block { Some(call) } else { None })
}

/// Serialises as a `data:` URL, with no copy of the image.
pub struct DataUrl<'a>(pub &'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64))
    }
}

fn join<'a>(mut texts: impl Iterator<Item = &'a str>, separator: &str) -> Cow<'a, str> {
    let first = Cow::Borrowed(texts.next().unwrap_or_default());
    texts.fold(first, |joined, text| Cow::Owned(joined.into_owned() + separator + text))
}
