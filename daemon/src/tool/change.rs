//! What the tools that change one file have in common.

use anyhow::{Context as _, Result, anyhow, ensure};
use lens_protocol::{FileState, digest};

use super::{Context, Output, Prepared};
use crate::policy::{Effect, Target};
use crate::workspace::files::{self, Replacement};
use crate::workspace::{diff, map};

/// A file as it is now.
pub struct Existing {
    pub content: Vec<u8>,
    pub sight: Sight,
}

/// What the model knows of a file.
#[derive(PartialEq)]
pub enum Sight {
    Never,
    Current,
    /// It has changed since the model last read or wrote it.
    Stale,
}

pub struct Proposal {
    /// Nothing, to delete the file.
    pub after: Option<Vec<u8>>,
    /// What the model is told once it is done.
    pub report: String,
}

impl Existing {
    /// For a change that would drop whatever the model has not seen.
    pub fn ensure_not_stale(&self) -> Result<()> {
        if self.sight == Sight::Stale { Err(files::changed()) } else { Ok(()) }
    }

    pub fn ensure_replaceable(&self) -> Result<()> {
        ensure!(
            self.sight != Sight::Never || self.content.is_empty(),
            "It exists and you have not read it. Read it first."
        );
        self.ensure_not_stale()
    }
}

/// Works out a change now, so that its diff can be shown. It is made only if the file is then as it was.
pub fn prepare(
    context: &Context,
    target: Target,
    propose: impl FnOnce(Option<&Existing>) -> Result<Proposal>,
) -> Result<Prepared> {
    let (name, path) = (context.show(&target), target.resolved.clone());
    context.learn_if_secret(&target);
    let proposed = files::read(&path).map_err(|error| anyhow!(error)).and_then(|content| {
        let existing = content.map(|content| {
            let seen = context.journal.digest_seen(&path).map(|seen| seen == digest(&content));
            let sight = seen.map_or(Sight::Never, |same| if same { Sight::Current } else { Sight::Stale });
            Existing { content, sight }
        });
        Ok((propose(existing.as_ref())?, existing))
    });
    let failure = format!("Cannot change {name}");
    let (Proposal { after, report }, existing) = match proposed.context(failure.clone()) {
        Ok(proposed) => proposed,
        Err(error) if context.policy.bounds.read_concern(&target).is_none() => return Err(error),
        // Even "not found" tells something of a file that may not be read unasked.
        Err(error) => return Ok(Prepared::blocking(name, Effect::Write(target), |_| Err(error))),
    };
    let is_stale = existing.as_ref().is_some_and(|existing| existing.sight == Sight::Stale);
    let before = existing.map(|existing| existing.content);
    let diff = Some(diff::unified(&name, before.as_deref(), after.as_deref(), &context.masks()));
    let apply = move |context: &Context| {
        let applied = match &after {
            Some(after) => Replacement { path: &path, before: before.as_deref(), after, umask: context.world.umask }
                .apply(&context.home),
            None => files::remove(&path, before.as_deref().unwrap_or_default()),
        };
        applied.context(failure)?;
        let breakage = after.as_ref().and_then(|after| map::breakage(&path, before.as_deref(), after, &context.cancel));
        let report = breakage.iter().fold(report, |report, breakage| format!("{report} {breakage}"));
        // What the model has not seen, it still has not: a later rewrite must stay refused.
        let file = (!is_stale).then(|| FileState { path, digest: after.as_deref().map(digest) });
        let text =
            if is_stale { format!("{report} The file has also changed elsewhere since you read it.") } else { report };
        Ok(Output { text, file, written: after, ..Output::default() })
    };
    Ok(Prepared { diff, ..Prepared::blocking(name, Effect::Write(target), apply) })
}
