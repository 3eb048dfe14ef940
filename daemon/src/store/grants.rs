use std::path::Path;

use anyhow::Result;
use rusqlite::params;

use super::{Store, text};

#[derive(Clone, Copy)]
pub enum Grant {
    /// A rule that the answer "always" stored.
    Rule,
    /// The digest of something that the repository supplies.
    Trust,
}

impl Grant {
    fn name(self) -> &'static str {
        match self {
            Self::Rule => "rule",
            Self::Trust => "trust",
        }
    }
}

impl Store {
    pub fn grants(&self, repository: &Path, kind: Grant) -> Result<Vec<String>> {
        let sql = "SELECT value FROM grants WHERE repository = ? AND kind = ?";
        self.rows(sql, params![text(repository), kind.name()], |row| row.get(0))
    }

    pub fn grant(&self, repository: &Path, kind: Grant, value: &str) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO grants VALUES (?, ?, ?)", params![text(repository), kind.name(), value])?;
        Ok(())
    }

    /// Says whether there was such a grant.
    pub fn revoke(&self, repository: &Path, kind: Grant, value: &str) -> Result<bool> {
        let sql = "DELETE FROM grants WHERE repository = ? AND kind = ? AND value = ?";
        Ok(self.execute(sql, params![text(repository), kind.name(), value])? > 0)
    }
}
