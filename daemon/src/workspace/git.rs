//! What Lens needs to know of git.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use lens_protocol::World;

use super::files;
use super::process::{Launcher, Spec};

/// Settings that name a program which a read-only git command may start, or a file of more settings.
const PROGRAM_SETTINGS: &[&str] = &[
    "fsmonitor",
    "textconv",
    "external",
    "command",
    "clean",
    "smudge",
    "process",
    "driver",
    "pager",
    "program",
    "gitproxy",
    "askpass",
    "helper",
    "uploadpack",
    "include",
    "promisor",
    "partialclone",
    "worktree",
];

pub fn is_root(dir: &Path) -> bool {
    let git = dir.join(".git");
    git.metadata().is_ok_and(|metadata| metadata.is_file() || git.join("HEAD").exists())
}

fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = String::from_utf8(files::read(file).ok()??).ok()?;
    file.parent()?.join(text.trim_end().strip_prefix(prefix)?).canonicalize().ok()
}

/// The folder that holds this checkout's HEAD and index.
pub fn git_dir(root: &Path) -> PathBuf {
    let git = root.join(".git");
    read_pointer(&git, "gitdir: ").unwrap_or(git)
}

/// The folder that holds the objects and the config, which a repository's worktrees share.
pub fn common_dir(root: &Path) -> PathBuf {
    let own = git_dir(root);
    read_pointer(&own.join("commondir"), "").unwrap_or(own)
}

/// As [`common_dir`], but by its place alone. A confined command can make a `commondir` that leads anywhere.
pub fn common_dir_by_place(root: &Path) -> PathBuf {
    let own = git_dir(root);
    let own = own.canonicalize().unwrap_or(own);
    let is_linked = !own.ends_with(".git") && own.join("commondir").exists();
    let worktrees = own.parent().filter(|parent| is_linked && parent.ends_with("worktrees"));
    worktrees.and_then(Path::parent).unwrap_or(&own).to_owned()
}

/// The main checkout, if `root` is one of its worktrees. The repository has to point back: otherwise any
/// folder could claim another's rules and memories.
pub fn main_checkout(root: &Path) -> Option<PathBuf> {
    let own = read_pointer(&root.join(".git"), "gitdir: ")?;
    let common =
        read_pointer(&own.join("commondir"), "").filter(|common| own.parent() == Some(&common.join("worktrees")))?;
    read_pointer(&own.join("gitdir"), "").filter(|back| *back == root.join(".git"))?;
    Some(if common.ends_with(".git") { common.parent()?.to_owned() } else { common })
}

/// Whether a read-only git command in `dir` starts no program that the repository chose. In doubt, no.
pub fn is_inert(dir: &Path) -> bool {
    // A folder with a HEAD may be taken for a bare repository, with a config that came with a clone.
    let Some(root) = dir.ancestors().find(|dir| is_root(dir) || dir.join("HEAD").is_file()) else { return true };
    let (own, common) = (git_dir(root), common_dir_by_place(root));
    let names_no_program = |config: PathBuf| match files::read(&config) {
        Ok(text) => {
            let text = String::from_utf8_lossy(&text.unwrap_or_default()).to_lowercase();
            let mut keys = text.lines().map(|line| line.rsplit_once('=').map_or(line, |(key, _)| key));
            !keys.any(|key| PROGRAM_SETTINGS.iter().any(|setting| without_names(key).contains(setting)))
        }
        Err(_) => false,
    };
    // `git status` enters submodules, and each has a config of its own.
    let has_submodules = root.join(".gitmodules").exists() || common.join("modules").exists();
    is_root(root)
        && !has_submodules
        && !common.join("hooks/post-index-change").exists()
        && common_dir(root).canonicalize().is_ok_and(|named| named == common)
        && names_no_program(common.join("config"))
        && names_no_program(own.join("config.worktree"))
}

/// The tracked files that match, relative to the root. It blocks, and runs nothing that the repository configures.
pub fn tracked_files(dir: &Path, pathspecs: &[&str], world: &World) -> Option<HashSet<PathBuf>> {
    let args = [&["-c", "core.fsmonitor=false", "ls-files", "-z", "--full-name", "--"], pathspecs].concat();
    let mut spec = Spec::new("git", &args, world).ok()?;
    spec.env.retain(|name, _| name == "HOME" || name == "PATH");
    dir.clone_into(&mut spec.cwd);
    let (runtime, launcher) = (tokio::runtime::Handle::try_current().ok()?, Launcher::new(Arc::new(())));
    let list = || runtime.block_on(launcher.capture(&spec, Duration::from_secs(10), 256 << 20));
    // On a thread of its own, since a task's thread may not wait for a future.
    let listed = std::thread::scope(|scope| scope.spawn(list).join()).ok()?.ok()?;
    listed.exit.success().then(|| paths_in(&listed.stdout))
}

/// Git's output under `-z`.
pub fn paths_in(output: &[u8]) -> HashSet<PathBuf> {
    output.split(|&byte| byte == 0).map(|name| OsStr::from_bytes(name).into()).collect()
}

/// A line such as `[branch "fix-pager"]` names no setting.
fn without_names(line: &str) -> &str {
    let header = line.trim();
    let plain = header.matches('"').count() == 2 && header.starts_with('[') && header.ends_with("\"]");
    if plain && header.matches(']').count() == 1 { header.split('"').next().unwrap_or(line) } else { line }
}
