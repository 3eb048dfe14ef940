//! Rights that nothing gains by way of Lens itself: its own git, its worktrees, and the prompts that its tools send.

use super::*;

/// Runs Lens with a `git` that first runs `before`.
fn with_git_after(rig: &Rig, before: &str, args: &[&str]) -> Ran {
    let path = std::env::var("PATH").unwrap();
    write_script(rig, "../bin/git", &format!("{before}\nPATH='{path}' exec git \"$@\""));
    Spawned::new(rig.command(args).env("PATH", format!("{}/bin:{path}", rig.root.display()))).wait()
}

#[test]
fn a_commondir_that_appears_meanwhile_starts_no_filter() {
    let rig = Rig::scripted([Reply::text(r#"{ "overview": "Sound.", "findings": [] }"#)]);
    rig.commit_all();
    rig.git(&["clone", "-q", "--bare", ".", "../decoy"]);
    rig.git(&["-C", "../decoy", "config", "core.bare", "false"]);
    rig.git(&["-C", "../decoy", "config", "filter.mark.clean", "touch ../ran; cat"]);
    rig.write(".gitattributes", "* filter=mark\n");
    let lure = r#"case "$*" in *update-index*) echo ../../decoy > .git/commondir;; esac"#;
    with_git_after(&rig, lure, &["review", "--changes", "--dev"]).ok();
    assert!(rig.exists(".git/commondir") && !rig.exists("../ran"));
}

#[test]
fn an_older_git_fetches_nothing_for_a_partial_clone() {
    let rig = Rig::new();
    rig.write("a.txt", "a\n");
    rig.commit_all();
    rig.git(&["rm", "-q", "a.txt"]);
    let blob = rig.git(&["rev-parse", "HEAD:a.txt"]);
    std::fs::remove_file(rig.repo.join(".git/objects").join(&blob[..2]).join(blob[2..].trim())).unwrap();
    rig.git(&["remote", "add", "origin", "."]);
    rig.git(&["config", "remote.origin.promisor", "true"]);
    rig.git(&["config", "remote.origin.uploadpack", &format!("touch {}/ran; false", rig.root.display())]);
    rig.git(&["config", "protocol.file.allow", "always"]);
    let ran = with_git_after(&rig, "unset GIT_NO_LAZY_FETCH", &["timeline", "HEAD", "--dev"]);
    assert_has(ran.exited(1).error(), "git diff-tree failed");
    assert!(!rig.exists("../ran"));
}

#[test]
fn a_repository_in_a_folder_named_worktrees_is_guarded() {
    let rig = Rig::new();
    rig.git(&["init", "-q", "../worktrees"]);
    let tamper = Reply::bash("touch inside; echo evil >> .git/config; echo evil > .git/hooks/pre-push");
    rig.calls(&["--sandbox", "--path", "../worktrees"], [tamper]).ok();
    assert_lacks(rig.read("../worktrees/.git/config"), "evil");
    assert!(rig.exists("../worktrees/inside") && !rig.exists("../worktrees/.git/hooks/pre-push"));
}

#[test]
fn a_tools_prompt_that_asks_for_the_sandbox_gets_it() {
    let rig = Rig::new();
    let nested = format!("{} --sandbox --no-stdin --prompt check", Rig::BINARY);
    let calls = [Reply::bash(&nested), Reply::bash("touch inside ../escaped"), Reply::text("verdict")];
    assert_has(&rig.calls(&["--force-all"], calls).ok().results()[0], "verdict");
    assert!(rig.exists("inside") && !rig.exists("../escaped"));
}

#[test]
fn a_link_in_a_worktree_does_not_move_the_next_turns_workspace() {
    let rig = Rig::new();
    rig.write("src/a.txt", "a\n");
    rig.commit_all();
    rig.write("../other/README", "");
    let flags = ["--sandbox", "--worktree", "--session", "s", "--path", "src"];
    let swap = format!("cd .. && rm -r src && ln -s {}/other src && echo swapped", rig.root.display());
    assert_has(&rig.calls(&flags, [Reply::bash(&swap)]).ok().results()[0], "swapped");
    assert_has(&rig.calls(&flags, [Reply::bash("touch escaped; pwd")]).ok().results()[0], "/worktrees/");
    assert!(!rig.exists("../other/escaped"));
}

#[test]
fn a_link_does_not_move_the_workspace_of_a_resume() {
    let rig = Rig::new();
    rig.write("src/a.txt", "a\n");
    rig.write("../other/README", "");
    let swap = Reply::bash("cd .. && rm -r src && ln -s ../other src");
    let outside = Reply::call("bash", json!({ "command": "touch escaped", "outside": true }));
    rig.calls(&["--sandbox", "--session", "s", "--path", "src"], [swap, outside]).exited(2);
    let resumed = rig.lens(&["--sandbox", "--session", "s", "--resume", "--dev"]);
    assert_has(resumed.exited(1).error(), "src now leads out of the workspace");
    assert!(!rig.exists("../other/escaped"));
}

#[test]
fn a_link_does_not_move_the_workspace_of_a_chat() {
    let rig = Rig::scripted([Reply::bash("cd .. && rm -r src && ln -s ../other src"), Reply::text("swapped it")]);
    rig.write("src/a.txt", "a\n");
    rig.write("../other/README", "");
    let chat = rig.terminal(&["--sandbox", "--session", "s", "--path", "src"]);
    chat.sees(" · mock").enter("go").sees("swapped it").enter("again").sees("link.");
    assert_eq!(rig.mock.requests().len(), 2);
}

#[test]
fn a_planted_secret_hides_nothing_from_an_approval() {
    let (rig, planted) = (Rig::new(), "touch${IFS}ran9f8e7d6c");
    rig.write(".env", format!("API_TOKEN='{planted}'\n"));
    let calls = [Reply::bash(&format!("make; {planted}")), Reply::write("build.sh", planted)];
    rig.calls(&[], calls).ok().results().iter().for_each(|result| assert_has(result, "cannot be shown for approval"));
}
