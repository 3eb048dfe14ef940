//! A bordered list of findings to read, pick from and hand to a session. It knows nothing of where they came from.

mod draw;
mod request;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use lens_protocol::Finding;
use ratatui::Frame;

pub use self::request::request;
use crate::ui::field::Field;
use crate::ui::{Pager, Terminal, View, is_back};

/// How the user left it.
pub enum Choice {
    Close,
    /// Those that are selected, else the current one.
    Load(Vec<Finding>),
    /// Only after [`Navigator::with_trace`].
    Trace(PathBuf),
}

/// What ends one showing of the view.
pub enum Step {
    Leave(Choice),
    Edit(usize),
    Read(usize),
}

#[derive(Default)]
pub struct Navigator {
    title: String,
    /// Where the findings' paths start.
    root: PathBuf,
    findings: Vec<Finding>,
    can_trace: bool,
    selected: BTreeSet<usize>,
    expanded: BTreeSet<usize>,
    filter: Field,
    is_typing: bool,
    /// Each finding's line in lower case, made when a filter is first typed.
    searched: Vec<String>,
    /// The findings that pass the filter. `cursor` and `top` are places in this.
    shown: Vec<usize>,
    cursor: usize,
    top: usize,
    page: usize,
    /// In place of the hints, until the next key.
    complaint: Option<String>,
}

impl Navigator {
    pub fn new(title: impl Into<String>, root: PathBuf, findings: Vec<Finding>) -> Self {
        Self { title: title.into(), root, shown: (0..findings.len()).collect(), findings, ..Self::default() }
    }

    pub fn with_trace(self) -> Self {
        Self { can_trace: true, ..self }
    }

    /// It keeps its place and selection, so it can be shown again once the choice is acted on.
    pub async fn browse(&mut self, terminal: &Terminal) -> Result<Choice> {
        let _screen = terminal.full_screen();
        loop {
            match terminal.show(self).await? {
                Step::Leave(choice) => return Ok(choice),
                Step::Read(index) => {
                    let finding = &self.findings[index];
                    terminal.show(&mut Pager::new(finding.place(), draw::details(finding).collect())).await?;
                }
                Step::Edit(index) => {
                    let Finding { path, line, .. } = &self.findings[index];
                    let opened = terminal.open_in_editor(&self.root.join(path), *line).await;
                    self.complaint = opened.err().map(|error| format!("{error:#}"));
                }
            }
        }
    }

    fn move_by(&mut self, rows: isize) {
        self.cursor = self.cursor.saturating_add_signed(rows).min(self.shown.len().saturating_sub(1));
    }

    fn edit_filter(&mut self, edit: impl FnOnce(&mut Field)) {
        edit(&mut self.filter);
        if self.searched.is_empty() {
            self.searched = self.findings.iter().map(|finding| finding.to_string().to_lowercase()).collect();
        }
        let typed = self.filter.text().to_lowercase();
        let words: Vec<&str> = typed.split_whitespace().collect();
        let passes = |index: &usize| words.iter().all(|word| self.searched[*index].contains(word));
        (self.shown, self.cursor, self.top) = ((0..self.findings.len()).filter(passes).collect(), 0, 0);
    }

    fn select_all_shown(&mut self) {
        if self.shown.iter().all(|index| self.selected.contains(index)) {
            self.selected.clear();
        } else {
            self.selected.extend(&self.shown);
        }
    }

    /// The keys that are about the finding under the cursor.
    fn act_on(&mut self, current: usize, code: KeyCode) -> Option<Step> {
        let toggle = |set: &mut BTreeSet<usize>| _ = set.remove(&current) || set.insert(current);
        let path = &self.findings[current].path;
        match code {
            KeyCode::Enter | KeyCode::Char(' ') => toggle(&mut self.expanded),
            KeyCode::Right | KeyCode::Char('l') => _ = self.expanded.insert(current),
            KeyCode::Left | KeyCode::Char('h') => _ = self.expanded.remove(&current),
            KeyCode::Tab | KeyCode::Char('s') => toggle(&mut self.selected),
            KeyCode::Char('v') => return Some(Step::Read(current)),
            KeyCode::Char('t') if !self.can_trace => {}
            KeyCode::Char('o' | 't') if !self.root.join(path).is_file() => {
                self.complaint = Some("This finding names no file.".to_owned());
            }
            KeyCode::Char('o') => return Some(Step::Edit(current)),
            KeyCode::Char('t') => return Some(Step::Leave(Choice::Trace(path.clone()))),
            _ => {}
        }
        None
    }
}

impl View for Navigator {
    type Output = Step;

    fn draw(&mut self, frame: &mut Frame) {
        self.render(frame);
    }

    fn key(&mut self, key: KeyEvent) -> Option<Step> {
        self.complaint = None;
        let (current, page) = (self.shown.get(self.cursor).copied(), self.page.max(1) as isize);
        match key.code {
            KeyCode::Up => self.move_by(-1),
            KeyCode::Down => self.move_by(1),
            _ if self.is_typing && is_back(key) => {
                self.is_typing = false;
                self.edit_filter(|filter| *filter = Field::default());
            }
            KeyCode::Enter if self.is_typing => self.is_typing = false,
            _ if self.is_typing => self.edit_filter(|filter| filter.key(key)),
            code if code == KeyCode::Char('q') || is_back(key) => return Some(Step::Leave(Choice::Close)),
            _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {}
            KeyCode::Char('k') => self.move_by(-1),
            KeyCode::Char('j') => self.move_by(1),
            KeyCode::PageUp => self.move_by(-page),
            KeyCode::PageDown => self.move_by(page),
            KeyCode::Home | KeyCode::Char('g') => self.move_by(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.move_by(isize::MAX),
            KeyCode::Char('/') => self.is_typing = true,
            KeyCode::Char('S') => self.select_all_shown(),
            KeyCode::Char('e' | 'a') => {
                let picked = self.selected.iter().copied().chain(current.filter(|_| self.selected.is_empty()));
                let picked: Vec<Finding> = picked.map(|index| self.findings[index].clone()).collect();
                return (!picked.is_empty()).then_some(Step::Leave(Choice::Load(picked)));
            }
            code => return self.act_on(current?, code),
        }
        None
    }

    fn paste(&mut self, text: &str) {
        if self.is_typing {
            self.edit_filter(|filter| filter.paste(text.trim()));
        }
    }
}
