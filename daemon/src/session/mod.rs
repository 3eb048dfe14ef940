//! Sessions. Each has one writer of its log, which assigns `seq`, commits, and only then publishes.

mod changes;
mod child;
mod command;
mod custom;
mod diff;
mod feed;
mod fold;
mod journal;
mod lineage;
mod plan;
mod prompt;
mod registry;
mod services;
mod turns;
mod undo;
mod worktree;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use lens_protocol::{Answer, Approval, Code, Decision, Event, Home, Record, SessionDetail, SessionInfo};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

pub use self::feed::Feed;
use self::feed::Live;
use self::fold::Fold;
pub use self::lineage::Lineage;
pub use self::plan::Plan;
pub use self::registry::{Sessions, Wanted};
pub use self::services::Services;
use self::turns::Running;
pub use self::worktree::base_commit;
use crate::agent::Private;
use crate::editor::Lookout;
use crate::store::{NewEvent, SessionKey, SessionRow};
use crate::tool::Jobs;
use crate::workspace::ledger::content_ids;
use crate::workspace::secrets::Secrets;

const MAX_TITLE_CHARS: usize = 60;

/// The actor is whoever holds `state`: nothing waits while it is held, so a lock does a mailbox's job
/// without a switch of threads at each event.
pub struct Session {
    pub key: SessionKey,
    services: Services,
    cache_key: String,
    state: Mutex<State>,
    /// Signalled after each commit, and after each change to what is live.
    stored: watch::Sender<()>,
    streamed: watch::Sender<()>,
    /// Held throughout an undo or the like, which waits for the disk.
    restoring: Mutex<()>,
    secrets: Arc<Secrets>,
    jobs: Jobs,
    lookout: Lookout,
    /// While it works on a delegated task.
    parent: Mutex<Option<Arc<child::Parent>>>,
}

struct State {
    info: SessionInfo,
    fold: Fold,
    live: Live,
    /// What is never stored of each waiting prompt. A prompt with none is held from before a restart.
    plans: HashMap<String, Plan>,
    running: Option<Running>,
    /// Files are being put back, so the next turn has to wait.
    is_restoring: bool,
    /// What the running turn has told the user already.
    notified: HashSet<String>,
    answers: HashMap<String, oneshot::Sender<Answer>>,
    /// Why this copy of the session takes no more events: it was deleted, or a commit failed.
    closed: Option<String>,
}

impl Session {
    /// Folds the stored events. It may block.
    fn load(services: Services, row: SessionRow) -> Result<Self> {
        let SessionRow { key, info, .. } = row;
        let mut fold = Fold::of_log(&services.store, key, info.last_seq, &[])?;
        if !fold.rewound.is_empty() {
            fold.history = Fold::of_log(&services.store, key, info.last_seq, &fold.rewound)?.history;
        }
        Ok(Self {
            key,
            cache_key: lens_protocol::digest(format!("{}\0{}", info.workspace.display(), info.id).as_bytes())[..32]
                .to_owned(),
            lookout: Lookout::new(services.editors.clone(), key, info.workspace.clone()),
            services,
            stored: watch::Sender::new(()),
            streamed: watch::Sender::new(()),
            restoring: Mutex::new(()),
            secrets: Arc::default(),
            parent: Mutex::default(),
            jobs: Jobs::after(fold.last_job),
            state: Mutex::new(State {
                info,
                fold,
                live: Live::default(),
                plans: HashMap::new(),
                running: None,
                is_restoring: false,
                notified: HashSet::new(),
                answers: HashMap::new(),
                closed: None,
            }),
        })
    }

