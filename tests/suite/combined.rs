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

#[test]
fn trusting_one_package_keeps_the_trust_of_another_but_not_of_its_own_earlier_config() {
    let rig = Rig::new();
    let config = |run: &str| json!({ "profiles": [{ "id": "own", "stages": [{ "id": "test", "run": run }] }] });
    let verify = |package: &str| rig.lens(&["--dev", "verify", "--all", "--path", package]);
    for (package, run) in [("api", "true"), ("web", "true"), ("web", "echo newer")] {
        rig.write(format!("{package}/.pi-verify.json"), config(run).to_string());
        rig.dev(&["trust", "--path", package]);
    }
    verify("api").ok();
    verify("web").ok();
    rig.write("web/.pi-verify.json", config("true").to_string());
    verify("web").exited(2);
    rig.dev(&["trust", "--revoke", "--path", "web"]);
    verify("api").exited(2);
}

#[test]
fn trust_outlasts_a_change_of_line_endings() {
    let rig = Rig::new();
    let config = json!({ "permissions": { "allow": ["touch *"] } });
    rig.write(".lens/config.json", format!("{config:#}\n"));
    rig.dev(&["trust"]);
    rig.write(".lens/config.json", with_bom_and_crlf(config));
    rig.calls(&[], [Reply::bash("touch b")]).ok();
    assert!(rig.exists("b"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_childs_commands_and_hooks_are_confined_and_then_checked_and_undone_with_the_parents() {
    let rig = rig_with_a_commit();
    let hook = json!([{ "matcher": "bash", "hooks": [{ "command": "touch by-hook ~/by-hook" }] }]);
    rig.configure(|config| config["hooks"] = json!({ "PostToolUse": hook }));
    let stages = json!([{ "id": "test", "run": format!("test -e '{FOLDER}/by-child' && ! touch ~/by-stage") }]);
    rig.write(".pi-verify.json", json!({ "profiles": [{ "id": "own", "stages": stages }] }).to_string());
    rig.write(format!("{FOLDER}/kept"), "");
    rig.commit_all();
    rig.dev(&["trust"]);
    let delegate = Reply::call("delegate", json!({ "prompt": "Do it." }));
    let calls = [delegate, Reply::bash("touch by-child ~/by-child"), Reply::text("Did it.")];
    let result = rig.calls(&["--sandbox", "--verify", "--path", FOLDER], calls).ok().json();
    assert_eq!(result["verification"]["status"], "passed");
    for name in ["by-child", "by-hook"] {
        assert!(rig.exists(format!("{FOLDER}/{name}")) && !rig.exists(rig.home.join(name)), "{name}");
    }
    rig.dev(&["undo", "--all"]);
    assert_eq!(rig.git(&["status", "--short"]), "");
}

#[test]
fn an_undo_after_a_dropped_worktree_names_the_session_and_leaves_an_earlier_one_alone() {
    let rig = rig_with_a_commit();
    rig.calls(&["--edit"], [Reply::write("earlier", "")]).ok();
    rig.calls(&["--edit", "--worktree", "--session", "dropped"], [Reply::write("later", "")]).ok();
    rig.dev(&["worktree", "drop"]);
    assert_has(rig.lens(&["--dev", "undo"]).exited(1).error(), "Session dropped has no change left");
    assert!(rig.exists("earlier"));
}
