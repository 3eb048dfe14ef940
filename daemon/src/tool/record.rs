//! The gate's use of the ledger: what is saved before a call runs, and logged after.

use std::sync::Arc;

use anyhow::Result;
use lens_protocol::{Event, Recorded};

use super::{Context, Output};
use crate::policy::Effect;
use crate::workspace::ledger::{Watch, Write};

pub enum Recording {
    Nothing,
    Write(Write),
    Command(Watch),
}

impl Recording {
    /// Returns once all that the call could overwrite is saved.
    pub async fn begin(context: &Arc<Context>, effect: &Effect, description: &str) -> Result<Self> {
        if !matches!(effect, Effect::Write(_) | Effect::Run { .. } | Effect::External { .. } | Effect::Harmless) {
            return Ok(Self::Nothing);
        }
        let (own, effect, description) = (context.clone(), effect.clone(), description.to_owned());
        let begin = move || match effect {
            Effect::Write(target) => own.ledger.before_write(&target.resolved).map(Self::Write),
            Effect::Run { command, .. } if own.policy.only_reads(&command) => Ok(Self::Nothing),
            _ => match own.ledger.watch(&own.workspace.root, &own.world, &description) {
                Ok(watch) => Ok(Self::Command(watch)),
                Err(error) => unrecorded(&own, &error).map(|()| Self::Nothing),
            },
        };
        // The first scan of a large tree takes seconds, and a cancel must not wait for it.
        context.cancel.run_until_cancelled(tokio::task::spawn_blocking(begin)).await.unwrap_or(Ok(Ok(Self::Nothing)))?
    }

    /// A command that failed may have changed files all the same. A write that failed has not.
    pub async fn finish(self, context: &Arc<Context>, output: Option<&mut Output>) -> Result<()> {
        let (context, written) = (context.clone(), output.map(|output| output.written.take()));
        if matches!(self, Self::Nothing) {
            return Ok(());
        }
        let finish = move || {
            let recorded = match (self, written) {
                (Self::Write(write), Some(written)) => write.finish(written.as_deref()),
                (Self::Command(watch), _) => {
                    watch.finish().or_else(|error| unrecorded(&context, &error).map(|()| Recorded::default()))?
                }
                _ => Recorded::default(),
            };
            if recorded != Recorded::default() {
                context.journal.append(Event::Changed(recorded))?;
            }
            if context.ledger.needs_clean_up() {
                context.ledger.clean_up(&context.store.contents(None)?, &[]);
            }
            Ok(())
        };
        tokio::task::spawn_blocking(finish).await?
    }
}

fn unrecorded(context: &Context, error: &anyhow::Error) -> Result<()> {
    let root = context.workspace.root.display();
    context.journal.notify_once(format!("What commands change in {root} cannot be recorded or undone: {error:#}."))
}
