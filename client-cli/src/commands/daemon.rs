use anyhow::Result;
use lens_protocol::client::{self, Client};
use lens_protocol::{DaemonApiClient, VERSION};
use serde_json::json;

use crate::App;
use crate::args::DaemonCommand;
use crate::output::Exit;

pub async fn run(app: &App, command: DaemonCommand) -> Result<Exit> {
    let client = match command {
        DaemonCommand::Start => Some(app.connect().await?),
        _ => Client::connect_running(&app.home).await?,
    };
    let Some(client) = client else {
        let status = json!({ "running": false, "pid": null, "socket": app.home.sockets().next(), "version": VERSION });
        return app.output.done(&status, "The daemon is not running.");
    };
    if let DaemonCommand::Stop = command {
        let interrupted = match client.daemon_stop(None).await {
            Err(error) if client::is_gone(&error) => Vec::new(),
            stopping => stopping?.busy,
        };
        client.closed().await?;
        let lines = interrupted.iter().map(|session| format!("\nInterrupted session {session}."));
        let text = format!("The daemon has stopped.{}", lines.collect::<String>());
        return app
            .output
            .done(&json!({ "running": false, "pid": client.daemon.pid, "interrupted": interrupted }), &text);
    }
    let status = client.daemon_status().await?;
    let (socket, log) = (status.socket.display(), status.log.display());
    let busy = if status.busy.is_empty() { "none".to_owned() } else { status.busy.join(", ") };
    let text = format!(
        "Lens {} is running as pid {}.\nSocket: {socket}\nLog: {log}\nBusy sessions: {busy}",
        status.version, status.pid
    );
    let mut value = json!(status);
    value["running"] = json!(true);
    app.output.done(&value, &text)
}
