//! The API, one file for each of its traits.

mod analysis;
mod change;
mod checks;
mod daemon;
mod editor;
mod editor_review;
mod extension;
mod fallow;
mod history;
mod lookup;
mod project;
mod provider;
mod script;
mod session;
mod workflow;

use std::path::Path;
use std::sync::{Arc, Weak};

use anyhow::{Result, bail};
use jsonrpsee::core::server::Methods;
use lens_protocol::fallow::FallowApiServer;
use lens_protocol::{
    AnalysisApiServer, ChangeApiServer, Code, DaemonApiServer, EditorApiServer, EditorReviewApiServer, Error,
    ExtensionApiServer, HistoryApiServer, ProjectApiServer, ProviderApiServer, ScriptApiServer, SessionApiServer,
    VerifyApiServer, VerifyStatusApiServer, WorkflowApiServer,
};
use parking_lot::Mutex;

use super::Daemon;
use super::peer::Peer;
use crate::agent::Halt;
use crate::editor::Link;
use crate::session::{Services, Session, Sessions};
use crate::store::{SessionKey, SessionRow};
use crate::workspace::Workspace;

/// One connection, as the methods see it.
#[derive(Clone)]
pub struct Caller {
    daemon: Arc<Daemon>,
    pub peer: Arc<Peer>,
    owned: Arc<Mutex<Owned>>,
    link: Arc<Link>,
    tools: Arc<crate::tool::ClientTools>,
}

#[derive(Default)]
struct Owned {
    prompts: Vec<(SessionKey, Weak<Session>, String)>,
    has_hung_up: bool,
}

impl Caller {
    pub(super) fn new(daemon: Arc<Daemon>, peer: Peer) -> Self {
        Self { daemon, peer: Arc::new(peer), owned: Arc::default(), link: Arc::default(), tools: Arc::default() }
    }

    pub fn methods(&self) -> Methods {
        let mut methods = Methods::new();
        for module in [
            DaemonApiServer::into_rpc(self.clone()),
            SessionApiServer::into_rpc(self.clone()),
            ScriptApiServer::into_rpc(self.clone()),
            HistoryApiServer::into_rpc(self.clone()),
            ChangeApiServer::into_rpc(self.clone()),
            EditorApiServer::into_rpc(self.clone()),
            EditorReviewApiServer::into_rpc(self.clone()),
            VerifyApiServer::into_rpc(self.clone()),
            VerifyStatusApiServer::into_rpc(self.clone()),
            FallowApiServer::into_rpc(self.clone()),
            AnalysisApiServer::into_rpc(self.clone()),
            ProviderApiServer::into_rpc(self.clone()),
            ProjectApiServer::into_rpc(self.clone()),
            WorkflowApiServer::into_rpc(self.clone()),
            ExtensionApiServer::into_rpc(self.clone()),
        ] {
            methods.merge(module).expect("method names are unique");
        }
        methods
    }

    /// The connection may have closed while the prompt was being accepted.
    fn own(&self, session: &Arc<Session>, prompt: String) {
        let mut owned = self.owned.lock();
        owned.prompts.retain(|(_, session, _)| session.strong_count() > 0);
        owned.prompts.push((session.key, Arc::downgrade(session), prompt));
        if owned.has_hung_up {
            drop(owned);
            self.hang_up();
        }
    }

    /// Cancels the prompts that this connection owns, and forgets what it reported as an editor.
    pub fn hang_up(&self) {
        self.attached().hang_up(&self.link);
        let owned = std::mem::replace(&mut *self.owned.lock(), Owned { prompts: Vec::new(), has_hung_up: true });
        let halt =
            Halt { message: "Cancelled: the client that sent this prompt went away.".to_owned(), ..Halt::cancelled() };
        for (_, session, prompt) in owned.prompts {
            session.upgrade().map(|session| session.cancel(Some(&prompt), &halt));
        }
    }

    fn sessions(&self) -> &Sessions {
        &self.daemon.sessions
    }

    fn services(&self) -> &Services {
        &self.daemon.sessions.services
    }

    fn row(&self, id: &str, cwd: Option<&Path>) -> Result<SessionRow> {
        let row = self.sessions().require(id, cwd.map(root_around).as_deref())?;
        if self.peer.parent().is_some() && !self.owned.lock().prompts.iter().any(|(key, ..)| *key == row.key) {
            bail!(
                Code::Forbidden.error("A command that Lens itself runs may reach only the sessions that it started.")
            );
        }
        Ok(row)
    }

    async fn session(&self, id: &str, cwd: Option<&Path>) -> Result<Arc<Session>, Error> {
        self.load(self.row(id, cwd)?).await
    }

    async fn load(&self, row: SessionRow) -> Result<Arc<Session>, Error> {
        match self.sessions().loaded(row.key) {
            Some(session) => Ok(session),
            None => self.blocking(move |caller| caller.sessions().load(&row)).await,
        }
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let caller = self.clone();
        Ok(tokio::task::spawn_blocking(move || work(&caller)).await.map_err(anyhow::Error::from)??)
    }
}

/// A workspace whose folder is gone still has its sessions.
fn root_around(cwd: &Path) -> std::path::PathBuf {
    Workspace::around(cwd).map_or_else(|_| cwd.to_owned(), |workspace| workspace.root)
}
