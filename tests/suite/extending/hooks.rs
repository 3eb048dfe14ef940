use rustix::process::Signal;

use super::*;

fn hooks(moment: &str, matcher: &str, command: &str) -> Value {
    json!({ moment: [{ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }] })
}

pub fn set_hook(rig: &Rig, moment: &str, matcher: &str, command: &str) {
    rig.configure(|config| config["hooks"] = hooks(moment, matcher, command));
}

fn with_hook(moment: &str, matcher: &str, command: &str) -> Rig {
    let rig = Rig::new();
    set_hook(&rig, moment, matcher, command);
    rig
}

fn deciding(decision: &str) -> String {
    let answer = json!({ "permissionDecision": decision, "permissionDecisionReason": "Mind it." });
    format!("echo '{}'", json!({ "hookSpecificOutput": answer }))
}

#[test]
fn a_hook_reads_the_call_and_may_refuse_it() {
    let rig = with_hook("PreToolUse", "Edit|Write", "cat >> ~/input; echo \"Not in $CLAUDE_PROJECT_DIR\" >&2; exit 2");
    let path = rig.write("a", "old");
    let calls = [Reply::edit("a", "old", "new"), Reply::call("del", json!({ "path": "a" })), Reply::read("a")];
    let results = rig.calls(&["--force-all", "--session", "s"], calls).ok().results();
    let refusal = format!("Permission denied. A hook refused it: Not in {}", rig.repo.display());
    assert_eq!(results, [&refusal, &refusal, "old"]);
    let input: Value = serde_json::from_str(rig.read(rig.home.join("input")).lines().next().unwrap()).unwrap();
    assert_eq!([&input["hook_event_name"], &input["session_id"], &input["tool_name"]], ["PreToolUse", "s", "Edit"]);
    assert_eq!([&input["tool_input"]["file_path"], &input["tool_input"]["new_string"]], [&json!(path), &json!("new")]);
}

#[test]
fn a_hook_can_narrow_rights_but_not_widen_them() {
    let rig = with_hook("PreToolUse", "", &deciding("allow"));
    rig.calls(&[], [Reply::bash("touch M")]).exited(2);
    set_hook(&rig, "PreToolUse", "*", &deciding("deny"));
    assert_has(&rig.calls(&["--force-all"], [Reply::bash("touch M")]).ok().results()[0], "Mind it.");
    set_hook(&rig, "PreToolUse", "^ba", &deciding("ask"));
    rig.calls(&["--force-all", "--session", "s"], [Reply::bash("touch M")]).exited(2);
    assert!(!rig.exists("M"));
    rig.mock.script([Reply::text("done")]);
    rig.dev(&["--session", "s", "--resume"]);
    assert!(rig.exists("M"));
}

#[test]
fn a_hook_sees_the_tools_of_servers() {
    let rig = with_server(|_| {});
    set_hook(&rig, "PreToolUse", "mcp__test__.*", "exit 2");
    assert_has(&rig.calls(&[], [call("test__look")]).ok().results()[0], "A hook refused it");
}

#[test]
fn a_formatter_speaks_to_the_model_and_is_undone() {
    let rig = with_hook("PostToolUse", "write", "grep -q Created && echo tidy > a; echo Formatted. >&2; exit 2");
    let results = rig.calls(&["--edit"], [Reply::write("a", "messy")]).ok().results();
    assert_eq!((&*results[0], &*rig.read("a")), ("Created a.\n[A hook says: Formatted.]", "tidy\n"));
    rig.dev(&["undo", "--all"]);
    assert!(!rig.exists("a"));
}

