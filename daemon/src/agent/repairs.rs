//! Verifying a turn before it ends, and handing failures back to the model.

use anyhow::{Result, bail};
use lens_protocol::{Action, ToolStatus, VerifyStatus};

use super::Turn;
use crate::checks::verify::status;
use crate::tool::verify::check_changes;

const MAX_REPAIRS: u32 = 3;

#[derive(Default)]
pub(super) struct Repairs {
    made: u32,
    /// The step at which a failure was last handed back.
    asked_at: Option<u32>,
}

impl Repairs {
    /// For a turn that is about to end: what the model has to hear first, if the checks fail.
    pub async fn due(&mut self, turn: &Turn) -> Result<Option<String>> {
        let (context, step) = (&turn.toolbox.context, turn.limits.steps);
        // A resume finishes a turn that may have made the changes.
        let is_due = context.verifies && (turn.action == Action::Resume || !turn.log.changed_files(true).is_empty());
        let has_given_up = self.asked_at.is_some_and(|asked| step == asked + 1);
        if !is_due || has_given_up || context.site().blocking(status).await?.status == VerifyStatus::Passed {
            return Ok(None);
        }
        let mut checked = check_changes(context).await?;
        // A first run often writes a lockfile, and a second then finds the files at rest.
        if matches!(checked, Ok((VerifyStatus::Stale, _))) {
            checked = check_changes(context).await?;
        }
        turn.ensure_running()?;
        match checked {
            Ok((VerifyStatus::Failed, report)) if self.made < MAX_REPAIRS => {
                (self.made, self.asked_at) = (self.made + 1, Some(step));
                Ok(Some(format!(
                    "Lens ran the checks, and they fail. Fix the cause, without weakening them, or say why you cannot. \
                     This is repair {} of {MAX_REPAIRS}.\n{report}",
                    self.made
                )))
            }
            Ok(_) | Err(ToolStatus::NeedsPermission) => Ok(None),
            Err(ToolStatus::Denied) => bail!("The checks were not allowed to run, so the changes are not verified."),
            Err(_) => bail!("The checks could not run, so the changes are not verified. `lens verify` says why."),
        }
    }
}
