//! A git worktree of a session's own. All of it blocks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use lens_protocol::{
    Change, Code, Event, Home, Recorded, Reverted, Skipped, Version, Worktree, World, create_private_dir,
};

use super::Session;
use crate::store::SessionKey;
use crate::tool::Journal;
use crate::workspace::git_command::Git;
use crate::workspace::ledger::Loaded;
use crate::workspace::{Workspace, git, paths};

/// Checks that there is something to make a worktree of, and returns the commit.
pub fn base_commit(root: &Path, world: &World) -> Result<String> {
    let head = git::is_root(root).then(|| Git::new(root, world).line(&["rev-parse", "--verify", "HEAD"]).ok());
    head.flatten()
        .ok_or_else(|| Code::Invalid.error("--worktree needs a git repository with a commit. Make one first.").into())
}

pub(super) fn folder(home: &Home, key: SessionKey) -> PathBuf {
    home.path().join("worktrees").join(key.to_string())
}

fn worktree_exists(worktree: &Worktree) -> Result<()> {
    let gone = || format!("The worktree at {} is gone. Run `lens worktree drop`.", worktree.path.display());
    if worktree.path.is_dir() { Ok(()) } else { Err(Code::NotFound.error(gone()).into()) }
}

impl Session {
    pub fn worktree(&self) -> Option<Worktree> {
        self.state.lock().fold.changes.worktree.clone()
    }

    /// Where the session works for a client in `checkout`: the same folder of its worktree, if it has one.
    pub fn workspace_for(&self, checkout: Workspace) -> Result<Workspace> {
        let Some(worktree) = self.worktree() else { return Ok(checkout) };
        worktree_exists(&worktree)?;
        let same_place = paths::resolve(&worktree.path.join(checkout.cwd.strip_prefix(&checkout.root)?))?;
        // A folder with no committed file is missing there, and a link could lead out.
        let is_usable = same_place.starts_with(&worktree.path) && std::fs::create_dir_all(&same_place).is_ok();
        let inside = Workspace::around(if is_usable { &same_place } else { &worktree.path })?;
        Ok(Workspace { origin: Some(Box::new(checkout)), ..inside })
    }

    pub fn open_worktree(self: &Arc<Self>, base: String, world: &World) -> Result<()> {
        let (_idle, main) = (self.hold_idle()?, self.info().workspace);
        if self.worktree().is_some() {
            return Ok(());
        }
        let folder = folder(&self.services.home, self.key);
        create_private_dir(&folder)?;
        let path = folder.join(main.file_name().unwrap_or("tree".as_ref()));
        let name = path.to_str().context("The path of Lens's home is not UTF-8.")?;
        Git::new(&main, world).output(&["worktree", "add", "--quiet", "--force", "--detach", name, &base])?;
        let text = format!(
            "Working in a worktree of HEAD, at {name}. End with `lens worktree apply` or `lens worktree drop`."
        );
        self.append(Event::WorktreeOpened(Worktree { path, base }))?;
        self.append(Event::Notice { text })
    }

    fn own_worktree(&self) -> Result<Worktree> {
        let none = || Code::NotFound.error(format!("Session {} has no worktree. Name one that has.", self.info().id));
        if self.is_busy() {
            bail!(Code::Conflict.error("A job is still running in the worktree. Stop it with `lens job stop` first."));
        }
        Ok(self.worktree().ok_or_else(none)?)
    }

    pub fn drop_worktree(self: &Arc<Self>, world: &World) -> Result<Worktree> {
        let (_idle, worktree) = (self.hold_idle()?, self.own_worktree()?);
        self.close_worktree(&worktree, world).map(|()| worktree)
    }

    fn close_worktree(&self, worktree: &Worktree, world: &World) -> Result<()> {
        self.append(Event::WorktreeClosed)?;
        let name = worktree.path.to_string_lossy();
        // The repository may be gone, and then only the folder is left to remove.
        Git::new(&self.info().workspace, world).output(&["worktree", "remove", "--force", "--force", &name]).ok();
        std::fs::remove_dir_all(folder(&self.services.home, self.key)).ok();
        Ok(())
    }

