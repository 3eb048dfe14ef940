//! The slash commands. One table drives them, their help and their completion.

mod changes;
mod checks;
pub(super) mod extensions;
mod history;
pub(super) mod models;
mod modes;
mod project;
mod review;
pub(super) mod sessions;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use futures_util::future::LocalBoxFuture;
use lens_protocol::World;
use lens_protocol::client::Client;

use super::{Chat, editor, keys};
use crate::output::Exit;
use crate::ui::{Line, lines, theme};

struct Command {
    name: &'static str,
    arguments: &'static str,
    help: &'static str,
    run: for<'a> fn(&'a mut Chat<'_>, &'a str) -> LocalBoxFuture<'a, Result<()>>,
    complete: for<'a> fn(&'a Scope, &'a str) -> LocalBoxFuture<'a, Result<Vec<Choice>>>,
}

/// A row is a name, its arguments as help shows them, its help, and one or two functions:
///
/// - `async fn(&mut Chat<'_>, arguments: &str) -> Result<()>` runs it. It has the terminal until it returns, and its error
///   is shown. See [`Chat::say`], [`Chat::send`] and `Chat::terminal`.
/// - `async fn(&Scope, arguments_so_far: &str) -> Result<Vec<Choice>>` lists what the next word may be.
///
/// A command whose arguments are empty here is never given any.
macro_rules! commands {
    ($($name:literal, $arguments:literal, $help:literal, $run:path $(, $complete:path)?;)*) => {
        &[$(Command {
            name: $name,
            arguments: $arguments,
            help: $help,
            run: |chat, arguments| Box::pin($run(chat, arguments)),
            complete: |scope, before| Box::pin(commands!(@or $($complete,)? no_choices,)(scope, before)),
        }),*]
    };
    (@or $first:path, $($other:path,)?) => { $first };
}

const COMMANDS: &[Command] = commands! {
    "auto", "[--MODE]", "Toggle auto mode, or --edit, --sandbox, --force-all", modes::auto, modes::flags;
    "plan", "[TEXT]", "Plan first, then accept and go", modes::plan;
    "model", "[NAME]", "Choose this chat's model", models::model, models::names;
    "effort", "[LEVEL]", "Set how hard the model thinks", models::effort, models::levels;
    "provider", "[NAME]", "Set up a provider, or switch to one", models::provider, models::providers;

    "diff", "[TURN]", "Show what this session changed", changes::diff, changes::turns;
    "undo", "[TURN]", "Take back a turn's changes, keeping yours", changes::undo, changes::turns;
    "redo", "", "Take back the last undo", changes::redo;
    "rewind", "", "Go back to an earlier prompt", changes::rewind;
    "review", "[PATH]", "Review the code, or with --changes or --base REF, a diff", review::review, review::flags;
    "worktree", "apply|drop", "Finish with this session's worktree", changes::worktree, changes::worktree_actions;
    "commit", "[FILES]", "Commit what is staged, or else this session's changes", history::commit, history::commit_flags;
    "timeline", "[WORDS]", "Browse the commit history", history::timeline;

    "verify", "[auto|ARGS]", "Run the checks; auto runs them after each turn", checks::verify, checks::verify_arguments;
    "fallow", "[COMMAND]", "Find dead code and duplication in JS and TS", checks::fallow, checks::fallow_arguments;

    "new", "", "Start a new session", sessions::new;
    "chat", "[ACTION]", "Sessions: list, load, rename, delete", sessions::chat, sessions::chat_arguments;
    "fork", "", "Go on in a copy of this session", sessions::fork;
    "compact", "[TEXT]", "Summarise the history; TEXT says what to keep", sessions::compact;
    "resume", "", "Carry on with an interrupted turn", sessions::resume;
    "clear", "history", "Delete this repository's idle sessions", sessions::clear, sessions::clear_arguments;

    "memory", "[ACTION]", "Memories: list, add, delete, clear", project::memory, project::memory_arguments;
    "jobs", "[stop ID]", "List background commands, or stop one", project::jobs, project::job_arguments;
    "usage", "", "Show tokens and cost", project::usage;
    "mcp", "", "List the MCP servers", extensions::mcp;
    "skills", "", "List the skills; /NAME starts one", extensions::skills;
    "trust", "", "Review what this project supplies", project::trust;

    "ide", "[off]", "Pick the editor to follow, or disconnect", editor::ide, editor::ide_arguments;
    "ide-review", "[session]", "Comment on the changes in your editor", editor::review, editor::review_arguments;

    "help", "", "Show the commands and keys", help;
    "quit", "", "Leave. A running turn goes on", quit;
};

/// What a completion can know.
pub struct Scope {
    pub client: Rc<Client>,
    pub world: World,
    pub session: String,
    /// Where the session's files are.
    pub folder: PathBuf,
    pub provider: Option<String>,
}

pub struct Choice {
    pub word: String,
    pub help: String,
}

impl Choice {
    pub fn new(word: impl ToString, help: impl Into<String>) -> Self {
        Self { word: word.to_string(), help: help.into() }
    }

    pub fn bare(word: String) -> Self {
        Self { word, help: String::new() }
    }

    /// These words with their help, for a command's first argument only.
    pub fn first(before: &str, words: &[(&str, &str)]) -> Vec<Self> {
        words.iter().filter(|_| before.is_empty()).map(|(word, help)| Self::new(word, *help)).collect()
    }
}

async fn no_choices(_: &Scope, _: &str) -> Result<Vec<Choice>> {
    Ok(Vec::new())
}

/// The first word, and the rest.
pub fn split(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// As a shell would split them.
fn words(arguments: &str) -> Result<Vec<String>> {
    shlex::split(arguments).context("A quote is not closed.")
}

/// A command's name and arguments. Neither `/usr/bin` nor `/*` starts a command.
pub(super) fn parse(text: &str) -> Option<(&str, &str)> {
    Some(split(text.strip_prefix('/')?)).filter(|(name, _)| !name.contains(['/', '*']))
}

fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name)
}

pub(super) async fn run(chat: &mut Chat<'_>, name: &str, arguments: &str) -> Result<()> {
    match find(name) {
        Some(command) if command.arguments.is_empty() && !arguments.is_empty() => bail!("/{name} takes no arguments."),
        Some(command) => (command.run)(chat, arguments).await,
        None => bail!("There is no command /{name}. /help lists them, and a space before it sends it as a message."),
    }
}

/// What may follow `typed`, which is `/` or ends in a space.
pub(super) async fn complete(scope: &Scope, typed: &str) -> Result<Vec<Choice>> {
    match parse(typed) {
        Some(("", _)) => {
            let own = COMMANDS.iter().map(|command| Choice::new(command.name, command.help));
            Ok(own.chain(extensions::choices(scope).await).collect())
        }
        Some((name, before)) if let Some(command) = find(name) => (command.complete)(scope, before).await,
        _ => Ok(Vec::new()),
    }
}

fn help_row((usage, help): (&str, &str)) -> Line {
    Line::from(vec![lines::span(format!("{usage:22} "), theme::accent()), lines::span(help, theme::PLAIN)])
}

async fn help(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    let commands = COMMANDS.iter().map(|it| help_row((&format!("/{} {}", it.name, it.arguments), it.help)));
    chat.print(commands.collect())?;
    extensions::help(chat).await?;
    chat.print(keys::HELP.iter().copied().map(help_row).collect())
}

async fn quit(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    chat.exit = Some(Exit::Done);
    Ok(())
}
