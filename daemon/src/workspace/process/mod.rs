//! The one place where the daemon starts processes.
//!
//! Each command runs under a keeper: this executable again, which adopts whatever the command leaves
//! behind, and ends it all when its socket to the daemon closes. So a timeout, a cancel and a killed daemon
//! are one case. A keeper with nothing left to keep takes the turn's next command.

mod keeper;
mod kin;
mod link;
mod os;
mod running;
pub mod sandbox;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lens_protocol::World;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

pub use self::keeper::run::keep_run;
pub use self::keeper::{KEEPER_ARGUMENT, keep};
pub use self::kin::{Ancestry, Owner, adopt_orphans, ancestry};
use self::link::{Link, Report};
pub use self::running::{Ending, Running};
use self::sandbox::Confinement;

/// Personal settings that change what a command means. A shell runs without them, as models and the analysis of
/// commands both expect.
pub const SHELL_PREFERENCES: &[&str] =
    &["SHELLOPTS", "BASHOPTS", "GLOBIGNORE", "POSIXLY_CORRECT", "CDPATH", "GREP_OPTIONS", "RIPGREP_CONFIG_PATH"];

/// A command, with all of its surroundings: nothing comes from the daemon's own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Spec {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub umask: u32,
    #[serde(skip)]
    confinement: Option<Arc<Confinement>>,
}

impl Spec {
    /// `program` as the client's own shell would find it. Relative folders in PATH are left out: they
    /// would let a repository supply the program.
    pub fn new(program: &str, args: &[&str], world: &World) -> Result<Self> {
        let path = world.var("PATH").unwrap_or_default();
        let folders = path.split(':').chain(["/usr/bin", "/bin"]).filter(|folder| folder.starts_with('/'));
        let runnable = |file: &PathBuf| file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok();
        let program = folders
            .map(|folder| Path::new(folder).join(program))
            .find(runnable)
            .with_context(|| format!("`{program}` is not installed, or not on PATH."))?;
        let (args, cwd) = (args.iter().map(|&arg| arg.to_owned()).collect(), world.cwd.clone());
        Ok(Self { program, args, cwd, env: world.env.clone(), umask: world.umask, confinement: None })
    }

    pub fn shell(command: &str, world: &World) -> Result<Self> {
        let shell = |name| Self::new(name, &["-c", command], world);
        let mut spec = shell("bash").or_else(|_| shell("sh"))?;
        spec.env.retain(|name, _| !SHELL_PREFERENCES.contains(&name.as_str()));
        Ok(spec)
    }

    /// Has it run in the sandbox. For a turn's commands, use the tool context's `confine`.
    pub fn confined(self, confinement: Confinement) -> Self {
        Self { confinement: Some(Arc::new(confinement)), ..self }
    }

    pub fn with_env(mut self, variables: &[(&str, &str)]) -> Self {
        self.env.extend(variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        self
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "exit code {code}"),
            Self::Signal(signal) => write!(formatter, "killed by signal {signal}"),
        }
    }
}

/// Starts processes on behalf of one owner.
pub struct Launcher {
    owner: Owner,
    idle: Arc<Idle>,
}

/// Keepers that can take a command, each with the sandbox that it is in.
type Idle = Mutex<Vec<(Link, Option<Arc<Confinement>>)>>;

pub struct Captured {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Launcher {
    pub fn new(owner: Owner) -> Self {
        Self { owner, idle: Arc::default() }
    }

    /// Starts a command with this stdin, stdout and stderr.
    pub async fn start(&self, spec: &Spec, stdio: [OwnedFd; 3]) -> Result<Running> {
        if let Some(link) = self.take_idle(spec)
            && let Some(running) = self.hand_over(link, spec, &stdio).await?
        {
            return Ok(running);
        }
        let (order, spec) = match &spec.confinement {
            Some(confinement) => sandbox::keeper_for(spec, confinement).await?,
            None => (None, Cow::Borrowed(spec)),
        };
        let (link, _) = kin::start_keeper(self.owner.clone(), &spec, order).await?;
        let running = self.hand_over(link, &spec, &stdio).await?;
        running.context("The files that the sandbox guards changed while it was being set up. Try again.")
    }

