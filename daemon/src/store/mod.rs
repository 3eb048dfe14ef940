//! SQLite. No other module holds SQL.

mod changes;
mod checks;
mod events;
mod grants;
mod memory;
mod prompts;
mod reviews;
mod search;
mod sessions;
mod usage;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row};
use rusqlite_migration::{M, Migrations};

pub use self::events::NewEvent;
pub use self::grants::Grant;
pub use self::reviews::StoredReview;
pub use self::sessions::{NewSession, SessionKey, SessionRow, Standing};
pub use self::usage::Spent;

/// Applied in order. A released one never changes.
const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("001-initial.sql"))];

const DAMAGED: &str = "It is damaged. Restore it, or run `lens daemon stop` and move it away to start afresh.";

/// One connection, used by one caller at a time, so no write ever meets a busy database. A commit takes
/// microseconds and is made in place; whatever grows with the data belongs on a blocking thread.
pub struct Store {
    connection: Mutex<Connection>,
    path: PathBuf,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path).map_err(|error| explain(path, error))?;
        let store = Self { connection: Mutex::new(connection), path: path.to_owned() };
        // Before any pragma that writes: a newer database must stay as it is.
        let version: u32 = store.with(|db| db.pragma_query_value(None, "user_version", |row| row.get(0)))?;
        if version as usize > MIGRATIONS.len() {
            bail!("{} was written by a newer Lens. Upgrade Lens, or set LENS_HOME to another folder.", path.display());
        }
        store.with(|db| {
            db.set_prepared_statement_cache_capacity(64);
            db.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
                 PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY;",
            )
        })?;
        if (version as usize) < MIGRATIONS.len() {
            let migrated = Migrations::from_slice(MIGRATIONS).to_latest(&mut store.connection.lock());
            migrated.map_err(|error| match error {
                rusqlite_migration::Error::RusqliteError { err, .. } => explain(path, err),
                error => anyhow!("Cannot upgrade {}: {error}", path.display()),
            })?;
        }
        Ok(store)
    }

    /// Moves the write-ahead log into the database and empties it. Deleted text lingers there until then.
    pub fn checkpoint(&self) -> Result<()> {
        self.with(|db| db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)"))
    }

    /// Reads every page, on a connection of its own so that turns go on meanwhile. It blocks.
    pub fn check(&self) -> Result<String> {
        let verdict = Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .and_then(|db| db.pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0)));
        let (verdict, path) = (verdict.map_err(|error| explain(&self.path, error))?, self.path.display());
        ensure!(verdict == "ok", "{path} fails its check. {DAMAGED}");
        Ok(format!("{path} is sound."))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.connection.lock()).map_err(|error| explain(&self.path, error))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.with(|db| db.prepare_cached(sql)?.execute(params))
    }

    fn rows<T>(&self, sql: &str, params: impl Params, read: fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        self.with(|db| db.prepare_cached(sql)?.query_map(params, read)?.collect())
    }
}

fn explain(path: &Path, error: rusqlite::Error) -> anyhow::Error {
    let advice = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => "Check that its disk has free space.",
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            "Make it and its folder writable, or set LENS_HOME to another folder."
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => DAMAGED,
        Some(ErrorCode::DatabaseBusy) => "Close the other program that has it open.",
        _ => "See the daemon's log.",
    };
    anyhow!("Cannot use {}: {error}. {advice}", path.display())
}

fn text(path: &Path) -> std::borrow::Cow<'_, str> {
    path.to_string_lossy()
}

/// A search for the words of `text`, joined by `operator`. Each is quoted, so none is read as FTS syntax.
fn match_words(text: &str, operator: &str) -> Option<String> {
    const MAX_WORDS: usize = 200;
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words = words.filter(|word| word.contains(char::is_alphanumeric)).take(MAX_WORDS);
    let quoted: Vec<String> = words.map(|word| format!("\"{}\"", word.replace('"', "\"\""))).collect();
    (!quoted.is_empty()).then(|| quoted.join(operator))
}
