//! `lens commit`.

mod landing;
mod message;
mod push;
mod selection;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use lens_protocol::client::Client;
use lens_protocol::{CommitMessage, Verification, VerifyStatus, VerifyStatusApiClient};
use serde::Serialize;

use self::push::Push;
use self::selection::Selection;
use crate::App;
use crate::args::ModelArgs;
use crate::console::Console;
use crate::git::{self, Repository};
use crate::output::{self, Exit, tell};
use crate::ui::{Terminal, theme};
use crate::workflow::Stopped;

const EXAMPLES: &str = "Examples:
  lens commit                     what is staged, after you have seen the message
  lens commit src/app.ts          only that file
  lens commit --auto --push       everything, without asking
  lens commit --session fix-login only what that session changed";
const MAX_LISTED_FILES: &str = "--stat-count=12";

#[derive(Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct CommitArgs {
    /// Commit only these, as they are now
    pub files: Vec<std::path::PathBuf>,
    /// Do not ask; with no files and no session, commit every change
    #[arg(long)]
    pub auto: bool,
    /// Do not ask, and stage nothing more
    #[arg(short, long)]
    pub yes: bool,
    /// Push afterwards, setting the upstream if there is none
    #[arg(long, conflicts_with = "preview")]
    pub push: bool,
    /// Only print the message
    #[arg(long)]
    pub preview: bool,
    /// Commit only this session's changes
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    pub session: Option<String>,
    #[command(flatten)]
    pub model: ModelArgs,
}

struct Committer<'a> {
    app: &'a App,
    args: &'a CommitArgs,
    client: Client,
    repository: Repository,
    /// It has a terminal if the user is to be asked.
    console: Console<'a>,
}

#[derive(Serialize)]
struct Committed {
    #[serde(flatten)]
    text: CommitMessage,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verification: Option<Verification>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pushed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Committed {
    fn describe(&self) -> String {
        let (Some(commit), message) = (&self.commit, &self.text.message) else { return self.text.message.clone() };
        let verb = if self.pushed { "Committed and pushed" } else { "Committed" };
        format!("{verb} {}: {}", git::short(commit), message.lines().next().unwrap_or_default())
    }
}

pub async fn run(app: &App, args: CommitArgs) -> Result<Exit> {
    let is_asked = !(args.auto || args.yes || args.preview);
    let terminal = (is_asked && app.is_interactive()).then(Terminal::open).transpose()?;
    let cannot_ask = is_asked && terminal.is_none();
    ensure!(!(cannot_ask && args.push), "There is no terminal to ask on. Add --yes, or --auto to stage everything.");
    let committed = Committer::run(app, &args, Console(terminal.as_ref())).await?;
    drop(terminal);
    if cannot_ask {
        tell("Nothing was committed, since there is no terminal to ask on. --yes commits without asking.");
    }
    match &committed.error {
        None => app.output.done(&committed, &committed.describe()),
        Some(_) if app.output.json => output::print_json(&committed).map(|()| Exit::Failed),
        Some(error) => Ok(app.output.fail(error, Exit::Failed)),
    }
}

/// For a view that has the terminal already. Returns what to tell the user.
pub async fn within(app: &App, terminal: &Terminal, args: &CommitArgs) -> Result<String> {
    let committed = Committer::run(app, args, Console(Some(terminal))).await?;
    committed.error.clone().map_or_else(|| Ok(committed.describe()), |error| Err(anyhow::anyhow!(error)))
}

impl Committer<'_> {
    async fn run(app: &App, args: &CommitArgs, console: Console<'_>) -> Result<Committed> {
        let repository = Repository::around(app)?;
        repository.ensure_nothing_under_way()?;
        let push = args.push.then(|| Push::plan(&repository)).transpose()?;
        let this = Committer { app, args, client: app.connect().await?, repository, console };
        let selection = this.select().await?;
        if console.0.is_some() {
            let stat = ["diff-tree", "-r", "-M", "--stat=78", MAX_LISTED_FILES, &selection.base, &selection.tree];
            console.say(&this.repository.line(&[&["-c", "core.quotePath=false"], &stat[..]].concat())?, theme::DIM)?;
        }
        // A command that Lens itself runs may not ask for the status.
        let status = async { Ok(this.client.verification(app.world(), args.session.clone()).await.ok()) };
        let (mut draft, verification) = tokio::try_join!(this.first_draft(&selection), status)?;
        verification.as_ref().map(|verification| this.show_checks(verification, &selection)).transpose()?;
        let is_agreed = args.auto || args.yes;
        match console.0.filter(|_| !is_agreed && !args.preview) {
            Some(terminal) => draft = this.agree(terminal, &selection, draft).await?,
            None => this.suggest_split(&draft)?,
        }
        let mut committed = Committed { text: draft.text, commit: None, verification, pushed: false, error: None };
        if !args.preview && (is_agreed || console.0.is_some()) {
            match console.lend(this.commit(&selection, push, &mut committed)).await {
                Err(error) if !error.is::<Stopped>() => committed.error = Some(format!("{error:#}")),
                ended => ended?,
            }
        }
        Ok(committed)
    }

    fn show_checks(&self, verification: &Verification, selection: &Selection) -> Result<()> {
        let left_out = ["ls-files", "--modified", "--others", "--exclude-standard"];
        let (remark, style) = match verification.status {
            VerifyStatus::Passed if selection.staged.line(&left_out)?.is_empty() => ("", theme::good()),
            VerifyStatus::Passed => (" They ran with changes that this commit leaves out.", theme::notable()),
            VerifyStatus::Failed => ("", theme::bad()),
            VerifyStatus::Stale => ("", theme::notable()),
            VerifyStatus::None => ("", theme::DIM),
        };
        self.console.say(&format!("{verification}{remark}"), style)
    }

    async fn commit(&self, selection: &Selection, push: Option<Push>, committed: &mut Committed) -> Result<()> {
        let kept = self.keep(selection, &committed.text.message)?;
        // Another commit in this checkout may write over the one that is kept.
        let own = selection.scratch.path().join("message");
        std::fs::write(&own, &committed.text.message)?;
        let landed = self.land(selection, &own).await;
        committed.commit = Some(landed.inspect_err(|_| tell(&format!("The message is kept in {}.", kept.display())))?);
        self.forget_kept();
        if let Some(push) = push {
            push.run(&self.repository).await?;
            committed.pushed = true;
        }
        Ok(())
    }
}
