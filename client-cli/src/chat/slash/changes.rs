//! `/diff`, `/undo`, `/redo`, `/rewind` and `/worktree`.

use anyhow::{Context, Result, bail, ensure};
use lens_protocol::{ChangeApiClient, UndoOptions};

use super::{Chat, Choice, Scope};
use crate::commands::change::{QUESTION, describe, remarks, turn_row};
use crate::text::table;
use crate::ui::diff::colored;
use crate::ui::{Pager, Picker, lines, theme};

fn turn(word: &str) -> Result<Option<u32>> {
    let number = Some(word).filter(|word| !word.is_empty()).map(str::parse).transpose();
    number.ok().with_context(|| format!("`{word}` is not a turn's number. Tab lists them."))
}

pub async fn turns(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    let turns = scope.client.turns(scope.world.cwd.clone(), Some(scope.session.clone())).await?;
    let changing = turns.iter().rev().filter(|turn| turn.files > 0 && before.is_empty());
    Ok(changing.map(|turn| Choice::new(turn.turn, turn_row(turn)[1..].join(": "))).collect())
}

pub async fn diff(chat: &mut Chat<'_>, word: &str) -> Result<()> {
    let changes = chat.client.changes(chat.app.world(), Some(chat.id()), turn(word)?).await?;
    let mut rows = colored(&changes.changes.iter().map(|change| change.diff.as_str()).collect::<String>());
    rows.extend(remarks(&changes).iter().map(|remark| lines::line(remark, theme::DIM)));
    if rows.len() < chat.terminal.size().1 {
        return chat.print(rows);
    }
    chat.terminal.show(&mut Pager::new("What this session changed", rows)).await
}

pub async fn undo(chat: &mut Chat<'_>, word: &str) -> Result<()> {
    take_back(chat, UndoOptions { turn: turn(word)?, ..UndoOptions::default() }).await.map(drop)
}

/// Says whether the user went through with it.
async fn take_back(chat: &mut Chat<'_>, mut options: UndoOptions) -> Result<bool> {
    let (client, cwd, session) = (chat.client.clone(), chat.app.cwd.clone(), Some(chat.id()));
    let preview =
        client.undo(cwd.clone(), session.clone(), Some(UndoOptions { preview: true, ..options.clone() })).await?;
    // The answer is about this turn, whatever happens while the question is open.
    options.turn = preview.turn;
    if !preview.unconfirmed.is_empty() {
        let mut diffs = String::new();
        let is_meant = |turn: u32| Some(turn) == preview.turn || (options.onwards && Some(turn) > preview.turn);
        for info in
            client.turns(cwd.clone(), session.clone()).await?.iter().filter(|it| it.files > 0 && is_meant(it.turn))
        {
            let changes = client.changes(chat.app.world(), session.clone(), Some(info.turn)).await?.changes;
            diffs.extend(changes.into_iter().filter(|change| change.seen).map(|change| change.diff));
        }
        chat.print(colored(&diffs))?;
        let Some(answer) = chat.terminal.ask(QUESTION, &[('y', "yes"), ('n', "no")]).await? else { return Ok(false) };
        options.all = answer == 'y';
    }
    chat.say(&describe("Undone", &client.undo(cwd, session, Some(options)).await?)).map(|()| true)
}

pub async fn redo(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    chat.say(&describe("Redone", &chat.client.redo(chat.app.cwd.clone(), Some(chat.id())).await?))
}

pub async fn rewind(chat: &mut Chat<'_>, _: &str) -> Result<()> {
    let mut turns = chat.client.turns(chat.app.cwd.clone(), Some(chat.id())).await?;
    ensure!(!turns.is_empty(), "This session has no prompt to go back to.");
    ensure!(!chat.session.is_running(), "A turn is running. Wait for it, or cancel it with esc.");
    turns.reverse();
    let rows = lines::styled(&table(&turns.iter().map(turn_row).collect::<Vec<_>>()), theme::PLAIN);
    let Some(index) = chat.terminal.show(&mut Picker::new("Go back to just before", rows)).await? else {
        return Ok(());
    };
    let (turn, has_files) = (turns[index].turn, turns[..=index].iter().any(|turn| turn.files > 0));
    let choices = [('b', "both"), ('c', "code"), ('t', "conversation")];
    let what = if has_files { chat.terminal.ask("Take back:", &choices).await? } else { Some('t') };
    let onwards = UndoOptions { turn: Some(turn), onwards: true, ..UndoOptions::default() };
    if matches!(what, Some('b' | 'c')) && !take_back(chat, onwards).await? {
        return Ok(());
    }
    if matches!(what, Some('b' | 't')) {
        let prompt = chat.client.rewind(chat.app.cwd.clone(), chat.id(), turn).await?.prompt;
        chat.composer.set(prompt);
    }
    Ok(())
}

pub async fn worktree(chat: &mut Chat<'_>, action: &str) -> Result<()> {
    let (world, session) = (chat.app.world(), Some(chat.id()));
    ensure!(
        chat.session.detail.worktree.is_some(),
        "This session has no worktree. `lens --worktree` starts one that has."
    );
    match action {
        "apply" => {
            let applied = chat.client.apply_worktree(world, session).await?;
            chat.say(&describe("Applied", &applied))?;
            ensure!(applied.skipped.is_empty(), "The worktree is kept. Settle those files, and apply it again.");
        }
        "drop" if chat.terminal.confirm("Drop the worktree, with its changes?").await? => {
            chat.client.drop_worktree(world, session).await?;
        }
        "drop" => return Ok(()),
        _ => bail!("Use /worktree apply or /worktree drop."),
    }
    chat.options.worktree = false;
    chat.say("The worktree is gone. This session goes on in the main checkout.")
}

pub async fn worktree_actions(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    Ok(Choice::first(before, &[("apply", "Merge its changes into the main checkout"), ("drop", "Discard them")]))
}
