//! The process of a server that speaks on stdio.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::net::unix::pipe;
use tokio::sync::watch;

use crate::workspace::process::{Launcher, Running, Spec, drain, output_pipe};

/// From one request to the next, on stdout and stderr together.
const MAX_OUTPUT_MB: usize = 32;
const MAX_LAST_WORDS: usize = 1500;

/// Dropping it ends the server, and all that the server has started.
pub struct Process {
    ending: watch::Receiver<Option<String>>,
    printed: Arc<AtomicUsize>,
}

/// A pipe that stops being read once the server floods it.
pub struct Metered {
    pipe: pipe::Receiver,
    printed: Arc<AtomicUsize>,
}

impl Process {
    pub async fn start(spec: &Spec) -> Result<(Self, (Metered, pipe::Sender))> {
        let ((stdout, output), (stderr, errors), (input, stdin)) = (output_pipe()?, output_pipe()?, pipe::pipe()?);
        // It outlives any turn, so it has no turn's rights: on the socket it may only ask for the status.
        let running = Launcher::new(Arc::new(())).start(spec, [stdin.into_blocking_fd()?, stdout, stderr]).await?;
        let ((ended, ending), printed) = (watch::channel(None), Arc::<AtomicUsize>::default());
        tokio::spawn(tend(running, Metered { pipe: errors, printed: printed.clone() }, ended));
        Ok((Self { ending, printed: printed.clone() }, (Metered { pipe: output, printed }, input)))
    }

    pub fn expect_output(&self) {
        self.printed.store(0, Ordering::Relaxed);
    }

    pub fn has_ended(&self) -> bool {
        self.ending.borrow().is_some()
    }

    /// Why its pipes have closed. The exit is reported a moment after they do.
    pub async fn ending(&self) -> Option<String> {
        if is_flood(&self.printed) {
            return Some(flooded());
        }
        let mut ending = self.ending.clone();
        let ended = tokio::time::timeout(Duration::from_secs(2), ending.wait_for(Option::is_some)).await;
        ended.ok()?.ok()?.clone()
    }
}

async fn tend(mut running: Running, mut errors: Metered, ended: watch::Sender<Option<String>>) {
    let (mut said, mut is_open) = (Vec::new(), true);
    let how = loop {
        said.reserve(16 << 10);
        tokio::select! {
            read = errors.read_buf(&mut said), if is_open => match read {
                Ok(count) => is_open = count > 0,
                Err(_) => return drop(ended.send(Some(flooded()))),
            },
            exit = running.exit() => break exit.map_or_else(|error| error.to_string(), |exit| format!("it ended ({exit})")),
            () = ended.closed() => return,
        }
        keep_last_lines(&mut said);
    };
    drain(&errors.pipe, |bytes| said.extend_from_slice(bytes));
    keep_last_lines(&mut said);
    let ending = match String::from_utf8_lossy(&said).trim() {
        "" => how,
        said => format!("{how}, saying: {said}"),
    };
    ended.send(Some(ending)).ok();
}

/// Whole lines, since half of a secret could not be masked.
fn keep_last_lines(said: &mut Vec<u8>) {
    if let Some(excess) = said.len().checked_sub(MAX_LAST_WORDS) {
        said.drain(..memchr::memchr(b'\n', &said[excess..]).map_or(said.len(), |end| excess + end));
    }
}

fn is_flood(printed: &AtomicUsize) -> bool {
    printed.load(Ordering::Relaxed) > MAX_OUTPUT_MB << 20
}

fn flooded() -> String {
    format!("it printed more than {MAX_OUTPUT_MB} MB, and was stopped")
}

impl AsyncRead for Metered {
    fn poll_read(mut self: Pin<&mut Self>, task: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if is_flood(&self.printed) {
            return Poll::Ready(Err(io::Error::other(flooded())));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.pipe).poll_read(task, buffer))?;
        self.printed.fetch_add(buffer.filled().len() - before, Ordering::Relaxed);
        Poll::Ready(Ok(()))
    }
}
