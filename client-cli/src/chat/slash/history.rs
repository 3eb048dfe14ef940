//! `/commit` and `/timeline`.

use anyhow::{Result, anyhow};
use clap::{Args, FromArgMatches};

use super::{Chat, Choice, Scope, words};
use crate::args::ModelArgs;
use crate::commands::commit::{self, CommitArgs};
use crate::commands::timeline;
use crate::git::Repository;

fn model(chat: &Chat) -> ModelArgs {
    let chosen = chat.options.model.clone();
    ModelArgs { provider: chosen.provider, model: chosen.model, effort: chosen.effort }
}

/// As `lens commit`, but that with nothing staged or named, it means this session's changes.
pub async fn commit(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    let parser = CommitArgs::augment_args(clap::Command::new("/commit").no_binary_name(true).disable_help_flag(true));
    let matches = parser.try_get_matches_from(words(arguments)?).map_err(|error| {
        anyhow!("{}. See `lens commit --help`.", error.to_string().lines().next().unwrap_or_default())
    })?;
    let mut args = CommitArgs::from_arg_matches(&matches)?;
    if args.model == ModelArgs::default() {
        args.model = model(chat);
    }
    if args.files.is_empty() && !args.auto && Repository::around(chat.app)?.is_nothing_staged() {
        args.session.get_or_insert_with(|| chat.id());
    }
    chat.draw()?;
    chat.say(&commit::within(chat.app, chat.terminal, &args).await?)
}

pub async fn commit_flags(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    let flags =
        [("--push", "Push afterwards"), ("--preview", "Only show the message"), ("--auto", "Everything, unasked")];
    Ok(Choice::first(before, &flags))
}

pub async fn timeline(chat: &mut Chat<'_>, filter: &str) -> Result<()> {
    timeline::browse(chat.app, &chat.client, chat.terminal, filter, &model(chat)).await
}
