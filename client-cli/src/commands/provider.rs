use std::io::IsTerminal;

use anyhow::{Result, ensure};
use lens_protocol::{ProviderApiClient, ProviderChange, ProviderInfo, Providers};
use serde_json::json;

use super::wizard;
use crate::App;
use crate::args::ProviderArgs;
use crate::output::Exit;
use crate::text::table;

pub async fn run(app: &App, args: ProviderArgs) -> Result<Exit> {
    let client = app.connect().await?;
    if let Some(name) = args.switch {
        let active = client.switch_provider(name).await?.active.unwrap_or_default();
        return app.output.done(&json!({ "active": active }), &format!("The active provider is now {active}."));
    }
    if let Some(name) = args.remove {
        let active = client.remove_provider(name.clone()).await?.active;
        let text = format!("Removed {name}. The active provider is {}.", active.as_deref().unwrap_or("none"));
        return app.output.done(&json!({ "removed": name, "active": active }), &text);
    }
    let info = if let Some(provider) = args.provider {
        let (model, api_key, base_url) = (args.model, args.api_key, args.base_url);
        client.set_provider(ProviderChange { provider, model, api_key, base_url, effort: None }).await?
    } else if args.list || app.output.json {
        return list(app, &client.providers().await?);
    } else {
        let advice = "Without one, run `lens provider --provider NAME --model MODEL [--api-key KEY] [--base-url URL]`.";
        ensure!(
            std::io::stdin().is_terminal() && std::io::stderr().is_terminal(),
            "The set-up needs a terminal. {advice}"
        );
        match wizard::run(&client, app.world()).await? {
            Some(info) => info,
            None => return Ok(app.output.fail("Cancelled. Nothing was changed.", Exit::Cancelled)),
        }
    };
    let model = info.model.as_deref().unwrap_or("its newest model that can call tools");
    app.output.done(&info, &format!("The active provider is now {}, with {model}.", info.provider))
}

fn list(app: &App, providers: &Providers) -> Result<Exit> {
    let row = |info: &ProviderInfo| {
        let mark = if providers.active.as_ref() == Some(&info.provider) { "*" } else { " " };
        vec![
            format!("{mark} {}", info.provider),
            info.model.clone().unwrap_or_default(),
            info.base_url.clone().unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = providers.configured.iter().map(row).collect();
    let text = if rows.is_empty() {
        "No provider is configured. `lens provider` sets one up.".to_owned()
    } else {
        table(&rows)
    };
    let names: Vec<&String> = providers.configured.iter().map(|info| &info.provider).collect();
    app.output.done(&json!({ "providers": names, "active": providers.active }), &text)
}
