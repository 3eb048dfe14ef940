//! Verification and Fallow. Both run for a model, behind the gate, and for the user, with no session.

pub mod fallow;
pub mod verify;

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use lens_protocol::{Home, TrustItem, World, create_private_dir};
use tokio_util::sync::CancellationToken;

use crate::config::Settings;
use crate::store::Store;
use crate::workspace::Workspace;
use crate::workspace::ledger::Ledger;
use crate::workspace::process::{Launcher, Spec};
use crate::workspace::secrets::Secrets;

/// Where checks run.
#[derive(Clone)]
pub struct Site {
    pub home: Home,
    pub store: Arc<Store>,
    pub ledger: Arc<Ledger>,
    pub workspace: Workspace,
    pub world: Arc<World>,
    /// The files that the session has changed, if there is one.
    pub edited: Vec<PathBuf>,
}

/// How their commands run.
pub struct Runner<'a> {
    pub launcher: &'a Launcher,
    pub confine: &'a (dyn Fn(Spec) -> Spec + Sync),
    pub cancel: &'a CancellationToken,
    pub secrets: &'a Secrets,
    /// For output that is too long to show. It may not exist yet.
    pub folder: PathBuf,
}

/// The error for something of the repository's that would have to run, and is not trusted.
#[derive(Debug, thiserror::Error)]
#[error("{} is not trusted. `lens trust` accepts it.", .0.file.display())]
pub struct Untrusted(pub TrustItem);

impl Site {
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let site = self.clone();
        tokio::task::spawn_blocking(move || work(&site)).await?
    }

    fn trust_item(&self, file: &Path, text: &str, effects: Vec<String>) -> Result<TrustItem> {
        let mut settings = Settings::load(&self.home, &self.store, self.workspace.project())?;
        settings.admit(&self.store, self.workspace.project(), file, text, effects)?;
        settings.supplied.pop().context("The item was not listed")
    }

    /// A path from the root, which is itself `.`.
    fn relative(&self, path: &Path) -> PathBuf {
        let relative = path.strip_prefix(&self.workspace.root).unwrap_or(path);
        if relative.as_os_str().is_empty() { ".".into() } else { relative.to_owned() }
    }
}

impl Runner<'_> {
    fn new_file(&self, prefix: &str, suffix: &str) -> Result<(File, PathBuf)> {
        create_private_dir(&self.folder)?;
        Ok(tempfile::Builder::new().prefix(prefix).suffix(suffix).tempfile_in(&self.folder)?.keep()?)
    }
}

/// Lists for `lens trust` what the repository supplies to checks. No prompt pays for looking.
pub fn supply(settings: &mut Settings, store: &Store, workspace: &Workspace) -> Result<()> {
    if let Some(source) = verify::Source::find(workspace)? {
        settings.admit(store, workspace.project(), &source.path, &source.text, source.effects())?;
    }
    if let Some(own) = fallow::Own::find(workspace) {
        settings.admit(store, workspace.project(), &own.path, &own.identity(), fallow::Own::effects())?;
    }
    Ok(())
}

/// The words as a shell would be given them, with no more quotes than it needs.
fn shell_line<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let quote = |word: &str| {
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./:=@,+".contains(c));
        if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// The names in the folders from the root down to the client's, and then in a few just below. Every prompt
/// looks through them to choose its tools, so it is no scan.
pub fn names_nearby(workspace: &Workspace) -> impl Iterator<Item = String> {
    const MAX_FOLDERS: usize = 32;
    const MAX_NAMES_EACH: usize = 512;
    let mut pending: VecDeque<PathBuf> =
        workspace.folders_down_to(&workspace.cwd).into_iter().map(Path::to_owned).collect();
    let descends = !crate::workspace::paths::is_vast(&workspace.cwd);
    let next_folder = move || {
        let folder = pending.pop_front()?;
        let descends = descends && folder.starts_with(&workspace.cwd);
        let entries = folder.read_dir().into_iter().flatten().flatten().take(MAX_NAMES_EACH);
        let names = entries.filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            if descends
                && entry.file_type().ok()?.is_dir()
                && !name.starts_with('.')
                && !verify::is_foreign(name.as_ref())
            {
                pending.push_back(entry.path());
            }
            Some(name)
        });
        Some(names.collect::<Vec<_>>())
    };
    std::iter::from_fn(next_folder).take(MAX_FOLDERS).flatten()
}
