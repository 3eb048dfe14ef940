//! `lens rpc`: the socket on stdin and stdout. Its caller may be on another machine, so this process
//! supplies what only this machine knows: the environment, the umask, and where relative folders start.

use std::io;
use std::time::Duration;

use anyhow::Result;
use lens_protocol::{MAX_REQUEST_BYTES, World, client};
use rustix::event::{PollFd, PollFlags, Timespec};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedWriteHalf;

use crate::App;
use crate::output::Exit;

pub async fn run(app: &App) -> Result<Exit> {
    // Connecting as a client first is what replaces an older daemon.
    let _client = app.connect().await?;
    let (mut incoming, outgoing) = client::dial(&app.home.create()?).await?.into_split();
    let send = async {
        // After stdin ends, answers and subscriptions still arrive. But through `docker exec` the end of
        // stdin is the only sign of a killed script, whose prompt has to stop.
        let owns_a_prompt = forward(app.world(), outgoing).await.unwrap_or_default();
        while !owns_a_prompt && !is_stdout_closed() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let mut stdout = tokio::io::stdout();
    tokio::select! {
        received = tokio::io::copy(&mut incoming, &mut stdout) => drop(received?),
        () = send => {}
    }
    Ok(Exit::Done)
}

/// Sends stdin on, and says whether it held an `owned` prompt.
async fn forward(here: World, mut daemon: OwnedWriteHalf) -> io::Result<bool> {
    let (mut stdin, mut line, mut owns_a_prompt) = (BufReader::new(tokio::io::stdin()), Vec::new(), false);
    // What is too long or is not JSON goes on as it is, for the daemon to refuse.
    while (&mut stdin).take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line).await? > 0 {
        if let Ok(mut message) = serde_json::from_slice::<Value>(&line) {
            let mut is_changed = false;
            let requests = match &mut message {
                Value::Array(batch) => &mut batch[..],
                single => std::slice::from_mut(single),
            };
            for params in requests.iter_mut().filter_map(|request| request.get_mut("params")) {
                owns_a_prompt |= params["options"]["owned"] == true;
                is_changed |= localise(params, &here);
            }
            if is_changed {
                line = format!("{message}\n").into_bytes();
            }
        }
        daemon.write_all(&line).await?;
        line.clear();
    }
    Ok(owns_a_prompt)
}

/// Says whether the parameters have anything to do with a place.
fn localise(params: &mut Value, here: &World) -> bool {
    if let Some(world) = params.get_mut("world").and_then(Value::as_object_mut) {
        world.entry("env").or_insert_with(|| json!(here.env));
        world.entry("umask").or_insert(json!(here.umask));
    }
    let mut is_placed = false;
    for place in ["/cwd", "/world/cwd"] {
        if let Some(Value::String(cwd)) = params.pointer_mut(place) {
            *cwd = here.cwd.join(&*cwd).to_string_lossy().into_owned();
            is_placed = true;
        }
    }
    is_placed
}

fn is_stdout_closed() -> bool {
    let stdout = io::stdout();
    let mut polled = [PollFd::new(&stdout, PollFlags::OUT)];
    rustix::event::poll(&mut polled, Some(&Timespec::default())).is_ok()
        && polled[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
