use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use lens_protocol::{Action, Event};

use super::{Store, text};

impl Store {
    /// What was typed in the workspace's latest chats, the newest first and each text once.
    pub fn prompts(&self, workspace: &Path) -> Result<Vec<String>> {
        // The index of prompts spares reading every other event.
        let sql = "SELECT event FROM events WHERE rowid IN (SELECT rowid FROM events WHERE prompt IS NOT NULL)
            AND +session IN (SELECT key FROM sessions WHERE workspace = ? AND chat) AND octet_length(event) < 32768
            ORDER BY rowid DESC LIMIT 1000";
        let typed = |json: String| match serde_json::from_str(&json).ok()? {
            Event::Prompt(prompt) if prompt.action == Action::Message => Some(prompt.text),
            Event::Prompt(prompt) if prompt.action == Action::Shell => Some(format!("!{}", prompt.text)),
            _ => None,
        };
        let (events, mut seen) = (self.rows(sql, [text(workspace)], |row| row.get(0))?, HashSet::new());
        Ok(events.into_iter().filter_map(typed).filter(|text| seen.insert(text.clone())).collect())
    }
}
