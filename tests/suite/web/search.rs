use super::*;

const KEY: &str = "search-key-8f3a9c1d7e";

fn search(query: &str) -> Reply {
    Reply::call("search", json!({ "query": query, "count": 1 }))
}

/// One search in auto mode, at a service that gives this answer.
fn searched(mut settings: Value, status: u16, answer: impl ToString) -> (Site, String) {
    let answer = answer.to_string();
    let (rig, site) = (Rig::new(), Site::start(move |_| Page::text(&answer).status(status)));
    settings["baseURL"] = site.url("/").into();
    rig.configure(|config| config["search"] = settings);
    rig.mock.script([search("a&b"), Reply::text("done")]);
    let ran = Spawned::new(rig.command(&["--dev", "--prompt", "go"]).env("TAVILY_API_KEY", KEY)).wait().ok();
    assert_lacks(rig.stored_bytes(), KEY);
    (site, ran.results().remove(0))
}

#[test]
fn exa_answers_in_json_or_events() {
    let answer = json!({ "jsonrpc": "2.0", "id": 1, "result": { "content": [{ "type": "text", "text": "Found" }] } });
    for answer in [format!("{answer:#}"), format!("event: message\r\ndata: {answer}\r\n\r\n")] {
        let (site, result) = searched(json!({ "provider": "exa" }), 200, answer);
        assert_eq!((result.as_str(), site.last().path.as_str()), ("Found", "/mcp"));
        assert_eq!(body_of(&site.last())["params"]["arguments"]["query"], "a&b");
        assert!(!site.last().headers.contains_key("x-api-key"));
    }
}

#[test]
fn each_service_gets_its_own_request() {
    let hits = |summary: &str| json!([{ "title": "T", "url": "http://a.test/", summary: "S" }, { "title": "extra" }]);
    let (brave, first) = searched(
        json!({ "provider": "brave", "apiKey": KEY }),
        200,
        json!({ "web": { "results": hits("description") } }),
    );
    let (tavily, second) = searched(json!({ "provider": "tavily" }), 200, json!({ "results": hits("content") }));
    let (searxng, third) = searched(json!({ "provider": "searxng" }), 200, json!({ "results": hits("content") }));
    assert_eq!([first, second, third], ["T\nhttp://a.test/\nS"; 3]);
    assert_eq!(brave.paths(), ["/res/v1/web/search?q=a%26b&count=1"]);
    assert_eq!(brave.last().headers["x-subscription-token"], KEY);
    assert_eq!(body_of(&tavily.last()), json!({ "query": "a&b", "max_results": 1 }));
    assert_eq!(tavily.last().headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(searxng.paths(), ["/search?q=a%26b&format=json"]);
}

#[test]
fn failures_name_their_cause() {
    for (provider, status, answer, cause) in [
        ("brave", 200, "", "Brave needs a key"),
        ("tavily", 401, KEY, "HTTP 401"),
        ("searxng", 403, "", "Enable the `json` format"),
        ("searxng", 200, "<html>", "not a list of results"),
        ("searxng", 200, r#"{"results":[]}"#, "[No results.]"),
        ("exa", 200, r#"{"error":{"message":"slow down"}}"#, "slow down"),
    ] {
        assert_has(searched(json!({ "provider": provider }), status, answer).1, cause);
    }
}

#[test]
fn the_default_needs_no_key_and_honours_the_proxy() {
    let proxy = Site::start(|_| Page::text("").status(403));
    assert_has(&proxy.proxy(&Rig::new(), "go", [search("rust")]).ok().results()[0], "The search at mcp.exa.ai failed");
    assert_eq!(proxy.paths(), ["mcp.exa.ai:443"]);
}

#[test]
fn results_are_given_but_an_echoed_query_is_not() {
    let hits = json!({ "results": [{ "title": "About http://b.test/data", "url": "http://a.test/found" }] });
    let (rig, site) = (Rig::new(), Site::start(move |_| Page::text(hits.to_string())));
    rig.configure(|config| config["search"] = json!({ "provider": "searxng", "baseURL": site.url("/search") }));
    let calls = [search("http://b.test/data"), fetch("http://b.test/data"), fetch("http://a.test/found")];
    assert_has(&site.proxy(&rig, "go", calls).exited(2).results()[1], "Permission denied.");
    assert_eq!(site.paths()[1..], ["http://a.test/found"]);
}