    /// The one way in for every event, and so the one place where secrets are masked.
    fn commit(&self, state: &mut State, event: Event, private: Option<Private>) -> Result<()> {
        if let Some(why) = &state.closed {
            bail!("{why}");
        }
        let (seq, time) = (state.info.last_seq + 1, jiff::Timestamp::now().as_millisecond());
        let mut record = Record { seq: Some(seq), time: Some(time), event };
        let mut json = serde_json::to_string(&record)?;
        let masks = self.secrets.known();
        if masks.may_be_in_json(&json) {
            let mut value = serde_json::to_value(&record)?;
            masks.mask_json(&mut value);
            (json, record) = (value.to_string(), serde_json::from_value(value)?);
        }
        let event = record.event;
        let prompt =
            if let Event::Prompt(prompt) = &event { Some((prompt.prompt.clone(), title(&prompt.text))) } else { None };
        // A child has had its own spending counted.
        let usage = event.usage().filter(|_| !matches!(event, Event::DelegationEnded(_)));
        let private_json = private.as_ref().map(serde_json::to_string).transpose()?;
        let contents: Option<Vec<String>> = match &event {
            Event::Changed(recorded) => Some(content_ids(&recorded.changes).map(str::to_owned).collect()),
            Event::Reverting(reversal) => Some(content_ids(&reversal.steps).map(str::to_owned).collect()),
            Event::WorktreeOpened(_) => Some(Vec::new()),
            _ => None,
        };
        let (before, asked) = (state.fold.standing(), state.fold.approvals.len());
        state.live.finish(&event);
        state.fold.apply(seq, event, private);
        let standing = Some(state.fold.standing()).filter(|standing| *standing != before || prompt.is_some());
        let model = state.fold.turn.as_ref().map(|turn| format!("{}/{}", turn.provider, turn.model));
        let stored = self.services.store.append(NewEvent {
            session: self.key,
            seq,
            time,
            json: &json,
            private: private_json.as_deref(),
            prompt: prompt.as_ref().map(|(id, _)| id.as_str()),
            title: prompt.as_ref().map(|(_, title)| title.as_str()),
            standing: standing.as_ref(),
            spent: model.as_deref().zip(usage),
            contents: contents.as_deref(),
        });
        if let Err(error) = stored {
            // The fold is ahead of the log now. The session is loaded afresh when it is next wanted.
            tracing::error!(session = state.info.id, "{error:#}");
            self.close(state, format!("{error:#}"));
            return Err(error);
        }
        (state.info.last_seq, state.info.updated, state.info.state) = (seq, time, state.fold.standing().state);
        if let Some((_, title)) = prompt.filter(|_| state.info.title.is_empty()) {
            state.info.title = title;
        }
        if standing.is_some() || state.fold.approvals.len() != asked {
            self.services.overview.send_replace(());
        }
        self.stored.send_replace(());
        Ok(())
    }

    fn close(&self, state: &mut State, why: String) {
        state.closed.get_or_insert(why);
        state.running.iter().for_each(Running::abandon);
        state.plans.clear();
        self.jobs.stop(None);
        self.stored.send_replace(());
    }

    pub fn info(&self) -> SessionInfo {
        self.state.lock().info.clone()
    }

    pub fn detail(&self) -> SessionDetail {
        let state = self.state.lock();
        let fold = &state.fold;
        SessionDetail {
            info: state.info.clone(),
            turn: fold.turn.clone(),
            approvals: fold.approvals.clone(),
            queue: fold.queue.clone(),
            jobs: fold.jobs.clone(),
            worktree: fold.changes.worktree.clone(),
            usage: fold.usage,
            context_tokens: fold.history.tokens(),
        }
    }

    pub fn is_busy(&self) -> bool {
        let state = self.state.lock();
        state.closed.is_none() && state.fold.standing().open
    }

    /// Answers the approval for `call`, or the only one that is pending.
    pub fn answer(&self, call: Option<&str>, answer: Answer) -> Result<Approval> {
        let state = &mut *self.state.lock();
        let pending: Vec<&Approval> =
            state.fold.approvals.iter().filter(|approval| call.is_none_or(|call| approval.view.call == call)).collect();
        let approval = match pending[..] {
            [approval] => approval.clone(),
            [] => bail!(Code::Conflict.error("No such approval is pending. It may have been answered already.")),
            _ => {
                let calls =
                    pending.iter().map(|approval| format!("{} ({})", approval.view.call, approval.view.description));
                let calls = calls.collect::<Vec<_>>().join(", ");
                bail!(Code::Conflict.error(format!("Several approvals are pending: {calls}. Name one with --call.")))
            }
        };
        if answer.decision == Decision::Always && approval.always.is_empty() {
            bail!(Code::Invalid.error("No rule can cover this call. Allow it once instead."));
        }
        let call = approval.view.call.clone();
        self.commit(state, Event::ApprovalAnswered { call: call.clone(), answer: answer.clone() }, None)?;
        state.answers.remove(&call).map(|waiting| waiting.send(answer));
        Ok(approval)
    }

    pub fn rename(&self, name: &str) -> Result<SessionInfo> {
        let name = self.secrets.known().mask(name).split_whitespace().collect::<Vec<_>>().join(" ");
        if name.is_empty() || name.chars().count() > 200 {
            bail!(Code::Invalid.error("A title has 1 to 200 characters."));
        }
        let mut state = self.state.lock();
        self.services.store.set_title(self.key, &name)?;
        state.info.title = name;
        self.services.overview.send_replace(());
        Ok(state.info.clone())
    }
}

/// The first words of a prompt.
fn title(text: &str) -> String {
    let mut title = String::new();
    for word in text.split_whitespace() {
        title.extend([if title.is_empty() { "" } else { " " }, &word[..word.floor_char_boundary(4 * MAX_TITLE_CHARS)]]);
        if title.chars().count() > MAX_TITLE_CHARS {
            return title.chars().take(MAX_TITLE_CHARS - 1).chain(['…']).collect();
        }
    }
    title
}

/// Where a session's output files and clones are.
fn folder(home: &Home, key: SessionKey) -> PathBuf {
    home.path().join("sessions").join(key.to_string())
}
