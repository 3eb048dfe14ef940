//! The daemon's life: starting, listening, tending and stopping.

mod connection;
mod dispatch;
mod housekeeping;
mod log;
mod methods;
mod peer;
mod socket;
mod startup;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lens_protocol::{Build, Home, Stopping};
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use self::housekeeping::Housekeeping;
use self::socket::Socket;
use self::startup::Claim;
use crate::session::{Services, Sessions};
use crate::store::Store;
use crate::workspace::{files, process};

const TICK: Duration = Duration::from_millis(500);
const WIND_DOWN_LIMIT: Duration = Duration::from_secs(5);

struct Daemon {
    build: Build,
    sessions: Sessions,
    socket: Mutex<std::path::PathBuf>,
    clients: AtomicUsize,
    /// Counts every request, so that a client which came and went between two ticks is noticed.
    visits: AtomicUsize,
    /// A newer client has asked for this daemon's place.
    retiring: AtomicBool,
    stopping: CancellationToken,
}

/// Runs the daemon until it is stopped. If `detached`, it first lets go of its starter, exits when idle,
/// and leaves quietly if another daemon is already there.
pub fn serve(home: &Home, detached: bool) -> Result<()> {
    if detached {
        startup::leave_starter();
    }
    let home = startup::settle_in(home)?;
    let lock = match startup::claim(&home)? {
        Claim::Won(lock) => lock,
        Claim::Lost { .. } if detached => return Ok(()),
        Claim::Lost { pid } => bail!("The daemon is already running (pid {pid}). `lens daemon stop` ends it."),
    };
    log::start(&home);
    process::adopt_orphans();
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let served = runtime.block_on(runtime.spawn(run(home, detached)))?;
    served.inspect_err(|error| tracing::error!("{error:#}"))?;
    // The lock goes before the connections do: a client takes their end to mean that it may start another.
    drop(lock);
    std::process::exit(0)
}

async fn run(home: Home, detached: bool) -> Result<()> {
    let build = Build::current();
    let mut signals = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()]
        .map(signal)
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let store = Arc::new(Store::open(&home.database())?);
    if let Err(error) = files::mend_torn_write(&home) {
        tracing::error!("cannot mend an unfinished write: {error}");
    }
    let sessions = Sessions::start(Services::new(&home, store.clone()))?;
    let mut socket = Socket::bind(&home)?;
    tracing::info!(version = build.version, pid = std::process::id(), socket = %socket.path.display(), "started");
    if detached {
        startup::announce_ready();
    }
    let daemon = Arc::new(Daemon {
        build,
        sessions,
        socket: Mutex::new(socket.path.clone()),
        clients: AtomicUsize::new(0),
        visits: AtomicUsize::new(0),
        retiring: AtomicBool::new(false),
        stopping: CancellationToken::new(),
    });
    let mut housekeeping = Housekeeping::new(&home, detached);
    let mut ticks = tokio::time::interval_at((Instant::now() + TICK).into(), TICK);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        let signalled = futures_util::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())));
        tokio::select! {
            accepted = socket.accept() => match accepted {
                Ok((stream, pid)) => drop(tokio::spawn(connection::serve(daemon.clone(), stream, pid))),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    // Most likely out of descriptors, which trying at once would not cure.
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
            },
            _ = ticks.tick() => {
                // With its lock file gone, the home was deleted, and another daemon may own a new one.
                if !housekeeping.still_owns_home(&home) {
                    daemon.stop(false);
                } else if !socket.is_in_place() && let Ok(bound) = Socket::bind(&home) {
                    tracing::warn!("the socket was removed, and is bound again");
                    daemon.socket.lock().clone_from(&bound.path);
                    socket = bound;
                }
                housekeeping.tick(&daemon);
            }
            _ = signalled => drop(daemon.stop(false)),
            () = daemon.stopping.cancelled() => break,
        }
    }
    socket.close();
    tokio::time::timeout(WIND_DOWN_LIMIT, daemon.sessions.wind_down()).await.ok();
    store.checkpoint().ok();
    // A moment for each connection to pass on its last answers and events.
    tokio::time::sleep(Duration::from_millis(20)).await;
    tracing::info!("stopped");
    Ok(())
}

impl Daemon {
    /// `gently`: only once no session is busy.
    fn stop(&self, gently: bool) -> Stopping {
        let busy = self.sessions.stop_admitting(!gently);
        let stopping = !gently || busy.is_empty();
        if stopping {
            self.stopping.cancel();
        }
        Stopping { stopping, busy }
    }
}
