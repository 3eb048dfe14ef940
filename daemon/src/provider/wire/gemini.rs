//! Gemini's generateContent.

use futures_util::future::BoxFuture;
use lens_protocol::{Block, Effort, HistoryPart, Stop};
use reqwest::RequestBuilder;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Parser, Wire, parse, text_of, thinking_budget};
use crate::provider::draft::{Draft, Kind, Tokens};
use crate::provider::{Endpoint, Facts, Failure, Message, Model, Part, Request, ResultOf, Said};

/// The first call of a step must be signed. This stands in where another model made it.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub struct Gemini;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    system_instruction: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tools<'a>; 1]>,
    contents: Vec<Content<'a>>,
    generation_config: Generation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Function<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters_json_schema: &'a Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Generation {
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking_config: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
struct Content<'a> {
    role: &'static str,
    parts: Vec<SentPart<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SentPart<'a> {
    #[serde(flatten)]
    data: Payload<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    thought: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought_signature: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Payload<'a> {
    Text(&'a str),
    InlineData { mime_type: &'a str, data: &'a str },
    FunctionCall { id: &'a str, name: &'a str, args: &'a Value },
    FunctionResponse { id: &'a str, name: &'a str, response: Outcome<'a> },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome<'a> {
    Output(&'a str),
    Error(&'a str),
}

fn user<'a>(data: impl Iterator<Item = Payload<'a>>) -> Content<'a> {
    Content {
        role: "user",
        parts: data.map(|data| SentPart { data, thought: false, thought_signature: None }).collect(),
    }
}

fn content<'a>(message: &Message<'a>) -> Content<'a> {
    let mut stand_in = Some(NO_SIGNATURE);
    let block = |said: &Said<'a>| {
        let signature = said.private.and_then(Value::as_str);
        let (data, thought_signature) = match said.block {
            Block::Text { text } | Block::Reasoning { text } => (Payload::Text(text), signature),
            Block::Call(call) => (
                Payload::FunctionCall { id: &call.id, name: &call.tool, args: &call.args },
                signature.or(stand_in.take()),
            ),
        };
        SentPart { data, thought: matches!(said.block, Block::Reasoning { .. }), thought_signature }
    };
    match message {
        Message::Assistant(said) => Content { role: "model", parts: said.iter().map(block).collect() },
        Message::User(parts) => user(parts.iter().map(|part| match *part {
            Part::Text(text) => Payload::Text(text),
            Part::Image(image) => Payload::InlineData { mime_type: &image.media_type, data: &image.base64 },
        })),
        Message::Results(results) => user(results.iter().map(|&ResultOf { call, text, failed }| {
            let response = if failed { Outcome::Error(text) } else { Outcome::Output(text) };
            Payload::FunctionResponse { id: &call.id, name: &call.tool, response }
        })),
    }
}

fn thinking(model: &Model) -> Option<Value> {
    match model.level() {
        Some(level) if model.facts.budgeted == Some(true) => {
            Some(json!({ "includeThoughts": level != Effort::None, "thinkingBudget": thinking_budget(level) }))
        }
        Some(level) => {
            // Not every model takes the levels beyond these.
            let level = if model.facts.efforts.is_some() { level } else { level.clamp(Effort::Low, Effort::High) };
            Some(json!({ "includeThoughts": true, "thinkingLevel": level.to_string().to_uppercase() }))
        }
        None => (model.facts.reasons == Some(true)).then(|| json!({ "includeThoughts": true })),
    }
}

fn path(model: &str) -> String {
    format!("/models/{}", model.trim_start_matches("models/"))
}

impl Wire for Gemini {
    /// `GOOGLE_GEMINI_BASE_URL` is written without the version.
    fn base_url(&self, given: &str) -> String {
        let has_version = ["/v1", "/v1beta", "/v1alpha"].iter().any(|version| given.ends_with(version));
        if has_version { given.to_owned() } else { format!("{given}/v1beta") }
    }

    fn authorize(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        key.into_iter().fold(request, |request, key| request.header("x-goog-api-key", key))
    }

    fn request(&self, model: &Model, request: &Request) -> RequestBuilder {
        let functions = request.tools.iter().map(|tool| Function {
            name: &tool.name,
            description: &tool.description,
            parameters_json_schema: &tool.parameters,
        });
        let body = Body {
            system_instruction: user(std::iter::once(Payload::Text(request.system))),
            tools: (!request.tools.is_empty()).then(|| [Tools { function_declarations: functions.collect() }]),
            contents: request.messages.iter().map(content).collect(),
            generation_config: Generation {
                thinking_config: thinking(model),
                max_output_tokens: model.max_tokens,
                temperature: model.temperature,
            },
        };
        model.endpoint.post(&format!("{}:streamGenerateContent?alt=sse", path(&model.name)), &body)
    }

    fn parser(&self) -> Box<dyn Parser> {
        Box::new(Self)
    }

