//! Running Fallow, and reading its report.

mod call;
mod findings;
mod program;
mod summary;

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lens_protocol::fallow::FallowResult;
use lens_protocol::{Recorded, World};
use serde_json::Value;

use self::call::Call;
pub use self::call::branches;
pub use self::program::Own;
use self::program::Program;
use super::{Runner, Site, shell_line};
use crate::workspace::git;
use crate::workspace::process::{Captured, Exit};

const MAX_REPORT_BYTES: usize = 256 << 20;
const MAX_PREVIEWED: usize = 100;

/// A call, and the program that will take it.
#[derive(Clone)]
pub struct Plan {
    call: Call,
    program: Program,
    time_limit: Duration,
    /// It needs no one's permission. Fallow runs git, which a repository can have start other programs.
    pub is_harmless: bool,
    pub previews_harmlessly: bool,
}

impl Plan {
    /// It blocks.
    pub fn make(site: &Site, args: &[String]) -> Result<Self> {
        let (call, program) = (Call::parse(site, args)?, Program::find(site)?);
        let harmless = |call: &Call| call.only_reads() && !program.downloads && git::is_inert(&call.folder);
        let (is_harmless, previews_harmlessly) = (harmless(&call), call.preview().as_ref().is_some_and(harmless));
        Ok(Self { call, program, is_harmless, previews_harmlessly, time_limit: time_limit(&site.world)? })
    }

    pub fn downloads(&self) -> bool {
        self.program.downloads
    }

    pub fn is_fix(&self) -> bool {
        self.call.preview().is_some()
    }

    /// As the user would type it.
    pub fn command(&self) -> String {
        let program = if self.downloads() { "npx -y fallow" } else { "fallow" };
        shell_line(program.split(' ').chain(self.call.words().iter().map(String::as_str)))
    }

    /// For a fix: a line for each thing that it would do.
    pub async fn preview(&self, site: &Site, runner: &Runner<'_>) -> Result<Vec<String>> {
        let Some(call) = self.call.preview() else { return Ok(Vec::new()) };
        let fixes = Self { call, ..self.clone() }.analyse(site, runner).await?.findings;
        let more = fixes.len().checked_sub(MAX_PREVIEWED + 1).map(|more| format!("and {} more", more + 1));
        Ok(fixes.iter().take(MAX_PREVIEWED).map(|fix| format!("{} {}", fix.place(), fix.message)).chain(more).collect())
    }

    /// What it changed is returned even if it failed.
    pub async fn run(&self, site: &Site, runner: &Runner<'_>) -> Result<(Result<FallowResult>, Recorded)> {
        if self.call.only_reads() {
            return Ok((self.analyse(site, runner).await, Recorded::default()));
        }
        let command = self.command();
        let watch = site.blocking(move |site| site.ledger.watch(&site.workspace.root, &site.world, &command));
        let watch = watch.await.context("Nothing was run, since what Fallow changes could not be undone")?;
        let result = self.analyse(site, runner).await;
        let mut recorded = site.blocking(move |_| watch.finish()).await?;
        // Fallow names the files that it fixed, so these are more than seen to change.
        let fixes = result.iter().filter(|_| self.is_fix()).flat_map(|result| &result.findings);
        let fixed: std::collections::HashSet<_> = fixes.map(|fix| site.workspace.root.join(&fix.path)).collect();
        recorded.changes.iter_mut().for_each(|change| change.seen &= !fixed.contains(&change.path));
        Ok((result, recorded))
    }

