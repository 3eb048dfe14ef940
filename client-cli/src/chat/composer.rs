//! The message that is being written, and those that came before it.

use std::collections::VecDeque;

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use crate::text::counted;
use crate::ui::field::{Field, pasted};
use crate::ui::{Interrupted, Line, Terminal, is_back, is_ctrl, lines, theme};

/// A longer paste stands in the draft as a label.
const INLINE_LINES: usize = 10;
const INLINE_BYTES: usize = 2000;
const MARK_WIDTH: usize = 2;

#[derive(Default)]
pub struct Composer {
    pub field: Field,
    /// Each label, and the text that it stands for.
    pastes: Vec<(String, String)>,
    /// The newest first.
    history: Vec<String>,
    pub has_older_history: bool,
    /// Which entry of the history is shown, and the draft that it replaced.
    recalled: Option<(usize, String)>,
    search: Option<Field>,
    /// What was pressed during a wait, and could not be acted on then.
    typed_ahead: VecDeque<Event>,
}

fn is_text(key: KeyEvent) -> bool {
    matches!(key.code, KeyCode::Char(_) | KeyCode::Backspace) && (key.modifiers - KeyModifiers::SHIFT).is_empty()
}

impl Composer {
    pub async fn next(&mut self, terminal: &Terminal) -> Result<Event> {
        match self.typed_ahead.pop_front() {
            Some(event) => Ok(event),
            None => terminal.next().await,
        }
    }

    /// Takes text until `work` is done, and keeps other keys for later. A second Ctrl+C gives up.
    pub async fn during<T>(
        &mut self,
        terminal: &Terminal,
        above: &[Line],
        below: &[Line],
        work: impl Future<Output = T>,
    ) -> Result<T> {
        let mut work = std::pin::pin!(work);
        let is_interrupt = |event: &Event| event.as_key_event().is_some_and(|key| is_ctrl(key, 'c'));
        loop {
            self.draw(terminal, &[], above, below)?;
            tokio::select! {
                biased;
                event = terminal.next() => match event? {
                    Event::Key(key) if is_text(key) && self.typed_ahead.is_empty() && self.search.is_none() => {
                        self.field.key(key);
                    }
                    event if is_interrupt(&event) && self.typed_ahead.iter().any(is_interrupt) => {
                        return Err(Interrupted.into());
                    }
                    event => self.typed_ahead.push_back(event),
                },
                done = &mut work => return Ok(done),
            }
        }
    }

    pub fn draw(&self, terminal: &Terminal, finished: &[Line], above: &[Line], below: &[Line]) -> Result<()> {
        let (width, height) = terminal.size();
        let (rows, (row, column)) = self.field.layout(width.saturating_sub(MARK_WIDTH), height / 3);
        let mut live = [above, &lines::hang(lines::span("› ", theme::accent().bold()), rows)].concat();
        let mut cursor = (above.len() + row, MARK_WIDTH + column);
        match &self.search {
            Some(search) => {
                let line =
                    Line::from(vec![lines::span("  search: ", theme::DIM), lines::span(search.text(), theme::PLAIN)]);
                cursor = (live.len(), line.width());
                live.push(line);
            }
            None => live.extend_from_slice(below),
        }
        terminal.draw(finished, live, Some(cursor))
    }

    pub fn is_empty(&self) -> bool {
        self.field.text().is_empty()
    }

    /// Whether the next key is probably meant for the draft.
    pub fn is_in_use(&self) -> bool {
        !self.is_empty() || self.search.is_some() || !self.typed_ahead.is_empty()
    }

    pub fn move_rows(&mut self, step: isize, terminal: &Terminal) -> bool {
        self.field.move_rows(step, terminal.size().0.saturating_sub(MARK_WIDTH))
    }

    pub fn paste(&mut self, text: &str) {
        if let Some(search) = &mut self.search {
            search.paste(text);
            return self.find(0);
        }
        self.insert(pasted(text));
    }

    fn insert(&mut self, text: String) {
        let count = text.lines().count();
        if count <= INLINE_LINES && text.len() <= INLINE_BYTES {
            return self.field.insert(&text);
        }
        let label = format!("[paste {}: {}]", self.pastes.len() + 1, counted(count, "line"));
        self.field.insert(&label);
        self.pastes.push((label, text));
    }

    pub fn set(&mut self, text: String) {
        self.field.set("");
        self.insert(text);
    }

    /// With each paste in place of its label.
    pub fn expand(&self, draft: &str) -> String {
        let (mut whole, mut rest) = (String::new(), draft);
        let first = |rest: &str| self.pastes.iter().filter_map(|paste| Some((rest.find(&paste.0)?, paste))).min();
        while let Some((at, (label, text))) = first(rest) {
            whole.extend([&rest[..at], text]);
            rest = &rest[at + label.len()..];
        }
        whole + rest
    }

    /// Moves the draft into the history, and returns it as it was shown.
    pub fn take(&mut self) -> String {
        let draft = self.field.set("");
        let whole = self.expand(&draft);
        self.recalled = None;
        if !whole.trim().is_empty() {
            self.history.retain(|entry| *entry != whole);
            self.history.insert(0, whole);
        }
        draft
    }

    pub fn add_older_history(&mut self, mut older: Vec<String>) {
        older.retain(|entry| !self.history.contains(entry));
        self.history.extend(older);
        self.has_older_history = true;
    }

    pub fn forget_history(&mut self) {
        (self.history, self.recalled, self.has_older_history) = (Vec::new(), None, false);
    }

    pub fn is_recalling(&self) -> bool {
        self.recalled.as_ref().is_some_and(|(index, _)| self.history[*index] == self.field.text())
    }

    /// Shows an older entry (1) or a newer one (-1), and after the newest, the draft again.
    pub fn recall(&mut self, step: isize) {
        match self.recalled.as_ref().map_or(-1, |(index, _)| *index as isize) + step {
            ..0 => self.restore_draft(),
            index => self.show_entry(index as usize),
        }
    }

    fn show_entry(&mut self, index: usize) {
        let Some(entry) = self.history.get(index).cloned() else { return };
        let draft = self.recalled.take().map_or_else(|| self.field.text().to_owned(), |(_, draft)| draft);
        self.recalled = Some((index, draft));
        self.set(entry);
    }

    fn restore_draft(&mut self) {
        if let Some((_, draft)) = self.recalled.take() {
            self.field.set(draft);
        }
    }

    pub fn start_search(&mut self) {
        self.search = Some(Field::default());
    }

    /// Says whether a search was going on, and took the key.
    pub fn search_key(&mut self, key: KeyEvent) -> bool {
        let Some(search) = &mut self.search else { return false };
        if is_text(key) {
            search.key(key);
            self.find(0);
        } else if is_ctrl(key, 'r') {
            self.find(self.recalled.as_ref().map_or(0, |(index, _)| index + 1));
        } else {
            self.search = None;
            if is_back(key) {
                self.restore_draft();
            }
        }
        true
    }

    fn find(&mut self, from: usize) {
        let wanted = self.search.as_ref().map(|search| search.text().to_lowercase()).unwrap_or_default();
        if let Some(index) = (from..self.history.len()).find(|at| self.history[*at].to_lowercase().contains(&wanted)) {
            self.show_entry(index);
        }
    }
}
