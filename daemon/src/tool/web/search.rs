use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use lens_protocol::ToolKind;
use reqwest::header::ACCEPT;
use reqwest::{RequestBuilder, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::echo;
use crate::config::SearchProvider::{self, Brave, Exa, Searxng, Tavily};
use crate::policy::Effect;
use crate::tool::capture::Capture;
use crate::tool::{Builtin, Context, Output, Permit, Prepared};
use crate::workspace::http::{self, Download, Route};

const DEFAULT_COUNT: usize = 5;
const MAX_COUNT: usize = 20;
const MAX_QUERY_BYTES: usize = 2000;
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Search the web.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    query: String,
    count: Option<usize>,
}

impl Builtin for Search {
    const NAME: &'static str = "search";
    const KIND: ToolKind = ToolKind::Network;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        ensure!(!self.query.trim().is_empty(), "The query is empty.");
        ensure!(self.query.len() <= MAX_QUERY_BYTES, "The query is over {MAX_QUERY_BYTES} bytes. Shorten it.");
        let service = Service::configured(context)?;
        Ok(Prepared::new(self.query.clone(), Effect::Search, |permit| self.run(service, permit)))
    }
}

impl Search {
    async fn run(self, service: Service, permit: Permit) -> Result<Output> {
        let count = self.count.unwrap_or(DEFAULT_COUNT).clamp(1, MAX_COUNT);
        let found = async {
            let request = service.request(&self.query, count, &permit.context)?;
            let download = Download::read(http::send(request, TIME_LIMIT).await?).await?;
            service.results(&download, count)
        };
        let host = service.url.host_str().unwrap_or_default();
        let found = found.await.with_context(|| format!("The search at {host} failed"))?;
        let text = if found.trim().is_empty() { "[No results.]" } else { &echo::defuse(&found, &self.query, None) };
        Ok(Capture::bound(&permit.context, &permit.view.call, text.as_bytes()).into())
    }
}

struct Service {
    provider: SearchProvider,
    url: Url,
    key: Option<String>,
}

impl Service {
    fn configured(context: &Context) -> Result<Self> {
        let config = context.settings.config.search.as_ref();
        let provider = config.map_or(Exa, |config| config.provider);
        let (base, path, variables): (_, _, &[&str]) = match provider {
            Exa => (Some("https://mcp.exa.ai"), "/mcp", &["EXA_API_KEY"]),
            Brave => {
                (Some("https://api.search.brave.com"), "/res/v1/web/search", &["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"])
            }
            Tavily => (Some("https://api.tavily.com"), "/search", &["TAVILY_API_KEY"]),
            Searxng => (None, "/search", &[]),
        };
        let base = config.and_then(|config| config.base_url.as_deref()).or(base);
        let base = base.context("SearXNG needs an address. Set `search.baseURL` in the config.")?;
        let mut url = http::parse_url(base).context("`search.baseURL` in the config is wrong")?;
        let prefix = url.path().trim_end_matches('/');
        url.set_path(&format!("{}{path}", prefix.strip_suffix(path).unwrap_or(prefix)));
        let written = config.and_then(|config| config.api_key.as_deref()).filter(|key| !key.trim().is_empty());
        let key = written.or_else(|| variables.iter().find_map(|name| context.world.var(name))).map(str::trim);
        match key {
            Some(key) => context.journal.secrets().learn_key("SEARCH_API_KEY", key),
            None if matches!(provider, Brave | Tavily) => {
                bail!("{provider:?} needs a key. Set `search.apiKey` in the config, or {}.", variables[0])
            }
            None => {}
        }
        Ok(Self { provider, url, key: key.map(str::to_owned) })
    }

    fn request(&self, query: &str, count: usize, context: &Context) -> Result<RequestBuilder> {
        let (client, url) = (Route::to(&self.url, &context.world).client()?, self.url.clone());
        let request = match self.provider {
            Exa => {
                let arguments = json!({ "query": query, "numResults": count, "type": "auto", "livecrawl": "fallback" });
                let params = json!({ "name": "web_search_exa", "arguments": arguments });
                client.post(url).json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }))
            }
            Brave => client.get(url).query(&[("q", query), ("count", &count.to_string())]),
            Tavily => client.post(url).json(&json!({ "query": query, "max_results": count })),
            Searxng => client.get(url).query(&[("q", query), ("format", "json")]),
        };
        let accept = if self.provider == Exa { "application/json, text/event-stream" } else { "application/json" };
        let request = request.header(ACCEPT, accept);
        Ok(match (&self.key, self.provider) {
            (None, _) => request,
            (Some(key), Exa) => request.header("x-api-key", key),
            (Some(key), Brave) => request.header("x-subscription-token", key),
            (Some(key), Tavily | Searxng) => request.bearer_auth(key),
        })
    }

    fn results(&self, download: &Download, count: usize) -> Result<String> {
        let (text, status) = (download.text(), download.status);
        let advice = match (status.as_u16(), self.provider) {
            (403, Searxng) => "Enable the `json` format in the server's settings. ",
            (401 | 403 | 429, _) => "Check `search` and its key in the config. ",
            _ => "",
        };
        ensure!(status.is_success(), "HTTP {status}. {advice}{text}");
        if self.provider == Exa {
            return tool_text(&text);
        }
        let reply: Value = serde_json::from_str(&text).ok().context(NOT_RESULTS)?;
        let (hits, summary) = match self.provider {
            // Brave leaves `web` out when it finds nothing.
            Brave if reply["type"] == "search" && reply["web"].is_null() => return Ok(String::new()),
            Brave => (&reply["web"]["results"], "description"),
            _ => (&reply["results"], "content"),
        };
        let show = |hit: &Value| ["title", "url", summary].map(|field| hit[field].as_str().unwrap_or("")).join("\n");
        Ok(hits.as_array().context(NOT_RESULTS)?.iter().take(count).map(show).collect::<Vec<_>>().join("\n\n"))
    }
}

const NOT_RESULTS: &str = "the answer is not a list of results. Check `search` in the config";

/// The text of an MCP tool's result, which comes as JSON or as one of a stream's events.
fn tool_text(body: &str) -> Result<String> {
    let events = body.lines().filter_map(|line| line.strip_prefix("data:"));
    let mut messages = std::iter::once(body).chain(events).filter_map(|json| serde_json::from_str::<Value>(json).ok());
    let reply = messages.find(|message| message.get("result").or(message.get("error")).is_some());
    let reply = reply.context(NOT_RESULTS)?;
    ensure!(reply["error"].is_null(), "{}", reply["error"]);
    let content = reply["result"]["content"].as_array().context(NOT_RESULTS)?;
    let text = content.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n\n");
    ensure!(reply["result"]["isError"] != true, "{text}");
    Ok(text)
}
