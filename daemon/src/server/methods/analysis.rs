use std::time::Duration;

use anyhow::anyhow;
use base64::prelude::{BASE64_STANDARD, Engine};
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::{
    Accepted, AnalysisApiServer, AnalysisScope, AnalysisStarted, Assessment, CloneStep, Error, ModelRequest, Survey,
    World,
};
use serde_json::value::to_raw_value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Caller;
use crate::tool::render_pdf;
use crate::workflow::Site;
use crate::workflow::repo::Cloner;
use crate::workflow::review::evidence::Claims;
use crate::workflow::review::{self, Opening, Surveyor, document};

/// Well within the time that a client gives a call.
const SURVEY_LIMIT: Duration = Duration::from_secs(60);

/// The model's paths then start where those of findings do.
fn at_root(mut site: Site) -> Site {
    site.workspace.cwd.clone_from(&site.workspace.root);
    site
}

#[async_trait]
impl AnalysisApiServer for Caller {
    async fn start_analysis(
        &self,
        world: World,
        scope: Option<AnalysisScope>,
        model: Option<ModelRequest>,
    ) -> Result<AnalysisStarted, Error> {
        let (site, time_up) = (self.site(world)?, CancellationToken::new());
        let (here, timer) = (site.clone(), time_up.clone());
        let timer = tokio::spawn(async move {
            tokio::time::sleep(SURVEY_LIMIT).await;
            timer.cancel();
        });
        let opening = self.blocking(move |caller| {
            let (home, masks) = (&caller.services().home, &caller.secrets_of(&here.world)?.known());
            Surveyor { site: &here, home, masks, time_up: &time_up }.open(&scope.unwrap_or_default())
        });
        let opening = opening.await;
        timer.abort();
        let Opening { survey, assignment, notices } = opening?;
        Ok(AnalysisStarted { accepted: self.assign(at_root(site), None, model, assignment, notices).await?, survey })
    }

    async fn conclude_analysis(
        &self,
        world: World,
        session: String,
        model: Option<ModelRequest>,
    ) -> Result<Accepted, Error> {
        self.assign(at_root(self.site(world)?), Some(&session), model, review::conclusion(), Vec::new()).await
    }

    async fn assessment(&self, world: World, session: String) -> Result<Assessment, Error> {
        let site = self.site(world)?;
        let claims: Claims = self.result_of(&session, Some(&site.workspace.root)).await?;
        self.blocking(move |caller| Ok(claims.checked(&site.workspace.root, &caller.secrets_of(&site.world)?.known())))
            .await
    }

    async fn analysis_markdown(&self, survey: Survey, assessment: Assessment) -> Result<String, Error> {
        Ok(document::markdown(&survey, &assessment))
    }

    async fn analysis_pdf(&self, survey: Survey, assessment: Assessment) -> Result<String, Error> {
        self.blocking(move |_| {
            let rendered = render_pdf(&document::markdown(&survey, &assessment));
            Ok(BASE64_STANDARD.encode(rendered.map_err(|why| anyhow!("Cannot make the PDF: {why}."))?.bytes))
        })
        .await
    }

    async fn clone_repo(&self, pending: PendingSubscriptionSink, world: World, url: String) -> SubscriptionResult {
        let (sink, cancel) = (pending.accept().await?, CancellationToken::new());
        let (progress, mut latest) = watch::channel(String::new());
        let cloner = Cloner { world: &world, progress: &|text| drop(progress.send_replace(text)), cancel: &cancel };
        let mut cloning = std::pin::pin!(cloner.obtain(&url, &self.services().home));
        let last = loop {
            tokio::select! {
                biased;
                _ = latest.changed() => {
                    let step = CloneStep::Progress { text: latest.borrow_and_update().clone() };
                    sink.send(to_raw_value(&step)?).await.ok();
                }
                () = sink.closed(), if !cancel.is_cancelled() => cancel.cancel(),
                cloned = &mut cloning => {
                    break cloned.map_or_else(|error| CloneStep::Failed { error: format!("{error:#}") }, CloneStep::Done);
                }
            }
        };
        Ok(sink.send(to_raw_value(&last)?).await?)
    }
}
