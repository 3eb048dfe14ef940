//! One session that the editor has open. It follows the log, so the editor sees other clients' turns too.

use std::collections::HashMap;

use agent_client_protocol::Error;
use agent_client_protocol::v1::{Responder, schema as acp};
use anyhow::{Context as _, Result, anyhow};
use lens_protocol::client::{self, Client, Feed, RpcError, explain};
use lens_protocol::{
    Answer, CustomCommand, Event, ExtensionApiClient, Mode, Outcome, PromptOptions, Record, SessionApiClient,
    SessionInfo, Stop, TurnEnd,
};
use tokio::sync::mpsc;

use super::permission::Questions;
use super::updates::Updates;
use super::{Editor, failure, input};
use crate::output::tell;
use crate::{App, prompt};

pub enum Order {
    Prompt(Vec<acp::ContentBlock>, Box<Responder<acp::PromptResponse>>),
    Mode(Mode),
    Cancel,
}

pub struct Thread {
    app: App,
    editor: Editor,
    session: SessionInfo,
    options: PromptOptions,
    /// None after the daemon has gone: an editor that is merely open does not start it again.
    client: Option<Client>,
    feed: Feed,
    updates: Updates,
    questions: Questions,
    /// The editor's prompts that have not ended, by id.
    prompts: HashMap<String, Responder<acp::PromptResponse>>,
    last_stop: Stop,
}

impl Thread {
    pub fn new(app: App, client: Client, session: SessionInfo, options: PromptOptions, editor: Editor) -> Self {
        Self {
            feed: Feed::new(&session, 0, true),
            updates: Updates::default(),
            questions: Questions::default(),
            prompts: HashMap::new(),
            last_stop: Stop::Done,
            client: Some(client),
            app,
            editor,
            session,
            options,
        }
    }

    pub fn id(&self) -> acp::SessionId {
        self.session.id.clone().into()
    }

    /// Shows the editor all that was stored when the session was opened.
    pub async fn replay(&mut self) -> Result<()> {
        let mut shown = 0;
        while shown < self.session.last_seq {
            let record = next_record(&mut self.feed, self.client.as_ref()).await?;
            shown = record.seq.unwrap_or(shown);
            self.show(&record.event)?;
        }
        Ok(())
    }

    /// It fails only if the editor cannot be reached.
    pub async fn run(mut self, mut orders: mpsc::UnboundedReceiver<Order>) -> Result<(), Error> {
        self.offer_commands().await.unwrap_or_else(complain);
        loop {
            self.questions.ask(&self.editor, &self.id());
            let done = tokio::select! {
                order = orders.recv() => match order {
                    Some(order) => self.obey(order).await,
                    None => return self.give_up(anyhow!("The session has been loaded again.")),
                },
                (call, answer) = self.questions.next_answer() => self.answer(call, answer).await,
                record = next_record(&mut self.feed, self.client.as_ref()) => match record {
                    Ok(record) => self.show(&record.event).map_err(Into::into),
                    Err(error) => self.recover(error).await.or_else(|error| Ok(self.give_up(error)?)),
                },
            };
            done.unwrap_or_else(complain);
        }
    }

    /// The daemon expands them, so the editor has only to send one as text.
    async fn offer_commands(&mut self) -> Result<()> {
        let describe = |command: CustomCommand| {
            let hint = command.hint.map(acp::UnstructuredCommandInput::new);
            acp::AvailableCommand::new(command.name, command.description)
                .input(hint.map(acp::AvailableCommandInput::Unstructured))
        };
        let commands = self.connected()?.custom_commands(self.app.world()).await?.commands;
        let update = acp::AvailableCommandsUpdate::new(commands.into_iter().map(describe).collect());
        Ok(self.send(acp::SessionUpdate::AvailableCommandsUpdate(update))?)
    }

