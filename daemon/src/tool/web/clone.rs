use anyhow::{Context as _, Result, ensure};
use lens_protocol::{ToolKind, digest};
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;

use super::checkout::{Remote, checkout};
use super::reach::{self, Reached};
use crate::policy::Effect;
use crate::tool::{Builtin, Context, Output, Permit, Prepared};
use crate::workspace::http;

/// Shallow-clone an https git repository to a folder that you can read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloneCall {
    url: String,
}

impl Builtin for CloneCall {
    const NAME: &'static str = "clone";
    const KIND: ToolKind = ToolKind::Network;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let url = http::parse_url(&self.url)?;
        ensure!(url.query().or(url.fragment()).is_none(), "Give the repository's URL without `?` or `#`.");
        let stem = url.as_str().trim_end_matches('/');
        let stem = stem.strip_suffix(".git").unwrap_or(stem);
        let given = ["", "/", ".git"].iter().any(|ending| context.journal.was_given(&format!("{stem}{ending}")));
        let name = stem.rsplit('/').next().unwrap_or_default().chars();
        let name: String = name.filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c)).take(40).collect();
        let name = format!("{name}-{}", &digest(stem.as_bytes())[..8]);
        let effect = Effect::Fetch { url: url.clone(), given };
        Ok(Prepared::new(url.to_string(), effect, move |permit| clone(permit, url, given, name)))
    }
}

async fn clone(permit: Permit, url: Url, given: bool, name: String) -> Result<Output> {
    let context = &permit.context;
    let folder = context.journal.folder().join("clones").join(name);
    if folder.exists() {
        return Ok(format!("It was cloned earlier into {}", folder.display()).into());
    }
    let remote = locate(&permit, &url, given).await?;
    let cloned = checkout(&remote, &folder, &context.world, &context.launcher).await;
    cloned.with_context(|| format!("Cannot clone {url}"))?;
    Ok(format!("Cloned into {}", folder.display()).into())
}

/// Makes git's first request in its place, since git cannot be made to ask about a redirect.
async fn locate(permit: &Permit, repository: &Url, given: bool) -> Result<Remote> {
    const REFS: &str = "/info/refs";
    let mut refs = repository.clone();
    refs.set_path(&format!("{}{REFS}", repository.path().trim_end_matches('/')));
    refs.set_query(Some("service=git-upload-pack"));
    let Reached { response, mut url, addresses } = reach::get(permit, refs, given, "*/*").await?;
    let (status, media_type) = (response.status(), http::media_type(&response));
    let path = url.path().strip_suffix(REFS).filter(|_| status.is_success() && media_type != "text/html");
    let path = path.map(str::to_owned).with_context(|| {
        format!("There is no public git repository at {repository} (HTTP {status}). Check the URL.")
    })?;
    url.set_path(&path);
    url.set_query(None);
    url.set_fragment(None);
    Ok(Remote { url, addresses, shallow: media_type == "application/x-git-upload-pack-advertisement" })
}
