//! Starting, finding and tidying sessions.

use anyhow::{Result, bail};
use lens_protocol::{Action, HistoryApiClient, SessionApiClient, SessionInfo, SessionState};

use super::{Chat, Choice, Scope, split};
use crate::text::{age, counted, one_line};
use crate::ui::{Line, Picker, lines, theme};

const LISTED: usize = 30;

/// Of an id that Lens made up, the start is enough here.
fn short(id: &str) -> &str {
    if uuid::Uuid::try_parse(id).is_ok() { &id[..8] } else { id }
}

fn row(session: &SessionInfo, current: &str) -> Line {
    let style = match session.state {
        SessionState::Idle => theme::DIM,
        SessionState::Running => theme::accent(),
        SessionState::Waiting => theme::notable(),
    };
    Line::from(vec![
        lines::span(format!("{:8} ", session.state.to_string()), style),
        lines::span(format!("{:12} {:8}  ", age(session.updated), short(&session.id)), theme::DIM),
        lines::span(&session.title, theme::PLAIN),
        lines::span(if session.id == current { " (this one)" } else { "" }, theme::DIM),
    ])
}

/// Says what becomes of the session that is being left.
fn leave(chat: &mut Chat<'_>, news: &str) -> Result<()> {
    let back = format!(" The turn that was running goes on: /chat load {} returns to it.", short(&chat.id()));
    chat.say(&format!("{news}{}", if chat.session.is_running() { &back } else { "" }))
}

async fn load(chat: &mut Chat<'_>, id: String) -> Result<()> {
    let detail = chat.client.get(id, chat.app.here()).await?;
    // `--worktree` was meant for the session that is being left.
    chat.options.worktree &= chat.session.detail.turn.is_none();
    leave(chat, &format!("Session {}: {}.", short(&detail.info.id), detail.info.title.trim_end_matches('.')))?;
    chat.follow(detail).await
}

pub async fn pick(chat: &mut Chat<'_>) -> Result<()> {
    let sessions = chat.client.list(chat.app.here()).await?;
    if sessions.is_empty() {
        return chat.say("This workspace has no sessions yet.");
    }
    let rows = sessions.iter().map(|session| row(session, &chat.id())).collect();
    match chat.terminal.show(&mut Picker::new("Sessions", rows)).await? {
        Some(index) => load(chat, sessions[index].id.clone()).await,
        None => Ok(()),
    }
}

/// The id of the session with this id or title.
async fn named(chat: &Chat<'_>, name: &str) -> Result<String> {
    let sessions = chat.client.list(chat.app.here()).await?;
    let titled: Vec<_> =
        sessions.iter().filter(|session| session.title == name || short(&session.id) == name).collect();
    match titled[..] {
        _ if titled.is_empty() || sessions.iter().any(|session| session.id == name) => Ok(name.to_owned()),
        [session] => Ok(session.id.clone()),
        _ => bail!("Several sessions have that title. Use the id that /chat list shows."),
    }
}

pub async fn chat(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    match split(arguments) {
        ("" | "load", "") => pick(chat).await,
        ("load", name) => load(chat, named(chat, name).await?).await,
        ("list", "") => {
            let (sessions, width) = (chat.client.list(chat.app.here()).await?, chat.terminal.size().0);
            let mut rows: Vec<_> =
                sessions.iter().take(LISTED).map(|it| lines::clip(row(it, &chat.id()), width)).collect();
            let last = format!("{} in all. /chat load picks one.", counted(sessions.len(), "session"));
            rows.push(lines::line(last, theme::DIM));
            chat.print(rows)
        }
        ("rename", title) => {
            let title =
                if title.is_empty() { chat.terminal.input("Title:", "").await? } else { Some(title.to_owned()) };
            let Some(title) = title else { return Ok(()) };
            let session = chat.client.rename(chat.id(), chat.app.here(), title).await?;
            chat.say(&format!("This session is now titled: {}", session.title))
        }
        ("delete", name) => {
            let id = if name.is_empty() { chat.id() } else { named(chat, name).await? };
            let info = chat.client.get(id, chat.app.here()).await?.info;
            delete(chat, vec![info.id], &format!("Delete \"{}\" for good?", one_line(&info.title, 50))).await
        }
        _ => bail!("Use /chat list, /chat load [ID], /chat rename TITLE or /chat delete [ID]."),
    }
}

pub async fn chat_arguments(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    if matches!(before, "load" | "delete") {
        let sessions = scope.client.list(Some(scope.world.cwd.clone())).await?;
        return Ok(sessions.into_iter().map(|session| Choice::new(short(&session.id), session.title)).collect());
    }
    let actions = [
        ("list", "Show this workspace's sessions"),
        ("load", "Go to one"),
        ("rename", "Set this one's title"),
        ("delete", "Delete one, or this one"),
    ];
    Ok(Choice::first(before, &actions))
}

async fn delete(chat: &mut Chat<'_>, ids: Vec<String>, question: &str) -> Result<()> {
    if !chat.terminal.confirm(question).await? {
        return Ok(());
    }
    let deleted = chat.client.delete(ids, chat.app.here()).await?;
    chat.composer.forget_history();
    chat.say(&format!("Deleted {}.", counted(deleted.len(), "session")))?;
    if deleted.iter().any(|session| session.id == chat.id()) {
        chat.start_session().await?;
    }
    Ok(())
}

pub async fn clear(chat: &mut Chat<'_>, what: &str) -> Result<()> {
    if what != "history" {
        bail!("/clear history deletes this repository's idle sessions. /new starts afresh and keeps them.");
    }
    let ids = chat.client.deletable(chat.app.cwd.clone()).await?;
    if ids.is_empty() {
        return chat.say("This repository has no idle session to delete.");
    }
    let question = format!("Delete {} of this repository for good? Memories stay.", counted(ids.len(), "idle session"));
    delete(chat, ids, &question).await
}

pub async fn clear_arguments(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    Ok(Choice::first(before, &[("history", "Delete this repository's idle sessions, and keep its memories")]))
}

pub async fn new(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    leave(chat, "This is a new session.")?;
    chat.start_session().await
}

pub async fn fork(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    let fork = chat.client.fork(chat.id(), chat.app.here()).await?;
    load(chat, fork.id).await
}

pub async fn compact(chat: &mut Chat<'_>, keep: &str) -> Result<()> {
    chat.act(Action::Compact, keep.to_owned()).await
}

pub async fn resume(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    chat.act(Action::Resume, String::new()).await
}
