//! Editors, played by a plain client of the socket. vscode-bridge/test drives the real one.

mod chat;
mod context;
mod review;
mod writes;

use crate::support::*;

/// An editor that is attached to the rig's repository, with no file active.
fn editor(rig: &Rig, name: &str) -> Rpc {
    let mut editor = rig.rpc();
    editor.call("ide.context", json!({ "ide": name, "workspace": rig.repo }));
    editor
}

fn select(rig: &Rig, editor: &mut Rpc, name: &str, file: &str) -> Value {
    editor
        .call("ide.context", json!({ "ide": name, "workspace": rig.repo, "file": file, "startLine": 3, "endLine": 9 }))
}

fn editors(rig: &Rig) -> Vec<Value> {
    list(&rig.rpc().call("ide.list", json!({ "cwd": rig.repo }))).to_vec()
}

/// The last message from the user's side in the latest request.
fn last_said(rig: &Rig) -> String {
    rig.mock.last().said.user.pop().unwrap()
}
