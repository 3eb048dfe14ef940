//! The hooks at the end of a turn, which may send the model back to work.

use anyhow::Result;
use lens_protocol::{Event, Reply};

use super::Turn;
use crate::tool::hooks;

const MAX_OBJECTIONS: u32 = 5;

impl Turn {
    /// Whether the model has been told to go on. `objections` counts how often it has been.
    pub(super) async fn is_sent_back(&self, reply: &Reply, objections: &mut u32) -> Result<bool> {
        let Some(moment) = self.ends_with else { return Ok(false) };
        let objection = hooks::at_end(&self.toolbox.context, moment, &reply.text(), *objections > 0).await?;
        self.ensure_running()?;
        let Some(why) = objection else { return Ok(false) };
        anyhow::ensure!(*objections < MAX_OBJECTIONS, "A hook still objects after {MAX_OBJECTIONS} more tries: {why}");
        *objections += 1;
        self.log.append(Event::Notice { text: format!("A hook sent the model back to work: {why}") })?;
        self.note(format!("The user's hook says that you are not done: {why}")).map(|()| true)
    }
}
