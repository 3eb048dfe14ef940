//! `fallow_run`.

use anyhow::Result;
use lens_protocol::fallow::{COMMANDS, FallowResult};
use lens_protocol::{Event, Recorded, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builtin, Context, Output, Permit, Prepared};
use crate::checks::fallow::Plan;
use crate::policy::Effect;

const MAX_FINDINGS: usize = 100;

/// Find dead code, duplication and complexity in JS/TS with Fallow. pr audits this branch's changes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FallowRun {
    #[schemars(extend("enum" = COMMANDS.iter().map(|command| command.name).collect::<Vec<_>>()))]
    command: String,
    /// For a trace, FILE, FILE:EXPORT or FILE:LINE. Then Fallow's flags
    args: Option<Vec<String>>,
}

impl Builtin for FallowRun {
    const NAME: &'static str = "fallow_run";
    const KIND: ToolKind = ToolKind::Run;

    /// What it will run is known only once the program is found, so its effect reaches the gate on the way.
    fn prepare(self, _: &Context) -> Result<Prepared> {
        let args: Vec<String> = std::iter::once(self.command).chain(self.args.unwrap_or_default()).collect();
        Ok(Prepared::new(args.join(" "), Effect::Own, |permit| async move { run(args, &permit).await }))
    }
}

async fn run(args: Vec<String>, permit: &Permit) -> Result<Output> {
    let (context, site) = (&permit.context, permit.context.site());
    let confine = |spec| context.confine(spec);
    let runner = context.runner(&confine);
    let plan = permit.once_trusted(move |site| Plan::make(site, &args)).await?;
    if !plan.is_harmless {
        let mut description = plan.command();
        if plan.previews_harmlessly {
            description.extend(plan.preview(&site, &runner).await?.iter().map(|fix| format!("\n  {fix}")));
        }
        permit.require(&Effect::Run { command: plan.command(), outside: false }, &description).await?;
    }
    let (result, recorded) = plan.run(&site, &runner).await?;
    if recorded != Recorded::default() {
        context.journal.append(Event::Changed(recorded))?;
    }
    match result {
        Err(_) if context.cancel.is_cancelled() => Err(permit.interrupted("Cancelled while Fallow ran.".to_owned())),
        result => Ok(describe(&result?, context.output_limit).into()),
    }
}

fn describe(result: &FallowResult, room: usize) -> String {
    let mut text = result.summary[..result.summary.floor_char_boundary(room)].to_owned();
    let mut shown = 0;
    for finding in result.findings.iter().take(MAX_FINDINGS) {
        let line = format!("\n{} {}", finding.place(), finding.message);
        if text.len() + line.len() > room {
            break;
        }
        (text, shown) = (text + &line, shown + 1);
    }
    if shown < result.findings.len() {
        text += &format!("\n[{} more findings are left out.]", result.findings.len() - shown);
    }
    format!("{text}\nThe whole report is in {}", result.report_file.display())
}
