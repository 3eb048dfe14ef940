//! Running a plan's steps in order.

use std::io::{Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail, ensure};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use lens_protocol::{Finding, Severity, StageResult, StageStatus, VerifyResult};

use super::command::Command;
use super::condition::Open;
use super::excerpt::{Excerpt, Size, is_sign};
use super::plan::{Plan, Step};
use super::status::{self, Fingerprint, Outcome};
use crate::checks::{Runner, Site};
use crate::workspace::process::{self, Ending, Exit};
use crate::workspace::secrets::SecretFiles;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// What a run tells whoever is watching it.
pub enum News<'a> {
    Stage(&'a StageResult),
    Output(&'a [u8]),
}

pub struct Run<'a> {
    pub site: &'a Site,
    pub runner: &'a Runner<'a>,
    pub tell: &'a (dyn Fn(News) + Sync),
    /// The most bytes of a stage's output that the asker can take, whatever the config allows.
    pub room: usize,
}

impl Run<'_> {
    /// Runs the steps and records the result. A run that is cancelled records nothing.
    pub async fn all(&self, plan: Plan) -> Result<VerifyResult> {
        let Plan { steps, defaults, shortfall, fingerprint: before } = plan;
        let limit = Size {
            lines: defaults.output_max_lines.map_or(400, |lines| lines.get() as usize),
            bytes: defaults.output_max_bytes.map_or(16_384, |bytes| bytes.get() as usize).min(self.room),
        };
        let (mut stages, started, mut has_changed) = (Vec::<StageResult>::new(), SystemTime::now(), false);
        for step in &steps {
            let is_stopped =
                defaults.stop_on_failure != Some(false) && stages.iter().any(|it| it.status == StageStatus::Failed);
            let mut stage = self.blank(step);
            let ended = if is_stopped {
                Ok(Some("an earlier stage failed"))
            } else {
                self.stage(step, limit, &mut stage).await
            };
            ensure!(!self.runner.cancel.is_cancelled(), "Cancelled.");
            (stage.status, stage.reason) = match ended {
                Ok(None) => (StageStatus::Passed, None),
                Ok(Some(why)) => (StageStatus::Skipped, Some(why.to_owned())),
                Err(error) => (StageStatus::Failed, Some(self.mask(&format!("{error:#}")))),
            };
            (self.tell)(News::Stage(&stage));
            stages.push(stage);
            // After each stage, since a later one may put back what this one changed.
            has_changed =
                has_changed || self.site.blocking(Fingerprint::now).await.ok().as_ref() != before.as_ref().ok();
        }
        self.site
            .blocking(move |site| {
                let failed = stages.iter().filter(|stage| stage.status == StageStatus::Failed);
                let findings = failed.map(|stage| finding(site, stage)).collect();
                let outcome =
                    Outcome { stages: &stages, shortfall, before, changed_since: has_changed.then_some(started) };
                let (verification, root) = (status::record(site, outcome)?, site.workspace.root.clone());
                Ok(VerifyResult { verification, root, stages, findings })
            })
            .await
    }

    fn mask(&self, text: &str) -> String {
        self.runner.secrets.known().mask(text).into_owned()
    }

    fn blank(&self, step: &Step) -> StageResult {
        StageResult {
            id: step.id.clone(),
            label: step.label.clone(),
            folder: self.site.relative(&step.folder),
            command: self.mask(&step.command.to_string()),
            status: StageStatus::Running,
            reason: None,
            duration_ms: 0,
            output: String::new(),
            output_file: None,
        }
    }

    /// Returns why it was skipped, if it was. An error is the stage's failure.
    async fn stage(&self, step: &Step, limit: Size, stage: &mut StageResult) -> Result<Option<&'static str>> {
        match self.holds(&step.condition, step).await {
            Ok(true) => {}
            Ok(false) => return Ok(Some("its condition does not hold")),
            Err(error) => bail!("its condition could not be checked: {error:#}"),
        }
        (self.tell)(News::Stage(stage));
        SecretFiles(&self.site.workspace).learn_for_command(&stage.command, self.runner.secrets);
        let (masks, started) = (self.runner.secrets.known(), Instant::now());
        let (mut file, path) = self.runner.new_file("verify-", ".log")?;
        let (mut excerpt, mut undecided, mut masked, mut is_saved) =
            (Excerpt::new(limit), Vec::new(), Vec::new(), true);
        let mut take = |bytes: &[u8], has_ended: bool| {
            undecided.extend_from_slice(bytes);
            masked.clear();
            undecided.drain(..masks.mask_stream(&undecided, has_ended, &mut masked));
            is_saved = is_saved
                && file.stream_position().is_ok_and(|at| at < MAX_FILE_BYTES)
                && file.write_all(&masked).is_ok();
            excerpt.push(&masked);
            (self.tell)(News::Output(&masked));
        };
        let exit = self.execute(&step.command, step, |bytes| take(bytes, false)).await;
        take(&[], true);
        let (output, is_cut) = excerpt.finish();
        (stage.output, stage.duration_ms) = (output, started.elapsed().as_millis() as u64);
        if is_cut {
            let part = if is_saved { "The whole output" } else { "The start of the output" };
            stage.output += &format!("[{part} is in {}]\n", path.display());
            stage.output_file = Some(path);
        } else {
            std::fs::remove_file(path).ok();
        }
        match exit {
            Ok(exit) if exit.success() => Ok(None),
            Ok(exit) => bail!("{exit}"),
            Err(error) => {
                stage.output += &format!("[{}]\n", self.mask(&format!("{error:#}")));
                Err(error)
            }
        }
    }

    fn holds<'b>(&'b self, condition: &'b Open, step: &'b Step) -> BoxFuture<'b, Result<bool>> {
        async move {
            match condition {
                Open::Settled(answer) => Ok(*answer),
                Open::Command(command) => Ok(self.execute(command, step, |_| ()).await?.success()),
                Open::Not(inner) => Ok(!self.holds(inner, step).await?),
                Open::FirstThatIs(decisive, parts) => {
                    for part in parts {
                        if self.holds(part, step).await? == *decisive {
                            return Ok(*decisive);
                        }
                    }
                    Ok(!decisive)
                }
            }
        }
        .boxed()
    }

    /// Whatever the command leaves running is ended with it.
    async fn execute(&self, command: &Command, step: &Step, mut take: impl FnMut(&[u8])) -> Result<Exit> {
        let spec = (self.runner.confine)(command.spec(&step.folder, &self.site.world)?);
        let (mut running, mut pipe) = self.runner.launcher.start_merged(&spec).await?;
        let limit = step.timeout.min(Duration::from_secs(1 << 24));
        let ending = running.relay(&mut pipe, limit, self.runner.cancel, &mut take).await?;
        running.stop().await;
        process::drain(&pipe, take);
        let Ending::Exited(exit) = ending else {
            bail!("it timed out after {} ms, and was stopped. Raise `timeoutMs`.", step.timeout.as_millis());
        };
        Ok(exit)
    }
}

