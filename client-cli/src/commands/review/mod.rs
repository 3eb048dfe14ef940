//! `lens review`.

mod making;
mod save;
mod view;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use clap::{Args, ValueEnum};
use lens_protocol::client::Client;
use lens_protocol::{AnalysisScope, Finding, Severity, Upload, World};

pub use self::making::Review;
pub use self::save::{Destination, SaveArgs};
pub use self::view::rendered;
use crate::args::{ChatArgs, ModelArgs};
use crate::output::{self, Exit, tell};
use crate::prompt::options::upload_bytes;
use crate::ui::{Interrupted, Terminal};
use crate::{App, chat, workflow};

const EXAMPLES: &str = "Examples:
  lens review                          the code in this folder
  lens review src/auth --save auth.pdf
  lens review --changes                what is not committed yet
  lens review --base origin/main --dev --fail-on warning
  lens review --ide                    comment on the changes in your editor";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ReviewArgs {
    #[command(flatten)]
    target: Target,
    /// Instead, open the changes in your editor, to comment on them yourself
    #[arg(long, conflicts_with_all = ["part", "base", "save"])]
    ide: bool,
    /// With --ide: this session's changes, instead of all those against HEAD
    #[arg(long, value_name = "ID", requires = "ide", value_parser = NonEmpty::new())]
    session: Option<String>,
    /// Exit with 3 if a finding is this grave
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: FailOn,
    /// Only print the review, even in a terminal
    #[arg(long)]
    no_browse: bool,
    #[command(flatten)]
    save: SaveArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Args)]
pub struct Target {
    /// Only this file or folder
    #[arg(value_name = "PATH")]
    part: Option<PathBuf>,
    /// Only what is not committed, untracked files included
    #[arg(long)]
    changes: bool,
    /// Only what has changed since this branch left REF, committed or not
    #[arg(long, value_name = "REF", value_parser = NonEmpty::new())]
    base: Option<String>,
}

impl Target {
    /// A path may be in another project, so it decides where the review runs.
    pub fn resolve(self, cwd: &Path) -> Result<(World, AnalysisScope)> {
        let resolve =
            |part: PathBuf| cwd.join(&part).canonicalize().with_context(|| format!("Cannot review {}", part.display()));
        let path = self.part.map(resolve).transpose()?;
        let folder = path.iter().flat_map(|path| path.ancestors()).find(|folder| folder.is_dir()).unwrap_or(cwd);
        Ok((World::of_this_process(folder.to_owned()), AnalysisScope { path, changes: self.changes, base: self.base }))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Info,
    Never,
}

impl FailOn {
    fn is_met_by(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Info => true,
            Self::Never => false,
        }
    }
}

pub async fn run(app: &App, args: ReviewArgs) -> Result<Exit> {
    if args.ide {
        return workflow::conclude(app, super::ide::open_review(app, args.session)).await;
    }
    let mut made = None;
    let review = async {
        let (destination, (world, scope)) = (args.save.destination(&app.cwd)?, args.target.resolve(&app.cwd)?);
        let client = app.connect().await?;
        let mut review = Review::make(&client, world, scope, args.model.request(), tell).await?;
        deliver(app, &client, &mut review, destination).await?;
        let has_failed = review.assessment.findings.iter().any(|finding| args.fail_on.is_met_by(finding.severity));
        app.output.done(&review, "")?;
        made = Some((client, review));
        Ok(if has_failed { Exit::Problems } else { Exit::Done })
    };
    let exit = workflow::conclude(app, review).await?;
    let Some((client, review)) = made.filter(|_| !args.no_browse && app.is_interactive()) else { return Ok(exit) };
    match browse(app, &client, &review).await {
        Ok(picked) if picked.is_empty() => Ok(exit),
        Ok(picked) => discuss(app, review, picked, args.model).await,
        Err(error) if error.is::<Interrupted>() => Ok(Exit::Cancelled),
        Err(error) => Err(error),
    }
}

/// Shows it, unless JSON is due, and saves it.
pub async fn deliver(app: &App, client: &Client, review: &mut Review, destination: Option<Destination>) -> Result<()> {
    if app.is_interactive() {
        let terminal = Terminal::open()?;
        terminal.print(&rendered(&format!("\n{}\n", review.markdown), &terminal))?;
    } else if !app.output.json {
        output::print_content(&review.markdown)?;
    }
    if let Some(destination) = destination {
        destination.write(client, review).await?;
        tell(&format!("Saved as {}.", destination.path.display()));
        review.saved = Some(destination.path);
    }
    Ok(())
}

async fn browse(app: &App, client: &Client, review: &Review) -> Result<Vec<Finding>> {
    let terminal = Terminal::open()?;
    let picked = review.pick(&terminal).await?;
    if picked.is_empty() && review.saved.is_none() {
        review.offer_to_save(&terminal, client, &app.cwd).await?;
    }
    Ok(picked)
}

/// Opens a chat in the project that was reviewed. Its first message has the review attached.
pub async fn discuss(app: &App, review: Review, findings: Vec<Finding>, model: ModelArgs) -> Result<Exit> {
    let app = App { home: app.home.clone(), cwd: review.root, output: app.output };
    chat::run(&app, &ChatArgs { findings, review: Some(review.markdown), model, ..ChatArgs::default() }).await
}

pub fn attachment(markdown: &str) -> Upload {
    upload_bytes("review.md", markdown.as_bytes())
}
