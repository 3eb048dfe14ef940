use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use lens_protocol::Home;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::Session;
use crate::editor::Editors;
use crate::store::{SessionKey, Store};
use crate::workspace::ledger::Ledger;

/// What every session uses.
#[derive(Clone)]
pub struct Services {
    pub home: Home,
    pub store: Arc<Store>,
    pub ledger: Arc<Ledger>,
    pub editors: Arc<Editors>,
    /// Signalled when what `workspace.watch` sends may have changed.
    pub overview: watch::Sender<()>,
    pub(super) loaded: Arc<Mutex<Loaded>>,
}

/// The sessions in memory, each with when it was last seen in use.
type Loaded = HashMap<SessionKey, (Arc<Session>, Instant)>;

impl Services {
    pub fn new(home: &Home, store: Arc<Store>) -> Self {
        Self {
            home: home.clone(),
            store,
            ledger: Arc::new(Ledger::new(home)),
            editors: Arc::default(),
            overview: watch::Sender::default(),
            loaded: Arc::default(),
        }
    }

    pub(super) fn sessions(&self) -> Vec<Arc<Session>> {
        self.loaded.lock().values().map(|(session, _)| session.clone()).collect()
    }
}
