//! The flags of the commands that manage providers, sessions, changes and the daemon.

use clap::builder::NonEmptyStringValueParser as NonEmpty;
use clap::{Args, Subcommand, ValueEnum};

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
        /// Markdown to read, or JSON with every event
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
    /// This session, instead of the latest that changed files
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
    Stop {
        /// The session that started it
        session: String,
        /// Its number, from `lens job list`
        job: u32,
    },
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
