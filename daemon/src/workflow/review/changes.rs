//! The diff from a commit to the files as they are now, untracked ones included.
//!
//! The files are staged in a copy of the index, with a store of objects of its own, so the repository is only read.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, bail};
use lens_protocol::Code;

use crate::workflow::Site;
use crate::workflow::patch::Patch;
use crate::workspace::git;
use crate::workspace::git_command::Git;
use crate::workspace::secrets::Known;

const MAX_FILE_MB: u64 = 16;
/// More than this are build output or packages that nobody has ignored.
const MAX_FILES: usize = 20_000;

/// `part` is relative to the root. With the diff come notices for the user. It blocks.
pub fn read(site: &Site, base: Option<&str>, part: &Path, masks: &Known) -> Result<(Patch, Vec<String>)> {
    let (root, git, scratch) = (&site.workspace.root, site.git()?, tempfile::tempdir()?);
    let from = starting_point(&git, base)?;
    let (index, objects) = (scratch.path().join("index"), scratch.path().join("objects"));
    copy_index(&git::git_dir(root).join("index"), &index)?;
    std::fs::create_dir_all(objects.join("info"))?;
    std::fs::write(objects.join("info/alternates"), git::common_dir(root).join("objects").as_os_str().as_bytes())?;
    let git = git.with_var("GIT_INDEX_FILE", &index).with_var("GIT_OBJECT_DIRECTORY", &objects);

    let changed = git.output(&["diff-files", "--name-only", "-z"])?;
    let untracked = git.output(&["ls-files", "--others", "--exclude-standard", "-z"])?;
    let mut paths = Vec::from_iter(git::paths_in(&changed).into_iter().filter(|path| !path.as_os_str().is_empty()));
    paths.extend(git::paths_in(&untracked).into_iter().filter(|path| path.starts_with(part) && path != ""));
    if paths.len() > MAX_FILES {
        let advice = "Add generated ones to .gitignore, or name a folder.";
        bail!(Code::Invalid.error(format!("Over {MAX_FILES} files are changed or untracked. {advice}")));
    }
    paths.sort();
    let (mut names, mut notices) = (Vec::new(), Vec::new());
    for path in paths {
        if root.join(&path).symlink_metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_MB << 20) {
            notices.push(format!("{} is left out: it is over {MAX_FILE_MB} MB.", path.display()));
        } else {
            names.extend([path.as_os_str().as_bytes(), b"\0"].concat());
        }
    }
    // A split index would be written beside the real one.
    let [update, write] = ["update-index", "write-tree"].map(|command| ["-c", "core.splitIndex=false", command]);
    git.stream(&[&update[..], &["--add", "--remove", "--replace", "-z", "--stdin"]].concat(), &names)?;
    let mut patch = Patch::read(&git, &[&from, &git.line(&write)?], masks)?;
    patch.files.retain(|file| Path::new(&file.path).starts_with(part));
    Ok((patch, notices))
}

/// Where the branch left `base`; else HEAD; else, before the first commit, the empty tree.
fn starting_point(git: &Git, base: Option<&str>) -> Result<String> {
    let commit = |name: &str| git.line(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
    let Some(base) = base else {
        return commit("HEAD").or_else(|_| git.line(&["hash-object", "-t", "tree", "--stdin"]));
    };
    let invalid = |message: String| Code::Invalid.error(message);
    let known = commit(base)
        .map_err(|_| invalid(format!("There is no branch, tag or commit `{base}` here. Fetch it, or name another.")))?;
    let advice = "If this is a shallow clone, run `git fetch --unshallow`.";
    let fork = git.line(&["merge-base", &known, "HEAD"]);
    Ok(fork.map_err(|_| invalid(format!("`{base}` and HEAD have no commit in common. {advice}")))?)
}

/// With its date, by which git knows which entries may have changed without their own dates showing it.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut real = match File::open(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        real => real?,
    };
    let mut copy = File::create(to)?;
    io::copy(real.by_ref(), &mut copy)?;
    copy.set_modified(real.metadata()?.modified()?)
}
