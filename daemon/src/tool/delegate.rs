use anyhow::{Result, ensure};
use futures_util::future::BoxFuture;
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::capture::Capture;
use super::{Builtin, Context, Output, Permit, Prepared};
use crate::policy::Effect;

/// Whatever can run a prompt in a child session.
pub trait Delegator: Send + Sync {
    /// Returns the child's last word, once the child has stopped: a cancel does not cut this short.
    fn run(&self, prompt: String, permit: Permit) -> BoxFuture<'_, Result<Output>>;
}

/// Give a self-contained task to an agent with a fresh context, and get its final reply. Calls made together run in parallel.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delegate {
    prompt: String,
}

impl Builtin for Delegate {
    const NAME: &'static str = "delegate";
    const KIND: ToolKind = ToolKind::Delegate;

    fn prepare(self, _: &Context) -> Result<Prepared> {
        ensure!(!self.prompt.trim().is_empty(), "The prompt is empty. Say what the agent should do.");
        // The child's own calls each meet the gate.
        Ok(Prepared::new(self.prompt.clone(), Effect::Own, |permit| async move {
            let output = permit.context.delegator.run(self.prompt, permit.clone()).await?;
            Ok(Output { text: Capture::bound(&permit.context, &permit.view.call, output.text.as_bytes()), ..output })
        }))
    }
}
