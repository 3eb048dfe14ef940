//! `/memory`, `/jobs`, `/usage` and `/trust`.

use anyhow::{Result, bail};
use lens_protocol::{HistoryApiClient, ProjectApiClient, SessionApiClient};

use super::{Chat, Choice, Scope, split};
use crate::commands::project::describe_memories;
use crate::commands::trust::describe_trust;
use crate::commands::usage;
use crate::text::{cost, one_line, table};

pub async fn memory(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    let (client, cwd) = (chat.client.clone(), chat.app.cwd.clone());
    let text = match split(arguments) {
        ("" | "list", "") => describe_memories(&client.memories(cwd).await?),
        ("add", text) if !text.is_empty() => {
            format!("Stored as memory {}.", client.add_memory(chat.app.world(), text.to_owned()).await?.id)
        }
        ("delete", id) if let Ok(id) = id.parse() => {
            format!("Deleted memory {id}: {}", client.delete_memory(cwd, id).await?.content)
        }
        ("clear", "") => format!("Memories deleted: {}.", client.clear_memories(cwd).await?),
        _ => bail!("Use /memory list, /memory add TEXT, /memory delete ID or /memory clear."),
    };
    chat.say(&text)
}

pub async fn memory_arguments(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    if before == "delete" {
        let memories = scope.client.memories(scope.world.cwd.clone()).await?;
        return Ok(memories.iter().map(|memory| Choice::new(memory.id, one_line(&memory.content, 100))).collect());
    }
    let actions = [("list", "Show them"), ("add", "Store one"), ("delete", "Delete one"), ("clear", "Delete them all")];
    Ok(Choice::first(before, &actions))
}

pub async fn jobs(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    match split(arguments) {
        ("", _) => {
            let jobs = chat.client.get(chat.id(), chat.app.here()).await?.jobs;
            let rows: Vec<_> = jobs.iter().map(|job| vec![job.id.to_string(), one_line(&job.command, 200)]).collect();
            chat.say(&if rows.is_empty() { "No job is running.".to_owned() } else { table(&rows) })
        }
        ("stop", id) if let Ok(id) = id.parse() => {
            let job = chat.client.stop_job(chat.id(), chat.app.here(), id).await?;
            chat.say(&format!("Stopped job {id}: {}", one_line(&job.command, 200)))
        }
        _ => bail!("Use /jobs or /jobs stop ID."),
    }
}

pub async fn job_arguments(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    if before != "stop" {
        return Ok(Choice::first(before, &[("stop", "Stop a job and all of its processes")]));
    }
    let jobs = scope.client.get(scope.session.clone(), Some(scope.world.cwd.clone())).await?.jobs;
    Ok(jobs.iter().map(|job| Choice::new(job.id, one_line(&job.command, 100))).collect())
}

pub async fn usage(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    let (report, own) = (chat.client.usage(chat.app.world(), None).await?, chat.session.detail.usage);
    chat.say(&usage::describe(&report))?;
    let (input, cached, output) = (own.input_tokens, own.cached_tokens, own.output_tokens);
    chat.say(&format!("This session: {input} tokens in ({cached} cached), {output} out, cost {}.", cost(&own)))
}

pub async fn trust(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    let items = chat.client.trust_items(chat.app.cwd.clone()).await?;
    if items.iter().all(|item| item.trusted) {
        return chat.say(&describe_trust(&items));
    }
    chat.ask_for_trust(items).await?;
    chat.choose_model().await
}
