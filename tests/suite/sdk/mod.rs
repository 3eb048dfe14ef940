//! The TypeScript SDK and add-ons, on real Node.

mod addons;
mod command_line;
mod examples;
mod prompts;
mod remote;
mod tools;
mod types;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::*;

/// A path in Lens's own source.
pub fn source(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(root.join("node_modules/typescript").exists(), "run `npm ci` in {}", root.display());
    root.join(path)
}

/// The code of each block in this language on a page of the docs.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let page = std::fs::read_to_string(source(page)).unwrap();
    let code = |rest: &str| rest.split_once("```").unwrap().0.to_owned();
    page.split(&format!("```{language}\n")).skip(1).map(code).collect()
}

/// A call to a tool that has no schema.
fn call_with(tool: &str, body: &str) -> Reply {
    Reply::call(tool, json!({ "body": body }))
}

/// This process's PATH, with the `lens` under test first.
fn path_with_lens() -> String {
    format!("{}:{}", Path::new(Rig::BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap())
}

/// A folder in which nothing but the SDK is installed, from its packed tarball, as a user would have it.
static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sdk");
    std::fs::remove_dir_all(&folder).ok();
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("package.json"), r#"{"type":"module"}"#).unwrap();
    let sdk = source("protocol/sdk");
    let npm = |args: &[&str]| {
        let mut npm = Command::new("npm");
        npm.args(args).args(["--offline", "--no-audit", "--cache", "cache"]).current_dir(&folder);
        Spawned::new(&mut npm).wait().ok().stdout
    };
    npm(&["run", "--prefix", sdk.to_str().unwrap(), "build"]);
    let tarball = npm(&["pack", sdk.to_str().unwrap()]);
    npm(&["install", &format!("./{}", tarball.trim())]);
    folder
});

impl Rig {
    /// Node on this module, in the repository. It can import the SDK.
    fn module(&self, code: &str) -> Command {
        symlink(INSTALLED.join("node_modules"), self.root.join("node_modules")).ok();
        let mut node = self.program("node", &[]);
        node.arg(self.write(self.root.join("script.mjs"), code)).env("PATH", path_with_lens());
        node
    }

    /// The same, with `lens` and `print`, which writes a line of JSON.
    fn script(&self, code: &str) -> Command {
        self.module(&format!(
            "import {{ Code, Lens, defineTool }} from 'lens-sdk';
            let lens = new Lens();
            const print = (value) => console.log(JSON.stringify(value));
            {code}"
        ))
    }

    #[track_caller]
    fn run_script(&self, code: &str) -> Ran {
        Spawned::new(&mut self.script(code)).wait().ok()
    }
}
