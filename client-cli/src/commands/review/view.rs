//! A review in a terminal.

use std::path::Path;

use anyhow::Result;
use lens_protocol::Finding;
use lens_protocol::client::Client;

use super::{Destination, Review};
use crate::chat::markdown::Markdown;
use crate::navigator::{Choice, Navigator};
use crate::ui::{Line, Terminal, lines, theme};

pub fn rendered(markdown: &str, terminal: &Terminal) -> Vec<Line> {
    let (mut reader, width) = (Markdown::default(), terminal.size().0);
    reader.highlights = true;
    let mut rows = reader.push(markdown, width);
    rows.extend(reader.finish(width));
    rows
}

impl Review {
    /// Opens the findings, and returns those that the user picks to be fixed.
    pub async fn pick(&self, terminal: &Terminal) -> Result<Vec<Finding>> {
        if self.assessment.findings.is_empty() {
            return Ok(Vec::new());
        }
        let title = format!("Review of {}", self.survey.subject);
        Ok(match Navigator::new(title, self.root.clone(), self.assessment.findings.clone()).browse(terminal).await? {
            Choice::Load(picked) => picked,
            Choice::Close | Choice::Trace(_) => Vec::new(),
        })
    }

    /// Asks for a name until one works, or none is given.
    pub async fn offer_to_save(&self, terminal: &Terminal, client: &Client, cwd: &Path) -> Result<()> {
        const QUESTION: &str = "Save as (NAME.md or NAME.pdf; Enter skips):";
        while let Some(name) = terminal.input(QUESTION, "").await?.filter(|name| !name.trim().is_empty()) {
            let in_home = name.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
            let saved = async {
                Destination::new(in_home.unwrap_or_else(|| cwd.join(name.trim())), false)?.write(client, self).await
            };
            let Err(error) = saved.await else { break };
            terminal.print(&lines::wrap(&lines::line(format!("{error:#}"), theme::bad()), terminal.size().0))?;
        }
        Ok(())
    }
}
