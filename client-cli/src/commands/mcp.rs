//! `lens mcp`.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use lens_protocol::{ExtensionApiClient, McpServer, McpServers, McpState};
use serde_json::{Map, Value, json};

use crate::App;
use crate::output::Exit;
use crate::text::{counted, one_line, table};

#[derive(Subcommand)]
pub enum McpCommand {
    /// Add a server to your config: `NAME -- COMMAND ARGS`, or `NAME URL`
    Add(AddArgs),
    /// List the servers in force here, and check that each answers
    List,
    /// Remove a server from your config
    Remove { name: String },
}

#[derive(Args)]
pub struct AddArgs {
    /// Its tools will be named NAME__TOOL
    name: String,
    /// Set a variable for the command
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = |text: &str| pair(text, '='))]
    env: Vec<(String, String)>,
    /// Send a header to the URL
    #[arg(short = 'H', long, value_name = "NAME: VALUE", value_parser = |text: &str| pair(text, ':'))]
    header: Vec<(String, String)>,
    /// The URL, or the command and its arguments
    #[arg(required = true)]
    target: Vec<String>,
}

fn pair(text: &str, separator: char) -> Result<(String, String), String> {
    let pair = text.split_once(separator).filter(|(name, _)| !name.trim().is_empty());
    let (name, value) = pair.ok_or_else(|| format!("write it as NAME{separator}VALUE"))?;
    Ok((name.trim().to_owned(), value.trim_start().to_owned()))
}

pub async fn run(app: &App, command: McpCommand) -> Result<Exit> {
    let client = app.connect().await?;
    match command {
        McpCommand::Add(args) => {
            let name = args.name.clone();
            client.add_mcp_server(name.clone(), entry(app, args)?).await?;
            app.output
                .done(&json!({ "added": name }), &format!("Added {name}. `lens mcp list` checks that it answers."))
        }
        McpCommand::List => {
            let servers = client.mcp_servers(app.world()).await?;
            app.output.done(&servers, &describe(&servers))
        }
        McpCommand::Remove { name } => {
            client.remove_mcp_server(name.clone()).await?;
            app.output.done(&json!({ "removed": name }), &format!("Removed {name}."))
        }
    }
}

fn entry(app: &App, AddArgs { env, header, mut target, .. }: AddArgs) -> Result<Value> {
    let first = target.remove(0);
    let (mut entry, field, pairs) = if first.starts_with("http://") || first.starts_with("https://") {
        ensure!(target.is_empty() && env.is_empty(), "A URL takes no arguments and no --env. Use --header.");
        (json!({ "type": "http", "url": first }), "headers", header)
    } else {
        ensure!(header.is_empty(), "A command takes no --header. Use --env.");
        // Your config serves every workspace, and `./server` means this one's.
        let is_relative = first.starts_with("./") || first.starts_with("../");
        let command = if is_relative { json!(std::path::absolute(app.cwd.join(first))?) } else { json!(first) };
        (json!({ "command": command, "args": target }), "env", env)
    };
    if !pairs.is_empty() {
        entry[field] = pairs.into_iter().map(|(name, value)| (name, value.into())).collect::<Map<_, _>>().into();
    }
    Ok(entry)
}

pub fn describe(McpServers { servers, problems }: &McpServers) -> String {
    let row = |server: &McpServer| {
        let state = match server.state {
            McpState::Ready => counted(server.tools.len(), "tool"),
            McpState::Disabled => "disabled".to_owned(),
            McpState::Failed => "failed".to_owned(),
        };
        vec![server.name.clone(), state, one_line(&server.target, 60), server.file.display().to_string()]
    };
    let listed = match &servers[..] {
        [] => "There are no MCP servers here. `lens mcp add` adds one.\n".to_owned(),
        servers => table(&servers.iter().map(row).collect::<Vec<_>>()),
    };
    let errors =
        servers.iter().filter_map(|server| Some(format!("{} failed: {}", server.name, server.error.as_ref()?)));
    errors.chain(problems.iter().cloned()).fold(listed, |text, line| format!("{text}{line}\n"))
}
