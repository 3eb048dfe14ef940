//! A folder in which a command may run, and what paths and program names mean there.

use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use super::{Doubt, Proof, Scope, listed, shown, unclear};

const BUILTINS: &str = "cd echo printf pwd test [ true false : type command export set exit";
const LONGEST_FILE_NAME: usize = 255;

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub scope: &'a dyn Scope,
    pub dir: &'a Path,
}

impl Place<'_> {
    pub fn path(&self, text: &str) -> PathBuf {
        if text.is_empty() { self.dir.to_owned() } else { self.dir.join(text) }
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.scope.var(name).is_some_and(|value| !value.is_empty())
    }

    /// For a program that sees only a file's name, size and dates.
    pub fn inside(&self, text: &str) -> Proof {
        let path = self.path(text);
        if self.scope.contains(&path) || self.scope.may_read(&path) {
            return Ok(());
        }
        Err(Doubt::Barred(format!("{} is outside the workspace.", shown(text))))
    }

    pub fn readable(&self, text: &str) -> Proof {
        if text == "/dev/null" || self.scope.may_read(&self.path(text)) {
            return Ok(());
        }
        self.inside(text)?;
        Err(Doubt::Barred(format!("{} is a file of secrets.", shown(text))))
    }

    /// For an argument of unknown meaning: checks each path that it could name, as in `--out=P`, `-oP`, `@P`, `HEAD:P`.
    pub fn names_nothing_guarded(&self, arg: &str) -> Proof {
        let mut paths = vec![arg];
        if arg.starts_with('-') && !arg.starts_with("--") {
            let letters = arg[1..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            paths.extend([2.min(letters + 1), letters + 1].map(|start| &arg[start..]));
        }
        if !arg.contains(char::is_whitespace) {
            let before_url = arg.split_once("://").filter(|(scheme, _)| !scheme.ends_with("file"));
            paths.extend(before_url.map_or(arg, |(before, _)| before).split(['=', ':', '@', ',']));
        } else if let Some((_, value)) = arg.split_once('=').filter(|(name, _)| !name.contains(char::is_whitespace)) {
            paths.push(value);
        }
        paths.dedup();
        for path in paths {
            if path.split('/').any(|name| listed(".git .lens", &name.to_ascii_lowercase())) {
                return Err(Doubt::Barred(format!("{} holds settings that can run programs.", shown(path))));
            }
            if path.split('/').next().is_some_and(|name| name.len() <= LONGEST_FILE_NAME) {
                self.readable(path)?;
            }
        }
        Ok(())
    }

    /// Checks that a name runs the system's program: not a function, nor a file that the repository supplies.
    pub fn is_genuine(&self, name: &str) -> Proof {
        let replaced = || Err(Doubt::Unproven(format!("{} may not be the system's own program.", shown(name))));
        let is_function = |name: &str| ["%%", "()"].iter().any(|end| self.is_set(&format!("BASH_FUNC_{name}{end}")));
        if is_function(name) {
            return replaced();
        }
        if listed(BUILTINS, name) { Ok(()) } else { self.is_installed(name).then_some(()).map_or_else(replaced, Ok) }
    }

    pub fn is_installed(&self, name: &str) -> bool {
        self.lookup(name).is_some_and(|found| found.is_some() || !self.is_set("BASH_FUNC_command_not_found_handle%%"))
    }

    /// What `PATH` finds for a name, if anything. `None` if the repository has a say in it.
    pub fn lookup(&self, name: &str) -> Option<Option<PathBuf>> {
        for entry in self.scope.var("PATH")?.split(':') {
            let folder = match entry.strip_prefix('~') {
                Some(rest) => self.path(&format!("{}/{}", self.scope.var("HOME")?, rest.strip_prefix('/')?)),
                None => self.path(entry),
            };
            let file = folder.join(name);
            let Ok(metadata) = file.metadata() else { continue };
            if !entry.starts_with(['/', '~']) || self.scope.contains(&folder) || self.scope.contains(&file) {
                return None;
            }
            if metadata.is_file() && metadata.permissions().mode() & 0o111 != 0 {
                return Some(Some(file));
            }
        }
        Some(None)
    }

    /// Where `cd` leads.
    pub fn enter(&self, target: &str) -> Proof<PathBuf> {
        let searched = !matches!(target.split('/').next(), Some("" | "." | "..")) && self.is_set("CDPATH");
        if searched || target.starts_with('-') {
            return unclear(&format!("cd {target}"));
        }
        self.inside(target)?;
        let physical = self.path(target);
        let mut logical = PathBuf::new();
        for component in physical.components() {
            match component {
                Component::ParentDir => drop(logical.pop()),
                other => logical.push(other),
            }
        }
        // `cd` takes `..` off the path as written, while programs take it from where a link leads.
        if logical != physical && !same_file(&logical, &physical) {
            return unclear(&format!("cd {target}"));
        }
        Ok(logical)
    }
}

/// The starting folder as bash will spell it.
pub fn start(scope: &dyn Scope) -> PathBuf {
    let inherited = scope.var("PWD").map(PathBuf::from).filter(|pwd| pwd.is_absolute() && same_file(pwd, scope.cwd()));
    inherited.or_else(|| scope.cwd().canonicalize().ok()).unwrap_or_else(|| scope.cwd().to_owned())
}

fn same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
