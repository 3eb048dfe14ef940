//! The user's keys as plain bytes, to pass on to the command.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::termios::{self, OptionalActions, Termios};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// The terminal is raw until this is dropped.
pub struct Keyboard {
    stdin: AsyncFd<OwnedFd>,
    saved: Termios,
}

impl Keyboard {
    /// Nothing, unless stdin is a terminal that has this process in its foreground.
    pub fn open() -> Result<Option<Self>> {
        if termios::tcgetpgrp(io::stdin()) != Ok(rustix::process::getpgrp()) {
            return Ok(None);
        }
        let (stdin, saved) =
            (super::process::watched(io::stdin().as_fd().try_clone_to_owned()?)?, termios::tcgetattr(io::stdin())?);
        let mut raw = saved.clone();
        raw.make_raw();
        // Lens's own lines, and whatever else is in the pipeline, still need their carriage returns.
        raw.output_modes = saved.output_modes;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        Ok(Some(Self { stdin, saved }))
    }

    /// Nothing, once the terminal has gone.
    pub async fn read(&self) -> Option<Vec<u8>> {
        let mut buffer = [0; 4096];
        // Stdin is shared with the user's shell, so it cannot be made non-blocking.
        let read = |stdin: &OwnedFd| match rustix::event::poll(
            &mut [PollFd::new(stdin, PollFlags::IN)],
            Some(&Timespec::default()),
        ) {
            Ok(1..) => Ok(rustix::io::read(stdin, &mut buffer)?),
            _ => Err(io::ErrorKind::WouldBlock.into()),
        };
        let count = self.stdin.async_io(Interest::READABLE, read).await.ok().filter(|count| *count > 0)?;
        Some(buffer[..count].to_vec())
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.saved).ok();
    }
}
