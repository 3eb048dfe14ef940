//! Commands that outlive their call: those started in the background, and what others left running.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use lens_protocol::{Event, Job, ToolKind};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use super::bash::with_notes;
use super::capture::Capture;
use super::{Builtin, Context, Output, Prepared};
use crate::policy::Effect;
use crate::workspace::process::sandbox::Enclosure;
use crate::workspace::process::{self, Exit, Running};

const MAX_RUNNING: usize = 32;
/// How many of the latest jobs keep their output once they have ended.
const MAX_KEPT: u32 = 64;
const WAIT_LIMIT: Duration = Duration::from_secs(600);

/// One session's jobs.
pub struct Jobs {
    table: Mutex<Table>,
    /// Kept here so that, in the sandbox, later commands can reach a server that a job runs.
    pub(super) enclosure: Arc<Enclosure>,
}

struct Table {
    last_id: u32,
    jobs: BTreeMap<u32, Arc<Handle>>,
}

pub struct Handle {
    pub job: Job,
    /// The prompt whose turn started it.
    prompt: String,
    capture: Mutex<Capture>,
    stop: CancellationToken,
    /// How it ended.
    ended: SetOnce<String>,
}

pub struct Adopted {
    pub command: String,
    pub running: Running,
    pub pipe: pipe::Receiver,
    pub capture: Capture,
    /// Set if the command itself has ended already.
    pub exit: Option<Exit>,
}

impl Jobs {
    pub fn after(last_id: u32) -> Self {
        Self { table: Mutex::new(Table { last_id, jobs: BTreeMap::new() }), enclosure: Arc::default() }
    }

    pub fn get(&self, id: u32) -> Option<Arc<Handle>> {
        self.table.lock().jobs.get(&id).cloned()
    }

    /// Has the jobs of one prompt stopped, or all.
    pub fn stop(&self, prompt: Option<&str>) {
        let table = self.table.lock();
        table
            .jobs
            .values()
            .filter(|job| prompt.is_none_or(|prompt| job.prompt == prompt))
            .for_each(|job| job.stop.cancel());
    }
}

impl Handle {
    /// Returns once its processes are gone.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.ended.wait().await;
    }

    async fn attend(&self, mut running: Running, mut pipe: pipe::Receiver, mut exit: Option<Exit>) -> String {
        let (mut buffer, mut open) = (Vec::with_capacity(16 << 10), true);
        let how = {
            let end = async {
                if exit.is_none() {
                    exit = running.exit().await.ok();
                }
                running.gone().await;
                exit.map_or_else(|| "killed".to_owned(), |exit| exit.to_string())
            };
            let mut end = std::pin::pin!(self.stop.run_until_cancelled(end));
            loop {
                buffer.clear();
                tokio::select! {
                    read = pipe.read_buf(&mut buffer), if open => open = read.is_ok_and(|count| count > 0),
                    how = &mut end => break how,
                }
                self.capture.lock().push(&buffer);
            }
        };
        running.stop().await;
        process::drain(&pipe, |bytes| _ = self.capture.lock().push(bytes));
        how.unwrap_or_else(|| "stopped".to_owned())
    }
}

/// Makes a running command a job of the session, and returns its id.
pub fn adopt(context: &Context, adopted: Adopted) -> Result<u32> {
    let Adopted { command, running, pipe, capture, exit } = adopted;
    let journal = context.journal.clone();
    let handle = {
        let mut table = journal.jobs().table.lock();
        let id = table.last_id + 1;
        table.jobs.retain(|old, job| !job.ended.initialized() || old + MAX_KEPT > id);
        let busy = table.jobs.values().filter(|job| !job.ended.initialized()).count();
        ensure!(
            busy < MAX_RUNNING,
            "{MAX_RUNNING} jobs are running already, so this one was stopped. Stop some with `job`."
        );
        let (prompt, capture) = (context.prompt.clone(), Mutex::new(capture));
        let handle =
            Handle { job: Job { id, command }, prompt, capture, stop: CancellationToken::new(), ended: SetOnce::new() };
        table.last_id = id;
        table.jobs.entry(id).or_insert(Arc::new(handle)).clone()
    };
    let id = handle.job.id;
    journal.append(Event::JobStarted(handle.job.clone()))?;
    tokio::spawn(async move {
        let how = handle.attend(running, pipe, exit).await;
        journal.append(Event::JobEnded { job: handle.job.clone(), how: how.clone() }).ok();
        handle.ended.set(how).ok();
    });
    Ok(id)
}

/// Get a background job's new output, wait for it to end, or stop it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobCall {
    #[serde(deserialize_with = "number_or_digits")]
    #[schemars(with = "u32")]
    id: u32,
    action: JobAction,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum JobAction {
    Output,
    Wait,
    Stop,
}

/// Models take anything named `id` for a string.
fn number_or_digits<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    value.to_string().trim_matches('"').parse().map_err(serde::de::Error::custom)
}

impl Builtin for JobCall {
    const NAME: &'static str = "job";
    const KIND: ToolKind = ToolKind::Other;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let id = self.id;
        let handle =
            context.journal.jobs().get(id).with_context(|| format!("There is no job {id}, or it ended long ago."))?;
        let description = format!("{} {id}: {}", format!("{:?}", self.action).to_lowercase(), handle.job.command);
        Ok(Prepared::new(description, Effect::Own, move |_| async move {
            match self.action {
                JobAction::Output => {}
                JobAction::Wait => drop(tokio::time::timeout(WAIT_LIMIT, handle.ended.wait()).await),
                JobAction::Stop => handle.stop().await,
            }
            let mut capture = handle.capture.lock();
            Ok(Output::from(match handle.ended.get() {
                Some(how) => with_notes(capture.finish(), [format!("[Job {id} has ended: {how}.]")]),
                None => with_notes(capture.take(), [format!("[Job {id} is still running.]")]),
            }))
        }))
    }
}
