//! Changes that the user had Lens make with no turn, such as Fallow's fixes.

use anyhow::Result;
use lens_protocol::{Event, Recorded, SessionInfo};

use super::Session;

impl Session {
    /// They can be undone as a turn's can. If one is running, they count as part of it.
    pub fn record_command(&self, command: String, recorded: Recorded) -> Result<SessionInfo> {
        if self.info().title.is_empty() {
            self.rename(&command)?;
        }
        let state = &mut *self.state.lock();
        if state.running.is_none() {
            self.commit(state, Event::UserRan { command }, None)?;
        }
        self.commit(state, Event::Changed(recorded), None)?;
        Ok(state.info.clone())
    }
}
