//! `lens fallow`.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use lens_protocol::client::{Client, explain};
use lens_protocol::fallow::{COMMANDS, Consent, FallowApiClient, FallowOutcome, FallowRequest, FallowResult};
use lens_protocol::{Finding, TrustItem};

use super::trust;
use super::verify::{follow, hand_over};
use crate::App;
use crate::args::{Cli, Command};
use crate::navigator::{Choice, Navigator};
use crate::output::{Exit, tell};
use crate::ui::{Pager, Terminal, lines, theme};

#[derive(Args)]
#[command(after_help = help())]
pub struct FallowArgs {
    /// If Fallow is not installed, let npx download it
    #[arg(long)]
    download: bool,
    /// Print the findings instead of opening the navigator
    #[arg(long)]
    plain: bool,
    /// A command, and Fallow's own flags
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide_possible_values = true, value_parser = Words)]
    args: Vec<String>,
}

fn help() -> String {
    let row = |it: &lens_protocol::fallow::Command| {
        vec![format!("  {} {}", it.name, it.target.unwrap_or_default()), it.about.to_owned()]
    };
    format!("Commands:\n{}", crate::text::table(&COMMANDS.iter().map(row).collect::<Vec<_>>()))
}

/// Takes any word, and gives shells the commands to complete.
#[derive(Clone)]
struct Words;

impl TypedValueParser for Words {
    type Value = String;

    fn parse_ref(
        &self,
        of: &clap::Command,
        arg: Option<&clap::Arg>,
        word: &std::ffi::OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(of, arg, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(COMMANDS.iter().map(|command| PossibleValue::new(command.name))))
    }
}

/// Takes Lens's own flags back out of those that are passed on, so that they can stand anywhere.
pub fn reclaim_flags(mut cli: Cli) -> Cli {
    if let Some(Command::Fallow(fallow)) = &mut cli.command {
        let mut words = std::mem::take(&mut fallow.args).into_iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "--dev" | "-d" => cli.dev = true,
                "--download" => fallow.download = true,
                "--plain" => fallow.plain = true,
                "--path" | "-p" if words.len() > 0 => cli.path = words.next().map(Into::into),
                _ if word.starts_with("--path=") => cli.path = Some(word["--path=".len()..].into()),
                _ => fallow.args.push(word),
            }
        }
    }
    cli
}

pub async fn run(app: &App, FallowArgs { download, plain, args }: FallowArgs) -> Result<Exit> {
    let client = app.connect().await?;
    // A script that names fix-apply has said yes to it.
    let agreed = download.then_some(Consent::Download).into_iter().chain((!app.can_ask()).then_some(Consent::Fix));
    let mut request = FallowRequest { args, agreed: agreed.collect(), aside: false };
    let mut result = loop {
        match send(app, &client, None, &request).await? {
            Ok(FallowOutcome::Ran(result)) => break result,
            Ok(FallowOutcome::Question { consent, about }) if app.confirm(&about, question(consent)) => {
                request.agreed.push(consent);
            }
            Ok(FallowOutcome::Question { consent: Consent::Download, about }) if !app.can_ask() => {
                let advice = "Install it (`npm install -D fallow`), set FALLOW_BIN, or add --download.";
                return Ok(app.output.fail(&format!("{about} {advice}"), Exit::NeedsPermission));
            }
            Ok(FallowOutcome::Question { .. }) => {
                return Ok(app.output.fail("Nothing was changed.", Exit::NeedsPermission));
            }
            Err(item) if trust::ask(app, &client, &item).await? => {}
            Err(item) => return Ok(trust::refuse(app, item)),
        }
    };
    let exit = if result.has_problems { Exit::Problems } else { Exit::Done };
    if plain || !is_worth_browsing(&result) || !app.is_interactive() {
        let lines = result.findings.iter().filter(|_| !app.output.json);
        let lines: String = lines.map(|finding| format!("{} {}\n", finding.place(), finding.message)).collect();
        app.output.done(&result, &format!("{lines}{}", describe(&result, "lens undo")))?;
        return Ok(exit);
    }
    tell(&describe(&result, "lens undo"));
    let picked = browse(app, &client, &Terminal::open()?, None, request, &mut result).await?;
    hand_over(app, picked, exit).await
}

pub fn question(consent: Consent) -> &'static str {
    match consent {
        Consent::Download => "Download it?",
        Consent::Fix => "Apply these fixes?",
    }
}

pub async fn send(
    app: &App,
    client: &Client,
    session: Option<&str>,
    request: &FallowRequest,
) -> Result<Result<FallowOutcome, TrustItem>> {
    follow(client.fallow(app.world(), session.map(str::to_owned), request.clone()).await?, |_| ()).await
}

/// Fixes that have been applied are not.
pub fn is_worth_browsing(result: &FallowResult) -> bool {
    !result.findings.is_empty() && result.session_id.is_none()
}

pub fn describe(result: &FallowResult, undo: &str) -> String {
    let undo = result.session_id.as_ref().map(|_| format!("\n`{undo}` takes the changes back.")).unwrap_or_default();
    format!("{}{undo}\nThe whole report is in {}", result.summary.trim_end(), result.report_file.display())
}

/// Opens the navigator, and returns what the user picks to have fixed.
pub async fn browse(
    app: &App,
    client: &Client,
    terminal: &Terminal,
    session: Option<&str>,
    request: FallowRequest,
    result: &mut FallowResult,
) -> Result<Vec<Finding>> {
    let title = format!("{} · {}", result.command, result.summary.lines().next().unwrap_or_default());
    let mut navigator = Navigator::new(title, result.root.clone(), std::mem::take(&mut result.findings)).with_trace();
    let trace = async |file: &Path| {
        let args = vec!["trace-file".to_owned(), result.root.join(file).display().to_string()];
        match send(app, client, session, &FallowRequest { args, aside: true, ..request.clone() }).await? {
            Ok(FallowOutcome::Ran(traced)) => Ok(traced.summary),
            _ => bail!("Fallow has changed since it ran. Close this, and run it again."),
        }
    };
    let _screen = terminal.full_screen();
    loop {
        match navigator.browse(terminal).await? {
            Choice::Close => return Ok(Vec::new()),
            Choice::Load(picked) => return Ok(picked),
            Choice::Trace(file) => {
                let Some(traced) = terminal.busy("Tracing", trace(&file)).await? else { continue };
                let text = traced.unwrap_or_else(|error| explain(&error));
                let title = format!("Trace of {}", file.display());
                terminal.show(&mut Pager::new(title, lines::styled(&text, theme::PLAIN))).await?;
            }
        }
    }
}
