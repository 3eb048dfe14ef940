//! Attached editors. Nothing that one reports outlasts its connection.

mod excerpt;
mod feedback;
mod listing;
mod lookout;
mod review;
mod terminals;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use anyhow::{Result, bail};
use lens_protocol::{Code, Editor, EditorError, LineRange, NO_EDITOR, Skipped};
use parking_lot::Mutex;
use tokio::sync::watch;

pub use self::feedback::feedback;
pub use self::listing::{changes_against_head, changes_of_session};
pub use self::lookout::Lookout;
pub use self::review::Sides;
pub use self::terminals::{Terminal, Terminals};
use crate::workspace::ledger::{Claim, Restoration};

const MAX_ERRORS_PER_FILE: usize = 100;
const MAX_ERROR_BYTES: usize = 400;
const MAX_FILES_WITH_ERRORS: usize = 10_000;

#[derive(Default)]
pub struct Editors {
    state: Mutex<State>,
    /// Signalled when what `list` returns may have changed.
    changed: watch::Sender<()>,
    pub terminals: Terminals,
}

/// A connection, any of which may turn out to be an editor's.
#[derive(Default)]
pub struct Link {
    /// 0 until it reports something.
    id: AtomicU64,
    is_gone: AtomicBool,
}

#[derive(Default)]
struct State {
    reports: BTreeMap<u64, Reports>,
    /// By workspace: the editor that the user picked, or none if they disconnected.
    picked: HashMap<PathBuf, Option<u64>>,
    links: u64,
    clock: u64,
}

/// All that one editor has said. Paths are absolute, with links resolved.
#[derive(Default)]
struct Reports {
    /// By workspace.
    views: HashMap<PathBuf, View>,
    unsaved: HashSet<PathBuf>,
    errors: HashMap<PathBuf, Vec<EditorError>>,
    saving: HashMap<PathBuf, (u64, Claim)>,
}

struct View {
    ide: String,
    file: Option<PathBuf>,
    selection: Option<LineRange>,
    /// The clock when it was reported.
    at: u64,
}

impl State {
    /// Unless the user has chosen, the editor that they used last.
    fn connected(&self, root: &Path) -> Option<(u64, &Reports)> {
        let mut attached = self.reports.iter().filter(|(_, reports)| reports.views.contains_key(root));
        let found = match self.picked.get(root) {
            Some(picked) => attached.find(|(id, _)| Some(**id) == *picked),
            None => attached.max_by_key(|(_, reports)| reports.views[root].at),
        };
        found.map(|(id, reports)| (*id, reports))
    }

    fn is_unsaved(&self, path: &Path) -> bool {
        self.reports.values().any(|reports| reports.unsaved.contains(path))
    }

    fn forget_absent_picks(&mut self) {
        let is_attached = |id: u64, root: &Path| self.reports.get(&id).is_some_and(|it| it.views.contains_key(root));
        self.picked.retain(|root, picked| picked.is_none_or(|id| is_attached(id, root)));
    }
}

impl Editors {
    /// A call may still be under way when its connection closes, and must leave nothing behind.
    fn report<T>(&self, link: &Link, change: impl FnOnce(&mut Reports, u64) -> T) -> Result<T> {
        let state = &mut *self.state.lock();
        if link.is_gone.load(Relaxed) {
            bail!(Code::Conflict.error("The connection has closed."));
        }
        if link.id.load(Relaxed) == 0 {
            state.links += 1;
            link.id.store(state.links, Relaxed);
        }
        state.clock += 1;
        Ok(change(state.reports.entry(link.id.load(Relaxed)).or_default(), state.clock))
    }

    /// `file` is absolute.
    pub fn set_view(
        &self,
        link: &Link,
        (ide, root): (String, &Path),
        file: Option<&Path>,
        selection: Option<LineRange>,
    ) -> Result<Editor> {
        let file = file.and_then(|file| file.strip_prefix(root).ok()).filter(|file| *file != Path::new(""));
        let (file, selection) = (file.map(Path::to_owned), file.and(selection));
        self.report(link, |reports, at| reports.views.insert(root.to_owned(), View { ide, file, selection, at }))?;
        self.changed.send_replace(());
        let own = self.list(root).into_iter().find(|editor| editor.id == link.id.load(Relaxed));
        Ok(own.ok_or_else(|| Code::Conflict.error("The connection has closed."))?)
    }

