//! The turn loop. It is handed its log, and knows nothing of sockets or screens.

mod briefing;
mod compaction;
mod ending;
mod entry;
mod history;
mod limits;
mod messages;
mod output;
mod repairs;
mod request;

use std::sync::Arc;

use anyhow::Result;
use lens_protocol::{Action, Block, Call, Event, Outcome, Reply, Stop};
use parking_lot::MappedMutexGuard;
use serde_json::{Value, json};

use self::briefing::Briefer;
pub use self::entry::Private;
pub use self::history::History;
use self::limits::Repeats;
pub use self::limits::{Budget, Limits};
pub use self::output::OutputSchema;
use crate::config::hooks::Moment;
use crate::provider::Model;
use crate::tool::{Context, Journal, Toolbox};

/// The session, as far as a turn needs it.
pub trait Log: Journal {
    /// The session's lock is held meanwhile, so nothing can be appended.
    fn history(&self) -> MappedMutexGuard<'_, History>;
    fn append_reply(&self, reply: Reply, private: Option<Private>) -> Result<()>;
    /// Brings the prompts that wait to steer this turn into its history, and says whether there were any.
    fn take_steers(&self) -> Result<bool>;
    fn cache_key(&self) -> &str;
}

/// An end other than `done` or `failed`.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Halt {
    pub outcome: Outcome,
    pub message: String,
}

impl Halt {
    pub fn cancelled() -> Self {
        Self { outcome: Outcome::Cancelled, message: "Cancelled.".to_owned() }
    }

    pub fn limit(message: String) -> Self {
        Self { outcome: Outcome::Limit, message }
    }
}

pub struct Turn {
    pub log: Arc<dyn Log>,
    pub model: Arc<Model>,
    pub toolbox: Toolbox,
    pub action: Action,
    pub text: String,
    /// For a resume: the calls that the user approves, each with how it was described to them.
    pub approved: Vec<(Call, String)>,
    pub limits: Limits,
    pub schema: Option<OutputSchema>,
    /// Which hooks run once the model is done.
    pub ends_with: Option<Moment>,
}

impl Turn {
    /// Runs to the final reply, and returns it parsed if a schema was given.
    pub async fn run(mut self) -> Result<Option<Value>> {
        let ended = self.steps().await;
        let logged = self.context().log_verification().await;
        ended.and_then(|output| logged.map(|()| output))
    }

    async fn steps(&mut self) -> Result<Option<Value>> {
        let (mut briefer, mut repairs) = (Briefer::default(), repairs::Repairs::default());
        match self.action {
            Action::Message => {}
            Action::Compact => return self.compact_on_request().await.map(|()| None),
            Action::Shell => {
                let args = json!({ "command": self.text, "outside": true });
                let call = Call { id: String::new(), tool: "bash".to_owned(), args, invalid: None };
                return self.run_approved(vec![(call, self.text.clone())], &mut briefer).await.map(|()| None);
            }
            Action::Resume => {
                self.log.take_steers()?;
                briefer.brief(self)?;
                let approved = std::mem::take(&mut self.approved);
                self.run_approved(approved, &mut briefer).await?;
            }
        }
        if let Some(schema) = &self.schema {
            self.note(schema.instruction())?;
        }

        let (mut repeats, mut window) = (Repeats::default(), self.model.window());
        let mut objections = 0;
        loop {
            self.ensure_running()?;
            self.limits.take_step()?;
            if self.log.take_steers()? {
                briefer.heed_new_prompt();
            }
            self.tell_of_editor_errors()?;
            let reply = self.next_reply(&mut briefer, &mut window).await?;
            let calls: Vec<Call> = reply.calls().cloned().collect();
            if !calls.is_empty() {
                let finished = self.toolbox.run(&calls, &[]).await?;
                briefer.touch(&finished);
                if let Some(warning) = repeats.observe(&calls, &finished)? {
                    self.note(warning)?;
                }
                continue;
            }
            ensure_whole(&reply)?;
            if self.log.take_steers()? {
                briefer.heed_new_prompt();
                continue;
            }
            // A language server is often slower than the model's last step.
            if self.tell_of_editor_errors()? || self.is_sent_back(&reply, &mut objections).await? {
                continue;
            }
            if let Some(failures) = repairs.due(self).await? {
                self.note(failures)?;
                continue;
            }
            match self.schema.as_mut().map(|schema| schema.check(&reply.text())).transpose()? {
                None => return Ok(None),
                Some(Ok(output)) => return Ok(Some(output)),
                Some(Err(complaint)) => self.note(complaint)?,
            }
        }
    }

    /// Makes calls that the user, not the model, has decided on.
    async fn run_approved(&self, approved: Vec<(Call, String)>, briefer: &mut Briefer) -> Result<()> {
        let (mut calls, descriptions): (Vec<Call>, Vec<String>) = approved.into_iter().unzip();
        if calls.is_empty() {
            return Ok(());
        }
        self.log.history().give_ids(calls.iter_mut());
        let blocks = calls.iter().cloned().map(Block::Call).collect();
        self.log.append_reply(Reply { blocks, stop: Stop::Done, usage: None }, None)?;
        briefer.touch(&self.toolbox.run(&calls, &descriptions).await?);
        self.ensure_running()
    }

    fn context(&self) -> &Context {
        &self.toolbox.context
    }

    fn note(&self, text: String) -> Result<()> {
        self.log.append(Event::Note(lens_protocol::Note { text, topics: Vec::new() }))
    }

    /// Says whether there were any.
    fn tell_of_editor_errors(&self) -> Result<bool> {
        let errors = self.log.lookout().new_errors(&self.context().workspace);
        Ok(errors.map(|errors| self.note(errors)).transpose()?.is_some())
    }

    fn ensure_running(&self) -> Result<()> {
        if self.context().cancel.is_cancelled() { Err(Halt::cancelled().into()) } else { Ok(()) }
    }
}

/// A final reply that is cut short or empty must not pass for an answer.
fn ensure_whole(reply: &Reply) -> Result<()> {
    if reply.stop == Stop::Length {
        let advice = "Ask it to go on, or raise `maxTokens` for this provider.";
        anyhow::bail!(Halt::limit(format!("The reply was cut off at the model's limit on output. {advice}")));
    }
    anyhow::ensure!(!reply.text().trim().is_empty(), "The model sent an empty reply. Ask again, or try another model.");
    Ok(())
}
