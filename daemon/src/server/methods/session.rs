use std::path::PathBuf;

use anyhow::Context as _;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::{
    Accepted, Action, Answer, Approval, Code, Error, Job, PromptOptions, SessionApiServer, SessionDetail, World,
};

use super::Caller;
use crate::agent::Halt;
use crate::editor::Terminal;
use crate::session::{Feed, Plan, Wanted, base_commit};
use crate::tool::Journal;
use crate::workspace::Workspace;

#[async_trait]
impl SessionApiServer for Caller {
    async fn prompt(
        &self,
        text: String,
        mut world: World,
        mut session: Option<String>,
        options: Option<PromptOptions>,
    ) -> Result<Accepted, Error> {
        let (mut options, parent) = (options.unwrap_or_default(), self.peer.parent());
        if parent.is_some()
            && (session.is_some() || options.latest || options.worktree || options.action != Action::Message)
        {
            return Err(Code::Forbidden.error("A command that Lens itself runs may only send a one-off prompt."));
        }
        if let Some(key) = options.key.as_ref().filter(|_| parent.is_none())
            && let Some(accepted) = self.sessions().accepted_before(key)?
        {
            let (id, workspace) = (&accepted.session.id, &accepted.session.workspace);
            if !self.session(id, Some(workspace)).await?.holds(key) {
                return Ok(accepted);
            }
            // The last daemon stored it and died. Its client is waiting for it, and has now brought its world again.
            (session, options.latest) = (Some(id.clone()), false);
        }
        let terminal = (parent.is_none() && !options.from_editor).then(|| Terminal::of(&world, &options));
        if options.from_editor {
            self.borrow_terminal(session.as_deref(), &mut world, &mut options)?;
        }
        let mut workspace = Workspace::around(&world.cwd)?;
        let root = parent.map_or(&workspace.root, |parent| &parent.workspace.root).clone();
        let mut wanted =
            Wanted { id: session.as_deref(), latest: options.latest, workspace: &root, chat: parent.is_none() };
        let mut existing = match self.sessions().existing(wanted)? {
            Some(row) => Some(self.load(row).await?),
            None => None,
        };
        if options.action == Action::Resume
            && text.trim().is_empty()
            && !existing.as_ref().is_some_and(|it| it.is_resumable())
        {
            return Err(Code::Conflict.error("This session has nothing to resume. Send a prompt instead."));
        }
        // A session that was named from elsewhere goes on in its own workspace.
        if let Some(info) = existing.as_ref().map(|session| session.info()).filter(|info| info.workspace != root) {
            workspace =
                Workspace::around(&info.workspace).with_context(|| format!("Session {} cannot go on", info.id))?;
        }
        let opened;
        if options.worktree {
            let (own_root, own_world) = (workspace.root.clone(), world.clone());
            let base = self.blocking(move |_| base_commit(&own_root, &own_world)).await?;
            opened = self.sessions().open(wanted)?;
            let (session, own_world) = (self.load(opened.clone()).await?, world.clone());
            (wanted.id, existing) = (Some(opened.info.id.as_str()), Some(session.clone()));
            if session.worktree().is_none() {
                self.blocking(move |_| session.open_worktree(base, &own_world)).await?;
            }
        }
        if let Some(session) = &existing {
            if let Some(folder) = session.folder_of_denied_calls().filter(|_| options.action == Action::Resume) {
                let place = Workspace::around(&workspace.root.join(&folder))?;
                // The turn may have put a link in that folder's place.
                if place.root != workspace.root {
                    let problem =
                        format!("{} now leads out of the workspace, so its calls cannot be resumed.", folder.display());
                    return Err(Code::Conflict.error(format!("{problem} Put it back, or send a prompt instead.")));
                }
                workspace = place;
            }
            workspace = session.workspace_for(workspace)?;
        }
        let plan = Plan::make(self.services(), text, (workspace, world), options, parent).await?;
        let plan = plan.customised(&self.services().home, parent.is_some())?;
        let is_owned = plan.owned;
        let (accepted, session) = self.sessions().submit(wanted, self.lend_tools(plan))?;
        if let Some((session, terminal)) = session.as_ref().zip(terminal) {
            self.attached().terminals.remember(session.key, terminal);
        }
        if let Some(session) = session.filter(|_| is_owned) {
            self.own(&session, accepted.prompt.clone());
        }
        Ok(accepted)
    }

    async fn open(&self, cwd: PathBuf, session: Option<String>, latest: Option<bool>) -> Result<SessionDetail, Error> {
        let root = Workspace::around(&cwd)?.root;
        let wanted = Wanted { id: session.as_deref(), latest: latest == Some(true), workspace: &root, chat: true };
        Ok(self.load(self.sessions().open(wanted)?).await?.detail())
    }

    async fn get(&self, session: String, cwd: Option<PathBuf>) -> Result<SessionDetail, Error> {
        Ok(self.session(&session, cwd.as_deref()).await?.detail())
    }

    async fn cancel(
        &self,
        session: String,
        cwd: Option<PathBuf>,
        prompt: Option<String>,
    ) -> Result<Vec<String>, Error> {
        Ok(self.session(&session, cwd.as_deref()).await?.cancel(prompt.as_deref(), &Halt::cancelled())?)
    }

    async fn answer(
        &self,
        session: String,
        cwd: Option<PathBuf>,
        call: Option<String>,
        answer: Answer,
    ) -> Result<Approval, Error> {
        Ok(self.session(&session, cwd.as_deref()).await?.answer(call.as_deref(), answer)?)
    }

    async fn stop_job(&self, session: String, cwd: Option<PathBuf>, job: u32) -> Result<Job, Error> {
        let found = self.session(&session, cwd.as_deref()).await?.jobs().get(job);
        let handle = found.ok_or_else(|| Code::NotFound.error(format!("Session {session} has no job {job}.")))?;
        handle.stop().await;
        Ok(handle.job.clone())
    }

    async fn attach(
        &self,
        pending: PendingSubscriptionSink,
        session: String,
        cwd: Option<PathBuf>,
        after: Option<u64>,
        live: Option<bool>,
    ) -> SubscriptionResult {
        let after = after.unwrap_or(0);
        let found = self.session(&session, cwd.as_deref()).await.and_then(|session| match session.info().last_seq {
            last if after > last => {
                Err(Code::Invalid.error(format!("The session's last event is {last}, not {after}.")))
            }
            _ => Ok(session),
        });
        let mut feed = match found {
            Ok(session) => Feed::new(session, after, live != Some(false)),
            Err(error) => {
                pending.reject(error).await;
                return Ok(());
            }
        };
        let sink = pending.accept().await?;
        loop {
            let events = tokio::select! {
                events = feed.next() => events?,
                () = sink.closed() => return Ok(()),
            };
            for event in events {
                sink.send(event).await?;
            }
        }
    }
}
