//! Full-text search over sessions. The index trails the log, so that no step pays for it.

use std::path::Path;

use anyhow::Result;
use lens_protocol::{Block, Content, Event, Record, SearchHit};
use rusqlite::params;
use serde_json::Value;

use super::{SessionKey, Store, match_words, sessions, text};

const MAX_HITS: usize = 50;

impl Store {
    /// Brings the index up to date, a page at a time so that turns can store events in between.
    pub fn index_sessions(&self) -> Result<()> {
        let behind = "SELECT key, searched_seq FROM sessions WHERE (open OR search_behind)";
        for (key, seq) in self.rows(behind, [], |row| Ok((row.get(0)?, row.get::<_, i64>(1)?)))? {
            let mut after = seq as u64;
            while let Some(last) = self.index_page(key, after)? {
                after = last;
            }
        }
        Ok(())
    }

    fn index_page(&self, key: SessionKey, after: u64) -> Result<Option<u64>> {
        let page = self.events(key, after, i64::MAX as u64)?;
        let last = page.last().map(|event| event.seq);
        let texts = page.iter().filter_map(|stored| {
            let record: Record = serde_json::from_str(&stored.json).ok()?;
            Some((stored.seq as i64, searchable(record.event)?))
        });
        let texts: Vec<(i64, String)> = texts.collect();
        self.with(|db| {
            let transaction = db.transaction()?;
            // Matches no row if the session was deleted meanwhile, or another caller got here first.
            let claim = "UPDATE sessions SET searched_seq = ?1,
                search_behind = EXISTS (SELECT 1 FROM events WHERE session = key AND seq > ?1)
                WHERE key = ?2 AND searched_seq = ?3";
            if transaction.prepare_cached(claim)?.execute([last.unwrap_or(after) as i64, key, after as i64])? == 0 {
                return Ok(None);
            }
            for (seq, text) in texts {
                let insert = "INSERT INTO search (rowid, text) VALUES (?, ?)";
                transaction.prepare_cached(insert)?.execute(params![key << 32 | seq, text])?;
            }
            transaction.commit().map(|()| last)
        })
    }

    /// The latest sessions that hold every word of `words`, in their title or anywhere in their history.
    pub fn search_sessions(&self, words: &str, workspace: Option<&Path>) -> Result<Vec<SearchHit>> {
        self.index_sessions()?;
        let (Some(any), Some(each)) = (match_words(words, " OR "), match_words(words, "\n")) else {
            return Ok(Vec::new());
        };
        let sql = format!(
            "SELECT {} FROM sessions WHERE (?1 IS NULL OR workspace = ?1) AND (instr(lower(title), lower(?2)) OR key IN (
                SELECT search.rowid >> 32 FROM json_each(?3) AS word, search WHERE search MATCH word.value
                GROUP BY 1 HAVING count(DISTINCT word.key) = json_array_length(?3)
             )) ORDER BY updated DESC LIMIT {MAX_HITS}",
            sessions::COLUMNS
        );
        let each = Value::from_iter(each.lines()).to_string();
        let found = self.rows(&sql, params![workspace.map(text), words.trim(), each], sessions::read)?;
        let snippet = "SELECT snippet(search, 0, '', '', '…', 16) FROM search
            WHERE search MATCH ?1 AND rowid BETWEEN ?2 << 32 AND ((?2 + 1) << 32) - 1 LIMIT 1";
        let hit = |row: sessions::SessionRow| {
            let snippet = self.rows(snippet, params![any, row.key], |row| row.get(0))?.pop().unwrap_or_default();
            Ok(SearchHit { info: row.info, snippet })
        };
        found.into_iter().map(hit).collect()
    }
}

fn searchable(event: Event) -> Option<String> {
    let parts: Vec<String> = match event {
        Event::Prompt(prompt) => {
            let files = prompt.files.into_iter().map(|file| match file.content {
                Content::Text(text) => text,
                Content::Image(_) => file.name,
            });
            std::iter::once(prompt.text).chain(files).collect()
        }
        Event::Reply(reply) => {
            let text = |block| if let Block::Text { text } = block { Some(text) } else { None };
            reply.blocks.into_iter().filter_map(text).collect()
        }
        Event::ToolFinished(result) => vec![result.view.description, result.text, result.diff.unwrap_or_default()],
        _ => Vec::new(),
    };
    (!parts.is_empty()).then(|| parts.join("\n"))
}
