//! `/provider`, `/model` and `/effort`.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use lens_protocol::{Effort, ModelRequest, ProviderApiClient, ProviderChange};

use super::{Chat, Choice, Scope};
use crate::commands::wizard;
use crate::ui::{Picker, lines, theme};

const NO_PROVIDER: &str = "No provider is set up. /provider does that.";
/// A provider that is slow to list its models must not hold up a name that is typed in full.
const COMPLETION_LIMIT: Duration = Duration::from_secs(2);

/// Keeps the old choice if the new one cannot be used.
async fn choose(chat: &mut Chat<'_>, request: ModelRequest) -> Result<()> {
    let old = std::mem::replace(&mut chat.options.model, request);
    chat.choose_model().await.inspect_err(|_| chat.options.model = old)?;
    let choice = chat.model.as_ref().context(NO_PROVIDER)?;
    let effort = choice.effort.map(|effort| format!(", at effort {effort}")).unwrap_or_default();
    chat.say(&format!("Using {} from {}{effort}.", choice.model, choice.provider))
}

async fn pick(chat: &Chat<'_>, title: &str, words: Vec<String>, current: Option<String>) -> Result<Option<String>> {
    let start = words.iter().position(|word| Some(word) == current.as_ref()).unwrap_or(0);
    let mut picker =
        Picker::new(title, words.iter().map(|word| lines::line(word, theme::PLAIN)).collect()).starting_at(start);
    Ok(chat.terminal.show(&mut picker).await?.map(|index| words[index].clone()))
}

pub async fn set_up(chat: &mut Chat<'_>) -> Result<()> {
    match chat.terminal.suspended(wizard::run(&chat.client, chat.app.world())).await?? {
        Some(_) => choose(chat, ModelRequest { effort: chat.options.model.effort, ..ModelRequest::default() }).await,
        None => chat.say("Nothing was changed. /provider starts again."),
    }
}

pub async fn provider(chat: &mut Chat<'_>, name: &str) -> Result<()> {
    if name.is_empty() {
        return set_up(chat).await;
    }
    let provider = chat.client.switch_provider(name.to_owned()).await?.active;
    choose(chat, ModelRequest { provider, model: None, effort: chat.options.model.effort }).await
}

pub async fn providers(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    let configured = scope.client.providers().await?.configured.into_iter().filter(|_| before.is_empty());
    Ok(configured.map(|info| Choice::new(info.provider, info.model.unwrap_or_default())).collect())
}

fn unchanged(provider: Option<String>) -> Result<ProviderChange> {
    Ok(ProviderChange { provider: provider.context(NO_PROVIDER)?, ..ProviderChange::default() })
}

pub async fn model(chat: &mut Chat<'_>, name: &str) -> Result<()> {
    let (provider, current) = chat.model.clone().map(|choice| (choice.provider, choice.model)).unzip();
    let mut model = Some(name.to_owned());
    if name.is_empty() {
        let listed =
            chat.terminal.busy("Listing the models", chat.client.models(chat.app.world(), unchanged(provider)?));
        let Some(models) = listed.await?.transpose()? else { return Ok(()) };
        model = pick(chat, "Model", models, current).await?;
    }
    if model.is_none() {
        return Ok(());
    }
    choose(chat, ModelRequest { model, ..chat.options.model.clone() }).await
}

pub async fn names(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    if !before.is_empty() {
        return Ok(Vec::new());
    }
    let listed = scope.client.models(scope.world.clone(), unchanged(scope.provider.clone())?);
    let models = tokio::time::timeout(COMPLETION_LIMIT, listed).await??;
    Ok(models.into_iter().map(Choice::bare).collect())
}

pub async fn effort(chat: &mut Chat<'_>, level: &str) -> Result<()> {
    let mut level = Some(level.to_owned());
    if level.as_deref() == Some("") {
        let current = chat.model.as_ref().and_then(|choice| choice.effort).unwrap_or(Effort::Medium);
        level = pick(chat, "Effort", Effort::ALL.map(|it| it.to_string()).to_vec(), Some(current.to_string())).await?;
    }
    let Some(level) = level else { return Ok(()) };
    let effort = level.parse().map_err(|advice| anyhow!("There is no effort `{level}`: {advice}."))?;
    choose(chat, ModelRequest { effort: Some(effort), ..chat.options.model.clone() }).await
}

pub async fn levels(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    Ok(Effort::ALL.iter().filter(|_| before.is_empty()).map(|level| Choice::new(level, "")).collect())
}