    /// Takes in all that differs from its first commit, whoever made it, and whether committed or not.
    pub fn apply_worktree(self: &Arc<Self>, world: &World) -> Result<Reverted> {
        let (_idle, worktree) = (self.hold_idle()?, self.own_worktree()?);
        worktree_exists(&worktree)?;
        let (main, ledger, git) = (self.info().workspace, &self.services.ledger, Git::new(&worktree.path, world));
        let mut names =
            git.fields(&["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", &worktree.base])?;
        names.extend(git.fields(&["ls-files", "--others", "--exclude-standard", "-z"])?);
        // An ignored file that a tool wrote was meant, and would go with the worktree.
        let written = self.standing_changes(None).into_iter().filter(|change| !change.seen && !change.is_of_folder());
        names.extend(
            written.filter_map(|change| Some(change.path.strip_prefix(&worktree.path).ok()?.to_str()?.to_owned())),
        );
        names.sort();
        names.dedup();

        // Each is stated backwards, so that taking it back is applying it.
        let (mut backwards, mut skipped) = (Vec::new(), Vec::new());
        for name in names {
            let (path, now) = (main.join(&name), ledger.read(&worktree.path.join(&name)));
            match now.ok().filter(|_| !name.ends_with('/') && !name.contains(char::REPLACEMENT_CHARACTER)) {
                Some(now) => {
                    let base = at_commit(&git, &worktree.base, &name, ledger.read(&path).ok().flatten())?;
                    let now = now
                        .map(|now| Loaded { mode: with_execute_bit(base.as_ref().unwrap_or(&now), now.mode), ..now });
                    backwards.push(Change {
                        path,
                        before: ledger.keep(now.as_ref())?,
                        after: ledger.keep(base.as_ref())?,
                        seen: false,
                    });
                }
                None => skipped.push(Skipped {
                    path,
                    reason: "it is too large, unreadable or a repository: move it yourself".into(),
                }),
            }
        }
        let mut plan = self.plan_reversal(&backwards)?;
        skipped.append(&mut plan.skipped);
        if skipped.is_empty() {
            skipped = ledger.restore(&plan.steps)?;
            plan.steps.retain(|step| skipped.iter().all(|file| file.path != step.path));
            self.append(Event::Changed(Recorded { changes: plan.steps.clone(), unrecorded: Vec::new() }))?;
        } else {
            plan.steps.clear();
        }
        if skipped.is_empty() {
            self.close_worktree(&worktree, world)?;
        }
        skipped.iter_mut().for_each(|file| file.path = paths::relative(&file.path, &main));
        Ok(self.outcome(&plan.steps, skipped))
    }
}

/// Git knows only whether a file is executable, so the rest of a mode is that of `like`.
fn with_execute_bit(like: &Loaded, mode: u32) -> u32 {
    match (like.kind(), Version { mode, content: None }.kind()) {
        (Version::FILE, Version::FILE) if (like.mode ^ mode) & 0o100 == 0 => like.mode,
        (Version::FILE, Version::FILE) if mode & 0o100 == 0 => like.mode & !0o111,
        (Version::FILE, Version::FILE) => like.mode | (like.mode & 0o444) >> 2,
        _ => mode,
    }
}

/// A file as a checkout of `commit` has it.
fn at_commit(git: &Git, commit: &str, name: &str, like: Option<Loaded>) -> Result<Option<Loaded>> {
    let listed = git.line(&["ls-tree", commit, "--", name])?;
    let mode = listed
        .split(' ')
        .next()
        .and_then(|mode| u32::from_str_radix(mode, 8).ok())
        .filter(|_| listed.contains(" blob "));
    let Some(mode) = mode else { return Ok(None) };
    let bytes = git.output(&["cat-file", "--filters", &format!("{commit}:{name}")])?;
    Ok(Some(Loaded { mode: like.map_or(mode, |like| with_execute_bit(&like, mode)), bytes }))
}
