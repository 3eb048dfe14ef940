use super::*;

fn fetch_one(page: impl Fn() -> Page + Send + Sync + 'static) -> (Rig, String) {
    let (rig, site) = (Rig::new(), Site::start(move |_| page()));
    let result = rig.calls(ALL, [fetch(&site.url("/docs/a"))]).ok().results().remove(0);
    (rig, result.replace(&site.url(""), "SITE"))
}

#[test]
fn a_page_comes_as_markdown() {
    let html =
        b"<title>Guide</title><style>p{}</style><header>Menu</header><main><h2>Caf\xe9</h2><script>run()</script>\
        <p>See <a href='b' title=B>this</a> and <a href='#top'>that</a>.<img src='data:image/png;base64,AA'></p>\
        <ul><li>one</ul><pre><code class=language-rust>a &lt; b\n</code></pre>\
        <table><tr><th>k<th>v<tr><td>1<td>2</table></main>";
    let (_, result) = fetch_one(move || Page::of("text/html; charset=ISO-8859-1", html));
    assert_has(
        &result,
        "# Guide\n\n## Café\n\nSee [this](SITE/docs/b) and that.\n\n- one\n\n```rust\na < b\n```\n\n| k | v |",
    );
}

#[test]
fn other_content_comes_as_it_is_or_is_refused() {
    assert_eq!(fetch_one(|| Page::of("application/json", r#"{"a": "<b>"}"#)).1, r#"{"a": "<b>"}"#);
    assert_has(fetch_one(|| Page::of("application/zip", b"PK\0\0")).1, "neither text nor an image");
    assert_has(fetch_one(|| Page::text("no such page").status(404)).1, "Error: HTTP 404 Not Found.\nno such page");
    assert_has(fetch_one(|| Page::text(vec![b'a'; 11 << 20])).1, "larger than 10 MB");
    assert_has(fetch_one(|| Page::redirect("/again")).1, "redirected more than 10 times");
    assert_has(fetch_one(|| Page::redirect("file:///nowhere")).1, "redirect was not followed");
    let (rig, _) = fetch_one(|| Page::of("image/gif", b"GIF89a\x01\0\x01\0\0\0\0;"));
    assert_has(rig.mock.last().raw(), "data:image/gif;base64,");
}

#[test]
fn a_long_page_is_cut_and_saved_for_read() {
    let (rig, site) =
        (Rig::new(), Site::start(|_| Page::text((1..20_000).map(|n| format!("{n}\n")).collect::<String>())));
    let result = rig.calls(&["--force-all", "--session", "s"], [fetch(&site.url("/"))]).ok().results().remove(0);
    assert_lacks(&result, "\n9000\n");
    let path = result.split("output is in ").nth(1).unwrap().split(']').next().unwrap();
    let read = Reply::call("read", json!({ "path": path, "offset": 9000, "limit": 1 }));
    assert!(rig.calls(&["--plan", "--session", "s"], [read]).ok().results()[0].starts_with("9000\n"));
}

#[test]
fn nesting_harms_nothing() {
    for tag in ["<div>", "<blockquote>", "<b>", "<template>", "<table><tr><td>", "<ul><li>"] {
        let (_, result) = fetch_one(move || Page::of("text/html", tag.repeat(200_000) + "the end"));
        assert!(result.starts_with("[The page is too deeply nested") && result.ends_with("the end"), "{tag}");
        let deepest = 196 / (tag.matches('<').count() + usize::from(tag.starts_with("<table")));
        let (_, result) = fetch_one(move || Page::of("text/html", format!("start{}", tag.repeat(deepest))));
        assert!(result.starts_with("start"), "{tag}: {result}");
    }
}

#[test]
fn given_urls_and_their_links_pass_and_composed_ones_ask() {
    let site = Site::start(|_| Page::of("text/html", "<a href='http://b.test/next'>next</a>"));
    let calls = ["http://a.test/#part", "http://b.test/next", "http://b.test/next?d=1"].map(fetch);
    let ran = site.proxy(&Rig::new(), "Read http://a.test.", calls).exited(2);
    assert_has(&ran.results()[2], "Permission denied. The model composed this URL");
    assert_eq!(site.paths(), ["http://a.test/", "http://b.test/next"]);
}

#[test]
fn a_private_address_asks_even_when_given() {
    let (rig, private) = (Rig::new(), Site::start(|_| Page::text("inside")));
    let (direct, named) = (private.url("/"), private.url("/").replace("127.0.0.1", "localhost"));
    let target = direct.clone();
    let site = Site::start(move |_| Page::redirect(&target));
    let urls = [&direct, &named, "http://wiki.internal/", "http://a.test/"];
    for result in site.proxy(&rig, &urls.join(" "), urls.map(fetch)).exited(2).results() {
        assert_has(result, "Permission denied. It leads to this machine or a private network.");
    }
    assert_eq!((private.paths().len(), site.paths()), (0, vec!["http://a.test/".to_owned()]));
    assert_eq!(rig.calls(ALL, [fetch(&named)]).ok().results(), ["inside"]);
}

fn redirecting_site() -> Site {
    Site::start(|request| match request.path.as_str() {
        "http://b.test/end" => Page::text("arrived"),
        path if path.ends_with("/old") => Page::redirect("/moved"),
        _ => Page::redirect("http://b.test/end"),
    })
}

#[test]
fn each_redirect_meets_the_gate() {
    let (rig, site) = (Rig::new(), redirecting_site());
    let open = "http://a.test/out?to=http://b.test/end";
    let ran = site.proxy(&rig, &format!("http://a.test/old {open}"), ["http://a.test/old", open].map(fetch)).exited(2);
    assert_eq!(ran.results()[0], "arrived");
    assert_has(&ran.results()[1], "Permission denied.");
    rig.configure(|config| config["permissions"] = json!({ "deny": ["host:b.test"] }));
    assert_has(&site.proxy(&rig, "again", [fetch("http://a.test/old")]).results()[0], "`host:b.test` forbids it");
}

#[test]
fn a_redirect_from_a_composed_url_is_composed_and_can_be_resumed() {
    let (rig, site) = (Rig::new(), redirecting_site());
    site.proxy(&rig, "go", [fetch("http://a.test/old")]).exited(2);
    rig.mock.script([Reply::text("stuck"), Reply::text("done")]);
    let asked = site.proxied(&rig, &["--resume"]).exited(2).json();
    assert_eq!(asked["permissionRequired"][0]["description"], "http://a.test/old → http://b.test/end");
    assert_eq!(site.proxied(&rig, &["--resume"]).ok().results(), ["arrived"]);
}

#[test]
fn an_echo_does_not_make_a_url_given() {
    let rig = Rig::new();
    let site = Site::start(|_| Page::text("No results for http://b.test/data. Try http://c.test/help"));
    rig.configure(|config| config["permissions"] = json!({ "allow": ["host:a.test"] }));
    let urls = ["http://a.test/?q=http%3A%2F%2Fb.test%2Fdata", "http://b.test/data", "http://b.test/data"];
    let results = site.proxy(&rig, "go", urls.map(fetch)).exited(2).results();
    assert_eq!(results[0], "No results for http[:]//b.test/data. Try http://c.test/help");
    assert_eq!(site.paths(), urls[..1]);
}
