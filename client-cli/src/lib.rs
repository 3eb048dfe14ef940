//! The command line. All that it does, it does through the daemon's socket.

mod acp;
mod args;
mod chat;
mod commands;
mod console;
mod git;
mod navigator;
mod output;
mod prompt;
mod signals;
mod text;
mod transcript;
mod ui;
mod workflow;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use lens_protocol::client::{Client, explain};
use lens_protocol::{Home, World};

use self::args::{Cli, Command, DaemonCommand};
pub use self::commands::run::RUN_KEEPER_ARGUMENT;
use self::output::{Exit, Output};

/// Runs the daemon in this process. The flag says whether it was started by a client.
pub type Serve = fn(&Home, bool) -> Result<()>;

/// What every command starts from.
struct App {
    home: Home,
    /// `--path`, else the current folder.
    cwd: PathBuf,
    output: Output,
}

impl App {
    async fn connect(&self) -> Result<Client> {
        Client::connect(&self.home).await
    }

    fn world(&self) -> World {
        World::of_this_process(self.cwd.clone())
    }

    /// As the calls that name a session take it.
    fn here(&self) -> Option<PathBuf> {
        Some(self.cwd.clone())
    }
}

pub fn main(serve: Serve) -> ExitCode {
    let cli = match args::parse(std::env::args_os().collect()) {
        Ok(cli) => cli,
        Err(exit) => return exit.into(),
    };
    let output = Output { json: cli.dev };
    run(cli, output, serve).unwrap_or_else(|error| output.fail(&explain(&error), Exit::Failed)).into()
}

fn run(cli: Cli, output: Output, serve: Serve) -> Result<Exit> {
    let home = Home::from_env()?;
    let command = cli.command.unwrap_or(Command::Chat(Box::new(cli.chat)));
    if let Command::Daemon(DaemonCommand::Run { detached }) = command {
        return match serve(&home, detached) {
            // The client that started it is reading stdout for this.
            Err(error) if detached => output::print(&format!("{error:#}")).map(|()| Exit::Failed),
            served => served.map(|()| Exit::Done),
        };
    }
    let start = cli.path.unwrap_or_else(|| ".".into());
    let cwd = start.canonicalize().and_then(|dir| dir.join(".").metadata().map(|_| dir));
    let cwd = cwd.with_context(|| format!("Cannot work in the folder {}", start.display()))?;
    let app = App { home, cwd, output };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(commands::run(&app, command));
    // A read of stdin may still be waiting.
    runtime.shutdown_background();
    exit
}
