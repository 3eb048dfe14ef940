//! Setting up a provider by answering questions.

use std::io::Write;

use anyhow::{Result, bail};
use inquire::validator::ValueRequiredValidator;
use inquire::{InquireError, Password, PasswordDisplayMode, Select, Text};
use lens_protocol::client::{Client, explain};
use lens_protocol::{Preset, ProviderApiClient, ProviderChange, ProviderInfo, World};

use crate::output::tell;
use crate::text::{one_line, printable};

const OTHER: &str = "Another model…";
const PULL: &str = "Download a model…";
/// It calls tools well, and fits in 8 GB of memory.
const SUGGESTED_PULL: &str = "qwen3:8b";

/// Nothing, if the user backs out. The config changes only after the last answer.
pub async fn run(client: &Client, world: World) -> Result<Option<ProviderInfo>> {
    match questions(client, world).await {
        Ok(change) => Ok(Some(client.set_provider(change).await?)),
        Err(error) => match error.downcast_ref() {
            Some(InquireError::OperationCanceled | InquireError::OperationInterrupted) => Ok(None),
            _ => Err(error),
        },
    }
}

async fn questions(client: &Client, world: World) -> Result<ProviderChange> {
    let providers = client.providers().await?;
    let mut names: Vec<&str> = providers.presets.iter().map(|preset| preset.name.as_str()).collect();
    let own: Vec<&str> =
        providers.configured.iter().map(|info| info.provider.as_str()).filter(|name| !names.contains(name)).collect();
    names.extend(own);
    let help = "ollama is local and free; custom is any server with OpenAI's Chat Completions";
    let name = Select::new("Provider:", names).with_help_message(help).with_page_size(12).prompt()?;
    let preset = providers.presets.iter().find(|preset| preset.name == name);
    let known = providers.configured.iter().find(|info| info.provider == name);

    let mut change = ProviderChange { provider: name.to_owned(), ..ProviderChange::default() };
    let is_custom = preset.is_none_or(|preset| preset.base_url.is_none());
    if is_custom {
        let current = known.and_then(|known| known.base_url.as_deref()).unwrap_or("http://127.0.0.1:8080/v1");
        change.base_url = Some(Text::new("Base URL:").with_default(current).prompt()?);
    }
    let variable = preset.and_then(|preset| preset.key_variable.as_deref());
    if is_custom || variable.is_some() {
        let help = match variable {
            _ if known.is_some() => "Enter keeps the present one".to_owned(),
            Some(variable) => format!("Enter reads {variable} at each prompt instead"),
            None => "Enter if the server needs none".to_owned(),
        };
        let question = Password::new("API key:").without_confirmation().with_display_mode(PasswordDisplayMode::Masked);
        change.api_key =
            Some(question.with_help_message(&help).prompt()?.trim().to_owned()).filter(|key| !key.is_empty());
    }
    let current = known.and_then(|known| known.model.as_deref());
    let suggested = current.or(preset.and_then(|preset: &Preset| preset.default_model.as_deref()));
    change.model = Some(pick_model(client, world, &change, suggested).await?);
    Ok(change)
}

async fn pick_model(client: &Client, world: World, change: &ProviderChange, suggested: Option<&str>) -> Result<String> {
    let is_ollama = change.provider == "ollama";
    let typed = |question: &str, default: Option<&str>| {
        let question = Text { default, ..Text::new(question) }.with_validator(ValueRequiredValidator::default());
        question.prompt().map(|name| name.trim().to_owned())
    };
    let models = match client.models(world.clone(), change.clone()).await {
        Ok(models) => models,
        Err(error) if is_ollama => {
            bail!(
                "{}. Install Ollama from https://ollama.com, run `ollama serve`, and try again.",
                explain(&error.into())
            )
        }
        Err(error) => {
            tell(&format!("Its models could not be listed: {}", explain(&error.into())));
            return Ok(typed("Model:", suggested)?);
        }
    };
    let labels = models
        .iter()
        .map(|model| printable(model).into_owned())
        .chain([if is_ollama { PULL } else { OTHER }.to_owned()]);
    let start = models.iter().position(|model| Some(model.as_str()) == suggested).unwrap_or(0);
    let picked = Select::new("Model:", labels.collect()).with_starting_cursor(start).with_page_size(12).raw_prompt()?;
    match models.into_iter().nth(picked.index) {
        Some(model) => Ok(model),
        None if is_ollama => {
            let model = typed("Model to download:", Some(SUGGESTED_PULL))?;
            pull(client, world, ProviderChange { model: Some(model.clone()), ..change.clone() }).await?;
            Ok(model)
        }
        None => Ok(typed("Model:", None)?),
    }
}

async fn pull(client: &Client, world: World, change: ProviderChange) -> Result<()> {
    let mut steps = client.pull(world, change).await?;
    let redraw = |line: &str| write!(std::io::stderr(), "\r\x1b[K{}", printable(line)).ok();
    while let Some(step) = steps.next().await.transpose()? {
        if step.done || step.error.is_some() {
            redraw("");
            return step.error.map_or(Ok(()), |error| bail!(error));
        }
        let amount = (step.completed * 100)
            .checked_div(step.total)
            .map(|percent| format!(" {percent}% of {} MB", step.total / 1_000_000));
        redraw(&format!("{}{}", one_line(&step.status, 40), amount.unwrap_or_default()));
    }
    bail!("The daemon stopped during the download. Try again: Ollama keeps what it has.")
}
