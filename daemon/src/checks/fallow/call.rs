//! From a command and its arguments to Fallow's own command line. It blocks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ignore::gitignore::Gitignore;
use lens_protocol::World;
use lens_protocol::fallow::{COMMANDS, Command, REF_FLAGS};

use crate::checks::Site;
use crate::workspace::git_command::Git;
use crate::workspace::{Workspace, git, paths};

const BASES: [&str; 4] = ["origin/main", "main", "origin/master", "master"];

#[derive(Clone)]
pub struct Call {
    pub command: &'static Command,
    /// What follows the command's own words.
    rest: Vec<String>,
    /// The project that Fallow runs in.
    pub folder: PathBuf,
    may_cache: bool,
}

/// `--flag=value` as its two parts.
fn split(word: &str) -> (&str, Option<&str>) {
    word.split_once('=').filter(|_| word.starts_with('-')).map_or((word, None), |(flag, value)| (flag, Some(value)))
}

impl Call {
    pub fn parse(site: &Site, args: &[String]) -> Result<Self> {
        let workspace = &site.workspace;
        let named = args.split_first().filter(|(name, _)| !name.starts_with('-'));
        let (name, rest) = named.map_or(("all", args), |(name, rest)| (name, rest));
        let command = Command::named(name).with_context(|| {
            let names: Vec<&str> = COMMANDS.iter().map(|command| command.name).collect();
            format!("There is no Fallow command `{name}`. The commands are: {}.", names.join(", "))
        })?;
        if name == "rerun" {
            let last = site.store.last_fallow(&workspace.root)?;
            let last = last.context("Fallow has not been run here, so there is nothing to repeat. Try `all`.")?;
            ensure!(rest.is_empty(), "`rerun` takes no arguments.");
            return Self::parse(site, &last);
        }
        let folders = workspace.folders_down_to(&workspace.cwd);
        let folder = folders.iter().rev().find(|folder| folder.join("package.json").exists());
        let folder = folder.copied().unwrap_or(&workspace.cwd).to_owned();
        ensure!(
            !paths::is_vast(&folder),
            "{} is too wide for Fallow. Run this in a project's folder.",
            folder.display()
        );
        let may_cache = is_cache_ignored(workspace, &folder);
        let mut call = Self { command, rest: without_format(rest)?, folder, may_cache };
        call.aim(&workspace.cwd)?;
        call.add_defaults(site)?;
        Ok(call)
    }

    fn value_of(&self, flags: &[&str]) -> Option<&str> {
        let at = self.rest.iter().position(|word| flags.contains(&split(word).0))?;
        split(&self.rest[at]).1.or(self.rest.get(at + 1).map(String::as_str))
    }

    /// Where the paths in its report start.
    pub fn base(&self) -> PathBuf {
        let root = self.value_of(&["--root", "-r"]).and_then(|root| self.folder.join(root).canonicalize().ok());
        root.unwrap_or_else(|| self.folder.clone())
    }

    /// A file is named from the client's folder, and Fallow wants it from the project's.
    fn aim(&mut self, cwd: &Path) -> Result<()> {
        let (Some(wanted), base, name) = (self.command.target, self.base(), self.command.name) else { return Ok(()) };
        let target = self.rest.first_mut().filter(|target| !target.starts_with('-'));
        let target = target.with_context(|| format!("`{name}` needs a target first, as in `{name} {wanted}`."))?;
        let at = if wanted.contains(':') { target.rfind(':') } else { None }.unwrap_or(target.len());
        let file = cwd.join(&target[..at]).canonicalize().ok().filter(|_| wanted.starts_with("FILE"));
        if let Some(relative) = file.as_ref().and_then(|file| file.strip_prefix(&base).ok()) {
            target.replace_range(..at, &relative.to_string_lossy());
        }
        Ok(())
    }