    async fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Mode(mode) => self.options.mode = mode,
            Order::Prompt(blocks, to) => match self.submit(blocks).await {
                Ok(prompt) => drop(self.prompts.insert(prompt, *to)),
                Err(error) => to.respond_with_error(failure(error))?,
            },
            Order::Cancel => {
                // A prompt that waits behind a terminal's turn is cancelled alone.
                let own: Vec<Option<String>> = self.prompts.keys().cloned().map(Some).collect();
                let (client, SessionInfo { id, workspace, .. }) = (self.connected()?, &self.session);
                for prompt in if own.is_empty() { vec![None] } else { own } {
                    client.cancel(id.clone(), Some(workspace.clone()), prompt).await?;
                }
            }
        }
        Ok(())
    }

    async fn submit(&mut self, blocks: Vec<acp::ContentBlock>) -> Result<String> {
        let (text, files) = input::read(blocks)?;
        let options = PromptOptions { files, ..self.options.clone() };
        let (client, accepted) = prompt::submit(&self.app, Some(self.session.id.clone()), text, options).await?;
        self.client.get_or_insert(client);
        if accepted.queued {
            self.send(Updates::aside("The session is busy. Waiting for its turn to end."))?;
        }
        Ok(accepted.prompt)
    }

    async fn answer(&mut self, call: String, answer: Option<Answer>) -> Result<()> {
        let Some(answer) = answer else { return Ok(()) };
        let (id, workspace) = (self.session.id.clone(), Some(self.session.workspace.clone()));
        Ok(self.connected()?.answer(id, workspace, Some(call), answer).await.map(drop)?)
    }

    fn show(&mut self, event: &Event) -> Result<(), Error> {
        // The editor has shown its own prompts already.
        if !matches!(event, Event::Prompt(prompt) if self.prompts.contains_key(&prompt.prompt)) {
            self.updates.of(event).into_iter().try_for_each(|update| self.send(update))?;
        }
        match event {
            Event::TurnStarted(_) => self.last_stop = Stop::Done,
            Event::Reply(reply) => self.last_stop = reply.stop,
            Event::ApprovalRequested(approval) => self.questions.add(approval, self.updates.approval(approval)),
            Event::ApprovalAnswered { call, .. } => self.questions.withdraw(call),
            Event::ToolFinished(result) => self.questions.withdraw(&result.view.call),
            Event::TurnEnded(end) => {
                if let Some(to) = self.prompts.remove(&end.prompt) {
                    to.respond_with_result(stop_reason(end, self.last_stop).map(acp::PromptResponse::new))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn send(&self, update: acp::SessionUpdate) -> Result<(), Error> {
        self.editor.send_notification(acp::SessionNotification::new(self.id(), update))
    }

    fn connected(&self) -> Result<&Client> {
        self.client.as_ref().context("The daemon is not running.")
    }

    /// The next daemon closes the turn that was cut off, and holds the prompts that waited. Those are
    /// cancelled, or the editor would wait with them.
    async fn recover(&mut self, error: RpcError) -> Result<()> {
        self.client = None;
        if !client::is_gone(&error) || self.prompts.is_empty() {
            return Err(error.into());
        }
        let client = self.app.connect().await?;
        let (id, workspace) = (&self.session.id, Some(self.session.workspace.clone()));
        let session = client.get(id.clone(), workspace.clone()).await?;
        for waiting in session.queue {
            if self.prompts.contains_key(&waiting.prompt) {
                client.cancel(id.clone(), workspace.clone(), Some(waiting.prompt)).await?;
            }
        }
        self.client = Some(client);
        Ok(())
    }

    fn give_up(&mut self, why: anyhow::Error) -> Result<(), Error> {
        let why = failure(why);
        self.prompts.drain().try_for_each(|(_, to)| to.respond_with_error(why.clone()))
    }
}

/// Editors keep an agent's stderr as its log.
fn complain(error: anyhow::Error) {
    tell(&format!("lens: {}", explain(&error)));
}

async fn next_record(feed: &mut Feed, client: Option<&Client>) -> Result<Record, RpcError> {
    match client {
        Some(client) => feed.next(client).await,
        None => std::future::pending().await,
    }
}

fn stop_reason(end: &TurnEnd, last_stop: Stop) -> Result<acp::StopReason, Error> {
    match (end.outcome, last_stop) {
        (Outcome::Cancelled, _) => Ok(acp::StopReason::Cancelled),
        (Outcome::Limit, _) => Ok(acp::StopReason::MaxTurnRequests),
        (Outcome::Done | Outcome::Failed, Stop::Refusal) => Ok(acp::StopReason::Refusal),
        (Outcome::Done, Stop::Length) => Ok(acp::StopReason::MaxTokens),
        (Outcome::Done, _) => Ok(acp::StopReason::EndTurn),
        _ => Err(failure(anyhow!(end.error.clone().unwrap_or_default()))),
    }
}
