pub mod render;

use anyhow::{Result, anyhow};
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Proposal, Sight};
use super::{Builtin, Context, Prepared};
use crate::workspace::diff;

/// Write a PDF from Markdown.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pdf {
    path: String,
    content: String,
}

impl Builtin for Pdf {
    const NAME: &'static str = "pdf";
    const KIND: ToolKind = ToolKind::Write;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let prepared = change::prepare(context, context.target(&self.path)?, |existing| {
            // A PDF cannot be read, so only one that this session wrote is known well enough to be replaced.
            let foreign = existing.is_some_and(|file| file.sight != Sight::Current && !file.content.is_empty());
            anyhow::ensure!(!foreign, "It exists. Choose another name, or delete it first.");
            let rendered = render::render(&context.masks().unmask(&self.content, b"")?).map_err(|why| anyhow!(why))?;
            let mut report = format!("Wrote {}. Pages: {}.", self.path, rendered.pages);
            if !rendered.missing.is_empty() {
                let missing: String = rendered.missing.iter().take(100).collect();
                report += &format!(" The fonts have no glyph for these characters, so they are missing: {missing}");
            }
            Ok(Proposal { after: Some(rendered.bytes), report })
        })?;
        // Its source says more to a reader than its bytes.
        let source = diff::unified(&prepared.description, None, Some(self.content.as_bytes()), &context.masks());
        Ok(Prepared { diff: Some(source), ..prepared })
    }
}
