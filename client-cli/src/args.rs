//! The commands and flags. Their doc comments are the help.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser as NonEmpty;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use lens_protocol::{Effort, Mode};

use crate::output::{Exit, Output};

const EXAMPLES: &str = "Examples:
  lens                                          open the chat
  lens --prompt \"What does this project do?\"
  lens --edit --prompt \"Fix the typo in README.md\"
  git diff | lens --dev --prompt \"Review this\"";

/// A coding agent that reads, edits and runs things in your repository
#[derive(Parser)]
#[command(name = "lens", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    /// Work in this folder
    #[arg(short, long, global = true, value_name = "DIR", help_heading = "Every command")]
    pub path: Option<PathBuf>,
    /// Print one line of JSON
    #[arg(short, long, global = true, help_heading = "Every command")]
    pub dev: bool,
    #[command(flatten)]
    pub chat: ChatArgs,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Chat, or with --prompt send one message (the default)
    Chat(Box<ChatArgs>),
    /// Make one change, shown as a diff and applied on a yes
    Task(TaskArgs),
    /// Write a commit message for what is staged, and commit
    Commit(crate::commands::commit::CommitArgs),
    /// Run the checks that the changes call for, and record the result
    Verify(crate::commands::verify::VerifyArgs),
    /// Find dead code, duplication and complexity in JavaScript and TypeScript
    Fallow(crate::commands::fallow::FallowArgs),
    /// Review the code or its changes, with findings that are checked against the files
    Review(crate::commands::review::ReviewArgs),
    /// Clone a repository, review it, and chat about it
    Repo(crate::commands::repo::RepoArgs),
    /// Browse the commit history, ask about it, or revert a commit
    Timeline(crate::commands::timeline::TimelineArgs),
    /// Run a command, and fix the errors that it prints
    Run(crate::commands::run::RunArgs),
    /// Set up, list or switch model providers
    Provider(ProviderArgs),
    /// List, follow and tidy sessions
    #[command(subcommand)]
    Session(SessionCommand),
    /// Allow the call that a session is waiting on
    Approve(ApproveArgs),
    /// Refuse the call that a session is waiting on
    Deny(DenyArgs),
    /// Show what a session changed
    Diff(DiffArgs),
    /// Take back the last turn that changed files, keeping every later edit
    Undo(UndoArgs),
    /// Take back the last undo
    Redo(SessionArg),
    /// Finish with the worktree of a --worktree session
    #[command(subcommand)]
    Worktree(WorktreeCommand),
    /// List and stop background commands
    #[command(subcommand)]
    Job(JobCommand),
    /// What Lens remembers about this repository
    #[command(subcommand)]
    Memory(MemoryCommand),
    /// What may run here without asking
    #[command(subcommand)]
    Rules(RulesCommand),
    /// Add, list and remove MCP servers
    #[command(subcommand)]
    Mcp(crate::commands::mcp::McpCommand),
    /// Accept the settings that this repository supplies
    Trust(TrustArgs),
    /// Show tokens and cost by day, model and session
    Usage {
        /// How far back to look
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
        days: u32,
    },
    /// Start, stop or inspect the daemon
    #[command(subcommand)]
    Daemon(DaemonCommand),
    /// Connect stdin and stdout to the daemon's socket
    Rpc,
    /// Be an editor's agent, over the Agent Client Protocol on stdin and stdout
    Acp(crate::acp::AcpArgs),
    /// Check the set-up, and say how to mend what is wrong
    Doctor,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  echo 'source <(lens completions bash)' >> ~/.bashrc")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  lens man | man -l -")]
    Man,
}

#[derive(Args, Clone, Default, PartialEq)]
pub struct ChatArgs {
    /// Send this and exit, never asking anything; `-` reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = prompt_text)]
    pub prompt: Option<String>,
    /// Resume this session, or create it
    #[arg(long, visible_alias = "id", value_name = "ID", value_parser = NonEmpty::new())]
    pub session: Option<String>,
    /// Continue the workspace's latest chat
    #[arg(short = 'c', long = "continue")]
    pub latest: bool,
    /// As --continue, for one message
    #[arg(long)]
    pub single: bool,
    /// Run the calls that the session was denied and carry on; alone, pick a session
    #[arg(long)]
    pub resume: bool,
    /// Print each event as a line of JSON, then the result
    #[arg(long, conflicts_with = "detach")]
    pub stream: bool,
    /// Print the session's id and leave the turn running
    #[arg(long)]
    pub detach: bool,
    /// Work in a git worktree of the session's own
    #[arg(long)]
    pub worktree: bool,
    /// If files change, run the checks and have failures repaired; exit 3 if they still fail
    #[arg(long)]
    pub verify: bool,
    /// The chat opens with these in its draft.
    #[arg(skip)]
    pub findings: Vec<lens_protocol::Finding>,
    /// Do not add stdin to the prompt
    #[arg(long)]
    pub no_stdin: bool,
    /// Attach a text file or an image; `-` is stdin
    #[arg(long, value_name = "PATH")]
    pub file: Vec<PathBuf>,
    /// Markdown that goes with the first message.
    #[arg(skip)]
    pub review: Option<String>,
    /// Hold the reply to this JSON Schema, and return it parsed
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    #[command(flatten)]
    pub mode: ModeArgs,
    /// Treat this folder as part of the workspace
    #[arg(long, value_name = "DIR", help_heading = "Permissions")]
    pub add_dir: Vec<PathBuf>,
    /// Offer only these tools
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = NonEmpty::new(), help_heading = "Permissions")]
    pub tools: Option<Vec<String>>,
    /// Add the HTTP tools that this JSON file describes
    #[arg(long, value_name = "FILE", help_heading = "Permissions")]
    pub runtime_tools: Option<PathBuf>,
    #[command(flatten)]
    pub model: ModelArgs,
    /// Stop once the turn has cost this much
    #[arg(long, value_name = "USD", value_parser = amount, help_heading = "Limits")]
    pub max_cost: Option<f64>,
    /// Stop after this many requests to the model
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Limits")]
    pub max_steps: Option<u32>,
    /// Stop after this long
    #[arg(long, value_name = "SECS", value_parser = amount, help_heading = "Limits")]
    pub timeout: Option<f64>,
}

