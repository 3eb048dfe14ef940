//! The terminal chat. All that it shows is a fold over its session's events, so any number of terminals show the same.

mod calls;
mod composer;
mod echo;
mod editor;
mod flow;
mod keys;
mod link;
pub mod markdown;
mod menu;
mod question;
mod screen;
mod send;
pub mod slash;
mod standing;
mod start;
mod status;
mod verification;

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use futures_util::{FutureExt, StreamExt};
use lens_protocol::client::{Client, RpcError, explain};
use lens_protocol::{Action, Event, Mode, ModelChoice, Outcome, PromptOptions, Record, ToolStatus};

use self::composer::Composer;
use self::editor::EditorWatch;
use self::flow::Flow;
use self::link::Records;
use self::menu::Menu;
use self::question::Question;
use self::standing::Standing;
pub use self::start::{run, task};
use crate::App;
use crate::output::Exit;
use crate::ui::{Interrupted, Terminal, theme};

/// How many keys or events are taken in before the screen is drawn again.
const BATCH: usize = 512;
/// How often to look for a daemon, once it has been stopped on purpose.
const RETRY: Duration = Duration::from_millis(500);

pub struct Chat<'a> {
    pub app: &'a App,
    pub terminal: &'a Terminal,
    pub client: Rc<Client>,
    pub session: Standing,
    /// What the next prompt is sent with.
    pub options: PromptOptions,
    model: Option<ModelChoice>,
    /// The mode in which an accepted plan is carried out.
    after_plan: Mode,
    /// Nothing, while there is no daemon.
    records: Option<Records>,
    editor: EditorWatch,
    flow: Flow,
    composer: Composer,
    menu: Menu,
    question: Question,
    verification: verification::Watch,
    /// Stands in for the status line until the next key.
    hint: Option<&'static str>,
    /// The prompt that this terminal sent last, until its turn has ended.
    awaited: Option<String>,
    /// For a chat of one message: how to exit if that turn is done.
    single: Option<Exit>,
    exit: Option<Exit>,
}

impl Chat<'_> {
    /// The session's id, as calls take it.
    pub fn id(&self) -> String {
        self.session.detail.info.id.clone()
    }

    async fn converse(&mut self) -> Result<Exit> {
        loop {
            if let Some(exit) = self.exit {
                return Ok(exit);
            }
            self.pose_question();
            self.draw()?;
            let stepped = self.step().await;
            self.report(stepped)?;
        }
    }

    /// Shows an error and goes on, unless the terminal is gone.
    fn report(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if !error.is::<Interrupted>() => self.flow.note(&explain(&error), theme::bad()),
            result => result?,
        }
        Ok(())
    }

    /// Waits for something to happen, and takes in all that has.
    async fn step(&mut self) -> Result<()> {
        let pause = if self.records.is_none() { Some(RETRY) } else { self.session.next_frame() };
        let record = async {
            match &mut self.records {
                Some(records) => records.next().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            // Keys first: one that was pressed before a question arrived is no answer to it.
            biased;
            input = self.composer.next(self.terminal) => {
                self.on_input(input?).await?;
                for _ in 0..BATCH {
                    let next = self.exit.is_none().then(|| self.composer.next(self.terminal).now_or_never());
                    let Some(input) = next.flatten() else { break };
                    self.on_input(input?).await?;
                }
                self.refresh_menu().await
            }
            () = self.verification.changed(self.app, &self.client, &self.session.detail.info.id) => Ok(()),
            Some(record) = record => {
                self.on_record(record).await?;
                for _ in 0..BATCH {
                    let next = self.records.as_mut().and_then(|records| records.next().now_or_never());
                    let Some(record) = next.flatten() else { break };
                    self.on_record(record).await?;
                }
                Ok(())
            }
            () = self.editor.changed() => Ok(()),
            () = async { tokio::time::sleep(pause.unwrap_or_default()).await }, if pause.is_some() => {
                self.look_for_daemon().await
            }
        }
    }

    async fn on_record(&mut self, record: Result<Record, RpcError>) -> Result<()> {
        let record = match record {
            Ok(record) => record,
            Err(error) => return self.recover(error).await,
        };
        self.session.apply(&record);
        self.flow.show(&record.event);
        match &record.event {
            Event::Compacted { .. } | Event::Rewound { .. } => self.refresh_context().await?,
            Event::ToolFinished(result) if result.status == ToolStatus::Denied => {
                self.single = self.single.map(|_| Exit::NeedsPermission);
            }
            Event::Steered { prompt } if self.awaited.as_ref() == Some(prompt) => {
                self.awaited = self.session.detail.turn.as_ref().map(|turn| turn.prompt.clone());
            }
            Event::TurnEnded(end) => self.on_turn_ended(&end.prompt, end.outcome),
            _ => {}
        }
        Ok(())
    }

    fn on_turn_ended(&mut self, prompt: &str, outcome: Outcome) {
        if outcome != Outcome::Cancelled && !self.session.is_busy() {
            self.terminal.notify("Lens has finished");
        }
        if self.awaited.take_if(|awaited| awaited == prompt).is_none() {
            return;
        }
        self.exit = self.single.map(|done| match outcome {
            Outcome::Done => done,
            Outcome::Cancelled => Exit::Cancelled,
            Outcome::Limit => Exit::Limit,
            Outcome::Interrupted | Outcome::Failed => Exit::Failed,
        });
        let was_planning = self.session.detail.turn.as_ref().is_some_and(|turn| turn.mode == Mode::Plan);
        if was_planning && outcome == Outcome::Done && self.flow.action == Action::Message {
            self.question = Question::Plan;
        }
    }
}
