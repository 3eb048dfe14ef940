//! A reply while it streams.

use lens_protocol::{Block, Call, DeltaKind, Stop, Usage};
use serde_json::{Value, json};

use super::{Failure, Model};

/// Told each piece of text and reasoning as it arrives.
pub type Listener<'a> = &'a (dyn Fn(DeltaKind, &str) + Sync);

const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_BLOCKS: usize = 4096;
/// Events nest a call's arguments a few levels down, and must still be readable.
const MAX_ARGUMENT_DEPTH: usize = 64;

pub struct Completion {
    /// A call's id is as the provider gave it: it may be empty, or used already.
    pub blocks: Vec<Block>,
    /// One for each block.
    pub private: Vec<Option<Value>>,
    pub stop: Stop,
    /// Absent if the provider reported none.
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tokens {
    /// All input, whether read from the cache, written to it or neither.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// All output, reasoning included.
    pub output: u64,
    /// What the provider says that it charged, in US dollars.
    pub cost: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Text,
    Reasoning,
    Call { id: String, tool: String },
}

pub struct DraftBlock {
    pub kind: Kind,
    /// For a call, its arguments as JSON text.
    pub text: String,
    /// Whatever the wire needs in order to replay this block exactly.
    pub private: Option<Value>,
}

pub struct Draft<'a> {
    pub blocks: Vec<DraftBlock>,
    /// Set by the stream's last event. A stream that ends without it was cut.
    pub stop: Option<Stop>,
    pub tokens: Option<Tokens>,
    bytes: usize,
    listener: Listener<'a>,
}

impl<'a> Draft<'a> {
    pub fn new(listener: Listener<'a>) -> Self {
        Self { blocks: Vec::new(), stop: None, tokens: None, bytes: 0, listener }
    }

    /// Starts a block, and returns its index.
    pub fn open(&mut self, kind: Kind) -> usize {
        self.blocks.push(DraftBlock { kind, text: String::new(), private: None });
        self.blocks.len() - 1
    }

    /// The last block if it is of this kind, else a new one.
    pub fn current(&mut self, kind: Kind) -> usize {
        if self.blocks.last().is_some_and(|last| last.kind == kind) { self.blocks.len() - 1 } else { self.open(kind) }
    }

    pub fn extend(&mut self, index: usize, text: &str) {
        let block = &mut self.blocks[index];
        block.text.push_str(text);
        self.bytes += text.len();
        match block.kind {
            Kind::Text => (self.listener)(DeltaKind::Text, text),
            Kind::Reasoning => (self.listener)(DeltaKind::Reasoning, text),
            Kind::Call { .. } => {}
        }
    }

    /// Adds text or reasoning on a wire that has no blocks.
    pub fn say(&mut self, kind: Kind, text: &str) {
        if !text.is_empty() {
            let index = self.current(kind);
            self.extend(index, text);
        }
    }

    /// Adds a call that came in one piece, and returns its index.
    pub fn whole_call(&mut self, id: &str, tool: &str, arguments: &Value) -> usize {
        let index = self.open(Kind::Call { id: id.to_owned(), tool: tool.to_owned() });
        if !arguments.is_null() {
            self.extend(index, &arguments.to_string());
        }
        index
    }

    pub(super) fn check_size(&self) -> Result<(), Failure> {
        if self.bytes <= MAX_REPLY_BYTES && self.blocks.len() <= MAX_BLOCKS {
            return Ok(());
        }
        Err(Failure::Fatal(format!(
            "The reply grew past {} MB or {MAX_BLOCKS} parts. Set `maxTokens` for this provider.",
            MAX_REPLY_BYTES >> 20
        )))
    }

    pub(super) fn finish(self, model: &Model) -> Result<Completion, Failure> {
        let stop = self.stop.ok_or_else(|| Failure::transient("the stream ended before the reply did"))?;
        let count = self.blocks.len();
        let finished = self.blocks.into_iter().enumerate().map(|(index, DraftBlock { kind, text, private })| {
            let block = match kind {
                Kind::Text => Block::Text { text },
                Kind::Reasoning => Block::Reasoning { text },
                Kind::Call { id, tool } => {
                    Block::Call(call(id, tool, &text, stop == Stop::Length && index + 1 == count))
                }
            };
            (block, private)
        });
        let (blocks, private) = finished.unzip();
        let usage = self.tokens.map(|tokens| Usage {
            input_tokens: tokens.input,
            cached_tokens: tokens.cache_read,
            output_tokens: tokens.output,
            cost_usd: model.facts.cost(&tokens),
        });
        Ok(Completion { blocks, private, stop, usage })
    }
}

fn call(id: String, tool: String, arguments: &str, cut: bool) -> Call {
    let parsed = match serde_json::from_str(if arguments.trim().is_empty() { "{}" } else { arguments }) {
        _ if cut => Err("it was cut off by the limit on output tokens. Do the work in smaller pieces".to_owned()),
        Ok(args @ Value::Object(_)) if depth(&args) <= MAX_ARGUMENT_DEPTH => Ok(args),
        Ok(_) => Err(format!("its arguments must be a JSON object, at most {MAX_ARGUMENT_DEPTH} levels deep")),
        Err(error) if error.is_eof() => {
            Err("its arguments were cut off, and are not valid JSON. Send it whole".to_owned())
        }
        Err(error) => Err(format!("its arguments are not valid JSON ({error})")),
    };
    // Providers refuse a history in which a tool's name breaks their rules.
    let name = tool.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).take(63);
    let name: String = name.collect();
    let tool = if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { name } else { format!("_{name}") };
    match parsed {
        Ok(args) => Call { id, tool, args, invalid: None },
        Err(reason) => Call { id, tool, args: json!({}), invalid: Some(reason) },
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
