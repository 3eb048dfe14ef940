//! The user's own git, with its hooks, filters, signing and credentials.

use std::ffi::OsStr;
use std::io::{Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use lens_protocol::GIT_LOCATION_VARIABLES;
use rustix::process::{Pid, Signal};
use tokio::signal::unix::{SignalKind, signal};

use crate::App;
use crate::signals::Signals;
use crate::workflow::Stopped;

const NO_GIT: &str = "Cannot run git. Install it, or put it on PATH";
const MAX_QUOTED_BYTES: usize = 8000;
/// What git leaves in its folder while something is under way, and the command that it belongs to.
const UNDER_WAY: &[(&str, &str)] =
    &[("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

#[derive(Clone)]
pub struct Repository {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub index: PathBuf,
    /// Where commands run, and so what their paths start from.
    pub cwd: PathBuf,
    /// Under `--dev`, what a failed hook said belongs in the error.
    quotes_failures: bool,
}

impl Repository {
    pub fn around(app: &App) -> Result<Self> {
        let mut command = git_in(&app.cwd);
        let found = command.args(["rev-parse", "--show-toplevel", "--absolute-git-dir"]).env("LC_ALL", "C");
        let found = match output(found, b"") {
            Err(error) if error.to_string().contains("not a git repository") => {
                bail!("{} is not in a git repository. Go to one, or make one with `git init`.", app.cwd.display())
            }
            found => found?,
        };
        let mut places = found.split(|byte| *byte == b'\n').map(path_of);
        let (root, git_dir) = places.next().zip(places.next()).context("Git did not say where the repository is.")?;
        // In a hook of this repository, that is what is about to be committed.
        let named = std::env::var_os("GIT_INDEX_FILE").and_then(|index| Path::new(&index).canonicalize().ok());
        let index = named.filter(|index| index.parent() == Some(&git_dir)).unwrap_or_else(|| git_dir.join("index"));
        Ok(Self { cwd: root.clone(), root, git_dir, index, quotes_failures: app.output.json })
    }

    pub fn at(&self, cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..self.clone() }
    }

    /// The same repository, with a copy of the index at `path`.
    pub fn with_index_copy(&self, path: PathBuf) -> Result<Self> {
        if let Ok(metadata) = self.index.metadata() {
            std::fs::copy(&self.index, &path).context("Cannot copy git's index")?;
            // Git trusts a file's times only if they are older than the index.
            std::fs::File::options().write(true).open(&path)?.set_modified(metadata.modified()?)?;
        }
        Ok(Self { index: path, ..self.clone() })
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = git_in(&self.cwd);
        if self.index != self.git_dir.join("index") {
            command.env("GIT_INDEX_FILE", &self.index);
        }
        command.args(args);
        command
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        output(&mut self.command(args), input)
    }

    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.feed(args, b"")?).trim_end().to_owned())
    }

    /// HEAD's commit and its tree. Before the first commit, both are the empty tree.
    pub fn head(&self) -> Result<(String, String)> {
        let found = self.line(&["rev-parse", "HEAD", "HEAD^{tree}", "--"]).unwrap_or_default();
        match found.lines().collect::<Vec<_>>()[..] {
            [commit, tree, ..] => Ok((commit.to_owned(), tree.to_owned())),
            _ => self.line(&["hash-object", "-t", "tree", "--stdin"]).map(|empty| (empty.clone(), empty)),
        }
    }

    pub fn is_nothing_staged(&self) -> bool {
        self.line(&["diff", "--cached", "--quiet"]).is_ok()
    }

    pub fn ensure_nothing_under_way(&self) -> Result<()> {
        match UNDER_WAY.iter().find(|(file, _)| self.git_dir.join(file).exists()) {
            Some((_, what)) => {
                bail!("A {what} is in progress. End it with `git {what} --continue` or `--abort` first.")
            }
            None => Ok(()),
        }
    }

    /// Runs a command that may show a hook's output or ask for a passphrase, and fails with `failure`. A signal
    /// is passed on, so that git can clear up after itself.
    pub async fn attend(&self, args: &[&str], failure: &str) -> Result<()> {
        let (mut signals, mut changed) = (Signals::new()?, signal(SignalKind::child())?);
        let (mut command, mut said) = (self.command(args), self.quotes_failures.then(tempfile::tempfile).transpose()?);
        command.stdout(std::io::stderr());
        if let Some(file) = &said {
            command.stdout(file.try_clone()?).stderr(file.try_clone()?);
        }
        let mut git = command.spawn().context(NO_GIT)?;
        while git.try_wait()?.is_none() {
            tokio::select! {
                biased;
                () = signals.next() => {
                    rustix::process::kill_process(Pid::from_child(&git), Signal::TERM).ok();
                    git.wait()?;
                    bail!(Stopped::cancelled());
                }
                _ = changed.recv() => {}
            }
        }
        let mut bytes = Vec::new();
        said.as_mut().map(|file| file.rewind().and_then(|()| file.read_to_end(&mut bytes))).transpose()?;
        std::io::stderr().write_all(&bytes).ok();
        let quoted = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(MAX_QUOTED_BYTES)..]);
        ensure!(git.wait()?.success(), "{}", format!("{failure}\n{quoted}").trim_end());
        Ok(())
    }
}

fn git_in(folder: &Path) -> Command {
    let mut command = Command::new("git");
    for name in GIT_LOCATION_VARIABLES {
        command.env_remove(name);
    }
    command.current_dir(folder);
    command
}

pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let mut stdin = Stdio::null();
    if !input.is_empty() {
        let mut file = tempfile::tempfile()?;
        file.write_all(input).and_then(|()| file.rewind())?;
        stdin = file.into();
    }
    let ended = command.stdin(stdin).output().context(NO_GIT)?;
    let complaint = String::from_utf8_lossy(&ended.stderr);
    ensure!(ended.status.success(), "Git says: {}", complaint.trim().trim_start_matches("fatal: "));
    Ok(ended.stdout)
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The fields of a command that was given `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// Paths as `-z --stdin` takes them.
pub fn listing<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]).flatten().copied().collect()
}

pub fn short(hash: &str) -> &str {
    hash.get(..8).unwrap_or(hash)
}
