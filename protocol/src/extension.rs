//! What users add to Lens: MCP servers, skills and commands.

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::World;
use crate::openrpc::api;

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
