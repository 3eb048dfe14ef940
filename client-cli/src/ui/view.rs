//! Views that fill the alternate screen.

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::{Constraint, Layout, Rect};

use super::{Terminal, lines, theme};
use crate::output;

pub trait View {
    type Output;

    fn draw(&mut self, frame: &mut Frame);

    /// A result ends the view.
    fn key(&mut self, key: KeyEvent) -> Option<Self::Output>;

    fn paste(&mut self, _text: &str) {}

    /// For a view that changes by itself: returns once it has, and is dropped when a key comes first.
    async fn changed(&mut self) -> Option<Self::Output> {
        std::future::pending().await
    }
}

impl Terminal {
    /// Runs a view to its result. The view keeps its state, so it can be shown again after that was acted on.
    pub async fn show<V: View>(&self, view: &mut V) -> Result<V::Output> {
        let _screen = self.full_screen();
        output::print("\x1b[H\x1b[J")?;
        let mut screen = ratatui::Terminal::new(CrosstermBackend::new(std::io::stdout()))?;
        loop {
            screen.draw(|frame| view.draw(frame))?;
            let result = tokio::select! {
                event = self.next() => match event? {
                    Event::Key(key) => view.key(key),
                    Event::Paste(text) => {
                        view.paste(&text);
                        None
                    }
                    _ => None,
                },
                result = view.changed() => result,
            };
            if let Some(result) = result {
                return Ok(result);
            }
        }
    }
}

pub fn is_ctrl(key: KeyEvent, letter: char) -> bool {
    key.code == KeyCode::Char(letter) && key.modifiers == KeyModifiers::CONTROL
}

/// Esc or Ctrl+C.
pub fn is_back(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc || is_ctrl(key, 'c')
}

/// Draws a title in the top row and hints in the bottom row, and returns the space between them.
pub fn with_footer(frame: &mut Frame, title: &str, hints: &str) -> Rect {
    let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [top, body, bottom] = Layout::vertical(rows).areas(frame.area());
    frame.render_widget(lines::line(title, theme::BOLD), top);
    frame.render_widget(lines::line(hints, theme::DIM), bottom);
    body
}
