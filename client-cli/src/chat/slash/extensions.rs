//! `/mcp`, `/skills` and custom commands.

use anyhow::Result;
use lens_protocol::{CommandList, ExtensionApiClient, SkillList, World};

use super::{Chat, Choice, Scope, find, help_row};
use crate::commands::mcp;
use crate::text::{one_line, table};

const HELP_CHARS: usize = 100;

pub async fn mcp(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    let (client, world) = (chat.client.clone(), world(chat));
    let servers = chat.wait(client.mcp_servers(world)).await??;
    chat.say(&mcp::describe(&servers))
}

pub async fn skills(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    let SkillList { skills, problems } = chat.client.skills(world(chat)).await?;
    let names = skills.iter().map(|skill| skill.name.chars().count()).max().unwrap_or(0);
    let room = chat.terminal.size().0.saturating_sub(names + 3).max(20);
    let rows: Vec<_> =
        skills.iter().map(|skill| vec![skill.name.clone(), one_line(&skill.description, room)]).collect();
    let none = "There are no skills here. A skill is a folder with a SKILL.md in ~/.lens/skills or .lens/skills.\n";
    chat.say(&(if rows.is_empty() { none.to_owned() } else { table(&rows) } + &problems.join("\n")))
}

/// Where the session's prompts run.
fn world(chat: &Chat<'_>) -> World {
    World { cwd: chat.folder(), ..chat.app.world() }
}

/// Less those that the chat's own commands hide.
fn reachable(mut list: CommandList) -> CommandList {
    list.commands.retain(|command| find(&command.name).is_none());
    list
}

/// Whether `/name` is for the daemon, which expands it or says what is wrong with its file.
pub async fn is_custom(chat: &mut Chat<'_>, name: &str) -> Result<bool> {
    if find(name).is_some() {
        return Ok(false);
    }
    chat.ensure_connected().await?;
    let CommandList { commands, problems } = chat.client.custom_commands(world(chat)).await?;
    let faulty = format!("/{name} ");
    Ok(commands.iter().any(|command| command.name == name) || problems.iter().any(|it| it.starts_with(&faulty)))
}

pub async fn choices(scope: &Scope) -> Vec<Choice> {
    let list = scope.client.custom_commands(World { cwd: scope.folder.clone(), ..scope.world.clone() }).await;
    let commands = list.into_iter().flat_map(|list| reachable(list).commands);
    commands.map(|command| Choice::new(command.name, one_line(&command.description, HELP_CHARS))).collect()
}

pub async fn help(chat: &mut Chat<'_>) -> Result<()> {
    let CommandList { commands, problems } = reachable(chat.client.custom_commands(world(chat)).await?);
    let rows = commands.iter().filter(|command| !command.is_skill).map(|command| {
        let usage = one_line(&format!("/{} {}", command.name, command.hint.as_deref().unwrap_or_default()), HELP_CHARS);
        help_row((&usage, &one_line(&command.description, HELP_CHARS)))
    });
    chat.print(rows.collect())?;
    problems.iter().try_for_each(|problem| chat.say(problem))
}
