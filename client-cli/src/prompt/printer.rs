//! What a prompt prints while its turn runs, and when it ends.

use std::io::IsTerminal;

use anyhow::Result;
use lens_protocol::{DeltaKind, Event, Outcome, Record, Report, Stop};

use super::quote;
use crate::args::ChatArgs;
use crate::commands::verify;
use crate::output::{self, Exit, Output, tell};
use crate::{App, transcript};

pub enum Printer {
    Nothing,
    Events,
    /// Progress, and each reply once it is whole, so that a retry doubles nothing.
    Replies,
    /// Progress alone: stdout is kept for the parsed output.
    Progress,
    /// Progress, and the reply as it streams, of which so many bytes are out.
    Terminal(usize),
}

impl Printer {
    pub fn new(args: &ChatArgs, output: Output) -> Self {
        match output.json {
            _ if args.stream => Self::Events,
            true => Self::Nothing,
            false if args.schema.is_some() => Self::Progress,
            false if std::io::stdout().is_terminal() => Self::Terminal(0),
            false => Self::Replies,
        }
    }

    pub fn wants_deltas(&self) -> bool {
        matches!(self, Self::Events | Self::Terminal(_))
    }

    pub fn show(&mut self, record: &Record) -> Result<()> {
        match (&mut *self, &record.event) {
            (Self::Events, _) => return output::print_json(record),
            (Self::Nothing, Event::Notice { .. } | Event::Retry { .. }) => {}
            (Self::Nothing, _) => return Ok(()),
            (Self::Replies, Event::Reply(reply)) if reply.stop != Stop::Cut => end_line(&reply.text(), 0)?,
            (Self::Terminal(shown), Event::Delta(delta)) if delta.kind == DeltaKind::Text => {
                *shown += delta.text.len();
                output::print_content(&delta.text)?;
            }
            (Self::Terminal(shown), Event::Reply(reply)) => end_line(&reply.text(), std::mem::take(shown))?,
            (Self::Terminal(shown @ 1..), Event::Retry { .. }) => {
                *shown = 0;
                output::print("\n")?;
            }
            _ => {}
        }
        transcript::progress(&record.event).inspect(|line| tell(line));
        Ok(())
    }

    pub fn finish(self, app: &App, args: &ChatArgs, mut report: Report) -> Result<Exit> {
        let exit = match report.outcome {
            Some(Outcome::Cancelled) => Exit::Cancelled,
            Some(Outcome::Limit) => Exit::Limit,
            Some(Outcome::Done | Outcome::Failed) if !report.permission_required.is_empty() => Exit::NeedsPermission,
            Some(Outcome::Done) if args.verify => verify::exit_of_turn(&report),
            Some(Outcome::Done) => Exit::Done,
            _ => Exit::Failed,
        };
        let (is_json, session) = (matches!(self, Self::Nothing | Self::Events), quote(&report.session_id));
        if is_json {
            output::print_json(&report)?;
        } else if let Some(parsed) = report.output.take() {
            output::print_content(&format!("{parsed}\n"))?;
        }
        if let Some(error) = report.error.as_ref().filter(|_| !is_json) {
            tell(&format!("lens: {error}"));
        }
        if !is_json && (args.verify || verify::is_news(&report)) {
            tell(&report.verification.to_string());
        }
        for job in &report.jobs {
            tell(&format!("Still running: {}\n  Stop it with: lens job stop {session} {}", job.command, job.id));
        }
        if exit == Exit::NeedsPermission {
            let calls =
                report.permission_required.iter().map(|call| format!("  {}: {}\n", call.tool, call.description));
            let command = resume_command(app, args, &session, is_json);
            tell(&format!(
                "These calls need permission:\n{}To run exactly those and carry on:\n  {command}",
                calls.collect::<String>()
            ));
        }
        Ok(exit)
    }
}

/// Prints what is left of a reply after its first `shown` bytes, and ends the line.
fn end_line(reply: &str, shown: usize) -> Result<()> {
    if shown == 0 && reply.trim().is_empty() {
        return Ok(());
    }
    let newline = if reply.ends_with('\n') { "" } else { "\n" };
    output::print_content(&format!("{}{newline}", reply.get(shown..).unwrap_or_default()))
}

/// With the flags of this call that would otherwise be lost, since each belongs to one turn.
fn resume_command(app: &App, args: &ChatArgs, session: &str, is_json: bool) -> String {
    let mut command =
        format!("lens --session {session} --resume {}", if is_json { "--dev" } else { "--prompt 'Carry on.'" });
    command.extend(args.mode.chosen().map(|mode| format!(" --{mode}")));
    command.extend(args.verify.then_some(" --verify"));
    let shown = |path: &std::path::PathBuf| path.display().to_string();
    let elsewhere = Some(&app.cwd).filter(|cwd| std::env::current_dir().ok().as_ref() != Some(cwd));
    let valued = [
        ("path", elsewhere.map(shown)),
        ("provider", args.model.provider.clone()),
        ("model", args.model.model.clone()),
        ("effort", args.model.effort.map(|effort| effort.to_string())),
        ("tools", args.tools.as_ref().map(|tools| tools.join(","))),
        ("runtime-tools", args.runtime_tools.as_ref().map(shown)),
        ("schema", args.schema.as_ref().map(shown)),
        ("max-cost", args.max_cost.map(|max| max.to_string())),
        ("max-steps", args.max_steps.map(|max| max.to_string())),
        ("timeout", args.timeout.map(|secs| secs.to_string())),
    ];
    let valued = valued.into_iter().chain(args.add_dir.iter().map(|dir| ("add-dir", Some(shown(dir)))));
    command.extend(valued.filter_map(|(flag, value)| Some(format!(" --{flag} {}", quote(&value?)))));
    command
}
