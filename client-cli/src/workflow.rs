//! Following a workflow's turn, and ending the command as that turn ended.

use std::fmt;

use anyhow::{Result, bail};
use lens_protocol::client::{Client, Feed};
use lens_protocol::{Accepted, Event, Outcome, Report};

use crate::App;
use crate::output::Exit;
use crate::signals::Signals;
use crate::ui::Interrupted;

/// An error with an exit code of its own.
#[derive(Debug)]
pub struct Stopped(pub Exit, pub String);

impl Stopped {
    pub fn cancelled() -> Self {
        Self(Exit::Cancelled, "Cancelled.".to_owned())
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.1)
    }
}

impl std::error::Error for Stopped {}

/// Runs a workflow's command. A signal ends it, and the connection's closing then cancels the turn.
pub async fn conclude(app: &App, command: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    let mut signals = Signals::new()?;
    let ended = tokio::select! {
        // The command goes first, so that it can see a git that is committing to its end.
        biased;
        ended = command => ended,
        () = signals.next() => Err(Stopped::cancelled().into()),
    };
    let ended = ended.map_err(|error| if error.is::<Interrupted>() { Stopped::cancelled().into() } else { error });
    ended.or_else(|error| error.downcast().map(|Stopped(exit, message)| app.output.fail(&message, exit)))
}

pub struct Following {
    feed: Feed,
    report: Report,
}

impl Following {
    pub fn new(accepted: &Accepted) -> Self {
        Self { feed: Feed::new(&accepted.session, accepted.seq - 1, false), report: Report::new(accepted) }
    }

    /// The turn's next event, until it has ended. Safe to use in `select!`.
    pub async fn next(&mut self, client: &Client) -> Result<Option<Event>> {
        while self.report.outcome.is_none() {
            let record = tokio::select! {
                record = self.feed.next(client) => record?,
                error = client.frozen() => return Err(error),
            };
            if self.report.apply(&record.event) {
                return Ok(Some(record.event));
            }
        }
        Ok(None)
    }

    /// It is an error unless the turn is done.
    pub fn finish(mut self) -> Result<Report> {
        let exit = match self.report.outcome {
            Some(Outcome::Done) => return Ok(self.report),
            Some(Outcome::Cancelled) => Exit::Cancelled,
            Some(Outcome::Limit) => Exit::Limit,
            _ => Exit::Failed,
        };
        bail!(Stopped(exit, self.report.error.take().unwrap_or_default()))
    }
}
