//! `verify_code`, and the checks that Lens runs by itself at the end of a turn.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use lens_protocol::{
    Call, DeltaKind, Event, StageStatus, ToolKind, ToolSpec, ToolStatus, Verification, VerifyMode, VerifyRequest,
    VerifyResult, VerifyStatus,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fallow::FallowRun;
use super::record::Recording;
use super::{Builtin, Context, Output, Permit, Prepared, Tool, Toolbox, register};
use crate::checks::names_nearby;
use crate::checks::verify::{self, News, Plan, Run};
use crate::policy::{Effect, Verdict};
use crate::workspace::Workspace;

static TOOL: LazyLock<Arc<dyn Tool>> = LazyLock::new(register::<VerifyCode>);

/// The tools for the kinds of project that are near the client's folder, and those that are `named`.
pub fn tools(workspace: &Workspace, named: &[String]) -> Vec<Arc<dyn Tool>> {
    static FALLOW: LazyLock<Arc<dyn Tool>> = LazyLock::new(register::<FallowRun>);
    let is_named = |tool: &str| named.iter().any(|name| name == tool);
    let (mut verifies, mut has_scripts) = (is_named(VerifyCode::NAME), is_named(FallowRun::NAME));
    for name in names_nearby(workspace).chain(workspace.origin.iter().flat_map(|origin| names_nearby(origin))) {
        verifies = verifies || verify::is_marker(&name);
        has_scripts |= ["package.json", "tsconfig.json", "deno.json"].contains(&name.as_str());
    }
    verifies.then(|| TOOL.clone()).into_iter().chain(has_scripts.then(|| FALLOW.clone())).collect()
}

/// Run the project's tests, build and lint for the changed files. Only this records a pass.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VerifyCode {
    paths: Option<Vec<PathBuf>>,
    mode: Option<VerifyMode>,
    /// Just one, e.g. go.test
    stage: Option<String>,
}

impl Builtin for VerifyCode {
    const NAME: &'static str = "verify_code";
    const KIND: ToolKind = ToolKind::Run;

    fn prepare(self, _: &Context) -> Result<Prepared> {
        Ok(self.prepared(Arc::default()))
    }
}

/// Where a run leaves its status, and what the model would read of it.
type Told = Arc<Mutex<Option<(VerifyStatus, String)>>>;

impl VerifyCode {
    /// What it will run is known only once the config is trusted, so its effects reach the gate on the way.
    fn prepared(self, told: Told) -> Prepared {
        let (paths, mode) = (self.paths.unwrap_or_default(), self.mode.unwrap_or_default());
        let request = VerifyRequest { paths, mode, stage: self.stage.filter(|stage| !stage.is_empty()) };
        let paths = request.paths.iter().map(|path| path.display().to_string());
        let mut words: Vec<String> = request.stage.iter().cloned().chain(paths).collect();
        if words.is_empty() {
            words.push(if mode == VerifyMode::All { "everything" } else { "changed files" }.to_owned());
        }
        Prepared::new(words.join(" "), Effect::Own, |permit| async move {
            let result = run(request, &permit).await?;
            let (status, text) = (result.verification.status, describe(&result, permit.context.output_limit));
            *told.lock() = Some((status, text.clone()));
            Ok(Output { text, failed: status == VerifyStatus::Failed, ..Output::default() })
        })
    }
}

async fn run(request: VerifyRequest, permit: &Permit) -> Result<VerifyResult> {
    let (context, site) = (&permit.context, permit.context.site());
    let plan = permit.once_trusted(move |site| Plan::make(site, &request)).await?;
    let script = plan.script(&context.workspace.cwd);
    let effect = if script.is_empty() { Effect::Own } else { Effect::Run { command: script.clone(), outside: false } };
    // Asking for verification is a yes to its commands. A deny rule and plan mode still say no.
    if !(context.verifies && matches!(context.policy.judge(&permit.view.tool, &effect), Verdict::Ask { .. })) {
        permit.require(&effect, &script).await?;
    }
    let recording = Recording::begin(context, &effect, &script).await?;
    let tell = |news: News| match news {
        News::Stage(stage) => context.journal.stream(&permit.view.call, DeltaKind::Output, &format!("{stage}\n")),
        News::Output(bytes) => context.stream_output(&permit.view.call, bytes),
    };
    let confine = |spec| context.confine(spec);
    let result =
        Run { site: &site, runner: &context.runner(&confine), tell: &tell, room: context.output_limit }.all(plan).await;
    recording.finish(context, None).await?;
    match result {
        Err(_) if context.cancel.is_cancelled() => {
            Err(permit.interrupted("Cancelled while the checks ran.".to_owned()))
        }
        result => result,
    }
}

/// The status comes last, where a client that shows one line looks.
fn describe(result: &VerifyResult, room: usize) -> String {
    let each = room / result.findings.len().max(1);
    let mut text = String::new();
    for stage in &result.stages {
        text += &format!("{stage}\n");
        if stage.status == StageStatus::Failed {
            let start = stage.output.ceil_char_boundary(stage.output.len().saturating_sub(each));
            let cut = if start > 0 { "[Run this stage alone for more of its output.]\n" } else { "" };
            text += &format!("$ {}\n{cut}{}", stage.command, &stage.output[start..]);
        }
    }
    format!("{text}{}", result.verification)
}

impl Context {
    /// Logs the status as the turn leaves it, unless there is nothing to say. It never starts a scan.
    pub async fn log_verification(&self) -> Result<()> {
        let (site, root) = (self.site(), &self.workspace.root);
        let verification = if !self.store.has_verifications(root)? {
            verify::verification(&site, VerifyStatus::None, None)
        } else if self.ledger.is_watching(root) {
            site.blocking(verify::status).await?
        } else {
            let reason = "The files have not been watched since the checks ran. `lens verify --status` compares them.";
            verify::verification(&site, VerifyStatus::Stale, Some(reason.to_owned()))
        };
        if verification == Verification::default() {
            Ok(())
        } else {
            self.journal.append(Event::Verification(verification))
        }
    }
}

/// `verify_code` as Lens itself calls it.
struct Automatic(Told);

impl Tool for Automatic {
    fn spec(&self) -> &ToolSpec {
        TOOL.spec()
    }

    fn kind(&self) -> ToolKind {
        TOOL.kind()
    }

    fn prepare(&self, _: &Value, _: &Context) -> Result<Prepared> {
        Ok(VerifyCode::default().prepared(self.0.clone()))
    }
}

pub fn own_call() -> Call {
    let id = format!("verify_{:08x}", fastrand::u32(..));
    Call { id, tool: VerifyCode::NAME.to_owned(), args: json!({}), invalid: None }
}

/// Checks the changes in a call that is logged like any other, but is no part of the conversation. Returns
/// how the call ended if the checks could not run.
pub async fn check_changes(context: &Arc<Context>) -> Result<Result<(VerifyStatus, String), ToolStatus>> {
    let told = Told::default();
    let toolbox = Toolbox { tools: vec![Arc::new(Automatic(told.clone()))], context: context.clone() };
    let finished = toolbox.run(&[own_call()], &[]).await?;
    let ended = finished.first().map_or(ToolStatus::Interrupted, |call| call.status);
    Ok(told.lock().take().ok_or(ended))
}
