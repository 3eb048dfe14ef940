//! Following a session, through restarts of the daemon.

use std::rc::Rc;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use lens_protocol::client::{Client, Feed, RpcError, explain, is_code, is_gone};
use lens_protocol::{Code, Event, Record, SessionApiClient, SessionDetail, SessionInfo};

use super::Chat;
use super::flow::{Detail, Flow};
use super::question::Question;
use super::standing::Standing;
use crate::ui::{Line, Pager, theme};

/// How many of a session's last events are printed when it is opened.
const REPLAYED_EVENTS: u64 = 300;

pub type Records = LocalBoxStream<'static, Result<Record, RpcError>>;

fn records(client: &Rc<Client>, session: &SessionInfo, after: u64, live: bool) -> Records {
    let next = async |(mut feed, client): (Feed, Rc<Client>)| Some((feed.next(&client).await, (feed, client)));
    stream::unfold((Feed::new(session, after, live), client.clone()), next).boxed_local()
}

async fn take(records: &mut Records, count: u64) -> Result<Vec<Event>> {
    let taken: Vec<_> = records.take(count as usize).collect().await;
    taken.into_iter().map(|record| Ok(record?.event)).collect()
}

impl Chat<'_> {
    /// Makes this the chat's session, and prints the end of it.
    pub async fn follow(&mut self, detail: SessionDetail) -> Result<()> {
        let skipped = detail.info.last_seq.saturating_sub(REPLAYED_EVENTS);
        let mut stream = records(&self.client, &detail.info, skipped, true);
        let events = self.wait(take(&mut stream, detail.info.last_seq - skipped)).await??;
        self.flow.end_reply();
        self.flush()?;
        self.flow = Flow::new(Detail::Replay, self.terminal.size().0);
        if skipped > 0 {
            self.flow.note("… ctrl+o shows what came before", theme::DIM);
        }
        events.iter().for_each(|event| self.flow.show(event));
        (self.flow.detail, self.flow.waiting) = (Detail::Brief, detail.queue.clone());
        (self.session, self.records) = (Standing::new(detail), Some(stream));
        (self.question, self.awaited) = (Question::None, None);
        Ok(())
    }

    pub(super) async fn start_session(&mut self) -> Result<()> {
        self.follow(self.client.open(self.app.cwd.clone(), None, None).await?).await
    }

    pub(super) async fn refresh_context(&mut self) -> Result<()> {
        self.session.detail.context_tokens = self.client.get(self.id(), self.app.here()).await?.context_tokens;
        Ok(())
    }

    /// The whole session with every call expanded.
    pub(super) async fn show_transcript(&mut self) -> Result<()> {
        self.ensure_connected().await?;
        let info = self.session.detail.info.clone();
        let events = self.wait(take(&mut records(&self.client, &info, 0, false), info.last_seq)).await??;
        let mut flow = Flow::new(Detail::Full, self.terminal.size().0);
        events.iter().for_each(|event| flow.show(event));
        let lines: Vec<Line> = flow.take_finished().into_iter().chain(self.flow.live(usize::MAX)).collect();
        self.terminal.show(&mut Pager::new("The whole session", lines).at_end()).await
    }

    pub(super) async fn recover(&mut self, error: RpcError) -> Result<()> {
        self.records = None;
        if is_code(&error, Code::NotFound) {
            self.flow.note("The session was deleted. This is a new one.", theme::notable());
            return self.start_session().await;
        }
        if !is_gone(&error) {
            self.flow.note(&explain(&error.into()), theme::bad());
            return self.start_session().await;
        }
        let client = self.client.clone();
        self.wait(client.closed()).await??;
        // A daemon that was stopped on purpose has removed its socket, and is left stopped until it is needed.
        if self.app.home.sockets().any(|socket| socket.exists()) {
            self.ensure_connected().await?;
        }
        Ok(())
    }

    pub(super) async fn look_for_daemon(&mut self) -> Result<()> {
        if self.records.is_none() && self.app.home.is_locked() {
            self.ensure_connected().await?;
        }
        Ok(())
    }

    /// Starts the daemon if need be, and goes on from the last event that was seen.
    pub(super) async fn ensure_connected(&mut self) -> Result<()> {
        if self.records.is_none() || !self.client.is_connected() {
            let app = self.app;
            self.client = Rc::new(self.wait(app.connect()).await??);
            self.editor = super::EditorWatch::new(&self.client, app.cwd.clone());
            let info = &self.session.detail.info;
            (self.records, self.session.clients) = (Some(records(&self.client, info, info.last_seq, true)), 1);
        }
        Ok(())
    }
}
