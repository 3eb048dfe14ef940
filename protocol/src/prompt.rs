use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::SessionInfo;

/// Where a client stands. A turn's tools, keys and proxy settings all come from here. It is never stored.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct World {
    /// An absolute path.
    pub cwd: PathBuf,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// 0o022 if absent.
    #[serde(default = "usual_umask")]
    pub umask: u32,
}

fn usual_umask() -> u32 {
    0o022
}

impl World {
    /// This process's environment and umask, at `cwd`.
    pub fn of_this_process(cwd: PathBuf) -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        // The umask can only be read by setting it.
        let umask = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
        rustix::process::umask(umask);
        Self { cwd, env: std::env::vars_os().filter_map(text).collect(), umask: umask.as_raw_mode() as _ }
    }

    /// A variable, unless it is unset or empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

impl fmt::Debug for World {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("World").field("cwd", &self.cwd).finish_non_exhaustive()
    }
}

/// What may run without asking, from the narrowest to the widest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Plan,
    Ask,
    #[default]
    Auto,
    Edit,
    Sandbox,
    ForceAll,
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// How hard a reasoning model thinks. Each provider maps it to the nearest level that it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    pub const ALL: [Self; 7] = [Self::None, Self::Minimal, Self::Low, Self::Medium, Self::High, Self::Xhigh, Self::Max];
}

impl fmt::Display for Effort {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl std::str::FromStr for Effort {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|level| level.to_string() == text);
        found.ok_or_else(|| format!("use one of {}", Self::ALL.map(|level| level.to_string()).join(", ")))
    }
}

/// What a prompt asks of the session.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// Send the text to the model.
    #[default]
    Message,
    /// Run the calls that the last turn was denied, take in prompts held since a restart, and carry on.
    Resume,
    /// Summarise the history now. The text, if any, says what to keep.
    Compact,
    /// Run the text as the user's own shell command. The model sees its output with the next message.
    Shell,
}

/// What happens to a call that needs permission.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Approvals {
    /// Log an `approvalRequested` event and wait, for as long as it takes.
    #[default]
    Ask,
    Deny,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct PromptOptions {
    /// Becomes the prompt's id. A second call with the same key returns the first one's answer.
    pub key: Option<String>,
    pub action: Action,
    /// With no `session`: use the workspace's latest chat, if it has one.
    pub latest: bool,
    /// Join the running turn at its next step instead of waiting for it to end. A prompt in a
    /// narrower mode than that turn's waits all the same.
    pub steer: bool,
    /// Cancel this prompt if this connection closes.
    pub owned: bool,
    /// Use the environment, folder and model of the session's last prompt from a terminal, while the daemon
    /// has them in memory.
    pub from_editor: bool,
    /// Give the session a git worktree of its own, in which this and its later turns run.
    pub worktree: bool,
    /// If the turn changes files, run the checks before it ends, and hand failures back to the model.
    pub verify: bool,
    pub mode: Mode,
    pub approvals: Approvals,
    /// Folders that count as part of the workspace.
    pub add_dirs: Vec<PathBuf>,
    /// Offer only these tools.
    pub tools: Option<Vec<String>>,
    /// Tools that are HTTP endpoints, as the text of a JSON file.
    pub runtime_tools: Option<Upload>,
    /// Run those tools without asking.
    pub runtime_tools_approved: bool,
    /// More MCP servers, by name, each as in the config's `mcpServers`.
    pub mcp_servers: serde_json::Map<String, Value>,
    #[serde(flatten)]
    pub model: ModelRequest,
    /// Text files and images for the model.
    pub files: Vec<Upload>,
    /// A JSON Schema that the final reply must satisfy.
    pub schema: Option<Value>,
    /// The most model requests that the turn may make.
    pub max_steps: Option<u32>,
    pub max_cost_usd: Option<f64>,
    /// Counted from when the prompt is accepted, so it includes any wait in the queue.
    pub timeout_secs: Option<f64>,
}

/// Overrides the configured choice of model.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelRequest {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

/// A file that the client has read.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Upload {
    pub name: String,
    pub base64: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Accepted {
    pub session: SessionInfo,
    /// The prompt's id.
    pub prompt: String,
    /// The `seq` of its `prompt` event.
    pub seq: u64,
    /// Whether it waits behind another turn.
    pub queued: bool,
}
