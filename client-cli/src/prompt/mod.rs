//! `--prompt`: one message, never interactive.

pub mod options;
mod printer;
mod stdin;

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use lens_protocol::client::{self, Client, Feed, explain};
use lens_protocol::{
    Accepted, Action, Approvals, MAX_REQUEST_BYTES, Mode, Outcome, PromptOptions, Report, SessionApiClient,
};
use serde_json::json;

use self::printer::Printer;
use crate::App;
use crate::args::ChatArgs;
use crate::output::{Exit, Output, tell};
use crate::signals::Signals;

/// How long a cancelled turn is given to say how far it got.
const CANCEL_GRACE: Duration = Duration::from_secs(5);

pub async fn run(app: &App, args: &ChatArgs) -> Result<Exit> {
    let (output, mut signals) = (Output { json: app.output.json || args.stream }, Signals::new()?);
    let limit = Duration::from_secs_f64(args.timeout.filter(|secs| *secs > 0.0).unwrap_or(f64::MAX).min(1e8));
    let (client, accepted) = tokio::select! {
        sent = send(app, args) => match sent {
            Ok(sent) => sent,
            Err(error) => return Ok(output.fail(&explain(&error), Exit::Failed)),
        },
        () = signals.next() => return Ok(output.fail("Cancelled.", Exit::Cancelled)),
        () = tokio::time::sleep(limit) => return Ok(output.fail("The time limit was reached before the turn began.", Exit::Limit)),
    };
    let session = &accepted.session.id;
    if args.detach {
        return output.done(&json!({ "sessionId": session }), session);
    }
    if accepted.queued {
        tell(&format!("Session {session} is busy. Waiting for its turn to end."));
    }
    let mut printer = Printer::new(args, output);
    let mut report = Report::new(&accepted);
    if let Err(error) = follow(&client, &accepted, &mut report, &mut printer, &mut signals).await {
        report.error = Some(error_in_turn(&error, session));
    }
    printer.finish(app, args, report)
}

async fn send(app: &App, args: &ChatArgs) -> Result<(Client, Accepted)> {
    let names_session = args.session.is_some() || args.latest || args.single;
    ensure!(!args.resume || names_session, "--resume needs a session here. Add `--session ID` or --continue.");
    let mut options = PromptOptions {
        action: if args.resume { Action::Resume } else { Action::Message },
        latest: args.latest || args.single,
        owned: !args.detach,
        runtime_tools_approved: true,
        approvals: if args.detach { Approvals::Ask } else { Approvals::Deny },
        ..args.options(&app.cwd, Mode::Auto)?
    };
    let mut text = args.prompt.clone().unwrap_or_default();
    if text == "-" {
        text = stdin::text(&stdin::read(true).await?);
    } else if args.file.iter().any(|path| path == "-") {
        options.files.push(options::upload_bytes("stdin", &stdin::read(true).await?));
    } else if !args.no_stdin && args.prompt.is_some() && stdin::has_input() {
        let piped = stdin::text(&stdin::read(false).await?);
        if !piped.trim().is_empty() {
            text = format!("{text}\n\n<stdin>\n{}\n</stdin>", piped.trim_end());
        }
    }
    submit(app, args.session.clone(), text, options).await
}

/// Connects and sends a prompt. Its key makes it safe to send again to the next daemon, if this one leaves.
pub async fn submit(
    app: &App,
    session: Option<String>,
    text: String,
    mut options: PromptOptions,
) -> Result<(Client, Accepted)> {
    const TRIES: usize = 4;
    options.key = Some(uuid::Uuid::new_v4().to_string());
    let size = serde_json::to_vec(&(&text, &options))?.len();
    ensure!(size < MAX_REQUEST_BYTES - (2 << 20), "The prompt and its files come to over 30 MB. Send fewer.");
    for _ in 0..TRIES {
        let client = app.connect().await?;
        match client.prompt(text.clone(), app.world(), session.clone(), Some(options.clone())).await {
            Err(error) if client::is_gone(&error) => client.closed().await?,
            accepted => return Ok((client, accepted?)),
        }
    }
    bail!("The daemon keeps stopping before it takes the prompt. See {}.", app.home.log().display())
}

async fn follow(
    client: &Client,
    accepted: &Accepted,
    report: &mut Report,
    printer: &mut Printer,
    signals: &mut Signals,
) -> Result<()> {
    let mut feed = Feed::new(&accepted.session, accepted.seq - 1, printer.wants_deltas());
    let events = async {
        while report.outcome.is_none() {
            let record = feed.next(client).await?;
            if report.apply(&record.event) {
                printer.show(&record)?;
            }
        }
        Ok(())
    };
    let interrupted = async {
        signals.next().await;
        let (session, prompt) = (&accepted.session, Some(accepted.prompt.clone()));
        let cancel = async {
            client.cancel(session.id.clone(), Some(session.workspace.clone()), prompt).await.ok();
            signals.next().await;
        };
        tokio::time::timeout(CANCEL_GRACE, cancel).await.ok();
    };
    tokio::select! {
        followed = events => return followed,
        error = client.frozen() => return Err(error),
        // Closing the connection cancels the prompt too.
        () = interrupted => {}
    }
    (report.outcome, report.error) = (Some(Outcome::Cancelled), Some("Cancelled.".to_owned()));
    Ok(())
}

fn error_in_turn(error: &anyhow::Error, session: &str) -> String {
    match error.downcast_ref() {
        Some(error) if client::is_gone(error) => {
            format!(
                "The daemon stopped during the turn. Carry on with: lens --session {} --resume --dev",
                quote(session)
            )
        }
        _ => explain(error),
    }
}

pub fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
