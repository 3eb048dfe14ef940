//! Ollama's own API. Unlike its Chat Completions, it can set the window and refuse to cut a prompt.

use std::borrow::Cow;
use std::time::Duration;

use futures_util::future::BoxFuture;
use lens_protocol::{Effort, PullProgress, Stop, ToolSpec};
use reqwest::RequestBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::chat::Function;
use super::{Parser, Wire, names, parse, text_of};
use crate::config::Prices;
use crate::provider::draft::{Draft, Kind, Tokens};
use crate::provider::request::{images, joined_text, said_calls, said_reasoning, said_text};
use crate::provider::stream::{Frames, Framing};
use crate::provider::{Endpoint, Facts, Failure, Message, Model, Request};
use crate::workspace::http;

/// Memory grows with the window, so a larger one is the user's choice (`contextWindow`).
const DEFAULT_WINDOW: u64 = 32_768;

pub struct Ollama;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Item<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<&'a ToolSpec>>,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    think: Option<Value>,
    options: Options,
    /// By default Ollama drops the start of a prompt that is too long, and says nothing.
    truncate: bool,
    shift: bool,
}

#[derive(Serialize)]
struct Options {
    num_ctx: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    num_predict: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Default, Serialize)]
struct Item<'a> {
    role: &'static str,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    thinking: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<SentCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_name: Option<&'a str>,
}

#[derive(Serialize)]
struct SentCall<'a> {
    function: SentFunction<'a>,
}

#[derive(Serialize)]
struct SentFunction<'a> {
    name: &'a str,
    arguments: &'a Value,
}

fn items<'a>(request: &Request<'a>) -> Vec<Item<'a>> {
    let mut items = vec![Item { role: "system", content: request.system.into(), ..Item::default() }];
    for message in &request.messages {
        match message {
            Message::User(parts) => {
                let images = images(parts).map(|image| &*image.base64).collect();
                items.push(Item { role: "user", content: joined_text(parts), images, ..Item::default() });
            }
            Message::Assistant(said) => items.push(Item {
                role: "assistant",
                content: said_text(said),
                thinking: said_reasoning(said),
                tool_calls: said_calls(said)
                    .map(|call| SentCall { function: SentFunction { name: &call.tool, arguments: &call.args } })
                    .collect(),
                ..Item::default()
            }),
            Message::Results(results) => items.extend(results.iter().map(|result| Item {
                role: "tool",
                content: result.text.into(),
                tool_name: Some(&result.call.tool),
                ..Item::default()
            })),
        }
    }
    items
}

impl Wire for Ollama {
    /// Also in the forms of `OLLAMA_HOST`, which may lack the scheme and the port.
    fn base_url(&self, given: &str) -> String {
        let given = given.trim_end_matches("/v1").trim_end_matches("/api");
        match given {
            url if url.contains("://") => url.to_owned(),
            port if port.starts_with(':') => format!("http://127.0.0.1{port}"),
            host if host.rsplit(']').next().is_some_and(|rest| rest.contains(':')) => format!("http://{host}"),
            host => format!("http://{host}:11434"),
        }
    }

    fn request(&self, model: &Model, request: &Request) -> RequestBuilder {
        let think = model.effort.filter(|_| model.facts.reasons == Some(true)).map(|effort| match effort {
            Effort::None => json!(false),
            effort => json!(effort.clamp(Effort::Low, Effort::High)),
        });
        let body = Body {
            model: &model.name,
            messages: items(request),
            tools: request.tools.iter().map(|function| Function { function }).collect(),
            stream: true,
            think,
            options: Options { num_ctx: model.window(), num_predict: model.max_tokens, temperature: model.temperature },
            truncate: false,
            shift: false,
        };
        model.endpoint.post("/api/chat", &body)
    }

    fn framing(&self) -> Framing {
        Framing::Lines
    }

    fn parser(&self) -> Box<dyn Parser> {
        Box::new(Self)
    }

