//! Finding sessions, and keeping in memory only those that are in use.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use lens_protocol::{Accepted, Code, Event, SessionInfo};
use parking_lot::Mutex;

use super::{Plan, Services, Session};
use crate::store::{NewSession, SessionKey, SessionRow};

/// Long enough for a script's next prompt to find its session still loaded.
const IDLE_LIFE: Duration = Duration::from_secs(120);
const MAX_IDLE_SESSIONS: usize = 8;
const INTERRUPTED: &str = "The daemon stopped during this turn. Carry on with --resume, or with a new prompt.";

/// Which session a call means.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub id: Option<&'a str>,
    /// With no id: the latest chat, rather than a new session.
    pub latest: bool,
    pub workspace: &'a Path,
    /// What a new one would be.
    pub chat: bool,
}

pub struct Sessions {
    pub services: Services,
    /// Held while one is loaded or deleted, so that there are never two copies of a session.
    loading: Mutex<()>,
    /// Whether prompts are taken. Held while one is, so that no daemon stops under a prompt it has accepted.
    admitting: Mutex<bool>,
}

impl Sessions {
    /// Closes the turns that the last daemon left open.
    pub fn start(services: Services) -> Result<Self> {
        let sessions = Self { services, loading: Mutex::default(), admitting: Mutex::new(true) };
        for row in sessions.services.store.open_sessions()? {
            if let Err(error) = sessions.load(&row) {
                tracing::error!(session = row.info.id, "cannot recover: {error:#}");
            }
        }
        Ok(sessions)
    }

    /// An id that a user chose means nothing in another workspace. One that Lens made up is found from anywhere.
    fn named(&self, id: &str, workspace: Option<&Path>) -> Result<Option<SessionRow>> {
        let mut rows = self.services.store.sessions_named(id)?;
        if let Some(workspace) = workspace {
            rows.retain(|row| row.info.workspace == workspace || !row.chosen);
            rows.sort_by_key(|row| row.info.workspace == workspace);
        } else if rows.len() > 1 {
            bail!(Code::Conflict.error(format!("Several workspaces have a session `{id}`. Give `cwd` too.")));
        }
        Ok(rows.pop())
    }

    pub fn require(&self, id: &str, workspace: Option<&Path>) -> Result<SessionRow> {
        let unknown =
            || Code::NotFound.error(format!("There is no session `{id}` here. `lens session list` shows them."));
        Ok(self.named(id, workspace)?.ok_or_else(unknown)?)
    }

    pub fn existing(&self, wanted: Wanted) -> Result<Option<SessionRow>> {
        match wanted.id {
            Some(id) if id.trim().is_empty() || id.len() > 200 || id.contains(char::is_control) => {
                bail!(Code::Invalid.error("A session's id has 1 to 200 bytes, and no control characters."))
            }
            Some(id) => self.named(id, Some(wanted.workspace)),
            None if wanted.latest => self.services.store.latest_chat(wanted.workspace),
            None => Ok(None),
        }
    }

    fn existing_or_new(&self, wanted: Wanted) -> Result<SessionRow> {
        let new = NewSession { id: wanted.id, workspace: wanted.workspace, chat: wanted.chat };
        self.existing(wanted)?.map_or_else(|| self.services.store.create_session(new), Ok)
    }

    pub fn open(&self, wanted: Wanted) -> Result<SessionRow> {
        let _admitting = self.admitting.lock();
        self.existing_or_new(wanted)
    }

    fn in_memory(&self, key: SessionKey) -> Option<Arc<Session>> {
        self.services.loaded.lock().get(&key).map(|(session, _)| session.clone())
    }

    pub fn loaded(&self, key: SessionKey) -> Option<Arc<Session>> {
        self.in_memory(key).filter(|session| session.state.lock().closed.is_none())
    }

    /// It blocks for as long as the session's log takes to read.
    pub fn load(&self, row: &SessionRow) -> Result<Arc<Session>> {
        let _loading = self.loading.lock();
        if let Some(session) = self.loaded(row.key) {
            return Ok(session);
        }
        let why = self.in_memory(row.key).and_then(|broken| broken.state.lock().closed.clone());
        let row =
            self.services.store.session(row.key)?.ok_or_else(|| Code::NotFound.error("The session was deleted."))?;
        let session = Arc::new(Session::load(self.services.clone(), row)?);
        session.recover(why.as_deref().unwrap_or(INTERRUPTED))?;
        self.services.loaded.lock().insert(session.key, (session.clone(), Instant::now()));
        Ok(session)
    }

    /// The answer that a prompt with this idempotency key has had already.
    pub fn accepted_before(&self, key: &str) -> Result<Option<Accepted>> {
        let found = self.services.store.find_prompt(key)?;
        Ok(found.map(|(row, seq)| Accepted { session: row.info, prompt: key.to_owned(), seq, queued: false }))
    }

    /// The session comes with the answer, unless the prompt had been accepted before and was not held.
    pub fn submit(&self, wanted: Wanted, plan: Plan) -> Result<(Accepted, Option<Arc<Session>>)> {
        let admitting = self.admitting.lock();
        if !*admitting {
            bail!(Code::Stopping.error("The daemon is stopping. Try again."));
        }
        if let Some(accepted) = self.accepted_before(&plan.prompt.prompt)? {
            let session = self.existing(wanted)?.and_then(|row| self.loaded(row.key));
            let holder = session.filter(|session| session.holds(&accepted.prompt));
            holder.as_ref().map(|session| session.submit(plan)).transpose()?;
            return Ok((accepted, holder));
        }
        let row = self.existing_or_new(wanted)?;
        let session = self.loaded(row.key).map_or_else(|| self.load(&row), Ok)?;
        Ok((session.submit(plan)?, Some(session)))
    }

