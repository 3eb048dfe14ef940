//! Getting one reply: retrying, and mending a history that the provider will not take.

use anyhow::{Result, bail};
use lens_protocol::{Block, DeltaKind, Event, HistoryPart, REPLY_ITEM, Reply, Stop, Usage};

use super::briefing::Briefer;
use super::messages::{Reader, messages};
use super::{Halt, Private, Turn};
use crate::provider::{Completion, Failure, Listener, Prepared, Request, Retries};

/// Each one cuts the window that is assumed by a third or more.
const MAX_OVERFLOWS: u32 = 5;

impl Turn {
    /// `window` shrinks if the provider turns out to take less.
    pub(super) async fn next_reply(&self, briefer: &mut Briefer, window: &mut u64) -> Result<Reply> {
        let (mut overflows, mut refused_before) = (0, false);
        if self.limits.steps == 1 && !self.model.sees_images() && self.log.history().has(HistoryPart::Images) {
            let text = format!("{} cannot see images, so this session's are left out.", self.model.name);
            self.log.append(Event::Notice { text })?;
        }
        loop {
            briefer.brief(self)?;
            if self.compact_if_full(*window).await? {
                briefer.brief(self)?;
            }
            let listener = |kind: DeltaKind, text: &str| self.log.stream(REPLY_ITEM, kind, text);
            let (message, part) = match self.send(&self.prepare(), &listener).await? {
                Ok(completion) => match self.record(completion)? {
                    reply if reply.stop != Stop::Refusal => return Ok(reply),
                    _ => (
                        "The model refused this request. Reword it, or try another model.".to_owned(),
                        HistoryPart::Unanswered,
                    ),
                },
                Err(Failure::Overflow(said)) => {
                    overflows += 1;
                    *window = (*window).min(self.log.history().tokens()) * 2 / 3;
                    if overflows > MAX_OVERFLOWS || !self.compact(*window).await? {
                        bail!(
                            "The request is too long for {} ({said}). Send less, or use a larger window.",
                            self.model.name
                        );
                    }
                    continue;
                }
                Err(Failure::Rejected { message, part }) => (message, part),
                Err(failure) => bail!(failure),
            };
            // An earlier turn's input may be at fault, and would be in every later request too.
            let suspect = [part, HistoryPart::Unanswered].into_iter().find(|part| self.log.history().has(*part));
            let Some(part) = suspect.filter(|part| *part != HistoryPart::Unanswered || !refused_before) else {
                bail!(message);
            };
            refused_before |= part == HistoryPart::Unanswered;
            self.log.append(Event::Retry { attempt: 1, wait_ms: 0, reason: message })?;
            self.log.append(Event::Withdrawn { part })?;
        }
    }

    fn prepare(&self) -> Prepared {
        let (history, origin) = (self.log.history(), self.model.origin());
        let (system, tools) = history.prefix.as_ref().map_or(("", &[][..]), |prefix| (&prefix.system, &prefix.tools));
        let messages = messages(&history, &Reader { origin: &origin, sees_images: self.model.sees_images() });
        self.model.prepare(&Request { system, tools, messages, cache_key: Some(self.log.cache_key()) })
    }

    /// Sends a request until it succeeds or there is no use in trying. The outer error ends the turn.
    pub(super) async fn send(&self, request: &Prepared, listener: Listener<'_>) -> Result<Result<Completion, Failure>> {
        self.limits.ensure_funds(&self.context().store)?;
        let attempts = async {
            let mut retries = Retries::default();
            loop {
                let failure = match self.model.complete(request, listener).await {
                    Ok(completion) => return anyhow::Ok(Ok(completion)),
                    Err(failure) => failure,
                };
                let reason = failure.to_string();
                let wait = match retries.after(failure, &self.model) {
                    Ok(wait) => wait,
                    Err(failure) => return Ok(Err(failure)),
                };
                self.log.append(Event::Retry { attempt: retries.made, wait_ms: wait.as_millis() as u64, reason })?;
                tokio::time::sleep(wait).await;
            }
        };
        self.context().cancel.run_until_cancelled(attempts).await.ok_or_else(Halt::cancelled)?
    }

    fn record(&self, completion: Completion) -> Result<Reply> {
        let usage = Some(self.charge(&completion));
        let Completion { mut blocks, private, stop, .. } = completion;
        if stop == Stop::Refusal {
            blocks.retain(|block| !matches!(block, Block::Call(_)));
        }
        let calls = blocks.iter_mut().filter_map(|block| if let Block::Call(call) = block { Some(call) } else { None });
        self.log.history().give_ids(calls);
        let is_kept = stop != Stop::Refusal && private.iter().any(Option::is_some);
        let reply = Reply { blocks, stop, usage };
        self.log
            .append_reply(reply.clone(), is_kept.then(|| Private { origin: self.model.origin(), blocks: private }))?;
        Ok(reply)
    }

    /// What a request used, now counted against the turn's budget. Unreported use has an unknown cost.
    pub(super) fn charge(&self, completion: &Completion) -> Usage {
        let usage = completion.usage.unwrap_or_default();
        self.limits.charge(usage.cost_usd);
        usage
    }
}
