//! The Rust client. [`Client`] derefs to a jsonrpsee client, which has the methods of every `…ApiClient` trait.

mod feed;
mod launch;
mod transport;

use std::ops::Deref;
use std::time::Duration;

use anyhow::bail;
use jsonrpsee::core::client::{self, ClientBuilder};
pub use jsonrpsee::core::client::{Error as RpcError, Subscription};
use tokio::time::{sleep, timeout};

pub use self::feed::Feed;
pub use self::launch::{DETACHED_FLAG, dial, dial_running, own_peer};
use crate::{Build, Code, DaemonApiClient, Hello, Home};

/// How long a daemon may take over a call that needs no work.
const ANSWER_LIMIT: Duration = Duration::from_secs(5);
/// How long it may take over any other, which may wait for a key command or a provider.
const CALL_LIMIT: Duration = Duration::from_secs(120);
/// A connection can meet a daemon on its way out. Each try finds a later one.
const CONNECT_TRIES: usize = 8;

pub struct Client {
    rpc: client::Client,
    home: Home,
    pub daemon: Hello,
}

impl Deref for Client {
    type Target = client::Client;

    fn deref(&self) -> &Self::Target {
        &self.rpc
    }
}

impl Client {
    /// Connects, starting this executable as the daemon if there is none, or in place of an idle older one.
    pub async fn connect(home: &Home) -> anyhow::Result<Self> {
        let (home, own) = (home.create()?, Build::current());
        for _ in 0..CONNECT_TRIES {
            let Some(client) = Self::greet(&home, dial(&home).await?).await? else { continue };
            let theirs = &client.daemon.build;
            let mut busy = Vec::new();
            if own.is_newer_than(theirs) {
                match client.daemon_stop(Some(true)).await {
                    Ok(answer) if !answer.stopping => busy = answer.busy,
                    Err(error) if is_code(&error, Code::Forbidden) => {}
                    _ => {
                        client.closed().await?;
                        continue;
                    }
                }
            }
            if own.protocol == theirs.protocol {
                return Ok(client);
            }
            let (version, busy) = (&theirs.version, busy.join(", "));
            if busy.is_empty() {
                bail!(
                    "The daemon is Lens {version}, which this one cannot talk to. Upgrade, or run `lens daemon stop`."
                );
            }
            bail!("The daemon is Lens {version} and is busy with {busy}. Wait for that, or run `lens daemon stop`.");
        }
        bail!("The daemon keeps closing the connection. See {}.", home.log().display())
    }

    /// Connects to whichever daemon is running, and starts or replaces none.
    pub async fn connect_running(home: &Home) -> anyhow::Result<Option<Self>> {
        match dial_running(home).await? {
            Some(stream) => Self::greet(home, stream).await,
            None => Ok(None),
        }
    }

    async fn greet(home: &Home, stream: tokio::net::UnixStream) -> anyhow::Result<Option<Self>> {
        let (sender, receiver) = transport::split(stream);
        let builder = ClientBuilder::new().request_timeout(CALL_LIMIT).max_buffer_capacity_per_subscription(16_384);
        let rpc = builder.build_with_tokio(sender, receiver);
        let hello = timeout(ANSWER_LIMIT, rpc.hello()).await.map_err(|_| home.unanswered())?;
        Ok(hello.ok().map(|daemon| Self { rpc, home: home.clone(), daemon }))
    }

    /// Waits for a daemon that is stopping. It keeps its connections until it has let go of all else.
    pub async fn closed(&self) -> anyhow::Result<()> {
        timeout(ANSWER_LIMIT * 2, self.rpc.on_disconnect()).await.map(drop).map_err(|_| self.home.unanswered())
    }

    /// Returns only if the daemon stops answering. A quiet turn and a frozen daemon look alike otherwise.
    pub async fn frozen(&self) -> anyhow::Error {
        loop {
            sleep(ANSWER_LIMIT).await;
            if timeout(ANSWER_LIMIT * 3, self.hello()).await.is_err() {
                return self.home.unanswered();
            }
        }
    }
}

pub fn is_code(error: &RpcError, code: Code) -> bool {
    matches!(error, RpcError::Call(error) if error.code() == code as i32)
}

/// Whether a call failed because the daemon went away, so that a new connection may succeed.
pub fn is_gone(error: &RpcError) -> bool {
    matches!(error, RpcError::RestartNeeded(_) | RpcError::Transport(_) | RpcError::ServiceDisconnect)
        || is_code(error, Code::Stopping)
}

/// An error as a sentence for the user.
pub fn explain(error: &anyhow::Error) -> String {
    match error.downcast_ref::<RpcError>() {
        Some(RpcError::Call(error)) => error.message().to_owned(),
        Some(error) if is_gone(error) => "The daemon stopped before it answered. Try again.".to_owned(),
        _ => format!("{error:#}"),
    }
}
