//! Where the provider, the key, the window and the prices come from.

use super::*;

fn prompt_with(rig: &Rig, variables: &[(&str, &str)]) -> Ran {
    Spawned::new(rig.command(&["--dev", "--prompt", "go"]).envs(variables.iter().copied())).wait()
}

fn unconfigured() -> Rig {
    let rig = Rig::new();
    std::fs::remove_file(rig.config_path()).unwrap();
    rig.mock.respond_with(|_| Reply::text("done"));
    rig
}

#[test]
fn a_vendors_key_in_the_environment_is_all_the_set_up() {
    let rig = unconfigured();
    assert_has(rig.prompt(&[]).exited(1).error(), "Set ANTHROPIC_API_KEY");
    for (key, url, path, header, reasoning) in [
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "", "x-api-key", "/thinking/display"),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1/", "authorization", "/thinking/display"),
        ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1", "authorization", "/reasoning/summary"),
        ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "", "x-goog-api-key", "/generationConfig/thinkingConfig"),
    ] {
        let ran = prompt_with(&rig, &[(key, Rig::KEY), (url, &rig.mock.url(path))]).ok();
        assert_has(&ran.stderr, &format!("since {key} is set"));
        assert!(ran.json()["usage"]["costUsd"].as_f64() > Some(0.0), "{key}");
        assert_has(&rig.mock.last().headers[header], Rig::KEY);
        assert!(rig.mock.last().body.pointer(reasoning).is_some(), "{key}");
    }
    assert_lacks(rig.stored_bytes(), Rig::KEY);
}

#[test]
fn with_no_key_the_newest_ollama_model_is_used_and_is_free() {
    let rig = unconfigured();
    let model = |name, year| json!({ "name": name, "modified_at": format!("{year}-01-01T00:00:00Z") });
    rig.mock.serve("/api/tags", json!({ "models": [model("old", 2020), model("new", 2026)] }));
    rig.mock.serve("/api/show", json!({ "capabilities": ["tools"], "model_info": { "llama.context_length": 8192 } }));
    let ran = prompt_with(&rig, &[("OLLAMA_HOST", rig.mock.url("").trim_start_matches("http://"))]).ok().json();
    assert_eq!((&ran["model"], &ran["usage"]["costUsd"]), (&json!("new"), &json!(0.0)));
    assert_eq!(rig.mock.last().body["options"]["num_ctx"], 8192);
}

#[test]
fn a_key_comes_from_the_config_else_a_command_else_the_clients_environment() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::text("done"));
    let sent = |value: &str| {
        prompt_with(&rig, &[("MINE", value)]).ok();
        rig.mock.last().headers["authorization"].replace("Bearer ", "")
    };
    set(&rig, "custom", json!({ "apiKeyEnv": "MINE", "apiKeyCommand": "echo \"command-$MINE\"" }));
    assert_eq!(sent("one"), Rig::KEY);
    set(&rig, "custom", json!({ "apiKey": null }));
    assert_eq!(sent("two"), "command-two");
    set(&rig, "custom", json!({ "apiKeyCommand": null }));
    assert_eq!([sent("three"), sent("four")], ["three", "four"]);
    assert_has(rig.prompt(&[]).exited(1).error(), "Set MINE");
    set(&rig, "custom", json!({ "apiKeyCommand": "exit 3" }));
    assert_has(rig.prompt(&[]).exited(1).error(), "gave no key");
}

#[test]
fn a_window_comes_from_the_config_else_the_listing_else_the_table() {
    let rig = rig_with_every_wire();
    rig.mock.serve("/v1/models", json!({ "data": [{ "id": "gpt-4o", "max_model_len": 50_000 }] }));
    rig.mock.serve("/v1/models/claude-opus-5-6", json!({ "max_input_tokens": 60_000, "max_tokens": 4000 }));
    rig.mock.serve("/v1beta/models/gemini-4-neon", json!({ "inputTokenLimit": 70_000 }));
    for (api, model, configured, window) in [
        ("chat", "gpt-4o", None, 50_000),
        ("gemini", "gemini-4-neon", None, 70_000),
        ("gemini", "gemini-4-neon", Some(9000), 9000),
        ("responses", "gpt-6.2-sol", None, 272_000),
        ("responses", "unheard-of", None, 128_000),
        ("anthropic", "claude-opus-5-6", None, 60_000),
    ] {
        set(&rig, api, json!({ "model": model, "contextWindow": configured }));
        let ran = rig.calls(&["--provider", api], []).ok();
        assert_eq!(events_of(&rig, &ran, "turnStarted")[0]["contextWindow"], window, "{model}");
    }
    assert_eq!(rig.mock.last().body["max_tokens"], 4000);
}

#[test]
fn the_clients_proxy_is_used() {
    let rig = Rig::scripted([Reply::text("done")]);
    // The mock stands in for the proxy, so this name is never looked up.
    set(&rig, "custom", json!({ "baseURL": "http://model.invalid/v1" }));
    prompt_with(&rig, &[("HTTP_PROXY", &rig.mock.url(""))]).ok();
    assert_eq!(rig.mock.last().path, "http://model.invalid/v1/chat/completions");
}
