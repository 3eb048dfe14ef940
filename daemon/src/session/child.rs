//! Child sessions. A child has a log of its own, but its questions, changes and cost are its parent's turn's.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, bail, ensure};
use futures_util::future::BoxFuture;
use lens_protocol::{
    Answer, Approval, Approvals, Call, Decision, DelegationEnd, DeltaKind, Event, FileState, Outcome, PromptOptions,
    ToolKind, Unapproved, Usage, World,
};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Lineage, Plan, Session};
use crate::agent::Limits;
use crate::config::hooks::Moment;
use crate::store::NewSession;
use crate::tool::{Context, Delegator, Journal, Output, Permit};

/// What a turn needs in order to have children.
pub(super) struct Children {
    pub session: Arc<Session>,
    pub lineage: Arc<Lineage>,
    pub limits: Limits,
}

/// A child's tie to the turn that made it. It lasts for the child's first turn.
pub(super) struct Parent {
    pub session: Arc<Session>,
    pub context: Arc<Context>,
    /// The `delegate` call.
    call: String,
}

impl Delegator for Children {
    fn run(&self, prompt: String, permit: Permit) -> BoxFuture<'_, Result<Output>> {
        Box::pin(async move {
            let plan = self.plan(prompt, permit.context.approvals).await?;
            let (session, context, call) = (self.session.clone(), permit.context.clone(), permit.view.call.clone());
            let parent = Arc::new(Parent { session, context, call });
            let tie = Tie { child: parent.create_child()?, cancel: plan.lineage.cancel.clone() };
            parent.see_through(&tie.child, plan, permit).await
        })
    }
}

impl Children {
    async fn plan(&self, prompt: String, approvals: Approvals) -> Result<Plan> {
        let mut lineage = (*self.lineage).clone();
        // One level is enough to work in parallel, and more could multiply without end.
        lineage.tools.retain(|tool| tool.kind() != ToolKind::Delegate);
        let options = PromptOptions { mode: lineage.mode, ..PromptOptions::default() };
        let place = (lineage.workspace.clone(), World::clone(&lineage.world));
        let mut plan = Plan::make(&self.session.services, prompt, place, options, Some(&lineage)).await?;
        (plan.approvals, plan.limits, plan.ends_with) = (approvals, self.limits.clone(), Some(Moment::SubagentStop));
        plan.prompt.parent = Some(self.session.info().id);
        Ok(plan)
    }
}

/// However the call ends, the child stops and is on its own again.
struct Tie {
    child: Arc<Session>,
    cancel: CancellationToken,
}

impl Drop for Tie {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.child.parent.lock().take();
    }
}

impl Parent {
    async fn see_through(&self, child: &Arc<Session>, plan: Plan, permit: Permit) -> Result<Output> {
        let prompt = plan.prompt.prompt.clone();
        let (session, mut stored) = (child.info().id, child.stored.subscribe());
        child.submit(plan)?;
        self.session.append(Event::Delegated { call: self.call.clone(), session: session.clone() })?;
        let is_running = || {
            let state = child.state.lock();
            state.closed.is_none() && state.fold.last_outcome.is_none()
        };
        while is_running() {
            stored.changed().await?;
        }
        // The parent could neither see nor stop them.
        child.jobs.stop(Some(&prompt));
        self.withdraw_questions();
        let (usage, denied, last_seq) = {
            let fold = &child.state.lock().fold;
            (
                Some(fold.usage).filter(|usage| *usage != Usage::default()),
                fold.needing_permission.clone(),
                fold.last_idle_seq,
            )
        };
        let unapproved: Vec<Unapproved> = denied.into_iter().map(|denied| self.unapproved(child, denied)).collect();
        let end = DelegationEnd { call: self.call.clone(), session: session.clone(), usage, unapproved };
        self.session.append(Event::DelegationEnded(end))?;
        if self.context.cancel.is_cancelled() {
            return Err(permit.interrupted(format!("Cancelled while session {session} worked on it.")));
        }
        last_word(child, last_seq)
    }

    fn create_child(self: &Arc<Self>) -> Result<Arc<Session>> {
        let (services, workspace) = (&self.session.services, self.session.info().workspace);
        let row = services.store.create_session(NewSession { id: None, workspace: &workspace, chat: false })?;
        let (secrets, parent) = (self.session.secrets.clone(), Some(self.clone()).into());
        let child = Arc::new(Session { secrets, parent, ..Session::load(services.clone(), row)? });
        services.loaded.lock().insert(child.key, (child.clone(), Instant::now()));
        Ok(child)
    }

    /// With the file as the child knew it, so that a resume in the parent overwrites nothing newer.
    fn unapproved(&self, child: &Session, (call, description): (Call, String)) -> Unapproved {
        let path = call.args["path"].as_str().and_then(|path| self.context.target(path).ok()).map(|it| it.resolved);
        let file = path.and_then(|path| Some(FileState { digest: Some(child.digest_seen(&path)?), path }));
        Unapproved { call, description, file }
    }

    /// A change is logged by the parent alone, so that there is one undo of it.
    pub fn log(&self, child: &Session, event: Event) -> Result<()> {
        match &event {
            Event::Changed(_) => return self.session.append(event),
            Event::ToolStarted(view) => {
                let masked = self.context.masks().mask(&view.description).into_owned();
                let description: String = masked.chars().take_while(|c| *c != '\n').take(200).collect();
                self.session.stream(&self.call, DeltaKind::Output, &format!("{} {description}\n", view.tool));
            }
            _ => {}
        }
        child.commit(&mut child.state.lock(), event, None)
    }

    /// The parent alone holds the question, so that the first answer there is the only one.
    pub fn ask(&self, child: &Session, mut approval: Approval) -> Result<oneshot::Receiver<Answer>> {
        let (parent, view) = (self.session.info().id, &mut approval.view);
        child.append(Event::Notice {
            text: format!("A call of {} waits for an answer in session {parent}.", view.tool),
        })?;
        view.call = format!("{}/{}", self.call, view.call);
        approval.reason = format!("A delegated task asks. {}", approval.reason);
        self.session.ask(approval)
    }

    fn withdraw_questions(&self) {
        let (prefix, answer) = (
            format!("{}/", self.call),
            Answer { decision: Decision::Deny, reason: Some("The task ended first.".into()) },
        );
        for approval in self.session.detail().approvals.iter().filter(|it| it.view.call.starts_with(&prefix)) {
            self.session.answer(Some(&approval.view.call), answer.clone()).ok();
        }
    }
}

/// The final reply of the turn that ended at `end`, or why there is none.
fn last_word(child: &Session, end: u64) -> Result<Output> {
    let (store, id) = (&child.services.store, child.info().id);
    let read = |seq: u64| serde_json::from_str(&store.events(child.key, seq - 1, seq).ok()?.pop()?.json).ok();
    let mut events = (1..=end).rev().map_while(read);
    let Some(Event::TurnEnded(ended)) = events.next() else { bail!("Session {id} was closed before it finished.") };
    ensure!(ended.outcome == Outcome::Done, "Session {id} did not finish: {}", ended.error.unwrap_or_default());
    let reply = events.find_map(|event| if let Event::Reply(reply) = event { Some(reply.text()) } else { None });
    Ok(reply.with_context(|| format!("Session {id} gave no reply."))?.into())
}

impl Session {
    pub(super) fn parent(&self) -> Option<Arc<Parent>> {
        self.parent.lock().clone()
    }
}
