//! Memories and rules.

use anyhow::Result;
use lens_protocol::{Memory, ProjectApiClient, Rule};
use serde_json::json;

use crate::App;
use crate::args::{MemoryCommand, RulesCommand};
use crate::output::Exit;
use crate::text::table;

pub async fn memory(app: &App, command: MemoryCommand) -> Result<Exit> {
    let (client, cwd) = (app.connect().await?, app.cwd.clone());
    match command {
        MemoryCommand::List => {
            let memories = client.memories(cwd).await?;
            app.output.done(&json!({ "memories": memories }), &describe_memories(&memories))
        }
        MemoryCommand::Add { text } => {
            let memory = client.add_memory(app.world(), text.join(" ")).await?;
            app.output.done(&memory, &format!("Stored as memory {}.", memory.id))
        }
        MemoryCommand::Delete { id } => {
            let memory = client.delete_memory(cwd, id).await?;
            app.output.done(&json!({ "deleted": memory }), &format!("Deleted memory {id}: {}", memory.content))
        }
        MemoryCommand::Clear => {
            let count = client.clear_memories(cwd).await?;
            app.output.done(&json!({ "cleared": count }), &format!("Memories deleted: {count}."))
        }
    }
}

pub fn describe_memories(memories: &[Memory]) -> String {
    let rows: Vec<_> = memories.iter().map(|memory| vec![memory.id.to_string(), memory.content.clone()]).collect();
    if rows.is_empty() { "Nothing is remembered about this repository.".to_owned() } else { table(&rows) }
}

pub async fn rules(app: &App, command: RulesCommand) -> Result<Exit> {
    let (client, cwd) = (app.connect().await?, app.cwd.clone());
    match command {
        RulesCommand::List => {
            let rules = client.rules(cwd).await?;
            app.output.done(&json!({ "rules": rules }), &describe_rules(&rules))
        }
        RulesCommand::Remove { rule } => {
            let rule = client.remove_rule(cwd, rule).await?.rule;
            app.output.done(&json!({ "removed": rule }), &format!("Removed the rule: {rule}"))
        }
    }
}

pub fn describe_rules(rules: &[Rule]) -> String {
    let row = |rule: &Rule| {
        let source = rule.file.as_ref().map_or("answered \"always\"".to_owned(), |file| file.display().to_string());
        vec![if rule.allow { "allow" } else { "deny" }.to_owned(), rule.rule.clone(), source]
    };
    if rules.is_empty() {
        "There are no rules here.".to_owned()
    } else {
        table(&rules.iter().map(row).collect::<Vec<_>>())
    }
}
