//! `lens repo`.

use std::io::{IsTerminal, Write};

use anyhow::{Result, bail};
use clap::Args;
use lens_protocol::client::Client;
use lens_protocol::{AnalysisApiClient, AnalysisScope, CloneStep, Cloned, World};
use serde::Serialize;

use super::review::{self, Review, SaveArgs};
use crate::args::ModelArgs;
use crate::output::{Exit, tell};
use crate::text::{one_line, printable};
use crate::{App, workflow};

const EXAMPLES: &str = "Examples:
  lens repo https://github.com/pallets/flask
  lens repo git@example.com:team/app.git --save app.pdf --no-chat
  lens repo https://github.com/spf13/cobra --dev | jq .findings";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RepoArgs {
    /// An https, ssh or git URL, or a local repository's folder
    url: String,
    /// Exit after the review
    #[arg(long)]
    no_chat: bool,
    #[command(flatten)]
    save: SaveArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Serialize)]
struct Analysed<'a> {
    #[serde(flatten)]
    cloned: &'a Cloned,
    #[serde(flatten)]
    review: &'a Review,
}

pub async fn run(app: &App, args: RepoArgs) -> Result<Exit> {
    let mut made = None;
    let analyse = async {
        let (destination, client) = (args.save.destination(&app.cwd)?, app.connect().await?);
        let cloned = clone(app, &client, args.url).await?;
        cloned.stale.iter().for_each(|why| tell(&format!("The earlier clone is reviewed as it is: {why}.")));
        tell(&format!("{} at {:.10} is in {}", cloned.url, cloned.commit, cloned.folder.display()));
        let world = World::of_this_process(cloned.folder.clone());
        let review = Review::make(&client, world, AnalysisScope::default(), args.model.request(), tell).await?;
        let review = made.insert(review);
        review::deliver(app, &client, review, destination).await?;
        app.output.done(&Analysed { cloned: &cloned, review }, "")
    };
    match (workflow::conclude(app, analyse).await?, made) {
        (Exit::Done, Some(review)) if !args.no_chat && app.is_interactive() => {
            review::discuss(app, review, Vec::new(), args.model).await
        }
        (exit, _) => Ok(exit),
    }
}

async fn clone(app: &App, client: &Client, url: String) -> Result<Cloned> {
    let (mut steps, mut meter) = (client.clone_repo(app.world(), url).await?, Meter::default());
    loop {
        let step = tokio::select! {
            step = steps.next() => step.transpose()?,
            error = client.frozen() => return Err(error),
        };
        match step {
            Some(CloneStep::Progress { text }) => meter.show(&text),
            Some(CloneStep::Done(cloned)) => return Ok(cloned),
            Some(CloneStep::Failed { error }) => bail!(error),
            None => bail!("The daemon stopped during the clone. Try again."),
        }
    }
}

/// Git's progress on stderr: in a terminal on one row, and elsewhere a line for each phase.
#[derive(Default)]
struct Meter {
    phase: String,
}

impl Meter {
    fn show(&mut self, text: &str) {
        let phase = text.rsplit_once(": ").map_or(text, |(phase, _)| phase);
        if !Self::draw(text) && phase != self.phase {
            tell(text);
        }
        phase.clone_into(&mut self.phase);
    }

    fn draw(text: &str) -> bool {
        let mut stderr = std::io::stderr();
        let columns = rustix::termios::tcgetwinsize(&stderr).map_or(0, |size| usize::from(size.ws_col));
        let row = one_line(&printable(text), if columns > 1 { columns - 1 } else { 79 });
        stderr.is_terminal() && stderr.write_all(format!("\r{row}\x1b[K").as_bytes()).is_ok()
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        Self::draw("");
    }
}
