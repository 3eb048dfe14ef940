use anyhow::Result;
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builtin, Context, Prepared};
use crate::policy::Effect;

/// Store one lasting fact or preference about this repository for later sessions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    content: String,
}

impl Builtin for Remember {
    const NAME: &'static str = "remember";
    const KIND: ToolKind = ToolKind::Memory;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let content = context.masks().mask(&self.content).into_owned();
        Ok(Prepared::blocking(content.clone(), Effect::Remember, move |context| {
            let memory = context.store.add_memory(&context.workspace.repository, &content)?;
            Ok(format!("Stored as memory {}.", memory.id).into())
        }))
    }
}
