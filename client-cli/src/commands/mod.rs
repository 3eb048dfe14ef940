//! From a command to the function that does it.

pub mod change;
pub mod commit;
mod daemon;
mod doctor;
pub mod fallow;
pub mod ide;
mod manual;
pub mod mcp;
pub mod project;
mod provider;
pub mod repo;
pub mod review;
mod rpc;
pub mod run;
pub mod session;
pub mod timeline;
pub mod trust;
pub mod usage;
pub mod verify;
pub mod wizard;

use anyhow::Result;
use futures_util::future::{FutureExt, LocalBoxFuture, lazy};
use lens_protocol::{Answer, Decision};

use crate::args::{ChatArgs, Command};
use crate::output::Exit;
use crate::signals::Signals;
use crate::{App, chat, prompt, workflow};

type Work<'a> = LocalBoxFuture<'a, Result<Exit>>;

/// Each is boxed, so that a process holds the state of its own command and not of the largest.
pub fn run(app: &App, command: Command) -> Work<'_> {
    match command {
        Command::Chat(args) if is_headless(app, &args) => async move { prompt::run(app, &args).await }.boxed_local(),
        Command::Chat(args) => async move { chat::run(app, &args).await }.boxed_local(),
        Command::Task(args) => async move { chat::task(app, &args).await }.boxed_local(),
        Command::Commit(args) => workflow::conclude(app, commit::run(app, args)).boxed_local(),
        Command::Verify(args) => plain(app, verify::run(app, args)),
        Command::Fallow(args) => plain(app, fallow::run(app, args)),
        Command::Review(args) => review::run(app, args).boxed_local(),
        Command::Repo(args) => repo::run(app, args).boxed_local(),
        Command::Timeline(args) => workflow::conclude(app, timeline::run(app, args)).boxed_local(),
        Command::Run(args) => run::run(app, args).boxed_local(),
        Command::Provider(args) => plain(app, provider::run(app, args)),
        Command::Session(command) => plain(app, session::run(app, command)),
        Command::Approve(args) => {
            let decision = if args.always { Decision::Always } else { Decision::Allow };
            plain(app, session::answer(app, args.pending, Answer { decision, reason: None }))
        }
        Command::Deny(args) => {
            plain(app, session::answer(app, args.pending, Answer { decision: Decision::Deny, reason: args.reason }))
        }
        Command::Diff(args) => plain(app, change::diff(app, args)),
        Command::Undo(args) => plain(app, change::undo(app, args)),
        Command::Redo(args) => plain(app, change::redo(app, args)),
        Command::Worktree(command) => plain(app, change::worktree(app, command)),
        Command::Job(command) => plain(app, session::job(app, command)),
        Command::Memory(command) => plain(app, project::memory(app, command)),
        Command::Rules(command) => plain(app, project::rules(app, command)),
        Command::Mcp(command) => plain(app, mcp::run(app, command)),
        Command::Trust(args) => plain(app, trust::run(app, args)),
        Command::Usage { days } => plain(app, usage::run(app, days)),
        Command::Daemon(command) => plain(app, daemon::run(app, command)),
        Command::Doctor => plain(app, doctor::run(app)),
        Command::Completions { shell } => lazy(move |_| manual::completions(app, shell)).boxed_local(),
        Command::Man => lazy(move |_| manual::man(app)).boxed_local(),
        Command::Rpc => rpc::run(app).boxed_local(),
        Command::Acp(args) => crate::acp::run(app, args).boxed_local(),
    }
}

fn is_headless(app: &App, args: &ChatArgs) -> bool {
    args.prompt.is_some() || app.output.json || args.stream || args.detach
}

/// Runs a command that has nothing to clean up after a signal, but still owes its line of JSON.
fn plain<'a>(app: &'a App, command: impl Future<Output = Result<Exit>> + 'a) -> Work<'a> {
    let command = command.boxed_local();
    Box::pin(async {
        let mut signals = Signals::new()?;
        tokio::select! {
            exit = command => exit,
            () = signals.next() => Ok(app.output.fail("Cancelled.", Exit::Cancelled)),
        }
    })
}
