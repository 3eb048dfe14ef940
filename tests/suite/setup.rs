//! The config file, and `lens provider`.

use crate::support::*;

#[test]
fn providers_are_added_switched_and_removed() {
    let rig = Rig::new();
    rig.configure(|config| config["someOtherSetting"] = json!([1]));
    let added = rig.dev(&[
        "provider",
        "--provider",
        "local",
        "--model",
        "m",
        "--api-key",
        "sk-9f8e7d6c5b",
        "--base-url",
        "http://127.0.0.1:1/v1",
    ]);
    assert_eq!(added, json!({ "provider": "local", "model": "m", "baseUrl": "http://127.0.0.1:1/v1" }));
    assert_eq!(rig.dev(&["provider", "--list"]), json!({ "providers": ["custom", "local"], "active": "local" }));
    assert_eq!(rig.dev(&["provider", "--provider", "local", "--model", "n"])["baseUrl"], added["baseUrl"]);
    assert_eq!(rig.dev(&["provider", "--switch", "custom"]), json!({ "active": "custom" }));
    assert_eq!(rig.dev(&["provider", "--remove", "custom"]), json!({ "removed": "custom", "active": "local" }));
    assert_lacks(rig.lens(&["provider", "--list"]).ok().stdout, "sk-");
    let local = json!({ "model": "n", "apiKey": "sk-9f8e7d6c5b", "baseURL": "http://127.0.0.1:1/v1" });
    let expected = json!({ "activeProvider": "local", "providers": { "local": local }, "someOtherSetting": [1] });
    assert_eq!(serde_json::from_str::<Value>(&rig.read(rig.config_path())).unwrap(), expected);

    for (args, cause) in [
        (&["--switch", "nope"][..], "No provider named `nope`"),
        (&["--provider", "mine", "--model", "m"], "--base-url"),
        (&["--provider", "mine", "--model", "m", "--base-url", "localhost:80"], "http://"),
    ] {
        assert_has(rig.lens(&[&["--dev", "provider"], args].concat()).exited(1).error(), cause);
    }
    assert_has(rig.lens(&["provider"]).exited(1).stderr, "needs a terminal");
}

#[test]
fn a_broken_config_is_named_and_never_overwritten() {
    let rig = Rig::new();
    for (broken, cause) in [
        ("{\n  \"activeProvider\": \"custom\",\n}\n", "trailing comma at line 3"),
        (
            "{\"providers\": {\"custom\":\n{\"contextWindow\": \"big\"}}}",
            "`providers.custom.contextWindow`: invalid type",
        ),
    ] {
        rig.write(rig.config_path(), broken);
        for args in [&["--prompt", "go"][..], &["provider", "--provider", "openai", "--model", "m"]] {
            let error = rig.lens(&[&["--dev"], args].concat()).exited(1).error();
            assert_has(&error, rig.config_path().to_str().unwrap());
            assert_has(&error, cause);
        }
        assert_eq!(rig.read(rig.config_path()), broken);
    }
}

#[test]
fn a_hand_edit_counts_from_the_next_prompt_however_it_is_saved() {
    let rig = Rig::new();
    assert_eq!(rig.calls(&[], []).ok().json()["model"], "mock");
    let edited = rig.read(rig.config_path()).replace("\"mock\"", "\"edited\"").replace(',', ",\r\n\r\n");
    rig.write(rig.config_path(), format!("\u{feff}{edited}\r\n"));
    assert_eq!(rig.calls(&[], []).ok().json()["model"], "edited");
}

#[test]
fn with_nothing_set_up_the_error_lists_the_ways() {
    let rig = Rig::new();
    std::fs::remove_file(rig.config_path()).unwrap();
    let error = rig.prompt(&[]).exited(1).error();
    for way in ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "Ollama", "lens provider"] {
        assert_has(&error, way);
    }
}
