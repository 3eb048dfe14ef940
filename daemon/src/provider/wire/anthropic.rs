//! Anthropic Messages.

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use lens_protocol::{Block, Effort, Stop};
use reqwest::RequestBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Parser, Wire, names, parse, text_of, thinking_budget};
use crate::provider::draft::{Draft, Kind, Tokens};
use crate::provider::{Endpoint, Facts, Failure, Message, Model, Part, Request, ResultOf, Said};

/// The version that compatible servers know too. The body suits later ones too, unless it has a temperature.
const VERSION: &str = "2023-06-01";
/// A limit is required, and one above the model's own is refused.
const UNKNOWN_MAX_OUTPUT: u64 = 16_384;
const MIN_BUDGET: u64 = 1024;

pub struct Anthropic;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u64,
    system: [System<'a>; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Turn<'a>>,
    stream: bool,
    /// Here it marks the end of the conversation, wherever that is.
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct System<'a> {
    text: &'a str,
    /// Lets a new session start from the cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<&'a Value>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Content<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: &'a str, name: &'a str, input: &'a Value },
    ToolResult { tool_use_id: &'a str, content: &'a str, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

fn turn<'a>(message: &Message<'a>) -> Turn<'a> {
    let part = |part: &Part<'a>| match *part {
        Part::Text(text) => Content::Text { text },
        Part::Image(image) => Content::Image { source: Source { media_type: &image.media_type, data: &image.base64 } },
    };
    let block = |said: &Said<'a>| match (said.block, said.private.unwrap_or(&Value::Null)) {
        (Block::Text { text }, _) => Content::Text { text },
        (Block::Call(call), _) => Content::ToolUse { id: &call.id, name: &call.tool, input: &call.args },
        (Block::Reasoning { text }, Value::String(signature)) => Content::Thinking { thinking: text, signature },
        (Block::Reasoning { .. }, redacted) => Content::RedactedThinking { data: text_of(&redacted["data"]) },
    };
    let result = |result: &ResultOf<'a>| Content::ToolResult {
        tool_use_id: &result.call.id,
        content: result.text,
        is_error: result.failed,
    };
    match message {
        Message::User(parts) => Turn { role: "user", content: parts.iter().map(part).collect() },
        Message::Assistant(said) => Turn { role: "assistant", content: said.iter().map(block).collect() },
        Message::Results(results) => Turn { role: "user", content: results.iter().map(result).collect() },
    }
}

/// The fields `thinking` and `output_config`.
fn thinking(model: &Model, max_tokens: u64) -> (Option<Value>, Option<Value>) {
    let adaptive = json!({ "type": "adaptive", "display": "summarized" });
    match (model.level(), model.facts.budgeted == Some(true)) {
        (Some(Effort::None), _) => (Some(json!({ "type": "disabled" })), None),
        (Some(level), true) => {
            let budget = thinking_budget(level).min(max_tokens * 3 / 4);
            ((budget >= MIN_BUDGET).then(|| json!({ "type": "enabled", "budget_tokens": budget })), None)
        }
        (Some(level), false) => (Some(adaptive), Some(json!({ "effort": level.max(Effort::Low) }))),
        (None, budgeted) => ((model.facts.reasons == Some(true) && !budgeted).then_some(adaptive), None),
    }
}

impl Wire for Anthropic {
    /// `ANTHROPIC_BASE_URL` is written without the version.
    fn base_url(&self, given: &str) -> String {
        format!("{}/v1", given.trim_end_matches("/messages").trim_end_matches("/v1"))
    }

    /// Compatible servers take the key in one header or the other.
    fn authorize(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        let request = request.header("anthropic-version", VERSION);
        key.into_iter().fold(request, |request, key| request.header("x-api-key", key).bearer_auth(key))
    }

    fn request(&self, model: &Model, request: &Request) -> RequestBuilder {
        let most = model.facts.max_output.unwrap_or(UNKNOWN_MAX_OUTPUT);
        let max_tokens = model.max_tokens.unwrap_or(most.min(model.window() / 5));
        let (thinking, output_config) = thinking(model, max_tokens);
        let marker = request.cache_key.map(|_| json!({ "type": "ephemeral" }));
        let tools = request.tools.iter().map(|tool| Tool {
            name: &tool.name,
            description: &tool.description,
            input_schema: &tool.parameters,
        });
        let body = Body {
            model: &model.name,
            max_tokens,
            system: [System { text: request.system, cache_control: marker.as_ref() }],
            tools: tools.collect(),
            messages: request.messages.iter().map(turn).collect(),
            stream: true,
            cache_control: marker.as_ref(),
            thinking,
            output_config,
            temperature: model.temperature,
        };
        model.endpoint.post("/messages", &body)
    }

    fn parser(&self) -> Box<dyn Parser> {
        Box::<AnthropicParser>::default()
    }

