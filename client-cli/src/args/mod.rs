//! The commands and flags. Their doc comments are the help.

mod examples;
mod manage;
mod parse;
mod turn;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

pub use self::manage::*;
pub use self::parse::parse;
pub use self::turn::*;

/// A coding agent that reads, edits and runs things in your repository
#[derive(Parser)]
#[command(name = "lens", version, after_help = examples::CHAT, max_term_width = 110)]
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
#[command(defer = true)]
pub enum Command {
    /// Chat, or with --prompt send one message (the default)
    #[command(after_help = examples::CHAT)]
    Chat(Box<ChatArgs>),
    /// Make one change, shown as a diff and applied on a yes
    #[command(after_help = examples::TASK)]
    Task(TaskArgs),
    /// Write a commit message for what is staged, and commit
    Commit(crate::commands::commit::CommitArgs),
    /// Run the checks that the changes call for, and record the result
    #[command(after_help = examples::VERIFY)]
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
    #[command(after_help = examples::PROVIDER)]
    Provider(ProviderArgs),
    /// List, follow and tidy sessions
    #[command(subcommand, after_help = examples::SESSION)]
    Session(SessionCommand),
    /// Allow the call that a session is waiting on
    #[command(after_help = examples::APPROVE)]
    Approve(ApproveArgs),
    /// Refuse the call that a session is waiting on
    #[command(after_help = examples::APPROVE)]
    Deny(DenyArgs),
    /// Show what a session changed
    #[command(after_help = examples::UNDO)]
    Diff(DiffArgs),
    /// Take back the last turn that changed files, keeping every later edit
    #[command(after_help = examples::UNDO)]
    Undo(UndoArgs),
    /// Take back the last undo
    #[command(after_help = examples::UNDO)]
    Redo(SessionArg),
    /// Finish with the worktree of a --worktree session
    #[command(subcommand, after_help = examples::WORKTREE)]
    Worktree(WorktreeCommand),
    /// List and stop background commands
    #[command(subcommand)]
    Job(JobCommand),
    /// What Lens remembers about this repository
    #[command(subcommand, after_help = examples::MEMORY)]
    Memory(MemoryCommand),
    /// What may run here without asking
    #[command(subcommand)]
    Rules(RulesCommand),
    /// Add, list and remove MCP servers
    #[command(subcommand, after_help = examples::MCP)]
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
