use anyhow::{Context as _, Result, ensure};
use lens_protocol::ToolKind;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{echo, html, reach};
use crate::policy::Effect;
use crate::tool::capture::Capture;
use crate::tool::{Builtin, Context, Output, Permit, Prepared, image};
use crate::workspace::http::{self, Download};

const ACCEPT: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

/// Get a URL. Pages come as Markdown.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fetch {
    url: String,
}

impl Builtin for Fetch {
    const NAME: &'static str = "fetch";
    const KIND: ToolKind = ToolKind::Network;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let written = http::parse_url(&self.url)?;
        // A fragment is never sent.
        let mut url = written.clone();
        url.set_fragment(None);
        let given = [&written, &url].iter().any(|url| context.journal.was_given(url.as_str()));
        let effect = Effect::Fetch { url: url.clone(), given };
        Ok(Prepared::new(url.to_string(), effect, move |permit| fetch(permit, url, given)))
    }
}

async fn fetch(permit: Permit, url: Url, given: bool) -> Result<Output> {
    let failure = format!("Cannot fetch {url}");
    let reached = reach::get(&permit, url.clone(), given, ACCEPT).await?;
    let download = Download::read(reached.response).await.context(failure.clone())?;
    let present = move || {
        let failed = !download.status.is_success();
        if !failed && let Some(image) = image::decode(&download.bytes)? {
            return Ok(Output { text: "The image follows.".to_owned(), images: vec![image], ..Output::default() });
        }
        let mut text = match text_of(&download, &reached.url) {
            text if failed => format!("Error: HTTP {}.\n{}", download.status, text.unwrap_or_default()),
            text => text?,
        };
        // Even a given URL can hold the model's words: a site's own links repeat what it was last asked.
        text = echo::defuse(&text, &echo::request_of(&url), Some(&url));
        let text = Capture::bound(&permit.context, &permit.view.call, text.as_bytes());
        anyhow::Ok(Output { text, failed, ..Output::default() })
    };
    tokio::task::spawn_blocking(present).await?.context(failure)
}

fn text_of(download: &Download, url: &Url) -> Result<String> {
    let (text, media_type) = (download.text(), download.media_type.as_str());
    ensure!(
        !text.contains('\0') && media_type != "application/pdf",
        "it is neither text nor an image ({} bytes of type `{media_type}`)",
        download.bytes.len()
    );
    let text = match media_type {
        "text/html" | "application/xhtml+xml" => html::to_markdown(&text, url)
            .unwrap_or_else(|| format!("[The page is too deeply nested to convert. This is its HTML.]\n{text}")),
        _ => text.into_owned(),
    };
    Ok(if text.trim().is_empty() { "[It has no text. Scripts are not run.]".to_owned() } else { text })
}
