use super::*;
use crate::providers::rig_with_every_wire;
use crate::support::mock::APIS;

#[test]
fn mangled_requests_cost_only_their_own_answers() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::text("ok"));
    rig.write("a", "text\n");
    rig.calls(&["--edit", "--session", "s"], [Reply::edit("a", "text", "changed")]).ok();
    // No mangled path can lead out of the rig, since it is put in afterwards.
    let (cwd, world) = ("@", json!({ "cwd": "@", "env": {}, "umask": 18 }));
    let options =
        json!({ "mode": "plan", "maxSteps": 1, "timeoutSecs": 9, "maxCostUsd": null, "schema": { "type": "object" } });
    let samples = [
        ("session.prompt", json!({ "text": "hi", "world": world, "options": options })),
        ("session.search", json!({ "text": "a \"b\" OR c*", "cwd": cwd })),
        ("session.answer", json!({ "session": "s", "call": "c", "answer": { "decision": "deny", "reason": "no" } })),
        ("session.rename", json!({ "session": "s", "title": "new" })),
        ("session.rewind", json!({ "session": "s", "cwd": cwd, "turn": 1 })),
        ("change.list", json!({ "world": world, "session": "s", "turn": 1 })),
        ("change.undo", json!({ "cwd": cwd, "options": { "turn": 1, "preview": true } })),
        ("job.stop", json!({ "session": "s", "job": 1 })),
        ("memory.add", json!({ "world": world, "content": "a fact" })),
        ("usage.report", json!({ "world": world, "days": 3 })),
    ];
    let mut rpc = rig.rpc();
    for (seed, mut random) in rounds(1500) {
        let (method, params) = &samples[random.usize(..samples.len())];
        let line = mangle(
            &json!({ "jsonrpc": "2.0", "id": "x", "method": method, "params": params }).to_string(),
            &mut random,
        );
        rpc.send_line(line.replace('\n', "").replace("\"@\"", &json!(rig.repo).to_string()));
        // What is no longer a request may have no answer, so the next call marks the place.
        assert!(rpc.call("hello", json!({}))["pid"].is_u64(), "seed {seed}");
    }
    rig.prompt(&[]).ok();
    assert_no_panic(&rig);
}

#[test]
fn a_mangled_stream_ends_its_turn_and_leaves_a_usable_session() {
    let rig = rig_with_every_wire();
    rig.configure(|config| config["maxRetries"] = json!(0));
    rig.mock.keep_only_last_request();
    let mut rpc = rig.rpc();
    let mut prompt = |session: &str, api: &str, reply: Reply| {
        rig.mock.script([reply]);
        let options = json!({ "provider": api, "maxSteps": 1, "approvals": "deny", "tools": ["ls"] });
        let params = json!({ "session": session, "text": "go", "world": rig.world(), "options": options });
        let after = rpc.call("session.prompt", params)["seq"].clone();
        let subscription = rpc.call("session.attach", json!({ "session": session, "after": after }));
        let end = rpc.until("turnEnded");
        rpc.call("session.detach", json!({ "subscription": subscription }));
        end
    };
    for (seed, _) in rounds(200) {
        let (session, index) = (seed.to_string(), seed as usize % APIS.len());
        let reply =
            Reply::reasoning("hm").then_text("é").then_call("ls", json!({})).then_call("ls", json!({ "path": "." }));
        assert_lacks(prompt(&session, APIS[index], Reply { mangled: Some(seed), ..reply }).to_string(), "crashed");
        // On another wire, since the strict mock would rightly refuse a mangled signature.
        let next = prompt(&session, APIS[(index + 1) % APIS.len()], Reply::text("ok"));
        assert_eq!(next["outcome"], "done", "seed {seed}: {next}");
    }
    assert_no_panic(&rig);
}
