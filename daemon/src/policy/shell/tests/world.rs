//! A workspace on disk, in a home that also holds things outside it.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::super::{Rules, Scope, Verdict, judge};

const FILES: &str = "README.md,Cargo.toml,package.json,data.csv,app.log,run.sh,src/main.rs,src/lib.rs,docs/api.md,\
    docs/user guide.md,app/[id]/page.tsx,dashes/-oout,.env,config/server.pem,../outside/notes.txt";

pub struct World {
    _home: TempDir,
    pub root: PathBuf,
    pub vars: HashMap<&'static str, String>,
    pub editing: bool,
    pub inert: bool,
    pub knows_secrets: bool,
    pub costly_calls: Cell<usize>,
}

impl World {
    pub fn new() -> World {
        let temp = TempDir::new().unwrap();
        let home = temp.path().canonicalize().unwrap();
        let world = World {
            _home: temp,
            root: home.join("project"),
            vars: HashMap::from([("HOME", home.to_str().unwrap().into()), ("PATH", std::env::var("PATH").unwrap())]),
            editing: false,
            inert: true,
            knows_secrets: true,
            costly_calls: Cell::new(0),
        };
        FILES.split(',').for_each(|name| world.write(name, "text\n"));
        world.write(".gitignore", ".env\n*.pem\n");
        world.git(&["init", "--quiet"]);
        world.git(&["add", "."]);
        for (link, target) in [("docs/exit", "../../outside"), ("innocent.txt", ".env"), ("deep", "app/[id]")] {
            symlink(target, world.root.join(link)).unwrap();
        }
        world
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn git_in(&self, dir: &Path) -> Command {
        let mut git = Command::new("git");
        git.current_dir(dir).env_clear().envs(&self.vars);
        git
    }

    pub fn git(&self, args: &[&str]) {
        assert!(self.git_in(&self.root).args(args).status().unwrap().success());
    }

    pub fn judge(&self, command: &str, allow: &[&str]) -> Verdict {
        let allow: Vec<String> = allow.iter().map(|rule| rule.to_string()).collect();
        judge(command, &Rules { allow: &allow, deny: &[] }, self)
    }

    pub fn asks(&self, command: &str, allow: &[&str]) -> bool {
        matches!(self.judge(command, allow), Verdict::Ask { .. })
    }
}

fn resolve(path: &Path) -> PathBuf {
    assert!(path.is_absolute());
    path.components().fold(PathBuf::new(), |mut resolved, component| {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}

fn is_secret(path: &Path) -> bool {
    path.ends_with(".env") || path.extension().is_some_and(|extension| extension == "pem")
}

impl Scope for World {
    fn cwd(&self) -> &Path {
        &self.root
    }

    fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str)
    }

    fn may_read(&self, path: &Path) -> bool {
        self.contains(path) && !is_secret(&resolve(path))
    }

    fn may_write(&self, path: &Path) -> bool {
        self.editing && self.contains(path)
    }

    fn contains(&self, path: &Path) -> bool {
        resolve(path).starts_with(&self.root)
    }

    fn secrets_under(&self, dir: &Path) -> Option<Vec<PathBuf>> {
        self.costly_calls.update(|calls| calls + 1);
        let paths =
            ignore::WalkBuilder::new(dir).standard_filters(false).build().map(|entry| entry.unwrap().into_path());
        self.knows_secrets.then(|| paths.filter(|path| is_secret(path)).collect())
    }

    fn git_is_inert(&self, _: &Path) -> bool {
        self.costly_calls.update(|calls| calls + 1);
        self.inert
    }

    fn tracked(&self, dir: &Path, pathspecs: &[&str]) -> Option<HashSet<PathBuf>> {
        let output = self.git_in(dir).args(["ls-files", "-z", "--full-name", "--"]).args(pathspecs).output().ok()?;
        output.status.success().then(|| crate::workspace::git::paths_in(&output.stdout))
    }
}