#[derive(Args, Clone, Default, PartialEq)]
#[group(multiple = false)]
pub struct ModeArgs {
    /// Explore and propose; change nothing
    #[arg(long, help_heading = "Permissions")]
    plan: bool,
    /// Write in the workspace without asking
    #[arg(long, help_heading = "Permissions")]
    edit: bool,
    /// As --edit, and run any command, confined by the OS
    #[arg(long, help_heading = "Permissions")]
    sandbox: bool,
    /// Do everything without asking
    #[arg(long, help_heading = "Permissions")]
    pub force_all: bool,
}

impl ModeArgs {
    pub fn chosen(&self) -> Option<Mode> {
        let flags = [
            (self.plan, Mode::Plan),
            (self.edit, Mode::Edit),
            (self.sandbox, Mode::Sandbox),
            (self.force_all, Mode::ForceAll),
        ];
        flags.into_iter().find_map(|(is_set, mode)| is_set.then_some(mode))
    }
}

#[derive(Args, Clone, Default, PartialEq)]
pub struct ModelArgs {
    /// Use this provider instead of the active one
    #[arg(long, value_name = "NAME", value_parser = NonEmpty::new(), help_heading = "Model")]
    pub provider: Option<String>,
    /// Use this model instead of the provider's
    #[arg(long, value_parser = NonEmpty::new(), help_heading = "Model")]
    pub model: Option<String>,
    /// How hard to think: none, minimal, low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL", help_heading = "Model")]
    pub effort: Option<Effort>,
}

#[derive(Args)]
pub struct TaskArgs {
    /// The change to make
    #[arg(required = true)]
    pub text: Vec<String>,
    /// Apply it without asking
    #[arg(long)]
    pub force_all: bool,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Args)]
pub struct ProviderArgs {
    /// List the configured providers
    #[arg(long, group = "action")]
    pub list: bool,
    /// Make this one active
    #[arg(long, group = "action", value_name = "NAME", value_parser = NonEmpty::new())]
    pub switch: Option<String>,
    /// Remove this one
    #[arg(long, group = "action", value_name = "NAME", value_parser = NonEmpty::new())]
    pub remove: Option<String>,
    /// Add or change this one, and make it active
    #[arg(long, group = "action", value_name = "NAME", value_parser = NonEmpty::new())]
    pub provider: Option<String>,
    /// Its model
    #[arg(long, requires = "provider", value_parser = NonEmpty::new())]
    pub model: Option<String>,
    /// Its key
    #[arg(long, requires = "provider", value_name = "KEY", value_parser = NonEmpty::new())]
    pub api_key: Option<String>,
    /// Its address
    #[arg(long, requires = "provider", value_name = "URL", value_parser = NonEmpty::new())]
    pub base_url: Option<String>,
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// List this workspace's sessions, the latest first
    List {
        /// Those of every workspace
        #[arg(long)]
        all: bool,
    },
    /// Print a session
    Show { id: String },
    /// Print a session's events, and each new one as it happens
    Watch {
        id: String,
        /// Start after this event
        #[arg(long, value_name = "SEQ", default_value_t = 0)]
        after: u64,
        /// Exit once no turn is running
        #[arg(long)]
        until_idle: bool,
    },
    /// Find the sessions that hold all of these words
    Search {
        #[arg(required = true)]
        text: Vec<String>,
        /// In every workspace
        #[arg(long)]
        all: bool,
    },
    /// Set a session's title
    Rename {
        id: String,
        #[arg(required = true)]
        name: Vec<String>,
    },
    /// Copy a session, to take it in another direction
    Fork { id: String },
    /// Print a whole session as a document
    Export {
        id: String,
        #[arg(long, default_value = "markdown")]
        format: Format,
    },
    /// Stop the running turn, and drop the prompts that wait
    Cancel { id: String },
    /// Delete a session, and wipe its text from the disk
    Delete { id: String },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    #[value(alias = "md")]
    Markdown,
    Json,
}

