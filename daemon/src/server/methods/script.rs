use std::sync::Arc;

use anyhow::Result;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::{Accepted, ClientTool, Code, Error, Report, ScriptApiServer};
use serde_json::value::to_raw_value;

use super::Caller;
use crate::session::Plan;
use crate::store::{SessionRow, Store};
use crate::tool::Output;

#[async_trait]
impl ScriptApiServer for Caller {
    async fn report(&self, prompt: String) -> Result<Report, Error> {
        let accepted = self.sessions().accepted_before(&prompt)?;
        let accepted = accepted.ok_or_else(|| Code::NotFound.error("No session has a prompt with that id."))?;
        let mut row = self.row(&accepted.session.id, Some(&accepted.session.workspace))?;
        // The stored row is not written at each event.
        row.info = self.load(row.clone()).await?.info();
        self.blocking(move |caller| fold_report(&caller.services().store, &row, &accepted)).await
    }

    async fn answer_call(&self, id: u64, text: String, failed: Option<bool>) -> Result<bool, Error> {
        Ok(self.tools.answer(id, Output { failed: failed == Some(true), ..text.into() }))
    }

    async fn serve_tools(
        &self,
        pending: PendingSubscriptionSink,
        key: String,
        tools: Vec<ClientTool>,
    ) -> SubscriptionResult {
        let mut calls = match self.tools.offer(&key, tools) {
            Ok(calls) => calls,
            Err(error) => {
                pending.reject(Error::from(error)).await;
                return Ok(());
            }
        };
        let sink = pending.accept().await?;
        loop {
            tokio::select! {
                Some(call) = calls.recv() => sink.send(to_raw_value(&call)?).await?,
                () = sink.closed() => break,
            }
        }
        self.tools.take(&key);
        Ok(())
    }
}

impl Caller {
    /// Adds what `tool.serve` offered for this prompt, in place of any tools of the same names.
    pub(super) fn lend_tools(&self, mut plan: Plan) -> Plan {
        if let Some(lent) = self.tools.take(&plan.prompt.prompt) {
            let tools = &mut Arc::make_mut(&mut plan.lineage).tools;
            tools.retain(|tool| lent.iter().all(|lent| lent.spec().name != tool.spec().name));
            tools.extend(lent);
        }
        plan
    }
}

fn fold_report(store: &Store, row: &SessionRow, accepted: &Accepted) -> Result<Report> {
    let mut report = Report::new(accepted);
    for stored in store.replay(row.key, accepted.seq, row.info.last_seq) {
        report.apply(&serde_json::from_str(&stored?.json)?);
        if report.outcome.is_some() {
            break;
        }
    }
    Ok(report)
}
