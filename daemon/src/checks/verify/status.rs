//! What is on record, and whether it still speaks of the files as they are. All of it blocks.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use lens_protocol::{StageResult, StageStatus, Verification, VerifyStatus, digest};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::config::{Source, is_config};
use super::files;
use crate::checks::Site;

/// Signalled whenever a result is recorded, in any workspace.
pub static RECORDED: LazyLock<watch::Sender<()>> = LazyLock::new(|| watch::Sender::new(()));

/// Names the workspace's content, and the config, which git may ignore.
#[derive(PartialEq)]
pub struct Fingerprint(String);

impl Fingerprint {
    pub fn take(site: &Site, source: Option<&Source>) -> Result<Self> {
        let files = site.ledger.fingerprint(&site.workspace.root, &site.world)?;
        let config = source.map(|source| format!("{}\0{}", source.path.display(), source.text)).unwrap_or_default();
        Ok(Self(digest(format!("{files}\0{config}").as_bytes())))
    }

    pub fn now(site: &Site) -> Result<Self> {
        Self::take(site, Source::find(&site.workspace)?.as_ref())
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    status: VerifyStatus,
    reason: Option<String>,
    /// The names of the stages whose last run on these files failed.
    failed: Vec<String>,
}

impl Record {
    fn of(site: &Site, fingerprint: &Fingerprint) -> Result<Option<Self>> {
        let stored = site.store.verification(&site.workspace.root, &fingerprint.0)?;
        Ok(stored.map(|json| serde_json::from_str(&json)).transpose()?)
    }
}

/// How a run went.
pub struct Outcome<'a> {
    pub stages: &'a [StageResult],
    pub shortfall: Option<String>,
    pub before: Result<Fingerprint>,
    /// When the run began, if files changed during it.
    pub changed_since: Option<SystemTime>,
}

pub fn verification(site: &Site, status: VerifyStatus, reason: Option<String>) -> Verification {
    let config_edited = site.edited.iter().any(|path| is_config(path));
    Verification { status, reason, config_edited }
}

pub fn status(site: &Site) -> Result<Verification> {
    if !site.store.has_verifications(&site.workspace.root)? {
        return Ok(verification(site, VerifyStatus::None, Some("No checks have run here.".to_owned())));
    }
    let (status, reason) = match Fingerprint::now(site) {
        Ok(now) => match Record::of(site, &now)? {
            Some(record) => (record.status, record.reason),
            None => (VerifyStatus::Stale, Some("Files have changed since the checks ran.".to_owned())),
        },
        Err(error) => (VerifyStatus::Stale, Some(incomparable(&error))),
    };
    Ok(verification(site, status, reason))
}

fn incomparable(error: &anyhow::Error) -> String {
    format!("Lens cannot tell whether the workspace is as it was checked: {error:#}.")
}

/// Judges a run, and stores what it adds to what is known of these files.
pub fn record(site: &Site, Outcome { stages, shortfall, before, changed_since }: Outcome) -> Result<Verification> {
    let names = |status| stages.iter().filter(|it| it.status == status).map(StageResult::name).collect::<Vec<_>>();
    let (passed, mut failed) = (names(StageStatus::Passed), names(StageStatus::Failed));
    let shortfall = shortfall.or_else(|| passed.is_empty().then(|| "No stage's condition holds.".to_owned()));
    if failed.is_empty() && shortfall.is_some() {
        return Ok(verification(site, VerifyStatus::None, shortfall));
    }
    let fingerprint = if changed_since.is_some() { Fingerprint::now(site) } else { before };
    // A narrower run does not wipe out what a wider one found in the same files.
    let earlier = fingerprint.as_ref().ok().map(|it| Record::of(site, it)).transpose()?.flatten();
    let mut outstanding = earlier.map(|record| record.failed).unwrap_or_default();
    outstanding.retain(|name| !passed.contains(name) && !failed.contains(name));
    let (status, reason) = match (&fingerprint, changed_since) {
        _ if !failed.is_empty() => (VerifyStatus::Failed, Some(format!("Failed: {}.", failed.join(", ")))),
        _ if !outstanding.is_empty() => {
            let advice = "`lens verify --all` tries again.";
            (
                VerifyStatus::Failed,
                Some(format!("Failed earlier on these same files: {}. {advice}", outstanding.join(", "))),
            )
        }
        (Err(error), _) => (VerifyStatus::Stale, Some(incomparable(error))),
        (_, Some(start)) => (VerifyStatus::Stale, Some(changed_during(site, start))),
        _ => (VerifyStatus::Passed, None),
    };
    failed.extend(outstanding);
    let record = Record { status, reason, failed };
    let key = fingerprint.map(|it| it.0).unwrap_or_default();
    site.store.add_verification(&site.workspace.root, &key, &serde_json::to_string(&record)?)?;
    RECORDED.send_replace(());
    Ok(verification(site, status, record.reason))
}

fn changed_during(site: &Site, start: SystemTime) -> String {
    const MAX_NAMED: usize = 5;
    // File times come from a clock that lags the true one.
    let start = start - Duration::from_millis(10);
    let files = files::changed(site).unwrap_or_default();
    let recent = files.iter().filter(|file| file.metadata().and_then(|it| it.modified()).is_ok_and(|at| at >= start));
    let names: Vec<String> = recent.take(MAX_NAMED).map(|file| site.relative(file).display().to_string()).collect();
    let such_as = if names.is_empty() { String::new() } else { format!(", such as {}", names.join(", ")) };
    format!("Files changed while the checks ran{such_as}. Run them again, and have git ignore what they generate.")
}