    fn take_idle(&self, spec: &Spec) -> Option<Link> {
        let mut idle = self.idle.lock();
        let index = idle.iter().rposition(|(_, confinement)| *confinement == spec.confinement)?;
        let (mut link, _) = idle.swap_remove(index);
        link.is_open().then_some(link)
    }

    /// Nothing, if the keeper's sandbox is out of date.
    async fn hand_over(&self, mut link: Link, spec: &Spec, stdio: &[OwnedFd; 3]) -> Result<Option<Running>> {
        link.send_command(spec, stdio).await.context("Cannot start the command")?;
        if spec.confinement.is_some() {
            match link.report().await {
                Some(Report::Ready) => {}
                Some(Report::Stale) => return Ok(None),
                _ => bail!("The sandbox was ended from outside."),
            }
        }
        Ok(Some(Running { link: Some(link), confinement: spec.confinement.clone(), idle: Arc::downgrade(&self.idle) }))
    }

    /// Starts a command with no input, and with stdout and stderr in one pipe.
    pub async fn start_merged(&self, spec: &Spec) -> Result<(Running, pipe::Receiver)> {
        let (writer, output) = output_pipe()?;
        Ok((self.start(spec, [File::open("/dev/null")?.into(), writer.try_clone()?, writer]).await?, output))
    }

    /// Runs a command to its end, and returns up to `max_bytes` of stdout.
    pub async fn capture(&self, spec: &Spec, limit: Duration, max_bytes: usize) -> Result<Captured> {
        self.capture_from(File::open("/dev/null")?.into(), spec, limit, max_bytes).await
    }

    pub async fn capture_from(
        &self,
        stdin: OwnedFd,
        spec: &Spec,
        limit: Duration,
        max_bytes: usize,
    ) -> Result<Captured> {
        const MAX_STDERR: usize = 64 << 10;
        let ((out_writer, mut out), (err_writer, mut err)) = (output_pipe()?, output_pipe()?);
        let mut running = self.start(spec, [stdin, out_writer, err_writer]).await?;
        let (mut stdout, mut stderr, name) = (Vec::new(), Vec::new(), spec.program.display());
        let (mut out_open, mut err_open) = (true, true);
        let mut deadline = std::pin::pin!(tokio::time::sleep(limit));
        let exit = loop {
            stdout.reserve(16 << 10);
            stderr.reserve(4 << 10);
            tokio::select! {
                read = out.read_buf(&mut stdout), if out_open => out_open = read? > 0,
                read = err.read_buf(&mut stderr), if err_open => err_open = read? > 0,
                exit = running.exit() => break exit?,
                () = &mut deadline => bail!("{name} did not finish within {} s.", limit.as_secs()),
            }
            if stdout.len() > max_bytes {
                bail!("{name} printed more than {max_bytes} bytes.");
            }
            stderr.drain(..stderr.len().saturating_sub(MAX_STDERR));
        };
        drain(&out, |bytes| stdout.extend_from_slice(bytes));
        drain(&err, |bytes| stderr.extend_from_slice(bytes));
        Ok(Captured { exit, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() })
    }
}

/// The end for a command to write to, and the end to read from.
pub fn output_pipe() -> std::io::Result<(OwnedFd, pipe::Receiver)> {
    let (writer, reader) = pipe::pipe()?;
    Ok((writer.into_blocking_fd()?, reader))
}

/// Takes what is in a pipe now. A background child may hold it open, and even keep filling it.
pub fn drain(pipe: &pipe::Receiver, mut take: impl FnMut(&[u8])) {
    let mut left = rustix::io::ioctl_fionread(pipe).unwrap_or(0) as usize;
    let mut buffer = vec![0; left.min(64 << 10)];
    while left > 0
        && let Ok(count @ 1..) = rustix::io::read(pipe, &mut buffer[..])
    {
        take(&buffer[..count]);
        left = left.saturating_sub(count);
    }
}
