use std::path::PathBuf;

use jsonrpsee::core::async_trait;
use lens_protocol::{Accepted, CommitMessage, Error, ModelRequest, WorkflowApiServer, World};
use serde::de::DeserializeOwned;

use super::Caller;
use crate::session::Wanted;
use crate::workflow::{self, Assignment, Site, commit};

impl Caller {
    pub(super) fn site(&self, world: World) -> Result<Site, Error> {
        Ok(Site::new(world, self.peer.parent())?)
    }

    /// Starts a workflow's turn, in a new session unless one is named. The user is shown `notices` first.
    pub(super) async fn assign(
        &self,
        site: Site,
        session: Option<&str>,
        model: Option<ModelRequest>,
        assignment: Assignment,
        notices: Vec<String>,
    ) -> Result<Accepted, Error> {
        let root = site.workspace.root.clone();
        session.map(|id| self.row(id, Some(&root))).transpose()?;
        let mut plan = assignment.plan(self.services(), site, model.unwrap_or_default(), self.peer.parent()).await?;
        plan.notices.extend(notices);
        let wanted = Wanted { id: session, latest: false, workspace: &root, chat: false };
        let (accepted, session) = self.sessions().submit(wanted, plan)?;
        session.inspect(|session| self.own(session, accepted.prompt.clone()));
        Ok(accepted)
    }

    pub(super) async fn result_of<T: DeserializeOwned + Send + 'static>(
        &self,
        session: &str,
        cwd: Option<&std::path::Path>,
    ) -> Result<T, Error> {
        let row = self.row(session, cwd)?;
        self.blocking(move |caller| workflow::result(&caller.services().store, &row)).await
    }
}

#[async_trait]
impl WorkflowApiServer for Caller {
    async fn draft_commit(&self, world: World, tree: String, model: Option<ModelRequest>) -> Result<Accepted, Error> {
        let site = self.site(world)?;
        let here = site.clone();
        let (assignment, notices) =
            self.blocking(move |caller| commit::draft(&here, &tree, &caller.secrets_of(&here.world)?.known())).await?;
        self.assign(site, None, model, assignment, notices).await
    }

    async fn redraft_commit(
        &self,
        world: World,
        session: String,
        advice: Option<String>,
        model: Option<ModelRequest>,
    ) -> Result<Accepted, Error> {
        let reply: String = self.result_of(&session, Some(&world.cwd)).await?;
        let assignment = commit::redraft(&reply, advice.as_deref());
        self.assign(self.site(world)?, Some(&session), model, assignment, Vec::new()).await
    }

    async fn commit_message(&self, session: String, cwd: Option<PathBuf>) -> Result<CommitMessage, Error> {
        Ok(commit::message(&self.result_of::<String>(&session, cwd.as_deref()).await?)?)
    }
}
