//! What the five wires of the mock have in common.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Conversation, Ending, Request, Tokens, anthropic, chat, gemini, ollama, responses};
use crate::support::Value;

pub type Checked<T = ()> = Result<T, String>;

pub struct Wire {
    pub api: &'static str,
    /// How the path of its requests ends.
    pub path: &'static str,
    pub check: fn(&Request) -> Checked<Conversation>,
    pub writer: fn(Occasion) -> Box<dyn Writer>,
}

pub const WIRES: [Wire; 5] = [chat::WIRE, anthropic::WIRE, responses::WIRE, gemini::WIRE, ollama::WIRE];

/// The request that a reply is to.
#[derive(Clone, Copy)]
pub struct Occasion {
    pub number: usize,
    pub binding: u64,
    pub tokens: Tokens,
}

/// Turns each piece of a reply into frames.
pub trait Writer {
    fn content_type(&self) -> &'static str {
        "text/event-stream"
    }
    fn text(&mut self, text: &str) -> Vec<String>;
    /// Takes note of text that was sent by repeating a frame.
    fn count_text(&mut self, _text: &str) {}
    fn reasoning(&mut self, text: &str) -> Vec<String>;
    fn call(&mut self, tool: &str, arguments: &str) -> Vec<String>;
    fn end(&mut self, ending: Ending) -> Vec<String>;
    fn overloaded(&self) -> String;
}

/// Fails with the message unless the condition holds.
pub fn require(condition: bool, message: &str) -> Checked {
    if condition { Ok(()) } else { Err(message.to_owned()) }
}

/// `known`: the names of the fields that the object may have, between spaces.
pub fn only(object: &Value, known: &str) -> Checked {
    let mut fields = object.as_object().ok_or_else(|| format!("{object} is not an object"))?.keys();
    let unknown = fields.find(|field| !known.split(' ').any(|name| name == *field));
    unknown.map_or(Ok(()), |field| Err(format!("unknown field {field}")))
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

pub fn string(value: &Value) -> Checked<&str> {
    value.as_str().ok_or_else(|| format!("{value} is not a string"))
}

pub fn filled(value: &Value) -> Checked<String> {
    let text = string(value)?;
    require(!text.trim().is_empty(), "a text is blank").map(|()| text.to_owned())
}

pub fn name(value: &Value, longest: usize) -> Checked<&str> {
    let name = string(value)?;
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    require(is_plain && (1..=longest).contains(&name.len()), "a name or an id is not valid").map(|()| name)
}

pub fn object_in(text: &Value) -> Checked {
    require(matches!(serde_json::from_str(string(text)?), Ok(Value::Object(_))), "arguments are not a JSON object")
}

impl Conversation {
    pub(super) fn offer(&mut self, tool: &Value, schema: &Value) -> Checked {
        self.tools.push(name(tool, 64)?.to_owned());
        require(schema["type"] == "object", "a tool's parameters must be an object")
    }

    pub(super) fn image_at(&mut self, url: &Value) -> Checked {
        let data = string(url)?.strip_prefix("data:image/").and_then(|rest| rest.split_once(";base64,"));
        self.images.push(data.ok_or("an image is not a data URL")?.1.to_owned());
        Ok(())
    }

    pub(super) fn bind(&mut self, more: impl Hash) {
        self.binding = hash((self.binding, more));
    }
}

fn hash(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

pub fn sign(binding: u64, text: &str) -> String {
    format!("{:016x}+/==", hash((binding, text)))
}

pub fn verify(signature: &Value, binding: u64, text: &str) -> Checked {
    require(*signature == sign(binding, text), "the signature is bound to a different conversation")
}

/// Each call has a new id, and exactly one result.
#[derive(Default)]
pub struct Calls<'a> {
    ids: HashSet<&'a str>,
    unanswered: Vec<&'a str>,
}

impl<'a> Calls<'a> {
    pub fn make(&mut self, id: &'a Value, tool: &Value) -> Checked {
        name(tool, 64)?;
        let id = name(id, 40)?;
        self.unanswered.push(id);
        require(self.ids.insert(id), "a call's id is not unique")
    }

    pub fn answer(&mut self, id: &Value) -> Checked {
        let position = self.unanswered.iter().position(|open| id == open).ok_or("a result answers no call")?;
        self.unanswered.remove(position);
        Ok(())
    }

    pub fn all_answered(&self) -> Checked {
        require(self.unanswered.is_empty(), "a tool call has no result")
    }
}

pub fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

pub fn event(data: Value) -> String {
    format!("data: {data}\n\n")
}

pub fn named_event(data: Value) -> String {
    format!("event: {}\n{}", data["type"].as_str().unwrap(), event(data.clone()))
}
