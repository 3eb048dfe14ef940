use std::collections::HashMap;

use jsonrpsee::core::async_trait;
use lens_protocol::{CommandList, Error, ExtensionApiServer, McpServer, McpServers, McpState, SkillList, World};
use serde_json::Value;

use super::Caller;
use crate::config::commands::Commands;
use crate::config::skills::Skills;
use crate::config::{self, Settings};
use crate::tool::mcp;
use crate::workspace::Workspace;
use crate::workspace::secrets::Secrets;

#[async_trait]
impl ExtensionApiServer for Caller {
    async fn mcp_servers(&self, world: World) -> Result<McpServers, Error> {
        let (workspace, home, secrets) = (Workspace::around(&world.cwd)?, &self.services().home, Secrets::default());
        let Settings { config, supplied, mut problems, .. } = self.settings(&workspace)?;
        secrets.learn_surroundings(&world, &workspace, &config);
        let mask = |text: String| secrets.known().mask(&text).into_owned();
        let wanted = mcp::configured(&config.mcp_servers, &world, &workspace.root);
        let started: HashMap<_, _> = mcp::start(wanted, &world, &workspace.root).await.into_iter().collect();
        let describe = |(name, entry): (&String, &config::mcp::Entry)| {
            let (state, tools, error) = match started.get(name) {
                None => (McpState::Disabled, Vec::new(), None),
                Some(Err(error)) => (McpState::Failed, Vec::new(), Some(mask(mcp::sentence(error)))),
                Some(Ok(server)) => {
                    (McpState::Ready, server.offer.tools.iter().map(|tool| tool.spec.name.clone()).collect(), None)
                }
            };
            let file = entry.supplied_by.clone().unwrap_or_else(|| home.config());
            McpServer { name: name.clone(), file, target: mask(entry.target()), state, tools, error }
        };
        for item in supplied.iter().filter(|item| !item.trusted) {
            let servers = item.effects.iter().filter(|effect| effect.contains(config::mcp::AS_SERVER));
            let file = workspace.show(&item.file);
            problems
                .extend(servers.map(|effect| format!("{file} is not trusted. After `lens trust` it would {effect}.")));
        }
        Ok(McpServers { servers: config.mcp_servers.iter().map(describe).collect(), problems })
    }

    async fn add_mcp_server(&self, name: String, server: Value) -> Result<(), Error> {
        self.blocking(move |caller| config::mcp::add(&caller.services().home, &name, server)).await
    }

    async fn remove_mcp_server(&self, name: String) -> Result<(), Error> {
        self.blocking(move |caller| config::mcp::remove(&caller.services().home, &name)).await
    }

    async fn skills(&self, world: World) -> Result<SkillList, Error> {
        self.blocking(move |caller| {
            let (root, mut problems) = (Workspace::around(&world.cwd)?.root, Vec::new());
            Ok(SkillList {
                skills: Skills::find(&caller.services().home, &world, &root, &mut problems).found,
                problems,
            })
        })
        .await
    }

    async fn custom_commands(&self, world: World) -> Result<CommandList, Error> {
        self.blocking(move |caller| {
            let (root, mut problems) = (Workspace::around(&world.cwd)?.root, Vec::new());
            Ok(CommandList {
                commands: Commands::find(&caller.services().home, &world, &root, &mut problems).list(),
                problems,
            })
        })
        .await
    }
}
