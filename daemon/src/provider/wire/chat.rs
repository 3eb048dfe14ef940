//! Chat Completions, in the plainest form that every compatible server takes.

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use lens_protocol::{Effort, Stop, ToolSpec};
use reqwest::RequestBuilder;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Parser, Wire, names, parse};
use crate::config::Prices;
use crate::provider::draft::{Draft, Kind, Tokens};
use crate::provider::request::{DataUrl, images, joined_text, said_calls, said_reasoning, said_text};
use crate::provider::{Endpoint, Facts, Failure, Message, Model, Part, Request, Said};

pub struct Chat;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Item<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<&'a ToolSpec>>,
    stream: bool,
    stream_options: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Function<T> {
    pub function: T,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Item<'a> {
    System {
        content: &'a str,
    },
    User {
        content: UserContent<'a>,
    },
    Assistant {
        content: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_content: Option<Cow<'a, str>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_details: Option<&'a Value>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<SentCall<'a>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum UserContent<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<UserPart<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum UserPart<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: ImageUrl<'a> },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct SentCall<'a> {
    id: &'a str,
    function: SentFunction<'a>,
}

#[derive(Serialize)]
struct SentFunction<'a> {
    name: &'a str,
    arguments: String,
}

fn user<'a>(parts: &[Part<'a>]) -> Item<'a> {
    let part = |part: &Part<'a>| match *part {
        Part::Text(text) => UserPart::Text { text },
        Part::Image(image) => UserPart::ImageUrl { image_url: ImageUrl { url: DataUrl(image) } },
    };
    let content = match images(parts).next() {
        Some(_) => UserContent::Parts(parts.iter().map(part).collect()),
        None => UserContent::Text(joined_text(parts)),
    };
    Item::User { content }
}

/// Reasoning goes back only in the field that it came in: servers that use another reject it.
fn assistant<'a>(said: &[Said<'a>]) -> Item<'a> {
    let kept = |field: &str| said.iter().find_map(|said| said.private?.get(field));
    let calls = said_calls(said).map(|call| SentCall {
        id: &call.id,
        function: SentFunction { name: &call.tool, arguments: call.args.to_string() },
    });
    Item::Assistant {
        content: said_text(said),
        reasoning_content: kept("reasoning_content").map(|_| said_reasoning(said)),
        reasoning_details: kept("reasoning_details"),
        tool_calls: calls.collect(),
    }
}

impl Wire for Chat {
    fn base_url(&self, given: &str) -> String {
        given.trim_end_matches("/chat/completions").to_owned()
    }

    fn request(&self, model: &Model, request: &Request) -> RequestBuilder {
        let mut messages = vec![Item::System { content: request.system }];
        for message in &request.messages {
            match message {
                Message::User(parts) => messages.push(user(parts)),
                Message::Assistant(said) => messages.push(assistant(said)),
                Message::Results(results) => messages.extend(
                    results.iter().map(|result| Item::Tool { tool_call_id: &result.call.id, content: result.text }),
                ),
            }
        }
        let openrouter = model.endpoint.provider == "openrouter";
        let body = Body {
            model: &model.name,
            messages,
            tools: request.tools.iter().map(|function| Function { function }).collect(),
            stream: true,
            stream_options: json!({ "include_usage": true }),
            max_tokens: model.max_tokens,
            temperature: model.temperature,
            reasoning_effort: model.level().filter(|_| !openrouter),
            reasoning: model.level().filter(|_| openrouter).map(|effort| json!({ "effort": effort })),
            cache_control: (openrouter && request.cache_key.is_some() && model.name.starts_with("anthropic/"))
                .then(|| json!({ "type": "ephemeral" })),
        };
        model.endpoint.post("/chat/completions", &body)
    }

    fn parser(&self) -> Box<dyn Parser> {
        Box::<ChatParser>::default()
    }

    fn models<'a>(&self, endpoint: &'a Endpoint) -> BoxFuture<'a, Result<Vec<String>, Failure>> {
        Box::pin(async { Ok(names(&endpoint.get("/models", "").await?["data"], "id")) })
    }

    fn facts<'a>(&self, endpoint: &'a Endpoint, model: &'a str) -> BoxFuture<'a, Result<Facts, Failure>> {
        Box::pin(async move {
            let listing = endpoint.get("/models", model).await?;
            let entries = listing["data"].as_array().map(Vec::as_slice).unwrap_or_default();
            // llama.cpp serves one model under any name, with a window that is fixed at its launch.
            if entries.first().is_some_and(|entry| entry["owned_by"] == "llamacpp") {
                let props = endpoint.http.get(format!("{}/props", endpoint.base_url.trim_end_matches("/v1")));
                let props = endpoint.json(self::Chat.authorize(props, endpoint.key.as_deref()), model).await?;
                let window = props["default_generation_settings"]["n_ctx"].as_u64().filter(|window| *window > 0);
                return Ok(Facts { window, images: props["modalities"]["vision"].as_bool(), ..Facts::default() });
            }
            Ok(entries.iter().find(|entry| entry["id"] == model).map(listed_facts).unwrap_or_default())
        })
    }
}

/// OpenRouter, Groq and vLLM each have their own word for the window.
fn listed_facts(entry: &Value) -> Facts {
    let price = |name: &str| Some(entry["pricing"][name].as_str()?.parse::<f64>().ok().filter(|p| *p >= 0.0)? * 1e6);
    let prices = price("prompt").zip(price("completion")).map(|(input, output)| Prices {
        input,
        output,
        cache_read: price("input_cache_read"),
        cache_write: price("input_cache_write"),
    });
    let inputs = entry["architecture"]["input_modalities"].as_array();
    Facts {
        window: ["context_length", "context_window", "max_model_len"].iter().find_map(|name| entry[name].as_u64()),
        images: inputs.map(|inputs| inputs.contains(&json!("image"))),
        prices,
        ..Facts::default()
    }
}

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Value>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<Value>>,
}

