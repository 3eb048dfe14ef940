//! From the config, the client's environment and its flags to the model that a turn uses.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lens_protocol::{Code, ModelChoice, ModelRequest, ProviderChange, ProviderInfo, World};
use reqwest::header::HeaderMap;

use super::presets::{PRESETS, canonical_name, preset};
use super::{Endpoint, Facts, Model, wire};
use crate::config::{Api, Config, ProviderConfig};
use crate::workspace::http::{self, Route};
use crate::workspace::process::{Launcher, Spec};

const KEY_COMMAND_LIMIT: Duration = Duration::from_secs(60);
/// A reasoning model may think in silence for minutes, and a local one may take as long to load.
const DEFAULT_IDLE_SECS: f64 = 300.0;
const DEFAULT_RETRIES: u32 = 5;
const MIN_WINDOW: u64 = 2048;

const WAYS: &str = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY; or start Ollama with a model that can \
    call tools; or run `lens provider` (for any compatible server: `lens provider --provider custom --base-url URL \
    --model NAME`).";

/// A provider, with its settings.
pub struct Choice {
    name: String,
    settings: ProviderConfig,
    /// Why Lens picked it, where the user had not.
    pub reason: Option<String>,
}

impl Choice {
    pub fn named(name: &str, config: &Config) -> Self {
        let same = config.providers.get_key_value(name);
        let entry =
            same.or_else(|| config.providers.iter().find(|(key, _)| canonical_name(key) == canonical_name(name)));
        let (name, settings) = entry.map_or((name, ProviderConfig::default()), |(key, entry)| (key, entry.clone()));
        Self { name: name.to_owned(), settings, reason: None }
    }

    /// A provider as it would be after `change`.
    pub fn after(change: &ProviderChange, config: &Config) -> Self {
        let mut choice = Self::named(&change.provider, config);
        let settings = &mut choice.settings;
        settings.model = change.model.clone().or(settings.model.take());
        settings.api_key = change.api_key.clone().or(settings.api_key.take());
        settings.base_url = change.base_url.clone().or(settings.base_url.take());
        choice
    }

    /// Settles on a provider and a model. It goes to the network only to find an Ollama model.
    pub async fn make(request: &ModelRequest, config: &Config, world: &World) -> Result<Self> {
        let named = request.provider.as_ref().or(config.active_provider.as_ref()).or(config.providers.keys().next());
        let has_key =
            |preset: &&super::presets::Preset| preset.key_variable.is_some_and(|name| world.var(name).is_some());
        let mut choice = match (named, PRESETS.iter().find(has_key)) {
            (Some(name), _) => Self::named(name, config),
            (None, Some(preset)) => {
                let reason = preset.key_variable.map(|variable| format!("{variable} is set"));
                Self { reason, ..Self::named(preset.name, config) }
            }
            (None, None) => {
                let mut ollama = Self::named("ollama", config);
                ollama.settings.model = match (ollama.newest_able_model(world).await, &request.model) {
                    (Ok(Some(found)), _) => Some(found),
                    (Ok(None), Some(asked)) => Some(asked.clone()),
                    _ => bail!(Code::NoProvider.error(format!("No model is set up. {WAYS}"))),
                };
                Self { reason: Some("Ollama is running".to_owned()), ..ollama }
            }
        };
        choice.base_url(world)?;
        choice.settings.effort = request.effort.or(choice.settings.effort);
        choice.settings.model = request.model.clone().or(choice.settings.model).filter(|model| !model.is_empty());
        if choice.settings.model.is_none() {
            let name = &choice.name;
            let default = match choice.api() {
                Api::Ollama => choice.newest_able_model(world).await?,
                _ => preset(name).default_model.map(str::to_owned),
            };
            let missing = || format!("{name} has no model that Lens could pick. Run `lens provider`, or pass --model.");
            choice.settings.model = Some(default.with_context(missing)?);
            choice.reason.get_or_insert_with(|| "no model is configured".to_owned());
        }
        Ok(choice)
    }

    pub fn describe(&self) -> ModelChoice {
        let model = self.settings.model.clone().unwrap_or_default();
        ModelChoice { provider: self.name.clone(), model, effort: self.settings.effort }
    }

    pub fn info(&self) -> ProviderInfo {
        let model = self.settings.model.clone().or(preset(&self.name).default_model.map(str::to_owned));
        ProviderInfo { provider: self.name.clone(), model, base_url: self.settings.base_url.clone() }
    }

    fn api(&self) -> Api {
        self.settings.api.unwrap_or(preset(&self.name).api)
    }

    async fn newest_able_model(&self, world: &World) -> Result<Option<String>> {
        let (endpoint, ollama) = (self.endpoint(world).await?, wire::of(Api::Ollama));
        for model in ollama.models(&endpoint).await? {
            if ollama.facts(&endpoint, &model).await.is_ok_and(|facts| facts.tools == Some(true)) {
                return Ok(Some(model));
            }
        }
        Ok(None)
    }

