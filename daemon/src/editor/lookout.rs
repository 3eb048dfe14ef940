//! What one session heeds of the editors: the selection, unsaved files, and the errors that its edits cause.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use lens_protocol::EditorError;
use parking_lot::Mutex;

use super::{Editors, Reports, State, quoted_if_odd};
use crate::store::{SessionKey, Store};
use crate::workspace::Workspace;

const MAX_ERRORS_TOLD: usize = 20;

pub struct Lookout {
    editors: Arc<Editors>,
    session: SessionKey,
    /// The session's workspace, which its turns are not in if it has a worktree.
    workspace: PathBuf,
    written: Mutex<BTreeMap<PathBuf, Known>>,
}

/// The errors in a file that are no news.
struct Known {
    /// From before the session's first write to it.
    inherited: Vec<EditorError>,
    told: Vec<EditorError>,
}

impl Lookout {
    pub fn new(editors: Arc<Editors>, session: SessionKey, workspace: PathBuf) -> Self {
        Self { editors, session, workspace, written: Mutex::default() }
    }

    /// The editor on the turn's worktree, else on the main checkout, with that root.
    fn editor<'a>(&'a self, state: &'a State, turn: &'a Workspace) -> Option<(&'a Path, &'a Reports)> {
        [&turn.root, &self.workspace].into_iter().find_map(|root| Some((&**root, state.connected(root)?.1)))
    }

    /// Where the user is looking. That has no bearing on a workflow's or a child's session.
    pub fn context(&self, turn: &Workspace, store: &Store) -> Result<Option<String>> {
        let describe = |state: &State| {
            let (root, reports) = self.editor(state, turn)?;
            let view = &reports.views[root];
            let file = quoted_if_odd(turn.show(&turn.root.join(view.file.as_ref()?)));
            let selection = view.selection.map(|lines| format!("\nSelection: lines {lines}")).unwrap_or_default();
            Some(format!("[IDE Context]\nActive file: {file}{selection}"))
        };
        let context = describe(&self.editors.state.lock());
        Ok(if context.is_some() && store.is_chat(self.session)? { context } else { None })
    }

    /// Refuses a write under unsaved changes. From then on, new errors in that file are news.
    pub fn before_write(&self, path: &Path, turn: &Workspace) -> Result<()> {
        let state = self.editors.state.lock();
        ensure!(
            !state.is_unsaved(path),
            "{} has unsaved changes in the user's editor, so it was left alone. Do not work around this: ask the \
             user to save or discard them.",
            turn.show(path)
        );
        if let Some((_, reports)) = self.editor(&state, turn) {
            let known = || Known { inherited: reports.errors.get(path).cloned().unwrap_or_default(), told: Vec::new() };
            self.written.lock().entry(path.to_owned()).or_insert_with(known);
        }
        Ok(())
    }

    /// The errors in files that the session wrote, which it has not heard of yet.
    pub fn new_errors(&self, turn: &Workspace) -> Option<String> {
        let state = self.editors.state.lock();
        let (_, reports) = self.editor(&state, turn)?;
        let mut lines = Vec::new();
        // The errors of an unsaved buffer are the user's own, in text that the model cannot read.
        for (path, known) in self.written.lock().iter_mut().filter(|(path, _)| !reports.unsaved.contains(*path)) {
            let caused = without(reports.errors.get(path).cloned().unwrap_or_default(), &known.inherited);
            for error in without(caused.clone(), &known.told) {
                lines.push(format!("{}:{}: {}", quoted_if_odd(turn.show(path)), error.line, error.message));
            }
            known.told = caused;
        }
        if lines.len() > MAX_ERRORS_TOLD {
            let more = lines.split_off(MAX_ERRORS_TOLD).len();
            lines.push(format!("and {more} more"));
        }
        (!lines.is_empty()).then(|| format!("The editor finds new errors in files you changed:\n{}", lines.join("\n")))
    }
}

/// Each known error cancels the nearest with its message, since an edit moves lines.
fn without(mut errors: Vec<EditorError>, known: &[EditorError]) -> Vec<EditorError> {
    for old in known {
        let alike = errors.iter().enumerate().filter(|(_, error)| error.message == old.message);
        let nearest = alike.min_by_key(|(_, error)| error.line.abs_diff(old.line)).map(|(index, _)| index);
        nearest.map(|index| errors.remove(index));
    }
    errors
}
