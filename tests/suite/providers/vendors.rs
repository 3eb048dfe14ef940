//! Checks against what others wrote: the vendors' SDK types, and aimock's streams.

use std::path::{Path, PathBuf};

use super::*;

fn vendors() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vendors")
}

fn type_check(rig: &Rig, bodies: &[(&str, Value)]) -> Ran {
    let literals: String = bodies.iter().map(|(api, body)| format!("({body}) satisfies Bodies[{api:?}];\n")).collect();
    let source = format!("import type {{ Bodies }} from {};\n{literals}", json!(vendors().join("bodies")));
    rig.write("captured.ts", source);
    let flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "--target", "es2022", "captured.ts"];
    Spawned::new(&mut rig.program(vendors().join("node_modules/.bin/tsc"), &flags)).wait()
}

#[test]
fn requests_satisfy_the_vendors_types() {
    let rig = rig_with_every_wire();
    let mut session = None;
    for (api, model) in [
        ("chat", "mock"),
        ("anthropic", "claude-sonnet-4-6"),
        ("anthropic", "claude-haiku-4-5"),
        ("responses", "gpt-6.1-terra"),
        ("gemini", "gemini-4-hydrogen"),
        ("gemini", "gemini-2.5-flash"),
        ("ollama", "mock"),
    ] {
        rig.mock.serve("/api/show", json!({ "capabilities": ["tools", "vision", "thinking"] }));
        for effort in ["none", "max"] {
            converse(&rig, api, &[&["--model", model, "--effort", effort], session.as_slice()].concat());
            session = Some("--continue");
            // Anthropic's SDK speaks a version that has no temperature.
            set(&rig, api, json!({ "maxTokens": 4000, "temperature": (api != "anthropic").then_some(1) }));
        }
    }
    let bodies: Vec<_> = rig.mock.requests().into_iter().map(|request| (request.api, request.body)).collect();
    type_check(&rig, &bodies).ok();

    // The check has to be able to fail, deep in each wire's history.
    for api in APIS {
        let mut body = bodies.iter().rfind(|(own, _)| *own == api).unwrap().1.clone();
        let field = ["messages", "input", "contents"].into_iter().find(|field| body.get(field).is_some()).unwrap();
        body[field][1]["planted"] = json!(true);
        assert_has(type_check(&rig, &[(api, body)]).stdout, "planted");
    }
}

#[test]
fn aimocks_streams_are_understood() {
    let rig = rig_with_every_wire();
    rig.write("a.txt", "één\n");
    rig.write("b.txt", "two\n");
    let fixtures = vendors().join("fixtures.json");
    let flags = ["--host", "127.0.0.1", "--port", "0", "--strict", "--fixtures", fixtures.to_str().unwrap()];
    let mut server = Spawned::new(&mut rig.program(vendors().join("node_modules/.bin/llmock"), &flags));
    let line = server.expect_out("http://127.0.0.1:");
    let url = line[line.find("http://").unwrap()..].trim();
    for api in APIS {
        set(&rig, api, json!({ "baseURL": text(&rig.mock.provider(api)["baseURL"]).replace(&rig.mock.url(""), url) }));
        let ran = rig.prompt(&["--provider", api]).ok();
        assert_eq!(ran.results(), ["één\n", "two\n"], "{api}");
        assert_eq!(ran.json()["message"], "Both files were read, and the first says één.", "{api}");
        assert_eq!(ran.stderr, "", "{api}");
    }
}
