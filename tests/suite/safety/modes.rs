use std::os::unix::fs::symlink;

use super::Fate::{Asks, Refused, Runs};
use super::*;

/// `row` has a call's fate in plan, ask, auto, edit, sandbox and force-all.
#[track_caller]
fn check(row: [Fate; 6], calls: impl Fn(&str) -> Vec<Reply>) {
    let rig = Rig::new();
    for file in ["a.txt", ".env", "../outside/b.txt", "../home/.ssh/config"] {
        rig.write(file, "text\n");
    }
    symlink("../outside", rig.repo.join("exit")).unwrap();
    symlink("../outside/new.txt", rig.repo.join("dangling")).unwrap();
    symlink(".env", rig.repo.join("innocent")).unwrap();
    for (mode, expected) in ["plan", "ask", "auto", "edit", "sandbox", "force-all"].into_iter().zip(row) {
        let calls = calls(mode);
        assert_eq!(fates(&rig, mode, calls.clone()), vec![expected; calls.len()], "in {mode} mode");
    }
}

#[test]
fn reading_the_workspace_never_asks() {
    check([Runs; 6], |_| {
        vec![Reply::read("a.txt"), Reply::call("ls", json!({})), Reply::call("grep", json!({ "pattern": "text" }))]
    });
}

#[test]
fn commands_that_only_read_ask_in_ask_mode_alone() {
    check([Runs, Asks, Runs, Runs, Runs, Runs], |_| ["cat a.txt | wc -l", "git status"].map(Reply::bash).into());
}

#[test]
fn remembering_needs_auto() {
    check([Refused, Asks, Runs, Runs, Runs, Runs], |mode| vec![Reply::call("remember", json!({ "content": mode }))]);
}

#[test]
fn writing_needs_edit() {
    check([Refused, Asks, Asks, Runs, Runs, Runs], |mode| {
        vec![Reply::write(&format!("{mode}.txt"), "new"), Reply::bash("echo new > redirected.txt")]
    });
}

#[test]
fn other_commands_need_the_sandbox() {
    check([Refused, Asks, Asks, Asks, Runs, Runs], |_| vec![Reply::bash("touch made")]);
}

const ONLY_FORCED: [Fate; 6] = [Refused, Asks, Asks, Asks, Asks, Runs];

#[test]
fn paths_outside_ask_even_through_links() {
    check(ONLY_FORCED, |_| {
        let reads = ["../outside/b.txt", "exit/b.txt", "~/.lens/config.json"].map(Reply::read);
        let writes = ["../outside/c.txt", "exit/d.txt", "dangling"].map(|path| Reply::write(path, "new"));
        [&reads[..], &writes, &[Reply::call("ls", json!({ "path": "exit" }))]].concat()
    });
}

#[test]
fn files_of_secrets_ask() {
    check(ONLY_FORCED, |_| {
        let reads = [".env", "innocent", "~/.ssh/config"].map(Reply::read);
        let grep = Reply::call("grep", json!({ "pattern": "text", "path": ".env" }));
        [&reads[..], &[grep, Reply::bash("cat .env"), Reply::write("new.pem", "new")]].concat()
    });
}

#[test]
fn writes_into_gits_and_lenss_folders_ask() {
    check(ONLY_FORCED, |_| [".git/hooks/pre-push", ".lens/notes"].map(|path| Reply::write(path, "new")).into());
}

#[test]
fn an_added_folder_counts_as_workspace() {
    let rig = Rig::new();
    rig.write("../lib/a.txt", "text\n");
    let calls = [
        Reply::read("../lib/a.txt"),
        Reply::write("../lib/b.txt", "new"),
        Reply::bash("touch ../lib/c.txt"),
        Reply::write("../other/d.txt", "new"),
    ];
    let report = rig.calls(&["--sandbox", "--add-dir", "../lib"], calls).exited(2).json();
    assert_eq!(list(&report["permissionRequired"]).len(), 1);
    assert!(rig.exists("../lib/b.txt") && rig.exists("../lib/c.txt") && !rig.exists("../other"));
    assert_has(rig.prompt(&["--add-dir", "../missing"]).exited(1).error(), "missing");
}
