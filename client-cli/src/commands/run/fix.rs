//! One try at a fix, with its diffs on the screen.

use anyhow::{Result, bail};
use lens_protocol::client::Client;
use lens_protocol::{
    Accepted, Answer, Approval, Decision, Event, Failure, Report, SessionApiClient, ToolKind, WorkflowApiClient,
};

use crate::App;
use crate::args::ModelArgs;
use crate::console::Console;
use crate::ui::{diff, theme};
use crate::workflow::Stopped;

const DOING: &str = "Investigating…";

pub struct Fixer<'a> {
    pub app: &'a App,
    pub model: &'a ModelArgs,
    /// All tries share it, so the model knows what has not worked.
    pub session: Option<String>,
}

impl Fixer<'_> {
    pub async fn fix(&mut self, console: Console<'_>, failure: Failure) -> Result<Report> {
        let (client, shows_edits) = (self.app.connect().await?, failure.unattended);
        let start = client.fix_failure(self.app.world(), failure, self.session.clone(), Some(self.model.request()));
        let accepted = console.wait(DOING, start).await??;
        self.session = Some(accepted.session.id.clone());
        let handle = async |event: &Event| match event {
            Event::ApprovalRequested(approval) => answer(&client, console, &accepted, approval).await.map(|()| true),
            Event::ApprovalAnswered { .. } => Ok(true),
            Event::ToolFinished(result) if shows_edits && result.diff.is_some() => {
                console.show(&diff::colored(result.diff.as_deref().unwrap_or_default())).map(|()| true)
            }
            _ => Ok(false),
        };
        let report = console.follow(&client, &accepted, DOING, handle).await?;
        console.say(&report.message, theme::PLAIN).map(|()| report)
    }
}

async fn answer(client: &Client, console: Console<'_>, accepted: &Accepted, approval: &Approval) -> Result<()> {
    let (Some(terminal), view) = (console.0, &approval.view) else { bail!(Stopped::cancelled()) };
    console.say(&format!("{} {}", view.tool, view.description), theme::BOLD)?;
    console.show(&diff::colored(approval.diff.as_deref().unwrap_or_default()))?;
    console.say(&approval.reason, theme::DIM)?;
    let question = if view.kind == ToolKind::Write { "Apply?" } else { "Allow?" };
    let decision = match terminal.ask(question, &[('y', "yes"), ('n', "no")]).await? {
        Some('y') => Decision::Allow,
        Some(_) => Decision::Deny,
        None => bail!(Stopped::cancelled()),
    };
    let (session, answer) = (accepted.session.clone(), Answer { decision, reason: None });
    // Another client may have answered first.
    client.answer(session.id, Some(session.workspace), Some(view.call.clone()), answer).await.ok();
    Ok(())
}
