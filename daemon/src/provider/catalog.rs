//! What is known of a model: from the config, else its provider's listing, else the bundled table.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use lens_protocol::Effort;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;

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
    pub max_output: Option<u64>,
    pub images: Option<bool>,
    pub reasons: Option<bool>,
    /// The levels that it accepts.
    pub efforts: Option<Vec<Effort>>,
    /// It takes a number of tokens to think with, and no level.
    pub budgeted: Option<bool>,
    pub tools: Option<bool>,
    pub prices: Option<Prices>,
    pub tier: Option<Tier>,
}

/// The prices of a whole request whose input is longer than `above` tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Tier {
    above: u64,
    prices: Prices,
}

impl Facts {
    pub async fn gather(endpoint: &Endpoint, model: &str, config: &ProviderConfig) -> Self {
        let configured =
            Self { window: config.context_window, images: config.images, prices: config.prices, ..Self::default() };
        // A compatible server is asked only for the window, so one that the user has described is left alone.
        let described = endpoint.api == Api::Chat && configured.window.is_some() && endpoint.provider != "openrouter";
        let known = if described { configured } else { configured.or(listed(endpoint, model).await) };
        if endpoint.api == Api::Ollama { known } else { known.or(bundled(&endpoint.provider, model)) }
    }

    fn or(self, other: Self) -> Self {
        Self {
            window: self.window.or(other.window),
            max_output: self.max_output.or(other.max_output),
            efforts: self.efforts.or(other.efforts),
            budgeted: self.budgeted.or(other.budgeted),
            tier: if self.prices.is_some() { self.tier } else { other.tier },
            images: self.images.or(other.images),
            reasons: self.reasons.or(other.reasons),
            tools: self.tools.or(other.tools),
            prices: self.prices.or(other.prices),
        }
    }

    pub(super) fn cost(&self, tokens: &Tokens) -> Option<f64> {
        tokens.cost.or_else(|| {
            let prices = self.tier.filter(|tier| tokens.input > tier.above).map(|tier| tier.prices).or(self.prices)?;
            let plain = tokens.input.saturating_sub(tokens.cache_read + tokens.cache_write);
            let dollars_per_million = plain as f64 * prices.input
                + tokens.cache_read as f64 * prices.cache_read.unwrap_or(prices.input)
                + tokens.cache_write as f64 * prices.cache_write.unwrap_or(prices.input)
                + tokens.output as f64 * prices.output;
            Some(dollars_per_million / 1e6)
        })
    }
}

/// The figures are from the catalogue of @earendil-works/pi-ai 1.11.0 (MIT), which draws on models.dev.
/// A model that several providers serve at prices of their own is listed as `provider:model`.
fn bundled(provider: &str, model: &str) -> Facts {
    static TABLE: LazyLock<HashMap<&str, &RawValue>> =
        LazyLock::new(|| serde_json::from_str(include_str!("models.json")).expect("the table is valid"));
    let row = [&format!("{provider}:{model}"), model, undated(model)].into_iter().find_map(|name| TABLE.get(name));
    row.map(|row| serde_json::from_str(row.get()).expect("the row is valid")).unwrap_or_default()
}

/// Without a snapshot's `-20251001` or `-2025-10-01`.
fn undated(model: &str) -> &str {
    let is_date = |rest: &str| rest.len() >= 6 && rest.chars().all(|c| c.is_ascii_digit() || c == '-');
    model.split_once("-20").filter(|(_, rest)| is_date(rest)).map_or(model, |(name, _)| name)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::presets::PRESETS;

    #[test]
    fn every_row_is_whole_and_every_default_has_one() {
        let table: HashMap<String, Facts> = serde_json::from_str(include_str!("models.json")).unwrap();
        for (name, facts) in table {
            assert!(facts.window > facts.max_output && facts.prices.is_some_and(|p| p.output > 0.0), "{name}");
        }
        for preset in PRESETS.iter().filter(|preset| preset.name != "openrouter") {
            assert!(preset.default_model.is_none_or(|model| bundled(preset.name, model).prices.is_some()));
        }
    }

    #[test]
    fn a_cost_counts_the_cache_and_the_tier() {
        let cost = |model, input, cache_read, cache_write| {
            let tokens = Tokens { input, cache_read, cache_write, output: 1000, cost: None };
            bundled("custom", model).cost(&tokens).map(|dollars| (dollars * 1e6).round())
        };
        assert_eq!(cost("claude-haiku-4-5-20251001", 10_000, 5000, 4000), Some(1000.0 + 500.0 + 5000.0 + 5000.0));
        assert_eq!(cost("claude-haiku-5-5", 100_000, 0, 0), Some(10_500.0));
        assert_eq!(cost("claude-haiku-5-5", 200_000, 0, 0), Some(102_500.0));
        assert_eq!(cost("openai/gpt-oss-120b", 1, 0, 0), None);
    }
}
