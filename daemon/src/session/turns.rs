//! A session's queue: starting, steering, cancelling and ending turns.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use lens_protocol::{
    Accepted, Action, CallView, Code, Event, Mode, Outcome, Reply, Stop, ToolKind, ToolResult, ToolStatus, TurnEnd,
    TurnStart,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Plan, Session, State};
use crate::agent::Halt;

const MAX_QUEUE: usize = 256;

pub(super) struct Running {
    prompt: String,
    action: Action,
    mode: Mode,
    owned: bool,
    cancel: CancellationToken,
    /// Why it was told to stop.
    halt: Option<Halt>,
}

impl Running {
    pub fn abandon(&self) {
        self.cancel.cancel();
    }
}

impl Session {
    pub(super) fn submit(self: &Arc<Self>, plan: Plan) -> Result<Accepted> {
        plan.teach(&self.secrets);
        let state = &mut *self.state.lock();
        if state.fold.queue.len() >= MAX_QUEUE && state.running.is_some() {
            bail!(Code::Conflict.error(format!("{MAX_QUEUE} prompts are waiting already. Wait, or cancel them.")));
        }
        let (id, queued) = (plan.prompt.prompt.clone(), state.running.is_some());
        // One that was held is in the log already.
        if state.fold.queue.iter().all(|waiting| waiting.prompt != id) {
            self.commit(state, Event::Prompt(plan.prompt.clone()), None)?;
        }
        let seq = state.info.last_seq;
        if let Some(limit) = plan.timeout {
            let (session, id) = (Arc::downgrade(self), id.clone());
            tokio::spawn(async move {
                tokio::time::sleep(limit).await;
                let advice = "Continue the session, or raise --timeout.";
                let halt = Halt::limit(format!("The time limit of {} s was reached. {advice}", limit.as_secs_f64()));
                session.upgrade().map(|session| session.cancel(Some(&id), &halt));
            });
        }
        state.plans.insert(id.clone(), plan);
        self.advance(state)?;
        Ok(Accepted { session: state.info.clone(), prompt: id, seq, queued })
    }

    /// Whether this prompt has waited since before a restart, which lost the world that it was to run in.
    pub fn holds(&self, prompt: &str) -> bool {
        let state = self.state.lock();
        state.fold.queue.iter().any(|waiting| waiting.prompt == prompt) && !state.plans.contains_key(prompt)
    }

    /// Whether a resume would have anything to do.
    pub fn is_resumable(&self) -> bool {
        let fold = &self.state.lock().fold;
        let unfinished = fold.last_outcome.is_some_and(|outcome| outcome != Outcome::Done);
        unfinished || !fold.needing_permission.is_empty() || !fold.queue.is_empty()
    }

    /// From the root. A resume has to run them there: elsewhere, the same words would mean other files.
    pub fn folder_of_denied_calls(&self) -> Option<PathBuf> {
        let fold = &self.state.lock().fold;
        let turn = fold.turn.as_ref().filter(|_| !fold.needing_permission.is_empty())?;
        turn.cwd.strip_prefix(&turn.root).ok().map(PathBuf::from)
    }

    /// Starts the next prompt, if no turn is running.
    pub(super) fn advance(self: &Arc<Self>, state: &mut State) -> Result<()> {
        let next = state
            .fold
            .queue
            .iter()
            .filter(|_| state.running.is_none() && !state.is_restoring)
            .find_map(|prompt| state.plans.remove(&prompt.prompt));
        let Some(mut plan) = next else { return Ok(()) };
        let (prompt, lineage) = (plan.prompt.prompt.clone(), plan.lineage.clone());
        let (action, mode, model) = (plan.prompt.action, lineage.mode, &lineage.model);
        let approved = if action == Action::Resume { state.fold.needing_permission.clone() } else { Vec::new() };
        let start = TurnStart {
            prompt: prompt.clone(),
            provider: model.endpoint.provider.clone(),
            model: model.name.clone(),
            context_window: model.window(),
            mode,
            cwd: lineage.workspace.cwd.clone(),
            root: lineage.workspace.root.clone(),
        };
        self.commit(state, Event::TurnStarted(start), None)?;
        let held = state.fold.queue.iter().filter(|waiting| !state.plans.contains_key(&waiting.prompt)).count();
        if held > 0 && action == Action::Message {
            plan.notices.push(format!(
                "Prompts held from before a restart: {held}. --resume runs them, and a cancel drops them."
            ));
        }
        plan.notices.extend(lineage.problems.iter().filter(|it| !state.fold.notices.contains(*it)).cloned());
        for text in std::mem::take(&mut plan.notices) {
            self.commit(state, Event::Notice { text }, None)?;
        }
        state.running =
            Some(Running { prompt, action, mode, owned: plan.owned, cancel: lineage.cancel.clone(), halt: None });
        let session = self.clone();
        tokio::spawn(async move {
            let own = session.clone();
            // A task of its own, so that a panic ends only the turn.
            let turn = tokio::spawn(async move { plan.into_turn(&own, approved).run().await });
            let crashed =
                |_| Err(anyhow!("The turn crashed, which is a bug in Lens. See the daemon's log, and try again."));
            if let Err(error) = session.finish(turn.await.unwrap_or_else(crashed)) {
                tracing::warn!("a turn's end could not be stored: {error:#}");
            }
        });
        Ok(())
    }

