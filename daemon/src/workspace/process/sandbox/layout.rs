//! Which paths a confined command may write, may only read, or may not see. The same on every system.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Reach;
use crate::workspace::secrets::KEY_FOLDERS;
use crate::workspace::{files, git, paths};

/// Below the user's home, besides the key folders.
const KEY_FILES: &str = ".netrc .git-credentials .config/git/credentials .npmrc .pypirc .pgpass .vault-token \
    .cargo/credentials .cargo/credentials.toml";

/// Below the user's home. Never a whole tool's folder, which has its programs and settings too.
const CACHES: &str = ".cargo/registry .cargo/git .npm/_cacache .npm/_logs .m2/repository .gradle/caches go/pkg/mod \
    .bun/install/cache .local/share/pnpm/store .cache/go-build .cache/pip .cache/uv .cache/yarn .cache/ccache \
    .cache/sccache .cache/zig Library/Caches/go-build Library/Caches/pip Library/Caches/Yarn Library/pnpm/store";

/// Variables that move a cache, each with the cache's place below the folder that it names.
const MOVED_CACHES: &[(&str, &str)] = &[
    ("CARGO_HOME", "registry"),
    ("CARGO_HOME", "git"),
    ("CARGO_TARGET_DIR", ""),
    ("GOCACHE", ""),
    ("GOMODCACHE", ""),
    ("UV_CACHE_DIR", ""),
    ("XDG_CACHE_HOME", "go-build"),
    ("XDG_CACHE_HOME", "uv"),
];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub writable: Vec<PathBuf>,
    /// Inside writable folders, but not to be changed or made: they can name programs that later run outside.
    pub guarded: Vec<(PathBuf, IfMissing)>,
    /// Files that git would heed, but never makes itself. Nothing can hold their place.
    pub forbidden: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// Inside hidden folders, but readable.
    pub shown: Vec<PathBuf>,
}

/// How a guarded path that is not there is kept from being made, on a system that can guard only what exists.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum IfMissing {
    /// An empty folder holds its place.
    Folder,
    /// An empty file means the same as none.
    File,
    Ignore,
}

impl Layout {
    pub fn of(reach: &Reach, env: &BTreeMap<String, String>) -> Result<Self> {
        let holds_home = |dir: &Path| paths::is_vast(dir) || reach.user_home.iter().any(|home| home.starts_with(dir));
        let in_home = |name: &str| Some(reach.user_home.as_ref()?.join(name));
        let keys = KEY_FOLDERS.iter().copied().chain(KEY_FILES.split_whitespace()).filter_map(in_home);
        let mut layout = Self {
            writable: reach.roots.clone(),
            guarded: Vec::new(),
            forbidden: Vec::new(),
            hidden: keys.filter_map(|path| paths::resolve(&path).ok()).chain([reach.lens_home.clone()]).collect(),
            shown: reach.readable.iter().chain(&reach.sockets).cloned().collect(),
        };
        for (index, root) in reach.roots.iter().enumerate() {
            ensure!(
                !holds_home(root),
                "{} holds your own programs and settings, which the sandbox cannot protect in a folder that it may \
                 write. Work in a project's folder.",
                root.display()
            );
            layout.guard_checkout(root, if index == 0 { IfMissing::Folder } else { IfMissing::Ignore });
        }
        let moved = MOVED_CACHES.iter().filter_map(|(name, below)| Some(Path::new(env.get(*name)?).join(below)));
        for cache in CACHES.split_whitespace().filter_map(in_home).chain(moved).filter(|cache| cache.is_absolute()) {
            // A way through a writable folder leads wherever a command wants it to.
            let is_steerable = |way: &Path| way.canonicalize().is_ok_and(|way| layout.is_writable(&way));
            let Ok(resolved) = cache.canonicalize() else { continue };
            let is_hidden = layout.hidden.iter().any(|hidden| resolved.starts_with(hidden));
            if !holds_home(&resolved) && !is_hidden && !cache.ancestors().any(is_steerable) {
                layout.writable.push(resolved);
            }
        }
        Ok(layout)
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        self.writable.iter().any(|folder| path.starts_with(folder))
    }

    fn guard_checkout(&mut self, root: &Path, if_missing: IfMissing) {
        self.guard(root.join(".lens"), if_missing);
        let git = root.join(".git");
        if !git::is_root(root) {
            return self.guard(git, if_missing);
        }
        if git.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()) {
            self.guarded.push((git, IfMissing::Ignore));
        }
        let Ok(own) = git::git_dir(root).canonicalize() else { return };
        let common = git::common_dir_by_place(root);
        // A commit in a worktree writes to the main checkout's `.git`.
        if git::main_checkout(root).is_some() && !self.is_writable(&own) {
            self.writable.push(common.clone());
        }
        let config = files::read(&common.join("config")).ok().flatten().unwrap_or_default();
        let config = String::from_utf8_lossy(&config).to_lowercase();
        let worktree_config = if config.contains("worktreeconfig") { IfMissing::File } else { IfMissing::Ignore };
        self.guard(common.join("hooks"), IfMissing::Folder);
        self.guard(common.join("config"), IfMissing::File);
        if self.is_writable(&common) {
            self.forbidden.push(common.join("commondir"));
        }
        self.guard(common.join("config.worktree"), worktree_config);
        self.guard(common.join("modules"), IfMissing::Ignore);
        for worktree in common.join("worktrees").read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            if worktree == own {
                self.guard(own.join("commondir"), IfMissing::Ignore);
                self.guard(own.join("gitdir"), IfMissing::Ignore);
                self.guard(own.join("config.worktree"), worktree_config);
            } else {
                self.guard(worktree, IfMissing::Ignore);
            }
        }
    }

    /// Both a link and what it leads to.
    fn guard(&mut self, path: PathBuf, if_missing: IfMissing) {
        let target = paths::resolve(&path).ok().filter(|target| *target != path);
        if self.is_writable(&path) {
            self.guarded.push((path, if_missing));
            let target = target.filter(|target| self.is_writable(target));
            self.guarded.extend(target.map(|target| (target, if_missing)));
        }
    }
}