fn finding(site: &Site, stage: &StageResult) -> Finding {
    let folder = site.workspace.root.join(&stage.folder);
    let from_failure = stage.output.lines().skip_while(|line| !is_sign(line));
    let place = from_failure.chain(stage.output.lines()).find_map(|line| place_in(line, &folder, &site.workspace.root));
    let (path, line) = place.map_or((stage.folder.clone(), None), |(path, line)| (site.relative(&path), Some(line)));
    Finding {
        kind: stage.id.clone(),
        severity: Severity::Error,
        path,
        line,
        message: format!("{} failed: {}", stage.label, stage.reason.as_deref().unwrap_or_default()),
        action: Some(format!("Make `{}` pass in {}", stage.command, stage.folder.display())),
        detail: Some(stage.output.clone()).filter(|output| !output.is_empty()),
    }
}

/// The first `FILE:LINE` or `FILE(LINE` in a line of output that names a file of the user's.
fn place_in(line: &str, folder: &Path, root: &Path) -> Option<(std::path::PathBuf, u32)> {
    line.split_whitespace().find_map(|word| {
        let (name, rest) = word.trim_start_matches('(').trim_start_matches("file://").split_once([':', '('])?;
        let number = rest.trim_start_matches('[').split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        let path = folder.join(name).canonicalize().ok().filter(|path| path.is_file())?;
        (!path.strip_prefix(root).ok()?.iter().any(super::is_foreign)).then_some((path, number))
    })
}
