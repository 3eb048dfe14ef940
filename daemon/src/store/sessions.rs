use std::path::{Path, PathBuf};

use anyhow::Result;
use lens_protocol::{SessionInfo, SessionState};
use rusqlite::{Row, params};

use super::{Store, text};

pub type SessionKey = i64;

pub(super) const COLUMNS: &str = "key, id, workspace, title, state, updated, chosen,
    (SELECT coalesce(max(seq), 0) FROM events WHERE session = key) AS last_seq";

#[derive(Debug, Clone)]
pub struct SessionRow {
    pub key: SessionKey,
    pub info: SessionInfo,
    pub chosen: bool,
}

pub struct NewSession<'a> {
    /// Absent to have one made up.
    pub id: Option<&'a str>,
    pub workspace: &'a Path,
    pub chat: bool,
}

/// What a session's row repeats of its events, so that listing reads none of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    pub state: SessionState,
    pub open: bool,
}

pub(super) fn read(row: &Row) -> rusqlite::Result<SessionRow> {
    let state = match row.get_ref("state")?.as_str()? {
        "running" => SessionState::Running,
        "waiting" => SessionState::Waiting,
        _ => SessionState::Idle,
    };
    let info = SessionInfo {
        id: row.get("id")?,
        title: row.get("title")?,
        state,
        workspace: PathBuf::from(row.get::<_, String>("workspace")?),
        updated: row.get("updated")?,
        last_seq: row.get::<_, i64>("last_seq")? as u64,
    };
    Ok(SessionRow { key: row.get("key")?, info, chosen: row.get("chosen")? })
}

impl Store {
    pub fn create_session(&self, new: NewSession) -> Result<SessionRow> {
        let id = new.id.map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
        let (updated, chosen) = (jiff::Timestamp::now().as_millisecond(), new.id.is_some());
        let key = self.with(|db| {
            db.prepare_cached("INSERT INTO sessions (id, workspace, chosen, chat, updated) VALUES (?, ?, ?, ?, ?)")?
                .insert(params![id, text(new.workspace), chosen, new.chat, updated])
        })?;
        let (title, state, workspace) = (String::new(), SessionState::Idle, new.workspace.to_owned());
        Ok(SessionRow { key, chosen, info: SessionInfo { id, title, state, workspace, updated, last_seq: 0 } })
    }

    pub fn session(&self, key: SessionKey) -> Result<Option<SessionRow>> {
        Ok(self.rows(&format!("SELECT {COLUMNS} FROM sessions WHERE key = ?"), [key], read)?.pop())
    }

    /// The sessions with this id: at most one in each workspace.
    pub fn sessions_named(&self, id: &str) -> Result<Vec<SessionRow>> {
        self.rows(&format!("SELECT {COLUMNS} FROM sessions WHERE id = ?"), [id], read)
    }

    pub fn latest_chat(&self, workspace: &Path) -> Result<Option<SessionRow>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM sessions WHERE workspace = ? AND chat AND last_seq > 0
             ORDER BY updated DESC, key DESC LIMIT 1"
        );
        Ok(self.rows(&sql, [text(workspace)], read)?.pop())
    }

    pub fn is_chat(&self, key: SessionKey) -> Result<bool> {
        Ok(self.rows("SELECT chat FROM sessions WHERE key = ?", [key], |row| row.get::<_, bool>(0))? == [true])
    }

    pub fn list_sessions(&self, workspace: Option<&Path>) -> Result<Vec<SessionRow>> {
        let select = |filter| format!("SELECT {COLUMNS} FROM sessions WHERE {filter} ORDER BY updated DESC, key DESC");
        match workspace {
            Some(workspace) => self.rows(&select("workspace = ? AND last_seq > 0"), [text(workspace)], read),
            None => self.rows(&select("last_seq > 0"), [], read),
        }
    }

    /// The sessions that the last daemon left unfinished.
    pub fn open_sessions(&self) -> Result<Vec<SessionRow>> {
        self.rows(&format!("SELECT {COLUMNS} FROM sessions WHERE (open OR search_behind) AND open"), [], read)
    }

    pub fn set_title(&self, key: SessionKey, title: &str) -> Result<()> {
        self.execute("UPDATE sessions SET title = ? WHERE key = ?", params![title, key]).map(drop)
    }

    /// Deletes the sessions, and leaves none of their text in the database or its log.
    pub fn delete_sessions(&self, keys: &[SessionKey]) -> Result<()> {
        self.with(|db| {
            let transaction = db.transaction()?;
            for key in keys {
                transaction
                    .execute("DELETE FROM search WHERE rowid BETWEEN ?1 << 32 AND ((?1 + 1) << 32) - 1", [key])?;
                transaction.execute("DELETE FROM sessions WHERE key = ?", [key])?;
            }
            transaction.commit()
        })?;
        self.checkpoint()
    }
}
