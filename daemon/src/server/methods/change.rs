use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use jsonrpsee::core::async_trait;
use lens_protocol::{ChangeApiServer, Code, Error, Reverted, SessionChanges, TurnInfo, UndoOptions, Worktree, World};

use super::{Caller, root_around};
use crate::config::Config;
use crate::session::Session;
use crate::workspace::Workspace;
use crate::workspace::secrets::{SecretFiles, Secrets};

impl Caller {
    /// The session that is named, else the workspace's latest that changed files. It blocks.
    pub(super) fn changer(&self, id: Option<String>, cwd: &Path) -> Result<Arc<Session>> {
        let row = match id {
            Some(id) => self.row(&id, Some(cwd))?,
            None => {
                let latest = self.services().store.latest_to_change_files(&root_around(cwd))?;
                latest.ok_or_else(|| Code::NotFound.error("No session has changed a file in this workspace."))?
            }
        };
        self.sessions().load(&row)
    }

    /// All that a prompt from `world` would mask. It blocks.
    pub(super) fn secrets_of(&self, world: &World) -> Result<Secrets> {
        let (workspace, secrets) = (Workspace::around(&world.cwd)?, Secrets::default());
        secrets.learn_surroundings(world, &workspace, &Config::of_user(&self.services().home)?);
        SecretFiles(&workspace).learn_all(&secrets);
        Ok(secrets)
    }
}

#[async_trait]
impl ChangeApiServer for Caller {
    async fn changes(&self, world: World, session: Option<String>, turn: Option<u32>) -> Result<SessionChanges, Error> {
        self.blocking(move |caller| {
            Ok(caller.changer(session, &world.cwd)?.describe_changes(turn, &caller.secrets_of(&world)?))
        })
        .await
    }

    async fn turns(&self, cwd: PathBuf, session: Option<String>) -> Result<Vec<TurnInfo>, Error> {
        self.blocking(move |caller| Ok(caller.changer(session, &cwd)?.turns())).await
    }

    async fn undo(
        &self,
        cwd: PathBuf,
        session: Option<String>,
        options: Option<UndoOptions>,
    ) -> Result<Reverted, Error> {
        self.blocking(move |caller| caller.changer(session, &cwd)?.undo(&options.unwrap_or_default())).await
    }

    async fn redo(&self, cwd: PathBuf, session: Option<String>) -> Result<Reverted, Error> {
        self.blocking(move |caller| caller.changer(session, &cwd)?.redo()).await
    }

    async fn rewind(&self, cwd: PathBuf, session: String, turn: u32) -> Result<TurnInfo, Error> {
        self.blocking(move |caller| caller.changer(Some(session), &cwd)?.rewind(turn)).await
    }

    async fn apply_worktree(&self, world: World, session: Option<String>) -> Result<Reverted, Error> {
        self.blocking(move |caller| caller.changer(session, &world.cwd)?.apply_worktree(&world)).await
    }

    async fn drop_worktree(&self, world: World, session: Option<String>) -> Result<Worktree, Error> {
        self.blocking(move |caller| caller.changer(session, &world.cwd)?.drop_worktree(&world)).await
    }
}
