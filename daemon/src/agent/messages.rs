//! The one pure function from a history to a request that any model accepts.

use lens_protocol::{Block, Content, Image};

use super::History;
use super::entry::{Entry, Step};
use super::history::NO_IMAGE;
use crate::provider::{Message, Part, ResultOf, Said};

/// Whom the messages are for.
pub struct Reader<'a> {
    pub origin: &'a str,
    pub sees_images: bool,
}

pub fn messages<'a>(history: &'a History, reader: &Reader) -> Vec<Message<'a>> {
    let image = |image: &'a Image| if reader.sees_images { Part::Image(image) } else { Part::Text(NO_IMAGE) };
    let mut messages = Vec::with_capacity(history.entries.len() * 2);
    for entry in &history.entries {
        let parts: Vec<Part> = match entry {
            Entry::Input(input) => {
                let own = input.parts.iter().filter_map(|part| match part {
                    Content::Text(text) => (!text.trim().is_empty()).then_some(Part::Text(text)),
                    Content::Image(own) => Some(image(own)),
                });
                input.notes.iter().map(|note| Part::Text(note)).chain(own).collect()
            }
            Entry::Step(step) => {
                messages.push(Message::Assistant(said(step, reader)));
                messages.extend((!step.answers.is_empty()).then(|| Message::Results(results(step))));
                step.answers.iter().flatten().flat_map(|answer| &answer.images).map(image).collect()
            }
        };
        messages.extend((!parts.is_empty()).then_some(Message::User(parts)));
    }
    messages
}

/// Another model's reasoning is dropped, not turned into text: a model would learn to write it out.
fn said<'a>(step: &'a Step, reader: &Reader) -> Vec<Said<'a>> {
    let own = step.private.as_ref().filter(|private| private.origin == reader.origin);
    let blocks = step.blocks.iter().enumerate();
    let said =
        blocks.map(|(index, block)| Said { block, private: own.and_then(|own| own.blocks.get(index)?.as_ref()) });
    let stands_alone = |block: &Block| match block {
        Block::Text { text } => !text.trim().is_empty(),
        Block::Reasoning { .. } => false,
        Block::Call(_) => true,
    };
    said.filter(|said| said.private.is_some() || stands_alone(said.block)).collect()
}

fn results(step: &Step) -> Vec<ResultOf<'_>> {
    let results = step.calls().zip(&step.answers).map(|(call, answer)| match answer {
        Some(answer) if answer.text.trim().is_empty() => ResultOf { call, text: "[No output.]", failed: answer.failed },
        Some(answer) => ResultOf { call, text: &answer.text, failed: answer.failed },
        None => ResultOf { call, text: "[No result was recorded.]", failed: true },
    });
    results.collect()
}
