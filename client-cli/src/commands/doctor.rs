//! `lens doctor`.

use anyhow::{Result, anyhow};
use lens_protocol::client::explain;
use lens_protocol::{DaemonApiClient, Diagnosis, Health};
use serde_json::json;

use crate::App;
use crate::output::Exit;
use crate::text::table;

pub async fn run(app: &App) -> Result<Exit> {
    let checks = match app.connect().await {
        Ok(client) => {
            let running = format!("Lens {} is running as pid {}.", client.daemon.build.version, client.daemon.pid);
            [vec![Diagnosis::of("daemon", Ok(running), Health::Ok)], client.doctor(app.world()).await?].concat()
        }
        Err(error) => vec![Diagnosis::of("daemon", Err(anyhow!(explain(&error))), Health::Broken)],
    };
    let row = |check: &Diagnosis| {
        vec![format!("{:?}", check.status).to_lowercase(), check.name.clone(), check.detail.clone()]
    };
    app.output.done(&json!({ "checks": checks }), &table(&checks.iter().map(row).collect::<Vec<_>>()))?;
    Ok(if checks.iter().any(|check| check.status == Health::Broken) { Exit::Problems } else { Exit::Done })
}
