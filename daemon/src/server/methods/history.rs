use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::{Timestamp, ToSpan};
use jsonrpsee::core::async_trait;
use lens_protocol::{Error, HistoryApiServer, SearchHit, SessionInfo, Usage, UsageReport, UsageRow, World};

use super::{Caller, root_around};
use crate::store::Spent;
use crate::workspace::clock;

#[async_trait]
impl HistoryApiServer for Caller {
    async fn list(&self, cwd: Option<PathBuf>) -> Result<Vec<SessionInfo>, Error> {
        let list =
            move |caller: &Self| caller.services().store.list_sessions(cwd.as_deref().map(root_around).as_deref());
        Ok(self.blocking(list).await?.into_iter().map(|row| row.info).collect())
    }

    async fn search(&self, text: String, cwd: Option<PathBuf>) -> Result<Vec<SearchHit>, Error> {
        let root = cwd.as_deref().map(root_around);
        self.blocking(move |caller| caller.services().store.search_sessions(&text, root.as_deref())).await
    }

    async fn rename(&self, session: String, cwd: Option<PathBuf>, title: String) -> Result<SessionInfo, Error> {
        Ok(self.session(&session, cwd.as_deref()).await?.rename(&title)?)
    }

    async fn fork(&self, session: String, cwd: Option<PathBuf>) -> Result<SessionInfo, Error> {
        self.blocking(move |caller| caller.sessions().fork(&caller.row(&session, cwd.as_deref())?)).await
    }

    async fn delete(&self, sessions: Vec<String>, cwd: Option<PathBuf>) -> Result<Vec<SessionInfo>, Error> {
        self.blocking(move |caller| {
            let rows = sessions.iter().map(|id| caller.row(id, cwd.as_deref())).collect::<Result<Vec<_>>>()?;
            caller.sessions().delete(&rows)?;
            Ok(rows.into_iter().map(|row| row.info).collect())
        })
        .await
    }

    async fn deletable(&self, cwd: PathBuf) -> Result<Vec<String>, Error> {
        self.blocking(move |caller| caller.sessions().deletable(&root_around(&cwd))).await
    }

    async fn prompts(&self, cwd: PathBuf) -> Result<Vec<String>, Error> {
        self.blocking(move |caller| caller.services().store.prompts(&root_around(&cwd))).await
    }

    async fn usage(&self, world: World, days: Option<u32>) -> Result<UsageReport, Error> {
        self.blocking(move |caller| {
            let (zone, earlier_days) = (clock::zone(&world), i64::from(days.unwrap_or(30).clamp(1, 36_500)) - 1);
            let start =
                Timestamp::now().to_zoned_datetime(zone.clone()).checked_sub(earlier_days.days())?.start_of_day()?;
            let spent = caller.services().store.spent_since(start.timestamp())?;
            Ok(UsageReport {
                total: sum_by(&spent, |_| "total".to_owned()).pop().unwrap_or_default(),
                days: sum_by(&spent, |spent| zone.to_datetime(spent.at).date().to_string()),
                models: sum_by(&spent, |spent| spent.model.clone()),
                sessions: sum_by(&spent, |spent| spent.session.clone()),
            })
        })
        .await
    }
}

/// In order of first appearance, which is the newest first.
fn sum_by(spent: &[Spent], name: impl Fn(&Spent) -> String) -> Vec<UsageRow> {
    let (mut rows, mut places) = (Vec::<UsageRow>::new(), HashMap::new());
    for spent in spent {
        let place = *places.entry(name(spent)).or_insert_with_key(|name| {
            rows.push(UsageRow { name: name.clone(), usage: Usage::default(), cache_hit_rate: 0.0 });
            rows.len() - 1
        });
        let row = &mut rows[place];
        row.usage += spent.usage;
        row.cache_hit_rate = row.usage.cached_tokens as f64 / row.usage.input_tokens.max(1) as f64;
    }
    rows
}
