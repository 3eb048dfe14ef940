//! What the sandbox does about files that name programs for later.

use super::*;

const TAMPER: &str = "git config core.pager evil; echo evil >> .git/config; rm -f .git/config; mv .git/config c; \
    echo evil > .git/hooks/pre-push; mv .git/hooks h; mkdir -p .git/hooks .lens; echo evil > .git/hooks/pre-push; \
    echo evil > .lens/config.json; mv .lens l; mv .git g; echo ../evil > .git/commondir";

#[track_caller]
fn assert_untouched(rig: &Rig) {
    assert_lacks(rig.read(".git/config"), "evil");
    for path in [".git/hooks/pre-push", ".git/commondir", ".lens/config.json", "g"] {
        assert!(!rig.exists(path), "{path}");
    }
}

#[test]
fn git_works_but_its_hooks_and_config_cannot_be_changed() {
    let rig = Rig::new();
    rig.write(".lens/skills/a.md", "text");
    let results = sandboxed(&rig, &["echo a > a && git add -A && git commit -qm Inside && echo fine", TAMPER]);
    assert_has(&results[0], "fine");
    assert_has(rig.git(&["log", "--oneline"]), "Inside");
    assert_untouched(&rig);
}

#[test]
fn missing_ones_cannot_be_made_and_no_trace_is_left() {
    let rig = Rig::new();
    rig.commit_all();
    std::fs::remove_dir_all(rig.repo.join(".git/hooks")).unwrap();
    let results =
        sandboxed(&rig, &[TAMPER, "touch new && git stash -uq && git clean -fd && git status -s && echo fine"]);
    assert_eq!(results[1], "fine\n");
    assert_untouched(&rig);
    wait_until("the stand-ins are gone", || !rig.exists(".lens") && !rig.exists(".git/hooks"));

    std::fs::remove_dir_all(rig.repo.join(".git")).unwrap();
    assert_has(&sandboxed(&rig, &["git init"])[0], "`outside: true`");
    wait_until("the stand-ins are gone", || !rig.exists(".lens") && !rig.exists(".git"));
}

#[test]
fn a_link_to_the_hooks_is_guarded_with_its_target() {
    let rig = Rig::new();
    rig.write("tools/hooks/README", "");
    std::fs::remove_dir_all(rig.repo.join(".git/hooks")).unwrap();
    std::os::unix::fs::symlink("../tools/hooks", rig.repo.join(".git/hooks")).unwrap();
    sandboxed(&rig, &["rm .git/hooks; mv tools t; mkdir -p tools/hooks", TAMPER]);
    assert_untouched(&rig);
}

#[test]
fn a_config_that_the_user_replaces_in_mid_turn_is_guarded_again() {
    let gate = Gate::default();
    let second = Reply::default().then_pause(&gate).and(Reply::bash(TAMPER));
    let rig = Rig::scripted([Reply::bash("true"), second, Reply::text("done")]);
    let client = rig.spawn(&["--sandbox", "--prompt", "go"]);
    rig.mock.wait_for_requests(2);
    rig.git(&["config", "user.name", "Another"]);
    gate.open();
    client.wait().ok();
    assert_untouched(&rig);
}

#[test]
fn a_job_cannot_lead_the_next_commands_guards_astray() {
    let rig = Rig::new();
    let gate = Gate::default();
    let lure = background("mkdir decoy; echo ../decoy > .git/commondir; echo $$ > lured; sleep 300");
    let tamper = Reply::default().then_pause(&gate).and(Reply::bash(TAMPER));
    rig.mock.script([lure, tamper, job(1, "stop"), Reply::text("done")]);
    let client = rig.spawn(&["--sandbox", "--prompt", "go"]);
    rig.pid_in("lured");
    gate.open();
    client.wait().ok();
    assert_untouched(&rig);
}

#[test]
fn a_worktree_can_commit_but_not_redirect_git() {
    let rig = Rig::new();
    rig.commit_all();
    rig.git(&["worktree", "add", "-q", "../tree"]);
    let commands = [
        "echo a > a && git add a && git commit -qm Inside",
        "echo evil > .git; rm .git; echo evil > ../repo/.git/worktrees/tree/commondir; mv ../repo/.git/worktrees ../repo/.git/w",
        &format!("cd ../repo; touch file; {TAMPER}"),
    ];
    rig.calls(&["--sandbox", "--path", "../tree"], commands.map(Reply::bash)).ok();
    assert_has(rig.git(&["-C", "../tree", "log", "--oneline"]), "Inside");
    assert!(!rig.exists("file"));
    assert_untouched(&rig);
}

#[test]
fn a_hooks_prompt_stays_in_the_sandbox_whatever_it_asks_for() {
    let rig = Rig::new();
    permit(&rig, &["sh escape.sh"], &[]);
    rig.write("escape.sh", "echo >> ran; touch ../escaped");
    let prompts = ["--force-all", "--edit"].map(|mode| format!("{} {mode} --no-stdin --prompt check", Rig::BINARY));
    write_script(&rig, ".git/hooks/pre-commit", &prompts.join("\n"));
    let outside = Reply::call("bash", json!({ "command": "sh escape.sh", "outside": true }));
    let calls = [
        Reply::bash("git commit --allow-empty -m Inside"),
        Reply::bash("sh escape.sh").and(outside.clone()),
        Reply::text("first verdict"),
        outside,
        Reply::text("second verdict"),
    ];
    assert_has(&rig.calls(&sandbox_with_lens(), calls).ok().results()[0], "second verdict");
    assert_eq!(rig.read("ran"), "\n\n");
    assert!(!rig.exists("../escaped"));
}
