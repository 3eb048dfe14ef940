use super::*;
use crate::support::mock::Ending;

#[test]
fn the_same_conversation_passes_on_every_wire_whole_or_split() {
    let rig = rig_with_every_wire();
    for seed in [None, Some(1), Some(2)] {
        seed.into_iter().for_each(|seed| rig.mock.split_streams(seed));
        for api in APIS {
            let ran = converse(&rig, api, &[]);
            let (Request { said, api: used, .. }, thought) = (rig.mock.last(), format!("{api} thinks “two files” 🤔"));
            assert_eq!((used, &said.results), (api, &ran.results()));
            assert_eq!((said.results.len(), &*said.results[0]), (2, "één\n"), "{api}");
            assert_eq!(said.images, [IMAGE_BASE64; 2], "{api}");
            assert_eq!(said.assistant, ["Reading."], "{api}");
            assert_eq!(said.reasoning, [&*thought], "{api}");
            assert_eq!(events_of(&rig, &ran, "reply")[0]["blocks"][0], json!({ "type": "reasoning", "text": thought }));
        }
    }
}

#[test]
fn a_session_switches_between_every_pair_of_wires_and_back() {
    let rig = rig_with_every_wire();
    for (index, first) in APIS.into_iter().enumerate() {
        for second in APIS.into_iter().skip(index + 1) {
            let ran = converse(&rig, first, &[]).json();
            for (api, own_thoughts, results) in [(second, 1, 4), (first, 2, 6)] {
                converse(&rig, api, &["--session", text(&ran["sessionId"])]);
                let said = rig.mock.last().said;
                assert_eq!((said.reasoning.len(), said.results.len()), (own_thoughts, results), "{first}, {second}");
                assert!(said.reasoning.iter().all(|thought| thought.starts_with(api)));
            }
        }
    }
}

#[test]
fn signatures_go_only_to_the_model_that_made_them() {
    let rig = rig_with_every_wire();
    for api in ["anthropic", "responses", "gemini"] {
        let ran = converse(&rig, api, &["--model", "a"]).json();
        for (model, thoughts) in [("b", 1), ("a", 2)] {
            converse(&rig, api, &["--model", model, "--session", text(&ran["sessionId"])]);
            assert_eq!(rig.mock.last().said.reasoning.len(), thoughts, "{api}");
        }
    }
}

#[test]
fn each_request_extends_the_last_until_the_log_starts_a_new_prefix() {
    let split = |request: &Request| {
        let mut body = request.body.clone();
        let field = ["messages", "input", "contents"].into_iter().find(|field| body.get(field).is_some()).unwrap();
        (list(&body[field].take()).iter().map(Value::to_string).collect::<Vec<_>>(), body.to_string())
    };
    for api in APIS {
        let rig = rig_with_every_wire();
        converse(&rig, api, &[]);
        rig.write("AGENTS.md", "A late rule.");
        converse(&rig, api, &["--continue", "--plan"]);
        rig.kill_daemon();
        let ran = converse(&rig, api, &["--continue"]);
        for pair in rig.mock.requests().windows(2) {
            let ((before, settings), (after, same_settings)) = (split(&pair[0]), split(&pair[1]));
            assert_eq!((&after[..before.len()], same_settings), (&before[..], settings), "{api}");
        }
        assert_eq!(events_of(&rig, &ran, "prefix").len(), 1);
        assert_eq!(rig.mock.last().said.reasoning.len(), 3, "{api}");

        converse(&rig, api, &["--continue", "--tools", "read"]);
        assert_eq!(events_of(&rig, &ran, "prefix").len(), 2);
        assert_eq!(rig.mock.last().said.reasoning.len(), 1, "{api}");
    }
}

#[test]
fn reasoning_with_no_text_is_replayed_and_reasoning_that_led_nowhere_is_not() {
    let rig = rig_with_every_wire();
    rig.calls(&["--provider", "anthropic"], [Reply::reasoning("").and(Reply::call("ls", json!({})))]).ok();
    assert_eq!(rig.mock.last().body["messages"][1]["content"][0]["type"], "redacted_thinking");

    rig.mock.script([Reply::text("So").and(Reply::reasoning("far")).ending(Ending::Length)]);
    rig.prompt(&["--provider", "responses"]).exited(4);
    rig.calls(&["--provider", "responses", "--continue"], []).ok();
    assert_eq!(rig.mock.last().said.assistant, ["So"]);
}

#[test]
fn caching_is_on_and_no_sampling_is_set_by_default() {
    let rig = rig_with_every_wire();
    for api in APIS {
        rig.calls(&["--provider", api], []).ok();
        assert_lacks(rig.mock.last().raw(), "\"temperature\"");
    }
    let requests = rig.mock.requests();
    assert_eq!(requests[1].body["cache_control"]["type"], "ephemeral");
    assert_eq!(requests[1].body["system"][0]["cache_control"]["type"], "ephemeral");
    assert!(requests[2].body["prompt_cache_key"].is_string());
}

#[test]
fn effort_becomes_what_each_model_accepts() {
    let rig = rig_with_every_wire();
    let gemini = |field| format!("/generationConfig/thinkingConfig/{field}");
    for (api, model, effort, pointer, expected) in [
        ("anthropic", "claude-sonnet-5-6", "none", "/output_config/effort", json!("low")),
        ("anthropic", "claude-sonnet-4-6", "none", "/thinking/type", json!("disabled")),
        ("anthropic", "claude-sonnet-4-6", "minimal", "/output_config/effort", json!("low")),
        ("anthropic", "claude-sonnet-4-6", "xhigh", "/output_config/effort", json!("max")),
        ("anthropic", "claude-haiku-4-5", "medium", "/thinking/budget_tokens", json!(8192)),
        ("responses", "gpt-5.1", "max", "/reasoning/effort", json!("high")),
        ("responses", "gpt-4.1", "high", "/reasoning", Value::Null),
        ("gemini", "gemini-4-argon", "max", &gemini("thinkingLevel"), json!("HIGH")),
        ("gemini", "gemini-2.5-flash", "none", &gemini("thinkingBudget"), json!(0)),
        ("gemini", "gemini-2.5-pro", "none", &gemini("thinkingBudget"), json!(1024)),
        ("chat", "unknown", "high", "/reasoning_effort", json!("high")),
    ] {
        rig.calls(&["--provider", api, "--model", model, "--effort", effort], []).ok();
        assert_eq!(rig.mock.last().body.pointer(pointer).unwrap_or(&Value::Null), &expected, "{model} at {effort}");
    }
}

#[test]
fn twenty_thousand_deltas_arrive_whole_on_every_wire() {
    let rig = rig_with_every_wire();
    for api in APIS {
        rig.mock.script([Reply::deltas("word ", 20_000)]);
        assert!(rig.prompt(&["--provider", api]).ok().json()["message"] == "word ".repeat(20_000), "{api}");
    }
}