    fn models<'a>(&self, endpoint: &'a Endpoint) -> BoxFuture<'a, Result<Vec<String>, Failure>> {
        Box::pin(async { Ok(names(&endpoint.get("/models?limit=1000", "").await?["data"], "id")) })
    }

    fn facts<'a>(&self, endpoint: &'a Endpoint, model: &'a str) -> BoxFuture<'a, Result<Facts, Failure>> {
        Box::pin(async move {
            let entry = match endpoint.get(&format!("/models/{model}"), model).await {
                Ok(entry) => entry,
                // A compatible server has the plain listing at most.
                Err(Failure::NotFound(_) | Failure::Fatal(_)) => return super::chat::Chat.facts(endpoint, model).await,
                Err(failure) => return Err(failure),
            };
            let can = |what: &str| entry["capabilities"].pointer(what)?["supported"].as_bool();
            let accepts = |level: &Effort| match level {
                Effort::None => can("/thinking/types/disabled") == Some(true),
                level => can(&format!("/effort/{level}")) == Some(true),
            };
            let adaptive = can("/thinking/types/adaptive");
            Ok(Facts {
                window: entry["max_input_tokens"].as_u64().filter(|window| *window > 0),
                max_output: entry["max_tokens"].as_u64().filter(|most| *most > 0),
                images: can("/image_input"),
                reasons: can("/thinking"),
                efforts: (adaptive == Some(true)).then(|| Effort::ALL.into_iter().filter(accepts).collect()),
                budgeted: adaptive.map(|adaptive| !adaptive),
                ..Facts::default()
            })
        })
    }
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    index: Option<u64>,
    delta: Option<Delta>,
    content_block: Option<Box<Value>>,
    message: Option<Box<Value>>,
    usage: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
struct Delta {
    text: Option<String>,
    thinking: Option<String>,
    partial_json: Option<String>,
    signature: Option<String>,
    stop_reason: Option<String>,
}

#[derive(Default)]
struct AnthropicParser {
    /// For each block of a known type, the index that the server gave it and its own.
    blocks: Vec<(Option<u64>, usize)>,
    /// Calls that came with their arguments, which any deltas replace.
    whole: Vec<usize>,
    stop_reason: Option<String>,
}

impl Parser for AnthropicParser {
    fn frame(&mut self, model: &Model, frame: &[u8], draft: &mut Draft) -> Result<(), Failure> {
        let event: Event = parse(frame)?;
        match &*event.kind {
            "content_block_delta" => self.delta(event.index, event.delta.unwrap_or_default(), draft),
            "content_block_start" => self.start(event.index, &event.content_block.unwrap_or_default(), draft),
            "message_start" => count(&event.message.unwrap_or_default()["usage"], draft),
            "message_delta" => {
                count(&event.usage.unwrap_or_default(), draft);
                self.stop_reason = event.delta.and_then(|delta| delta.stop_reason).or(self.stop_reason.take());
            }
            "message_stop" => {
                draft.stop = Some(match self.stop_reason.as_deref() {
                    Some("max_tokens" | "model_context_window_exceeded") => Stop::Length,
                    Some("refusal") => Stop::Refusal,
                    Some(reason @ ("pause_turn" | "schema_enforcement_failed")) => {
                        return Err(Failure::transient(format!("the model stopped early ({reason})")));
                    }
                    _ => Stop::Done,
                });
            }
            "error" => return Err(Failure::in_stream(&model.endpoint, &model.name, frame)),
            _ => {}
        }
        Ok(())
    }
}

impl AnthropicParser {
    fn start(&mut self, index: Option<u64>, content: &Value, draft: &mut Draft) {
        let block = match text_of(&content["type"]) {
            "text" => draft.open(Kind::Text),
            "thinking" | "redacted_thinking" => draft.open(Kind::Reasoning),
            "tool_use" => draft.whole_call(text_of(&content["id"]), text_of(&content["name"]), &content["input"]),
            _ => return,
        };
        self.blocks.push((index, block));
        self.whole.extend(content.get("input").map(|_| block));
        draft.blocks[block].private = content.get("data").map(|data| json!({ "data": data }));
        self.delta(index, Delta::deserialize(content).unwrap_or_default(), draft);
    }

    fn delta(&mut self, index: Option<u64>, delta: Delta, draft: &mut Draft) {
        let Some(&(_, block)) = self.blocks.iter().rfind(|(known, _)| *known == index) else { return };
        if let Some(text) =
            [delta.text, delta.thinking, delta.partial_json].into_iter().flatten().find(|text| !text.is_empty())
        {
            if let Some(position) = self.whole.iter().position(|whole| *whole == block) {
                self.whole.swap_remove(position);
                draft.blocks[block].text.clear();
            }
            draft.extend(block, &text);
        }
        if let Some(more) = delta.signature.filter(|more| !more.is_empty())
            && let Value::String(signature) = draft.blocks[block].private.get_or_insert_with(|| json!(""))
        {
            signature.push_str(&more);
        }
    }
}

/// Each figure is a total so far, or null if it has not changed. `input_tokens` leaves out the cache.
fn count(usage: &Value, draft: &mut Draft) {
    if !usage.is_object() {
        return;
    }
    let before = draft.tokens.unwrap_or_default();
    let figure = |name: &str, before: u64| usage[name].as_u64().unwrap_or(before);
    let plain = figure("input_tokens", before.input - before.cache_read - before.cache_write);
    let cache_read = figure("cache_read_input_tokens", before.cache_read);
    let cache_write = figure("cache_creation_input_tokens", before.cache_write);
    let output = figure("output_tokens", before.output);
    draft.tokens =
        Some(Tokens { input: plain + cache_read + cache_write, cache_read, cache_write, output, cost: None });
}
