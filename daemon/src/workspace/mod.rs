//! The user's files and processes.

pub mod clock;
pub mod diff;
pub mod files;
pub mod git;
pub mod git_command;
pub mod http;
pub mod ledger;
pub mod map;
pub mod paths;
pub mod process;
pub mod secrets;
pub mod walk;

use std::path::{Path, PathBuf};

use anyhow::Result;
use lens_protocol::Code;

use crate::config::Project;

#[derive(Debug, Clone)]
pub struct Workspace {
    /// The git root above the client's folder, else that folder.
    pub root: PathBuf,
    /// The main checkout, which a repository's worktrees have in common.
    pub repository: PathBuf,
    /// The client's folder, with links resolved.
    pub cwd: PathBuf,
    /// For a session's worktree, the checkout that it stands in for.
    pub origin: Option<Box<Workspace>>,
}

impl Workspace {
    pub fn around(cwd: &Path) -> Result<Self> {
        let invalid = |problem: String| Code::Invalid.error(format!("The folder {} {problem}", cwd.display()));
        if !cwd.is_absolute() {
            return Err(invalid("is a relative path. Give an absolute one.".into()).into());
        }
        let cwd = cwd.canonicalize().map_err(|error| invalid(format!("cannot be used: {error}. Name another.")))?;
        if !cwd.is_dir() || cwd.to_str().is_none() {
            return Err(invalid("is not a folder with a UTF-8 name. Name another.".into()).into());
        }
        // A repository of dotfiles would otherwise claim every folder in the home.
        let root = cwd.ancestors().find(|dir| git::is_root(dir)).filter(|root| *root == cwd || !paths::is_vast(root));
        let root = root.unwrap_or(&cwd).to_owned();
        Ok(Self { repository: git::main_checkout(&root).unwrap_or_else(|| root.clone()), root, cwd, origin: None })
    }

    /// Where the user keeps the project's settings. A worktree would lack those that are not committed.
    pub fn checkout(&self) -> &Self {
        self.origin.as_deref().unwrap_or(self)
    }

    pub fn project(&self) -> Project<'_> {
        Project { root: &self.checkout().root, repository: &self.repository }
    }

    /// The folders from the root down to `dir`, or none if `dir` is outside.
    pub fn folders_down_to<'a>(&self, dir: &'a Path) -> Vec<&'a Path> {
        let mut folders: Vec<&Path> = dir.ancestors().take_while(|folder| folder.starts_with(&self.root)).collect();
        folders.reverse();
        folders
    }

    /// A path as the user would write it: relative where it is below their folder.
    pub fn show(&self, path: &Path) -> String {
        match path.strip_prefix(&self.cwd) {
            Ok(relative) if relative.as_os_str().is_empty() => ".".to_owned(),
            Ok(relative) => relative.display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }
}
