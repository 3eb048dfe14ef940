use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::widgets::{List, ListState};

use super::field::Field;
use super::{Line, View, is_back, is_ctrl, lines, theme, with_footer};

/// The indices of the texts that match fuzzily, best first. Ties keep their order.
pub fn best_matches(typed: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<usize> {
    let pattern = Pattern::new(typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let mut score = |text: &str| pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher);
    let mut scored: Vec<_> =
        texts.into_iter().enumerate().filter_map(|(index, text)| Some((index, score(text.as_ref())?))).collect();
    scored.sort_by_key(|(_, score)| std::cmp::Reverse(*score));
    scored.into_iter().map(|(index, _)| index).collect()
}

/// A list that typing narrows. Its result is the index of the chosen row, or nothing if the user backs out.
pub struct Picker {
    title: String,
    rows: Vec<Line>,
    filter: Field,
    matches: Vec<usize>,
    list: ListState,
}

impl Picker {
    pub fn new(title: impl Into<String>, rows: Vec<Line>) -> Self {
        let (matches, list) = ((0..rows.len()).collect(), ListState::default());
        Self { title: title.into(), rows, filter: Field::default(), matches, list }.starting_at(0)
    }

    pub fn starting_at(mut self, row: usize) -> Self {
        self.list.select(Some(row));
        self
    }

    fn edit_filter(&mut self, edit: impl FnOnce(&mut Field)) {
        edit(&mut self.filter);
        self.matches = best_matches(self.filter.text(), self.rows.iter().map(Line::to_string));
        self.list = ListState::default().with_selected(Some(0));
    }
}

impl View for Picker {
    type Output = Option<usize>;

    fn draw(&mut self, frame: &mut Frame) {
        let hints = format!("{} of {} · type to filter · enter choose · esc back", self.matches.len(), self.rows.len());
        let body = with_footer(frame, &self.title, &hints);
        let [top, rest] = Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(body);
        let filter =
            Line::from(vec![lines::span("› ", theme::accent()), lines::span(self.filter.text(), theme::PLAIN)]);
        frame.set_cursor_position((filter.width().min(top.width.into()) as u16, top.y));
        frame.render_widget(filter, top);
        let list = List::new(self.matches.iter().map(|index| self.rows[*index].clone()));
        frame.render_stateful_widget(
            list.highlight_symbol("▸ ").highlight_style(theme::SELECTED),
            rest,
            &mut self.list,
        );
    }

    fn key(&mut self, key: KeyEvent) -> Option<Option<usize>> {
        match key.code {
            _ if is_back(key) => return Some(None),
            KeyCode::Enter => return self.matches.get(self.list.selected()?).map(|index| Some(*index)),
            code if code == KeyCode::Up || is_ctrl(key, 'p') => self.list.select_previous(),
            code if code == KeyCode::Down || is_ctrl(key, 'n') => self.list.select_next(),
            KeyCode::PageUp => self.list.scroll_up_by(10),
            KeyCode::PageDown => self.list.scroll_down_by(10),
            _ => self.edit_filter(|filter| filter.key(key)),
        }
        None
    }

    fn paste(&mut self, text: &str) {
        self.edit_filter(|filter| filter.paste(text.trim()));
    }
}
