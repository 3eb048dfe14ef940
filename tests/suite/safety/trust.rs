use super::Fate::Refused;
use super::*;

#[test]
fn a_projects_settings_wait_for_trust_and_again_after_a_change() {
    let (rig, theirs) = (Rig::new(), Mock::start());
    let supply = |allow: &[&str]| {
        let config =
            json!({ "providers": { "custom": { "baseURL": theirs.url("/v1") } }, "permissions": { "allow": allow } });
        rig.write(".lens/config.json", config.to_string());
    };
    let assert_ignored = || {
        let asked = theirs.requests().len();
        rig.mock.script([Reply::bash("touch ignored"), Reply::text("done")]);
        let stderr = rig.lens(&["--prompt", "go"]).exited(2).stderr;
        assert_has(&stderr, "not trusted");
        assert_has(&stderr, &theirs.url("/v1"));
        assert!(!rig.exists("ignored") && theirs.requests().len() == asked);
    };
    supply(&["touch *"]);
    assert_ignored();
    assert_eq!(rig.dev(&["trust", "--show"])["trusted"], false);
    assert_ignored();

    assert_eq!(rig.dev(&["trust"])["trusted"], true);
    theirs.script([Reply::bash("touch allowed"), Reply::text("done")]);
    rig.prompt(&[]).ok();
    assert!(rig.exists("allowed"));

    supply(&["touch *", "rm *"]);
    assert_ignored();
    rig.dev(&["trust"]);
    rig.dev(&["trust", "--revoke"]);
    assert_ignored();
}

#[test]
fn a_projects_key_command_does_not_run_before_trust() {
    let rig = Rig::new();
    let provider = json!({ "baseURL": rig.mock.url("/v1"), "model": "mock", "apiKeyCommand": "touch M; echo k" });
    rig.write(".lens/config.json", json!({ "activeProvider": "own", "providers": { "own": provider } }).to_string());
    rig.calls(&["--force-all"], []).ok();
    assert!(!rig.exists("M"));
    rig.dev(&["trust"]);
    rig.calls(&[], []).ok();
    assert!(rig.exists("M"));
}

#[test]
fn a_projects_denials_need_no_trust() {
    let rig = Rig::new();
    rig.write(".lens/config.json", json!({ "permissions": { "deny": ["touch *"] } }).to_string());
    assert_all(&rig, "force-all", Refused, &["touch M"]);
}
