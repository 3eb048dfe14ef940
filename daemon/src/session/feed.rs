//! Following a session. Each reader has a cursor into the log and goes at its own pace, so a turn never
//! waits for a client, and a slow client costs no memory.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use lens_protocol::{Block, Delta, DeltaKind, Event, REPLY_ITEM, Record};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::watch;

use super::Session;

/// Deltas that arrive within this are sent as one. It is less than a frame of a screen.
const MERGE_WINDOW: Duration = Duration::from_millis(8);
const MAX_DELTA_BYTES: usize = 256 << 10;
/// Of a command's output, only about this much of the end is kept for those who watch.
const OUTPUT_TAIL_BYTES: usize = 16 << 10;

/// The text of the items that are not finished.
#[derive(Default)]
pub(super) struct Live {
    items: Vec<Item>,
    made: u64,
    readers: usize,
}

struct Item {
    /// Tells this reply from the last, which had the same name.
    serial: u64,
    name: String,
    kind: DeltaKind,
    /// How many bytes came before `text`.
    dropped: usize,
    text: String,
}

impl Live {
    pub fn extend(&mut self, name: &str, kind: DeltaKind, text: &str) {
        let index = self.items.iter().position(|item| item.kind == kind && item.name == name).unwrap_or_else(|| {
            self.made += 1;
            self.items.push(Item { serial: self.made, name: name.to_owned(), kind, dropped: 0, text: String::new() });
            self.items.len() - 1
        });
        let item = &mut self.items[index];
        item.text.push_str(text);
        if kind == DeltaKind::Output && item.text.len() > 2 * OUTPUT_TAIL_BYTES {
            let excess = item.text.ceil_char_boundary(item.text.len() - OUTPUT_TAIL_BYTES);
            item.text.drain(..excess);
            item.dropped += excess;
        }
    }

    pub fn finish(&mut self, event: &Event) {
        self.items.retain(|item| !event.finishes(&item.name));
    }

    /// What there is of a reply that will not be finished.
    pub fn unfinished_reply(&self) -> Vec<Block> {
        let block = |item: &Item| match item.kind {
            DeltaKind::Reasoning => Block::Reasoning { text: item.text.clone() },
            _ => Block::Text { text: item.text.clone() },
        };
        self.items.iter().filter(|item| item.name == REPLY_ITEM).map(block).collect()
    }
}

pub struct Feed {
    session: Arc<Session>,
    after: u64,
    wants_live: bool,
    stored: watch::Receiver<()>,
    streamed: watch::Receiver<()>,
    /// How far each live item has been sent.
    sent: HashMap<u64, usize>,
    readers_told: usize,
    /// Live events as of `until`. They wait until the stored ones up to there have been sent.
    held: Vec<Event>,
    until: u64,
    is_streaming: bool,
}

impl Feed {
    pub fn new(session: Arc<Session>, after: u64, wants_live: bool) -> Self {
        session.state.lock().live.readers += 1;
        session.streamed.send_replace(());
        let (stored, streamed) = (session.stored.subscribe(), session.streamed.subscribe());
        let (sent, held) = (HashMap::new(), Vec::new());
        Self {
            session,
            after,
            wants_live,
            stored,
            streamed,
            sent,
            readers_told: 1,
            held,
            until: 0,
            is_streaming: false,
        }
    }

    /// The next events, as JSON. Stored ones go out as they were stored, without being parsed.
    pub async fn next(&mut self) -> Result<Vec<Box<RawValue>>> {
        loop {
            if self.after < self.until {
                let page = self.session.services.store.events(self.session.key, self.after, self.until)?;
                let Some(last) = page.last() else { bail!("The session was deleted.") };
                self.after = last.seq;
                return Ok(page.into_iter().filter_map(|stored| RawValue::from_string(stored.json).ok()).collect());
            }
            if !self.held.is_empty() {
                self.is_streaming = true;
                let record = |event| to_raw_value(&Record { seq: None, time: None, event });
                return Ok(self.held.drain(..).map(record).collect::<Result<_, _>>()?);
            }
            if std::mem::take(&mut self.is_streaming) {
                tokio::time::timeout(MERGE_WINDOW, self.stored.changed()).await.ok();
            }
            if !self.look()? {
                tokio::select! {
                    _ = self.stored.changed() => {}
                    _ = self.streamed.changed(), if self.wants_live => {}
                }
            }
        }
    }

    /// Takes one consistent look at the session, and says whether there is anything to send.
    fn look(&mut self) -> Result<bool> {
        self.stored.mark_unchanged();
        self.streamed.mark_unchanged();
        let state = self.session.state.lock();
        self.until = state.info.last_seq;
        if let Some(why) = state.closed.as_ref().filter(|_| self.after >= self.until) {
            bail!("{why}");
        }
        if self.wants_live {
            let live = &state.live;
            if std::mem::replace(&mut self.readers_told, live.readers) != live.readers {
                self.held.push(Event::Clients { count: live.readers });
            }
            self.sent.retain(|serial, _| live.items.iter().any(|item| item.serial == *serial));
            for item in &live.items {
                let sent = self.sent.entry(item.serial).or_default();
                let offset = item.dropped.max(*sent);
                let rest = &item.text[offset - item.dropped..];
                let text = rest[..rest.floor_char_boundary(MAX_DELTA_BYTES)].to_owned();
                *sent = offset + text.len();
                if !text.is_empty() {
                    self.held.push(Event::Delta(Delta { item: item.name.clone(), kind: item.kind, offset, text }));
                }
            }
        }
        Ok(self.after < self.until || !self.held.is_empty())
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.session.state.lock().live.readers -= 1;
        self.session.streamed.send_replace(());
    }
}
