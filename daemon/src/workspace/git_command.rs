//! Running git on Lens's own behalf.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lens_protocol::{GIT_LOCATION_VARIABLES, World};

use super::git;
use super::process::{Launcher, Spec};

const TIME_LIMIT: Duration = Duration::from_secs(600);
const EMPTY_VARIABLE: &str = "LENS_EMPTY";

/// Whatever the repository configures, no hook, monitor or pager is started.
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
    "log.showSignature=false",
];

const UNATTENDED: &[(&str, &str)] = &[
    // A partial clone fetches what it lacks, by a program that its config names. An older git knows only the
    // second of these, which unlike `protocol.allow` no setting overrides.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
    (EMPTY_VARIABLE, ""),
];

/// What keeps a command from running a converter, or entering a submodule, which has a config of its own.
fn restraints(command: &str) -> &'static [&'static str] {
    match command {
        "diff" | "diff-index" | "diff-files" | "diff-tree" | "log" | "show" => {
            &["--no-textconv", "--no-ext-diff", "--ignore-submodules=dirty", "--submodule=short"]
        }
        "status" => &["--ignore-submodules=dirty"],
        "blame" => &["--no-textconv"],
        _ => &[],
    }
}

/// Git in one folder, running no program that the repository configures. Its methods block, so they belong on a
/// blocking thread.
pub struct Git {
    world: World,
    launcher: Launcher,
    /// Options that switch off the repository's own filters. The user's, such as LFS, stay on.
    no_filters: OnceLock<Vec<String>>,
}

impl Git {
    pub fn new(folder: &Path, world: &World) -> Self {
        let mut world = World { cwd: folder.to_owned(), ..world.clone() };
        world.env.retain(|name, _| !GIT_LOCATION_VARIABLES.contains(&name.as_str()));
        let this = Self { world, launcher: Launcher::new(Arc::new(())), no_filters: OnceLock::new() };
        // Else a confined command could lead git to a config of its own, once the real one has been looked at.
        if git::is_root(folder) { this.with_var("GIT_COMMON_DIR", &git::common_dir_by_place(folder)) } else { this }
    }

    pub fn with_var(mut self, name: &str, path: &Path) -> Self {
        self.world.env.insert(name.to_owned(), path.display().to_string());
        self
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
        let command = args.chunks(2).position(|option| option[0] != "-c").map_or(0, |at| 2 * at);
        let (start, rest) = args.split_at(args.len().min(command + 1));
        let no_filters: Vec<&str> = self.no_filters()?.iter().map(String::as_str).collect();
        let name = start.last().copied().unwrap_or_default();
        self.run(name, &[&no_filters, start, restraints(name), rest].concat(), input)
    }

    fn no_filters(&self) -> Result<&Vec<String>> {
        if let Some(known) = self.no_filters.get() {
            return Ok(known);
        }
        let mut listing = Vec::new();
        if !git::is_inert(&self.world.cwd) {
            self.run("config", &["config", "--list", "--name-only", "--show-scope", "-z"], b"")?
                .read_to_end(&mut listing)?;
        }
        let mut options = Vec::new();
        let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
        for pair in fields.chunks_exact(2) {
            if matches!(pair[0], b"local" | b"worktree") && pair[1].starts_with(b"filter.") {
                let key =
                    str::from_utf8(pair[1]).context("The repository's config has a filter whose name is not UTF-8")?;
                // Unlike `-c`, this takes a key with `=` in it.
                options.push(format!("--config-env={key}={EMPTY_VARIABLE}"));
            }
        }
        Ok(self.no_filters.get_or_init(|| options))
    }

    fn run(&self, name: &str, args: &[&str], input: &[u8]) -> Result<File> {
        let spec = Spec::new("git", &[INERT, args].concat(), &self.world)?.with_env(UNATTENDED);
        let [mut stdin, mut stdout, mut stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        stdin.write_all(input)?;
        stdin.rewind()?;
        let stdio = [stdin.into(), stdout.try_clone()?.into(), stderr.try_clone()?.into()];
        let run = async { tokio::time::timeout(TIME_LIMIT, self.launcher.start(&spec, stdio).await?.exit()).await? };
        let exit = tokio::runtime::Handle::current().block_on(run).context("git did not finish")?;
        if !exit.success() {
            let mut complaint = String::new();
            stderr.rewind().and_then(|()| stderr.take(4096).read_to_string(&mut complaint)).ok();
            bail!("git {name} failed: {}", complaint.trim());
        }
        stdout.rewind()?;
        Ok(stdout)
    }
}
