//! Making the commit, in a checkout where others may have committed or staged since its changes were chosen.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tempfile::TempPath;

use super::Committer;
use super::selection::Selection;
use crate::git::{self, Repository};

const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// Git's own lock on the index. While it is held, no other git can stage or commit.
async fn lock(repository: &Repository) -> Result<TempPath> {
    let (path, started) = (repository.index.with_added_extension("lock"), Instant::now());
    loop {
        match std::fs::File::create_new(&path) {
            Ok(_) => return Ok(TempPath::try_from_path(path)?),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(error).context("Cannot lock git's index");
            }
            Err(_) if started.elapsed() > LOCK_PATIENCE => {
                bail!("Another git is at work here. Wait for it, or if there is none, remove {}.", path.display())
            }
            Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}

impl Committer<'_> {
    /// Returns the new commit's hash.
    pub(super) async fn land(&self, selection: &Selection, message_file: &Path) -> Result<String> {
        let (Selection { staged, base, tree, .. }, repository) = (selection, &self.repository);
        let _lock = lock(repository).await?;
        repository.ensure_nothing_under_way()?;
        let (parent, _) = repository.head()?;
        if parent != *base {
            staged.line(&["read-tree", "--reset", &parent])?;
            if merge_into(staged, [base, tree], None).is_err() {
                bail!("A commit that was made meanwhile conflicts with these changes. Run `lens commit` again.");
            }
        }
        // A clean-up that git started now would not know of what is staged in the user's index.
        let commit = ["-c", "maintenance.auto=false", "commit", "--quiet", "--cleanup=whitespace", "--file"];
        let message_file = message_file.to_string_lossy();
        let commit = [&commit[..], &[&message_file]].concat();
        let committed =
            staged.attend(&commit, "Git did not make the commit. Put right what it said, and try again.").await;
        // A signal may have come after the commit was made, during its last hook.
        let (head, head_tree) = repository.head()?;
        if head != parent && selection.replaces != Some(head_tree) {
            self.update_index(selection, &parent, &head)
                .context("The commit was made, but git's index is behind it")?;
        }
        committed.map(|()| head)
    }

    /// Puts what was committed into the user's index, and keeps all else that is staged there.
    fn update_index(&self, selection: &Selection, parent: &str, head: &str) -> Result<()> {
        let from = selection.replaces.as_deref().unwrap_or(parent);
        let index = self.repository.with_index_copy(selection.scratch.path().join("next-index"))?;
        let committed = entries(&index.feed(&["diff-tree", "-r", "-z", from, head], b"")?);
        if self.args.session.is_none() && !self.args.files.is_empty() {
            self.with_files(&index, &["reset", "--quiet", head])?;
        }
        let staged = entries(&index.feed(&["diff-index", "--cached", "--ita-invisible-in-index", "-z", from], b"")?);
        let mut updates = Vec::new();
        for (path, entry) in &committed {
            let own = staged.get(path).unwrap_or(entry);
            // If the two conflict, what the user staged stays as it is.
            if own == entry || merge_into(&index, [from, head], Some(path)).is_err() {
                updates.extend([own.as_bytes(), b"\t", &git::listing([path])].concat());
            }
        }
        index.feed(&["update-index", "-z", "--index-info"], &updates)?;
        index.line(&["update-index", "-q", "--unmerged", "--refresh"])?;
        Ok(std::fs::rename(&index.index, &self.repository.index)?)
    }
}

/// Makes the change between two trees, or its part in one file, to an index, by three-way merge.
fn merge_into(index: &Repository, [from, to]: [&str; 2], only: Option<&PathBuf>) -> Result<()> {
    let mut diff =
        index.command(&["--literal-pathspecs", "diff-tree", "-r", "--binary", "--full-index", from, to, "--"]);
    let patch = git::output(diff.args(only), b"")?;
    index.feed(&["apply", "--cached", "--3way", "--whitespace=nowarn"], &patch).map(drop)
}

/// From a raw diff, each path's new mode and hash.
fn entries(diff: &[u8]) -> HashMap<PathBuf, String> {
    let entry = |pair: &[&[u8]]| {
        let words: Vec<&str> = str::from_utf8(pair[0]).ok()?.split(' ').collect();
        Some((git::path_of(pair[1]), format!("{} {}", words.get(1)?, words.get(3)?)))
    };
    git::fields(diff).collect::<Vec<_>>().chunks_exact(2).filter_map(entry).collect()
}
