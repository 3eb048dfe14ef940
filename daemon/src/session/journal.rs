//! A session as its turn and its tools see it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use lens_protocol::{Answer, Approval, DeltaKind, Event, Reply};
use parking_lot::{MappedMutexGuard, MutexGuard};
use tokio::sync::oneshot;

use super::{Session, folder};
use crate::agent::{History, Log, Private};
use crate::editor::Lookout;
use crate::tool::{Jobs, Journal};
use crate::workspace::paths;
use crate::workspace::secrets::Secrets;

impl Journal for Session {
    fn id(&self) -> String {
        self.info().id
    }

    fn append(&self, event: Event) -> Result<()> {
        match self.parent() {
            Some(parent) => parent.log(self, event),
            None => self.commit(&mut self.state.lock(), event, None),
        }
    }

    fn stream(&self, item: &str, kind: DeltaKind, text: &str) {
        if !text.is_empty() {
            self.state.lock().live.extend(item, kind, text);
            self.streamed.send_replace(());
        }
    }

    fn ask(&self, approval: Approval) -> Result<oneshot::Receiver<Answer>> {
        if let Some(parent) = self.parent() {
            return parent.ask(self, approval);
        }
        let (state, (sender, receiver)) = (&mut *self.state.lock(), oneshot::channel());
        state.answers.insert(approval.view.call.clone(), sender);
        self.commit(state, Event::ApprovalRequested(approval), None)?;
        Ok(receiver)
    }

    fn digest_seen(&self, path: &Path) -> Option<String> {
        self.history().digest_seen(path)
    }

    fn was_given(&self, url: &str) -> bool {
        self.parent().is_some_and(|parent| parent.session.was_given(url)) || self.history().was_given(url)
    }

    fn notify_once(&self, text: String) -> Result<()> {
        self.parent().map(|parent| parent.session.notify_once(text.clone())).transpose()?;
        let state = &mut *self.state.lock();
        if state.notified.insert(text.clone()) { self.commit(state, Event::Notice { text }, None) } else { Ok(()) }
    }

    fn warn_of_overlap(&self, path: &Path) -> Result<()> {
        if let Some(parent) = self.parent() {
            return parent.session.warn_of_overlap(path);
        }
        let has_changed_it = |other: &Arc<Session>| {
            let fold = &other.state.lock().fold;
            fold.is_running && fold.changes.entries.iter().any(|entry| !entry.undone && entry.change.path == path)
        };
        for other in self.services.sessions().into_iter().filter(|other| other.key != self.key).filter(has_changed_it) {
            let (file, ours, theirs) = (paths::relative(path, &self.root()), self.info().id, other.info().id);
            self.notify_once(format!("Session {theirs} is running, and has changed {} too.", file.display()))?;
            other
                .notify_once(format!("Session {ours} is about to edit {}, which this one has changed.", file.display()))
                .ok();
        }
        Ok(())
    }

    fn changed_files(&self, in_this_turn: bool) -> Vec<PathBuf> {
        let parent = self.parent();
        parent.as_ref().map_or(self, |parent| &parent.session).state.lock().fold.changes.files(in_this_turn)
    }

    fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn jobs(&self) -> &Jobs {
        &self.jobs
    }

    fn lookout(&self) -> &Lookout {
        &self.lookout
    }

    fn folder(&self) -> PathBuf {
        folder(&self.services.home, self.key)
    }
}

impl Log for Session {
    fn history(&self) -> MappedMutexGuard<'_, History> {
        MutexGuard::map(self.state.lock(), |state| &mut state.fold.history)
    }

    fn append_reply(&self, reply: Reply, private: Option<Private>) -> Result<()> {
        self.commit(&mut self.state.lock(), Event::Reply(reply), private)
    }

    fn take_steers(&self) -> Result<bool> {
        self.steer(&mut self.state.lock())
    }

    fn cache_key(&self) -> &str {
        &self.cache_key
    }
}
