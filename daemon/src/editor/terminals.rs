//! An editor's environment lacks the user's virtualenv and keys, so its prompts borrow a terminal's.

use std::collections::VecDeque;
use std::path::PathBuf;

use lens_protocol::{ModelRequest, PromptOptions, World};
use parking_lot::Mutex;

use crate::store::SessionKey;

const MAX_SESSIONS: usize = 32;

/// Where a session was last prompted from. It is only ever in memory.
#[derive(Clone)]
pub struct Terminal {
    pub world: World,
    model: ModelRequest,
    add_dirs: Vec<PathBuf>,
}

impl Terminal {
    pub fn of(world: &World, options: &PromptOptions) -> Self {
        Self { world: world.clone(), model: options.model.clone(), add_dirs: options.add_dirs.clone() }
    }

    /// Replaces an editor's world, and fills in the model and folders if the editor names none. The mode is
    /// never borrowed.
    pub fn stand_in(self, world: &mut World, options: &mut PromptOptions) {
        if options.model.provider.is_none() && options.model.model.is_none() {
            options.model = ModelRequest { effort: options.model.effort.or(self.model.effort), ..self.model };
        }
        if options.add_dirs.is_empty() {
            options.add_dirs = self.add_dirs.iter().map(|dir| self.world.cwd.join(dir)).collect();
            options.add_dirs.retain(|dir| dir.is_dir());
        }
        let cwd = if self.world.cwd.is_dir() { self.world.cwd.clone() } else { world.cwd.clone() };
        *world = World { cwd, ..self.world };
    }
}

/// The latest first.
#[derive(Default)]
pub struct Terminals(Mutex<VecDeque<(SessionKey, Terminal)>>);

impl Terminals {
    pub fn remember(&self, session: SessionKey, terminal: Terminal) {
        let mut all = self.0.lock();
        all.retain(|(key, _)| *key != session);
        all.push_front((session, terminal));
        all.truncate(MAX_SESSIONS);
    }

    pub fn of(&self, session: SessionKey) -> Option<Terminal> {
        self.0.lock().iter().find(|(key, _)| *key == session).map(|(_, terminal)| terminal.clone())
    }
}