#[derive(Args)]
pub struct PendingCall {
    /// The session
    pub id: String,
    /// The call, if several are waiting
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    pub call: Option<String>,
}

#[derive(Args)]
pub struct ApproveArgs {
    #[command(flatten)]
    pub pending: PendingCall,
    /// Also store a rule, so that this project is not asked again
    #[arg(long)]
    pub always: bool,
}

#[derive(Args)]
pub struct DenyArgs {
    #[command(flatten)]
    pub pending: PendingCall,
    /// Tell the model why
    #[arg(long, value_name = "TEXT", value_parser = NonEmpty::new())]
    pub reason: Option<String>,
}

#[derive(Args)]
pub struct SessionArg {
    /// Instead of the latest session that changed files
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    pub session: Option<String>,
}

#[derive(Args)]
pub struct DiffArgs {
    #[command(flatten)]
    pub session: SessionArg,
    /// Only what this turn changed
    #[arg(long, value_name = "N")]
    pub turn: Option<u32>,
    /// List the turns instead
    #[arg(long, conflicts_with = "turn")]
    pub turns: bool,
}

#[derive(Args)]
pub struct UndoArgs {
    #[command(flatten)]
    pub session: SessionArg,
    /// This turn instead of the last
    #[arg(long, value_name = "N")]
    pub turn: Option<u32>,
    /// Also what was only seen to change while a command ran
    #[arg(long)]
    pub all: bool,
}

#[derive(Subcommand)]
pub enum WorktreeCommand {
    /// Merge its changes into this checkout, and remove it
    Apply(SessionArg),
    /// Remove it, with its changes
    Drop(SessionArg),
}

#[derive(Subcommand)]
pub enum JobCommand {
    /// List the jobs that are running in this workspace
    List,
    /// Stop a job, with all that it started
    Stop { session: String, job: u32 },
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// List the memories
    List,
    /// Store one
    Add {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Delete one
    Delete { id: i64 },
    /// Delete all
    Clear,
}

#[derive(Subcommand)]
pub enum RulesCommand {
    /// List the rules in force
    List,
    /// Remove a rule that the answer "always" stored
    Remove { rule: String },
}

#[derive(Args)]
pub struct TrustArgs {
    /// Only show what they would do
    #[arg(long, conflicts_with = "revoke")]
    pub show: bool,
    /// Take the trust back
    #[arg(long)]
    pub revoke: bool,
}

#[derive(Subcommand)]
pub enum DaemonCommand {
    /// Run it in the foreground
    Run {
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// Start it, if it is not running
    Start,
    /// Say whether it is running, without starting it
    Status,
    /// Stop it, interrupting any turn
    Stop,
}

/// A prompt may start with a dash, but one that is just a flag means that its text was left out.
fn prompt_text(text: &str) -> Result<String, &'static str> {
    let is_flag = text.starts_with("--") && text.chars().all(|c| c == '-' || c.is_ascii_lowercase());
    if text.trim().is_empty() || is_flag { Err("it needs the text of a prompt") } else { Ok(text.to_owned()) }
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0).ok_or("it takes a number, 0 or more")
}

/// On wrong usage and for `--help`, it prints what is due and returns how to exit.
pub fn parse(mut words: Vec<OsString>) -> Result<Cli, Exit> {
    if words.iter().any(|word| word.is_empty()) {
        let kept =
            (0..words.len()).map(|at| at == 0 || !words[at].is_empty() || takes_value(&Cli::command(), &words[at - 1]));
        let mut kept = kept.collect::<Vec<bool>>().into_iter();
        words.retain(|_| kept.next() == Some(true));
    }
    let output =
        Output { json: words.iter().any(|word| ["--dev", "-d", "-cd", "-dc", "-dp"].iter().any(|dev| word == dev)) };
    match Cli::try_parse_from(words) {
        Ok(cli) if cli.command.is_some() && cli.chat != ChatArgs::default() => {
            Err(output.fail("A command's flags go after its name, as in `lens chat --prompt TEXT`.", Exit::Failed))
        }
        Ok(cli) => Ok(crate::commands::fallow::reclaim_flags(cli)),
        Err(error) if output.json && error.use_stderr() => {
            let message = error.to_string();
            let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            Err(output.fail(&format!("Wrong usage: {cause}. See `lens --help`."), Exit::Failed))
        }
        Err(help) if output.json => {
            Err(output.done(&serde_json::json!({ "message": help.to_string() }), "").unwrap_or(Exit::Failed))
        }
        Err(error) => {
            error.print().ok();
            Err(if error.use_stderr() { Exit::Failed } else { Exit::Done })
        }
    }
}

fn takes_value(command: &clap::Command, word: &OsString) -> bool {
    let is_named = |arg: &clap::Arg| {
        let longs = arg.get_long_and_visible_aliases().into_iter().flatten().map(|long| format!("--{long}"));
        longs.chain(arg.get_short().map(|short| format!("-{short}"))).any(|name| *word == *name)
    };
    command.get_arguments().any(|arg| is_named(arg) && arg.get_action().takes_values())
        || command.get_subcommands().any(|command| takes_value(command, word))
}
