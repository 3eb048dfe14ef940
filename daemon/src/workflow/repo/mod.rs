//! Cloning the repository that the user has named, to review it.
//!
//! Unlike the `clone` tool, whose URLs come from a model, this uses the user's own git settings and credentials.

mod address;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use lens_protocol::{Cloned, Home, World};
use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;

use self::address::{Address, PROTOCOLS};
use crate::tool::Partial;
use crate::workspace::git;
use crate::workspace::process::{Launcher, Spec, drain};

const SILENCE_LIMIT: Duration = Duration::from_secs(300);
const MAX_KEPT_BYTES: usize = 8192;
/// These stay in the clone's config. The user's own `core.hooksPath` may be relative, and so name the clone's files.
const SETTINGS: [&str; 3] = ["core.hooksPath=/dev/null", "core.symlinks=false", "submodule.recurse=false"];
/// It overrides the clone's `.gitattributes`, which could start any filter that the user has set up.
const ATTRIBUTES: &str = "* -filter\n";

pub struct Cloner<'a> {
    pub world: &'a World,
    pub progress: &'a (dyn Fn(String) + Sync),
    pub cancel: &'a CancellationToken,
}

impl Cloner<'_> {
    pub async fn obtain(&self, url: &str, home: &Home) -> Result<Cloned> {
        let address = Address::parse(url, &self.world.cwd)?;
        let (folder, mut stale) = (address.folder(home), None);
        let tell = |error: anyhow::Error| format!("{error:#}").replace(&address.full, &address.shown);
        if git::is_root(&folder) {
            stale = self.update(&address, &folder).await.err().map(tell);
        } else if let Err(error) = self.create(&address, &folder).await {
            folder.parent().map(std::fs::remove_dir);
            bail!(
                "Cannot clone {}: {}. Check the URL, and that git can reach it without asking for a password.",
                address.shown,
                tell(error)
            );
        }
        let commit = self.git(&folder, &["rev-parse", "HEAD"]).await?.trim().to_owned();
        Ok(Cloned { url: address.shown, folder, commit, stale })
    }

    async fn create(&self, address: &Address, folder: &Path) -> Result<()> {
        let partial = Partial::beside(folder)?;
        let clone = partial.parent().join(Partial::NAME);
        let mut args = vec!["clone", "--progress", "--no-checkout", "--template=", "--origin=origin", "--no-tags"];
        args.extend(SETTINGS.iter().flat_map(|setting| ["--config", setting]));
        let with_depth = |depth| [&args[..], &[depth, "--", &address.full, Partial::NAME]].concat();
        match self.git(partial.parent(), &with_depth("--depth=1")).await {
            // A server of plain files.
            Err(error) if error.to_string().contains("does not support shallow") => {
                self.git(partial.parent(), &with_depth("--single-branch")).await?
            }
            cloned => cloned?,
        };
        let head = self.git(&clone, &["rev-parse", "--verify", "HEAD"]).await;
        ensure!(head.is_ok(), "its default branch has no commits");
        std::fs::create_dir_all(clone.join(".git/info"))?;
        std::fs::write(clone.join(".git/info/attributes"), ATTRIBUTES)?;
        self.git(&clone, &["remote", "set-url", "origin", &address.shown]).await?;
        self.git(&clone, &["checkout", "--progress", "--force"]).await?;
        partial.finish(folder)
    }

    /// Only forwards, so that nothing that was done in the clone is lost.
    async fn update(&self, address: &Address, folder: &Path) -> Result<()> {
        let fetch = ["fetch", "--progress", "--no-tags", "--no-auto-maintenance", "--", &address.full, "HEAD"];
        self.git(folder, &fetch).await?;
        self.git(folder, &["merge", "--quiet", "--ff-only", "--no-autostash", "FETCH_HEAD"]).await.map(drop)
    }

    /// Returns the end of what git printed.
    async fn git(&self, cwd: &Path, args: &[&str]) -> Result<String> {
        let unattended = [("GIT_ALLOW_PROTOCOL", PROTOCOLS), ("GIT_TERMINAL_PROMPT", "0"), ("LC_ALL", "C")];
        let mut spec = Spec::new("git", args, self.world)?.with_env(&unattended);
        spec.env.retain(|name, _| !lens_protocol::GIT_LOCATION_VARIABLES.contains(&name.as_str()));
        cwd.clone_into(&mut spec.cwd);
        let (mut running, mut output) = Launcher::new(Arc::new(())).start_merged(&spec).await?;
        let (mut said, mut is_open) = (Vec::new(), true);
        let ended = loop {
            said.drain(..said.len().saturating_sub(MAX_KEPT_BYTES));
            said.reserve(4096);
            tokio::select! {
                read = output.read_buf(&mut said), if is_open => is_open = read? > 0,
                exit = running.exit() => break Some(exit?),
                () = self.cancel.cancelled() => break None,
                () = tokio::time::sleep(SILENCE_LIMIT) => break None,
            }
            let text = String::from_utf8_lossy(&said);
            let mut whole_lines = text.rsplit(['\r', '\n']).skip(1);
            whole_lines.find(|line| is_progress(line)).inspect(|line| (self.progress)(line.trim().to_owned()));
        };
        // Before its folder is removed.
        running.stop().await;
        let exit = ended.with_context(|| format!("git was silent for {} s", SILENCE_LIMIT.as_secs()))?;
        drain(&output, |bytes| said.extend(bytes));
        let said = String::from_utf8_lossy(&said);
        ensure!(exit.success(), "{}", complaint(&said));
        Ok(said.lines().last().unwrap_or_default().to_owned())
    }
}

fn is_progress(line: &str) -> bool {
    line.contains("% (") || line.contains(" objects: ")
}

/// Git's output up to its first fatal error, as one line.
fn complaint(said: &str) -> String {
    let is_noise = |line: &&str| {
        is_progress(line)
            || ["Cloning into", "hint:", "From ", "* ", "remote: Total"].iter().any(|it| line.starts_with(it))
    };
    let lines: Vec<&str> =
        said.split(['\r', '\n']).map(str::trim).filter(|it| !it.is_empty() && !is_noise(it)).collect();
    let count = lines.iter().position(|line| line.starts_with("fatal:")).map_or(lines.len(), |at| at + 1);
    let lines = lines[..count].iter().map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: "));
    lines.collect::<Vec<_>>().join(" ").trim_end_matches('.').to_owned()
}
