//! The command, on a pty of its own and under a keeper that ends all that it leaves behind.

use std::io::{self, IsTerminal};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes, SpecialCodeIndex, Winsize};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// The first argument that makes the executable that keeper.
pub const RUN_KEEPER_ARGUMENT: &str = "--keep-run";
const DISABLED_KEY: u8 = if cfg!(target_os = "linux") { 0 } else { 0xff };
/// How long to wait for more output once the keeper has gone, if a stranger still has the pty open.
const LINGER: Duration = Duration::from_secs(1);

pub struct Process {
    keeper: Option<Pid>,
    exit_code: Shared<LocalBoxFuture<'static, i32>>,
    master: AsyncFd<OwnedFd>,
}

impl Process {
    /// `is_shown`: its output goes to a terminal, rather than to a pipe or file.
    pub fn start(program: &Path, command: &str, cwd: &Path, is_shown: bool) -> Result<Self> {
        let (master, slave) = open_pty().context("Cannot open a pty")?;
        let mut modes = termios::tcgetattr(&slave)?;
        modes.output_modes.set(OutputModes::OPOST, is_shown);
        // There is no shell on this pty that could bring a suspended command back.
        modes.special_codes[SpecialCodeIndex::VSUSP] = DISABLED_KEY;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        fit(&master);
        let mut keeper = tokio::process::Command::new(program);
        keeper.args([RUN_KEEPER_ARGUMENT, command]).current_dir(cwd).env("PWD", cwd);
        if io::stdin().is_terminal() {
            keeper.stdin(slave.try_clone()?);
        } else {
            // Nobody could press a pager's keys.
            keeper.env("PAGER", "cat").env("GIT_PAGER", "cat");
        }
        let mut child = keeper.stdout(slave.try_clone()?).stderr(slave).spawn().context("Cannot start the command")?;
        let keeper = child.id().and_then(|id| Pid::from_raw(id as i32));
        let exit_code = async move {
            child.wait().await.map_or(1, |status| status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
        };
        Ok(Self { keeper, exit_code: exit_code.boxed_local().shared(), master: watched(master)? })
    }

    /// Its next output. Nothing, once it and all that it started have ended.
    pub async fn read<'a>(&self, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        let count = tokio::select! {
            biased;
            read = self.master.async_io(Interest::READABLE, |master| Ok(rustix::io::read(master, &mut *buffer)?)) => read.ok()?,
            () = self.exit_code().then(|_| tokio::time::sleep(LINGER)) => 0,
        };
        (count > 0).then(|| &buffer[..count])
    }

    /// Returns how many of the bytes are done with.
    pub async fn write(&self, typed: &[u8]) -> usize {
        self.master
            .async_io(Interest::WRITABLE, |master| Ok(rustix::io::write(master, typed)?))
            .await
            .unwrap_or(typed.len())
    }

    pub fn resize(&self) {
        fit(self.master.get_ref());
    }

    pub fn terminate(&self) {
        if let Some(pid) = self.keeper.filter(|_| self.exit_code.peek().is_none()) {
            rustix::process::kill_process(pid, Signal::TERM).ok();
        }
    }

    /// As a shell gives it: 128 more than the number of a signal that ended it.
    pub async fn exit_code(&self) -> i32 {
        self.exit_code.clone().await
    }
}

#[expect(unsafe_code, reason = "tokio has no safe way to wait on a terminal")]
pub fn watched(terminal: OwnedFd) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: the descriptor is owned, so it stays open and the same for as long as it is registered.
    Ok(unsafe { AsyncFd::register(terminal) }?)
}

fn open_pty() -> io::Result<(OwnedFd, OwnedFd)> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
    pty::grantpt(&master).and_then(|()| pty::unlockpt(&master))?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    rustix::io::ioctl_fionbio(&master, true)?;
    Ok((master, slave))
}

fn fit(master: &OwnedFd) {
    let size = termios::tcgetwinsize(io::stdout()).or_else(|_| termios::tcgetwinsize(io::stderr()));
    termios::tcsetwinsize(master, size.unwrap_or(Winsize { ws_row: 24, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 })).ok();
}
