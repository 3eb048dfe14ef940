use std::path::PathBuf;

use jsonrpsee::core::async_trait;
use lens_protocol::{
    Accepted, Activity, Code, CommitDetail, CommitMessage, Error, Failure, ModelRequest, Replayed, TimelinePage,
    TimelineQuery, WorkflowApiServer, World,
};
use serde::de::DeserializeOwned;

use super::Caller;
use crate::session::Wanted;
use crate::workflow::{self, Assignment, Site, commit, run, timeline};
use crate::workspace::Workspace;
use crate::workspace::secrets::{Known, is_secret_file};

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

    /// Does blocking work with all that a prompt from `site` would mask.
    async fn with_masks<T: Send + 'static>(
        &self,
        site: &Site,
        work: impl FnOnce(&Site, &Known) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let site = site.clone();
        self.blocking(move |caller| work(&site, &caller.secrets_of(&site.world)?.known())).await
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
    async fn secret_files(&self, cwd: PathBuf, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>, Error> {
        let root = Workspace::around(&cwd)?.root;
        paths.retain(|path| is_secret_file(&root.join(path)));
        Ok(paths)
    }

    async fn replay_session(
        &self,
        cwd: PathBuf,
        session: String,
        folder: PathBuf,
        paths: Vec<PathBuf>,
    ) -> Result<Replayed, Error> {
        let (session, root) = (self.session(&session, Some(&cwd)).await?, Workspace::around(&cwd)?.root);
        self.blocking(move |caller| commit::replay(&session, &caller.services().ledger, &root, &folder, &paths)).await
    }

    async fn draft_commit(
        &self,
        world: World,
        base: String,
        tree: String,
        source: Option<String>,
        model: Option<ModelRequest>,
    ) -> Result<Accepted, Error> {
        let (source, store) =
            (source.map(|id| self.row(&id, Some(&world.cwd))).transpose()?, self.services().store.clone());
        let draft = move |site: &Site, masks: &Known| {
            let reasons = source.map(|row| commit::reasons(&store, &row)).transpose()?;
            commit::draft(site, [&base, &tree], &reasons.unwrap_or_default(), masks)
        };
        let site = self.site(world)?;
        let (assignment, notices) = self.with_masks(&site, draft).await?;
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

    async fn timeline(&self, world: World, query: Option<TimelineQuery>) -> Result<TimelinePage, Error> {
        let site = self.site(world)?;
        self.blocking(move |_| timeline::list(&site, query.unwrap_or_default())).await
    }

    async fn show_commit(&self, world: World, commit: String, diff: Option<bool>) -> Result<CommitDetail, Error> {
        let site = self.site(world)?;
        if diff == Some(true) {
            return self.with_masks(&site, move |site, masks| timeline::show(site, &commit, Some(masks))).await;
        }
        self.blocking(move |_| timeline::show(&site, &commit, None)).await
    }

    async fn activity(&self, world: World) -> Result<Activity, Error> {
        let site = self.site(world)?;
        self.blocking(move |_| timeline::activity(&site)).await
    }

    async fn ask_history(
        &self,
        world: World,
        question: String,
        commit: Option<String>,
        session: Option<String>,
        model: Option<ModelRequest>,
    ) -> Result<Accepted, Error> {
        if question.trim().is_empty() {
            return Err(Code::Invalid.error("The question is empty. Say what you want to know."));
        }
        let site = self.site(world)?;
        let assignment = match session {
            Some(_) => timeline::follow_up(&question),
            None => {
                self.with_masks(&site, move |site, masks| timeline::ask(site, &question, commit.as_deref(), masks))
                    .await?
            }
        };
        self.assign(site, session.as_deref(), model, assignment, Vec::new()).await
    }

    async fn fix_failure(
        &self,
        world: World,
        failure: Failure,
        session: Option<String>,
        model: Option<ModelRequest>,
    ) -> Result<Accepted, Error> {
        let (site, is_first) = (self.site(world)?, session.is_none());
        let assignment = self.with_masks(&site, move |_, masks| Ok(run::fix(&failure, is_first, masks))).await?;
        self.assign(site, session.as_deref(), model, assignment, Vec::new()).await
    }
}
