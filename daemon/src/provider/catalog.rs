//! What is known of a model: from the config, else its provider's listing, else the bundled table.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Deserialize;

use super::draft::Tokens;
use super::{Endpoint, Failure, wire};
use crate::config::{Api, Prices, ProviderConfig};

/// Small enough for most servers. If it is too large all the same, the overflow error says so.
pub const UNKNOWN_WINDOW: u64 = 128_000;
const LISTING_LIFE: Duration = Duration::from_secs(600);

/// Each is absent where it is not known.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Facts {
    pub window: Option<u64>,
    pub images: Option<bool>,
    pub reasons: Option<bool>,
    pub tools: Option<bool>,
    pub prices: Option<Prices>,
}

impl Facts {
    pub async fn gather(endpoint: &Endpoint, model: &str, config: &ProviderConfig) -> Self {
        let configured =
            Self { window: config.context_window, images: config.images, prices: config.prices, ..Self::default() };
        // A compatible server is asked only for the window, so one that the user has described is left alone.
        let described = endpoint.api == Api::Chat && configured.window.is_some() && endpoint.provider != "openrouter";
        if described { configured } else { configured.or(listed(endpoint, model).await) }
    }

    fn or(self, other: Self) -> Self {
        Self {
            window: self.window.or(other.window),
            images: self.images.or(other.images),
            reasons: self.reasons.or(other.reasons),
            tools: self.tools.or(other.tools),
            prices: self.prices.or(other.prices),
        }
    }

    pub(super) fn cost(&self, tokens: &Tokens) -> Option<f64> {
        tokens.cost.or_else(|| {
            let prices = self.prices?;
            let plain = tokens.input.saturating_sub(tokens.cache_read + tokens.cache_write);
            let dollars_per_million = plain as f64 * prices.input
                + tokens.cache_read as f64 * prices.cache_read.unwrap_or(prices.input)
                + tokens.cache_write as f64 * prices.cache_write.unwrap_or(prices.input)
                + tokens.output as f64 * prices.output;
            Some(dollars_per_million / 1e6)
        })
    }
}

async fn listed(endpoint: &Endpoint, model: &str) -> Facts {
    type Key = (Api, String, String);
    static LISTED: LazyLock<Mutex<HashMap<Key, (Instant, Facts)>>> = LazyLock::new(Mutex::default);
    let key = (endpoint.api, endpoint.base_url.clone(), model.to_owned());
    {
        let mut listed = LISTED.lock();
        listed.retain(|_, (asked, _)| asked.elapsed() < LISTING_LIFE);
        if let Some((_, facts)) = listed.get(&key) {
            return facts.clone();
        }
    }
    let facts = match wire::of(endpoint.api).facts(endpoint, model).await {
        Ok(facts) => facts,
        // The server may be starting, or about to be given the model.
        Err(Failure::Transient { .. }) => return Facts::default(),
        Err(_) if endpoint.api == Api::Ollama => return Facts::default(),
        Err(_) => Facts::default(),
    };
    LISTED.lock().insert(key, (Instant::now(), facts.clone()));
    facts
}