    pub fn leave(&self, link: &Link, root: &Path) -> Result<()> {
        self.report(link, |reports, _| reports.views.remove(root))?;
        self.state.lock().forget_absent_picks();
        self.changed.send_replace(());
        Ok(())
    }

    pub fn hang_up(&self, link: &Link) {
        let mut state = self.state.lock();
        link.is_gone.store(true, Relaxed);
        if state.reports.remove(&link.id.load(Relaxed)).is_some() {
            state.forget_absent_picks();
            self.changed.send_replace(());
        }
    }

    pub fn set_unsaved(&self, link: &Link, files: HashSet<PathBuf>) -> Result<()> {
        self.report(link, |reports, _| reports.unsaved = files)
    }

    pub fn set_errors(&self, link: &Link, file: PathBuf, mut errors: Vec<EditorError>) -> Result<()> {
        errors.truncate(MAX_ERRORS_PER_FILE);
        for error in &mut errors {
            // Whole words, so that no half of a secret gets past its mask.
            let mut room = MAX_ERROR_BYTES;
            let fits = |word: &&str| room.checked_sub(word.len() + 1).map(|left| room = left).is_some();
            error.message = error.message.split_whitespace().take_while(fits).collect::<Vec<_>>().join(" ");
        }
        self.report(link, |reports, _| {
            reports.errors.remove(&file);
            if !errors.is_empty() && reports.errors.len() < MAX_FILES_WITH_ERRORS {
                reports.errors.insert(file, errors);
            }
        })
    }

    /// Holds the claim for a save. Returns what tells this save from a later one of the same file.
    pub fn begin_save(&self, link: &Link, file: PathBuf, claim: Claim) -> Result<u64> {
        self.report(link, |reports, serial| {
            reports.saving.insert(file, (serial, claim));
            serial
        })
    }

    /// Hands back the claim for a file's save: that of any save, or only that of `serial`.
    pub fn end_save(&self, link: &Link, file: &Path, serial: Option<u64>) -> Result<Option<Claim>> {
        self.report(link, |reports, _| {
            reports.saving.get(file).filter(|(own, _)| serial.is_none_or(|serial| serial == *own))?;
            reports.saving.remove(file).map(|(_, claim)| claim)
        })
    }

    pub fn list(&self, root: &Path) -> Vec<Editor> {
        let state = self.state.lock();
        let connected = state.connected(root).map(|(id, _)| id);
        let describe = |(&id, reports): (&u64, &Reports)| {
            let View { ide, file, selection, .. } = reports.views.get(root)?;
            let (ide, workspace, file) = (ide.clone(), root.to_owned(), file.clone());
            Some(Editor { id, ide, workspace, file, selection: *selection, connected: connected == Some(id) })
        };
        state.reports.iter().filter_map(describe).collect()
    }

    /// Names the editors that are attached, or fails with how to attach one.
    pub fn require_any(&self, root: &Path) -> Result<String> {
        let names: Vec<String> = self.list(root).into_iter().map(|editor| editor.ide).collect();
        if names.is_empty() {
            bail!(Code::Conflict.error(NO_EDITOR));
        }
        Ok(format!("Attached to this workspace: {}.", names.join(", ")))
    }

    pub fn pick(&self, root: &Path, editor: Option<u64>) -> Result<()> {
        let mut state = self.state.lock();
        let is_attached = |id: &u64| state.reports.get(id).is_some_and(|reports| reports.views.contains_key(root));
        if let Some(id) = editor.filter(|id| !is_attached(id)) {
            bail!(Code::NotFound.error(format!("No editor {id} is attached to this workspace. /ide lists them.")));
        }
        state.picked.insert(root.to_owned(), editor);
        self.changed.send_replace(());
        Ok(())
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Leaves out of an undo or the like each file that has unsaved changes.
    pub fn spare_unsaved(&self, plan: &mut Restoration) {
        let state = self.state.lock();
        let spared = plan.steps.extract_if(.., |step| state.is_unsaved(&step.path));
        let reason = "it has unsaved changes in an editor";
        plan.skipped.extend(spared.map(|step| Skipped { path: step.path, reason: reason.to_owned() }));
    }
}

/// A name for a line of a prompt, which a line break in it must not end.
fn quoted_if_odd(name: String) -> String {
    if name.contains(char::is_control) { format!("{name:?}") } else { name }
}
