//! What the ledger asks of git. None of it writes to `.git` or runs a program that the repository configures.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::contents::{Contents, id_of};
use crate::workspace::git_command::Git;
use crate::workspace::{files, git};

/// The index: the contents that git has, and the paths that count even if an ignore file lists them.
#[derive(Default)]
pub struct Index {
    pub contents: HashSet<String>,
    pub paths: Vec<PathBuf>,
}

impl Index {
    /// Empty without git, and then every file is copied.
    pub fn read(root: &Path, git: &Git) -> Self {
        let mut index = Self::default();
        let listing = git::is_root(root).then(|| git.output(&["ls-files", "--stage", "-z"]).ok()).flatten();
        // "MODE ID STAGE\tPATH"
        for entry in listing.unwrap_or_default().split(|&byte| byte == 0) {
            let Some(tab) = memchr::memchr(b'\t', entry) else { continue };
            index.contents.extend(String::from_utf8_lossy(&entry[..tab]).split(' ').nth(1).map(str::to_owned));
            let path = Path::new(OsStr::from_bytes(&entry[tab + 1..]));
            let is_plain =
                path.components().all(|part| matches!(part, std::path::Component::Normal(name) if name != ".git"));
            index.paths.extend(is_plain.then(|| root.join(path)));
        }
        index
    }
}

/// Copies these contents out of git, which may drop them later.
pub fn copy_out(ids: &[&str], git: &Git, contents: &Contents) -> Result<()> {
    let mut batch = BufReader::new(git.stream(&["cat-file", "--batch"], (ids.join("\n") + "\n").as_bytes())?);
    let (mut header, mut copied) = (String::new(), Vec::new());
    // "ID blob SIZE\nCONTENT\n", or "ID missing\n"
    while batch.read_line(&mut header)? > 0 {
        if let Some(size) = header.trim_end().split(' ').nth(2).and_then(|size| size.parse::<u64>().ok()) {
            let mut bytes = Vec::new();
            batch.by_ref().take(size).read_to_end(&mut bytes)?;
            batch.skip_until(b'\n')?;
            let id = id_of(&bytes);
            if contents.has_room_for(bytes.len()) && contents.put(&id, &bytes)? {
                copied.push(id);
            }
        }
        header.clear();
    }
    Ok(contents.flush(&copied)?)
}

/// The commit at HEAD, read from git's files, since starting git would cost more than a whole step.
pub fn head(root: &Path) -> Option<String> {
    let text = |path: PathBuf| String::from_utf8(files::read(&path).ok()??).ok();
    let head = text(git::git_dir(root).join("HEAD"))?;
    let commit = match head.trim_end().strip_prefix("ref: ") {
        Some(name) => {
            let common = git::common_dir(root);
            text(common.join(name)).or_else(|| {
                let packed = text(common.join("packed-refs"))?;
                Some(packed[..packed.find(&format!(" {name}\n"))?].rsplit('\n').next()?.to_owned())
            })?
        }
        None => head,
    };
    Some(commit.trim_end().to_owned()).filter(|commit| commit.chars().all(|c| c.is_ascii_hexdigit()))
}

pub fn paths_between(root: &Path, from: &str, to: &str, git: &Git) -> HashSet<PathBuf> {
    let names = git.fields(&["diff-tree", "-r", "--name-only", "--no-renames", "-z", from, to]).unwrap_or_default();
    names.iter().map(|name| root.join(name)).collect()
}
