use super::*;

const EXAMPLE: &str = include_str!("../../../examples/.pi-verify.json");

#[test]
fn neither_a_stage_nor_a_condition_runs_before_trust_or_after_a_change() {
    let rig = Rig::new();
    // The built-in profile must not stand in for the config.
    rig.write("package.json", json!({ "scripts": { "test": "touch built-in.ran" } }).to_string());
    rig.write(".gitignore", "*.ran\n");
    let supply = |name: &str| {
        let condition = json!({ "command": { "command": "touch", "args": [format!("{name}-condition.ran")] } });
        let stage = json!({ "id": "a", "run": format!("touch {name}.ran"), "condition": condition });
        rig.write(".pi/verify.json", config_of(json!([stage])).to_string());
    };
    for name in ["first", "second"] {
        supply(name);
        let error = verify(&rig, &[]).exited(2).error();
        assert_has(&error, "`lens trust`");
        assert_has(&error, &format!("touch {name}-condition.ran"));
        let denied = rig.calls(&["--force-all"], [Reply::call("verify_code", json!({}))]).exited(2);
        assert_has(text(&denied.json()["permissionRequired"][0]["description"]), "`lens trust`");
        assert_ne!(status(&rig), "passed");
        let marks = [format!("{name}.ran"), format!("{name}-condition.ran")];
        assert!(!marks.iter().any(|mark| rig.exists(mark)) && !rig.exists("built-in.ran"));
        rig.dev(&["trust"]);
        verify(&rig, &[]).ok();
        assert!(marks.iter().all(|mark| rig.exists(mark)));
    }
}

#[test]
fn a_terminal_is_asked_for_trust() {
    let rig = rig_with_test();
    rig.dev(&["trust", "--revoke"]);
    for (answer, code) in [("n", 2), ("y", 0)] {
        let mut terminal = rig.terminal(&["verify"]);
        terminal.sees("grep good").sees("Trust it?").enter(answer);
        terminal.exited(code);
    }
}

#[test]
fn a_bad_config_names_the_file_the_place_and_the_cause() {
    let of_stage = |stage: Value| config_of(json!([stage])).to_string();
    let of_condition = |condition: Value| of_stage(json!({ "id": "a", "run": "true", "condition": condition }));
    let rig = Rig::new();
    for (config, place, cause) in [
        ("{\n\"version\": 1,,".to_owned(), "line 2", "key must be a string"),
        (json!({ "version": 2 }).to_string(), "`version`", "only version 1"),
        (json!({ "profile": [] }).to_string(), "line 1", "unknown field `profile`"),
        (json!({ "defaults": { "timeoutMs": 0 } }).to_string(), "defaults.timeoutMs", "nonzero"),
        (json!({ "steps": [] }).to_string(), "`steps`", "another tool"),
        (json!({ "enabled": true, "command": "make" }).to_string(), "`enabled`", "another tool"),
        (of_stage(json!({ "id": "a", "cmd": "x" })), "profiles[0].stages[0]", "unknown field `cmd`"),
        (of_stage(json!({ "id": "a" })), "profiles[0].stages[0]", "needs `command` or `run`"),
        (of_stage(json!({ "id": "a", "run": "x", "command": "y" })), "profiles[0].stages[0]", "not both"),
        (of_stage(json!({ "id": "a", "run": "x", "files": ["[a"] })), "stages[0].files", "unclosed"),
        (of_condition(json!({ "not": { "exist": [] } })), "condition.not", "unknown field `exist`"),
        (of_condition(json!({ "contains": { "path": "a", "regex": "(" } })), "contains", "not a JavaScript regex"),
        (of_condition(json!({ "contains": { "path": "a", "regex": "a", "flags": "x" } })), "contains", "regex flag"),
    ] {
        rig.write(CONFIG, config);
        let error = verify(&rig, &[]).exited(1).error();
        [CONFIG, place, cause].iter().for_each(|part| assert_has(&error, part));
    }
    rig.write(".pi/verify.json", "{}");
    assert_has(verify(&rig, &[]).exited(1).error(), "Keep one of them");
}

#[test]
fn a_bom_crlf_and_blank_lines_change_nothing() {
    let rig = Rig::new();
    let effects = |config: String| {
        rig.write(CONFIG, config);
        rig.dev(&["trust", "--show"])["items"][0]["effects"].take()
    };
    let clean = effects(EXAMPLE.to_owned());
    assert_has(clean.to_string(), "run `go run ./cmd/check-di` for go.di");
    assert_eq!(effects(format!("\u{feff}\n\n{}\n", EXAMPLE.replace('\n', "\r\n"))), clean);
}

#[test]
fn the_shipped_schema_is_current() {
    let shipped: Value = serde_json::from_str(include_str!("../../../examples/verify.schema.json")).unwrap();
    assert_eq!(verify(&Rig::new(), &["--schema"]).ok().json(), shipped, "`lens verify --schema` writes it again");
}

#[test]
fn a_mangled_config_is_read_or_refused_by_name() {
    let rig = Rig::new();
    let mut rpc = rig.rpc();
    let mut outcomes = [0, 0];
    for (seed, mut random) in crate::robustness::rounds(1000) {
        rig.write(CONFIG, mangle(EXAMPLE, &mut random));
        let listed = rpc.try_call("verify.stages", json!({ "cwd": rig.repo }));
        outcomes[usize::from(listed.is_ok())] += 1;
        assert!(
            listed.as_ref().err().is_none_or(|error| text(&error["message"]).contains(CONFIG)),
            "seed {seed}: {listed:?}"
        );
        assert_eq!(rpc.call("trust.list", json!({ "cwd": rig.repo }))[0]["trusted"], false, "seed {seed}");
    }
    assert!(outcomes.iter().all(|count| *count > 0), "{outcomes:?}");
    crate::robustness::assert_no_panic(&rig);
}
