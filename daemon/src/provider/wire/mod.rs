//! One file for each wire format.

mod anthropic;
mod chat;
mod gemini;
pub mod ollama;
mod responses;

use futures_util::future::BoxFuture;
use lens_protocol::Effort;
use reqwest::RequestBuilder;
use serde::Deserialize;

use super::draft::Draft;
use super::stream::Framing;
use super::{Endpoint, Facts, Failure, Model, Request};
use crate::config::Api;

pub trait Wire: Sync {
    /// A base URL as users write it, in the form that this wire's paths are added to.
    fn base_url(&self, given: &str) -> String {
        given.to_owned()
    }

    fn authorize(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    fn request(&self, model: &Model, request: &Request) -> RequestBuilder;

    fn framing(&self) -> Framing {
        Framing::Events
    }

    fn parser(&self) -> Box<dyn Parser>;

    /// The names of the models that the server has.
    fn models<'a>(&self, endpoint: &'a Endpoint) -> BoxFuture<'a, Result<Vec<String>, Failure>>;

    /// What the server says of one model.
    fn facts<'a>(&self, endpoint: &'a Endpoint, model: &'a str) -> BoxFuture<'a, Result<Facts, Failure>>;
}

/// Reads the frames of one reply into a draft. It tolerates events and fields that it does not know.
pub trait Parser: Send {
    fn frame(&mut self, model: &Model, frame: &[u8], draft: &mut Draft) -> Result<(), Failure>;

    /// Whether nothing more is to come, even if the server leaves the body open.
    fn is_finished(&self, draft: &Draft) -> bool {
        draft.stop.is_some()
    }
}

pub fn of(api: Api) -> &'static dyn Wire {
    match api {
        Api::Chat => &chat::Chat,
        Api::Anthropic => &anthropic::Anthropic,
        Api::Responses => &responses::Responses,
        Api::Gemini => &gemini::Gemini,
        Api::Ollama => &ollama::Ollama,
    }
}

/// A frame that does not parse may have held part of the reply, so the reply cannot be trusted.
fn parse<'a, T: Deserialize<'a>>(frame: &'a [u8]) -> Result<T, Failure> {
    serde_json::from_slice(frame).map_err(|error| Failure::transient(format!("the stream is malformed ({error})")))
}

/// The tokens that a level stands for, on models that take no level.
fn thinking_budget(level: Effort) -> u64 {
    match level {
        Effort::None => 0,
        Effort::Minimal => 1024,
        Effort::Low => 2048,
        Effort::Medium => 8192,
        Effort::High => 16_384,
        Effort::Xhigh | Effort::Max => 24_576,
    }
}

fn text_of(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The `field` of each item of a listing.
fn names(items: &serde_json::Value, field: &str) -> Vec<String> {
    items.as_array().into_iter().flatten().filter_map(|item| Some(item[field].as_str()?.to_owned())).collect()
}
