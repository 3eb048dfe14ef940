//! Cloning a stranger's repository. It knows nothing of tools or the gate.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lens_protocol::{World, create_private_dir};
use reqwest::Url;

use crate::workspace::http::Route;
use crate::workspace::process::{Launcher, Spec};

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// All that git gets of the client's environment. So `GIT_DIR` and its kin are gone, and with `HOME` go the
/// user's credentials, URL rewrites and filters, which a repository's attributes could start.
const INHERITED: &[&str] = &["PATH", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH"];
const ISOLATED: &[(&str, &str)] = &[
    ("HOME", "/dev/null"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_ALLOW_PROTOCOL", "http:https"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
const SETTINGS: &[&str] = &["http.followRedirects=false", "core.hooksPath=/dev/null", "core.symlinks=false"];

pub struct Remote {
    /// Over HTTP or HTTPS. A redirect from it is an error.
    pub url: Url,
    /// The addresses to connect to. With none, git or its proxy looks the host up.
    pub addresses: Vec<IpAddr>,
    /// Only the latest commit. A server of plain files cannot do that.
    pub shallow: bool,
}

/// Where a clone is made, so that it appears in its place whole or not at all.
pub struct Partial(tempfile::TempDir);

impl Partial {
    /// The clone's name in [`Self::parent`].
    pub const NAME: &str = "clone";

    pub fn beside(folder: &Path) -> Result<Self> {
        let parent = folder.parent().context("the folder has no parent")?;
        create_private_dir(parent)?;
        Ok(Self(tempfile::Builder::new().prefix(".partial-").tempdir_in(parent)?))
    }

    pub fn parent(&self) -> &Path {
        self.0.path()
    }

    pub fn finish(self, folder: &Path) -> Result<()> {
        match std::fs::rename(self.parent().join(Self::NAME), folder) {
            // Another call for the same repository came first.
            Err(_) if folder.join(".git").exists() => Ok(()),
            renamed => Ok(renamed?),
        }
    }
}

/// Clones the default branch, without submodules. `folder` appears whole or not at all.
pub async fn checkout(remote: &Remote, folder: &Path, world: &World, launcher: &Launcher) -> Result<()> {
    let partial = Partial::beside(folder)?;
    let pin = pin(remote);
    let settings = SETTINGS.iter().copied().chain(pin.as_deref());
    let mut args: Vec<&str> = settings.flat_map(|setting| ["-c", setting]).collect();
    args.extend(["clone", "--quiet", "--template=", "--single-branch", "--no-tags"]);
    args.extend(remote.shallow.then_some("--depth=1"));
    args.extend(["--", remote.url.as_str(), Partial::NAME]);
    let mut spec = Spec::new("git", &args, world)?;
    partial.parent().clone_into(&mut spec.cwd);
    spec.env.retain(|name, _| INHERITED.contains(&name.as_str()));
    spec.env.extend(Route::to(&remote.url, world).proxy().map(|proxy| ("all_proxy".to_owned(), proxy.to_owned())));
    if let Some(file) = world.var("SSL_CERT_FILE") {
        spec.env.entry("GIT_SSL_CAINFO".to_owned()).or_insert_with(|| file.to_owned());
    }
    let ran = launcher.capture(&spec.with_env(ISOLATED), TIME_LIMIT, 1 << 20).await?;
    ensure!(ran.exit.success(), "git ended with {}: {}", ran.exit, ran.stderr.trim());
    partial.finish(folder)
}

fn pin(remote: &Remote) -> Option<String> {
    let (host, port) = (remote.url.domain()?, remote.url.port_or_known_default()?);
    let written = |address: &IpAddr| if address.is_ipv6() { format!("[{address}]") } else { address.to_string() };
    let addresses: Vec<String> = remote.addresses.iter().map(written).collect();
    (!addresses.is_empty()).then(|| format!("http.curloptResolve={host}:{port}:{}", addresses.join(",")))
}
