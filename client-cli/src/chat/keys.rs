//! What each key does at the prompt.

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent};
use lens_protocol::{HistoryApiClient, Mode, SessionApiClient};

use super::Chat;
use super::question::Question;
use crate::output::Exit;
use crate::ui::is_ctrl;

const QUIT_HINT: &str = "ctrl+c again quits";

pub const HELP: &[(&str, &str)] = &[
    ("enter", "Send. During a turn, steer it"),
    ("shift+enter, ctrl+j", "New line. So does \\ before enter"),
    ("esc", "Cancel the turn"),
    ("↑ ↓, ctrl+r", "Go through earlier prompts, or search them"),
    ("@path, !command", "Attach a file, or run a command yourself"),
    ("tab, shift+tab", "Complete, or change the mode"),
    ("ctrl+o", "Expand every call, with the whole session"),
    ("ctrl+g", "Write the message in $EDITOR"),
    ("ctrl+d", "Quit. A running turn goes on"),
];

impl Chat<'_> {
    pub(super) async fn on_input(&mut self, input: Event) -> Result<()> {
        match input {
            Event::Key(key) => {
                let was_warned = self.hint.take() == Some(QUIT_HINT);
                if self.composer.search_key(key) || self.question_key(key).await? || self.menu_key(key).await? {
                    return Ok(());
                }
                self.on_key(key, was_warned).await
            }
            Event::Paste(text) => {
                if !self.question.paste(&text) {
                    self.composer.paste(&text);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    async fn on_key(&mut self, key: KeyEvent, was_warned: bool) -> Result<()> {
        let (is_empty, is_busy) = (self.composer.is_empty(), self.session.is_busy() || self.awaited.is_some());
        let field = &mut self.composer.field;
        match key.code {
            KeyCode::Enter if !key.modifiers.is_empty() => field.insert("\n"),
            KeyCode::Enter if field.before_cursor().ends_with('\\') => {
                field.replace_from(field.before_cursor().len() - 1, "\n");
            }
            KeyCode::Enter => return self.submit().await,
            KeyCode::Esc if is_busy => return self.cancel().await,
            KeyCode::BackTab => self.set_mode(match self.options.mode {
                Mode::Ask => Mode::Auto,
                Mode::Auto => Mode::Edit,
                Mode::Edit => Mode::Plan,
                _ => Mode::Ask,
            }),
            code if code == KeyCode::Up || is_ctrl(key, 'p') => return self.go(-1).await,
            code if code == KeyCode::Down || is_ctrl(key, 'n') => return self.go(1).await,
            _ if is_ctrl(key, 'j') => field.insert("\n"),
            _ if is_ctrl(key, 'c') && !is_empty => drop(self.composer.take()),
            _ if is_ctrl(key, 'c') && is_busy && self.records.is_some() => return self.cancel().await,
            _ if is_ctrl(key, 'c') && !was_warned => self.hint = Some(QUIT_HINT),
            _ if is_ctrl(key, 'c') || (is_ctrl(key, 'd') && is_empty) => self.exit = Some(Exit::Done),
            _ if is_ctrl(key, 'o') => return self.show_transcript().await,
            _ if is_ctrl(key, 'l') => return self.terminal.clear(),
            _ if is_ctrl(key, 'z') => return self.terminal.stop_until_continued(),
            _ if is_ctrl(key, 'r') => {
                self.load_history().await?;
                self.composer.start_search();
            }
            _ if is_ctrl(key, 'g') => {
                let edited = self.terminal.edit(&self.composer.expand(self.composer.field.text()), ".md").await?;
                self.composer.field.set(edited);
            }
            _ => field.key(key),
        }
        Ok(())
    }

    /// Up (-1) or down (1): through the draft's rows, and then through the history.
    async fn go(&mut self, step: isize) -> Result<()> {
        if self.composer.is_recalling() || !self.composer.move_rows(step, self.terminal) {
            self.load_history().await?;
            self.composer.recall(-step);
        }
        Ok(())
    }

    async fn load_history(&mut self) -> Result<()> {
        if !self.composer.has_older_history && self.records.is_some() {
            self.composer.add_older_history(self.client.prompts(self.app.cwd.clone()).await?);
        }
        Ok(())
    }

    pub(super) fn set_mode(&mut self, mode: Mode) {
        self.options.mode = mode;
        if mode != Mode::Plan {
            self.after_plan = mode;
        }
        if matches!(self.question, Question::Plan) {
            self.question = Question::None;
        }
    }

    /// A message from this terminal that was still waiting returns to the prompt.
    pub(super) async fn cancel(&mut self) -> Result<()> {
        self.ensure_connected().await?;
        let waiting = self.session.detail.queue.iter().find(|prompt| Some(&prompt.prompt) == self.awaited.as_ref());
        if let Some(prompt) = waiting.filter(|_| self.composer.is_empty()) {
            self.composer.set(super::echo::as_typed(prompt));
        }
        self.client.cancel(self.id(), self.app.here(), None).await?;
        Ok(())
    }
}
