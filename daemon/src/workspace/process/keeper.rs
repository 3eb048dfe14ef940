//! The keeper process: the parent, by birth or adoption, of everything that one command starts.

pub mod run;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions};
use tokio::signal::unix::{self, SignalKind};
use tokio::time::timeout;

use super::link::{Link, Report};
use super::sandbox::{self, Cell};
use super::{Exit, Spec, os};

/// The first argument that makes the executable a keeper.
pub const KEEPER_ARGUMENT: &str = "--keep-processes";

/// How long the tail of a pipeline may lag behind its shell before it counts as left behind.
const STRAGGLER_GRACE: Duration = Duration::from_millis(30);
const TERM_GRACE: Duration = Duration::from_millis(300);

/// The keeper's `main`. Its stdin is the socket to the daemon, and a further argument is an order for the sandbox.
pub fn keep() -> ExitCode {
    // A session of its own has no terminal, so a prompt on /dev/tty fails instead of waiting.
    rustix::process::setsid().ok();
    let cell = match std::env::args().nth(2).map(|order| sandbox::enter(&order)).transpose() {
        Ok(cell) => cell.inspect(|_| Report::Ready.send_blocking()),
        Err(error) => {
            Report::Failed(format!("{error:#}")).send_blocking();
            return ExitCode::FAILURE;
        }
    };
    os::become_subreaper();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.and_then(|runtime| runtime.block_on(serve(cell.as_ref()))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

async fn serve(cell: Option<&Cell>) -> io::Result<()> {
    let mut link = Link::new(io::stdin().as_fd().try_clone_to_owned()?.into())?;
    let mut children = Children { changed: unix::signal(SignalKind::child())?, command: None, exit: None };
    let mut terminated = unix::signal(SignalKind::terminate())?;
    // A handler, unlike an ignored signal from whoever started the daemon, is not passed on to commands.
    let _reset = [SignalKind::interrupt(), SignalKind::quit(), SignalKind::hangup()].map(unix::signal);
    tokio::select! {
        _ = run_commands(&mut link, &mut children, cell) => {}
        _ = terminated.recv() => {}
    }
    children.end_all().await;
    Ok(())
}

async fn run_commands(link: &mut Link, children: &mut Children, cell: Option<&Cell>) -> Option<()> {
    loop {
        let (mut spec, stdio) = link.next_command().await?;
        if let Some(cell) = cell {
            if !cell.is_intact() {
                return link.send(&Report::Stale).await.ok();
            }
            link.send(&Report::Ready).await.ok()?;
            cell.adapt(&mut spec);
        }
        if let Err(error) = children.start(&spec, stdio) {
            let reason = format!("Cannot run {} in {}: {error}", spec.program.display(), spec.cwd.display());
            return link.send(&Report::Failed(reason)).await.ok();
        }
        let exit = tokio::select! {
            exit = children.command_exit() => exit,
            () = link.hung_up() => return None,
        };
        let leftovers = timeout(STRAGGLER_GRACE, children.all_gone()).await.is_err();
        cell.inspect(|cell| cell.tidy());
        link.send(&Report::Exited { exit, leftovers }).await.ok()?;
        if leftovers {
            tokio::select! {
                () = children.all_gone() => return None,
                () = link.hung_up() => return None,
            }
        }
    }
}

struct Children {
    changed: unix::Signal,
    /// The command's pid, which is also its process group.
    command: Option<Pid>,
    exit: Option<Exit>,
}

impl Children {
    #[expect(clippy::disallowed_methods, reason = "this module is where processes are started")]
    fn start(&mut self, spec: &Spec, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<()> {
        rustix::process::umask(rustix::fs::Mode::from_raw_mode((spec.umask & 0o777) as _));
        let mut command = Command::new(&spec.program);
        command.args(&spec.args).current_dir(&spec.cwd).env_clear().envs(&spec.env);
        // In a group of its own, `kill 0` reaches the command and nothing else.
        command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0);
        self.command = Some(Pid::from_child(&command.spawn()?));
        Ok(())
    }

    /// Collects the children that have ended, and says whether any process is left.
    fn reap(&mut self) -> bool {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if Some(pid) == self.command => {
                    self.exit = status.exit_status().map(Exit::Code).or(status.terminating_signal().map(Exit::Signal));
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                // Where orphans cannot be adopted, the command's group is all there is to go by.
                Err(_) => {
                    return self.group().is_some_and(|group| rustix::process::test_kill_process_group(group).is_ok());
                }
            }
        }
    }

    fn group(&self) -> Option<Pid> {
        self.command.filter(|_| !os::ADOPTS_ORPHANS)
    }

    async fn command_exit(&mut self) -> Exit {
        loop {
            self.reap();
            if let Some(exit) = self.exit.take() {
                return exit;
            }
            self.changed.recv().await;
        }
    }

    async fn all_gone(&mut self) {
        while self.reap() {
            match self.group() {
                Some(_) => tokio::time::sleep(STRAGGLER_GRACE / 2).await,
                None => drop(self.changed.recv().await),
            }
        }
    }

    async fn end_all(&mut self) {
        let (mut signal, mut wait) = (Signal::TERM, TERM_GRACE);
        // Again and again, since a process may fork between the listing and the signal.
        while self.reap() {
            for pid in os::descendants(rustix::process::getpid(), |_| true) {
                rustix::process::kill_process(pid, signal).ok();
            }
            self.group().map(|group| rustix::process::kill_process_group(group, signal));
            timeout(wait, self.all_gone()).await.ok();
            wait = if signal == Signal::TERM { STRAGGLER_GRACE } else { wait * 2 };
            signal = Signal::KILL;
        }
    }
}
