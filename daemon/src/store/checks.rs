//! The results of verification, each with the fingerprint of what was checked, and what Fallow last ran.

use std::path::Path;

use anyhow::Result;
use rusqlite::params;

use super::{Store, text};

/// Older results are kept so that an undo, or a switch of branch, finds its own again.
const KEPT_PER_WORKSPACE: u32 = 100;

impl Store {
    pub fn last_fallow(&self, workspace: &Path) -> Result<Option<Vec<String>>> {
        let sql = "SELECT args FROM last_fallow WHERE workspace = ?";
        let stored: Option<String> = self.rows(sql, [text(workspace)], |row| row.get(0))?.pop();
        Ok(stored.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    pub fn set_last_fallow(&self, workspace: &Path, args: &[String]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO last_fallow (workspace, args) VALUES (?, ?)";
        self.execute(sql, params![text(workspace), serde_json::to_string(args)?]).map(drop)
    }

    pub fn has_verifications(&self, workspace: &Path) -> Result<bool> {
        let sql = "SELECT 1 FROM verifications WHERE workspace = ? LIMIT 1";
        Ok(!self.rows(sql, [text(workspace)], |_| Ok(()))?.is_empty())
    }

    pub fn verification(&self, workspace: &Path, fingerprint: &str) -> Result<Option<String>> {
        let sql = "SELECT result FROM verifications WHERE workspace = ? AND fingerprint = ?";
        Ok(self.rows(sql, params![text(workspace), fingerprint], |row| row.get(0))?.pop())
    }

    pub fn add_verification(&self, workspace: &Path, fingerprint: &str, result: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO verifications (workspace, fingerprint, result) VALUES (?, ?, ?)";
        self.execute(sql, params![text(workspace), fingerprint, result])?;
        let sql = "DELETE FROM verifications WHERE id IN
            (SELECT id FROM verifications WHERE workspace = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
        self.execute(sql, params![text(workspace), KEPT_PER_WORKSPACE]).map(drop)
    }
}
