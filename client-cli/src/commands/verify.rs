//! `lens verify`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use lens_protocol::client::Subscription;
use lens_protocol::{
    Finding, Progress, Report, StageResult, StageStatus, TrustItem, Verification, VerifyApiClient, VerifyMode,
    VerifyRequest, VerifyResult, VerifyStatus, VerifyStatusApiClient,
};
use serde::de::DeserializeOwned;

use super::trust;
use crate::App;
use crate::args::ChatArgs;
use crate::navigator::{Choice, Navigator};
use crate::output::{Exit, tell};
use crate::ui::Terminal;

#[derive(Args)]
pub struct VerifyArgs {
    /// Check these files and folders instead of those that changed
    paths: Vec<PathBuf>,
    /// Run every stage, whatever changed
    #[arg(long)]
    all: bool,
    /// Run only this stage, such as go.test
    #[arg(long, value_name = "PROFILE.STAGE")]
    stage: Option<String>,
    /// Check what this session changed too, and in its worktree if it has one
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub session: Option<String>,
    /// Run nothing: say whether the last result holds for the files as they are
    #[arg(long, conflicts_with_all = ["paths", "all", "stage"])]
    pub status: bool,
    /// Open the failures in the navigator
    #[arg(long, conflicts_with_all = ["status", "schema"])]
    pub browse: bool,
    /// Print the JSON Schema of .pi-verify.json
    #[arg(long, conflicts_with_all = ["paths", "all", "stage", "status"])]
    pub schema: bool,
}

impl VerifyArgs {
    pub fn request(&self) -> VerifyRequest {
        let mode = if self.all { VerifyMode::All } else { VerifyMode::Changed };
        VerifyRequest { paths: self.paths.clone(), mode, stage: self.stage.clone() }
    }
}

pub async fn run(app: &App, args: VerifyArgs) -> Result<Exit> {
    let client = app.connect().await?;
    if args.schema {
        let schema = client.verify_schema().await?;
        return app.output.done(&schema, &serde_json::to_string_pretty(&schema)?);
    }
    if args.status {
        let verification = client.verification(app.world(), args.session).await?;
        let mut shown = serde_json::to_value(&verification)?;
        shown["stages"] = serde_json::json!([]);
        app.output.done(&shown, &verification.to_string())?;
        return Ok(exit(&verification));
    }
    let result = loop {
        let progress = client.verify(app.world(), args.session.clone(), Some(args.request())).await?;
        match follow(progress, |stage| tell(&stage.to_string())).await? {
            Ok(result) => break result,
            Err(item) if trust::ask(app, &client, &item).await? => {}
            Err(item) => return Ok(trust::refuse(app, item)),
        }
    };
    app.output.done(&result, &describe(&result))?;
    let exit = exit(&result.verification);
    if !args.browse || !app.is_interactive() {
        return Ok(exit);
    }
    let picked = browse(&Terminal::open()?, result).await?;
    hand_over(app, picked, exit).await
}

/// Opens the navigator if any stage failed, and returns what the user picks to have fixed.
pub async fn browse(terminal: &Terminal, result: VerifyResult) -> Result<Vec<Finding>> {
    if !result.findings.is_empty()
        && let Choice::Load(picked) =
            Navigator::new("Failed checks", result.root, result.findings).browse(terminal).await?
    {
        return Ok(picked);
    }
    Ok(Vec::new())
}

fn exit(verification: &Verification) -> Exit {
    match verification.status {
        VerifyStatus::Passed | VerifyStatus::None => Exit::Done,
        VerifyStatus::Failed | VerifyStatus::Stale => Exit::Problems,
    }
}

/// For a turn with `--verify`. One that changed nothing is not to blame for files that went stale before it.
pub fn exit_of_turn(report: &Report) -> Exit {
    let was_stale = report.changes.is_empty() && report.verification.status == VerifyStatus::Stale;
    if was_stale { Exit::Done } else { exit(&report.verification) }
}

/// Whether the turn may have changed the status.
pub fn is_news(report: &Report) -> bool {
    let has_bearing = !report.changes.is_empty() || report.tools.iter().any(|call| call.tool == "verify_code");
    has_bearing && report.verification != Verification::default()
}

/// The output of the stages that failed, and the status.
pub fn describe(result: &VerifyResult) -> String {
    let failed = result.stages.iter().filter(|stage| stage.status == StageStatus::Failed && !stage.output.is_empty());
    let outputs: String =
        failed.map(|stage| format!("\n{}: {}\n{}\n", stage.name(), stage.command, stage.output)).collect();
    format!("{outputs}{}", result.verification)
}

pub async fn next_step<T: DeserializeOwned>(progress: &mut Subscription<T>) -> Result<T> {
    Ok(progress.next().await.context("The daemon stopped before the checks ended. Try again.")??)
}

/// Waits for a run's result, or for what it needs the user to trust.
pub async fn follow<T: DeserializeOwned>(
    mut progress: Subscription<Progress<T>>,
    mut show: impl FnMut(&StageResult),
) -> Result<Result<T, TrustItem>> {
    loop {
        match next_step(&mut progress).await? {
            Progress::Stage(stage) => show(&stage),
            Progress::Done { result } => return Ok(Ok(result)),
            Progress::Untrusted { item } => return Ok(Err(item)),
            Progress::Error { message } => bail!(message),
        }
    }
}

/// Opens a chat whose draft holds what was picked in the navigator, if anything was.
pub async fn hand_over(app: &App, findings: Vec<Finding>, otherwise: Exit) -> Result<Exit> {
    if findings.is_empty() {
        return Ok(otherwise);
    }
    Box::pin(crate::chat::run(app, &ChatArgs { findings, ..ChatArgs::default() })).await
}
