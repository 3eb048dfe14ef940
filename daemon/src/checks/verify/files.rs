//! Which files are to be checked, and the patterns that pick among them. All of it blocks.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use globset::{Glob, GlobBuilder, GlobSet};
use lens_protocol::Code;
use serde::Deserialize;

use crate::checks::Site;
use crate::workspace::git_command::Git;
use crate::workspace::{git, paths, walk};

pub type Files = BTreeSet<PathBuf>;

/// Whether a folder of this name holds other people's code, build output or test data. A manifest below
/// it is not a project of the user's.
pub fn is_foreign(name: &OsStr) -> bool {
    ["node_modules", ".venv", "venv", "vendor", "target", "testdata", "fixtures", "__fixtures__"]
        .iter()
        .any(|it| name == *it)
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs {
    /// Those that take a file in, and those that leave it out.
    patterns: [Vec<Glob>; 2],
    compiled: Arc<OnceLock<Result<[GlobSet; 2], globset::Error>>>,
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(texts: Vec<String>) -> Result<Self, Self::Error> {
        let mut patterns = [Vec::new(), Vec::new()];
        for text in &texts {
            let (side, text) = text.strip_prefix('!').map_or((0, text.as_str()), |rest| (1, rest));
            let above = if text.contains('/') || text == "**" { "" } else { "**/" };
            let below = if text.ends_with('/') { "**" } else { "" };
            let pattern = format!("{above}{}{below}", text.trim_start_matches("./").trim_start_matches('/'));
            patterns[side].push(GlobBuilder::new(&pattern).literal_separator(true).build()?);
        }
        Ok(Self { patterns, compiled: Arc::default() })
    }
}

impl Globs {
    pub fn matches(&self, relative: &Path) -> Result<bool> {
        let compile = || Ok([GlobSet::new(&self.patterns[0])?, GlobSet::new(&self.patterns[1])?]);
        let [wanted, unwanted] = self.compiled.get_or_init(compile).as_ref().map_err(Clone::clone)?;
        Ok((wanted.is_empty() || wanted.is_match(relative)) && !unwanted.is_match(relative))
    }
}

/// Staged, unstaged, deleted and untracked files, and those that the session changed, which it may have
/// committed since. With no git, everything.
pub fn changed(site: &Site) -> Result<Files> {
    let root = &site.workspace.root;
    if !git::is_root(root) {
        return everything(site);
    }
    let status = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"];
    let entries = Git::new(root, &site.world).fields(&status).context("Cannot tell which files changed")?;
    let mut files: Files = site.edited.iter().filter(|path| path.starts_with(root)).cloned().collect();
    // "XY PATH". A submodule or a nested repository is listed as its folder.
    for path in entries.iter().filter_map(|entry| entry.get(3..)) {
        add(site, root.join(path), &mut files);
    }
    files.retain(|file| !file.starts_with(site.home.path()) || root.starts_with(site.home.path()));
    Ok(files)
}

pub fn everything(site: &Site) -> Result<Files> {
    let (root, mut files) = (&site.workspace.root, Files::new());
    ensure!(!paths::is_vast(root), "{} is too wide to check. Run this in a project's folder.", root.display());
    add(site, root.clone(), &mut files);
    Ok(files)
}

/// The files at or below these paths. One that does not exist has to be among the `changed`.
pub fn named(site: &Site, named: &[PathBuf], changed: &Files) -> Result<Files> {
    let mut files = Files::new();
    for name in named {
        let path = paths::resolve(&site.workspace.cwd.join(name))?;
        let changed_below: Vec<PathBuf> =
            changed.range(path.clone()..).take_while(|file| file.starts_with(&path)).cloned().collect();
        if !path.starts_with(&site.workspace.root) {
            bail!(Code::Invalid.error(format!("{} is outside the workspace. Name a path inside it.", name.display())));
        }
        if !path.exists() && changed_below.is_empty() {
            bail!(Code::NotFound.error(format!("There is no {}. Name a file or a folder.", name.display())));
        }
        files.extend(changed_below);
        add(site, path, &mut files);
    }
    Ok(files)
}

fn add(site: &Site, path: PathBuf, files: &mut Files) {
    if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        files.insert(path);
        return;
    }
    let entries = walk::walker(&path, &site.home).build().flatten();
    files.extend(
        entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir())).map(|entry| entry.into_path()),
    );
}
