use anyhow::{Context as _, Result};
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Proposal};
use super::{Builtin, Context, Prepared, splice};

/// Replace text in a file. `oldString` must match exactly, in one place unless `replaceAll`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Edit {
    path: String,
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
}

impl Builtin for Edit {
    const NAME: &'static str = "edit";
    const KIND: ToolKind = ToolKind::Write;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        change::prepare(context, context.target(&self.path)?, |existing| {
            let file = existing.context("It does not exist. To make it, use `write`.")?;
            let everywhere = self.replace_all == Some(true);
            // One exact match names all that it changes. "Everywhere" may now take in lines never seen.
            if everywhere {
                file.ensure_not_stale()?;
            }
            let masks = context.masks();
            let (old, new) =
                (masks.unmask(&self.old_string, &file.content)?, masks.unmask(&self.new_string, &file.content)?);
            let (after, places) = splice::edit(&file.content, &old, &new, everywhere)?;
            let places = if places > 1 { format!(" in {places} places") } else { String::new() };
            Ok(Proposal { after: Some(after), report: format!("Edited {}{places}.", self.path) })
        })
    }
}
