//! The parts of a history, and about what each adds to a request.

use lens_protocol::{Block, Call, Content, Image};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What an image is reckoned as, and the JSON around a message.
const IMAGE_BYTES: usize = 6000;
pub(super) const FRAMING_BYTES: usize = 80;

/// What a provider needs in order to replay one reply exactly. Clients never see it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Private {
    /// The model that it came from.
    pub origin: String,
    /// One for each block of the reply.
    pub blocks: Vec<Option<Value>>,
}

pub(super) enum Entry {
    Input(Input),
    Step(Step),
}

/// What was added between two requests, other than results.
#[derive(Default)]
pub(super) struct Input {
    pub notes: Vec<String>,
    /// The user's own words and files.
    pub parts: Vec<Content>,
    /// Counts the user's requests. A steer or a resume belongs to the one before.
    pub request: u32,
}

/// A reply, and the results of its calls.
pub(super) struct Step {
    pub blocks: Vec<Block>,
    pub private: Option<Private>,
    /// One for each call, in their order.
    pub answers: Vec<Option<Answered>>,
}

pub(super) struct Answered {
    pub text: String,
    pub failed: bool,
    pub images: Vec<Image>,
}

pub(super) fn content_bytes(content: &Content) -> usize {
    match content {
        Content::Text(text) => text.len(),
        Content::Image(_) => IMAGE_BYTES,
    }
}

impl Answered {
    pub fn bytes(&self) -> usize {
        FRAMING_BYTES + self.text.len() + self.images.len() * IMAGE_BYTES
    }
}

impl Step {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|block| if let Block::Call(call) = block { Some(call) } else { None })
    }
}

impl Entry {
    /// About what it adds to a request.
    pub fn bytes(&self) -> usize {
        let own = match self {
            Self::Input(input) => {
                input.notes.iter().map(String::len).chain(input.parts.iter().map(content_bytes)).sum::<usize>()
            }
            Self::Step(step) => {
                let blocks = step.blocks.iter().map(|block| match block {
                    Block::Reasoning { .. } if step.private.is_none() => 0,
                    Block::Text { text } | Block::Reasoning { text } => text.len(),
                    Block::Call(call) => FRAMING_BYTES + call.args.to_string().len(),
                });
                blocks.chain(step.answers.iter().flatten().map(Answered::bytes)).sum()
            }
        };
        FRAMING_BYTES + own
    }
}
