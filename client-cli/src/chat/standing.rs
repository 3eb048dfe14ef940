//! A session's present state, kept current by its events.

use std::time::Duration;

use lens_protocol::{Event, Record, SessionDetail, SessionState};

const FRAME: Duration = Duration::from_millis(125);

pub struct Standing {
    pub detail: SessionDetail,
    /// This one included.
    pub clients: usize,
    /// When the running turn began, or else was first seen, in milliseconds since 1970.
    since: i64,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Standing {
    pub fn new(detail: SessionDetail) -> Self {
        Self { detail, clients: 1, since: now() }
    }

    pub fn is_running(&self) -> bool {
        self.detail.info.state != SessionState::Idle
    }

    pub fn is_busy(&self) -> bool {
        self.is_running() || !self.detail.queue.is_empty()
    }

    pub fn elapsed(&self) -> Duration {
        Duration::from_millis((now() - self.since).max(0) as u64)
    }

    /// How long until the screen has to change by itself. Only a turn at work moves.
    pub fn next_frame(&self) -> Option<Duration> {
        (self.is_running() && self.detail.approvals.is_empty()).then_some(FRAME)
    }

    pub fn frame(&self) -> usize {
        self.elapsed().div_duration_f32(FRAME) as usize
    }

    pub fn apply(&mut self, record: &Record) {
        let detail = &mut self.detail;
        detail.info.last_seq = record.seq.unwrap_or(detail.info.last_seq);
        if let Some(usage) = record.event.usage() {
            detail.usage += usage;
            if !matches!(record.event, Event::DelegationEnded(_)) {
                detail.context_tokens = usage.input_tokens + usage.output_tokens;
            }
        }
        match &record.event {
            Event::Clients { count } => self.clients = *count,
            Event::Prompt(prompt) => detail.queue.push(prompt.clone()),
            Event::Steered { prompt } => detail.queue.retain(|waiting| waiting.prompt != *prompt),
            Event::TurnStarted(turn) => {
                detail.queue.retain(|waiting| waiting.prompt != turn.prompt);
                (detail.turn, detail.info.state, self.since) = (Some(turn.clone()), SessionState::Running, now());
            }
            Event::TurnEnded(end) if detail.turn.as_ref().is_some_and(|turn| turn.prompt == end.prompt) => {
                detail.info.state = SessionState::Idle;
            }
            Event::TurnEnded(end) => detail.queue.retain(|waiting| waiting.prompt != end.prompt),
            Event::ApprovalRequested(approval) => detail.approvals.push(approval.clone()),
            Event::ApprovalAnswered { call, .. } => detail.approvals.retain(|approval| approval.view.call != *call),
            Event::ToolFinished(result) => detail.approvals.retain(|approval| approval.view.call != result.view.call),
            Event::JobStarted(job) => detail.jobs.push(job.clone()),
            Event::JobEnded { job, .. } => detail.jobs.retain(|running| running.id != job.id),
            Event::WorktreeOpened(worktree) => detail.worktree = Some(worktree.clone()),
            Event::WorktreeClosed => detail.worktree = None,
            _ => {}
        }
    }
}
