use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::Signal;
use tempfile::TempDir;

use super::{Mock, Ran, Reply, Rpc, Spawned, Value, is_alive, json, list, signal, text, wait_until};

pub const KEY: &str = "sk-test-0a1b2c3d4e5f";

/// A user with a scratch home and a git repository, whose Lens is set up to use the mock.
pub struct Rig {
    /// Holds `home` and `repo`, and whatever is to be outside both.
    pub root: PathBuf,
    pub home: PathBuf,
    pub lens_home: PathBuf,
    pub repo: PathBuf,
    pub mock: Mock,
    _folder: TempDir,
}

impl Rig {
    pub const BINARY: &str = env!("CARGO_BIN_EXE_lens");
    pub const KEY: &str = KEY;

    pub fn new() -> Self {
        let folder = TempDir::with_prefix("lens-test-").unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, repo) = (root.join("home"), root.join("repo"));
        let rig = Self { lens_home: home.join(".lens"), root, home, repo, mock: Mock::start(), _folder: folder };
        fs::create_dir(&rig.repo).unwrap();
        rig.write(
            rig.home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
        );
        rig.git(&["init", "-q"]);
        let provider =
            json!({ "baseURL": rig.mock.url("/v1"), "apiKey": KEY, "model": "mock", "contextWindow": 200_000 });
        rig.write(
            rig.config_path(),
            json!({ "activeProvider": "custom", "providers": { "custom": provider } }).to_string(),
        );
        rig
    }

    /// A rig whose model says these things in turn.
    pub fn scripted(replies: impl IntoIterator<Item = Reply>) -> Self {
        let rig = Self::new();
        rig.mock.script(replies);
        rig
    }

    pub fn config_path(&self) -> PathBuf {
        self.lens_home.join("config.json")
    }

    pub fn configure(&self, change: impl FnOnce(&mut Value)) {
        let mut config = serde_json::from_str(&self.read(self.config_path())).unwrap();
        change(&mut config);
        self.write(self.config_path(), config.to_string());
    }

    /// A relative path is in the repository.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.repo.join(path).symlink_metadata().is_ok()
    }

    /// Any program, in the repository, with nothing of this process's environment but PATH.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.repo).stdin(Stdio::null()).env_clear();
        command.env("HOME", &self.home).env("PATH", std::env::var_os("PATH").unwrap()).env("LANG", "C.UTF-8");
        // So that looking for Ollama never reaches a server which the test did not start.
        command.env("OLLAMA_HOST", self.mock.url("/no-ollama"));
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Spawned::new(&mut self.program("git", args)).wait().ok().stdout
    }

    pub fn commit_all(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Save"]);
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(Self::BINARY, args)
    }

    pub fn spawn(&self, args: &[&str]) -> Spawned {
        Spawned::new(&mut self.command(args))
    }

    #[track_caller]
    pub fn lens(&self, args: &[&str]) -> Ran {
        self.spawn(args).wait()
    }

    /// The JSON of a command that has to succeed.
    #[track_caller]
    pub fn dev(&self, args: &[&str]) -> Value {
        self.lens(&[&["--dev"], args].concat()).ok().json()
    }

    /// `lens --dev FLAGS --prompt go`.
    #[track_caller]
    pub fn prompt(&self, flags: &[&str]) -> Ran {
        self.lens(&[&["--dev", "--prompt", "go"], flags].concat())
    }

    /// Has the model make these calls, one a step, and then finish.
    #[track_caller]
    pub fn calls(&self, flags: &[&str], calls: impl IntoIterator<Item = Reply>) -> Ran {
        self.mock.script(calls.into_iter().chain([Reply::text("done")]));
        self.prompt(flags)
    }

    /// The stored events of a session.
    #[track_caller]
    pub fn events(&self, session: &str) -> Vec<Value> {
        list(&self.dev(&["session", "show", session])["events"]).to_vec()
    }

    /// Connects to the socket, starting the daemon if need be.
    pub fn rpc(&self) -> Rpc {
        Rpc::connect(text(&self.dev(&["daemon", "start"])["socket"]).as_ref())
    }

    /// As a client in the repository would send it.
    pub fn world(&self) -> Value {
        json!({ "cwd": self.repo, "env": { "HOME": self.home, "PATH": std::env::var("PATH").unwrap() } })
    }

    #[track_caller]
    pub fn daemon_pid(&self) -> u32 {
        self.dev(&["daemon", "status"])["pid"].as_u64().expect("the daemon is running") as u32
    }

    pub fn kill_daemon(&self) {
        let pid = self.daemon_pid();
        signal(pid, Signal::KILL);
        wait_until("the daemon is dead", || !is_alive(pid));
    }

    /// Waits for a command to write a pid into this file.
    #[track_caller]
    pub fn pid_in(&self, file: &str) -> u32 {
        let read = || fs::read_to_string(self.repo.join(file)).ok()?.strip_suffix('\n')?.parse().ok();
        wait_until(&format!("{file} holds a pid"), || read().is_some());
        read().unwrap()
    }

    /// All the bytes that Lens keeps on disk, as text, but for the config and the ledger's exact copies of files.
    pub fn stored_bytes(&self) -> String {
        let (mut all, mut pending) = (String::new(), vec![self.lens_home.clone()]);
        while let Some(path) = pending.pop() {
            pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            if path.is_file() && path != self.config_path() && !path.starts_with(self.lens_home.join("ledger")) {
                all += &String::from_utf8_lossy(&fs::read(path).unwrap_or_default());
            }
        }
        all
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.command(&["daemon", "stop"]).output().ok();
    }
}
