//! The editors on the chat's workspace: `/ide`, `/ide-review`, and the selection in the status line.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{StreamExt, future};
use lens_protocol::client::Client;
use lens_protocol::{Editor, EditorApiClient, EditorReviewApiClient, EditorReviewScope, NO_EDITOR};

use super::Chat;
use super::slash::{Choice, Scope};
use super::status::{Item, dim};
use crate::commands::ide::opened;
use crate::text::one_line;
use crate::ui::{Picker, lines, theme};

const MAX_NAME_CHARS: usize = 32;

/// Keeps up with the editor that the daemon heeds, for as long as one connection lasts.
pub struct EditorWatch {
    connected: Option<Editor>,
    lists: LocalBoxStream<'static, Vec<Editor>>,
}

impl EditorWatch {
    /// It subscribes when it is first awaited, so that the chat starts no later.
    pub fn new(client: &Rc<Client>, cwd: PathBuf) -> Self {
        let client = client.clone();
        let subscribed = stream::once(async move { stream::iter(client.watch_editors(cwd).await) });
        let lists = subscribed.flatten().flatten().filter_map(|list| future::ready(list.ok()));
        let then_none = stream::iter([Vec::new()]).chain(stream::pending());
        Self { connected: None, lists: lists.chain(then_none).boxed_local() }
    }

    pub async fn changed(&mut self) {
        self.connected = self.lists.next().await.into_iter().flatten().find(|editor| editor.connected);
    }
}

/// As in `a.rs:3-9`.
fn place(editor: &Editor) -> Option<String> {
    let name = one_line(&editor.file.as_ref()?.file_name()?.to_string_lossy(), MAX_NAME_CHARS);
    Some(editor.selection.map_or(name.clone(), |lines| format!("{name}:{lines}")))
}

pub fn status(chat: &Chat) -> Item {
    let editor = chat.editor.connected.as_ref()?;
    dim(place(editor).unwrap_or_else(|| one_line(&editor.ide, MAX_NAME_CHARS)))
}

pub async fn ide(chat: &mut Chat<'_>, argument: &str) -> Result<()> {
    let chosen = match argument {
        "" => {
            let editors = chat.client.editors(chat.app.cwd.clone()).await?;
            ensure!(!editors.is_empty(), NO_EDITOR);
            let row = |editor: &Editor| {
                let notes = [Some(editor.ide.clone()), place(editor), editor.connected.then(|| "(connected)".into())];
                notes.into_iter().flatten().collect::<Vec<_>>().join("  ")
            };
            let rows = editors.iter().map(row).chain(["Disconnect".to_owned()]);
            let mut picker = Picker::new("Connect to", rows.map(|row| lines::line(row, theme::PLAIN)).collect())
                .starting_at(editors.iter().position(|editor| editor.connected).unwrap_or_default());
            let Some(index) = chat.terminal.show(&mut picker).await? else { return Ok(()) };
            editors.get(index).map(|editor| editor.id)
        }
        "off" => None,
        _ => bail!("Use /ide to pick an editor, or /ide off."),
    };
    let editors = chat.client.use_editor(chat.app.cwd.clone(), chosen).await?;
    chat.say(&match editors.iter().find(|editor| editor.connected) {
        Some(editor) => format!("Connected to {}.", editor.ide),
        None => "Disconnected: the model hears nothing from editors. /ide connects again.".to_owned(),
    })
}

pub async fn ide_arguments(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    Ok(Choice::first(before, &[("off", "Disconnect")]))
}

pub async fn review(chat: &mut Chat<'_>, argument: &str) -> Result<()> {
    let scope = match argument {
        "" => EditorReviewScope::Head,
        "session" => EditorReviewScope::Session,
        _ => bail!("Use /ide-review for all changes against HEAD, or /ide-review session for this session's."),
    };
    let (client, world, session) = (chat.client.clone(), chat.app.world(), chat.id());
    let review = chat.wait(client.open_ide_review(world, Some(session), Some(scope))).await??;
    chat.say(&format!("{} Your comments start the next turn here.", opened(&review)))
}

pub async fn review_arguments(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    Ok(Choice::first(before, &[("session", "Only what this session changed")]))
}