    /// Fallow only warns of a ref that it cannot use, and then reports on the whole project.
    pub fn check_refs(&self, site: &Site) -> Result<()> {
        let git = Git::new(&site.workspace.root, &site.world);
        // An audit fails by itself on a bad base.
        let checked = REF_FLAGS.iter().filter(|flag| self.command.words != "audit" || **flag == "--changed-workspaces");
        for reference in checked.filter_map(|flag| self.value_of(&[flag])) {
            if let Err(error) = git.line(&["merge-base", "--end-of-options", reference, "HEAD"]) {
                bail!(
                    "`{reference}` is no git ref that shares history with HEAD ({error}). Name a branch or a commit."
                );
            }
        }
        Ok(())
    }

    fn add_defaults(&mut self, site: &Site) -> Result<()> {
        let name = self.command.name;
        if ["pr", "check-changed"].contains(&name) && self.value_of(&REF_FLAGS[..2]).is_none() {
            let branches = branches(&site.workspace, &site.world)?;
            let base = BASES.into_iter().find(|base| branches.iter().any(|branch| branch == base));
            let base =
                base.with_context(|| format!("None of {} exists. Name a base with --base.", BASES.join(", ")))?;
            self.rest.extend([if name == "pr" { "--base" } else { "--changed-since" }, base].map(str::to_owned));
        }
        if name == "pr" && self.value_of(&["--gate"]).is_none() {
            self.rest.extend(["--gate", "new-only"].map(str::to_owned));
        }
        Ok(())
    }

    pub fn wants_help(&self) -> bool {
        self.rest.iter().any(|word| word == "--help" || word == "-h")
    }

    /// For a fix: the call that shows what it would do.
    pub fn preview(&self) -> Option<Self> {
        let command =
            Command::named("fix-preview").filter(|_| self.command.name == "fix-apply" && !self.wants_help())?;
        Some(Self { command, ..self.clone() })
    }

    /// Whether it is known to write nothing, and to run and read nothing but Fallow and the project.
    pub fn only_reads(&self) -> bool {
        let mut flags = self.rest.iter().filter(|word| word.starts_with('-')).map(|word| split(word).0);
        !["fix-apply", "coverage-analyze"].contains(&self.command.name)
            && flags.all(|flag| flag == "--help" || self.command.flags().any(|known| known == flag))
    }

    pub fn words(&self) -> Vec<String> {
        self.command.words.split_whitespace().map(str::to_owned).chain(self.rest.iter().cloned()).collect()
    }

    /// What Lens adds to every call.
    pub fn format(&self) -> &'static [&'static str] {
        &["--no-cache", "--format", "json", "--quiet"][usize::from(self.may_cache)..]
    }
}

/// Fallow refuses a flag that is given twice, and Lens gives these itself.
fn without_format(args: &[String]) -> Result<Vec<String>> {
    let (mut kept, mut words) = (Vec::new(), args.iter());
    while let Some(word) = words.next() {
        match split(word) {
            ("--quiet" | "-q" | "--no-cache" | "--yes" | "", _) => {}
            ("--format" | "--output" | "-f", value) => {
                let format = value.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
                ensure!(format == "json", "Lens reads Fallow's report as JSON. Leave out `--format {format}`.");
            }
            _ => kept.push(word.clone()),
        }
    }
    Ok(kept)
}

fn is_cache_ignored(workspace: &Workspace, project: &Path) -> bool {
    let verdict = |folder: &Path| {
        let (rules, _) = Gitignore::new(folder.join(".gitignore"));
        let found = rules.matched(project.join(".fallow"), true);
        (!found.is_none()).then(|| found.is_ignore())
    };
    workspace.folders_down_to(project).into_iter().rev().find_map(verdict) == Some(true)
}

/// Local and remote, the latest first.
pub fn branches(workspace: &Workspace, world: &World) -> Result<Vec<String>> {
    if !git::is_root(&workspace.root) {
        return Ok(Vec::new());
    }
    let list = ["for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes"];
    let listed = Git::new(&workspace.root, world).line(&list)?;
    Ok(listed.lines().filter(|name| !name.ends_with("/HEAD")).map(str::to_owned).collect())
}
