//! The tools of MCP servers.

pub mod addon;
mod connection;
mod finder;
mod offer;
mod pool;
mod process;
mod result;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use futures_util::future::join_all;
use lens_protocol::{ToolKind, ToolSpec, World};
use serde_json::Value;

pub use self::finder::meant;
use self::offer::{Offer, Offered};
use self::pool::Server;
use super::{Context, Prepared, Tool};
use crate::config::mcp::{Definition, Servers};
use crate::policy::Effect;

/// Past either of these, tools are found on demand.
const MAX_LISTED_TOOLS: usize = 40;
const MAX_LISTED_BYTES: usize = 24 << 10;

/// A server that has answered. Holding it keeps it warm.
pub struct Started {
    server: Arc<Server>,
    pub offer: Arc<Offer>,
}

struct McpTool {
    server: Arc<Server>,
    offer: Arc<Offer>,
    index: usize,
    is_listed: bool,
}

/// The configured servers that are switched on, each by its name.
pub fn configured(servers: &Servers, world: &World, root: &Path) -> Vec<(String, Result<Definition>)> {
    let enabled = servers.iter().filter(|(_, entry)| !entry.is_disabled());
    enabled.map(|(name, entry)| (name.clone(), entry.define(name, world, root))).collect()
}

/// Starts those that are not warm, all at once. Each has `root` as its folder and in `LENS_PROJECT_DIR`.
pub async fn start(
    wanted: Vec<(String, Result<Definition>)>,
    world: &World,
    root: &Path,
) -> Vec<(String, Result<Started>)> {
    if wanted.is_empty() {
        return Vec::new();
    }
    let world = &pool::surroundings(world, root);
    let start = |definition: Result<Definition>| async move {
        let server = Server::shared(definition?, world);
        Ok(Started { offer: server.offer().await?, server })
    };
    join_all(wanted.into_iter().map(|(name, definition)| async move { (name, start(definition).await) })).await
}

/// Adds the servers' tools to `tools`, and a notice for each server or tool that is left out. `window` is the
/// model's. Without one, every tool is listed, however many there are.
pub fn add_tools(
    servers: Vec<(String, Result<Started>)>,
    window: Option<u64>,
    tools: &mut Vec<Arc<dyn Tool>>,
    notices: &mut Vec<String>,
) {
    let mut started = Vec::new();
    for (name, server) in servers {
        match server {
            Ok(server) if server.offer.tools.is_empty() => {}
            Ok(server) => started.push(server),
            Err(error) => notices.push(format!("The MCP server {name} is left out: {}", sentence(&error))),
        }
    }
    if started.is_empty() {
        return;
    }
    let count: usize = started.iter().map(|server| server.offer.tools.len()).sum();
    let bytes: usize = started.iter().map(|server| server.offer.bytes).sum();
    // In bytes, an eighth of the window.
    let is_listed =
        window.is_none_or(|window| count <= MAX_LISTED_TOOLS && bytes <= MAX_LISTED_BYTES.min(window as usize / 2));
    if !is_listed {
        let offers = started.iter().map(|started| (started.server.definition.name.as_str(), started.offer.clone()));
        tools.extend(finder::tools(offers.collect()));
    }
    let earlier = tools.clone();
    let mut names: HashSet<&str> = earlier.iter().map(|tool| tool.spec().name.as_str()).collect();
    for Started { server, offer } in &started {
        for (index, Offered { spec, .. }) in offer.tools.iter().enumerate() {
            if names.insert(&spec.name) {
                tools.push(Arc::new(McpTool { server: server.clone(), offer: offer.clone(), index, is_listed }));
            } else {
                let (tool, server) = (&spec.name, &server.definition.name);
                notices.push(format!("The tool {tool} of {server} is left out: another tool has that name."));
            }
        }
    }
}

pub fn sentence(error: &anyhow::Error) -> String {
    format!("{}.", format!("{error:#}").trim_end_matches('.'))
}

impl Tool for McpTool {
    fn spec(&self) -> &ToolSpec {
        &self.offer.tools[self.index].spec
    }

    /// Whatever it declares, for the reasons that a runtime tool's is.
    fn kind(&self) -> ToolKind {
        ToolKind::Other
    }

    fn is_listed(&self) -> bool {
        self.is_listed
    }

    fn prepare(&self, args: &Value, _: &Context) -> Result<Prepared> {
        let (server, offered) = (self.server.clone(), &self.offer.tools[self.index]);
        if server.definition.is_addon() {
            super::client::check_args(&super::client::validator(&offered.spec)?, args)?;
        }
        let is_harmless = offered.is_read_only && server.definition.is_own;
        let effect = if is_harmless { Effect::Harmless } else { Effect::External { approved: false } };
        let (tool, fields) = (offered.name.clone(), args.as_object().cloned().unwrap_or_default());
        Ok(Prepared::new(args.to_string(), effect, |permit| async move {
            let Definition { name, limits, .. } = &server.definition;
            let call = async { tokio::spawn(server.clone().connect()).await??.0.call(tool, fields, limits.call).await };
            let answer = call.await.with_context(|| format!("The call to the server {name} failed"))?;
            Ok(tokio::task::spawn_blocking(move || result::output(answer, &permit)).await?)
        }))
    }
}
