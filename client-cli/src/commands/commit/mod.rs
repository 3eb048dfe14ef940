//! `lens commit`.

use anyhow::{Result, ensure};
use clap::Args;
use lens_protocol::client::{Client, is_code};
use lens_protocol::{Accepted, Code, CommitMessage, WorkflowApiClient};

use crate::args::ModelArgs;
use crate::output::Exit;
use crate::{App, workflow};

/// How many replies a model gets to write one that is fit to commit.
const TRIES: usize = 3;

#[derive(Args)]
pub struct CommitArgs {
    /// Only print the message
    #[arg(long, required = true)]
    preview: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub async fn run(app: &App, args: CommitArgs) -> Result<Exit> {
    let staged = std::process::Command::new("git").arg("write-tree").current_dir(&app.cwd).output()?;
    ensure!(staged.status.success(), "{}", String::from_utf8_lossy(&staged.stderr).trim());
    let (client, tree) = (app.connect().await?, String::from_utf8_lossy(&staged.stdout).trim().to_owned());
    let accepted = client.draft_commit(app.world(), tree, Some(args.model.request())).await?;
    let message = written(app, &client, &args, accepted).await?;
    app.output.done(&message, &message.message)
}

async fn written(app: &App, client: &Client, args: &CommitArgs, mut accepted: Accepted) -> Result<CommitMessage> {
    let mut tries = 1;
    loop {
        let session = workflow::follow(client, &accepted).await?.session_id;
        match client.commit_message(session.clone(), app.here()).await {
            Err(error) if is_code(&error, Code::Invalid) && tries < TRIES => tries += 1,
            message => return Ok(message?),
        }
        accepted = client.redraft_commit(app.world(), session, None, Some(args.model.request())).await?;
    }
}
