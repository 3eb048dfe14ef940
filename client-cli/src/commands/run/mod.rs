//! `lens run`.

mod errors;
mod fix;
mod keyboard;
mod launch;
mod process;
mod supervisor;
mod watcher;

use anyhow::{Context, Result, ensure};
use clap::Args;

pub use self::process::RUN_KEEPER_ARGUMENT;
use self::supervisor::Supervisor;
use crate::App;
use crate::args::ModelArgs;
use crate::output::Exit;
use crate::signals::Signals;
use crate::ui::Interrupted;

const EXAMPLES: &str = "Examples:
  lens run npm run dev                  Ctrl+F fixes the last error that it printed
  lens run \"python app.py --port 8000\"  a command with flags goes in quotes, or after --
  lens run --fix-all -- cargo test -q";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RunArgs {
    /// A program and its arguments, or as one argument, a line for the shell
    #[arg(required = true, value_name = "CMD")]
    command: Vec<String>,
    /// Fix each error and restart without asking, editing only inside the workspace
    #[arg(long)]
    fix_all: bool,
    /// How many fixes --fix-all may try
    #[arg(long, value_name = "N", default_value_t = 3, requires = "fix_all", value_parser = clap::value_parser!(u32).range(1..))]
    max_tries: u32,
    /// Restart after a fix without asking
    #[arg(long)]
    auto_restart: bool,
    /// Hide the command's output, but for its errors
    #[arg(long)]
    clean: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub async fn run(app: &App, args: RunArgs) -> Result<Exit> {
    let command = match &args.command[..] {
        [line] => line.clone(),
        words => shlex::try_join(words.iter().map(String::as_str)).context("The command cannot be quoted")?,
    };
    ensure!(!command.trim().is_empty(), "The command is empty. Name one, as in `lens run npm test`.");
    let mut signals = Signals::new()?;
    let mut supervisor = Supervisor::start(app, &args, command)?;
    let ended = tokio::select! {
        ended = supervisor.supervise() => ended,
        () = signals.next() => Ok(()),
    };
    let summary = supervisor.finish().await?;
    ended.or_else(|error| if error.is::<Interrupted>() { Ok(()) } else { Err(error) })?;
    app.output.done(&summary, "")?;
    // The code is the command's own, and may be any.
    std::process::exit(summary.exit_code)
}
