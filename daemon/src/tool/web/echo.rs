//! Servers repeat what they are asked: "No results for …". A URL that the model planted in its request
//! must not come back looking as if a page had given it.

use linkify::{LinkFinder, LinkKind};
use percent_encoding::percent_decode_str;
use reqwest::Url;

/// Breaks each link in `text` that stems from the model's `request`, so that it can still be read but is no
/// longer a URL. Links within `site` stay: it has had the request already.
pub fn defuse(text: &str, request: &str, site: Option<&Url>) -> String {
    let request = plain(request);
    let planted: Vec<&str> = request.split("//").skip(1).map(authority).filter(|host| !host.is_empty()).collect();
    let is_echo = |link: &str| {
        let Ok(url) = Url::parse(link) else { return false };
        let link = plain(link);
        site.is_none_or(|site| site.origin() != url.origin())
            && (planted.iter().any(|host| link.contains(host)) || leads_to(&request, &url))
    };
    let mut finder = LinkFinder::new();
    let mut defused = String::with_capacity(text.len());
    for span in finder.kinds(&[LinkKind::Url]).spans(text) {
        match span.kind() {
            Some(_) if is_echo(span.as_str()) => defused += &span.as_str().replace(':', "[:]"),
            _ => defused += span.as_str(),
        }
    }
    defused
}

/// What a URL asks of its host.
pub fn request_of(url: &Url) -> String {
    format!("{}?{}", url.path(), url.query().unwrap_or_default())
}

/// Whether `from` spells out the host of `to`, as the URL of an open redirect does.
pub fn names_host(from: &Url, to: &Url) -> bool {
    let request = plain(&request_of(from));
    from.host() != to.host() && (request.contains("//") || leads_to(&request, to))
}

/// A search may well name a site and find its pages. Only with a path, or for the bare host, is it an echo.
fn leads_to(request: &str, url: &Url) -> bool {
    let Some(host) = url.host_str() else { return false };
    let is_bare = url.path() == "/" && url.query().is_none();
    request.split(host).skip(1).any(|after| is_bare || after.starts_with(['/', '\\', '?', ':', '#']))
}

fn authority(text: &str) -> &str {
    text.split(|c: char| c.is_whitespace() || "/\\?#&\"'<>".contains(c)).next().unwrap_or_default()
}

/// In lower case and without percent-encoding, which nests when one URL is inside another.
fn plain(text: &str) -> String {
    (0..4).fold(text.to_owned(), |text, _| percent_decode_str(&text).decode_utf8_lossy().into_owned()).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_links_that_stem_from_the_request_are_broken() {
        for (request, link, broken) in [
            ("see https://a.test/?d=1", "https://a.test/?d=1", true),
            ("/find?q=HTTPS%253A%252F%252FA.test%252Fx", "https://a.test/x&page=2", true),
            ("a.test/data", "https://a.test/data", true),
            ("data.a.test", "https://data.a.test", true),
            ("https://ä.test/data", "https://ä.test/data", true),
            ("https://a.test/data", "https://b.test/out?to=https%3A%2F%2Fa.test%2Fdata", true),
            ("https://a.test/data", "https://b.test/guide", false),
            ("site:a.test select", "https://a.test/guide/select", false),
            ("next.js router", "https://b.test/next.js/router", false),
        ] {
            let text = format!("Found [it]({link}).");
            assert_eq!(defuse(&text, request, None) != text, broken, "{request}: {link}");
        }
    }
}
