//! Reaching the socket, and starting the daemon when nothing is behind it.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use interprocess::local_socket::GenericFilePath;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::os::unix::uds_local_socket::tokio::Stream;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::net::unix::UCred;
use tokio::time::{sleep, timeout};

use super::{ANSWER_LIMIT, CONNECT_TRIES};
use crate::Home;

/// Has `lens daemon run` leave its starter behind. It then writes an error to stdout, or closes it once
/// some daemon is listening.
pub const DETACHED_FLAG: &str = "--detached";

/// Long enough to migrate a large database.
const START_LIMIT: Duration = Duration::from_secs(60);

/// A connection to the daemon, which is started if need be.
pub async fn dial(home: &Home) -> anyhow::Result<UnixStream> {
    for _ in 0..CONNECT_TRIES {
        match try_sockets(home).await {
            Some(stream) => return Ok(stream),
            None => start_daemon(home).await?,
        }
    }
    bail!("The daemon starts but cannot be reached. See {}.", home.log().display())
}

/// A connection to the daemon, if one is alive. One that has lost its socket soon binds it again.
pub async fn dial_running(home: &Home) -> anyhow::Result<Option<UnixStream>> {
    let deadline = Instant::now() + ANSWER_LIMIT;
    loop {
        let stream = try_sockets(home).await;
        if stream.is_some() || !home.is_locked() {
            return Ok(stream);
        }
        if Instant::now() > deadline {
            return Err(home.unanswered());
        }
        sleep(Duration::from_millis(10)).await;
    }
}

async fn try_sockets(home: &Home) -> Option<UnixStream> {
    for path in home.sockets() {
        let Ok(name) = path.to_fs_name::<GenericFilePath>() else { continue };
        let Ok(stream) = Stream::connect(name).await.map(UnixStream::from) else { continue };
        // A prompt carries the environment, keys and all, so the listener has to be this user's.
        if own_peer(&stream).is_some() {
            return Some(stream);
        }
    }
    None
}

/// The other end, if it is this user's. Unlike interprocess, tokio knows the uid of a peer in another PID
/// namespace, and the pid on macOS.
pub fn own_peer(stream: &UnixStream) -> Option<UCred> {
    stream.peer_cred().ok().filter(|peer| peer.uid() == rustix::process::geteuid().as_raw())
}

async fn start_daemon(home: &Home) -> anyhow::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    // Not the whole environment: the daemon outlives this client, and should not keep its keys.
    let kept = std::env::vars_os().filter(|(name, _)| name == "HOME");
    command.arg0("lens").args(["daemon", "run", DETACHED_FLAG]).env_clear().envs(kept).env("LENS_HOME", home.path());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut daemon = tokio::process::Command::from(command).spawn().context("Cannot start the daemon")?;
    let mut complaint = String::new();
    let mut stdout = daemon.stdout.take().context("The daemon has no stdout")?;
    timeout(START_LIMIT, stdout.read_to_string(&mut complaint)).await.map_err(|_| home.unanswered())??;
    if !complaint.is_empty() {
        bail!("{}", complaint.trim_end());
    }
    Ok(())
}
