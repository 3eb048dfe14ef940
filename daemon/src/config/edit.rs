//! Changing the providers in the user's config. All else in the file stays, and a broken file is left alone.

use std::io::Write;

use anyhow::{Context, Result};
use lens_protocol::{Code, Home, ProviderChange};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::{Config, parse_json, read_text};

/// Held from reading the file to replacing it.
static EDITING: Mutex<()> = Mutex::new(());

pub fn set_provider(home: &Home, change: &ProviderChange) -> Result<()> {
    edit(home, |config, _| {
        let entry = &mut config["providers"][&change.provider];
        if entry.is_null() {
            *entry = json!({});
        }
        let effort = change.effort.map(|effort| effort.to_string());
        let url_key = if entry.get("baseUrl").is_some() { "baseUrl" } else { "baseURL" };
        for (key, value) in
            [("model", &change.model), ("apiKey", &change.api_key), (url_key, &change.base_url), ("effort", &effort)]
        {
            if let Some(value) = value {
                entry[key] = json!(value);
            }
        }
        config["activeProvider"] = json!(change.provider);
        Ok(())
    })
}

pub fn switch_provider(home: &Home, name: &str) -> Result<()> {
    edit(home, |config, parsed| {
        require(parsed, name)?;
        config["activeProvider"] = json!(name);
        Ok(())
    })
}

pub fn remove_provider(home: &Home, name: &str) -> Result<()> {
    edit(home, |config, parsed| {
        require(parsed, name)?;
        let providers = config["providers"].as_object_mut().context("`providers` is not an object")?;
        providers.shift_remove(name);
        if parsed.active_provider.as_deref() == Some(name) {
            config["activeProvider"] = json!(providers.keys().next());
        }
        Ok(())
    })
}

fn require(config: &Config, name: &str) -> Result<()> {
    if config.providers.contains_key(name) {
        return Ok(());
    }
    let message = format!("No provider named `{name}` is configured. `lens provider --list` shows those that are.");
    Err(Code::NotFound.error(message).into())
}

pub(super) fn edit(home: &Home, change: impl FnOnce(&mut Value, &Config) -> Result<()>) -> Result<()> {
    let _editing = EDITING.lock();
    // A config kept with the user's other dotfiles is a link, and stays one.
    let path = home.config().canonicalize().unwrap_or_else(|_| home.config());
    let text = read_text(&path)?.unwrap_or_else(|| "{}".to_owned());
    let parsed: Config = parse_json(&path, &text)?;
    let mut config = Value::Object(parse_json::<Map<String, Value>>(&path, &text)?);
    change(&mut config, &parsed)?;
    let replace = || -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(home.path()))?;
        file.write_all(format!("{config:#}\n").as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist(&path).map(drop)?)
    };
    replace().with_context(|| format!("Cannot write {}", path.display()))
}
