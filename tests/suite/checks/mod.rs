//! Verification and Fallow. These need npm, cargo, and the `fallow` in this repository's `node_modules`.

mod chat;
mod config;
mod fallow;
mod profiles;
mod stages;
mod status;
mod turns;

use crate::support::*;

const CONFIG: &str = ".pi-verify.json";

fn config_of(stages: Value) -> Value {
    json!({ "replaceDefaults": true, "profiles": [{ "id": "own", "stages": stages }] })
}

/// Commits and trusts the config, and leaves one file changed.
fn set_up(rig: &Rig, config: Value) {
    rig.write(CONFIG, config.to_string());
    rig.write(".gitignore", "*.ran\n");
    rig.commit_all();
    rig.write("a.txt", "good\n");
    rig.dev(&["trust"]);
}

fn rig_with(stages: Value) -> Rig {
    let rig = Rig::new();
    set_up(&rig, config_of(stages));
    rig
}

/// Its one stage passes while a.txt says "good".
pub fn rig_with_test() -> Rig {
    rig_with(json!([{ "id": "test", "run": "grep good a.txt || { echo FAIL a.txt:1 is wrong; exit 1; }" }]))
}

#[track_caller]
fn verify(rig: &Rig, args: &[&str]) -> Ran {
    rig.lens(&[&["--dev", "verify"], args].concat())
}

#[track_caller]
fn status(rig: &Rig) -> String {
    text(&verify(rig, &["--status"]).json()["status"]).to_owned()
}

/// As in `go.test passed`, with the folder before the status unless that is the root.
#[track_caller]
fn stages(ran: &Ran) -> Vec<String> {
    let line = |stage: &Value| ["id", "folder", "status"].map(|key| text(&stage[key])).join(" ").replace(" . ", " ");
    list(&ran.json()["stages"]).iter().map(line).collect()
}

fn write_program(rig: &Rig, path: impl AsRef<std::path::Path>, script: &str) -> std::path::PathBuf {
    // Written by a child, since a file that this process holds open during another test's fork cannot be run.
    let path = rig.repo.join(path);
    let source = rig.write(rig.root.join("program"), format!("#!/bin/sh\n{script}\n"));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    Spawned::new(rig.program("install", &["-m", "755"]).arg(source).arg(&path)).wait().ok();
    path
}
