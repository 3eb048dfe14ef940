use anyhow::Result;
use jiff::Timestamp;
use lens_protocol::Usage;
use rusqlite::{Connection, params};

use super::{SessionKey, Store};

const SLOT_SECONDS: i64 = 900;

/// What one session spent on one model in a quarter of an hour.
pub struct Spent {
    pub at: Timestamp,
    pub session: String,
    pub model: String,
    pub usage: Usage,
}

pub(super) fn add(db: &Connection, session: SessionKey, time: i64, model: &str, usage: Usage) -> rusqlite::Result<()> {
    let sql = "INSERT INTO usage VALUES (?, (SELECT id FROM sessions WHERE key = ?), ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET input = input + excluded.input, cached = cached + excluded.cached,
            output = output + excluded.output, cost = cost + excluded.cost";
    let slot = time / 1000 / SLOT_SECONDS * SLOT_SECONDS;
    let [input, cached, output] = [usage.input_tokens, usage.cached_tokens, usage.output_tokens].map(|n| n as i64);
    db.prepare_cached(sql)?.execute(params![slot, session, model, input, cached, output, usage.cost_usd]).map(drop)
}

impl Store {
    /// The newest first.
    pub fn spent_since(&self, start: Timestamp) -> Result<Vec<Spent>> {
        let sql =
            "SELECT slot, session, model, input, cached, output, cost FROM usage WHERE slot >= ? ORDER BY slot DESC";
        self.rows(sql, [start.as_second()], |row| {
            let count = |column| row.get::<_, i64>(column).map(|n| n as u64);
            let usage = Usage {
                input_tokens: count(3)?,
                cached_tokens: count(4)?,
                output_tokens: count(5)?,
                cost_usd: row.get(6)?,
            };
            let at = Timestamp::from_second(row.get(0)?).unwrap_or_default();
            Ok(Spent { at, session: row.get(1)?, model: row.get(2)?, usage })
        })
    }

    /// The known cost of everything since `start`.
    pub fn cost_since(&self, start: Timestamp) -> Result<f64> {
        let sql = "SELECT total(cost) FROM usage WHERE slot >= ?";
        Ok(self.rows(sql, [start.as_second()], |row| row.get(0))?.pop().unwrap_or_default())
    }
}
