//! Fallow as the user runs it.

use anyhow::Result;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::fallow::{Consent, FallowApiServer, FallowOutcome, FallowRequest, FallowResult};
use lens_protocol::{Error, Recorded, World};
use tokio::sync::mpsc;

use super::checks::{Held, report};
use super::{Caller, root_around};
use crate::checks::fallow::{self, Plan};
use crate::session::Wanted;
use crate::workspace::Workspace;

impl Caller {
    async fn run_fallow(&self, world: World, session: Option<String>, request: FallowRequest) -> Result<FallowOutcome> {
        let (root, args) = (root_around(&world.cwd), request.args.clone());
        let held = self.hold(world, session.clone()).await?;
        let plan = held.site.blocking(move |site| Plan::make(site, &args)).await?;
        if let Some(question) = question(&plan, &held, &request.agreed).await? {
            return Ok(question);
        }
        if !request.aside && request.args.first().is_none_or(|name| name != "rerun") {
            held.site.store.set_last_fallow(&held.site.workspace.root, &request.args)?;
        }
        let (caller, is_fix) = (self.clone(), plan.is_fix());
        let run = async move {
            let (result, recorded) = plan.run(&held.site, &held.runner()).await?;
            let mut session_id = None;
            if recorded != Recorded::default() {
                let keep = move |caller: &Self| {
                    let wanted = Wanted { id: session.as_deref(), latest: false, workspace: &root, chat: false };
                    let session = caller.sessions().load(&caller.sessions().open(wanted)?)?;
                    session.record_command(plan.command(), recorded).map(|info| info.id)
                };
                session_id = Some(caller.blocking(keep).await?);
            }
            Ok(FallowOutcome::Ran(FallowResult { session_id, ..result? }))
        };
        // A fix goes on if its client leaves, so that what it changed is always on record.
        if is_fix { tokio::spawn(run).await? } else { run.await }
    }
}

async fn question(plan: &Plan, held: &Held, agreed: &[Consent]) -> Result<Option<FallowOutcome>> {
    if plan.downloads() && !agreed.contains(&Consent::Download) {
        let about = format!("Fallow is not installed. `{}` would download it from npm and run it.", plan.command());
        return Ok(Some(FallowOutcome::Question { consent: Consent::Download, about }));
    }
    if agreed.contains(&Consent::Fix) {
        return Ok(None);
    }
    let fixes = plan.preview(&held.site, &held.runner()).await?;
    Ok((!fixes.is_empty()).then(|| FallowOutcome::Question { consent: Consent::Fix, about: fixes.join("\n") }))
}

#[async_trait]
impl FallowApiServer for Caller {
    async fn branches(&self, world: World) -> Result<Vec<String>, Error> {
        self.blocking(move |_| fallow::branches(&Workspace::around(&world.cwd)?, &world)).await
    }

    async fn fallow(
        &self,
        pending: PendingSubscriptionSink,
        world: World,
        session: Option<String>,
        request: FallowRequest,
    ) -> SubscriptionResult {
        report(pending, mpsc::unbounded_channel().1, self.run_fallow(world, session, request)).await
    }
}