    pub async fn models(&self, world: &World) -> Result<Vec<String>> {
        Ok(wire::of(self.api()).models(&self.endpoint(world).await?).await?)
    }

    fn base_url(&self, world: &World) -> Result<String> {
        let (name, preset) = (&self.name, preset(&self.name));
        let configured = self.settings.base_url.as_deref().filter(|url| !url.is_empty());
        let given = configured.or_else(|| world.var(preset.url_variable?)).or(preset.base_url).with_context(|| {
            format!("The provider `{name}` has no address. Run `lens provider --provider {name} --base-url URL --model NAME`.")
        })?;
        let url = wire::of(self.api()).base_url(given.trim().trim_end_matches('/'));
        http::parse_url(&url).with_context(|| format!("The address of the provider `{name}` is wrong"))?;
        Ok(url)
    }

    pub async fn endpoint(&self, world: &World) -> Result<Endpoint> {
        let base_url = self.base_url(world)?;
        let headers = HeaderMap::try_from(
            &self.settings.headers.clone().into_iter().collect::<std::collections::HashMap<_, _>>(),
        );
        Ok(Endpoint {
            provider: self.name.clone(),
            api: self.api(),
            http: Route::to(&http::parse_url(&base_url)?, world).client()?,
            key: self.key(world, &base_url).await?,
            headers: headers.with_context(|| format!("The `headers` of the provider `{}` are not valid", self.name))?,
            base_url,
        })
    }

    async fn key(&self, world: &World, base_url: &str) -> Result<Option<String>> {
        let (name, settings, preset) = (&self.name, &self.settings, preset(&self.name));
        if let Some(key) = settings.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty()) {
            return Ok(Some(key.to_owned()));
        }
        if let Some(command) = &settings.api_key_command {
            let spec = Spec::shell(command, world)?;
            let ran = Launcher::new(Arc::new(())).capture(&spec, KEY_COMMAND_LIMIT, 64 << 10).await;
            let ran = ran.with_context(|| format!("The `apiKeyCommand` of {name} failed"))?;
            let key = String::from_utf8_lossy(&ran.stdout).lines().next().unwrap_or_default().trim().to_owned();
            let printed = ran.exit.success() && !key.is_empty();
            ensure!(printed, "The `apiKeyCommand` of {name} gave no key ({}). Run it yourself to see why.", ran.exit);
            return Ok(Some(key));
        }
        let Some(variable) = settings.api_key_env.as_deref().or(preset.key_variable) else { return Ok(None) };
        // A stand-in for the vendor, such as a gateway, may need none.
        let required = settings.api_key_env.is_some() || Some(base_url) == preset.base_url;
        let key = world.var(variable).map(|key| key.trim().to_owned());
        let advice = format!("Set {variable}, or run `lens provider --provider {name} --api-key KEY`.");
        ensure!(key.is_some() || !required, "{name} needs an API key. {advice}");
        Ok(key)
    }

    /// Gets the key, and finds out what the model can do.
    pub async fn connect(&self, config: &Config, world: &World) -> Result<Model> {
        let (settings, name) = (&self.settings, self.describe().model);
        let small = settings.context_window.is_some_and(|window| window < MIN_WINDOW);
        ensure!(
            !small,
            "The `contextWindow` of {} is too small. It counts tokens: set {MIN_WINDOW} or more.",
            self.name
        );
        let idle = Duration::try_from_secs_f64(config.stream_idle_secs.unwrap_or(DEFAULT_IDLE_SECS).min(1e6));
        let idle_limit =
            idle.ok().filter(|idle| !idle.is_zero()).context("`streamIdleSecs` in the config must be above 0.")?;
        let endpoint = self.endpoint(world).await?;
        Ok(Model {
            facts: Facts::gather(&endpoint, &name, settings).await,
            endpoint,
            name,
            effort: settings.effort,
            max_tokens: settings.max_tokens,
            temperature: settings.temperature,
            idle_limit,
            max_retries: config.max_retries.unwrap_or(DEFAULT_RETRIES),
        })
    }
}

/// Refuses a change that would leave a provider unusable. Returns the name under which it is stored.
pub fn check_change(change: &ProviderChange, config: &Config) -> Result<String> {
    let choice = Choice::after(change, config);
    let name = &choice.name;
    ensure!(!name.trim().is_empty() && !name.contains(char::is_control), "A provider's name cannot be blank.");
    choice.base_url(&World { cwd: "/".into(), env: Default::default(), umask: 0 })?;
    let has_model =
        choice.settings.model.is_some() || preset(name).default_model.is_some() || choice.api() == Api::Ollama;
    ensure!(has_model, "The provider `{name}` needs a model. Add --model NAME.");
    Ok(choice.name)
}
