//! Choosing what to commit. It is staged in a private index, so the user's stays as it is until there is a commit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lens_protocol::WorkflowApiClient;
use tempfile::TempDir;

use super::Committer;
use crate::git::{self, Repository};
use crate::ui::theme;

const MAX_NAMED: usize = 10;

pub struct Selection {
    /// The repository, with the private index.
    pub staged: Repository,
    /// HEAD, as it was when the choice was made.
    pub base: String,
    pub tree: String,
    /// What the user's index held, if the commit takes the place of all of that.
    pub replaces: Option<String>,
    pub scratch: TempDir,
}

fn named(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let names: Vec<String> = paths.into_iter().map(|path| path.as_ref().display().to_string()).collect();
    match names.split_at_checked(MAX_NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

impl Committer<'_> {
    pub(super) async fn select(&self) -> Result<Selection> {
        let (repository, args) = (&self.repository, self.args);
        let scratch = TempDir::with_prefix_in("lens-commit-", &repository.git_dir).context("Cannot write to .git")?;
        let (base, base_tree) = repository.head()?;
        let staged = repository.with_index_copy(scratch.path().join("index"))?;
        let was_staged =
            staged.line(&["write-tree"]).map_err(|error| match staged.line(&["ls-files", "--unmerged"]) {
                Ok(conflicts) if !conflicts.is_empty() => {
                    anyhow::anyhow!("Some files have conflicts. Settle those that `git status` lists, and stage them.")
                }
                _ => error,
            })?;
        let is_partial = args.session.is_some() || !args.files.is_empty();
        if is_partial {
            staged.line(&["read-tree", "--reset", &base])?;
        }
        let nothing = if let Some(session) = &args.session {
            self.stage_session(session, &staged, &scratch.path().join("files")).await?;
            format!("Session {session} has no uncommitted change. `lens diff` shows what it did.")
        } else if is_partial || args.auto {
            let new =
                self.with_files(repository, &["ls-files", "-z", "--others", "--exclude-standard", "--full-name"])?;
            self.refuse_secrets(git::fields(&new).map(git::path_of).collect()).await?;
            self.with_files(&staged, &["add", "--all"])?;
            if is_partial {
                "Those files have not changed."
            } else {
                "There is nothing to commit: no file has changed."
            }
            .into()
        } else {
            "Nothing is staged. Stage something with `git add`, name the files, or use --auto.".to_owned()
        };
        let tree = if is_partial || args.auto { staged.line(&["write-tree"])? } else { was_staged.clone() };
        ensure!(tree != base_tree, nothing);
        Ok(Selection { staged, base, tree, replaces: (!is_partial).then_some(was_staged), scratch })
    }

    /// Runs git on the files that were named, or else on all.
    pub(super) fn with_files(&self, repository: &Repository, args: &[&str]) -> Result<Vec<u8>> {
        let files = &self.args.files;
        let from = if files.is_empty() { &repository.root } else { &self.app.cwd };
        git::output(repository.at(from).command(args).arg("--").args(files), b"")
    }

    async fn refuse_secrets(&self, mut new: Vec<PathBuf>) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        new = new.iter().map(|path| path.to_string_lossy().into_owned().into()).collect();
        let secrets = self.client.secret_files(self.repository.root.clone(), new).await?;
        let advice = "Add it to .gitignore, or if it is meant to be shared, stage it yourself with `git add`.";
        ensure!(secrets.is_empty(), "Nothing was staged, since this may hold secrets: {}. {advice}", named(&secrets));
        Ok(())
    }

    /// The daemon makes the session's changes to copies of HEAD's files, and those copies are staged.
    async fn stage_session(&self, session: &str, staged: &Repository, folder: &Path) -> Result<()> {
        // Against the private index, which is HEAD. Ignored files are not listed.
        let listed = |which: &[&str]| -> Result<Vec<PathBuf>> {
            let paths = self.with_files(staged, &[&["ls-files", "-z", "--full-name"], which].concat())?;
            Ok(git::fields(&paths).map(git::path_of).filter(|path| path.to_str().is_some()).collect())
        };
        let (edited, new) = (listed(&["--modified"])?, listed(&["--others", "--exclude-standard"])?);
        std::fs::create_dir(folder)?;
        let prefix = format!("--prefix={}/", folder.display());
        staged.feed(&["checkout-index", &prefix, "-z", "--stdin"], &git::listing(&edited))?;
        let (root, paths) = (staged.root.clone(), [edited, new].concat());
        let replayed = self.client.replay_session(root, session.to_owned(), folder.to_owned(), paths).await?;
        if let Some(file) = replayed.skipped.first() {
            let (files, why) = (named(replayed.skipped.iter().map(|file| &file.path)), &file.reason);
            bail!(
                "The session's change to {files} cannot be committed alone: {why}. Commit that with `lens commit FILE`."
            );
        }
        let untracked = self.repository.feed(&["ls-files", "-z", "--others", "--exclude-standard"], b"")?;
        let untracked: std::collections::HashSet<PathBuf> = git::fields(&untracked).map(git::path_of).collect();
        self.refuse_secrets(replayed.changed.iter().filter(|path| untracked.contains(*path)).cloned().collect())
            .await?;
        if !replayed.seen.is_empty() {
            let text = format!("Included, though only seen to change while a command ran: {}.", named(&replayed.seen));
            self.console.say(&text, theme::notable())?;
        }
        if !replayed.unrecorded.is_empty() {
            let text = format!("Left out, since Lens has no record of the change: {}.", named(&replayed.unrecorded));
            self.console.say(&text, theme::notable())?;
        }
        let stage = ["-c", "core.fsmonitor=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        let mut command = staged.at(folder).command(&stage);
        command.env("GIT_DIR", &staged.git_dir).env("GIT_WORK_TREE", folder);
        git::output(&mut command, &git::listing(&replayed.changed)).map(drop)
    }
}