    fn finish(self: &Arc<Self>, result: Result<Option<Value>>) -> Result<()> {
        let state = &mut *self.state.lock();
        let Some(running) = state.running.take() else { return Ok(()) };
        let (outcome, error, output) = match result {
            Ok(output) => (Outcome::Done, None, output),
            Err(error) => {
                let failed = |error: anyhow::Error| Halt { outcome: Outcome::Failed, message: format!("{error:#}") };
                let halt = running.halt.unwrap_or_else(|| error.downcast().unwrap_or_else(failed));
                (halt.outcome, Some(halt.message), None)
            }
        };
        // A script that was stopped must stop editing.
        if running.owned && running.cancel.is_cancelled() {
            self.jobs.stop(Some(&running.prompt));
        }
        self.end_turn(state, TurnEnd { prompt: running.prompt, outcome, error, output })?;
        self.advance(state)
    }

    /// Closes whatever the turn left open, however it ended, so that the history is always whole.
    fn end_turn(&self, state: &mut State, end: TurnEnd) -> Result<()> {
        let blocks = state.live.unfinished_reply();
        if !blocks.is_empty() {
            self.commit(state, Event::Reply(Reply { blocks, stop: Stop::Cut, usage: None }), None)?;
        }
        let close = |open: &super::fold::OpenCall| {
            let (view, text) = match open.started.clone() {
                Some(view) => {
                    (view, "Interrupted while it ran, so its outcome is unknown. Check before you repeat it.")
                }
                None => {
                    let view =
                        CallView { call: open.call.id.clone(), tool: open.call.tool.clone(), ..CallView::default() };
                    (view, "Not run: the turn was interrupted first.")
                }
            };
            ToolResult { view, status: ToolStatus::Interrupted, text: text.to_owned(), ..ToolResult::default() }
        };
        for result in state.fold.open_calls.iter().map(close).collect::<Vec<_>>() {
            self.commit(state, Event::ToolFinished(result), None)?;
        }
        state.answers.clear();
        state.notified.clear();
        self.commit(state, Event::TurnEnded(end), None)
    }

    /// Closes what a daemon that died left open. No call is run again.
    pub(super) fn recover(&self, why: &str) -> Result<()> {
        let state = &mut *self.state.lock();
        if let Some(turn) = state.fold.turn.as_ref().filter(|_| state.fold.is_running) {
            let (prompt, error) = (turn.prompt.clone(), Some(why.to_owned()));
            let mut started = state.fold.open_calls.iter().filter_map(|open| open.started.as_ref());
            if started.any(|view| view.kind == ToolKind::Run) {
                let text = "What the interrupted command had changed is not recorded, so undo leaves it.".to_owned();
                self.commit(state, Event::Notice { text }, None)?;
            }
            self.end_turn(state, TurnEnd { prompt, outcome: Outcome::Interrupted, error, output: None })?;
        }
        let how = "stopped with the daemon";
        state
            .fold
            .jobs
            .clone()
            .into_iter()
            .try_for_each(|job| self.commit(state, Event::JobEnded { job, how: how.into() }, None))
    }

    /// A prompt in a narrower mode waits for a turn of its own: it must not borrow this one's rights.
    pub(super) fn steer(&self, state: &mut State) -> Result<bool> {
        let Some(running) = &state.running else { return Ok(false) };
        let joins = |waiting: &&lens_protocol::Prompt| match state.plans.get(&waiting.prompt) {
            Some(plan) => plan.steer && waiting.action == Action::Message && waiting.mode >= running.mode,
            None => running.action == Action::Resume && waiting.action == Action::Message,
        };
        let steers: Vec<String> = state.fold.queue.iter().filter(joins).map(|waiting| waiting.prompt.clone()).collect();
        for prompt in &steers {
            state.plans.remove(prompt);
            self.commit(state, Event::Steered { prompt: prompt.clone() }, None)?;
        }
        Ok(!steers.is_empty())
    }

    /// Cancels one prompt, or all. Returns those that it found.
    pub fn cancel(&self, prompt: Option<&str>, halt: &Halt) -> Result<Vec<String>> {
        let state = &mut *self.state.lock();
        let is_meant = |id: &String| prompt.is_none_or(|prompt| prompt == id);
        let mut cancelled: Vec<String> =
            state.fold.queue.iter().map(|waiting| waiting.prompt.clone()).filter(is_meant).collect();
        for prompt in cancelled.iter().cloned() {
            state.plans.remove(&prompt);
            let end = TurnEnd { prompt, outcome: halt.outcome, error: Some(halt.message.clone()), output: None };
            self.commit(state, Event::TurnEnded(end), None)?;
        }
        if let Some(running) = state.running.as_mut().filter(|running| is_meant(&running.prompt)) {
            running.halt.get_or_insert_with(|| halt.clone());
            running.cancel.cancel();
            cancelled.insert(0, running.prompt.clone());
        }
        Ok(cancelled)
    }

    /// Stops the turn and the jobs for a daemon that is stopping, and waits for them. The queue is kept.
    pub(super) async fn wind_down(&self, why: &str) {
        let mut stored = self.stored.subscribe();
        {
            let mut state = self.state.lock();
            state.plans.clear();
            if let Some(running) = &mut state.running {
                running.halt.get_or_insert(Halt { outcome: Outcome::Interrupted, message: why.to_owned() });
                running.cancel.cancel();
            }
        }
        while self.is_busy() {
            self.jobs.stop(None);
            stored.changed().await.ok();
        }
    }
}
