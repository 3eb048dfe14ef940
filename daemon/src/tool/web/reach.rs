//! From a URL that the gate has passed to a response, with each address and redirect checked on the way.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use reqwest::header::{ACCEPT, LOCATION};
use reqwest::{Client, Response, Url};

use super::echo;
use crate::policy::{Effect, network};
use crate::tool::Permit;
use crate::workspace::http::{self, Route};

const MAX_REDIRECTS: usize = 10;
const LOOKUP_LIMIT: Duration = Duration::from_secs(15);
const REQUEST_LIMIT: Duration = Duration::from_secs(30);

pub struct Reached {
    pub response: Response,
    /// Where the redirects ended.
    pub url: Url,
    /// The checked addresses of that host. There are none if a proxy looks it up.
    pub addresses: Vec<IpAddr>,
}

pub async fn get(permit: &Permit, mut url: Url, mut given: bool, accept: &str) -> Result<Reached> {
    let mut trail = permit.view.description.clone();
    let (mut client, mut addresses) = admit(permit, &url, &mut trail).await?;
    for _ in 0..=MAX_REDIRECTS {
        let request = client.get(url.clone()).header(ACCEPT, accept);
        let response = http::send(request, REQUEST_LIMIT).await.with_context(|| format!("Cannot reach {url}"))?;
        let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) else {
            return Ok(Reached { response, url, addresses });
        };
        let location = String::from_utf8_lossy(location.as_bytes());
        let next = url.join(&location).map_or_else(|_| location.into_owned(), String::from);
        let next = http::parse_url(&next).context("The server's redirect was not followed")?;
        // The verdict and the addresses hold for a whole origin.
        if next.origin() != url.origin() {
            // A server may pass on what it was sent, or go wherever the URL tells it to.
            given = (given && !echo::names_host(&url, &next)) || permit.context.journal.was_given(next.as_str());
            trail = format!("{trail} → {next}");
            permit.require(&Effect::Fetch { url: next.clone(), given }, &trail).await?;
            (client, addresses) = admit(permit, &next, &mut trail).await?;
        }
        url = next;
    }
    bail!("The server redirected more than {MAX_REDIRECTS} times.")
}

/// A client that is tied to the addresses that were checked, since a second lookup could give others.
async fn admit(permit: &Permit, url: &Url, trail: &mut String) -> Result<(Client, Vec<IpAddr>)> {
    let route = Route::to(url, &permit.context.world);
    let host = url.host_str().unwrap_or_default();
    let addresses = match http::literal_address(url) {
        Some(address) => vec![address],
        None if http::is_localhost(url) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        None if route.proxy_resolves() => Vec::new(),
        None => look_up(host).await.with_context(|| format!("Cannot find the host {host}"))?,
    };
    let private = addresses.iter().find(|address| network::is_private(**address));
    // A yes to a name that looks public is no yes to the private address behind it.
    if let Some(address) = private.filter(|_| url.domain().is_some_and(|name| !network::is_private_name(name))) {
        *trail = format!("{trail} → {address}");
    }
    if private.is_some() || (addresses.is_empty() && network::is_private_name(host)) {
        permit.require(&Effect::PrivateAddress, trail).await?;
    }
    let mut builder = route.builder()?.gzip(true);
    if !addresses.is_empty() {
        let sockets: Vec<_> = addresses.iter().map(|address| SocketAddr::new(*address, 0)).collect();
        builder = builder.resolve_to_addrs(host, &sockets);
    }
    Ok((builder.build().context("Cannot set up HTTP")?, addresses))
}

async fn look_up(host: &str) -> Result<Vec<IpAddr>> {
    let found = tokio::time::timeout(LOOKUP_LIMIT, tokio::net::lookup_host((host, 0))).await??;
    let addresses: Vec<IpAddr> = found.map(|socket| socket.ip()).collect();
    anyhow::ensure!(!addresses.is_empty(), "it has no address");
    Ok(addresses)
}
