//! HTTP clients, with the proxy and certificate settings of the client's environment.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lens_protocol::World;
use parking_lot::Mutex;
use reqwest::{Certificate, Client, ClientBuilder, NoProxy, Proxy, Response, Url};

/// All that makes one client differ from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    proxy: Option<String>,
    no_proxy: Option<String>,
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
        let proxy = proxy.filter(|_| !is_loopback(url));
        let tls = https || proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https:"));
        let certificates = var("SSL_CERT_FILE").filter(|_| tls);
        Self { no_proxy: proxy.as_ref().and(var("NO_PROXY")), proxy, certificates, tls }
    }

    pub fn is_proxied(&self) -> bool {
        self.proxy.is_some()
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
            builder = builder.proxy(proxy.no_proxy(self.no_proxy.as_deref().and_then(NoProxy::from_string)));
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

fn is_loopback(url: &Url) -> bool {
    url.host_str() == Some("localhost")
        || literal_address(url).is_some_and(|ip| ip.is_loopback() || ip.is_unspecified())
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