    /// The ids of the sessions with a turn or a job.
    pub fn busy(&self) -> Vec<String> {
        self.services.sessions().iter().filter(|session| session.is_busy()).map(|session| session.info().id).collect()
    }

    /// Stops taking prompts, unless some session is busy and `force` is not set. Returns the busy ones.
    pub fn stop_admitting(&self, force: bool) -> Vec<String> {
        let mut admitting = self.admitting.lock();
        let busy = self.busy();
        *admitting &= !force && !busy.is_empty();
        busy
    }

    pub async fn wind_down(&self) {
        futures_util::future::join_all(self.services.sessions().iter().map(|session| session.wind_down(INTERRUPTED)))
            .await;
    }

    /// Drops the sessions that nothing has used for a while, and says whether there were any.
    pub fn evict_idle(&self) -> bool {
        let mut loaded = self.services.loaded.lock();
        // A turn, a job, a reader and a call in progress each hold the session.
        let is_idle = |session: &Arc<Session>| Arc::strong_count(session) == 1;
        loaded.values_mut().filter(|(session, _)| !is_idle(session)).for_each(|(_, used)| *used = Instant::now());
        let mut idle: Vec<(Instant, SessionKey)> =
            loaded.iter().filter(|(_, (session, _))| is_idle(session)).map(|(key, (_, used))| (*used, *key)).collect();
        idle.sort_unstable_by(|a, b| b.cmp(a));
        let stale = idle
            .iter()
            .enumerate()
            .filter(|(rank, (used, _))| *rank >= MAX_IDLE_SESSIONS || used.elapsed() > IDLE_LIFE);
        stale.filter_map(|(_, (_, key))| loaded.remove(key)).count() > 0
    }

    /// A copy of the session up to the end of its last finished turn. It may block.
    pub fn fork(&self, row: &SessionRow) -> Result<SessionInfo> {
        let store = &self.services.store;
        let until = self.load(row)?.state.lock().fold.last_idle_seq;
        if until == 0 {
            bail!(Code::Conflict.error("This session has no finished turn to fork yet."));
        }
        let new = store.create_session(NewSession { id: None, workspace: &row.info.workspace, chat: true })?;
        store.copy_events(row.key, new.key, until, &format!("{} (fork)", row.info.title))?;
        let fork = self.load(&new)?;
        // What was waiting then, and any worktree, belong to the original.
        fork.cancel(None, &crate::agent::Halt::cancelled())?;
        if fork.worktree().is_some() {
            fork.commit(&mut fork.state.lock(), Event::WorktreeClosed, None)?;
            let text = "The worktree stays with the original. This session works in your checkout.".to_owned();
            fork.commit(&mut fork.state.lock(), Event::Notice { text }, None)?;
        }
        let notice = Event::Notice { text: format!("Forked from session {}.", row.info.id) };
        fork.commit(&mut fork.state.lock(), notice, None)?;
        self.services.overview.send_replace(());
        Ok(fork.info())
    }

    /// The ids of the workspace's sessions that [`Self::delete`] would take. It may block.
    pub fn deletable(&self, workspace: &Path) -> Result<Vec<String>> {
        let is_kept = |row: &SessionRow| {
            self.in_memory(row.key).is_some_and(|session| session.is_busy())
                || super::worktree::folder(&self.services.home, row.key).exists()
        };
        let rows = self.services.store.list_sessions(Some(workspace))?;
        Ok(rows.into_iter().filter(|row| !is_kept(row)).map(|row| row.info.id).collect())
    }

    /// Deletes all of these, or if one is busy, none. It may block.
    pub fn delete(&self, rows: &[SessionRow]) -> Result<()> {
        let (_admitting, _loading) = (self.admitting.lock(), self.loading.lock());
        let loaded: Vec<Arc<Session>> = rows.iter().filter_map(|row| self.in_memory(row.key)).collect();
        if let Some(busy) = loaded.iter().find(|session| session.is_busy()) {
            let id = busy.info().id;
            bail!(
                Code::Conflict.error(format!("Session {id} has a turn or a job running. Cancel or stop that first."))
            );
        }
        let (store, ledger) = (&self.services.store, &self.services.ledger);
        if let Some(row) = rows.iter().find(|row| super::worktree::folder(&self.services.home, row.key).exists()) {
            let id = &row.info.id;
            bail!(
                Code::Conflict
                    .error(format!("Session {id} has a worktree. Run `lens worktree apply` or `drop` first."))
            );
        }
        let contents = rows.iter().map(|row| store.contents(Some(row.key))).collect::<Result<Vec<_>>>()?;
        store.delete_sessions(&rows.iter().map(|row| row.key).collect::<Vec<_>>())?;
        self.services.overview.send_replace(());
        ledger.forget_idle(true);
        ledger.clean_up(&store.contents(None)?, &contents.into_iter().flatten().collect::<Vec<_>>());
        for session in loaded {
            session.close(&mut session.state.lock(), "The session was deleted.".to_owned());
            self.services.loaded.lock().remove(&session.key);
        }
        for folder in
            rows.iter().map(|row| super::folder(&self.services.home, row.key)).filter(|folder| folder.exists())
        {
            std::fs::remove_dir_all(&folder).with_context(|| format!("Cannot remove {}", folder.display()))?;
        }
        Ok(())
    }
}
