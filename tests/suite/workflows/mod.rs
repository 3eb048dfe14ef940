//! `commit`, `timeline` and `run`.

mod commit;
mod commit_session;
mod commit_terminal;
mod history;
mod run;
mod run_programs;
mod timeline;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::*;

fn script(rig: &Rig, path: impl AsRef<Path>, body: &str) -> PathBuf {
    let path = rig.write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// A repository with `a.txt` committed, and a change to it staged.
fn with_a_staged_change(replies: impl IntoIterator<Item = Reply>) -> Rig {
    let rig = Rig::scripted(replies);
    rig.write("a.txt", "old\n");
    rig.commit_all();
    rig.write("a.txt", "new\n");
    rig.git(&["add", "a.txt"]);
    rig
}

/// HEAD, the index and the files.
fn state(rig: &Rig) -> String {
    [&["rev-parse", "HEAD"][..], &["ls-files", "--stage"], &["status", "--porcelain"], &["diff"]]
        .map(|it| rig.git(it))
        .concat()
}

fn last_message(rig: &Rig) -> String {
    rig.git(&["log", "-1", "--format=%B"]).trim_end().to_owned()
}

/// All that the model was last sent by the user.
fn asked(rig: &Rig) -> String {
    rig.mock.last().said.user.join("\n")
}
