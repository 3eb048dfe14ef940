//! One client: lines in, lines out.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use lens_protocol::MAX_REQUEST_BYTES;
use rustix::event::{PollFd, PollFlags, Timespec};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::{Semaphore, mpsc};

use super::Daemon;
use super::dispatch::{Dispatcher, is_ordered};
use super::methods::Caller;
use super::peer::Peer;

/// Past either of these, the client is made to wait, which is what bounds the memory that it can cost.
const MAX_CALLS_IN_FLIGHT: usize = 64;
const MAX_UNSENT_MESSAGES: usize = 8;

pub async fn serve(daemon: Arc<Daemon>, stream: UnixStream, pid: Option<i32>) {
    daemon.clients.fetch_add(1, Ordering::Relaxed);
    let caller = Caller::new(daemon.clone(), Peer::identify(pid));
    let (reader, writer) = stream.into_split();
    let (outgoing, unsent) = mpsc::channel(MAX_UNSENT_MESSAGES);
    let dispatcher = Arc::new(Dispatcher::new(caller.clone(), outgoing));
    let read = async {
        let (mut reader, calls) = (BufReader::new(reader), Arc::new(Semaphore::new(MAX_CALLS_IN_FLIGHT)));
        while let Ok(Some(line)) = next_line(&mut reader).await {
            daemon.visits.fetch_add(1, Ordering::Relaxed);
            if line.as_deref().is_some_and(is_ordered) {
                dispatcher.handle(line).await;
                continue;
            }
            let (dispatcher, place) = (dispatcher.clone(), calls.clone().acquire_owned().await);
            // A task each, or a slow call would hold up its own cancel.
            tokio::spawn(async move {
                dispatcher.handle(line).await;
                drop(place);
            });
        }
        drop(dispatcher);
        // A client such as `echo … | socat` has said all it had to, but still listens. Writing ends once
        // its answers and subscriptions have.
        while !has_hung_up(reader.get_ref().as_ref()) {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        () = read => {}
        _ = write(writer, unsent) => {}
    }
    caller.hang_up();
    daemon.clients.fetch_sub(1, Ordering::Relaxed);
}

/// Nothing at the end of the input, and an inner nothing for a line that is too long.
async fn next_line(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Option<Vec<u8>>>> {
    let (mut line, mut too_long) = (Vec::new(), false);
    loop {
        line.clear();
        let count = (&mut *reader).take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line).await?;
        if count > MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
            too_long = true;
        } else if too_long || count == 0 {
            return Ok(too_long.then_some(None));
        } else if !line.trim_ascii().is_empty() {
            return Ok(Some(Some(line)));
        }
    }
}

async fn write(writer: OwnedWriteHalf, mut unsent: mpsc::Receiver<Box<RawValue>>) -> io::Result<()> {
    let mut writer = BufWriter::new(writer);
    while let Some(message) = unsent.recv().await {
        writer.write_all(message.get().as_bytes()).await?;
        writer.write_all(b"\n").await?;
        if unsent.is_empty() {
            writer.flush().await?;
        }
    }
    Ok(())
}

/// Whether the client has closed its end for reading as well as for writing.
fn has_hung_up(stream: &UnixStream) -> bool {
    let mut polled = [PollFd::new(stream, PollFlags::OUT)];
    rustix::event::poll(&mut polled, Some(&Timespec::default())).is_err()
        || polled[0].revents().contains(PollFlags::HUP)
}
