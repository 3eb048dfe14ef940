use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio_util::sync::CancellationToken;

use super::link::{Link, Report};
use super::sandbox::Confinement;
use super::{Exit, Idle};

/// A command and all that it has started. Dropping it ends them.
pub struct Running {
    pub(super) link: Option<Link>,
    /// The sandbox that the keeper itself is in.
    pub(super) confinement: Option<Arc<Confinement>>,
    pub(super) idle: Weak<Idle>,
}

pub enum Ending {
    Exited(Exit),
    TimedOut,
    Cancelled,
}

impl Running {
    /// Hands on the command's output until it ends or has to. The caller then stops it, or not, and drains the pipe.
    pub async fn relay(
        &mut self,
        pipe: &mut pipe::Receiver,
        limit: Duration,
        cancel: &CancellationToken,
        mut take: impl FnMut(&[u8]),
    ) -> Result<Ending> {
        let mut deadline = std::pin::pin!(tokio::time::sleep(limit));
        let (mut buffer, mut is_open) = (Vec::with_capacity(64 << 10), true);
        loop {
            buffer.clear();
            tokio::select! {
                read = pipe.read_buf(&mut buffer), if is_open => is_open = read? > 0,
                exit = self.exit() => return Ok(Ending::Exited(exit?)),
                () = &mut deadline => return Ok(Ending::TimedOut),
                () = cancel.cancelled() => return Ok(Ending::Cancelled),
            }
            take(&buffer);
        }
    }

    /// Waits for the command itself, not for what it leaves behind. Safe to use in `select!`.
    pub async fn exit(&mut self) -> Result<Exit> {
        let link = self.link.as_mut().context("The command has already ended")?;
        match link.report().await {
            Some(Report::Exited { exit, leftovers }) => {
                if let (Some(link), Some(idle)) = (self.link.take_if(|_| !leftovers), self.idle.upgrade()) {
                    idle.lock().push((link, self.confinement.take()));
                }
                Ok(exit)
            }
            Some(Report::Failed(reason)) => Err(anyhow!(reason)),
            _ => Err(anyhow!("The command was ended from outside, with all that it had started.")),
        }
    }

    /// After [`Self::exit`]: whether processes that the command started are still running.
    pub fn has_leftovers(&self) -> bool {
        self.link.is_some()
    }

    /// After [`Self::exit`]: waits for the last of those. Safe to use in `select!`.
    pub async fn gone(&mut self) {
        if let Some(link) = &mut self.link {
            while link.report().await.is_some() {}
        }
    }

    /// Ends every process, and returns once they are gone.
    pub async fn stop(&mut self) {
        if let Some(link) = &mut self.link {
            link.hang_up().await;
        }
        // A process that is stuck in the kernel, or runs as another user, cannot be ended.
        tokio::time::timeout(Duration::from_secs(3), self.gone()).await.ok();
        self.link = None;
    }
}
