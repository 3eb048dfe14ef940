//! `lens review`.

mod save;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use clap::{Args, ValueEnum};
use lens_protocol::client::Client;
use lens_protocol::{
    AnalysisApiClient, AnalysisScope, AnalysisStarted, Assessment, Event, ModelRequest, Outcome, Severity, Survey,
    Usage, World,
};
use serde::Serialize;

pub use self::save::{Destination, SaveArgs};
use crate::args::ModelArgs;
use crate::output::{self, Exit, tell};
use crate::workflow::Following;
use crate::{App, transcript};

const EXAMPLES: &str = "Examples:
  lens review                          the code in this folder
  lens review src/auth --save auth.pdf
  lens review --changes                what is not committed yet
  lens review --base origin/main --dev --fail-on warning
  lens review --ide                    comment on the changes in your editor";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ReviewArgs {
    /// Only this file or folder
    #[arg(value_name = "PATH")]
    part: Option<PathBuf>,
    /// Only what is not committed, untracked files included
    #[arg(long)]
    changes: bool,
    /// Only what has changed since this branch left REF, committed or not
    #[arg(long, value_name = "REF", value_parser = NonEmpty::new())]
    base: Option<String>,
    /// Instead, open the changes in your editor, to comment on them yourself
    #[arg(long, conflicts_with_all = ["part", "base", "save", "fail_on"])]
    ide: bool,
    /// With --ide: this session's changes, instead of all those against HEAD
    #[arg(long, value_name = "ID", requires = "ide", value_parser = NonEmpty::new())]
    session: Option<String>,
    /// Exit with 3 if a finding is this grave
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: FailOn,
    #[command(flatten)]
    save: SaveArgs,
    #[command(flatten)]
    model: ModelArgs,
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(flatten)]
    pub survey: Survey,
    #[serde(flatten)]
    pub assessment: Assessment,
    model: String,
    session_id: String,
    usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved: Option<PathBuf>,
    /// Where the paths of findings start.
    #[serde(skip)]
    pub root: PathBuf,
}

pub async fn run(app: &App, args: ReviewArgs) -> Result<Exit> {
    if args.ide {
        return super::ide::open_review(app, args.session).await;
    }
    let destination = args.save.destination(&app.cwd)?;
    let resolve =
        |part: &PathBuf| app.cwd.join(part).canonicalize().with_context(|| format!("Cannot review {}", part.display()));
    let path = args.part.as_ref().map(resolve).transpose()?;
    // It may be in another project.
    let folder = path.iter().flat_map(|path| path.ancestors()).find(|folder| folder.is_dir()).unwrap_or(&app.cwd);
    let (client, world) = (app.connect().await?, World::of_this_process(folder.to_owned()));
    let scope = AnalysisScope { path, changes: args.changes, base: args.base };
    let mut review = Review::make(&client, world, scope, args.model.request(), tell).await?;
    review.deliver(app, &client, destination).await?;
    if app.output.json {
        output::print_json(&review)?;
    }
    let has_failed = review.assessment.findings.iter().any(|finding| args.fail_on.is_met_by(finding.severity));
    Ok(if has_failed { Exit::Problems } else { Exit::Done })
}

impl Review {
    /// `progress` is given a line for each step.
    pub async fn make(
        client: &Client,
        world: World,
        scope: AnalysisScope,
        model: ModelRequest,
        mut progress: impl FnMut(&str),
    ) -> Result<Self> {
        let AnalysisStarted { mut accepted, survey } =
            client.start_analysis(world.clone(), Some(scope), Some(model.clone())).await?;
        let total = survey.statistics.total;
        progress(&format!(
            "Reviewing {} (files: {}, lines of code: {}).",
            survey.subject, total.files, total.code_lines
        ));
        let (session, mut usage, mut may_conclude) = (accepted.session.clone(), Usage::default(), true);
        let report = loop {
            let (mut following, mut is_at_limit) = (Following::new(&accepted), false);
            while let Some(event) = following.next(client).await? {
                transcript::progress(&event).inspect(|line| progress(line));
                is_at_limit = matches!(&event, Event::TurnEnded(end) if end.outcome == Outcome::Limit);
                event.usage().into_iter().for_each(|used| usage += used);
            }
            if !(is_at_limit && std::mem::take(&mut may_conclude)) {
                break following.finish()?;
            }
            progress("A limit was reached. Asking for what has been found so far.");
            accepted = client.conclude_analysis(world.clone(), session.id.clone(), Some(model.clone())).await?;
        };
        let assessment = client.assessment(world, session.id.clone()).await?;
        let (model, root) = (report.model, session.workspace);
        Ok(Self { survey, assessment, model, session_id: session.id, usage, saved: None, root })
    }

    pub async fn markdown(&self, client: &Client) -> Result<String> {
        Ok(client.analysis_markdown(self.survey.clone(), self.assessment.clone()).await?)
    }

    /// Shows it, unless JSON is due, and saves it.
    pub async fn deliver(&mut self, app: &App, client: &Client, destination: Option<Destination>) -> Result<()> {
        if !app.output.json {
            output::print_content(&self.markdown(client).await?)?;
        }
        if let Some(destination) = destination {
            destination.write(client, self).await?;
            tell(&format!("Saved as {}.", destination.path.display()));
            self.saved = Some(destination.path);
        }
        Ok(())
    }
}