    async fn analyse(&self, site: &Site, runner: &Runner<'_>) -> Result<FallowResult> {
        let mut spec = self.program.spec.clone().with_env(&[("NO_COLOR", "1")]);
        spec.args.extend(self.call.words().into_iter().chain(self.call.format().iter().map(|&word| word.to_owned())));
        spec.cwd.clone_from(&self.call.folder);
        // An audit checks out its base, which is no occasion for the repository's hooks.
        let settings = spec.env.entry("GIT_CONFIG_PARAMETERS".to_owned()).or_default();
        *settings = format!("{settings} 'core.hooksPath=/dev/null'").trim_start().to_owned();
        let spec = (runner.confine)(spec);
        let capture = tokio::time::timeout(
            self.time_limit,
            runner.launcher.capture(&spec, Duration::from_secs(1 << 25), MAX_REPORT_BYTES),
        );
        let capture = async { runner.cancel.run_until_cancelled(capture).await.context("Cancelled.") };
        let call = self.call.clone();
        let check = site.blocking(move |site| call.check_refs(site));
        // A run that only reads need not wait to hear that its refs are good.
        let captured = if self.call.only_reads() {
            tokio::try_join!(check, capture)?.1
        } else {
            check.await?;
            capture.await?
        };
        let Ok(captured) = captured else {
            bail!(
                "Fallow timed out after {} s, and was stopped. Raise FALLOW_TIMEOUT_SECS.",
                self.time_limit.as_secs_f64()
            );
        };
        let (Captured { exit, stdout, stderr }, masks) = (captured?, runner.secrets.known());
        let ((mut file, report_file), call, command) =
            (runner.new_file("fallow-", ".json")?, self.call.clone(), self.command());
        site.blocking(move |site| {
            let (stdout, root) = (String::from_utf8_lossy(&stdout), site.workspace.root.clone());
            let text = masks.mask(&stdout);
            file.write_all(text.as_bytes())?;
            let mut result = FallowResult { command, root, report_file, ..FallowResult::default() };
            if call.wants_help() && exit.success() {
                result.summary = text.into_owned();
            } else {
                read(&call, &parse(&text, &masks.mask(&stderr), exit)?, &mut result)?;
                result.has_problems |= !exit.success();
            }
            Ok(result)
        })
        .await
    }
}

fn time_limit(world: &World) -> Result<Duration> {
    let secs = world.var("FALLOW_TIMEOUT_SECS").map_or(Some(120.0), |secs| secs.trim().parse::<f64>().ok());
    let secs = secs.filter(|secs| *secs > 0.0).context("FALLOW_TIMEOUT_SECS takes a number of seconds above 0.")?;
    Ok(Duration::from_secs_f64(secs.min(1e7)))
}

/// Exit code 1 means findings. Only a higher one is a failure.
fn parse(stdout: &str, stderr: &str, exit: Exit) -> Result<Value> {
    let last_words = || {
        let said = if stderr.trim().is_empty() { stdout } else { stderr }.trim();
        said[said.ceil_char_boundary(said.len().saturating_sub(1000))..].to_owned()
    };
    let report = serde_json::from_str::<Value>(stdout);
    if let Some(error) = report.as_ref().ok().filter(|report| report["error"] == true) {
        let parts: Vec<&str> = ["message", "help"].iter().filter_map(|key| error[key].as_str()).collect();
        bail!("Fallow failed ({exit}): {}", parts.join(" "));
    }
    ensure!(matches!(exit, Exit::Code(0 | 1)), "Fallow failed ({exit}): {}", last_words());
    report
        .ok()
        .with_context(|| format!("Fallow ended with {exit} and printed no JSON report. It said: {}", last_words()))
}

fn read(call: &Call, report: &Value, result: &mut FallowResult) -> Result<()> {
    let command = call.command;
    ensure!(
        command.keys.split(' ').any(|key| report.get(key).is_some()),
        "Lens does not know this report as one of `{}`, so it says nothing of the code. It is in {}.",
        command.name,
        result.report_file.display()
    );
    if command.target.is_some() || command.words.starts_with("list") {
        result.summary = summary::outline(report);
    } else {
        let base = call.base();
        result.findings = findings::read(report, base.strip_prefix(&result.root).unwrap_or(&base));
        (result.summary, result.has_problems) = summary::of_findings(report, &result.findings);
    }
    Ok(())
}
