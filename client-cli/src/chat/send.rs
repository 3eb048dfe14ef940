//! From a draft to a prompt, a shell command or a slash command.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lens_protocol::client::is_gone;
use lens_protocol::{Action, MAX_REQUEST_BYTES, PromptOptions, SessionApiClient, Upload};

use super::question::Question;
use super::{Chat, echo, slash};
use crate::prompt::options::{MAX_INPUT_BYTES, upload};

/// The paths that follow an `@` at the start of a word. Quotes keep the spaces in one.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let starts =
        text.match_indices('@').filter(|(at, _)| text[..*at].chars().next_back().is_none_or(char::is_whitespace));
    starts.filter_map(|(at, _)| match text[at + 1..].strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text[at + 1..].split(char::is_whitespace).next(),
    })
}

fn attachments(text: &str, folder: &Path) -> Result<Vec<Upload>> {
    let mut names = Vec::new();
    for mention in mentions(text) {
        let mut readings = [mention, mention.trim_end_matches(['.', ',', ':', ';', '?', '!', ')'])].into_iter();
        names.extend(readings.find(|name| folder.join(name).is_file()).filter(|name| !names.contains(name)));
    }
    names.into_iter().map(|name| upload(folder, name.as_ref())).collect()
}

impl Chat<'_> {
    /// Sends a message to the model, or steers the running turn with it.
    pub async fn send(&mut self, text: String) -> Result<()> {
        self.act(Action::Message, text).await
    }

    /// With the files that `typed` names after an `@`.
    pub(super) async fn send_mentioning(&mut self, text: String, typed: &str) -> Result<()> {
        let mut options = self.options.clone();
        options.files.extend(attachments(typed, &self.folder())?);
        self.send_with(text, options).await
    }

    pub async fn act(&mut self, action: Action, text: String) -> Result<()> {
        self.send_with(text, PromptOptions { action, ..self.options.clone() }).await
    }

    /// Returns once the prompt is accepted. Its turn is shown as any other.
    pub async fn send_with(&mut self, text: String, mut options: PromptOptions) -> Result<()> {
        const TRIES: usize = 4;
        let size = text.len() + options.files.iter().map(|file| file.base64.len()).sum::<usize>();
        ensure!(text.len() <= MAX_INPUT_BYTES, "The message is over 8 MB. Put the text in a file, and name that.");
        ensure!(size < MAX_REQUEST_BYTES - (2 << 20), "The message and its files come to over 30 MB. Send fewer.");
        // A confined command may have put a link in its place, which would move the workspace.
        let folder = &self.app.cwd;
        ensure!(
            folder.canonicalize().is_ok_and(|place| place == *folder),
            "{} is gone, or is now a link. Put it back, or start Lens in another folder.",
            folder.display()
        );
        // The key makes it safe to send again to the next daemon, if this one leaves.
        (options.key, options.steer) = (Some(uuid::Uuid::new_v4().to_string()), true);
        if options.action != Action::Message {
            options.files.clear();
        }
        let mut tries = 0;
        let accepted = loop {
            self.ensure_connected().await?;
            let client = self.client.clone();
            tries += 1;
            match self
                .wait(client.prompt(text.clone(), self.app.world(), Some(self.id()), Some(options.clone())))
                .await?
            {
                Err(error) if is_gone(&error) && tries < TRIES => self.wait(client.closed()).await??,
                accepted => break accepted?,
            }
        };
        self.awaited = Some(accepted.prompt);
        if options.action == Action::Message {
            self.options.files.clear();
        }
        Ok(())
    }

    /// Where the session's files are: below its worktree, if it has one.
    pub(super) fn folder(&self) -> PathBuf {
        let detail = &self.session.detail;
        detail.worktree.as_ref().and(detail.turn.as_ref()).map_or(&self.app.cwd, |turn| &turn.cwd).clone()
    }

    /// A message that is refused returns to the prompt.
    pub(super) async fn submit(&mut self) -> Result<()> {
        let draft = self.composer.take();
        let text = self.composer.expand(&draft).trim().to_owned();
        self.menu = Default::default();
        if text.is_empty() {
            return Ok(());
        }
        if let Some((name, arguments)) = slash::parse(&text).filter(|_| draft.starts_with('/'))
            && !slash::extensions::is_custom(self, name).await?
        {
            self.print(echo::echo(&text, self.terminal.size().0, false))?;
            self.ensure_connected().await?;
            return slash::run(self, name, arguments).await;
        }
        if matches!(self.question, Question::Plan) {
            self.question = Question::None;
        }
        let sent = match text.strip_prefix('!').filter(|_| draft.starts_with('!')) {
            Some(command) => self.act(Action::Shell, command.trim().to_owned()).await,
            None => self.send_mentioning(text, &draft).await,
        };
        if sent.is_err() && self.composer.is_empty() {
            self.composer.field.set(draft);
        }
        sent
    }
}
