//! The list of commits, which loads what it needs while keys go on working.

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent};
use futures_util::future::LocalBoxFuture;
use lens_protocol::client::{Client, RpcError, explain};
use lens_protocol::{Activity, CommitDetail, CommitInfo, TimelinePage, TimelineQuery, WorkflowApiClient, World};
use ratatui::Frame;

use crate::ui::field::Field;
use crate::ui::{View, is_back};

/// How many commits are kept loaded below the one that is selected.
const AHEAD: usize = 100;

pub enum Action {
    Diff,
    AskAboutCommit,
    AskAboutHistory,
    Revert,
    Commit,
    Quit,
}

/// A call that is on its way. There is one of each kind at most, so holding a key down starts no crowd of gits.
type Loading<'a, T> = Option<LocalBoxFuture<'a, Result<T, RpcError>>>;

async fn arrival<T>(loading: &mut Loading<'_, T>) -> Result<T, RpcError> {
    let Some(call) = loading else { return std::future::pending().await };
    let result = call.await;
    *loading = None;
    result
}

pub struct Browser<'a> {
    client: &'a Client,
    world: World,
    pub commits: Vec<CommitInfo>,
    /// What loads more of them.
    pub next: Option<TimelineQuery>,
    /// It is past the end while the commits up to it are being loaded.
    wanted: usize,
    pub top: usize,
    pub height: usize,
    pub filter: Field,
    pub is_typing: bool,
    pub detail: Option<CommitDetail>,
    pub activity: Activity,
    /// Shown until the next key.
    pub notice: Option<String>,
    detail_asked_for: String,
    loading_page: Loading<'a, TimelinePage>,
    /// The filter has changed since that page was asked for.
    is_page_stale: bool,
    loading_detail: Loading<'a, CommitDetail>,
    loading_activity: Loading<'a, Activity>,
}

impl<'a> Browser<'a> {
    pub async fn open(client: &'a Client, world: World, words: &str) -> Result<Self> {
        let query = TimelineQuery { filter: words.to_owned(), ..TimelineQuery::default() };
        let TimelinePage { commits, next } = client.timeline(world.clone(), Some(query)).await?;
        let mut filter = Field::default();
        filter.set(words);
        Ok(Self {
            loading_activity: Some(Box::pin(client.activity(world.clone()))),
            client,
            world,
            commits,
            next,
            wanted: 0,
            top: 0,
            height: 1,
            filter,
            is_typing: false,
            detail: None,
            activity: Activity::default(),
            notice: None,
            detail_asked_for: String::new(),
            loading_page: None,
            is_page_stale: false,
            loading_detail: None,
        })
    }

    pub fn place(&self) -> usize {
        self.wanted.min(self.commits.len().saturating_sub(1))
    }

    pub fn selected(&self) -> Option<&CommitInfo> {
        self.commits.get(self.place())
    }

    fn edit_filter(&mut self, edit: impl FnOnce(&mut Field)) {
        let before = self.filter.text().to_owned();
        edit(&mut self.filter);
        if self.filter.text() != before {
            self.next = Some(TimelineQuery { filter: self.filter.text().to_owned(), ..TimelineQuery::default() });
            (self.commits, self.wanted, self.top, self.is_page_stale) = (Vec::new(), 0, 0, true);
        }
    }

    fn load_what_is_missing(&mut self) {
        let (client, is_short) = (self.client, self.wanted.saturating_add(AHEAD.max(self.height)) > self.commits.len());
        if let Some(query) = self.next.clone().filter(|_| is_short && self.loading_page.is_none()) {
            let limit = Some(self.wanted.saturating_sub(self.commits.len()).max(2 * AHEAD));
            self.loading_page =
                Some(Box::pin(client.timeline(self.world.clone(), Some(TimelineQuery { limit, ..query }))));
            self.is_page_stale = false;
        }
        let hash = self.selected().map(|commit| commit.hash.clone());
        if let Some(hash) = hash.filter(|hash| *hash != self.detail_asked_for && self.loading_detail.is_none()) {
            self.detail_asked_for.clone_from(&hash);
            self.loading_detail = Some(Box::pin(client.show_commit(self.world.clone(), hash, None)));
        }
    }
}

impl View for Browser<'_> {
    type Output = Action;

    fn draw(&mut self, frame: &mut Frame) {
        super::draw::screen(self, frame);
    }

    fn key(&mut self, key: KeyEvent) -> Option<Action> {
        let place = self.place();
        self.notice = None;
        match key.code {
            KeyCode::Up => self.wanted = place.saturating_sub(1),
            KeyCode::Down => self.wanted = place + 1,
            KeyCode::PageUp => self.wanted = place.saturating_sub(self.height),
            KeyCode::PageDown => self.wanted = place + self.height,
            KeyCode::Esc if self.is_typing || !self.filter.text().is_empty() => {
                self.is_typing = false;
                self.edit_filter(|filter| drop(filter.set("")));
            }
            _ if is_back(key) => return Some(Action::Quit),
            KeyCode::Enter if self.is_typing => self.is_typing = false,
            _ if self.is_typing => self.edit_filter(|filter| filter.key(key)),
            KeyCode::Char('k') => self.wanted = place.saturating_sub(1),
            KeyCode::Char('j') => self.wanted = place + 1,
            KeyCode::Home | KeyCode::Char('g') => self.wanted = 0,
            KeyCode::End | KeyCode::Char('G') => self.wanted = usize::MAX,
            KeyCode::Char('/') => self.is_typing = true,
            KeyCode::Enter => return Some(Action::Diff),
            KeyCode::Char('a') => return Some(Action::AskAboutCommit),
            KeyCode::Char('?') => return Some(Action::AskAboutHistory),
            KeyCode::Char('x') => return Some(Action::Revert),
            KeyCode::Char('c') => return Some(Action::Commit),
            KeyCode::Char('q') => return Some(Action::Quit),
            _ => {}
        }
        None
    }

    fn paste(&mut self, text: &str) {
        self.is_typing = true;
        self.edit_filter(|filter| filter.paste(text.trim()));
    }

    async fn changed(&mut self) -> Option<Action> {
        self.load_what_is_missing();
        let loaded = tokio::select! {
            page = arrival(&mut self.loading_page) => page.inspect_err(|_| self.next = None).map(|page| {
                if !self.is_page_stale {
                    self.commits.extend(page.commits);
                    self.next = page.next;
                }
            }),
            detail = arrival(&mut self.loading_detail) => detail.map(|detail| self.detail = Some(detail)),
            activity = arrival(&mut self.loading_activity) => activity.map(|activity| self.activity = activity),
        };
        if let Err(error) = loaded {
            self.notice = Some(explain(&error.into()));
        }
        None
    }
}
