//! Tools that run in a client: each call is sent to it, and waits for its answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use lens_protocol::{ClientCall, ClientTool, Code, ToolKind, ToolSpec};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::capture::Capture;
use super::{Context, Output, Permit, Prepared, Tool, runtime};
use crate::policy::Effect;

const MAX_TOOLS: usize = 128;

/// One connection's tools.
#[derive(Default)]
pub struct ClientTools {
    /// By the key of the prompt that they are for.
    offered: Mutex<HashMap<String, Vec<Arc<dyn Tool>>>>,
    calls: Arc<OpenCalls>,
}

#[derive(Default)]
struct OpenCalls {
    last_id: AtomicU64,
    waiting: Mutex<HashMap<u64, oneshot::Sender<Output>>>,
}

/// The way to the client. It closes when the client goes.
#[derive(Clone)]
struct Line {
    calls: Arc<OpenCalls>,
    outbox: mpsc::UnboundedSender<ClientCall>,
}

struct Lent {
    tool: ClientTool,
    validator: jsonschema::Validator,
    line: Line,
}

impl ClientTools {
    /// Returns where their calls will arrive. Dropping that fails them.
    pub fn offer(&self, key: &str, tools: Vec<ClientTool>) -> Result<mpsc::UnboundedReceiver<ClientCall>> {
        ensure!(tools.len() <= MAX_TOOLS, Code::Invalid.error(format!("A prompt may bring {MAX_TOOLS} tools.")));
        let (outbox, calls) = mpsc::unbounded_channel();
        let (line, mut lent) = (Line { calls: self.calls.clone(), outbox }, Vec::<Arc<dyn Tool>>::new());
        for tool in tools {
            let invalid = |why| Code::Invalid.error(format!("The tool {:?} is not valid: {why:#}.", tool.spec.name));
            let validator =
                runtime::check_name(&tool.spec.name, &lent).and_then(|()| validator(&tool.spec)).map_err(invalid)?;
            lent.push(Arc::new(Lent { tool, validator, line: line.clone() }));
        }
        self.offered.lock().insert(key.to_owned(), lent);
        Ok(calls)
    }

    pub fn take(&self, key: &str) -> Option<Vec<Arc<dyn Tool>>> {
        self.offered.lock().remove(key)
    }

    /// Says whether the call was still awaited.
    pub fn answer(&self, id: u64, output: Output) -> bool {
        self.calls.waiting.lock().remove(&id).is_some_and(|waiting| waiting.send(output).is_ok())
    }
}

pub fn validator(spec: &ToolSpec) -> Result<jsonschema::Validator> {
    ensure!(spec.parameters["type"] == "object", "parameters: it takes a JSON Schema of the type `object`");
    jsonschema::validator_for(&spec.parameters).map_err(|error| anyhow!("parameters: {error}"))
}

pub fn check_args(validator: &jsonschema::Validator, args: &Value) -> Result<()> {
    validator
        .validate(args)
        .map_err(|error| anyhow!("The arguments are wrong: at `{}`, {}.", error.instance_path(), error.masked()))
}

impl Tool for Lent {
    fn spec(&self) -> &ToolSpec {
        &self.tool.spec
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Other
    }

    fn prepare(&self, args: &Value, _: &Context) -> Result<Prepared> {
        check_args(&self.validator, args)?;
        let effect = if self.tool.safe { Effect::Harmless } else { Effect::External { approved: false } };
        let (line, args) = (self.line.clone(), args.clone());
        Ok(Prepared::new(args.to_string(), effect, |permit| line.call(permit, args)))
    }
}

impl Line {
    async fn call(self, Permit { context, view, .. }: Permit, args: Value) -> Result<Output> {
        let (id, (sender, answer)) = (self.calls.last_id.fetch_add(1, Ordering::Relaxed) + 1, oneshot::channel());
        self.calls.waiting.lock().insert(id, sender);
        let _awaited = Awaited { line: &self, id };
        let run = ClientCall::Run { id, tool: view.tool, args, root: context.workspace.root.clone() };
        self.outbox.send(run).ok().context("The script that has this tool has gone, so the call was not run.")?;
        let output = tokio::select! {
            biased;
            answer = answer => answer?,
            () = self.outbox.closed() => bail!("The script went away while it ran this call, so its outcome is unknown."),
        };
        Ok(Output { text: Capture::bound(&context, &view.call, output.text.as_bytes()), ..output })
    }
}

/// Tells the client if the turn stops waiting, which it does by dropping the call.
struct Awaited<'a> {
    line: &'a Line,
    id: u64,
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        if self.line.calls.waiting.lock().remove(&self.id).is_some() {
            self.line.outbox.send(ClientCall::Cancel { id: self.id }).ok();
        }
    }
}
