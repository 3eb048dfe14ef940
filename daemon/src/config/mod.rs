//! Settings: the user's `config.json`, and a project's once it is trusted. Read afresh for each prompt.

pub mod commands;
mod edit;
mod file;
pub mod hooks;
mod markdown;
pub mod mcp;
pub mod skills;
mod trust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lens_protocol::{Effort, Home, Rule, TrustItem};
use serde::Deserialize;

pub use self::edit::{remove_provider, set_provider, switch_provider};
pub use self::file::{parse_json, read_text, without_bom};
pub use self::trust::is_same_file;
use crate::store::{Grant, Store};

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Config {
    pub active_provider: Option<String>,
    pub providers: BTreeMap<String, ProviderConfig>,
    pub max_daily_cost_usd: Option<f64>,
    /// How long a model may stay silent before its request is sent again.
    pub stream_idle_secs: Option<f64>,
    pub max_retries: Option<u32>,
    pub idle_exit_secs: Option<f64>,
    pub ledger_max_mb: Option<u64>,
    pub permissions: Permissions,
    pub search: Option<SearchConfig>,
    pub mcp_servers: mcp::Servers,
    pub hooks: hooks::Hooks,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ProviderConfig {
    pub model: Option<String>,
    pub api: Option<Api>,
    #[serde(rename = "baseURL", alias = "baseUrl")]
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    /// The client's environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// A shell command that prints the key.
    pub api_key_command: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub context_window: Option<u64>,
    pub max_tokens: Option<u64>,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    pub images: Option<bool>,
    pub prices: Option<Prices>,
}

/// A wire format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Chat,
    Anthropic,
    Responses,
    Gemini,
    Ollama,
}

/// US dollars for a million tokens. Cached tokens cost as much as other input unless stated.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Permissions {
    pub allow: Vec<String>,
    pub deny: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SearchConfig {
    pub provider: SearchProvider,
    pub api_key: Option<String>,
    #[serde(rename = "baseURL", alias = "baseUrl")]
    pub base_url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SearchProvider {
    Exa,
    Brave,
    Tavily,
    Searxng,
}

/// The settings in force in one workspace.
pub struct Settings {
    pub config: Config,
    pub rules: Vec<Rule>,
    /// What the repository supplies that needs trust, whether it has it or not.
    pub supplied: Vec<TrustItem>,
    /// For the user: what is faulty, and was passed over.
    pub problems: Vec<String>,
}

/// Where a project's settings are, and under which name its trust is kept.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub root: &'a Path,
    pub repository: &'a Path,
}

impl Config {
    pub fn of_user(home: &Home) -> Result<Self> {
        let path = home.config();
        read_text(&path)?.map_or_else(|| Ok(Self::default()), |text| parse_json(&path, &text))
    }

    /// Every key that is written in the config, for masking.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let providers = self.providers.values().map(|provider| &provider.api_key);
        providers.chain(self.search.iter().map(|search| &search.api_key)).filter_map(Option::as_deref)
    }
}

impl Settings {
    pub fn load(home: &Home, store: &Store, project: Project) -> Result<Self> {
        let config = Config::of_user(home)?;
        let stored = store.grants(project.repository, Grant::Rule)?.into_iter();
        let mut rules: Vec<Rule> = stored.map(|rule| Rule { rule, allow: true, file: None }).collect();
        rules.extend(config.permissions.rules(&home.config()));
        let mut settings = Self { config, rules, supplied: Vec::new(), problems: Vec::new() };
        if !project.repository.starts_with(home.repos()) {
            mcp::add_project_file(&mut settings, store, project)?;
            trust::add_project_config(&mut settings, home, store, project)?;
        }
        settings.problems.extend(settings.config.hooks.problems());
        Ok(settings)
    }
}

impl Permissions {
    fn rules(&self, file: &Path) -> impl Iterator<Item = Rule> {
        let file = Some(PathBuf::from(file));
        let both = self.allow.iter().map(|rule| (rule, true)).chain(self.deny.iter().map(|rule| (rule, false)));
        both.map(move |(rule, allow)| Rule { rule: rule.clone(), allow, file: file.clone() })
    }
}
