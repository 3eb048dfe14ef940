//! The status of the checks, as the daemon has it now.

use std::rc::{Rc, Weak};

use futures_util::stream::{self, LocalBoxStream};
use futures_util::{StreamExt, TryStreamExt};
use lens_protocol::client::Client;
use lens_protocol::{Verification, VerifyStatus, VerifyStatusApiClient};

use super::Chat;
use super::status::Item;
use crate::App;
use crate::ui::{lines, theme};

#[derive(Default)]
pub struct Watch {
    /// The connection and the session that `news` is from.
    source: (Weak<Client>, String),
    news: Option<LocalBoxStream<'static, Verification>>,
    now: Verification,
}

impl Watch {
    /// Returns once the status has changed. Safe to use in `select!`.
    pub async fn changed(&mut self, app: &App, client: &Rc<Client>, session: &str) {
        if self.source.0.as_ptr() != Rc::as_ptr(client) || self.source.1 != session {
            let (own, world, id) = (client.clone(), app.world(), Some(session.to_owned()));
            let subscribed =
                stream::once(async move { anyhow::Ok(own.watch_verification(world, id).await?.err_into()) });
            let news = subscribed.try_flatten().filter_map(async |status: anyhow::Result<_>| status.ok());
            let source = (Rc::downgrade(client), session.to_owned());
            *self = Self { source, news: Some(news.boxed_local()), now: std::mem::take(&mut self.now) };
        }
        let Some(news) = &mut self.news else { return std::future::pending().await };
        let next = news.next().await;
        if next.is_none() {
            self.news = None;
        }
        // With no daemon to watch the files, a pass must not stay on the screen.
        self.now = next.unwrap_or_default();
    }
}

pub fn item(chat: &Chat) -> Item {
    let Verification { status, config_edited, .. } = chat.verification.now;
    let style = match status {
        VerifyStatus::Passed => theme::good(),
        VerifyStatus::Failed => theme::bad(),
        VerifyStatus::Stale => theme::notable(),
        VerifyStatus::None if chat.options.verify || config_edited => theme::DIM,
        VerifyStatus::None => return None,
    };
    let auto = if chat.options.verify { ", auto" } else { "" };
    let edited = if config_edited { ", config edited" } else { "" };
    Some(lines::span(format!("checks {status}{edited}{auto}"), style))
}
