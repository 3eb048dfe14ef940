//! `lens timeline`.

mod actions;
mod browser;
mod draw;

use anyhow::Result;
use clap::Args;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use lens_protocol::client::Client;
use lens_protocol::{CommitInfo, TimelineQuery, WorkflowApiClient};
use serde_json::json;

pub use self::actions::browse;
use crate::args::ModelArgs;
use crate::console::Console;
use crate::output::{self, Exit};
use crate::text::{one_line, table};
use crate::ui::Terminal;
use crate::{App, git};

const EXAMPLES: &str = "Examples:
  lens timeline                           browse the history
  lens timeline --filter \"login fix\"
  lens timeline HEAD~2                    one commit, with its diff
  lens timeline --ask \"When did we drop Node 18?\"
  lens timeline --dev --limit 20";

#[derive(Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct TimelineArgs {
    /// Print this commit and its diff, or with --ask, ask about it
    #[arg(conflicts_with_all = ["filter", "limit"])]
    commit: Option<String>,
    /// Only commits with all of these words in the message, author or hash
    #[arg(long, value_name = "WORDS", value_parser = NonEmpty::new())]
    filter: Option<String>,
    /// Print this many commits instead of browsing [default without a terminal: 300]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Print the model's answer to a question
    #[arg(long, value_name = "QUESTION", value_parser = NonEmpty::new(), conflicts_with_all = ["filter", "limit"])]
    ask: Option<String>,
    #[command(flatten)]
    model: ModelArgs,
}

pub async fn run(app: &App, args: TimelineArgs) -> Result<Exit> {
    let (client, filter) = (app.connect().await?, args.filter.unwrap_or_default());
    if let Some(question) = args.ask {
        let accepted = client.ask_history(app.world(), question, args.commit, None, Some(args.model.request())).await?;
        let report = Console(None).follow(&client, &accepted, "", async |_| Ok(false)).await?;
        return app.output.done(&report, &report.message);
    }
    if let Some(commit) = args.commit {
        let detail = client.show_commit(app.world(), commit, Some(true)).await?;
        if app.output.json {
            return app.output.done(&detail, "");
        }
        let heading: String = draw::detail(&detail).iter().map(|line| format!("{line}\n")).collect();
        output::print_content(&format!("{heading}\n{}", detail.diff.unwrap_or_default()))?;
        return Ok(Exit::Done);
    }
    if app.is_interactive() && args.limit.is_none() {
        return browse(app, &client, &Terminal::open()?, &filter, &args.model).await.map(|()| Exit::Done);
    }
    let commits = list(app, &client, filter, args.limit.unwrap_or(300) as usize).await?;
    let row = |commit: &CommitInfo| {
        let (hash, day) = (git::short(&commit.hash).to_owned(), draw::day(commit).to_owned());
        vec![hash, day, one_line(&commit.author, 24), one_line(&commit.subject, 200)]
    };
    let rows: Vec<_> = commits.iter().filter(|_| !app.output.json).map(row).collect();
    if commits.is_empty() && !app.output.json {
        output::tell("No commit was found.");
    }
    app.output.done(&json!({ "commits": commits }), &table(&rows))
}

async fn list(app: &App, client: &Client, filter: String, limit: usize) -> Result<Vec<CommitInfo>> {
    let (mut commits, mut next) = (Vec::new(), Some(TimelineQuery { filter, ..TimelineQuery::default() }));
    while let Some(query) = next.filter(|_| commits.len() < limit) {
        let page =
            client.timeline(app.world(), Some(TimelineQuery { limit: Some(limit - commits.len()), ..query })).await?;
        commits.extend(page.commits);
        next = page.next;
    }
    Ok(commits)
}
