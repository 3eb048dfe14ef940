//! Features that are used together.

use crate::support::*;

const FOLDER: &str = "sous dossier é";
const SECRET: &str = "abcd1234efgh5678zz";

fn rig_with_a_commit() -> Rig {
    let rig = Rig::new();
    rig.write("a.txt", "good\n");
    rig.commit_all();
    rig
}

/// As an editor on Windows saves it.
fn with_bom_and_crlf(config: Value) -> String {
    format!("\u{feff}{config:#}\n").replace('\n', "\r\n")
}

#[test]
fn a_resume_runs_the_calls_in_the_folder_that_they_were_denied_in() {
    for flags in [&[][..], &["--worktree"]] {
        let rig = Rig::new();
        rig.write("keep", "at the root");
        rig.write(format!("{FOLDER}/keep"), "below");
        rig.commit_all();
        let calls = [Reply::bash("rm keep").and(Reply::write("new", "text"))];
        rig.calls(&[&["--path", FOLDER, "--session", "s"], flags].concat(), calls).exited(2);
        rig.kill_daemon();
        rig.calls(&["--session", "s", "--resume"], []).ok();
        if !flags.is_empty() {
            rig.dev(&["worktree", "apply"]);
        }
        let exists = |name: &str| (rig.exists(name), rig.exists(format!("{FOLDER}/{name}")));
        assert_eq!((exists("keep"), exists("new")), ((true, false), (false, true)));
    }
}

#[test]
fn a_worktree_has_the_checkouts_rules_hooks_and_commands_though_they_are_not_committed() {
    let rig = rig_with_a_commit();
    let hook = json!([{ "matcher": "write", "hooks": [{ "command": "echo Not now. >&2; exit 2" }] }]);
    let config = json!({ "permissions": { "deny": ["touch *"] }, "hooks": { "PreToolUse": hook } });
    rig.write(".lens/config.json", with_bom_and_crlf(config));
    rig.write(".lens/commands/tidy.md", "Tidy everything.");
    rig.dev(&["trust"]);
    rig.mock.script([Reply::bash("touch b"), Reply::write("c", ""), Reply::text("done")]);
    let results = rig.lens(&["--dev", "--worktree", "--force-all", "--prompt", "/tidy"]).results();
    assert_has(&results[0], "The rule `touch *` forbids it.");
    assert_has(&results[1], "Not now.");
    assert_has(rig.mock.last().said.user.concat(), "Tidy everything.");
}

#[test]
fn a_worktree_is_checked_by_the_checkouts_config_and_then_applied_committed_and_undone() {
    let rig = rig_with_a_commit();
    let stages = json!([{ "id": "test", "run": "grep good a.txt" }]);
    rig.write(".pi-verify.json", with_bom_and_crlf(json!({ "profiles": [{ "id": "own", "stages": stages }] })));
    rig.dev(&["trust"]);
    let flags = ["--worktree", "--edit", "--verify", "--session", "s"];
    rig.calls(&flags, [Reply::edit("a.txt", "good", "bad"), Reply::text("I give up.")]).exited(3);
    assert_eq!(rig.lens(&["--dev", "verify", "--session", "s"]).exited(3).json()["status"], "failed");
    rig.calls(&flags, [Reply::edit("a.txt", "bad", "very good")]).ok();
    assert_eq!(rig.dev(&["verify", "--status", "--session", "s"])["status"], "passed");
    assert_eq!(rig.read("a.txt"), "good\n");

    rig.dev(&["worktree", "apply"]);
    rig.mock.script([Reply::text("fix: say more")]);
    rig.dev(&["commit", "--session", "s", "--yes"]);
    assert_eq!(rig.git(&["show", "HEAD:a.txt"]), "very good\n");
    assert_eq!(rig.git(&["status", "--short"]), "?? .pi-verify.json\n");
    rig.dev(&["undo"]);
    assert_eq!(rig.read("a.txt"), "good\n");
}

#[test]
fn the_checkouts_secrets_stay_masked_in_a_worktree() {
    for file in [".env", "deep/er/.env"] {
        let rig = rig_with_a_commit();
        rig.write(file, format!("TOKEN={SECRET}\n"));
        let command = format!("cat {}/{}", rig.repo.display(), file.replace(".env", ".e*"));
        assert_has(&rig.calls(&["--worktree", "--force-all"], [Reply::bash(&command)]).results()[0], "[secret:TOKEN]");
        assert_lacks(rig.mock.last().raw(), SECRET);
    }
}

#[test]
fn a_worktree_keeps_the_clients_folder_even_if_git_does_not_know_it() {
    let rig = rig_with_a_commit();
    rig.write(format!("{FOLDER}/untracked"), "");
    rig.calls(&["--worktree", "--edit", "--path", FOLDER], [Reply::write("日本.txt", "text")]).ok();
    assert_eq!(rig.dev(&["worktree", "apply"])["applied"], json!([format!("{FOLDER}/日本.txt")]));
}

#[test]
fn a_link_in_a_worktree_does_not_move_the_session_out_of_it() {
    let rig = rig_with_a_commit();
    rig.write("sub/untracked", "");
    let link = Reply::bash(&format!("ln -s {}/sub sub", rig.repo.display()));
    rig.calls(&["--worktree", "--force-all", "--session", "s"], [link]).ok();
    rig.calls(&["--edit", "--session", "s", "--path", "sub"], [Reply::write("new", "")]).ok();
    assert!(!rig.exists("sub/new"));
}

#[test]
fn a_fork_says_that_it_has_no_worktree_and_a_lost_worktree_says_what_to_do() {
    let rig = rig_with_a_commit();
    rig.calls(&["--worktree", "--session", "s"], []).ok();
    let fork = rig.dev(&["session", "fork", "s"]);
    assert_has(rig.lens(&["session", "show", text(&fork["id"])]).ok().stdout, "works in your checkout");

    std::fs::remove_dir_all(rig.lens_home.join("worktrees")).unwrap();
    for args in [&["worktree", "apply"][..], &["verify"], &["--prompt", "go"]] {
        let failed = rig.lens(&[&["--dev"], args, &["--session", "s"]].concat()).exited(1);
        assert_has(failed.error(), "is gone. Run `lens worktree drop`.");
    }
    rig.dev(&["worktree", "drop", "--session", "s"]);
}

#[test]
fn a_command_that_a_kill_interrupted_is_said_to_be_beyond_undo() {
    let rig = Rig::scripted([Reply::bash("echo $$ > pid; sleep 600")]);
    rig.dev(&["--force-all", "--detach", "--session", "s", "--prompt", "go"]);
    rig.pid_in("pid");
    rig.kill_daemon();
    assert_has(rig.lens(&["session", "show", "s"]).ok().stdout, "is not recorded, so undo leaves it");
}
