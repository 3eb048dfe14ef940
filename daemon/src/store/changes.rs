//! Which sessions refer to which of the ledger's contents.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::{SessionKey, SessionRow, Store, sessions, text};

pub(super) fn add(db: &Connection, session: SessionKey, time: i64, contents: &[String]) -> rusqlite::Result<()> {
    db.prepare_cached("UPDATE sessions SET changed = ? WHERE key = ?")?.execute([time, session])?;
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO contents VALUES (?, ?)")?;
    contents.iter().try_for_each(|content| insert.execute(params![session, content]).map(drop))
}

impl Store {
    pub fn latest_to_change_files(&self, workspace: &Path) -> Result<Option<SessionRow>> {
        let columns = sessions::COLUMNS;
        let sql =
            format!("SELECT {columns} FROM sessions WHERE workspace = ? AND changed ORDER BY changed DESC LIMIT 1");
        Ok(self.rows(&sql, [text(workspace)], sessions::read)?.pop())
    }

    /// Those that one session refers to, or any.
    pub fn contents(&self, session: Option<SessionKey>) -> Result<HashSet<String>> {
        let sql = "SELECT content FROM contents WHERE session BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62)";
        Ok(self.rows(sql, [session], |row| row.get(0))?.into_iter().collect())
    }
}
