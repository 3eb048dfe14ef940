//! HTTP clients, with the proxy and certificate settings of the client's environment.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use hyper_util::client::proxy::matcher::Matcher;
use lens_protocol::World;
use parking_lot::Mutex;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Certificate, Client, ClientBuilder, Proxy, RequestBuilder, Response, StatusCode, Url};

/// All that makes one client differ from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    proxy: Option<String>,
    certificates: Option<String>,
    tls: bool,
}

/// Kept, so that connections to providers stay open from one turn to the next.
static CLIENTS: LazyLock<Mutex<HashMap<Route, Client>>> = LazyLock::new(Mutex::default);

impl Route {
    pub fn to(url: &Url, world: &World) -> Self {
        let var = |name: &str| world.var(&name.to_lowercase()).or(world.var(name)).map(str::to_owned);
        let https = url.scheme() == "https";
        // A proxy cannot reach this machine's loopback, and should not see what was meant for it.
        let proxy = var(if https { "HTTPS_PROXY" } else { "HTTP_PROXY" }).or_else(|| var("ALL_PROXY"));
        let proxy = proxy.filter(|_| !is_loopback(url) && !var("NO_PROXY").is_some_and(|list| is_exempt(url, list)));
        let tls = https || proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https:"));
        let certificates = var("SSL_CERT_FILE").filter(|_| tls);
        Self { proxy, certificates, tls }
    }

    pub fn proxy(&self) -> Option<&str> {
        self.proxy.as_deref()
    }

    /// Whether the host's name goes to a proxy, which looks it up itself.
    pub fn proxy_resolves(&self) -> bool {
        let is_handed_addresses = |proxy: &str| proxy.starts_with("socks4:") || proxy.starts_with("socks5:");
        self.proxy().is_some_and(|proxy| !is_handed_addresses(&proxy.to_lowercase()))
    }

    /// It follows no redirect: a key must not travel on, and `fetch` checks each one itself.
    pub fn builder(&self) -> Result<ClientBuilder> {
        let mut builder = Client::builder()
            .user_agent(concat!("lens/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(15))
            .no_gzip()
            .no_proxy();
        if let Some(proxy) = &self.proxy {
            let proxy =
                Proxy::all(proxy).ok().context("The proxy in the environment is not a URL. Correct or unset it.")?;
            builder = builder.proxy(proxy);
        }
        if let Some(file) = &self.certificates {
            let read = || anyhow::Ok(Certificate::from_pem_bundle(&std::fs::read(file)?)?);
            builder = builder.tls_certs_merge(read().with_context(|| format!("Cannot use SSL_CERT_FILE ({file})"))?);
        }
        // Loading the system's certificates takes longer than a whole prompt to a local model.
        Ok(if self.tls { builder } else { builder.tls_certs_only([]) })
    }

    pub fn client(self) -> Result<Client> {
        let mut clients = CLIENTS.lock();
        if let Some(client) = clients.get(&self) {
            return Ok(client.clone());
        }
        if clients.len() > 32 {
            clients.clear();
        }
        let client = self.builder()?.build().context("Cannot set up HTTP")?;
        clients.insert(self, client.clone());
        Ok(client)
    }
}

pub fn parse_url(text: &str) -> Result<Url> {
    match Url::parse(text.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.has_host() => Ok(url),
        _ => bail!("`{text}` is not a URL that starts with http:// or https://."),
    }
}

/// The host, if it is written as an address.
pub fn literal_address(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

/// Whether the host is `localhost` or a name below it.
pub fn is_localhost(url: &Url) -> bool {
    url.domain().is_some_and(|name| name.trim_end_matches('.').rsplit('.').next() == Some("localhost"))
}

fn is_loopback(url: &Url) -> bool {
    is_localhost(url) || literal_address(url).is_some_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

fn is_exempt(url: &Url, no_proxy: String) -> bool {
    // Any valid proxy will do here. A faulty one must fail later, not be passed by.
    let matcher = Matcher::builder().all("http://proxy").no(no_proxy).build_lossy();
    url.origin().ascii_serialization().parse().is_ok_and(|origin| matcher.intercept(&origin).is_none())
}

/// The first `limit` bytes of a body, and whether they are all of it.
pub async fn read_body(mut response: Response, limit: usize) -> reqwest::Result<(Vec<u8>, bool)> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            body.truncate(limit);
            return Ok((body, false));
        }
    }
    Ok((body, true))
}

/// What went wrong at bottom, such as "Connection refused". It holds no URL, which might hold a key.
pub fn root_cause(error: reqwest::Error) -> String {
    anyhow::Error::from(error.without_url()).root_cause().to_string()
}

/// Sends a request that has `limit` for all of its answer.
pub async fn send(request: RequestBuilder, limit: Duration) -> Result<Response> {
    request.timeout(limit).send().await.map_err(|error| match error.is_timeout() && !error.is_connect() {
        true => anyhow!("there was no answer within {} s", limit.as_secs()),
        false => anyhow!(root_cause(error)),
    })
}

/// The media type in lower case, without its parameters. It is empty if the server names none.
pub fn media_type(response: &Response) -> String {
    content_type(response).split(';').next().unwrap_or_default().trim().to_owned()
}

fn content_type(response: &Response) -> String {
    response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default().to_lowercase()
}

/// A whole response to a tool's request.
pub struct Download {
    pub status: StatusCode,
    pub media_type: String,
    pub bytes: Vec<u8>,
    encoding: &'static Encoding,
}

impl Download {
    const MAX_MB: usize = 10;

    pub async fn read(response: Response) -> Result<Self> {
        let (status, media_type, content_type) = (response.status(), media_type(&response), content_type(&response));
        let charset = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
        let encoding = charset.and_then(|name| Encoding::for_label(name.trim_matches('"').as_bytes()));
        let body = read_body(response, Self::MAX_MB << 20).await;
        let (bytes, whole) = body.map_err(|error| anyhow!("the answer broke off: {}", root_cause(error)))?;
        ensure!(whole, "the answer is larger than {} MB", Self::MAX_MB);
        Ok(Self { status, media_type, bytes, encoding: encoding.unwrap_or(UTF_8) })
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        self.encoding.decode(&self.bytes).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_exempts_only_what_it_lists() {
        for (url, list, exempt) in [
            ("https://a.test/x", "b.test, a.test", true),
            ("http://www.a.test:8080/", ".a.test", true),
            ("http://10.1.2.3/", "10.0.0.0/8", true),
            ("https://a.test/", "*", true),
            ("https://nota.test/", "a.test", false),
            ("https://a.test/", "<local>;, 10.*", false),
        ] {
            assert_eq!(is_exempt(&url.parse().unwrap(), list.to_owned()), exempt, "{url} with {list}");
        }
    }
}
