//! One file for each wire format.

mod chat;
pub mod ollama;

use futures_util::future::BoxFuture;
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
        Api::Chat | Api::Anthropic | Api::Responses | Api::Gemini => &chat::Chat,
        Api::Ollama => &ollama::Ollama,
    }
}

/// A frame that does not parse may have held part of the reply, so the reply cannot be trusted.
fn parse<'a, T: Deserialize<'a>>(frame: &'a [u8]) -> Result<T, Failure> {
    serde_json::from_slice(frame).map_err(|error| Failure::transient(format!("the stream is malformed ({error})")))
}

/// The `field` of each item of a listing.
fn names(items: &serde_json::Value, field: &str) -> Vec<String> {
    items.as_array().into_iter().flatten().filter_map(|item| Some(item[field].as_str()?.to_owned())).collect()
}
