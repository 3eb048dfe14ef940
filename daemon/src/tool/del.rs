use anyhow::{Context as _, Result};
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Proposal};
use super::{Builtin, Context, Prepared};
use crate::policy::{Effect, Target};
use crate::workspace::paths;

/// Delete a file, a link or an empty folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Del {
    path: String,
}

impl Builtin for Del {
    const NAME: &'static str = "del";
    const KIND: ToolKind = ToolKind::Write;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let named = context.target(&self.path)?.named;
        // Deleting a link must leave what it points to.
        let target = Target { resolved: paths::resolve_parent(&named)?, named };
        let (path, report) = (target.resolved.clone(), format!("Deleted {}.", self.path));
        if !path.is_symlink() && !path.is_dir() {
            return change::prepare(context, target, |existing| {
                existing.context("It does not exist.")?.ensure_not_stale()?;
                Ok(Proposal { after: None, report })
            });
        }
        Ok(Prepared::blocking(context.show(&target), Effect::Write(target), move |_| {
            let removed = if path.is_symlink() { std::fs::remove_file(&path) } else { std::fs::remove_dir(&path) };
            removed.with_context(|| format!("Cannot delete {}", self.path))?;
            Ok(report.into())
        }))
    }
}
