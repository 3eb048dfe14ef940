//! The one path of every call: prepare, judge, ask, log, run, log.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, bail};
use futures_util::stream::{self, StreamExt, TryStreamExt};
use lens_protocol::{Approval, Approvals, Call, CallView, Decision, Event, ToolKind, ToolResult, ToolSpec, ToolStatus};

use super::record::Recording;
use super::{Context, Output, Prepared, Tool, hooks};
use crate::policy::{Effect, Verdict};
use crate::store::Grant;

const MAX_PARALLEL_CALLS: usize = 16;

/// The tools on offer in one turn.
pub struct Toolbox {
    pub tools: Vec<Arc<dyn Tool>>,
    pub context: Arc<Context>,
}

/// What the turn needs to know of a call that has ended.
pub struct Finished {
    pub kind: ToolKind,
    pub status: ToolStatus,
    /// The file or folder that it read or wrote.
    pub touched: Option<PathBuf>,
}

/// A call's standing with the gate. A call that meets a further effect on its way, such as a redirect,
/// brings that here too.
#[derive(Clone)]
pub struct Permit {
    pub context: Arc<Context>,
    pub view: CallView,
    /// What the user has already said yes to, as it was described to them.
    approved: Option<String>,
}

/// Why the gate stopped a call.
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
struct Stopped {
    status: ToolStatus,
    description: String,
    text: String,
}

impl Toolbox {
    pub fn specs(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tools.iter().filter(|tool| tool.is_listed()).map(|tool| tool.spec())
    }

    fn find(&self, name: &str) -> Option<&Arc<dyn Tool>> {
        self.tools.iter().find(|tool| tool.spec().name == name)
    }

    /// Runs calls in order, but neighbours that only read, or that delegate, together. `approved` has, for each call, the
    /// description that the user has said yes to; it may be empty. After a cancel, the rest are not begun.
    pub async fn run(&self, calls: &[Call], approved: &[String]) -> Result<Vec<Finished>> {
        let meant = |call: &Call| super::mcp::meant(call).filter(|_| self.tools.iter().any(|tool| !tool.is_listed()));
        let calls: Vec<Cow<Call>> =
            calls.iter().map(|call| meant(call).map_or(Cow::Borrowed(call), Cow::Owned)).collect();
        let kind = |index: usize| self.find(&calls[index].tool).map(|tool| tool.kind());
        let only_reads = |index: &usize| matches!(kind(*index), Some(ToolKind::Read | ToolKind::Network));
        let delegates = |index: &usize| kind(*index) == Some(ToolKind::Delegate);
        let indices: Vec<usize> = (0..calls.len()).collect();
        let batches: Vec<Vec<usize>> = indices
            .chunk_by(|a, b| (only_reads(a) && only_reads(b)) || (delegates(a) && delegates(b)))
            .map(<[usize]>::to_vec)
            .collect();
        let mut finished = Vec::new();
        for batch in batches {
            if self.context.cancel.is_cancelled() {
                break;
            }
            let running = stream::iter(batch).map(|index| self.call(&calls[index], approved.get(index).cloned()));
            finished.extend(running.buffered(MAX_PARALLEL_CALLS).try_collect::<Vec<_>>().await?);
        }
        Ok(finished)
    }

    async fn call(&self, call: &Call, approved: Option<String>) -> Result<Finished> {
        let kind = self.find(&call.tool).map(|tool| tool.kind()).unwrap_or_default();
        let view = CallView { call: call.id.clone(), tool: call.tool.clone(), kind, description: String::new() };
        let mut permit = Permit { context: self.context.clone(), view, approved };
        let (mut result, mut touched) = (ToolResult::default(), None);
        let outcome = async {
            let (prepared, verdict) = self.prepare(call).await?;
            permit.view.description = prepared.description;
            let verdict = hooks::before(&self.context, call, &prepared.effect, verdict).await?;
            if let Effect::Write(target) = &prepared.effect {
                self.context.journal.lookout().before_write(&target.resolved, &self.context.workspace)?;
                self.context.journal.warn_of_overlap(&target.resolved)?;
            }
            self.ensure_nothing_is_hidden(call, &verdict)?;
            permit.settle(verdict, &permit.view.description, prepared.diff.as_deref()).await?;
            if let Effect::Write(target) = &prepared.effect {
                // The user may have typed in the file while the question was open.
                self.context.journal.lookout().before_write(&target.resolved, &self.context.workspace)?;
            }
            let recording = Recording::begin(&self.context, &prepared.effect, &permit.view.description).await?;
            if self.context.cancel.is_cancelled() {
                return Err(permit.cancelled());
            }
            self.context.journal.append(Event::ToolStarted(permit.view.clone()))?;
            let running = (prepared.run)(permit.clone());
            // A write is never left half done, and a command reports what it printed until it was stopped.
            let mut output = match kind {
                ToolKind::Write | ToolKind::Run | ToolKind::Delegate => running.await,
                _ => self.context.cancel.run_until_cancelled(running).await.unwrap_or_else(|| Err(permit.cancelled())),
            };
            recording.finish(&self.context, output.as_mut().ok()).await?;
            let output = hooks::after(&self.context, call, &prepared.effect, output?).await?;
            if let Effect::Read(target) | Effect::Write(target) = prepared.effect {
                touched = Some(target.resolved);
            }
            result.diff = prepared.diff;
            anyhow::Ok(output)
        };
        let outcome = outcome.await;
        result.view = permit.view;
        match outcome.map_err(anyhow::Error::downcast::<Stopped>) {
            Ok(Output { text, failed, images, file, .. }) => {
                result.status = if failed { ToolStatus::Failed } else { ToolStatus::Ok };
                (result.text, result.images, result.file) = (text, images, file);
            }
            Err(Ok(stopped)) => {
                (result.status, result.view.description, result.text) =
                    (stopped.status, stopped.description, stopped.text);
            }
            Err(Err(error)) => (result.status, result.text) = (ToolStatus::Failed, format!("Error: {error:#}")),
        }
        self.bound(&mut result.text);
        let finished = Finished { kind, status: result.status, touched };
        self.context.journal.append(Event::ToolFinished(result))?;
        Ok(finished)
    }

