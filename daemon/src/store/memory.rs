use std::path::Path;

use anyhow::Result;
use lens_protocol::{Code, Memory};
use rusqlite::{Row, params};

use super::{Store, match_words, text};

const MAX_MEMORY_BYTES: usize = 2000;

fn read(row: &Row) -> rusqlite::Result<Memory> {
    Ok(Memory { id: row.get(0)?, content: row.get(1)? })
}

impl Store {
    /// Stores a memory, or returns the one that already says this.
    pub fn add_memory(&self, repository: &Path, content: &str) -> Result<Memory> {
        let content = content.trim();
        if content.is_empty() || content.len() > MAX_MEMORY_BYTES {
            let message = format!("A memory has 1 to {MAX_MEMORY_BYTES} bytes of text. Put longer notes in AGENTS.md.");
            return Err(Code::Invalid.error(message).into());
        }
        let sql = "INSERT INTO memories (repository, content) VALUES (?, ?)
            ON CONFLICT DO UPDATE SET content = content RETURNING id, content";
        Ok(self.rows(sql, params![text(repository), content], read)?.remove(0))
    }

    pub fn memories(&self, repository: &Path) -> Result<Vec<Memory>> {
        self.rows("SELECT id, content FROM memories WHERE repository = ? ORDER BY id", [text(repository)], read)
    }

    /// The memories that share words with `about`, the closest first.
    pub fn memories_about(&self, repository: &Path, about: &str) -> Result<Vec<Memory>> {
        let words = about.replace(|c: char| !c.is_alphanumeric(), " ");
        let Some(query) = match_words(&words, " OR ") else { return Ok(Vec::new()) };
        let sql = "SELECT id, memories.content FROM memory_search JOIN memories ON id = memory_search.rowid
            WHERE memory_search MATCH ? AND repository = ? ORDER BY rank LIMIT 100";
        self.rows(sql, params![query, text(repository)], read)
    }

    /// Deletes one memory, or all of the repository's, and returns them.
    pub fn delete_memories(&self, repository: &Path, id: Option<i64>) -> Result<Vec<Memory>> {
        let sql = "DELETE FROM memories WHERE repository = ? AND id = coalesce(?, id) RETURNING id, content";
        let deleted = self.rows(sql, params![text(repository), id], read)?;
        self.checkpoint()?;
        Ok(deleted)
    }
}
