//! Running the user's hooks. They read and answer as Claude Code's do, but can only narrow what is allowed.

use std::io::{Seek, Write};
use std::sync::Arc;

use anyhow::{Result, bail};
use lens_protocol::Call;
use serde_json::{Value, json};

use super::bash::with_notes;
use super::record::Recording;
use super::{Context, Output};
use crate::config::hooks::{Hook, Moment};
use crate::policy::{Effect, Verdict};
use crate::workspace::process::{Captured, Exit, Spec};

const MAX_STDOUT_BYTES: usize = 1 << 20;
const MAX_REASON_BYTES: usize = 8000;

/// The names by which existing hooks know the tools, and their arguments.
const TOOL_NAMES: &[(&str, &str)] = &[
    ("bash", "Bash"),
    ("read", "Read"),
    ("edit", "Edit"),
    ("write", "Write"),
    ("pdf", "Write"),
    ("grep", "Grep"),
    ("ls", "Glob"),
    ("fetch", "WebFetch"),
    ("search", "WebSearch"),
    ("delegate", "Task"),
];
const ARGUMENT_NAMES: &[(&str, &str)] =
    &[("oldString", "old_string"), ("newString", "new_string"), ("replaceAll", "replace_all")];

/// What one hook had to say.
enum Ruling {
    Pass,
    /// News for the model.
    Remark(String),
    Ask(String),
    Block(String),
    /// It hung, crashed or could not be run, so what it would have said is unknown.
    Broken(String),
}

/// The verdict on a call, once its hooks have had their say.
pub async fn before(context: &Arc<Context>, call: &Call, effect: &Effect, mut verdict: Verdict) -> Result<Verdict> {
    for hook in matching(context, Moment::PreToolUse, call) {
        if matches!(verdict, Verdict::Refuse(_)) {
            break;
        }
        verdict = match run(context, hook, describe(Moment::PreToolUse, call, effect)).await? {
            Ruling::Pass | Ruling::Remark(_) => verdict,
            Ruling::Ask(why) => {
                let earlier = if let Verdict::Ask { reason, .. } = verdict { reason + " " } else { String::new() };
                Verdict::Ask { reason: format!("{earlier}A hook asks for approval: {why}"), always: Vec::new() }
            }
            Ruling::Block(why) => Verdict::Refuse(format!("A hook refused it: {why}")),
            Ruling::Broken(why) => Verdict::Refuse(why),
        };
    }
    Ok(verdict)
}

/// Adds what the hooks say of a call to its result.
pub async fn after(context: &Arc<Context>, call: &Call, effect: &Effect, mut output: Output) -> Result<Output> {
    for hook in matching(context, Moment::PostToolUse, call) {
        let mut input = describe(Moment::PostToolUse, call, effect);
        input["tool_response"] = json!({ "success": !output.failed, "text": output.text });
        if let Ruling::Remark(said) | Ruling::Block(said) = run(context, hook, input).await? {
            output.text = with_notes(output.text, [format!("[A hook says: {said}]")]);
        }
    }
    Ok(output)
}

/// Why the model should go on, if a hook says so. `is_repeat`: one has said so before in this turn.
pub async fn at_end(context: &Arc<Context>, moment: Moment, reply: &str, is_repeat: bool) -> Result<Option<String>> {
    let mut objections = Vec::new();
    for hook in context.settings.config.hooks.all.iter().filter(|hook| hook.moment == moment) {
        let input = json!({ "last_assistant_message": reply, "stop_hook_active": is_repeat });
        if let Ruling::Block(why) = run(context, hook, input).await? {
            objections.push(why);
        }
    }
    Ok((!objections.is_empty()).then(|| objections.join("\n")))
}

fn matching<'a>(context: &'a Context, moment: Moment, call: &Call) -> Vec<&'a Hook> {
    let hooks = context.settings.config.hooks.all.iter();
    hooks.filter(|hook| hook.moment == moment && hook.matches(&[&call.tool, &usual_name(moment, &call.tool)])).collect()
}

fn usual_name(moment: Moment, tool: &str) -> String {
    match TOOL_NAMES.iter().find(|(own, _)| *own == tool) {
        Some((_, usual)) => (*usual).to_owned(),
        // A guard on writes must see a deletion, but a formatter has no use for one.
        None if tool == "del" && moment == Moment::PreToolUse => "Write".to_owned(),
        None if tool.contains("__") => format!("mcp__{tool}"),
        None => tool.to_owned(),
    }
}

