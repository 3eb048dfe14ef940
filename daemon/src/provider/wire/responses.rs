//! OpenAI Responses, with nothing stored on the server.

use std::borrow::Cow;
use std::mem::discriminant;

use futures_util::future::BoxFuture;
use lens_protocol::{Block, Effort, Stop, ToolSpec};
use reqwest::RequestBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::chat::Chat;
use super::{Parser, Wire, parse, text_of};
use crate::provider::draft::{Draft, DraftBlock, Kind, Tokens};
use crate::provider::request::DataUrl;
use crate::provider::{Endpoint, Facts, Failure, Message, Model, Part, Request, Said};

const MIN_OUTPUT: u64 = 16;
/// What a message or a call is replayed with, besides that which its block holds.
const KEPT_FIELDS: [&str; 3] = ["id", "status", "phase"];

pub struct Responses;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    instructions: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
    stream: bool,
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    include: Option<[&'static str; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    #[serde(flatten)]
    spec: &'a ToolSpec,
    /// Strict schemas can have no optional property.
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Content<'a>,
        #[serde(flatten)]
        kept: Option<&'a Value>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: String,
        #[serde(flatten)]
        kept: Option<&'a Value>,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: &'a str,
    },
    #[serde(untagged)]
    Verbatim(Option<&'a Value>),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<ContentPart<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ContentPart<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'static str },
    OutputText { text: &'a str, annotations: [(); 0] },
}

fn user<'a>(parts: &[Part<'a>]) -> Item<'a> {
    let part = |part: &Part<'a>| match *part {
        Part::Text(text) => ContentPart::InputText { text },
        Part::Image(image) => ContentPart::InputImage { image_url: DataUrl(image), detail: "auto" },
    };
    Item::Message { role: "user", content: Content::Parts(parts.iter().map(part).collect()), kept: None }
}

fn output<'a>(&Said { block, private: kept }: &Said<'a>) -> Item<'a> {
    match block {
        Block::Reasoning { .. } => Item::Verbatim(kept),
        Block::Call(call) => {
            Item::FunctionCall { call_id: &call.id, name: &call.tool, arguments: call.args.to_string(), kept }
        }
        Block::Text { text } => {
            let own = || Content::Parts(vec![ContentPart::OutputText { text, annotations: [] }]);
            Item::Message { role: "assistant", content: kept.map_or(Content::Text(text), |_| own()), kept }
        }
    }
}

impl Wire for Responses {
    fn base_url(&self, given: &str) -> String {
        given.trim_end_matches("/responses").to_owned()
    }

    fn request(&self, model: &Model, request: &Request) -> RequestBuilder {
        let mut input = Vec::with_capacity(request.messages.len() * 2);
        for message in &request.messages {
            match message {
                Message::User(parts) => input.push(user(parts)),
                Message::Assistant(said) => {
                    // Reasoning that led to nothing, as when the reply was cut off, is refused.
                    let last = said.iter().rposition(|said| !matches!(said.block, Block::Reasoning { .. }));
                    input.extend(said[..last.map_or(0, |last| last + 1)].iter().map(output));
                }
                Message::Results(results) => input.extend(
                    results
                        .iter()
                        .map(|result| Item::FunctionCallOutput { call_id: &result.call.id, output: result.text }),
                ),
            }
        }
        let reasoning = match model.level() {
            Some(Effort::None) => Some(json!({ "effort": "none" })),
            Some(level) => Some(json!({ "effort": level, "summary": "auto" })),
            None => (model.facts.reasons == Some(true)).then(|| json!({ "summary": "auto" })),
        };
        let body = Body {
            model: &model.name,
            instructions: request.system,
            tools: request.tools.iter().map(|spec| Tool { spec, strict: false }).collect(),
            input,
            stream: true,
            store: false,
            prompt_cache_key: request.cache_key,
            include: reasoning.as_ref().map(|_| ["reasoning.encrypted_content"]),
            reasoning,
            max_output_tokens: model.max_tokens.map(|most| most.max(MIN_OUTPUT)),
            temperature: model.temperature,
        };
        model.endpoint.post("/responses", &body)
    }

    fn parser(&self) -> Box<dyn Parser> {
        Box::<ResponsesParser>::default()
    }

    fn models<'a>(&self, endpoint: &'a Endpoint) -> BoxFuture<'a, Result<Vec<String>, Failure>> {
        Chat.models(endpoint)
    }

    /// OpenAI's own listing has nothing but names, so it is not worth the wait.
    fn facts<'a>(&self, endpoint: &'a Endpoint, model: &'a str) -> BoxFuture<'a, Result<Facts, Failure>> {
        if endpoint.base_url.starts_with("https://api.openai.com/") {
            return Box::pin(async { Ok(Facts::default()) });
        }
        Chat.facts(endpoint, model)
    }
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    output_index: Option<u64>,
    #[serde(default)]
    delta: Value,
    item: Option<Box<Value>>,
    response: Option<Box<Value>>,
}

#[derive(Default)]
struct ResponsesParser {
    /// The `output_index` of each block. Some servers send none.
    indices: Vec<Option<u64>>,
    refused: bool,
}

