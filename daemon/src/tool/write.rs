use anyhow::{Result, ensure};
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Proposal};
use super::{Builtin, Context, Prepared, splice};

/// Create a file, or replace all of one that you have read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    path: String,
    content: String,
}

impl Builtin for Write {
    const NAME: &'static str = "write";
    const KIND: ToolKind = ToolKind::Write;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        change::prepare(context, context.target(&self.path)?, |existing| {
            existing.map_or(Ok(()), change::Existing::ensure_replaceable)?;
            let before = existing.map_or(&[][..], |file| &file.content);
            ensure!(
                str::from_utf8(before).is_ok() || self.content.is_ascii(),
                "It is not UTF-8, so rewriting it would change its encoding. Use `edit`."
            );
            let after = splice::rewrite(before, &context.masks().unmask(&self.content, before)?);
            let verb = if existing.is_some() { "Rewrote" } else { "Created" };
            Ok(Proposal { after: Some(after), report: format!("{verb} {}.", self.path) })
        })
    }
}