    /// The model is never told a secret. One that it spells out may be a planted "secret", such as a command, which
    /// its mask would hide from whoever approves the call.
    fn ensure_nothing_is_hidden(&self, call: &Call, verdict: &Verdict) -> Result<()> {
        if matches!(verdict, Verdict::Ask { .. }) {
            let mut masked = call.args.clone();
            self.context.masks().mask_json(&mut masked);
            if masked != call.args {
                bail!(
                    "The call spells out a secret's value, so it cannot be shown for approval. Refer to its variable or file."
                );
            }
        }
        Ok(())
    }

    async fn prepare(&self, call: &Call) -> Result<(Prepared, Verdict)> {
        if let Some(reason) = &call.invalid {
            bail!("The call was not run: {reason}.");
        }
        let tool = self.find(&call.tool).cloned().with_context(|| {
            let names: Vec<&str> = self.specs().map(|spec| spec.name.as_str()).collect();
            format!("There is no tool named `{}`. The tools are: {}.", call.tool, names.join(", "))
        })?;
        let (context, args) = (self.context.clone(), call.args.clone());
        let judge = move || {
            context.learn_secrets();
            let prepared = tool.prepare(&args, &context)?;
            let verdict = context.policy.judge(&tool.spec().name, &prepared.effect);
            Ok((prepared, verdict))
        };
        tokio::task::spawn_blocking(judge).await?
    }

    /// Each tool cuts its own output where it makes sense. This catches the rest, such as an error that
    /// quotes its input.
    fn bound(&self, text: &mut String) {
        const ROOM_FOR_NOTES: usize = 2048;
        if text.len() > self.context.output_limit + ROOM_FOR_NOTES {
            let masked = self.context.masks().mask(text).into_owned();
            *text =
                format!("{}\n[The rest was cut.]", &masked[..masked.floor_char_boundary(self.context.output_limit)]);
        }
    }
}

impl Permit {
    /// Passes a further effect of this call through the gate. Return its error as it is.
    pub async fn require(&self, effect: &Effect, description: &str) -> Result<()> {
        self.settle(self.context.policy.judge(&self.view.tool, effect), description, None).await
    }

    async fn settle(&self, verdict: Verdict, description: &str, diff: Option<&str>) -> Result<()> {
        let context = &self.context;
        let denied = |status, why: &str| {
            anyhow!(Stopped { status, description: description.to_owned(), text: format!("Permission denied. {why}") })
        };
        let (reason, always) = match verdict {
            _ if context.cancel.is_cancelled() => return Err(self.cancelled()),
            Verdict::Allow => return Ok(()),
            Verdict::Refuse(why) => return Err(denied(ToolStatus::Denied, &why)),
            Verdict::Ask { .. } if self.is_approved(description) => return Ok(()),
            Verdict::Ask { reason, always } => (reason, always),
        };
        if context.approvals == Approvals::Deny {
            let advice =
                "Nobody can approve it now. Do not work around this: finish what you can, and say what remains.";
            return Err(denied(ToolStatus::NeedsPermission, &format!("{reason} {advice}")));
        }
        let view = CallView { description: description.to_owned(), ..self.view.clone() };
        let approval = Approval { view, reason, diff: diff.map(str::to_owned), always: always.clone() };
        let answer = context.cancel.run_until_cancelled(context.journal.ask(approval)?).await;
        let answer = answer.and_then(Result::ok).ok_or_else(|| self.cancelled())?;
        match answer.decision {
            Decision::Allow => Ok(()),
            Decision::Always => {
                context.policy.add_rules(&always);
                always.iter().try_for_each(|rule| context.store.grant(&context.workspace.repository, Grant::Rule, rule))
            }
            Decision::Deny => {
                let why = answer
                    .reason
                    .map_or("The user said no.".to_owned(), |reason| format!("The user said no: {reason}"));
                Err(denied(ToolStatus::Denied, &why))
            }
        }
    }

    /// A yes to the redirect `A → B` is a yes to `A` too.
    fn is_approved(&self, description: &str) -> bool {
        let rest = self.approved.as_ref().and_then(|approved| approved.strip_prefix(description));
        rest.is_some_and(|rest| rest.is_empty() || (self.view.kind == ToolKind::Network && rest.starts_with(" → ")))
    }

    fn cancelled(&self) -> anyhow::Error {
        self.interrupted("Cancelled: this call did not finish.".to_owned())
    }

    /// The error for a call that the end of its turn has cut short.
    pub fn interrupted(&self, text: String) -> anyhow::Error {
        anyhow!(Stopped { status: ToolStatus::Interrupted, description: self.view.description.clone(), text })
    }
}
