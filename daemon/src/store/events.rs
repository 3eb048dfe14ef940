use anyhow::Result;
use lens_protocol::Usage;
use rusqlite::params;

use super::{SessionKey, SessionRow, Standing, Store, changes, usage};

/// A read stops at the first event that takes it past this, so that replay needs little memory.
const PAGE_BYTES: usize = 256 << 10;

pub struct NewEvent<'a> {
    pub session: SessionKey,
    pub seq: u64,
    pub time: i64,
    pub json: &'a str,
    pub private: Option<&'a str>,
    /// Its idempotency key, if it is a prompt.
    pub prompt: Option<&'a str>,
    /// The session's title, if it has none yet.
    pub title: Option<&'a str>,
    /// The session's standing after it, if that is new.
    pub standing: Option<&'a Standing>,
    /// The model that it paid for, and how much.
    pub spent: Option<(&'a str, Usage)>,
    /// The ledger's contents that it refers to, if it is about changed files.
    pub contents: Option<&'a [String]>,
}

pub struct StoredEvent {
    pub seq: u64,
    pub json: String,
    pub private: Option<String>,
}

impl Store {
    /// Commits an event together with all that is derived from it.
    pub fn append(&self, event: NewEvent) -> Result<()> {
        self.with(|db| {
            let transaction = db.transaction()?;
            transaction
                .prepare_cached("INSERT INTO events (session, seq, event, private, prompt) VALUES (?, ?, ?, ?, ?)")?
                .execute(params![event.session, event.seq as i64, event.json, event.private, event.prompt])?;
            if let Some(standing) = event.standing {
                let sql = "UPDATE sessions SET state = ?, open = ?, updated = ?, search_behind = 1,
                    title = iif(title = '', coalesce(?, ''), title) WHERE key = ?";
                let values = params![standing.state.to_string(), standing.open, event.time, event.title, event.session];
                transaction.prepare_cached(sql)?.execute(values)?;
            }
            if let Some(contents) = event.contents {
                changes::add(&transaction, event.session, event.time, contents)?;
            }
            if let Some((model, spent)) = event.spent {
                usage::add(&transaction, event.session, event.time, model, spent)?;
            }
            transaction.commit()
        })
    }

    /// The first of the events from `after + 1` to `until`.
    pub fn events(&self, session: SessionKey, after: u64, until: u64) -> Result<Vec<StoredEvent>> {
        self.with(|db| {
            let sql = "SELECT seq, event, private FROM events WHERE session = ? AND seq > ? AND seq <= ? ORDER BY seq";
            let mut statement = db.prepare_cached(sql)?;
            let mut rows = statement.query([session, after as i64, until as i64])?;
            let (mut page, mut bytes) = (Vec::new(), 0);
            while bytes < PAGE_BYTES
                && let Some(row) = rows.next()?
            {
                let event = StoredEvent { seq: row.get::<_, i64>(0)? as u64, json: row.get(1)?, private: row.get(2)? };
                bytes += event.json.len();
                page.push(event);
            }
            Ok(page)
        })
    }

    /// All of them, a page at a time. It blocks, and ends early if the session is deleted meanwhile.
    pub fn replay(&self, session: SessionKey, mut after: u64, until: u64) -> impl Iterator<Item = Result<StoredEvent>> {
        let mut page = Vec::new().into_iter();
        std::iter::from_fn(move || {
            if page.len() == 0 && after < until {
                match self.events(session, std::mem::replace(&mut after, until), until) {
                    Ok(events) => page = events.into_iter(),
                    Err(error) => return Some(Err(error)),
                }
            }
            page.next().inspect(|event| after = event.seq).map(Ok)
        })
    }

    /// Where the prompt with this idempotency key was stored.
    pub fn find_prompt(&self, prompt: &str) -> Result<Option<(SessionRow, u64)>> {
        let sql = "SELECT session, seq FROM events WHERE prompt = ?";
        let found = self.rows(sql, [prompt], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64)))?.pop();
        let Some((key, seq)) = found else { return Ok(None) };
        Ok(self.session(key)?.map(|row| (row, seq)))
    }

    /// Copies the events up to `until` into the empty session `to`.
    pub fn copy_events(&self, from: SessionKey, to: SessionKey, until: u64, title: &str) -> Result<()> {
        self.with(|db| {
            let transaction = db.transaction()?;
            transaction.execute(
                "INSERT INTO events (session, seq, event, private)
                 SELECT ?, seq, event, private FROM events WHERE session = ? AND seq <= ?",
                [to, from, until as i64],
            )?;
            transaction
                .execute("INSERT INTO contents SELECT ?, content FROM contents WHERE session = ?", [to, from])?;
            transaction
                .execute("UPDATE sessions SET title = ?, search_behind = 1 WHERE key = ?", params![title, to])?;
            transaction.commit()
        })
    }
}