fn describe(moment: Moment, call: &Call, effect: &Effect) -> Value {
    let mut input = call.args.clone();
    if let Effect::Read(target) | Effect::Write(target) = effect {
        input["file_path"] = json!(target.resolved);
        for (own, usual) in ARGUMENT_NAMES {
            call.args.get(own).inspect(|value| input[usual] = (*value).clone());
        }
    }
    json!({ "tool": call.tool, "tool_name": usual_name(moment, &call.tool), "tool_use_id": call.id, "tool_input": input })
}

async fn run(context: &Arc<Context>, hook: &Hook, mut input: Value) -> Result<Ruling> {
    input["hook_event_name"] = json!(hook.moment);
    input["session_id"] = json!(context.journal.id());
    input["cwd"] = json!(context.world.cwd);
    input["mode"] = json!(context.policy.mode);
    context.masks().mask_json(&mut input);
    let recording = Recording::begin(context, &Effect::External { approved: true }, &hook.command).await?;
    let ran = context.cancel.run_until_cancelled(execute(context, hook, &input)).await;
    recording.finish(context, None).await?;
    // After a cancel, the gate begins nothing.
    let Some(ran) = ran else { return Ok(Ruling::Pass) };
    let failed = |why: &str| format!("The {:?} hook `{}` failed: {}", hook.moment, hook.command, cut(context, why));
    let ruling = match ran {
        Err(error) => Ruling::Broken(failed(&format!("{error:#}"))),
        Ok(Captured { exit, stdout, stderr }) => match exit {
            Exit::Code(0) => read_answer(context, hook.moment, &stdout)?,
            Exit::Code(2) => Ruling::Block(cut(context, &stderr)),
            Exit::Code(126..) | Exit::Signal(_) => Ruling::Broken(failed(&format!("{exit}. {stderr}"))),
            // `grep -q danger && exit 2` ends in 1 when all is well.
            Exit::Code(_) if stderr.trim().is_empty() => Ruling::Pass,
            Exit::Code(_) => {
                context.journal.notify_once(failed(&format!("{exit}. {stderr}"))).map(|()| Ruling::Pass)?
            }
        },
    };
    if let Ruling::Broken(why) = &ruling {
        context.journal.notify_once(why.clone())?;
    }
    Ok(ruling)
}

async fn execute(context: &Context, hook: &Hook, input: &Value) -> Result<Captured> {
    // A file, so that a hook which does not read its input holds nothing up.
    let mut stdin = tempfile::tempfile_in(context.home.path())?;
    stdin.write_all(format!("{input}\n").as_bytes())?;
    stdin.rewind()?;
    let mut spec = Spec::shell(&hook.command, &context.world)?;
    spec.env.extend(super::project_variables(&context.workspace.root));
    // A hook often runs what the model has just written, so it must not be a way out of the sandbox.
    let spec = context.confine(spec);
    let running = context.launcher.capture_from(stdin.into(), &spec, hook.limit * 2, MAX_STDOUT_BYTES);
    let Ok(ran) = tokio::time::timeout(hook.limit, running).await else {
        bail!("it did not finish within {} s. If it needs longer, raise its `timeout`.", hook.limit.as_secs_f64());
    };
    ran
}

fn read_answer(context: &Context, moment: Moment, stdout: &[u8]) -> Result<Ruling> {
    let answer: Value = serde_json::from_slice(stdout).unwrap_or_default();
    let specific = &answer["hookSpecificOutput"];
    if let Some(message) = answer["systemMessage"].as_str() {
        context.journal.notify_once(cut(context, message))?;
    }
    let reason = specific["permissionDecisionReason"].as_str().or(answer["reason"].as_str());
    let reason = cut(context, reason.or(answer["stopReason"].as_str()).unwrap_or_default());
    Ok(match specific["permissionDecision"].as_str().or(answer["decision"].as_str()) {
        Some("deny" | "block") => Ruling::Block(reason),
        _ if answer["continue"] == false && matches!(moment, Moment::PreToolUse | Moment::PostToolUse) => {
            Ruling::Block(reason)
        }
        _ if specific["updatedInput"].is_object() => Ruling::Block(format!(
            "it wants these arguments instead: {}",
            cut(context, &specific["updatedInput"].to_string())
        )),
        Some("ask") => Ruling::Ask(reason),
        _ => specific["additionalContext"].as_str().map_or(Ruling::Pass, |news| Ruling::Remark(cut(context, news))),
    })
}

fn cut(context: &Context, text: &str) -> String {
    match context.masks().mask(text.trim()) {
        text if text.is_empty() => "it gave no reason.".to_owned(),
        text => text[..text.floor_char_boundary(MAX_REASON_BYTES.min(context.output_limit / 2))].to_owned(),
    }
}
