//! Checks that the user runs: with no model, no gate and no sandbox.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::{
    Error, Progress, StageResult, Verification, VerifyApiServer, VerifyRequest, VerifyStatus, VerifyStatusApiServer,
    World,
};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::to_raw_value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::Caller;
use crate::checks::verify::{self, News, Plan, Run};
use crate::checks::{Runner, Site, Untrusted};
use crate::session::Services;
use crate::tool::Journal;
use crate::workspace::Workspace;
use crate::workspace::process::Launcher;
use crate::workspace::secrets::Secrets;

/// How many files of output are kept of the user's own runs.
const KEPT_FILES: usize = 50;
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// What a run borrows for as long as it lasts.
pub(super) struct Held {
    pub site: Site,
    secrets: Secrets,
    launcher: Launcher,
    cancel: CancellationToken,
}

impl Held {
    pub fn runner(&self) -> Runner<'_> {
        let Self { site, secrets, launcher, cancel } = self;
        Runner { launcher, confine: &|spec| spec, cancel, secrets, folder: site.home.path().join("checks") }
    }
}

impl Caller {
    /// All that the repository supplies that needs trust.
    pub(super) fn supplied(&self, workspace: &Workspace) -> Result<Vec<lens_protocol::TrustItem>> {
        let mut settings = self.settings(workspace)?;
        crate::checks::supply(&mut settings, &self.services().store, workspace)?;
        Ok(settings.supplied)
    }

    /// It blocks.
    fn check_site(&self, mut world: World, session: Option<String>) -> Result<Site> {
        let (mut workspace, mut edited) = (Workspace::around(&world.cwd)?, Vec::new());
        if session.is_some() {
            let session = self.changer(session, &world.cwd)?;
            workspace = session.workspace_for(workspace)?;
            edited = session.changed_files(false);
        } else if let Ok(latest) = self.changer(None, &world.cwd) {
            // Its other changes may be long since committed.
            edited = latest.changed_files(false);
            edited.retain(|path| path.starts_with(&workspace.root) && verify::is_config(path));
        }
        world.cwd.clone_from(&workspace.cwd);
        let Services { home, store, ledger, .. } = self.services().clone();
        Ok(Site { home, store, ledger, workspace, world: Arc::new(world), edited })
    }

    pub(super) async fn hold(&self, world: World, session: Option<String>) -> Result<Held> {
        let hold = move |caller: &Self| {
            let site = caller.check_site(world, session)?;
            let (secrets, launcher) = (caller.secrets_of(&site.world)?, Launcher::new(Arc::new(())));
            let held = Held { site, secrets, launcher, cancel: CancellationToken::new() };
            prune(&held.runner().folder);
            Ok(held)
        };
        Ok(self.blocking(hold).await?)
    }
}

fn prune(folder: &Path) {
    let aged = |entry: std::fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut files: Vec<(SystemTime, PathBuf)> =
        folder.read_dir().into_iter().flatten().flatten().filter_map(aged).collect();
    files.sort_unstable();
    for (_, path) in files.iter().rev().skip(KEPT_FILES) {
        std::fs::remove_file(path).ok();
    }
}

/// Sends a run's stages and then its end. If the client goes, the run is dropped, which ends its processes.
pub(super) async fn report<T: Serialize>(
    pending: PendingSubscriptionSink,
    mut stages: mpsc::UnboundedReceiver<StageResult>,
    run: impl Future<Output = Result<T>>,
) -> SubscriptionResult {
    let sink = pending.accept().await?;
    let mut run = std::pin::pin!(run);
    let ended = loop {
        tokio::select! {
            Some(stage) = stages.recv() => sink.send(to_raw_value(&Progress::<()>::Stage(stage))?).await?,
            ended = &mut run => break ended,
            () = sink.closed() => return Ok(()),
        }
    };
    while let Ok(stage) = stages.try_recv() {
        sink.send(to_raw_value(&Progress::<()>::Stage(stage))?).await?;
    }
    let last = to_raw_value(&match ended.map_err(anyhow::Error::downcast) {
        Ok(result) => Progress::Done { result },
        Err(Ok(Untrusted(item))) => Progress::Untrusted { item },
        Err(Err(error)) => Progress::Error { message: format!("{error:#}") },
    })?;
    Ok(sink.send(last).await?)
}

#[async_trait]
impl VerifyApiServer for Caller {
    async fn verify_stages(&self, cwd: PathBuf) -> Result<Vec<String>, Error> {
        self.blocking(move |_| verify::stage_ids(&Workspace::around(&cwd)?)).await
    }

    async fn verify_schema(&self) -> Result<Value, Error> {
        Ok(verify::Config::schema())
    }

    async fn verify(
        &self,
        pending: PendingSubscriptionSink,
        world: World,
        session: Option<String>,
        request: Option<VerifyRequest>,
    ) -> SubscriptionResult {
        let (sender, stages) = mpsc::unbounded_channel();
        let tell = move |news: News| {
            if let News::Stage(stage) = news {
                sender.send(stage.clone()).ok();
            }
        };
        let run = async {
            let held = self.hold(world, session).await?;
            let plan = held.site.blocking(move |site| Plan::make(site, &request.unwrap_or_default())).await?;
            Run { site: &held.site, runner: &held.runner(), tell: &tell, room: MAX_OUTPUT_BYTES }.all(plan).await
        };
        report(pending, stages, run).await
    }
}

#[async_trait]
impl VerifyStatusApiServer for Caller {
    async fn verification(&self, world: World, session: Option<String>) -> Result<Verification, Error> {
        self.blocking(move |caller| verify::status(&caller.check_site(world, session)?)).await
    }

    async fn watch_verification(
        &self,
        pending: PendingSubscriptionSink,
        world: World,
        session: Option<String>,
    ) -> SubscriptionResult {
        let mut recorded = verify::RECORDED.subscribe();
        let mut last = match self.verification(world.clone(), session.clone()).await {
            Ok(first) => first,
            Err(error) => {
                pending.reject(error).await;
                return Ok(());
            }
        };
        let (sink, mut took) = (pending.accept().await?, Duration::ZERO);
        sink.send(to_raw_value(&last)?).await?;
        loop {
            // A verdict must lapse promptly. One that has lapsed comes back only if the files do, as after an
            // undo. Where a look is costly, as with no file watcher, the rest grows with it.
            let rest = match last.status {
                VerifyStatus::Passed | VerifyStatus::Failed => Duration::from_millis(300).max(took * 20),
                VerifyStatus::Stale | VerifyStatus::None => Duration::from_secs(3).max(took * 500),
            };
            tokio::select! {
                _ = recorded.changed() => {}
                () = tokio::time::sleep(rest) => {}
                () = sink.closed() => return Ok(()),
            }
            let started = Instant::now();
            let now = self.verification(world.clone(), session.clone()).await?;
            took = started.elapsed();
            if now != last {
                sink.send(to_raw_value(&now)?).await?;
                last = now;
            }
        }
    }
}
