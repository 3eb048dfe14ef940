//! Getting a message: from the model, from the user, or from a commit that failed.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use lens_protocol::client::is_code;
use lens_protocol::{Code, CommitMessage, WorkflowApiClient};

use super::Committer;
use super::selection::Selection;
use crate::ui::{Terminal, lines, theme};
use crate::workflow::Stopped;

/// How many replies a model gets to write one that is fit to commit.
const TRIES: usize = 3;
const DOING: &str = "Writing a message…";
const EDITOR_NOTE: &str = "# Lines that start with # are dropped. An empty message keeps the old one.";

pub struct Draft {
    pub text: CommitMessage,
    /// The session that wrote it.
    session: Option<String>,
}

impl Committer<'_> {
    pub(super) async fn first_draft(&self, selection: &Selection) -> Result<Draft> {
        let Some(message) = self.kept_for(selection) else { return self.write(selection, None, None).await };
        self.console.say("This is the message of the commit that failed.", theme::DIM)?;
        Ok(Draft { text: CommitMessage { message, split: None }, session: None })
    }

    async fn write(&self, selection: &Selection, session: Option<String>, advice: Option<String>) -> Result<Draft> {
        let (client, model) = (&self.client, Some(self.args.model.request()));
        let again =
            async |session, advice| client.redraft_commit(self.app.world(), session, advice, model.clone()).await;
        let start = async {
            match session {
                Some(session) => again(session, advice).await,
                None => {
                    let (base, tree, source) =
                        (selection.base.clone(), selection.tree.clone(), self.args.session.clone());
                    client.draft_commit(self.app.world(), base, tree, source, model.clone()).await
                }
            }
        };
        let (mut accepted, mut tries) = (self.console.wait(DOING, start).await??, 1);
        loop {
            let session = self.console.follow(client, &accepted, DOING, async |_| Ok(false)).await?.session_id;
            match client.commit_message(session.clone(), self.app.here()).await {
                Err(error) if is_code(&error, Code::Invalid) && tries < TRIES => tries += 1,
                text => return Ok(Draft { text: text?, session: Some(session) }),
            }
            accepted = again(session, None).await?;
        }
    }

    /// Shows the draft until the user accepts one.
    pub(super) async fn agree(&self, terminal: &Terminal, selection: &Selection, mut draft: Draft) -> Result<Draft> {
        loop {
            let mut rows = lines::styled(&format!("\n{}\n\n", draft.text.message), theme::PLAIN);
            rows[1].style = theme::BOLD;
            terminal.print(&lines::hang(lines::span("  ", theme::PLAIN), rows))?;
            self.suggest_split(&draft)?;
            let question = if self.args.push { "Commit and push?" } else { "Commit?" };
            let changed = match terminal
                .ask(question, &[('y', "yes"), ('e', "edit"), ('r', "regenerate"), ('n', "no")])
                .await?
            {
                Some('y') => return Ok(draft),
                Some('e') => edit(terminal, &draft).await,
                Some('r') if draft.session.is_none() => self.write(selection, None, None).await,
                Some('r') => {
                    let Some(advice) = terminal.input("What should change? (optional)", "").await? else { continue };
                    self.write(selection, draft.session.clone(), Some(advice).filter(|it| !it.trim().is_empty())).await
                }
                _ => bail!(Stopped::cancelled()),
            };
            match changed {
                Ok(changed) => draft = changed,
                Err(error) => self.console.complain(error)?,
            }
        }
    }

    pub(super) fn suggest_split(&self, draft: &Draft) -> Result<()> {
        let advice = draft.text.split.as_ref().map(|how| format!("This might be several commits: {how}"));
        advice.map_or(Ok(()), |advice| self.console.say(&advice, theme::notable()))
    }

    /// Where the message waits until its commit is made, and a note of which changes it is for.
    fn kept_files(&self) -> [PathBuf; 2] {
        ["LENS_COMMIT_MSG", "LENS_COMMIT_FOR"].map(|name| self.repository.git_dir.join(name))
    }

    pub(super) fn keep(&self, selection: &Selection, message: &str) -> Result<PathBuf> {
        let [file, note] = self.kept_files();
        std::fs::write(note, format!("{} {}", selection.base, selection.tree))?;
        std::fs::write(&file, format!("{message}\n")).context("Cannot save the message").map(|()| file)
    }

    /// Only a user who is asked gets it back once the changes differ, as they do after pleasing a linter.
    fn kept_for(&self, selection: &Selection) -> Option<String> {
        let [message, note] = self.kept_files().map(|file| std::fs::read_to_string(file).ok());
        let (base, tree) = note.as_ref()?.split_once(' ')?;
        let fits = base == selection.base && (tree == selection.tree || self.console.0.is_some());
        Some(message?.trim().to_owned()).filter(|message| fits && !message.is_empty())
    }

    pub(super) fn forget_kept(&self) {
        self.kept_files().iter().for_each(|file| drop(std::fs::remove_file(file)));
    }
}

async fn edit(terminal: &Terminal, draft: &Draft) -> Result<Draft> {
    let saved = terminal.edit(&format!("{}\n\n{EDITOR_NOTE}\n", draft.text.message), ".gitcommit").await?;
    let kept: Vec<&str> = saved.lines().filter(|line| !line.starts_with('#')).map(str::trim_end).collect();
    let message = kept.join("\n").trim().to_owned();
    anyhow::ensure!(!message.is_empty(), "That message was empty, so the old one stands.");
    Ok(Draft { text: CommitMessage { message, split: None }, session: draft.session.clone() })
}
