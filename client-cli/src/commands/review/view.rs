//! A review in a terminal.

use std::path::Path;

use anyhow::Result;
use lens_protocol::client::Client;

use super::{Destination, Review};
use crate::chat::markdown::Markdown;
use crate::navigator::{self, Choice, Navigator};
use crate::ui::{Line, Terminal, lines, theme};

pub fn rendered(markdown: &str, terminal: &Terminal) -> Vec<Line> {
    let (mut reader, width) = (Markdown::new(true), terminal.size().0);
    let mut rows = reader.push(markdown, width);
    rows.extend(reader.finish(width));
    rows
}

impl Review {
    /// Opens the findings, and returns the draft of a prompt to fix those that the user picks.
    pub async fn pick(&self, terminal: &Terminal) -> Result<Option<String>> {
        if self.assessment.findings.is_empty() {
            return Ok(None);
        }
        let title = format!("Review of {}", self.survey.subject);
        Ok(match Navigator::new(title, self.root.clone(), self.assessment.findings.clone()).browse(terminal).await? {
            Choice::Load(picked) => Some(navigator::request(&picked)),
            Choice::Close | Choice::Trace(_) => None,
        })
    }

    /// Asks for a name until one works, or none is given.
    pub async fn offer_to_save(&self, terminal: &Terminal, client: &Client, cwd: &Path) -> Result<()> {
        const QUESTION: &str = "Save as (NAME.md or NAME.pdf; Enter skips):";
        while let Some(name) = terminal.input(QUESTION, "").await?.filter(|name| !name.trim().is_empty()) {
            let saved = async { Destination::new(cwd.join(name.trim()), false)?.write(client, self).await };
            let Err(error) = saved.await else { break };
            terminal.print(&lines::wrap(&lines::line(format!("{error:#}"), theme::bad()), terminal.size().0))?;
        }
        Ok(())
    }
}
