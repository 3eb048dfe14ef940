use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Effort, Usage};

/// A configured provider. It never holds the key.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderInfo {
    pub provider: String,
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Providers {
    pub active: Option<String>,
    pub configured: Vec<ProviderInfo>,
    /// The providers that Lens knows by name.
    pub presets: Vec<Preset>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preset {
    pub name: String,
    /// Absent if the user has to give one.
    pub base_url: Option<String>,
    /// The environment variable that may hold its key. Absent if it needs none.
    pub key_variable: Option<String>,
    pub default_model: Option<String>,
}

/// Fields to set on a provider. Those that are absent keep their value.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProviderChange {
    pub provider: String,
    pub model: Option<String>,
    pub api_key: Option<String>,
    pub base_url: Option<String>,
    pub effort: Option<Effort>,
}

/// The model that a prompt would use.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelChoice {
    pub provider: String,
    pub model: String,
    pub effort: Option<Effort>,
}

/// One step of an Ollama download. The last has `done` or `error`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PullProgress {
    pub status: String,
    /// Bytes of the part in hand.
    pub completed: u64,
    pub total: u64,
    pub done: bool,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UsageReport {
    pub total: UsageRow,
    /// Days are those of the client's time zone, the newest first.
    pub days: Vec<UsageRow>,
    pub models: Vec<UsageRow>,
    pub sessions: Vec<UsageRow>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UsageRow {
    /// The day, model or session.
    pub name: String,
    #[serde(flatten)]
    pub usage: Usage,
    /// The share of the input that came from the provider's cache, from 0 to 1.
    pub cache_hit_rate: f64,
}
