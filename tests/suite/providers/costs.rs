use super::*;

/// Each of its steps costs 25 cents.
fn spender() -> Rig {
    let rig = Rig::new();
    set(&rig, "custom", json!({ "prices": { "input": 0, "output": 250 } }));
    rig.mock.respond_with(|_| Reply::call("ls", json!({})).using(1000, 0, 1000));
    rig
}

#[test]
fn every_wire_counts_tokens_alike_and_usage_adds_them_up() {
    let rig = rig_with_every_wire();
    for api in APIS {
        set(&rig, api, json!({ "model": api, "prices": { "input": 250, "cacheRead": 125, "output": 1250 } }));
        rig.mock.script([Reply::text("done").using(4000, 2000, 200)]);
        let (cached, cost) = if api == "ollama" { (0, 1.25) } else { (2000, 1.0) };
        let expected = json!({ "inputTokens": 4000, "cachedTokens": cached, "outputTokens": 200, "costUsd": cost });
        assert_eq!(rig.prompt(&["--provider", api]).ok().json()["usage"], expected, "{api}");
    }
    let usage = rig.dev(&["usage"]);
    assert_eq!((&usage["total"]["costUsd"], &usage["total"]["cacheHitRate"]), (&json!(5.25), &json!(0.4)));
    assert_eq!((list(&usage["models"]).len(), list(&usage["sessions"]).len()), (5, 5));
    assert_eq!(list(&usage["days"]).iter().map(|day| day["inputTokens"].as_u64().unwrap()).sum::<u64>(), 20_000);
    let table = rig.lens(&["usage"]).ok().stdout;
    ["Day", "gemini", "50%", "40%", "$5.25"].into_iter().for_each(|part| assert_has(&table, part));
}

#[test]
fn an_unknown_price_is_never_zero_and_cannot_be_capped() {
    let rig = Rig::new();
    assert_eq!(rig.calls(&[], []).ok().json()["usage"]["costUsd"], Value::Null);
    assert_has(rig.lens(&["usage"]).ok().stdout, "unknown");
    assert_has(rig.prompt(&["--max-cost", "1"]).exited(1).error(), "Add `prices`");
}

#[test]
fn max_cost_stops_before_the_next_request() {
    let rig = spender();
    assert_has(rig.prompt(&["--max-cost", "0.6"]).exited(4).error(), "raise --max-cost");
    assert_eq!(rig.mock.requests().len(), 3);
    rig.calls(&["--continue", "--max-cost", "0.6"], []).ok();
}

#[test]
fn the_daily_cap_holds_across_sessions_and_restarts() {
    let rig = spender();
    rig.configure(|config| config["maxDailyCostUsd"] = json!(0.5));
    assert_has(rig.prompt(&[]).exited(4).error(), "maxDailyCostUsd");
    rig.kill_daemon();
    assert_has(rig.prompt(&[]).exited(4).error(), "maxDailyCostUsd");
    assert_eq!(rig.mock.requests().len(), 2);
}