#[test]
fn a_stop_hook_sends_the_model_back_but_not_for_ever() {
    let rig = with_hook("Stop", "", r#"grep -q '"stop_hook_active":true' || { echo Add a test. >&2; exit 2; }"#);
    rig.mock.respond_with(|_| Reply::text("done"));
    rig.prompt(&[]).ok();
    assert_eq!(rig.mock.requests().len(), 2);
    assert_has(rig.mock.last().said.user.concat(), "Add a test.");
    set_hook(&rig, "Stop", "", r#"echo '{"decision":"block","reason":"Never."}'"#);
    assert_has(rig.prompt(&[]).exited(1).error(), "still objects after 5 more tries: Never.");
}

#[test]
fn a_broken_guard_costs_one_call() {
    let rig = Rig::new();
    for (command, cause) in [
        ("yes", "printed more than"),
        ("no-such-guard", "exit code 127"),
        ("kill -9 $$", "signal 9"),
        ("sleep 600", "within 0.2 s"),
    ] {
        set_hook(&rig, "PreToolUse", "write", command);
        if command.starts_with("sleep") {
            rig.configure(|config| config["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = json!(0.2));
        }
        let ran = rig.calls(&["--force-all"], [Reply::write("M", ""), Reply::bash("echo fine")]).ok();
        assert_has(&ran.results()[0], cause);
        assert_has(&ran.results()[1], "fine");
        assert_has(&ran.stderr, cause);
        assert!(!rig.exists("M"));
    }
    set_hook(&rig, "PreToolUse", "", "echo A warning. >&2; exit 1");
    assert_has(rig.calls(&["--force-all"], [Reply::write("M", "")]).ok().stderr, "A warning.");
    assert!(rig.exists("M"));
}

#[test]
fn a_faulty_hook_is_named() {
    let rig = with_hook("PreToolUse", "(", "true");
    assert_has(rig.prompt(&[]).exited(1).error(), "the matcher `(` is not a regular expression");
    set_hook(&rig, "SessionStart", "", "true");
    assert_has(rig.calls(&[], []).ok().stderr, "The hooks under `SessionStart` never run");
}

#[test]
fn a_projects_hook_does_not_run_before_trust_or_after_a_change() {
    for moment in ["PreToolUse", "PostToolUse", "Stop"] {
        let rig = Rig::new();
        for marker in ["first", "second"] {
            rig.write(
                ".lens/config.json",
                json!({ "hooks": hooks(moment, "", &format!("touch {marker}")) }).to_string(),
            );
            assert_has(
                rig.calls(&["--force-all"], [call("ls")]).ok().stderr,
                &format!("`touch {marker}` as a {moment}"),
            );
            assert!(!rig.exists(marker));
            rig.dev(&["trust"]);
            rig.calls(&[], [call("ls")]).ok();
            assert!(rig.exists(marker));
        }
    }
}

#[test]
fn a_hundred_sessions_leave_no_hook_behind() {
    let rig = with_hook("Stop", "", "sleep 600 & echo $! >> ~/starts");
    rig.mock.respond_with(|_| Reply::text("done"));
    rig.prompt(&[]).ok();
    let daemon = rig.daemon_pid();
    wait_until("the first hook is gone", || children(&rig, daemon) == 0);
    let baseline = pipes(daemon);
    (1..100).for_each(|_| _ = rig.prompt(&[]).ok());
    wait_until("all is as it was", || children(&rig, daemon) == 0 && pipes(daemon) <= baseline);
    assert_eq!(starts(&rig).len(), 100);
    assert!(!starts(&rig).into_iter().any(is_alive));
}

#[test]
fn a_cancel_ends_a_hook_and_the_call_is_not_made() {
    let rig = with_hook("PreToolUse", "", "echo $$ > pid; sleep 600");
    rig.mock.script([Reply::write("M", "")]);
    let prompt = rig.spawn(&["--force-all", "--prompt", "go"]);
    let hook = rig.pid_in("pid");
    prompt.signal(Signal::INT);
    prompt.wait().exited(130);
    wait_until("the hook has ended", || !is_alive(hook));
    assert!(!rig.exists("M"));
}

#[test]
fn a_hook_is_confined_in_the_sandbox() {
    let rig = with_hook("PostToolUse", "", "sh ~/.lens/hooks/after.sh");
    rig.write(rig.lens_home.join("hooks/after.sh"), "touch inside ~/outside");
    rig.calls(&["--sandbox"], [call("ls")]).ok();
    assert!(rig.exists("inside") && !rig.home.join("outside").exists());
}
