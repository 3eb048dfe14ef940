//! Having the daemon make a review.

use std::path::PathBuf;

use anyhow::Result;
use lens_protocol::client::Client;
use lens_protocol::{
    AnalysisApiClient, AnalysisScope, AnalysisStarted, Assessment, Event, ModelRequest, Outcome, Survey, Usage, World,
};
use serde::Serialize;

use crate::transcript;
use crate::workflow::Following;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(flatten)]
    pub survey: Survey,
    #[serde(flatten)]
    pub assessment: Assessment,
    model: String,
    session_id: String,
    usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<PathBuf>,
    #[serde(skip)]
    pub markdown: String,
    /// Where the paths of findings start.
    #[serde(skip)]
    pub root: PathBuf,
}

impl Review {
    /// `progress` is given a line for each step.
    pub async fn make(
        client: &Client,
        world: World,
        scope: AnalysisScope,
        model: ModelRequest,
        mut progress: impl FnMut(&str),
    ) -> Result<Self> {
        let AnalysisStarted { mut accepted, survey } =
            client.start_analysis(world.clone(), Some(scope), Some(model.clone())).await?;
        let files = survey.diff.map_or(survey.statistics.total.files as usize, |diff| diff.files);
        progress(&format!("Reviewing {}. Files: {files}.", survey.subject));
        let (session, mut usage, mut may_conclude) = (accepted.session.clone(), Usage::default(), true);
        let report = loop {
            let (mut following, mut is_at_limit) = (Following::new(&accepted), false);
            while let Some(event) = following.next(client).await? {
                transcript::progress(&event).inspect(|line| progress(line));
                is_at_limit = matches!(&event, Event::TurnEnded(end) if end.outcome == Outcome::Limit);
                event.usage().into_iter().for_each(|used| usage += used);
            }
            if !(is_at_limit && std::mem::take(&mut may_conclude)) {
                break following.finish()?;
            }
            progress("A limit was reached. Asking for what has been found so far.");
            accepted = client.conclude_analysis(world.clone(), session.id.clone(), Some(model.clone())).await?;
        };
        let assessment = client.assessment(world, session.id.clone()).await?;
        let markdown = client.analysis_markdown(survey.clone(), assessment.clone()).await?;
        let (model, root) = (report.model, session.workspace);
        Ok(Self { survey, assessment, model, session_id: session.id, usage, saved: None, markdown, root })
    }
}
