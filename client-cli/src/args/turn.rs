//! The flags of the commands that prompt a model.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use lens_protocol::{Effort, Mode};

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
    /// Carry on after a denial (running those calls) or an interruption; alone, pick a session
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

/// A prompt may start with a dash, but one that is just a flag means that its text was left out.
fn prompt_text(text: &str) -> Result<String, &'static str> {
    let is_flag = text.starts_with("--") && text.chars().all(|c| c == '-' || c.is_ascii_lowercase());
    if text.trim().is_empty() || is_flag { Err("it needs the text of a prompt") } else { Ok(text.to_owned()) }
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0).ok_or("it takes a number, 0 or more")
}
