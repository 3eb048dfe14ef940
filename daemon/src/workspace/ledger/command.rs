//! What a command is seen to change.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use lens_protocol::{Change, Recorded, Version, World};

use super::{Command, Ledger, Tracked, content_ids, objects, skipped};
use crate::workspace::git_command::Git;

impl Ledger {
    /// Starts to watch for what a command changes. It returns once all that it could overwrite is saved.
    pub fn watch(self: &Arc<Self>, root: &Path, world: &World, command: &str) -> Result<Watch> {
        let (tracked, git, serial) = (self.tracked(root)?, Arc::new(Git::new(root, world)), self.next_serial());
        let command = Command { serial, text: command.to_owned(), git: git.clone(), seen: Recorded::default() };
        self.refresh(&tracked, &git, |_| tracked.commands.lock().push(command))?;
        Ok(Watch { ledger: self.clone(), head: objects::head(root), tracked, git, serial })
    }
}

/// A command, in progress.
pub struct Watch {
    ledger: Arc<Ledger>,
    tracked: Arc<Tracked>,
    git: Arc<Git>,
    serial: u64,
    head: Option<String>,
}

impl Watch {
    fn leave(&self) -> Recorded {
        let mut commands = self.tracked.commands.lock();
        commands
            .extract_if(.., |command| command.serial == self.serial)
            .next()
            .map(|command| command.seen)
            .unwrap_or_default()
    }

    pub fn finish(self) -> Result<Recorded> {
        let (root, contents) = (&self.tracked.root, &self.ledger.contents);
        let Recorded { changes, mut unrecorded } = self.ledger.refresh(&self.tracked, &self.git, |_| self.leave())?;
        let moved = (!changes.is_empty()).then(|| self.head.as_ref().zip(objects::head(root))).flatten();
        let by_head =
            moved.filter(|(from, to)| *from != to).map(|(from, to)| objects::paths_between(root, from, &to, &self.git));
        let by_head: HashSet<&Path> = by_head.iter().flatten().flat_map(|path| path.ancestors()).collect();
        let (left_to_git, mut changes): (Vec<Change>, Vec<Change>) =
            changes.into_iter().partition(|change| by_head.contains(&*change.path));
        let left_to_git = left_to_git.iter().filter(|change| !change.is_of_folder());
        unrecorded
            .extend(left_to_git.map(|change| skipped(&change.path, "the command moved HEAD, so git can take it back")));

        let only_in_git: Vec<&str> = content_ids(&changes).filter(|id| !contents.has(id)).collect();
        if !only_in_git.is_empty() {
            objects::copy_out(&only_in_git, &self.git, contents).ok();
        }
        changes.retain(|change| {
            let is_kept = |version: &Version| {
                version.kind() == Version::FOLDER || version.content.as_ref().is_some_and(|id| contents.has(id))
            };
            let problem = match change.before.iter().chain(&change.after).all(is_kept) {
                false => Some("it is over 64 MB or unreadable, or the ledger had no room for it"),
                true => change.path.to_str().is_none().then_some("its name is not UTF-8"),
            };
            unrecorded.extend(problem.map(|problem| skipped(&change.path, problem)));
            problem.is_none()
        });
        Ok(Recorded { changes, unrecorded })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.leave();
    }
}
