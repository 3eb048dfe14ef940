use super::*;

const FLAGS: &[&str] = &["--runtime-tools", "tools.json"];

fn weather(endpoint: &str) -> Value {
    let parameters = json!({ "city": { "type": "string", "description": "City name" }, "days": { "type": "number" } });
    json!({ "name": "get_weather", "description": "Weather", "parameters": parameters, "endpoint": endpoint })
}

fn call() -> Reply {
    Reply::call("get_weather", json!({ "city": "Köln", "days": 2 }))
}

#[test]
fn arguments_are_posted_and_the_body_comes_back() {
    let (rig, site) = (Rig::new(), Site::start(|_| Page::text("rain")));
    let tools =
        json!([weather(&site.url("/weather")), { "name": "read", "description": "Mine", "endpoint": site.url("/") }]);
    rig.write("tools.json", format!("\u{feff}\n{tools:#}\n").replace('\n', "\r\n"));
    let lacking = Reply::call("get_weather", json!({ "city": "Köln" }));
    let results = rig.calls(FLAGS, [Reply::call("read", json!({})), call(), lacking]).ok().results();
    assert_eq!(results[..2], ["rain", "rain"]);
    assert_has(&results[2], "`days` is required");
    let request = site.last();
    assert_eq!(
        [&request.method, &request.path, &request.headers["content-type"]],
        ["POST", "/weather", "application/json"]
    );
    assert_eq!(body_of(&request), json!({ "city": "Köln", "days": 2 }));
    assert_has(rig.mock.last().raw(), r#""required":["city","days"]"#);
    assert_eq!(rig.mock.last().said.tools.iter().filter(|name| *name == "read").count(), 1);
    assert_has(&rig.calls(&[FLAGS, &["--plan"]].concat(), [call()]).results()[0], "Plan mode does not allow it");
}

#[test]
fn a_failing_endpoint_is_a_failed_result() {
    let site = Site::start(|request| match request.path.as_str() {
        "/huge" => Page::text(vec![b'a'; 11 << 20]),
        _ => Page::text("broken").status(500),
    });
    let dead = Server::start(|_, _| Err(std::io::ErrorKind::ConnectionAborted.into()));
    for (endpoint, cause) in [(site.url("/"), "500"), (site.url("/huge"), "10 MB"), (dead.url("/"), "failed")] {
        let rig = Rig::new();
        rig.write("tools.json", json!([weather(&endpoint)]).to_string());
        let ran = rig.calls(FLAGS, [call()]).ok();
        assert_has(&ran.results()[0], cause);
        assert_has(json!(rig.events(text(&ran.json()["sessionId"]))).to_string(), r#""status":"failed""#);
    }
}

#[test]
fn a_malformed_file_fails_before_any_model_call() {
    let rig = Rig::new();
    assert_has(rig.prompt(FLAGS).exited(1).error(), "Cannot read tools.json");
    let good = weather(&rig.mock.url("/unused"));
    let second = |field: &str, value: Value| {
        let mut entry = good.clone();
        entry["name"] = "other".into();
        entry[field] = value;
        json!([good, entry]).to_string()
    };
    for (file, cause) in [
        ("[{".to_owned(), "line 1"),
        (good.to_string(), "not a list of tools"),
        (r#"[{"name":"a","description":""}]"#.to_owned(), r#"entry 1 ("a"): missing field `endpoint`"#),
        (second("endpoint", json!("localhost:1")), r#"entry 2 ("other"): endpoint:"#),
        (second("description", json!(1)), r#"entry 2 ("other"): description:"#),
        (second("name", json!("a b")), r#"entry 2 ("a b"): name:"#),
        (second("name", json!("get_weather")), "an earlier entry"),
        (second("parameters", json!({ "x": { "type": "list" } })), "parameters.x: type: unknown variant `list`"),
    ] {
        rig.write("tools.json", file);
        assert_has(rig.prompt(FLAGS).exited(1).error(), cause);
    }
    assert!(rig.mock.requests().is_empty());
}
