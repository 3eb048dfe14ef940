use std::collections::HashMap;
use std::path::PathBuf;

use super::{Client, RpcError, Subscription};
use crate::{DeltaKind, Event, Record, SessionApiClient, SessionInfo};

/// A place in a session's events. It outlasts a connection: hand it a new client and it goes on
/// with nothing missed or repeated, deltas included.
pub struct Feed {
    session: String,
    workspace: PathBuf,
    after: u64,
    live: bool,
    subscription: Option<Subscription<Record>>,
    /// How much of each unfinished item has been handed out.
    delivered: HashMap<(String, DeltaKind), usize>,
}

impl Feed {
    /// Follows the events after the `seq` in `after`; with `live`, those that are not stored too.
    pub fn new(session: &SessionInfo, after: u64, live: bool) -> Self {
        let (session, workspace) = (session.id.clone(), session.workspace.clone());
        Self { session, workspace, after, live, subscription: None, delivered: HashMap::new() }
    }

    /// The next event. It fails if the connection or the session is gone. Safe to use in `select!`.
    pub async fn next(&mut self, client: &Client) -> Result<Record, RpcError> {
        loop {
            let subscription = match &mut self.subscription {
                Some(subscription) => subscription,
                None => {
                    let (session, cwd) = (self.session.clone(), Some(self.workspace.clone()));
                    self.subscription.insert(client.attach(session, cwd, Some(self.after), Some(self.live)).await?)
                }
            };
            let Some(record) = subscription.next().await else {
                // Attaching again cures a lag, and otherwise gives the error that explains the end.
                self.subscription = None;
                continue;
            };
            if let Some(record) = self.advance(record?) {
                return Ok(record);
            }
        }
    }

    fn advance(&mut self, mut record: Record) -> Option<Record> {
        if let Event::Delta(delta) = &mut record.event {
            let delivered = self.delivered.entry((delta.item.clone(), delta.kind)).or_default();
            let repeated = delivered.saturating_sub(delta.offset);
            delta.text = delta.text.get(repeated..).filter(|new| !new.is_empty())?.to_owned();
            delta.offset += repeated;
            *delivered = delta.offset + delta.text.len();
        }
        self.delivered.retain(|(item, _), _| !record.event.finishes(item));
        self.after = record.seq.unwrap_or(self.after);
        Some(record)
    }
}
