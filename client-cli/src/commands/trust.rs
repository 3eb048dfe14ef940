//! `lens trust`, and asking for it where a command meets something untrusted.

use std::path::Path;

use anyhow::Result;
use lens_protocol::client::Client;
use lens_protocol::{ProjectApiClient, TrustItem};
use serde_json::json;

use crate::App;
use crate::args::TrustArgs;
use crate::output::Exit;

pub async fn run(app: &App, args: TrustArgs) -> Result<Exit> {
    let client = app.connect().await?;
    let mut items = client.trust_items(app.cwd.clone()).await?;
    if !args.show {
        let digests = items.iter().filter(|_| !args.revoke).map(|item| item.digest.clone());
        items = client.set_trust(app.cwd.clone(), digests.collect()).await?;
    }
    app.output
        .done(&json!({ "trusted": items.iter().all(|item| item.trusted), "items": items }), &describe_trust(&items))
}

pub fn describe_trust(items: &[TrustItem]) -> String {
    let describe = |item: &TrustItem| {
        let standing = if item.trusted { "is trusted until it changes. It may" } else { "is not trusted. It would" };
        let effects = item.effects.iter().map(|effect| format!("  - {}\n", effect.replace('\n', "\\n")));
        format!("{} {standing}:\n{}", item.file.display(), effects.collect::<String>())
    };
    if items.is_empty() {
        "This repository supplies nothing that needs trust.".to_owned()
    } else {
        items.iter().map(describe).collect()
    }
}

pub async fn ask(app: &App, client: &Client, item: &TrustItem) -> Result<bool> {
    let agrees = app.confirm(&describe_trust(std::slice::from_ref(item)), "Trust it?");
    if agrees {
        add(client, &app.cwd, item).await?;
    }
    Ok(agrees)
}

/// Adds one item to those that are trusted.
pub async fn add(client: &Client, cwd: &Path, item: &TrustItem) -> Result<()> {
    let trusted = client.trust_items(cwd.to_owned()).await?.into_iter().filter(|item| item.trusted);
    client.set_trust(cwd.to_owned(), trusted.map(|item| item.digest).chain([item.digest.clone()]).collect()).await?;
    Ok(())
}

pub fn refuse(app: &App, item: TrustItem) -> Exit {
    app.output
        .fail(&format!("{}Nothing was run. `lens trust` accepts it.", describe_trust(&[item])), Exit::NeedsPermission)
}
