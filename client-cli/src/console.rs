//! Where a workflow talks: on a terminal that it can ask things on, or else on stderr.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use lens_protocol::client::{Client, explain};
use lens_protocol::{Accepted, Event, Report, SessionApiClient};
use ratatui::style::Style;

use crate::output::tell;
use crate::ui::{Interrupted, Line, Terminal, lines, theme};
use crate::workflow::{Following, Stopped};
use crate::{App, transcript};

#[derive(Clone, Copy)]
pub struct Console<'a>(pub Option<&'a Terminal>);

impl App {
    pub fn is_interactive(&self) -> bool {
        !self.output.json && Terminal::is_available()
    }

    /// Whether there is a person to put a question to on stderr. Stdout may be a pipe.
    pub fn can_ask(&self) -> bool {
        !self.output.json && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// No, if there is nobody to ask.
    pub fn confirm(&self, about: &str, question: &str) -> bool {
        if !self.can_ask() {
            return false;
        }
        tell(about.trim_end());
        inquire::Confirm::new(question).with_default(false).prompt().unwrap_or(false)
    }
}

impl Console<'_> {
    pub fn show(self, rows: &[Line]) -> Result<()> {
        match self.0 {
            Some(terminal) => terminal.print(rows)?,
            None => rows.iter().for_each(|row| tell(&row.to_string())),
        }
        Ok(())
    }

    pub fn say(self, text: &str, style: Style) -> Result<()> {
        let width = self.0.map_or(usize::MAX, |terminal| terminal.size().0);
        self.show(&lines::styled(text, style).iter().flat_map(|line| lines::wrap(line, width)).collect::<Vec<_>>())
    }

    /// Shows an error that the user can go on from. One that ends the command is handed back.
    pub fn complain(self, error: anyhow::Error) -> Result<()> {
        if error.is::<Interrupted>() { Err(error) } else { self.say(&explain(&error), theme::bad()) }
    }

    /// For a child that may need the terminal.
    pub async fn lend<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        match self.0 {
            Some(terminal) => terminal.suspended(work).await?,
            None => work.await,
        }
    }

    /// It is an error if the user backs out.
    pub async fn wait<T>(self, doing: &str, work: impl Future<Output = T>) -> Result<T> {
        match self.0 {
            Some(terminal) => Ok(terminal.busy(doing, work).await?.ok_or_else(Stopped::cancelled)?),
            None => Ok(work.await),
        }
    }

    /// Follows a turn to its end, and shows the progress of each event that `handle` does not deal with. If the user
    /// backs out, the turn is cancelled.
    pub async fn follow(
        self,
        client: &Client,
        accepted: &Accepted,
        doing: &str,
        mut handle: impl AsyncFnMut(&Event) -> Result<bool>,
    ) -> Result<Report> {
        let (mut following, mut label) = (Following::new(accepted), doing.to_owned());
        let ended = async {
            while let Some(event) = self.wait(&label, following.next(client)).await?? {
                match transcript::progress(&event) {
                    _ if handle(&event).await? => {}
                    Some(line) if self.0.is_some_and(Terminal::is_full_screen) => label = format!("{doing} {line}"),
                    Some(line) => self.say(&line, theme::DIM)?,
                    None => {}
                }
            }
            anyhow::Ok(())
        };
        if let Err(error) = ended.await {
            let Accepted { session, prompt, .. } = accepted.clone();
            client.cancel(session.id, Some(session.workspace), Some(prompt)).await.ok();
            bail!(error);
        }
        following.finish()
    }
}