#[derive(Default)]
struct ChatParser {
    /// For each call so far, the index that the server gave it and that of its block.
    calls: Vec<(Option<u64>, usize)>,
    refused: bool,
    done: bool,
}

impl Parser for ChatParser {
    fn frame(&mut self, model: &Model, frame: &[u8], draft: &mut Draft) -> Result<(), Failure> {
        if frame == b"[DONE]" {
            self.done = true;
            return Ok(());
        }
        let chunk: Chunk = parse(frame)?;
        if chunk.error.is_some() {
            return Err(Failure::in_stream(&model.endpoint, &model.name, frame));
        }
        if let Some(usage) = &chunk.usage {
            draft.tokens = Some(tokens(usage));
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
        let delta = choice.delta.unwrap_or_default();
        reasoning(&delta, draft);
        self.refused |= delta.refusal.as_ref().is_some_and(|refusal| !refusal.is_empty());
        for text in [delta.content, delta.refusal].into_iter().flatten() {
            draft.say(Kind::Text, &text);
        }
        delta.tool_calls.iter().flatten().for_each(|piece| self.call(piece, draft));
        draft.stop = match choice.finish_reason.as_deref() {
            None | Some("") => draft.stop,
            Some("error") => return Err(Failure::in_stream(&model.endpoint, &model.name, frame)),
            Some("length") => Some(Stop::Length),
            Some(reason) if reason == "content_filter" || self.refused => Some(Stop::Refusal),
            Some(_) => Some(Stop::Done),
        };
        Ok(())
    }

    /// The usage comes after the reason for stopping.
    fn is_finished(&self, _: &Draft) -> bool {
        self.done
    }
}

impl ChatParser {
    /// Servers leave out the index or the id, and give every call the index 0, so a new id starts a call.
    fn call(&mut self, piece: &Value, draft: &mut Draft) {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let (index, id, name) = (piece["index"].as_u64(), text(&piece["id"]), text(&piece["function"]["name"]));
        let continued = self.calls.iter().rev().find(|(known, _)| index.is_none() || *known == index).filter(|(_, block)| {
            let block = &draft.blocks[*block];
            let is_whole = || serde_json::from_str::<IgnoredAny>(&block.text).is_ok();
            let has_arguments = piece["function"]["arguments"].as_str() != Some("") && !piece["function"]["arguments"].is_null();
            let other_id = matches!((&block.kind, &id), (Kind::Call { id: known, .. }, Some(id)) if !known.is_empty() && known != id);
            !(other_id || (name.is_some() && has_arguments && is_whole()))
        });
        let block = continued.map(|(_, block)| *block).unwrap_or_else(|| {
            let block = draft.open(Kind::Call { id: String::new(), tool: String::new() });
            self.calls.push((index, block));
            block
        });
        if let Kind::Call { id: known_id, tool } = &mut draft.blocks[block].kind {
            *known_id = id.unwrap_or_else(|| std::mem::take(known_id));
            *tool = name.unwrap_or_else(|| std::mem::take(tool));
        }
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(arguments) => draft.extend(block, arguments),
            whole => draft.extend(block, &whole.to_string()),
        }
    }
}

fn reasoning(delta: &Delta, draft: &mut Draft) {
    let text = [&delta.reasoning_content, &delta.reasoning].into_iter().flatten().find(|text| !text.is_empty());
    let details = delta.reasoning_details.as_deref().unwrap_or_default();
    if text.is_none() && details.is_empty() {
        return;
    }
    let first = draft.blocks.iter().position(|block| block.kind == Kind::Reasoning);
    let index = first.unwrap_or_else(|| draft.open(Kind::Reasoning));
    draft.extend(index, text.map_or("", String::as_str));
    if delta.reasoning_content.is_some() {
        draft.blocks[index].private.get_or_insert_default()["reasoning_content"] = json!(true);
    }
    for detail in details {
        let kept = &mut draft.blocks[index].private.get_or_insert_default()["reasoning_details"];
        if kept.is_null() {
            *kept = json!([]);
        }
        kept.as_array_mut().into_iter().for_each(|kept| merge_detail(kept, detail));
    }
}

/// OpenRouter streams each detail in pieces, and wants it back whole.
fn merge_detail(kept: &mut Vec<Value>, piece: &Value) {
    let same =
        |last: &&mut Value| last["type"] == piece["type"] && last["index"] == piece["index"] && piece["data"].is_null();
    let (Some(Value::Object(last)), Some(fields)) = (kept.last_mut().filter(same), piece.as_object()) else {
        return kept.push(piece.clone());
    };
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null() && **value != "") {
        match (last.entry(name).or_insert(Value::Null), value) {
            (Value::String(text), Value::String(more)) if name == "text" || name == "summary" => text.push_str(more),
            (slot, value) => *slot = value.clone(),
        }
    }
}

fn tokens(usage: &Value) -> Tokens {
    let count = |pointers: &[&str]| pointers.iter().find_map(|pointer| usage.pointer(pointer)?.as_u64()).unwrap_or(0);
    Tokens {
        input: count(&["/prompt_tokens"]),
        cache_read: count(&["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cached_tokens"]),
        cache_write: count(&["/prompt_tokens_details/cache_write_tokens"]),
        output: count(&["/completion_tokens"]),
        cost: usage["cost"].as_f64(),
    }
}
