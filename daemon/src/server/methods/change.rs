use std::path::PathBuf;

use jsonrpsee::core::async_trait;
use lens_protocol::{ChangeApiServer, Error, Reverted, SessionChanges, TurnInfo, UndoOptions, Worktree, World};

use super::Caller;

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
