//! The servers that are kept warm. Sessions with the same workspace and environment share one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use lens_protocol::World;
use parking_lot::Mutex;

use super::connection::Connection;
use super::offer::Offer;
use crate::config::mcp::Definition;

/// How many environments one server of one workspace is kept warm for, and how many servers in all.
const MAX_IDLE_COPIES: usize = 3;
const MAX_IDLE: usize = 32;
/// After a failure that took longer than this, no prompt waits for the next attempt.
const QUICK_FAILURE: Duration = Duration::from_secs(2);

/// These tell one terminal or command from the next. A server is shared, so it gets none of them.
const INCIDENTAL: &[&str] = &[
    "_",
    "ATUIN_HISTORY_ID",
    "ATUIN_SESSION",
    "COLUMNS",
    "GNOME_TERMINAL_SCREEN",
    "GPG_TTY",
    "HYPERFINE_ITERATION",
    "HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET",
    "ITERM_SESSION_ID",
    "KITTY_WINDOW_ID",
    "LINES",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "SSH_CLIENT",
    "SSH_CONNECTION",
    "SSH_TTY",
    "STARSHIP_SESSION_KEY",
    "TERM_SESSION_ID",
    "TMUX_PANE",
    "WEZTERM_PANE",
    "WINDOWID",
    "WT_SESSION",
    "XDG_SESSION_ID",
    "ZELLIJ_PANE_ID",
];

/// Each with when it was last in use, the latest to be asked for first.
static POOL: Mutex<Vec<(Arc<Server>, Instant)>> = Mutex::new(Vec::new());

pub struct Server {
    pub definition: Definition,
    world: World,
    /// Held while the server starts, so that it starts once.
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
    /// How the last start or listing went.
    last: Mutex<Option<Result<Arc<Offer>, Failure>>>,
}

#[derive(Clone)]
struct Failure {
    why: String,
    was_slow: bool,
    at: Instant,
}

/// A client's surroundings as a server gets them, at the workspace's root.
pub fn surroundings(world: &World, root: &std::path::Path) -> World {
    let mut world = World { cwd: root.to_owned(), ..world.clone() };
    world.env.retain(|name, _| !INCIDENTAL.contains(&name.as_str()));
    world.env.extend(crate::tool::project_variables(root));
    world
}

impl Server {
    pub fn shared(definition: Definition, world: &World) -> Arc<Self> {
        let mut pool = POOL.lock();
        if pool.is_empty() {
            tokio::spawn(stop_idle());
        }
        let is_same = |(server, _): &(Arc<Self>, Instant)| {
            let theirs = &server.world;
            (&server.definition, &theirs.cwd, theirs.umask, &theirs.env)
                == (&definition, &world.cwd, world.umask, &world.env)
        };
        let server = match pool.iter().position(is_same) {
            Some(index) => pool.remove(index).0,
            None => Arc::new(Self {
                definition,
                world: world.clone(),
                connection: Default::default(),
                last: Mutex::default(),
            }),
        };
        let mut copies = 0;
        pool.retain(|(other, _)| {
            let is_copy = other.definition.name == server.definition.name && other.world.cwd == server.world.cwd;
            copies += usize::from(is_copy);
            // Limits do not depend on the environment, so a copy with others is from before an edit of the config.
            let is_current = other.definition.limits == server.definition.limits;
            is_in_use(other) || !is_copy || (is_current && copies < MAX_IDLE_COPIES)
        });
        pool.insert(0, (server.clone(), Instant::now()));
        server
    }

    /// Its tools. A server that has died since it listed them is started again only once one is called.
    pub async fn offer(self: &Arc<Self>) -> Result<Arc<Offer>> {
        let has_changed = |open: &Arc<Connection>| open.is_open() && open.have_tools_changed();
        let is_stale = self.connection.try_lock().is_ok_and(|held| held.as_ref().is_some_and(has_changed));
        let last = self.last.lock().clone();
        match last {
            Some(Ok(offer)) if !is_stale => Ok(offer),
            Some(Err(failure)) if failure.was_slow => {
                if self.connection.try_lock().is_ok() {
                    tokio::spawn(self.clone().connect());
                }
                Err(anyhow!(failure.why))
            }
            _ => {
                let offer = tokio::spawn(self.clone().connect()).await??.1;
                // Node starts quickly enough that an add-on need hold no memory until it is called.
                self.connection.lock().await.take_if(|_| self.definition.is_addon());
                Ok(offer)
            }
        }
    }

    /// Run it as a task, so that a start is not lost with the caller that asked for it.
    pub async fn connect(self: Arc<Self>) -> Result<(Arc<Connection>, Arc<Offer>)> {
        let asked = Instant::now();
        let mut held = self.connection.lock().await;
        let (open, last) = (held.take().filter(|connection| connection.is_open()), self.last.lock().clone());
        // Those who waited for an attempt share its failure, rather than each making one more in turn.
        if let Some(Err(failure)) = &last
            && failure.at > asked
        {
            return Err(anyhow!(failure.why.clone()));
        }
        let (began, limit) = (Instant::now(), self.definition.limits.startup);
        let refresh = async {
            let connection = match (open, last) {
                (Some(open), Some(Ok(offer))) if !open.have_tools_changed() => return Ok((open, offer)),
                (Some(open), _) => open,
                (None, _) => Arc::new(Connection::open(&self.definition.address, &self.world).await?),
            };
            let offer = Offer::new(&self.definition, connection.tools().await?, connection.instructions());
            anyhow::Ok((connection, Arc::new(offer)))
        };
        let refreshed = tokio::time::timeout(limit, refresh).await;
        let was_slow = refreshed.is_err() || began.elapsed() > QUICK_FAILURE || self.definition.is_addon();
        let refreshed = refreshed.unwrap_or_else(|_| {
            let advice = if self.definition.is_addon() { "" } else { ". If it needs longer, raise `startupSecs`" };
            Err(anyhow!("it did not answer within {} s{advice}", limit.as_secs_f64()))
        });
        *held = refreshed.as_ref().ok().map(|(connection, _)| connection.clone());
        *self.last.lock() = Some(match &refreshed {
            Ok((_, offer)) => Ok(offer.clone()),
            Err(error) => Err(Failure { why: format!("{error:#}"), was_slow, at: Instant::now() }),
        });
        refreshed
    }
}

/// A turn holds the servers whose tools it has.
fn is_in_use(server: &Arc<Server>) -> bool {
    Arc::strong_count(server) > 1
}

/// Runs for as long as the pool has any server.
async fn stop_idle() {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let (mut pool, mut idle) = (POOL.lock(), 0);
        pool.retain_mut(|(server, used)| {
            if is_in_use(server) {
                *used = Instant::now();
                return true;
            }
            if let Ok(mut held) = server.connection.try_lock() {
                held.take_if(|connection| !connection.is_open());
            }
            idle += 1;
            idle <= MAX_IDLE && used.elapsed() < server.definition.limits.idle
        });
        if pool.is_empty() {
            return;
        }
    }
}
