//! Add-ons. Each runs in a Node process of its own, as a server, so that a broken one costs no other.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use lens_protocol::{Home, World, create_private_dir};
use parking_lot::Mutex;

use super::{Started, sentence};
use crate::config::mcp::{Address, Definition, Limits};
use crate::stamp::Stamp;
use crate::tool::client;
use crate::workspace::process::Spec;

const MAX_ADDONS: usize = 32;
const LOAD_LIMIT: Duration = Duration::from_secs(10);

/// Moves the protocol to descriptors 3 and 4, out of the way of what an add-on and its commands read and print.
const LAUNCH: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#;

macro_rules! embed {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../../protocol/sdk/", $path)))),*] };
}
const HOST: &[(&str, &str)] =
    &embed!("host/main.js", "host/load.js", "host/hooks.js", "host/sdk.js", "src/tool.js", "package.json");

impl Definition {
    pub fn is_addon(&self) -> bool {
        !self.is_prefixed
    }
}

/// The add-ons that load. Each of the others gets a notice.
pub async fn start(
    home: &Home,
    world: &World,
    root: &Path,
    notices: &mut Vec<String>,
) -> Vec<(String, Result<Started>)> {
    let wanted = find(home, world).unwrap_or_else(|error| {
        notices.push(format!("The add-ons are left out: {}", sentence(&error)));
        Vec::new()
    });
    let mut loaded = Vec::new();
    for (name, started) in super::start(wanted, world, root).await {
        match started.and_then(check_schemas) {
            Ok(started) => loaded.push((name, Ok(started))),
            Err(error) => notices.push(format!("The add-on {name} is left out: {}", sentence(&error))),
        }
    }
    loaded
}

fn find(home: &Home, world: &World) -> Result<Vec<(String, Result<Definition>)>> {
    let folder = home.path().join("addons");
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    let (addons, helpers): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| is_addon(name));
    if addons.is_empty() {
        return Ok(Vec::new());
    }
    let node =
        Spec::new("node", &[], world).ok().context("they need `node` on the PATH. Install Node 20.6 or later")?;
    let (host, helpers) = (unpack_host(home)?, version(helpers.iter().map(|name| folder.join(name))));
    let define = |index: usize, name: &str| {
        ensure!(index < MAX_ADDONS, "Lens loads {MAX_ADDONS} files. Define several tools in one");
        let file = folder.join(name);
        // The pool starts a server afresh when its definition changes, and through this, when its files do.
        let version = format!("{helpers:x}-{:x}", version([file.clone()]));
        let paths = [&node.program, &host, &file].map(|path| path.display().to_string());
        let args = ["-c".to_owned(), LAUNCH.to_owned(), version].into_iter().chain(paths).collect();
        Ok(Definition {
            name: name.to_owned(),
            address: Address::Stdio { command: "/bin/sh".to_owned(), args, env: [].into(), cwd: PathBuf::new() },
            is_prefixed: false,
            is_own: true,
            limits: Limits { startup: LOAD_LIMIT, ..Limits::default() },
        })
    };
    Ok(addons.iter().enumerate().map(|(index, name)| (name.clone(), define(index, name))).collect())
}

fn is_addon(name: &str) -> bool {
    !name.starts_with('_') && [".js", ".mjs", ".cjs"].iter().any(|ending| name.ends_with(ending))
}

/// Changes when any of the files does. What an add-on keeps beside itself, such as a log, does not count.
fn version(files: impl IntoIterator<Item = PathBuf>) -> u64 {
    let mut hasher = DefaultHasher::new();
    let is_code = |file: &PathBuf| {
        file.ends_with("node_modules")
            || file.extension().is_some_and(|ending| ending.as_encoded_bytes().ends_with(b"js"))
    };
    for file in files.into_iter().filter(is_code) {
        file.metadata().map(|it| Stamp::of(&it)).ok().hash(&mut hasher);
    }
    hasher.finish()
}

/// Puts the host's files into the home, where they are not yet as this build has them, and returns the main one.
fn unpack_host(home: &Home) -> Result<PathBuf> {
    static UNPACKING: Mutex<()> = Mutex::new(());
    let (folder, _alone) = (home.path().join("run/addon-host"), UNPACKING.lock());
    for (name, text) in HOST {
        let file = folder.join(name);
        if !std::fs::read(&file).is_ok_and(|present| present == text.as_bytes()) {
            let written =
                create_private_dir(file.parent().unwrap_or(&folder)).and_then(|()| std::fs::write(&file, text));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
    }
    Ok(folder.join(HOST[0].0))
}

/// A provider that refused a schema would fail the whole turn.
fn check_schemas(started: Started) -> Result<Started> {
    for tool in &started.offer.tools {
        client::validator(&tool.spec).map_err(|why| anyhow!("its tool {} is not valid: {why}", tool.name))?;
    }
    Ok(started)
}