    fn models<'a>(&self, endpoint: &'a Endpoint) -> BoxFuture<'a, Result<Vec<String>, Failure>> {
        Box::pin(async {
            let listing = endpoint.get("/models?pageSize=1000", "").await?;
            let chats = |entry: &&Value| {
                entry["supportedGenerationMethods"].as_array().is_none_or(|all| all.contains(&json!("generateContent")))
            };
            let entries = listing["models"].as_array().into_iter().flatten().filter(chats);
            Ok(entries.map(|entry| text_of(&entry["name"]).trim_start_matches("models/").to_owned()).collect())
        })
    }

    fn facts<'a>(&self, endpoint: &'a Endpoint, model: &'a str) -> BoxFuture<'a, Result<Facts, Failure>> {
        Box::pin(async move {
            let entry = endpoint.get(&path(model), model).await?;
            Ok(Facts {
                window: entry["inputTokenLimit"].as_u64(),
                max_output: entry["outputTokenLimit"].as_u64(),
                reasons: entry["thinking"].as_bool(),
                ..Facts::default()
            })
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk {
    #[serde(default)]
    candidates: Vec<Candidate>,
    usage_metadata: Option<Usage>,
    prompt_feedback: Option<Value>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    content: Option<Parts>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Parts {
    #[serde(default)]
    parts: Vec<HeardPart>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct HeardPart {
    text: String,
    thought: bool,
    thought_signature: Option<String>,
    function_call: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Usage {
    prompt_token_count: u64,
    cached_content_token_count: u64,
    candidates_token_count: u64,
    thoughts_token_count: u64,
}

impl Parser for Gemini {
    fn frame(&mut self, model: &Model, frame: &[u8], draft: &mut Draft) -> Result<(), Failure> {
        let chunk: Chunk = parse(frame)?;
        if chunk.error.is_some() {
            return Err(Failure::in_stream(&model.endpoint, &model.name, frame));
        }
        if let Some(usage) = chunk.usage_metadata.filter(|usage| usage.prompt_token_count > 0) {
            draft.tokens = Some(Tokens {
                input: usage.prompt_token_count,
                cache_read: usage.cached_content_token_count,
                output: usage.candidates_token_count + usage.thoughts_token_count,
                ..Tokens::default()
            });
        }
        if chunk.prompt_feedback.is_some_and(|feedback| feedback["blockReason"].is_string()) {
            draft.stop = Some(Stop::Refusal);
        }
        let Some(candidate) = chunk.candidates.into_iter().next() else { return Ok(()) };
        candidate.content.into_iter().flat_map(|content| content.parts).for_each(|part| add(part, draft));
        draft.stop = match candidate.finish_reason.as_deref() {
            None | Some("" | "FINISH_REASON_UNSPECIFIED") => draft.stop,
            Some("MAX_TOKENS" | "CONTINUATION") => Some(Stop::Length),
            Some(
                "SAFETY"
                | "RECITATION"
                | "LANGUAGE"
                | "BLOCKLIST"
                | "PROHIBITED_CONTENT"
                | "SPII"
                | "IMAGE_SAFETY"
                | "IMAGE_PROHIBITED_CONTENT"
                | "ESCALATION"
                | "PUP_LIMITED_DISABLED"
                | "MODEL_ARMOR",
            ) => Some(Stop::Refusal),
            Some(
                reason @ ("MALFORMED_FUNCTION_CALL"
                | "MALFORMED_RESPONSE"
                | "UNEXPECTED_TOOL_CALL"
                | "TOO_MANY_TOOL_CALLS"
                | "OTHER"),
            ) => return Err(Failure::transient(format!("the model stopped early ({reason})"))),
            Some("MISSING_THOUGHT_SIGNATURE") => {
                let message = "Gemini found a signature missing. Try another model, or a new session.".to_owned();
                return Err(Failure::Rejected { message, part: HistoryPart::Reasoning });
            }
            Some(_) => Some(Stop::Done),
        };
        Ok(())
    }
}

/// A signed part is a block of its own, even with no text: it has to go back just as it came.
fn add(part: HeardPart, draft: &mut Draft) {
    let kind = if part.thought { Kind::Reasoning } else { Kind::Text };
    let follows_signed = draft.blocks.last().is_some_and(|last| last.private.as_ref().is_some_and(Value::is_string));
    let block = match &part.function_call {
        Some(call) => draft.whole_call(text_of(&call["id"]), text_of(&call["name"]), &call["args"]),
        None if part.thought_signature.is_none() && part.text.is_empty() => return,
        None if part.thought_signature.is_some() || follows_signed => draft.open(kind),
        None => draft.current(kind),
    };
    if part.function_call.is_none() && !part.text.is_empty() {
        draft.extend(block, &part.text);
    }
    // `true` marks unsigned reasoning as this model's own, to be sent back.
    draft.blocks[block].private = part.thought_signature.map(Value::from).or(part.thought.then_some(json!(true)));
}
