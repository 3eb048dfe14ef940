//! Talking to models. This layer knows nothing of sessions, tools or the disk.

mod catalog;
mod draft;
mod failure;
mod presets;
mod request;
mod retry;
mod select;
mod stream;
mod wire;

use std::time::Duration;

use lens_protocol::Effort;
use reqwest::header::HeaderMap;

pub use self::catalog::Facts;
pub use self::draft::{Completion, Listener};
pub use self::failure::Failure;
pub use self::presets::presets;
pub use self::request::{Message, Part, Request, ResultOf, Said};
pub use self::retry::Retries;
pub use self::select::{Choice, check_change};
pub use self::stream::Prepared;
pub use self::wire::ollama::pull;
use crate::config::Api;

/// A server, and all that it takes to be heard by it.
pub struct Endpoint {
    pub provider: String,
    pub api: Api,
    /// With no slash at its end.
    pub base_url: String,
    pub key: Option<String>,
    /// From the config. They replace Lens's own of the same name.
    pub headers: HeaderMap,
    pub http: reqwest::Client,
}

/// A model as one turn uses it.
pub struct Model {
    pub endpoint: Endpoint,
    pub name: String,
    pub facts: Facts,
    pub effort: Option<Effort>,
    /// The user's limit on a reply.
    pub max_tokens: Option<u64>,
    pub temperature: Option<f64>,
    pub idle_limit: Duration,
    pub max_retries: u32,
}

impl Model {
    /// Private data is replayed only to the model whose origin it bears.
    pub fn origin(&self) -> String {
        format!("{}/{:?}/{}", self.endpoint.provider, self.endpoint.api, self.name)
    }

    pub fn window(&self) -> u64 {
        self.facts.window.unwrap_or(catalog::UNKNOWN_WINDOW)
    }

    /// The level nearest to the user's that the model accepts, the higher of two that are as near.
    fn level(&self) -> Option<Effort> {
        let wanted = self.effort.filter(|_| self.facts.reasons != Some(false))?;
        let Some(accepted) = &self.facts.efforts else { return Some(wanted) };
        // Whoever asks for a little reasoning is not given none.
        let fitting = accepted.iter().copied().filter(|level| *level != Effort::None || wanted == Effort::None);
        fitting.min_by_key(|level| ((*level as u8).abs_diff(wanted as u8), std::cmp::Reverse(*level)))
    }

    /// OpenRouter says what each request cost, even where it cannot say beforehand.
    pub fn has_price(&self) -> bool {
        self.facts.prices.is_some() || self.endpoint.provider == "openrouter"
    }

    /// A model that turns out not to is sent the history again without them.
    pub fn sees_images(&self) -> bool {
        self.facts.images.unwrap_or(true)
    }
}
