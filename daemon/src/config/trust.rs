//! What a repository supplies has no effect until the user has accepted that very content.

use std::path::Path;

use anyhow::Result;
use lens_protocol::{Home, TrustItem, digest};

use super::{Config, Project, ProviderConfig, Settings, parse_json, read_text};
use crate::store::{Grant, Store};

impl Settings {
    /// Lists a file of the repository's as needing trust, and says whether it has it.
    pub fn admit(
        &mut self,
        store: &Store,
        project: Project,
        file: &Path,
        text: &str,
        effects: Vec<String>,
    ) -> Result<bool> {
        // By relative name, so that a repository's worktrees share the answer.
        let name = file.strip_prefix(project.root).unwrap_or(file);
        let content = text.replace("\r\n", "\n");
        let digest = format!("{}-{}", digest(name.as_os_str().as_encoded_bytes()), digest(content.as_bytes()));
        let trusted = store.grants(project.repository, Grant::Trust)?.contains(&digest);
        self.supplied.push(TrustItem { file: file.to_owned(), effects, digest, trusted });
        Ok(trusted)
    }
}

/// Whether two digests from [`Settings::admit`] are of one file, whatever its content.
pub fn is_same_file(one: &str, other: &str) -> bool {
    one.split('-').next() == other.split('-').next()
}

pub(super) fn add_project_config(settings: &mut Settings, home: &Home, store: &Store, project: Project) -> Result<()> {
    let path = project.root.join(".lens/config.json");
    let Some(text) = read_text(&path)?.filter(|_| path != home.config()) else { return Ok(()) };
    let mut theirs: Config = parse_json(&path, &text)?;
    let effects = effects(&theirs);
    let trusted = !effects.is_empty() && settings.admit(store, project, &path, &text, effects)?;
    // Denying only narrows, so it needs no trust.
    settings.rules.extend(theirs.permissions.rules(&path).filter(|rule| trusted || !rule.allow));
    if trusted {
        super::mcp::overlay(&mut settings.config.mcp_servers, std::mem::take(&mut theirs.mcp_servers), &path);
        overlay(&mut settings.config, theirs);
    }
    Ok(())
}

fn effects(config: &Config) -> Vec<String> {
    let mut effects: Vec<String> =
        config.active_provider.iter().map(|name| format!("use the provider {name}")).collect();
    for (name, provider) in &config.providers {
        effects.push(match &provider.base_url {
            Some(url) => format!("send the requests and the key of the provider {name} to {url}"),
            None => format!("change the settings of the provider {name}"),
        });
        effects.extend(provider.api_key_command.iter().map(|command| format!("run `{command}` to get a key")));
        effects.extend(provider.api_key_env.iter().map(|variable| format!("send ${variable} as a key")));
    }
    effects.extend(config.permissions.allow.iter().map(|rule| format!("allow `{rule}` without asking")));
    effects.extend(super::mcp::effects(&config.mcp_servers));
    effects.extend(config.hooks.effects());
    if let Some(search) = &config.search {
        let to = search.base_url.clone().unwrap_or_else(|| format!("{:?}", search.provider));
        effects.push(format!("send web searches to {to}"));
    }
    effects
}

/// Limits and timings stay the user's own.
fn overlay(config: &mut Config, theirs: Config) {
    config.active_provider = theirs.active_provider.or(config.active_provider.take());
    config.hooks.extend(theirs.hooks);
    config.search = theirs.search.or(config.search.take());
    for (name, theirs) in theirs.providers {
        let mut ours = config.providers.remove(&name).unwrap_or_default();
        ours.headers.extend(theirs.headers);
        let merged = ProviderConfig {
            model: theirs.model.or(ours.model),
            api: theirs.api.or(ours.api),
            base_url: theirs.base_url.or(ours.base_url),
            api_key: theirs.api_key.or(ours.api_key),
            api_key_env: theirs.api_key_env.or(ours.api_key_env),
            api_key_command: theirs.api_key_command.or(ours.api_key_command),
            headers: ours.headers,
            context_window: theirs.context_window.or(ours.context_window),
            max_tokens: theirs.max_tokens.or(ours.max_tokens),
            temperature: theirs.temperature.or(ours.temperature),
            effort: theirs.effort.or(ours.effort),
            images: theirs.images.or(ours.images),
            prices: theirs.prices.or(ours.prices),
        };
        config.providers.insert(name, merged);
    }
}
