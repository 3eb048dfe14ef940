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
use lens_protocol::{Answer, Decision};

use crate::args::{ChatArgs, Command};
use crate::output::Exit;
use crate::signals::Signals;
use crate::{App, chat, prompt, workflow};

pub async fn run(app: &App, command: Command) -> Result<Exit> {
    match command {
        Command::Chat(args) if is_headless(app, &args) => prompt::run(app, &args).await,
        Command::Chat(args) => chat::run(app, &args).await,
        Command::Task(args) => chat::task(app, &args).await,
        Command::Commit(args) => workflow::conclude(app, commit::run(app, args)).await,
        Command::Verify(args) => plain(app, verify::run(app, args)).await,
        Command::Fallow(args) => plain(app, fallow::run(app, args)).await,
        Command::Review(args) => review::run(app, args).await,
        Command::Repo(args) => repo::run(app, args).await,
        Command::Timeline(args) => workflow::conclude(app, timeline::run(app, args)).await,
        Command::Run(args) => run::run(app, args).await,
        Command::Provider(args) => plain(app, provider::run(app, args)).await,
        Command::Session(command) => plain(app, session::run(app, command)).await,
        Command::Approve(args) => {
            let decision = if args.always { Decision::Always } else { Decision::Allow };
            plain(app, session::answer(app, args.pending, Answer { decision, reason: None })).await
        }
        Command::Deny(args) => {
            plain(app, session::answer(app, args.pending, Answer { decision: Decision::Deny, reason: args.reason }))
                .await
        }
        Command::Diff(args) => plain(app, change::diff(app, args)).await,
        Command::Undo(args) => plain(app, change::undo(app, args)).await,
        Command::Redo(args) => plain(app, change::redo(app, args)).await,
        Command::Worktree(command) => plain(app, change::worktree(app, command)).await,
        Command::Job(command) => plain(app, session::job(app, command)).await,
        Command::Memory(command) => plain(app, project::memory(app, command)).await,
        Command::Rules(command) => plain(app, project::rules(app, command)).await,
        Command::Mcp(command) => plain(app, mcp::run(app, command)).await,
        Command::Trust(args) => plain(app, trust::run(app, args)).await,
        Command::Usage { days } => plain(app, usage::run(app, days)).await,
        Command::Daemon(command) => plain(app, daemon::run(app, command)).await,
        Command::Doctor => plain(app, doctor::run(app)).await,
        Command::Completions { shell } => manual::completions(app, shell),
        Command::Man => manual::man(app),
        Command::Rpc => rpc::run(app).await,
        Command::Acp(args) => crate::acp::run(app, args).await,
    }
}

fn is_headless(app: &App, args: &ChatArgs) -> bool {
    args.prompt.is_some() || app.output.json || args.stream || args.detach
}

/// Runs a command that has nothing to clean up after a signal, but still owes its line of JSON.
async fn plain(app: &App, command: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    let mut signals = Signals::new()?;
    tokio::select! {
        exit = command => exit,
        () = signals.next() => Ok(app.output.fail("Cancelled.", Exit::Cancelled)),
    }
}
