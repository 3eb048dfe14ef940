//! What a user's own prompt gets and a workflow's does not: custom commands, and the hooks at its end.

use anyhow::Result;
use lens_protocol::{Action, Home};

use super::Plan;
use crate::config::commands::{self, Commands};
use crate::config::hooks::Moment;

impl Plan {
    /// `is_nested`: a tool or a hook sent it, so the hooks at its end could call themselves.
    pub fn customised(mut self, home: &Home, is_nested: bool) -> Result<Self> {
        self.ends_with = (!is_nested).then_some(Moment::Stop);
        let invocation = commands::invocation(&self.prompt.text).filter(|_| self.prompt.action == Action::Message);
        let Some(invocation) = invocation else { return Ok(self) };
        let commands =
            Commands::find(home, &self.lineage.world, &self.lineage.workspace.checkout().root, &mut Vec::new());
        self.prompt.expansion = commands.expand(&invocation)?;
        if self.prompt.expansion.is_none() && !std::path::Path::new("/").join(invocation.name).exists() {
            self.notices
                .push(format!("There is no custom command /{}, so the prompt is sent as it is.", invocation.name));
        }
        Ok(self)
    }
}
