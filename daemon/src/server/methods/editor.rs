//! What editors report, and who hears of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::{Code, Editor, EditorApiServer, EditorError, Error, LineRange, PromptOptions, World};
use serde::Serialize;
use tokio::sync::watch;

use super::{Caller, root_around};
use crate::editor::Editors;
use crate::session::Wanted;
use crate::workspace::{Workspace, paths};

/// A save that fails is never reported as done.
const SAVE_LIMIT: Duration = Duration::from_secs(10);
const MAX_NAME_CHARS: usize = 60;
/// A watcher hears of changes no more often than this.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

impl Caller {
    pub(super) fn attached(&self) -> &Editors {
        &self.services().editors
    }

    /// Gives a prompt from an editor the surroundings of its session's last terminal, if those are known.
    pub(super) fn borrow_terminal(
        &self,
        id: Option<&str>,
        world: &mut World,
        options: &mut PromptOptions,
    ) -> Result<()> {
        let workspace = &Workspace::around(&world.cwd)?.root;
        let row = self.sessions().existing(Wanted { id, latest: options.latest, workspace, chat: true })?;
        if let Some(terminal) = row.and_then(|row| self.attached().terminals.of(row.key)) {
            terminal.stand_in(world, options);
        }
        Ok(())
    }

    /// Sends what `look` finds in the workspace around `cwd`, now and whenever a signal has changed it.
    pub(super) async fn keep_posted<T: Serialize + 'static>(
        &self,
        pending: PendingSubscriptionSink,
        cwd: &Path,
        mut signals: watch::Receiver<()>,
        look: fn(&Self, &Path) -> Result<T>,
    ) -> SubscriptionResult {
        let root = match Workspace::around(cwd) {
            Ok(workspace) => workspace.root,
            Err(error) => {
                pending.reject(Error::from(error)).await;
                return Ok(());
            }
        };
        let (sink, mut sent) = (pending.accept().await?, String::new());
        loop {
            let root = root.clone();
            let now = self.blocking(move |caller| Ok(serde_json::value::to_raw_value(&look(caller, &root)?)?)).await?;
            if now.get() != sent {
                now.get().clone_into(&mut sent);
                sink.send(now).await?;
            }
            tokio::time::sleep(WATCH_INTERVAL).await;
            tokio::select! {
                signalled = signals.changed() => signalled?,
                () = sink.closed() => return Ok(()),
            }
        }
    }
}

fn resolved(file: &Path) -> Result<PathBuf> {
    if !file.is_absolute() {
        bail!(Code::Invalid.error(format!("{} is a relative path. Give an absolute one.", file.display())));
    }
    Ok(paths::resolve(file).unwrap_or_else(|_| file.to_owned()))
}

#[async_trait]
impl EditorApiServer for Caller {
    async fn ide_context(
        &self,
        ide: String,
        workspace: PathBuf,
        file: Option<PathBuf>,
        start: Option<u32>,
        end: Option<u32>,
    ) -> Result<Editor, Error> {
        if !(1..=MAX_NAME_CHARS).contains(&ide.trim().chars().count()) {
            return Err(
                Code::Invalid.error(format!("`ide` is the editor's name, in 1 to {MAX_NAME_CHARS} characters."))
            );
        }
        if start == Some(0) || end == Some(0) {
            return Err(Code::Invalid.error("Lines count from 1."));
        }
        // A selection that was made upwards may come with its ends swapped.
        let ends = start.or(end).zip(end.or(start));
        let selection = ends.map(|(one, other)| LineRange { start_line: one.min(other), end_line: one.max(other) });
        let Workspace { root, cwd, .. } = Workspace::around(&workspace)?;
        let file = file.filter(|file| *file != Path::new("")).map(|file| resolved(&cwd.join(file))).transpose()?;
        Ok(self.attached().set_view(&self.link, (ide.trim().to_owned(), &root), file.as_deref(), selection)?)
    }

    async fn ide_leave(&self, workspace: PathBuf) -> Result<(), Error> {
        Ok(self.attached().leave(&self.link, &root_around(&workspace))?)
    }

    async fn ide_unsaved(&self, files: Vec<PathBuf>) -> Result<(), Error> {
        let files = files.iter().map(|file| resolved(file)).collect::<Result<_>>()?;
        Ok(self.attached().set_unsaved(&self.link, files)?)
    }

    async fn ide_saving(&self, file: PathBuf) -> Result<(), Error> {
        let file = resolved(&file)?;
        let (caller, own) = (self.clone(), file.clone());
        let begin = move |caller: &Self| {
            let claim = caller.services().ledger.claim(HashSet::from([own.clone()]));
            caller.attached().begin_save(&caller.link, own, claim)
        };
        let serial = self.blocking(begin).await?;
        tokio::spawn(async move {
            tokio::time::sleep(SAVE_LIMIT).await;
            caller.attached().end_save(&caller.link, &file, Some(serial)).ok();
        });
        Ok(())
    }

    async fn ide_saved(&self, file: PathBuf) -> Result<(), Error> {
        let file = resolved(&file)?;
        self.blocking(move |caller| {
            let claim = caller.attached().end_save(&caller.link, &file, None)?;
            claim.unwrap_or_else(|| caller.services().ledger.claim_late(HashSet::from([file]))).release();
            Ok(())
        })
        .await
    }

    async fn ide_errors(&self, file: PathBuf, errors: Vec<EditorError>) -> Result<(), Error> {
        Ok(self.attached().set_errors(&self.link, resolved(&file)?, errors)?)
    }

    async fn editors(&self, cwd: PathBuf) -> Result<Vec<Editor>, Error> {
        Ok(self.attached().list(&root_around(&cwd)))
    }

    async fn use_editor(&self, cwd: PathBuf, editor: Option<u64>) -> Result<Vec<Editor>, Error> {
        let root = Workspace::around(&cwd)?.root;
        self.attached().pick(&root, editor)?;
        Ok(self.attached().list(&root))
    }

    async fn watch_editors(&self, pending: PendingSubscriptionSink, cwd: PathBuf) -> SubscriptionResult {
        self.keep_posted(pending, &cwd, self.attached().changes(), |caller, root| Ok(caller.attached().list(root)))
            .await
    }
}
