use anyhow::{Result, bail};
use lens_protocol::client::{self, Client, Feed};
use lens_protocol::{
    Answer, DaemonApiClient, Decision, Event, HistoryApiClient, Record, SessionApiClient, SessionDetail, SessionInfo,
    SessionState,
};
use serde_json::json;

use crate::args::{Format, JobCommand, PendingCall, SessionCommand};
use crate::output::{self, Exit};
use crate::text::{age, one_line, printable, table};
use crate::{App, transcript};

pub async fn run(app: &App, command: SessionCommand) -> Result<Exit> {
    let client = &app.connect().await?;
    match command {
        SessionCommand::List { all } => {
            let sessions = client.list(app.here().filter(|_| !all)).await?;
            let rows: Vec<_> = sessions.iter().map(|session| row(session, all)).collect();
            let text = if rows.is_empty() { "There are no sessions here yet.".to_owned() } else { table(&rows) };
            app.output.done(&json!({ "sessions": sessions }), &text)
        }
        SessionCommand::Search { text, all } => {
            let hits = client.search(text.join(" "), app.here().filter(|_| !all)).await?;
            let lines = hits
                .iter()
                .map(|hit| format!("{}\n    {}\n", row(&hit.info, all).join("  "), one_line(&hit.snippet, 140)));
            let text =
                if hits.is_empty() { "No session holds all of those words.".to_owned() } else { lines.collect() };
            app.output.done(&json!({ "sessions": hits }), &text)
        }
        SessionCommand::Show { id } => {
            let detail = client.get(id, app.here()).await?;
            let records = records(client, &detail.info).await?;
            let lines = records.iter().filter_map(|record| transcript::plain(&record.event));
            let text = lines.fold(row(&detail.info, false).join("  "), |text, line| text + "\n" + &line);
            app.output.done(&document(&detail, &records), &text)
        }
        SessionCommand::Export { id, format } => {
            let detail = client.get(id, app.here()).await?;
            let records = records(client, &detail.info).await?;
            match format {
                _ if app.output.json => output::print_json(&document(&detail, &records))?,
                Format::Json => output::print_content(&format!("{:#}\n", document(&detail, &records)))?,
                Format::Markdown => output::print_content(&transcript::markdown(&detail.info, &records))?,
            }
            Ok(Exit::Done)
        }
        SessionCommand::Watch { id, after, until_idle } => watch(app, client, id, after, until_idle).await,
        SessionCommand::Rename { id, name } => {
            let session = client.rename(id, app.here(), name.join(" ")).await?;
            app.output.done(&session, &format!("Session {} is now titled: {}", session.id, session.title))
        }
        SessionCommand::Fork { id } => {
            let fork = client.fork(id, app.here()).await?;
            app.output.done(&json!({ "id": fork.id, "sessionId": fork.id, "title": fork.title }), &fork.id)
        }
        SessionCommand::Cancel { id } => {
            let cancelled = client.cancel(id, app.here(), None).await?;
            let text = if cancelled.is_empty() { "Nothing was running." } else { "Cancelled." };
            app.output.done(&json!({ "cancelled": cancelled }), text)
        }
        SessionCommand::Delete { id } => {
            client.delete(vec![id.clone()], app.here()).await?;
            app.output.done(&json!({ "deleted": id }), &format!("Deleted session {id}."))
        }
    }
}

fn row(session: &SessionInfo, with_workspace: bool) -> Vec<String> {
    let mut row = vec![session.id.clone(), session.state.to_string(), age(session.updated), session.title.clone()];
    row.extend(with_workspace.then(|| session.workspace.display().to_string()));
    row
}

/// Every stored event, as of when `session` was fetched.
async fn records(client: &Client, session: &SessionInfo) -> Result<Vec<Record>> {
    let (mut feed, mut records) = (Feed::new(session, 0, false), Vec::<Record>::new());
    while records.last().and_then(|record| record.seq).unwrap_or(0) < session.last_seq {
        records.push(feed.next(client).await?);
    }
    Ok(records)
}

fn document(detail: &SessionDetail, records: &[Record]) -> serde_json::Value {
    let mut document = json!(detail);
    document["events"] = json!(records);
    document
}

async fn watch(app: &App, client: &Client, id: String, after: u64, until_idle: bool) -> Result<Exit> {
    let mut session = client.get(id, app.here()).await?.info;
    let (mut feed, mut seen) = (Feed::new(&session, after, app.output.json), after);
    while !(until_idle && session.state == SessionState::Idle && seen >= session.last_seq) {
        let record = tokio::select! {
            record = feed.next(client) => match record {
                Err(error) if client::is_gone(&error) => bail!("The daemon stopped. Watch on with `--after {seen}`."),
                record => record?,
            },
            error = client.frozen() => return Err(error),
        };
        seen = record.seq.unwrap_or(seen);
        if app.output.json {
            output::print_json(&record)?;
        } else if let Some(text) = transcript::plain(&record.event) {
            output::print(&format!("{}\n", printable(&text)))?;
        }
        if until_idle && seen > session.last_seq && matches!(record.event, Event::TurnEnded(_)) {
            session = client.get(session.id, Some(session.workspace)).await?.info;
        }
    }
    Ok(Exit::Done)
}

pub async fn answer(app: &App, pending: PendingCall, answer: Answer) -> Result<Exit> {
    let decision = answer.decision;
    let approval = app.connect().await?.answer(pending.id, app.here(), pending.call, answer).await?;
    let (view, verb) = (&approval.view, if decision == Decision::Deny { "Denied" } else { "Approved" });
    let mut text =
        format!("{verb} {}: {}\n{}", view.tool, view.description, approval.diff.as_deref().unwrap_or_default());
    if decision == Decision::Always {
        text += &format!("Stored for this project: {}", approval.always.join(", "));
    }
    let mut value = json!(approval);
    value["decision"] = json!(decision);
    app.output.done(&value, &text)
}

pub async fn job(app: &App, command: JobCommand) -> Result<Exit> {
    let client = app.connect().await?;
    if let JobCommand::Stop { session, job } = command {
        let job = client.stop_job(session, app.here(), job).await?;
        return app.output.done(&json!({ "stopped": job }), &format!("Stopped job {}: {}", job.id, job.command));
    }
    let (busy, mut jobs, mut rows) = (client.daemon_status().await?.busy, Vec::new(), Vec::new());
    for session in client.list(app.here()).await?.into_iter().filter(|session| busy.contains(&session.id)) {
        for job in client.get(session.id.clone(), app.here()).await?.jobs {
            rows.push(vec![session.id.clone(), job.id.to_string(), one_line(&job.command, 100)]);
            jobs.push(json!({ "session": session.id, "id": job.id, "command": job.command }));
        }
    }
    app.output.done(
        &json!({ "jobs": jobs }),
        &if rows.is_empty() { "No job is running here.".to_owned() } else { table(&rows) },
    )
}