impl Parser for ResponsesParser {
    fn frame(&mut self, model: &Model, frame: &[u8], draft: &mut Draft) -> Result<(), Failure> {
        let Event { kind: name, output_index: index, delta, item, response } = parse(frame)?;
        let (kind, text) = match name.strip_prefix("response.").unwrap_or(&name) {
            "output_text.delta" => (Kind::Text, text_of(&delta)),
            "refusal.delta" => {
                self.refused = true;
                (Kind::Text, text_of(&delta))
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" => (Kind::Reasoning, text_of(&delta)),
            "reasoning_summary_part.added" => {
                let block = self.block(index, Kind::Reasoning, draft);
                (Kind::Reasoning, if draft.blocks[block].text.is_empty() { "" } else { "\n\n" })
            }
            "function_call_arguments.delta" => (Kind::Call { id: String::new(), tool: String::new() }, text_of(&delta)),
            "failed" | "error" => return Err(Failure::in_stream(&model.endpoint, &model.name, frame)),
            other => {
                match (other, item, response) {
                    ("output_item.added", Some(item), _) => {
                        kind_of(&item).into_iter().for_each(|kind| _ = self.open(index, kind, draft));
                    }
                    ("output_item.done", Some(item), _) => self.finish_item(index, &item, draft),
                    ("completed" | "incomplete", _, response) => {
                        self.finish(other == "completed", &response.unwrap_or_default(), draft);
                    }
                    _ => {}
                }
                return Ok(());
            }
        };
        let block = self.block(index, kind, draft);
        if !text.is_empty() {
            draft.extend(block, text);
        }
        Ok(())
    }
}

fn kind_of(item: &Value) -> Option<Kind> {
    match item["type"].as_str()? {
        "message" => Some(Kind::Text),
        "reasoning" => Some(Kind::Reasoning),
        "function_call" => {
            Some(Kind::Call { id: text_of(&item["call_id"]).to_owned(), tool: text_of(&item["name"]).to_owned() })
        }
        _ => None,
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl ResponsesParser {
    fn open(&mut self, index: Option<u64>, kind: Kind, draft: &mut Draft) -> usize {
        self.indices.push(index);
        draft.open(kind)
    }

    /// The block that an event is about: the latest of its kind and index. A call's id tells for certain.
    fn block(&mut self, index: Option<u64>, kind: Kind, draft: &mut Draft) -> usize {
        let is_it = |(block, known): (&DraftBlock, &Option<u64>)| match (&block.kind, &kind) {
            (Kind::Call { id: own, .. }, Kind::Call { id, .. }) if !own.is_empty() && !id.is_empty() => own == id,
            (own, kind) => discriminant(own) == discriminant(kind) && (index.is_none() || *known == index),
        };
        let found = draft.blocks.iter().zip(&self.indices).rposition(is_it);
        found.unwrap_or_else(|| self.open(index, kind, draft))
    }

    /// The finished item is to be trusted over its deltas, which some servers do not send.
    fn finish_item(&mut self, index: Option<u64>, item: &Value, draft: &mut Draft) {
        let Some(kind) = kind_of(item) else { return };
        let block = self.block(index, kind.clone(), draft);
        if let Some(arguments) = item["arguments"].as_str().filter(|arguments| !arguments.is_empty()) {
            draft.blocks[block].text.clear();
            draft.extend(block, arguments);
        } else if draft.blocks[block].text.is_empty() {
            for part in items(&item["summary"]).chain(items(&item["content"])) {
                self.refused |= part["type"] == "refusal";
                draft.extend(block, text_of(part.get("text").unwrap_or(&part["refusal"])));
            }
        }
        let field = |name: &str| Some((name.to_owned(), item.get(name).filter(|value| !value.is_null())?.clone()));
        draft.blocks[block].private = match kind {
            Kind::Reasoning => Some(item.clone()),
            _ => item.get("id").map(|_| KEPT_FIELDS.into_iter().filter_map(field).collect::<Map<_, _>>().into()),
        };
        draft.blocks[block].kind = kind;
    }

    fn finish(&mut self, completed: bool, response: &Value, draft: &mut Draft) {
        if draft.blocks.is_empty() {
            (0..).zip(items(&response["output"])).for_each(|(index, item)| self.finish_item(Some(index), item, draft));
        }
        let mut is_replayable = true;
        for block in draft.blocks.iter_mut().filter(|block| block.kind == Kind::Reasoning) {
            let item = block.private.get_or_insert_default();
            let holds_it = |item: &Value| {
                !text_of(&item["encrypted_content"]).is_empty() || items(&item["content"]).next().is_some()
            };
            // Azure gives the encrypted reasoning only now.
            if !holds_it(item) {
                let last = items(&response["output"]).find(|last| last["id"] == item["id"] && holds_it(last));
                is_replayable &= last.map(|last| item.clone_from(last)).is_some();
            }
        }
        // With no reasoning to send back, the ids of the items that followed it would be refused.
        if !is_replayable {
            draft.blocks.iter_mut().for_each(|block| block.private = None);
        }
        let usage = &response["usage"];
        let count = |pointer| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
        draft.tokens = usage.is_object().then(|| Tokens {
            input: count("/input_tokens"),
            cache_read: count("/input_tokens_details/cached_tokens"),
            cache_write: count("/input_tokens_details/cache_write_tokens"),
            output: count("/output_tokens"),
            cost: usage["cost"].as_f64(),
        });
        draft.stop = Some(match response["incomplete_details"]["reason"].as_str() {
            reason if self.refused || reason == Some("content_filter") => Stop::Refusal,
            None if completed => Stop::Done,
            _ => Stop::Length,
        });
    }
}
