//! What is done between requests, so that no request pays for it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use lens_protocol::Home;

use super::socket::Identity;
use super::{Daemon, startup};
use crate::config::Config;
use crate::workspace::map;

const DEFAULT_IDLE_EXIT_SECS: f64 = 1800.0;

pub struct Housekeeping {
    lock: Option<Identity>,
    idle_limit: Option<Duration>,
    idle_since: Instant,
    visits: usize,
    /// Events may have been stored since the search index was last brought up to date.
    is_index_behind: bool,
    indexing: Option<tokio::task::JoinHandle<()>>,
}

impl Housekeeping {
    pub fn new(home: &Home, exits_when_idle: bool) -> Self {
        let secs =
            Config::of_user(home).ok().and_then(|config| config.idle_exit_secs).unwrap_or(DEFAULT_IDLE_EXIT_SECS);
        Self {
            lock: Identity::of(&home.lock()),
            idle_limit: Duration::try_from_secs_f64(secs).ok().filter(|limit| exits_when_idle && !limit.is_zero()),
            idle_since: Instant::now(),
            visits: 0,
            is_index_behind: true,
            indexing: None,
        }
    }

    pub fn still_owns_home(&self, home: &Home) -> bool {
        Identity::of(&home.lock()) == self.lock
    }

    pub fn tick(&mut self, daemon: &Arc<Daemon>) {
        let visits = daemon.visits.load(Ordering::Relaxed);
        let is_active = std::mem::replace(&mut self.visits, visits) != visits || !daemon.sessions.busy().is_empty();
        if is_active || daemon.clients.load(Ordering::Relaxed) > 0 {
            self.idle_since = Instant::now();
        }
        let is_unwanted = self.idle_limit.is_some_and(|limit| self.idle_since.elapsed() >= limit);
        if is_unwanted || daemon.retiring.load(Ordering::Relaxed) {
            daemon.stop(true);
        }
        let services = &daemon.sessions.services;
        if services.ledger.forget_idle(false) {
            let (store, ledger) = (services.store.clone(), services.ledger.clone());
            tokio::task::spawn_blocking(move || store.contents(None).map(|referred| ledger.clean_up(&referred, &[])));
            self.is_index_behind = true;
        }
        self.is_index_behind |= map::forget_idle();
        self.is_index_behind |= daemon.sessions.evict_idle() || is_active;
        if self.is_index_behind && !is_active && self.indexing.as_ref().is_none_or(|task| task.is_finished()) {
            self.is_index_behind = false;
            let store = daemon.sessions.services.store.clone();
            self.indexing = Some(tokio::task::spawn_blocking(move || {
                if let Err(error) = store.index_sessions() {
                    tracing::warn!("cannot index sessions: {error:#}");
                }
                startup::release_free_memory();
            }));
        }
    }
}
