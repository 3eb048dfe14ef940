//! What users add to Lens: MCP servers, skills and commands. And what a delegated task comes to.

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::openrpc::api;
use crate::{Call, FileState, Usage, World};

api! {
    #[rpc(server, client)]
    /// MCP servers, skills and custom commands.
    trait ExtensionApi, described by extension_methods {
        /// Lists the MCP servers that a prompt from `world` would have, starting those that are not running.
        "mcp.list" => fn mcp_servers(&self, world: World) -> McpServers;
        /// Adds a server to the user's config. `server` is an entry of `mcpServers`.
        "mcp.add" => fn add_mcp_server(&self, name: String, server: Value) -> ();
        /// Removes a server from the user's config.
        "mcp.remove" => fn remove_mcp_server(&self, name: String) -> ();
        /// Lists the skills that a prompt from `world` would have.
        "skills.list" => fn skills(&self, world: World) -> SkillList;
        /// Lists the custom commands, skills among them. `session.prompt` expands a text that starts with one.
        "commands.list" => fn custom_commands(&self, world: World) -> CommandList;
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct McpServers {
    pub servers: Vec<McpServer>,
    /// The files whose servers are left out, and why.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct McpServer {
    pub name: String,
    /// Where it is written.
    pub file: PathBuf,
    /// Its command or URL, with variables as they are written.
    pub target: String,
    pub state: McpState,
    /// As the model knows them.
    pub tools: Vec<String>,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum McpState {
    Ready,
    Disabled,
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SkillList {
    pub skills: Vec<Skill>,
    /// The files that are skipped, and why.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`, with links resolved.
    pub file: PathBuf,
    /// The model is told of it. If not, only the user starts it.
    pub is_offered: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommandList {
    pub commands: Vec<CustomCommand>,
    /// The files that are skipped, and why. Each starts with its `/name`.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomCommand {
    /// Without the slash.
    pub name: String,
    pub description: String,
    /// The arguments that it takes, such as `[file]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    pub file: PathBuf,
    pub is_skill: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DelegationEnd {
    /// The `delegate` call.
    pub call: String,
    pub session: String,
    /// What the child used, if anything. It counts towards this session's total.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The child's calls that needed permission. A resume of this session runs them.
    pub unapproved: Vec<Unapproved>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unapproved {
    pub call: Call,
    pub description: String,
    /// The file that it would change, as the child knew it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<FileState>,
}
