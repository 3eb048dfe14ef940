//! Deciding what to do about each error and exit: tell, ask, fix, restart or end.

use std::path::PathBuf;

use anyhow::Result;
use lens_protocol::{Failure, Report};
use serde::Serialize;

use super::RunArgs;
use super::fix::Fixer;
use super::keyboard::Keyboard;
use super::launch::{Happening, Launch, Logs};
use super::watcher::Problem;
use crate::App;
use crate::console::Console;
use crate::output::tell;
use crate::text::one_line;
use crate::ui::{Terminal, theme};

const MAX_REPORTED: usize = 100;
/// What a shell exits with when it cannot run the program at all.
const NOT_RUNNABLE: [i32; 2] = [126, 127];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    command: String,
    pub exit_code: i32,
    restarts: u32,
    errors: Vec<Problem>,
    fixes: Vec<Report>,
    /// Why the last try at a fix came to nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub struct Supervisor<'a> {
    app: &'a App,
    args: &'a RunArgs,
    /// This executable, as it was named before any upgrade.
    program: PathBuf,
    logs: Logs,
    launch: Launch,
    fixer: Fixer<'a>,
    tries: u32,
    /// The last error of this launch that no fix has been tried for.
    open: Option<Problem>,
    summary: Summary,
}

impl<'a> Supervisor<'a> {
    pub fn start(app: &'a App, args: &'a RunArgs, command: String) -> Result<Self> {
        let logs = match () {
            () if args.clean => Logs::Hidden,
            () if app.output.json => Logs::Stderr,
            () => Logs::Stdout,
        };
        let (program, fixer) = (std::env::current_exe()?, Fixer { app, model: &args.model, session: None });
        let (launch, summary) =
            (Launch::start(&program, &command, &app.cwd, logs)?, Summary { command, ..Summary::default() });
        Ok(Self { app, args, program, logs, launch, fixer, tries: 0, open: None, summary })
    }

    pub async fn finish(mut self) -> Result<Summary> {
        Ok(Summary { exit_code: self.launch.stop().await?, ..self.summary })
    }

    pub async fn supervise(&mut self) -> Result<()> {
        loop {
            let keyboard = Keyboard::open()?;
            let offers_fix = keyboard.is_some() && self.app.is_interactive();
            let happening = self.launch.next(keyboard.as_ref(), offers_fix && self.open.is_some()).await?;
            drop(keyboard);
            let restarts = match happening {
                Happening::Error(problem) => {
                    self.notice(problem);
                    if self.may_fix_unasked() {
                        self.fix().await?
                    } else {
                        offers_fix.then(|| tell("lens: Press Ctrl+F to investigate."));
                        false
                    }
                }
                Happening::FixWanted => self.fix().await?,
                Happening::Exit(code) => match self.after_exit(code, offers_fix).await? {
                    true => true,
                    false => return Ok(()),
                },
            };
            if restarts {
                self.launch.stop().await?;
                self.launch.end_line();
                tell(&format!("lens: Restarting {}", one_line(&self.summary.command, 200)));
                self.launch = Launch::start(&self.program, &self.summary.command, &self.app.cwd, self.logs)?;
                (self.open, self.summary.restarts) = (None, self.summary.restarts + 1);
            }
        }
    }

    fn notice(&mut self, problem: Problem) {
        self.launch.end_line();
        if self.args.clean {
            tell(&problem.output);
        }
        tell(&format!("lens: ✗ {}", one_line(&problem.summary, 200)));
        self.summary.errors.extend((self.summary.errors.len() < MAX_REPORTED).then(|| problem.clone()));
        self.open = Some(problem);
    }

    fn may_fix_unasked(&self) -> bool {
        let is_spent = self.args.fix_all && self.tries >= self.args.max_tries;
        if is_spent {
            tell(&format!("lens: No try at a fix is left. --max-tries allows more than {}.", self.args.max_tries));
        }
        self.args.fix_all && !is_spent
    }

    /// Says whether to start it again.
    async fn after_exit(&mut self, code: i32, may_ask: bool) -> Result<bool> {
        let (new, last_lines) = self.launch.watcher.finish();
        let is_stopped = self.launch.interrupts > 0 || self.launch.is_abandoned || code == 130;
        let never_ran = NOT_RUNNABLE.contains(&code) && last_lines.lines().count() == 1;
        if never_ran && self.args.clean {
            tell(&last_lines);
        }
        if code == 0 || is_stopped || never_ran {
            return Ok(false);
        }
        let crash = Problem { summary: format!("The command exited with code {code}."), output: last_lines };
        match (new, &mut self.open) {
            (Some(problem), _) => self.notice(problem),
            (None, Some(open)) if open.output.ends_with(&crash.output) => {}
            (None, Some(open)) => open.output += &format!("\n\n[Its last lines:]\n{}", crash.output),
            (None, None) => self.notice(crash),
        }
        self.launch.end_line();
        if self.args.fix_all {
            return Ok(self.may_fix_unasked() && self.fix().await?);
        }
        if !may_ask {
            return Ok(false);
        }
        let choices = [('y', "yes"), ('r', "run again"), ('n', "no")];
        let choice = Terminal::open()?.ask(&format!("It exited with code {code}. Investigate?"), &choices).await?;
        Ok(choice == Some('r') || (choice == Some('y') && self.fix().await?))
    }

    /// Tries to fix the open error, and says whether to restart.
    async fn fix(&mut self) -> Result<bool> {
        let Some(problem) = self.open.take() else { return Ok(false) };
        let (command, exit_code, args) = (self.summary.command.clone(), self.launch.exit_code, self.args);
        let failure = Failure { command, output: problem.output.clone(), exit_code, unattended: args.fix_all };
        self.tries += 1;
        self.launch.end_line();
        let terminal = self.app.is_interactive().then(Terminal::open).transpose()?;
        let console = Console(terminal.as_ref());
        let work = async {
            let report = match self.fixer.fix(console, failure).await {
                Ok(report) => report,
                Err(error) => {
                    (self.open, self.summary.error) = (Some(problem), Some(lens_protocol::client::explain(&error)));
                    return console.complain(error).map(|()| false);
                }
            };
            let (has_edited, session) = (!report.changes.is_empty(), report.session_id.clone());
            self.summary.fixes.push(report);
            self.summary.error = None;
            let news = if has_edited {
                &format!("`lens undo --session {session}` takes that back.")
            } else {
                "No file was changed."
            };
            console.say(news, theme::DIM)?;
            match console.0 {
                _ if has_edited && (args.fix_all || args.auto_restart) => Ok(true),
                Some(terminal) if !args.fix_all => terminal.confirm("Restart?").await,
                _ => Ok(false),
            }
        };
        self.launch.aside(work).await
    }
}
