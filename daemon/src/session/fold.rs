//! Everything about a session that follows from its log.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use lens_protocol::{
    Action, Approval, Call, CallView, Event, Job, Outcome, Prompt, SessionState, ToolStatus, TurnStart, Usage,
};

use super::changes::Changes;
use crate::agent::{History, Private};
use crate::store::{SessionKey, Standing, Store};

#[derive(Default)]
pub struct Fold {
    pub history: History,
    pub changes: Changes,
    /// The stretches of the log that rewinds took out of the conversation. `history` is right only once it
    /// has been folded again without them.
    pub rewound: Vec<Range<u64>>,
    pub queue: Vec<Prompt>,
    /// The running turn, else the last.
    pub turn: Option<TurnStart>,
    pub is_running: bool,
    pub open_calls: Vec<OpenCall>,
    pub approvals: Vec<Approval>,
    /// The calls that the last turn needed permission for, each as it was described.
    pub needing_permission: Vec<(Call, String)>,
    pub last_outcome: Option<Outcome>,
    /// Where the last turn ended.
    pub last_idle_seq: u64,
    pub jobs: Vec<Job>,
    pub last_job: u32,
    pub usage: Usage,
    /// What the user has been told.
    pub notices: HashSet<String>,
}

pub struct OpenCall {
    pub call: Call,
    /// Set once it has begun to run.
    pub started: Option<CallView>,
}

impl Fold {
    /// Folds the events up to `until`, but for those in `dropped`. It may block.
    pub fn of_log(store: &Store, key: SessionKey, until: u64, dropped: &[Range<u64>]) -> Result<Self> {
        let (mut fold, mut last) = (Self::default(), 0);
        for stored in store.replay(key, 0, until) {
            let stored = stored?;
            last = stored.seq;
            // One damaged event must not cost the session. The history is valid whichever is missing.
            match serde_json::from_str::<Event>(&stored.json) {
                // A prompt may have waited out the stretch, to start after it.
                Ok(event) if !matches!(event, Event::Prompt(_)) && dropped.iter().any(|seqs| seqs.contains(&last)) => {}
                Ok(event) => fold.apply(last, event, stored.private.and_then(|json| serde_json::from_str(&json).ok())),
                Err(error) => tracing::error!(session = key, stored.seq, %error, "skipping an unreadable event"),
            }
        }
        ensure!(last == until, "The session was deleted.");
        Ok(fold)
    }

    pub fn standing(&self) -> Standing {
        let state = match (self.is_running, self.approvals.is_empty()) {
            (false, _) => SessionState::Idle,
            (true, true) => SessionState::Running,
            (true, false) => SessionState::Waiting,
        };
        Standing { state, open: self.is_running || !self.jobs.is_empty() }
    }

    fn dequeue(&mut self, id: &str) -> Option<Prompt> {
        self.queue.iter().position(|prompt| prompt.prompt == id).map(|index| self.queue.remove(index))
    }

    pub fn apply(&mut self, seq: u64, event: Event, private: Option<Private>) {
        if let Some(usage) = event.usage() {
            self.usage += usage;
        }
        match &event {
            Event::Prompt(prompt) => self.queue.push(prompt.clone()),
            Event::TurnStarted(turn) => {
                if let Some(prompt) = self.dequeue(&turn.prompt) {
                    if matches!(prompt.action, Action::Message | Action::Resume) {
                        self.needing_permission.clear();
                    }
                    self.changes.begin_turn(seq, &prompt.text);
                    self.history.add_prompt(prompt, false);
                }
                (self.turn, self.is_running) = (Some(turn.clone()), true);
            }
            Event::Steered { prompt } => {
                self.dequeue(prompt).into_iter().for_each(|prompt| self.history.add_prompt(prompt, true))
            }
            Event::Reply(reply) => {
                self.open_calls.extend(reply.calls().map(|call| OpenCall { call: call.clone(), started: None }));
            }
            Event::ApprovalRequested(approval) => self.approvals.push(approval.clone()),
            Event::ApprovalAnswered { call, .. } => self.approvals.retain(|approval| approval.view.call != *call),
            Event::ToolStarted(view) => {
                let open = self.open_calls.iter_mut().find(|open| open.call.id == view.call);
                open.into_iter().for_each(|open| open.started = Some(view.clone()));
            }
            Event::ToolFinished(result) => {
                // A delegated task asks as `CALL/ITS_CALL`.
                self.approvals.retain(|approval| approval.view.call.split('/').next() != Some(&result.view.call));
                let open = self.open_calls.extract_if(.., |open| open.call.id == result.view.call).next();
                if result.status == ToolStatus::NeedsPermission {
                    // The one call that is in no reply is Lens's own run of the checks.
                    let denied = open.map_or_else(crate::tool::verify::own_call, |open| open.call);
                    // A model that tried twice meant it once.
                    if !self
                        .needing_permission
                        .iter()
                        .any(|(call, _)| call.tool == denied.tool && call.args == denied.args)
                    {
                        self.needing_permission.push((denied, result.view.description.clone()));
                    }
                }
            }
            Event::DelegationEnded(end) => {
                self.needing_permission
                    .extend(end.unapproved.iter().map(|it| (it.call.clone(), it.description.clone())));
            }
            Event::Notice { text } => _ = self.notices.insert(text.clone()),
            Event::Rewound { turn } => {
                self.rewound.extend(self.changes.turns.get(*turn as usize - 1).map(|mark| mark.seq..seq));
                (self.needing_permission, self.last_outcome) = (Vec::new(), None);
            }
            Event::JobStarted(job) => {
                self.last_job = job.id;
                self.jobs.push(job.clone());
            }
            Event::JobEnded { job, .. } => self.jobs.retain(|running| running.id != job.id),
            Event::TurnEnded(end) => {
                // A prompt that never started leaves no trace in the history.
                if self.dequeue(&end.prompt).is_some() {
                    return;
                }
                (self.is_running, self.last_outcome, self.last_idle_seq) = (false, Some(end.outcome), seq);
            }
            _ => {}
        }
        self.changes.apply(seq, &event).into_iter().for_each(|news| self.history.add_news(news));
        self.history.apply(event, private);
    }
}
