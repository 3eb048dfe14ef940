use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Text;

use super::field::Field;
use super::{Line, View, is_back, is_ctrl, lines, with_footer};

/// Lines to scroll through and search. It is a view, and through `render` and `scroll` a pane of another.
#[derive(Default)]
pub struct Pager {
    title: String,
    lines: Vec<Line>,
    /// The lines, folded to the width of `area`.
    rows: Vec<Line>,
    area: Rect,
    top: usize,
    search: Field,
    is_typing: bool,
}

impl Pager {
    pub fn new(title: impl Into<String>, lines: Vec<Line>) -> Self {
        Self { title: title.into(), lines, ..Self::default() }
    }

    pub fn at_end(self) -> Self {
        Self { top: usize::MAX, ..self }
    }

    pub fn render(&mut self, frame: &mut Frame, area: Rect) {
        if std::mem::replace(&mut self.area, area).width != area.width {
            self.rows = self.lines.iter().flat_map(|line| lines::fold(line, area.width.into())).collect();
        }
        self.top = self.top.min(self.rows.len().saturating_sub(area.height.into()));
        frame.render_widget(self.rows[self.top..].iter().take(area.height.into()).cloned().collect::<Text>(), area);
    }

    /// Acts on the keys that move, and ignores the others.
    pub fn scroll(&mut self, key: KeyEvent) {
        let page = (self.area.height as isize - 1).max(1);
        self.top = self.top.saturating_add_signed(match key.code {
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Enter | KeyCode::Char('j') => 1,
            KeyCode::PageUp | KeyCode::Char('b') => -page,
            KeyCode::PageDown | KeyCode::Char(' ' | 'f') => page,
            KeyCode::Char('u') => -page / 2,
            KeyCode::Char('d') => page / 2,
            KeyCode::Home | KeyCode::Char('g') => isize::MIN,
            KeyCode::End | KeyCode::Char('G') => isize::MAX,
            _ => 0,
        });
    }

    fn find(&mut self, is_forward: bool) {
        let (wanted, count) = (self.search.text().to_lowercase(), self.rows.len());
        let mut order = (1..=count).map(|step| (self.top + if is_forward { step } else { count - step }) % count);
        self.top = order.find(|row| self.rows[*row].to_string().to_lowercase().contains(&wanted)).unwrap_or(self.top);
    }
}

impl View for Pager {
    type Output = ();

    fn draw(&mut self, frame: &mut Frame) {
        let hints = match self.is_typing {
            true => format!("/{}", self.search.text()),
            false => "↑↓ space b scroll · / n N search · q close".to_owned(),
        };
        let body = with_footer(frame, &self.title, &hints);
        self.render(frame, body);
        let last = (self.top + usize::from(body.height)).min(self.rows.len());
        let place = lines::line(format!(" {last}/{}", self.rows.len()), super::theme::DIM).right_aligned();
        frame.render_widget(place, Rect { y: body.bottom(), height: 1, ..body });
    }

    fn key(&mut self, key: KeyEvent) -> Option<()> {
        match key.code {
            _ if self.is_typing && is_back(key) => self.is_typing = false,
            KeyCode::Enter if self.is_typing => {
                self.is_typing = false;
                self.find(true);
            }
            _ if self.is_typing => self.search.key(key),
            code if code == KeyCode::Char('q') || is_back(key) || is_ctrl(key, 'o') => return Some(()),
            KeyCode::Char('/') => (self.is_typing, self.search) = (true, Field::default()),
            KeyCode::Char(letter @ ('n' | 'N')) => self.find(letter == 'n'),
            _ => self.scroll(key),
        }
        None
    }
}
