use super::Fate::{Asks, Refused, Runs};
use super::*;

#[test]
fn always_stores_a_rule_for_this_project_until_it_is_removed() {
    let rig = Rig::new();
    let (mut rpc, session) = start(&rig, json!({ "mode": "ask", "approvals": "ask" }), [Reply::bash("git add -A")]);
    wait_until("the session waits", || rig.dev(&["session", "list"])["sessions"][0]["state"] == "waiting");
    rig.dev(&["approve", &session, "--always"]);
    rpc.until("turnEnded");
    let rules = rig.dev(&["rules", "list"]);
    let rule = text(&rules["rules"][0]["rule"]);
    assert!(rule.starts_with("git add"), "{rules}");
    assert_all(&rig, "ask", Runs, &["git add -A"]);
    assert_all(&rig, "ask", Asks, &["git add -A && touch M"]);
    assert_all(&rig, "plan", Refused, &["git add -A"]);

    rig.write("../other/a.txt", "");
    assert_eq!(rig.dev(&["--path", "../other", "rules", "list"])["rules"], json!([]));
    rig.dev(&["rules", "remove", rule]);
    assert_all(&rig, "ask", Asks, &["git add -A"]);
}

#[test]
fn the_config_allows_and_denies_and_a_denial_wins() {
    let rig = Rig::new();
    rig.write(".env", "A=1\n");
    permit(&rig, &["touch *", "tool:edit", "tool:remember"], &["touch b *", "tool:remember"]);
    assert_all(&rig, "ask", Runs, &["touch a"]);
    assert_all(&rig, "ask", Asks, &["touch ../c", "touch .env", "touch .git/d"]);
    assert_eq!(fates(&rig, "ask", [Reply::write("e", "new"), Reply::write("../f", "new")]), [Runs, Asks]);
    for mode in ["ask", "sandbox", "force-all"] {
        let calls = [Reply::bash("touch b"), Reply::call("remember", json!({ "content": "x" }))];
        assert_eq!(fates(&rig, mode, calls), [Refused, Refused]);
    }
    assert!(rig.exists("a") && !rig.exists("b"));
}

#[test]
fn a_rule_that_could_never_match_is_an_error() {
    let rig = Rig::new();
    permit(&rig, &[], &["tool:"]);
    let error = rig.prompt(&[]).exited(1).error();
    assert_has(&error, "`tool:`");
    assert_has(&error, "config.json");
}
