//! Which Fallow runs. It blocks.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ignore::WalkBuilder;
use serde_json::Value;

use crate::checks::{Site, Untrusted};
use crate::workspace::process::Spec;
use crate::workspace::{Workspace, files};

#[derive(Clone)]
pub struct Program {
    /// Without Fallow's arguments.
    pub spec: Spec,
    pub downloads: bool,
}

impl Program {
    pub fn find(site: &Site) -> Result<Self> {
        let (world, installed) = (&site.world, |spec| Ok(Self { spec, downloads: false }));
        if let Some(named) = world.var("FALLOW_BIN") {
            let program = if named.contains('/') { world.cwd.join(named) } else { named.into() };
            let spec = Spec::new(&program.to_string_lossy(), &[], world);
            return installed(spec.context("FALLOW_BIN names no program. Correct it, or unset it")?);
        }
        let own = Own::find(&site.workspace).map(|own| site.trust_item(&own.path, &own.identity(), Own::effects()));
        match (own.transpose()?, Spec::new("fallow", &[], world)) {
            (Some(own), _) if own.trusted => installed(Spec::new(&own.file.to_string_lossy(), &[], world)?),
            (_, Ok(spec)) => installed(spec),
            (Some(own), _) => bail!(Untrusted(own)),
            (None, _) => {
                // With a prefix elsewhere, npx takes neither its registry nor its `fallow` from the project.
                let args = ["--prefix", &site.home.path().to_string_lossy(), "-y", "fallow"];
                let spec = Spec::new("npx", &args, world).ok();
                let spec = spec.context("Neither fallow nor npx is on PATH. Install Fallow, or set FALLOW_BIN.")?;
                Ok(Self { spec, downloads: true })
            }
        }
    }
}

/// The Fallow in a project's `node_modules`.
pub struct Own {
    pub path: PathBuf,
}

impl Own {
    pub fn find(workspace: &Workspace) -> Option<Self> {
        let paths = workspace.folders_down_to(&workspace.cwd).into_iter().rev();
        paths.map(|folder| folder.join("node_modules/.bin/fallow")).find(|path| path.exists()).map(|path| Self { path })
    }

    pub fn effects() -> Vec<String> {
        vec!["run as the project's own Fallow".to_owned()]
    }

    /// Changes with any file of the program or of the packages that it loads, since a model that may edit files
    /// must not get to run them. The binary is too large to hash on each run, and no write can keep a file's ctime.
    pub fn identity(&self) -> String {
        const MAX_PACKAGES: usize = 64;
        let mut packages = BTreeSet::new();
        let mut pending = Vec::from_iter(resolve("fallow", &self.path));
        while let Some(package) = pending.pop().filter(|_| packages.len() < MAX_PACKAGES) {
            if packages.insert(package.clone()) {
                pending.extend(dependencies(&package).iter().filter_map(|name| resolve(name, &package)));
            }
        }
        let walk = |package: &PathBuf| WalkBuilder::new(package).standard_filters(false).build().flatten();
        // Fallow's launcher writes this one itself.
        let entries = packages.iter().flat_map(walk).filter(|entry| entry.file_name() != ".fallow-verified");
        let stamp = |path: PathBuf| {
            let file = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some(format!("{} {} {}.{}\n", path.display(), file.ino(), file.ctime(), file.ctime_nsec()))
        };
        let stamps: BTreeSet<String> =
            entries.map(|entry| entry.into_path()).chain([self.path.clone()]).filter_map(stamp).collect();
        stamps.into_iter().collect()
    }
}

/// As Node finds a package.
fn resolve(name: &str, from: &Path) -> Option<PathBuf> {
    from.ancestors().find_map(|folder| folder.join("node_modules").join(name).canonicalize().ok())
}

fn dependencies(package: &Path) -> Vec<String> {
    let text = files::read(&package.join("package.json")).ok().flatten().unwrap_or_default();
    let manifest: Value = serde_json::from_slice(&text).unwrap_or_default();
    let lists = ["dependencies", "optionalDependencies"].into_iter().filter_map(|key| manifest[key].as_object());
    lists.flat_map(|list| list.keys().cloned()).filter(|name| !name.contains("..") && !name.starts_with('/')).collect()
}
