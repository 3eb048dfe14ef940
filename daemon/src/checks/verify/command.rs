//! What a stage or a condition runs.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use lens_protocol::World;

use crate::checks::shell_line;
use crate::workspace::process::Spec;

const PACKAGE_MANAGER: &str = "{packageManager}";
const LOCKFILES: &[(&str, &str)] = &[
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];

#[derive(Clone)]
pub enum Command {
    Program(String, Vec<String>),
    Shell(String),
}

impl Command {
    /// As it is in the last of `folders`, which lead down from the root: a monorepo's lockfile is above its packages.
    pub fn settled(mut self, folders: &[&Path]) -> Self {
        let (Self::Program(text, _) | Self::Shell(text)) = &mut self;
        if text.contains(PACKAGE_MANAGER) {
            let found = |folder: &&Path| LOCKFILES.iter().find(|(lockfile, _)| folder.join(lockfile).exists());
            *text = text.replace(PACKAGE_MANAGER, folders.iter().rev().find_map(found).map_or("npm", |(_, name)| name));
        }
        self
    }

    pub fn spec(&self, folder: &Path, world: &World) -> Result<Spec> {
        let mut spec = match self {
            Self::Shell(script) => Spec::shell(script, world)?,
            Self::Program(program, args) => {
                let program = if program.contains('/') { folder.join(program) } else { program.into() };
                Spec::new(&program.to_string_lossy(), &args.iter().map(String::as_str).collect::<Vec<_>>(), world)?
            }
        };
        folder.clone_into(&mut spec.cwd);
        Ok(spec.with_env(&[("TERM", "dumb"), ("PWD", &folder.to_string_lossy())]))
    }
}

/// As a shell would be given it.
impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shell(script) => formatter.write_str(script.trim()),
            Self::Program(program, args) => {
                formatter.write_str(&shell_line(std::iter::once(program).chain(args).map(String::as_str)))
            }
        }
    }
}
