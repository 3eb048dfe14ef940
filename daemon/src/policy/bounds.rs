//! Which paths a turn may touch without asking.

use std::path::{Path, PathBuf};

use crate::workspace::secrets::{KEY_FOLDERS, is_secret_file};

/// A path as a tool was given it, and where that leads.
#[derive(Debug, Clone)]
pub struct Target {
    /// Absolute.
    pub named: PathBuf,
    pub resolved: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Bounds {
    /// The workspace's root, then the added folders.
    pub roots: Vec<PathBuf>,
    pub lens_home: PathBuf,
    pub user_home: Option<PathBuf>,
    /// Folders in Lens's home that hold what this session made: its output and its clones.
    pub readable: Vec<PathBuf>,
    /// Where the user's own skills are.
    pub skills: Vec<PathBuf>,
}

impl Bounds {
    /// Lens's home is no part of a workspace that surrounds it.
    pub fn contains(&self, resolved: &Path) -> bool {
        let is_below_home = |root: &Path| root.starts_with(&self.lens_home) && root != self.lens_home;
        let in_home = resolved.starts_with(&self.lens_home);
        self.roots.iter().any(|root| resolved.starts_with(root) && (!in_home || is_below_home(root)))
    }

    pub fn key_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.user_home.iter().flat_map(|home| KEY_FOLDERS.iter().map(move |folder| home.join(folder)))
    }

    pub fn is_secret(&self, target: &Target) -> bool {
        is_secret_file(&target.named)
            || is_secret_file(&target.resolved)
            || self.key_folders().any(|folder| target.resolved.starts_with(folder))
    }

    /// Why reading this has to be asked, if it has.
    pub fn read_concern(&self, target: &Target) -> Option<&'static str> {
        let is_own = self.readable.iter().any(|folder| target.resolved.starts_with(folder));
        let is_skill = || self.skills.iter().any(|path| target.resolved.starts_with(path)) && !self.is_secret(target);
        if is_own || is_skill() { None } else { self.concern(target) }
    }

    pub fn write_concern(&self, target: &Target) -> Option<&'static str> {
        // In any case, since a file system may not tell cases apart.
        let is_special =
            |name: &std::ffi::OsStr| name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case(".lens");
        let in_special = |path: &Path| {
            let root = self.roots.iter().find(|root| path.starts_with(root));
            root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path).iter().any(is_special)
        };
        let special = in_special(&target.resolved) || in_special(&target.named);
        self.concern(target).or(special.then_some("It changes git's or Lens's own files."))
    }

    fn concern(&self, target: &Target) -> Option<&'static str> {
        if self.is_secret(target) {
            Some("It is a file of secrets.")
        } else {
            (!self.contains(&target.resolved)).then_some("It is outside the workspace.")
        }
    }
}
