//! The keeper of the command of `lens run`, which a client starts on a pty.

use std::io;
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use lens_protocol::World;
use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

use super::{Children, Exit, Spec, os};

const PATIENCE: Duration = Duration::from_secs(10);

/// Its `main`. The second argument is a shell command, whose exit code becomes its own.
pub fn keep_run() -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(supervise())) {
        Ok(Exit::Code(code)) => ExitCode::from(code as u8),
        Ok(Exit::Signal(signal)) => ExitCode::from(128 + signal as u8),
        Err(error) => {
            eprintln!("lens: {error:#}");
            ExitCode::from(126)
        }
    }
}

async fn supervise() -> Result<Exit> {
    let (mut terminated, mut hung_up) = (unix::signal(SignalKind::terminate())?, unix::signal(SignalKind::hangup())?);
    let _reset = [SignalKind::interrupt(), SignalKind::quit()].map(unix::signal);
    // As the leader of the pty's session, it gets SIGHUP once the client has gone, even by a kill.
    rustix::process::setsid()?;
    rustix::process::ioctl_tiocsctty(io::stdout())?;
    os::become_subreaper();
    let command = std::env::args().nth(2).context("There is no command to run.")?;
    let spec = Spec::shell(&command, &World::of_this_process(".".into()))?;
    let mut children = Children { changed: unix::signal(SignalKind::child())?, command: None, exit: None };
    let [stdin, stdout] = [io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?];
    children.start(&spec, [stdin, stdout.try_clone()?, stdout])?;
    if let Some(group) = children.command {
        rustix::termios::tcsetpgrp(io::stdout(), group).ok();
        // It is stopped if it touched the terminal before it was in the foreground.
        rustix::process::kill_process_group(group, Signal::CONT).ok();
    }
    let exit = tokio::select! {
        exit = children.command_exit() => Some(exit),
        _ = terminated.recv() => None,
        _ = hung_up.recv() => None,
    };
    if tokio::time::timeout(PATIENCE, children.end_all()).await.is_err() {
        eprintln!("lens: Some of the command's processes cannot be ended. They may be another user's, as under sudo.");
    }
    Ok(exit.or(children.exit).unwrap_or(Exit::Signal(Signal::TERM.as_raw())))
}
