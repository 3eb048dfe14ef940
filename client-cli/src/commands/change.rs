//! `diff`, `undo`, `redo` and `worktree`.

use anyhow::Result;
use lens_protocol::client::Client;
use lens_protocol::{ChangeApiClient, Reverted, SessionChanges, TurnInfo, UndoOptions};
use serde_json::json;

use crate::App;
use crate::args::{DiffArgs, SessionArg, UndoArgs, WorktreeCommand};
use crate::output::{self, Exit, tell};
use crate::text::{counted, one_line, table};

pub async fn diff(app: &App, args: DiffArgs) -> Result<Exit> {
    let client = app.connect().await?;
    if args.turns {
        let turns = client.turns(app.cwd.clone(), args.session.session).await?;
        return app.output.done(&json!({ "turns": turns }), &table(&turns.iter().map(turn_row).collect::<Vec<_>>()));
    }
    let changes = client.changes(app.world(), args.session.session, args.turn).await?;
    if app.output.json {
        return app.output.done(&changes, "");
    }
    output::print_content(&changes.changes.iter().map(|change| change.diff.as_str()).collect::<String>())?;
    remarks(&changes).iter().for_each(|remark| tell(remark));
    Ok(Exit::Done)
}

pub fn turn_row(turn: &TurnInfo) -> Vec<String> {
    vec![turn.turn.to_string(), counted(turn.files, "file"), one_line(&turn.prompt, 70)]
}

/// What the diffs themselves do not say.
pub fn remarks(changes: &SessionChanges) -> Vec<String> {
    let seen = changes.changes.iter().filter(|change| change.seen);
    let seen = seen.map(|change| format!("{} was seen to change while a command ran.", change.path.display()));
    let unrecorded =
        changes.unrecorded.iter().map(|file| format!("{} is not shown: {}.", file.path.display(), file.reason));
    let nothing = changes.changes.is_empty().then(|| format!("Session {} has no changes to show.", changes.session_id));
    seen.chain(unrecorded).chain(nothing).collect()
}

pub async fn undo(app: &App, args: UndoArgs) -> Result<Exit> {
    let client = app.connect().await?;
    let (mut session, mut options) =
        (args.session.session, UndoOptions { turn: args.turn, all: args.all, ..UndoOptions::default() });
    if !options.all && app.can_ask() {
        let preview =
            client.undo(app.cwd.clone(), session, Some(UndoOptions { preview: true, ..options.clone() })).await?;
        // The answer is about this turn, whatever happens while the question is open.
        (session, options.turn) = (Some(preview.session_id.clone()), preview.turn);
        if !preview.unconfirmed.is_empty() {
            tell(&unconfirmed_diffs(&client, app, &preview).await?);
            options.all = inquire::Confirm::new(QUESTION).with_default(false).prompt()?;
        }
    }
    report(app, "Undone", &client.undo(app.cwd.clone(), session, Some(options)).await?)
}

pub const QUESTION: &str = "These changed while a command ran, so they may be your own edits. Undo them too?";

pub async fn unconfirmed_diffs(client: &Client, app: &App, preview: &Reverted) -> Result<String> {
    let changes = client.changes(app.world(), Some(preview.session_id.clone()), preview.turn).await?.changes;
    Ok(changes.into_iter().filter(|change| change.seen).map(|change| change.diff).collect())
}

pub async fn redo(app: &App, args: SessionArg) -> Result<Exit> {
    report(app, "Redone", &app.connect().await?.redo(app.cwd.clone(), args.session).await?)
}

pub async fn worktree(app: &App, command: WorktreeCommand) -> Result<Exit> {
    let client = app.connect().await?;
    match command {
        WorktreeCommand::Apply(args) => {
            let applied = client.apply_worktree(app.world(), args.session).await?;
            let mut value =
                json!({ "sessionId": applied.session_id, "applied": applied.reverted, "skipped": applied.skipped });
            let mut text = describe("Applied", &applied);
            if !applied.skipped.is_empty() {
                let advice = "The worktree is kept. Settle those files, and apply it again.";
                (value["error"], text) = (json!(advice), format!("{text}\n{advice}"));
            }
            app.output.done(&value, &text).map(|done| if applied.skipped.is_empty() { done } else { Exit::Failed })
        }
        WorktreeCommand::Drop(args) => {
            let path = client.drop_worktree(app.world(), args.session).await?.path;
            app.output.done(&json!({ "dropped": path }), &format!("Dropped the worktree at {}.", path.display()))
        }
    }
}

fn report(app: &App, verb: &str, reverted: &Reverted) -> Result<Exit> {
    let mut text = describe(verb, reverted);
    if !reverted.unconfirmed.is_empty() {
        text += "\nLook at those with `lens diff`. `lens undo --all` takes them back too.";
    } else if let Some(turn) = reverted.turn.filter(|_| reverted.reverted.is_empty() && !reverted.skipped.is_empty()) {
        text += &format!("\nThat was turn {turn}. `lens undo --turn N` takes back another.");
    }
    app.output.done(reverted, &text)
}

pub fn describe(verb: &str, reverted: &Reverted) -> String {
    let done = reverted.reverted.iter().map(|path| format!("{verb}: {}", path.display()));
    let skipped = reverted.skipped.iter().map(|file| format!("Left alone: {} ({})", file.path.display(), file.reason));
    let lines: Vec<String> = done.chain(skipped).collect();
    if lines.is_empty() { "No file had to change.".to_owned() } else { lines.join("\n") }
}
