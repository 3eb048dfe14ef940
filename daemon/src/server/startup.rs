//! Making this process the one daemon of its home.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lens_protocol::Home;
use rustix::process::{Resource, Rlimit};

/// Long enough for a daemon that is stopping to let go.
const CLAIM_LIMIT: Duration = Duration::from_secs(8);

pub enum Claim {
    /// The lock, to be held for life.
    Won(File),
    Lost {
        pid: String,
    },
}

/// Leaves the starter's terminal and process group, and closes its descriptors: a script that waits for the
/// end of a pipe would otherwise wait for the daemon's.
#[expect(unsafe_code, reason = "descriptors that were inherited have no owner to drop")]
pub fn leave_starter() {
    rustix::process::setsid().ok();
    // SAFETY: this runs first, on the only thread, so nothing in this process owns a descriptor above 2.
    unsafe { close_fds::close_open_fds(3, &[]) };
}

/// Closes the pipe on which the starter waits.
pub fn announce_ready() {
    if let Ok(nowhere) = OpenOptions::new().write(true).open("/dev/null") {
        rustix::stdio::dup2_stdout(nowhere).ok();
    }
}

pub fn settle_in(home: &Home) -> Result<Home> {
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    let home = home.create()?;
    std::env::set_current_dir("/")?;
    for (path, shut_out) in [(home.path().to_owned(), 0o700), (home.config(), 0o600)] {
        if let Some(mode) =
            path.metadata().ok().map(|metadata| metadata.permissions().mode()).filter(|mode| mode & 0o077 != 0)
        {
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode & shut_out)).ok();
        }
    }
    // Each client and command takes descriptors, and macOS starts a process with 256.
    let limit = rustix::process::getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(10_240);
    if limit.current.is_some_and(|current| current < wanted) {
        rustix::process::setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).ok();
    }
    Ok(home)
}

/// Waits until this process has the lock, or its holder is listening. That one may be starting, stopping,
/// or about to bind again a socket that was deleted.
pub fn claim(home: &Home) -> Result<Claim> {
    let path = home.lock();
    let advice = || format!("Cannot lock {}. Set LENS_HOME to a folder that you can write to", path.display());
    let mut lock = OpenOptions::new().create(true).truncate(false).write(true).open(&path).with_context(advice)?;
    let deadline = Instant::now() + CLAIM_LIMIT;
    loop {
        match lock.try_lock() {
            Ok(()) => {
                // Only for messages, so a full disk is no reason to stop here.
                lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id())).ok();
                return Ok(Claim::Won(lock));
            }
            Err(TryLockError::Error(error)) => return Err(error).with_context(advice),
            Err(TryLockError::WouldBlock) if home.sockets().any(|socket| UnixStream::connect(socket).is_ok()) => {
                return Ok(Claim::Lost { pid: std::fs::read_to_string(&path).unwrap_or_default() });
            }
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => return Err(home.unanswered()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(3)),
        }
    }
}

/// glibc keeps what was freed after a busy spell, and an idle daemon should be small.
#[cfg_attr(all(target_os = "linux", target_env = "gnu"), expect(unsafe_code, reason = "there is no safe binding"))]
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