    /// The newest first.
    fn models<'a>(&self, endpoint: &'a Endpoint) -> BoxFuture<'a, Result<Vec<String>, Failure>> {
        Box::pin(async {
            let mut listing = endpoint.get("/api/tags", "").await?;
            let age = |model: &Value| model["modified_at"].as_str().and_then(|at| at.parse::<jiff::Timestamp>().ok());
            if let Some(models) = listing.get_mut("models").and_then(Value::as_array_mut) {
                models.sort_by_cached_key(|model| std::cmp::Reverse(age(model)));
            }
            Ok(names(&listing["models"], "name"))
        })
    }

    fn facts<'a>(&self, endpoint: &'a Endpoint, model: &'a str) -> BoxFuture<'a, Result<Facts, Failure>> {
        Box::pin(async move {
            let shown = endpoint.json(endpoint.post("/api/show", &json!({ "model": model })), model).await?;
            let can = |what: &str| shown["capabilities"].as_array().map(|all| all.contains(&json!(what)));
            let mut info = shown["model_info"].as_object().into_iter().flatten();
            let trained = info.find(|(name, _)| name.ends_with(".context_length")).and_then(|(_, n)| n.as_u64());
            Ok(Facts {
                window: Some(trained.map_or(DEFAULT_WINDOW, |trained| trained.min(DEFAULT_WINDOW))),
                images: can("vision"),
                reasons: can("thinking"),
                tools: can("tools"),
                // A model that runs on the user's own machine is known to be free.
                prices: (shown["remote_host"].is_null() && endpoint.key.is_none()).then(Prices::default),
                ..Facts::default()
            })
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chunk {
    message: Option<ChunkMessage>,
    done: bool,
    done_reason: Option<String>,
    prompt_eval_count: u64,
    eval_count: u64,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct ChunkMessage {
    content: Option<String>,
    thinking: Option<String>,
    tool_calls: Option<Vec<Value>>,
}

impl Parser for Ollama {
    fn frame(&mut self, model: &Model, frame: &[u8], draft: &mut Draft) -> Result<(), Failure> {
        let chunk: Chunk = parse(frame)?;
        if chunk.error.is_some() {
            return Err(Failure::in_stream(&model.endpoint, &model.name, frame));
        }
        if let Some(message) = chunk.message {
            if let Some(thinking) = message.thinking.filter(|thinking| !thinking.is_empty()) {
                let index = draft.current(Kind::Reasoning);
                draft.extend(index, &thinking);
                // Nothing to keep, but it marks the reasoning as this model's own, to be sent back.
                draft.blocks[index].private = Some(json!(true));
            }
            draft.say(Kind::Text, &message.content.unwrap_or_default());
            for call in message.tool_calls.iter().flatten() {
                draft.whole_call(
                    text_of(&call["id"]),
                    text_of(&call["function"]["name"]),
                    &call["function"]["arguments"],
                );
            }
        }
        if chunk.done {
            draft.stop = Some(if chunk.done_reason.as_deref() == Some("length") { Stop::Length } else { Stop::Done });
            draft.tokens =
                Some(Tokens { input: chunk.prompt_eval_count, output: chunk.eval_count, ..Tokens::default() });
        }
        Ok(())
    }
}

/// Has the server download a model.
pub async fn pull(endpoint: &Endpoint, model: &str, report: impl Fn(PullProgress)) -> Result<(), Failure> {
    const SILENCE_LIMIT: Duration = Duration::from_secs(600);
    let mut response = endpoint.send(endpoint.post("/api/pull", &json!({ "model": model })), model).await?;
    let failed =
        |why: String| Failure::Fatal(format!("Ollama could not pull `{model}` ({why}). Check the name and try again."));
    let (mut frames, mut succeeded) = (Frames::new(Framing::Lines), false);
    loop {
        let chunk =
            tokio::time::timeout(SILENCE_LIMIT, response.chunk()).await.map_err(|_| failed("it fell silent".into()))?;
        let chunk = chunk.map_err(|error| failed(http::root_cause(error)))?;
        let mut take = |frame: &[u8]| {
            let mut progress: PullProgress = parse(frame)?;
            succeeded = progress.status == "success";
            progress.error.take().map_or(Ok(progress), |error| Err(failed(error))).map(&report)
        };
        match chunk {
            Some(chunk) => frames.push(&chunk, &mut take)?,
            None => break frames.end(&mut take)?,
        }
    }
    if succeeded { Ok(()) } else { Err(failed("the download stopped".into())) }
}
