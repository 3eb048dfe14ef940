//! `/auto` and `/plan`.

use anyhow::{Result, bail};
use lens_protocol::Mode;

use super::{Chat, Choice, Scope};

const FLAGGED: [Mode; 3] = [Mode::Edit, Mode::Sandbox, Mode::ForceAll];

fn meaning(mode: Mode) -> &'static str {
    match mode {
        Mode::Plan => "Lens explores and proposes, and changes nothing",
        Mode::Ask => "only reads in the workspace run without asking",
        Mode::Auto => "reads, searches and fetches run without asking",
        Mode::Edit => "edits in the workspace run without asking too",
        Mode::Sandbox => "edits run without asking, and so do commands, confined by the OS",
        Mode::ForceAll => "everything runs without asking, commands and writes included",
    }
}

fn switch(chat: &mut Chat<'_>, mode: Mode) -> Result<()> {
    chat.set_mode(mode);
    let when = if chat.session.is_running() { " The running turn keeps its mode." } else { "" };
    chat.say(&format!("Mode {mode}: {}.{when}", meaning(mode)))
}

pub async fn auto(chat: &mut Chat<'_>, flag: &str) -> Result<()> {
    let mode = match FLAGGED.into_iter().find(|mode| flag == format!("--{mode}")) {
        Some(mode) => mode,
        None if !flag.is_empty() => bail!("/auto takes --edit, --sandbox, --force-all or nothing."),
        None if chat.options.mode >= Mode::Auto => Mode::Ask,
        None => Mode::Auto,
    };
    switch(chat, mode)
}

pub async fn flags(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    let modes = FLAGGED.into_iter().filter(|_| before.is_empty());
    Ok(modes.map(|mode| Choice::new(format!("--{mode}"), meaning(mode))).collect())
}

pub async fn plan(chat: &mut Chat<'_>, text: &str) -> Result<()> {
    if text.is_empty() {
        return switch(chat, if chat.options.mode == Mode::Plan { chat.after_plan } else { Mode::Plan });
    }
    chat.set_mode(Mode::Plan);
    chat.send_mentioning(text.to_owned(), text).await
}
