//! Running git on Lens's own behalf.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lens_protocol::World;

use super::process::{Launcher, Spec};

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Whatever the repository configures, no hook, monitor, pager or fetch is started. Commands that convert
/// file contents, such as `status` and `diff`, may still run its filters.
const INERT: &[&str] = &[
    "--no-pager",
    "--no-optional-locks",
    "--no-replace-objects",
    "--literal-pathspecs",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "protocol.allow=never",
    "-c",
    "log.showSignature=false",
];

/// What a git hook that called Lens has set to point at its own repository.
const OF_ANOTHER_REPOSITORY: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
];

/// Git in one folder. Its methods block, so they belong on a blocking thread.
pub struct Git {
    world: World,
    launcher: Launcher,
}

impl Git {
    pub fn new(folder: &Path, world: &World) -> Self {
        let mut world = World { cwd: folder.to_owned(), ..world.clone() };
        world.env.retain(|name, _| !OF_ANOTHER_REPOSITORY.contains(&name.as_str()));
        Self { world, launcher: Launcher::new(Arc::new(())) }
    }

    pub fn output(&self, args: &[&str]) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        self.stream(args, b"")?.read_to_end(&mut output)?;
        Ok(output)
    }

    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(args)?).trim_end().to_owned())
    }

    /// The fields of a command that was given `-z`.
    pub fn fields(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.output(args)?).split_terminator('\0').map(str::to_owned).collect())
    }

    /// Stdout as a file with no name, since it may be larger than is worth holding in memory.
    pub fn stream(&self, args: &[&str], input: &[u8]) -> Result<File> {
        let unattended = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_TERMINAL_PROMPT", "0"), ("LC_ALL", "C")];
        let spec = Spec::new("git", &[INERT, args].concat(), &self.world)?.with_env(&unattended);
        let [mut stdin, mut stdout, mut stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        stdin.write_all(input)?;
        stdin.rewind()?;
        let stdio = [stdin.into(), stdout.try_clone()?.into(), stderr.try_clone()?.into()];
        let run = async { tokio::time::timeout(TIME_LIMIT, self.launcher.start(&spec, stdio).await?.exit()).await? };
        let exit = tokio::runtime::Handle::current().block_on(run).context("git did not finish")?;
        if !exit.success() {
            let mut complaint = String::new();
            stderr.rewind().and_then(|()| stderr.take(4096).read_to_string(&mut complaint)).ok();
            bail!("git {} failed: {}", args.first().unwrap_or(&""), complaint.trim());
        }
        stdout.rewind()?;
        Ok(stdout)
    }
}
