use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use sha2::{Digest, Sha256};

/// `sun_path` holds 104 bytes on macOS and 108 on Linux, the closing NUL included.
const MAX_SOCKET_PATH: usize = 103;

/// The folder that holds everything Lens stores.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `$LENS_HOME`, else `~/.lens`.
    pub fn from_env() -> anyhow::Result<Self> {
        let path = match std::env::var_os("LENS_HOME").filter(|path| !path.is_empty()) {
            Some(path) => PathBuf::from(path),
            None => std::env::home_dir().context("There is no home folder. Set HOME or LENS_HOME.")?.join(".lens"),
        };
        Ok(Self(path.canonicalize().or_else(|_| std::path::absolute(&path))?))
    }

    /// Makes the folder if it is missing. Only then can the links in its path be resolved.
    pub fn create(&self) -> anyhow::Result<Self> {
        let created = create_private_dir(&self.0).and_then(|()| self.0.canonicalize());
        let advice = || format!("Cannot create {}. Set LENS_HOME to a folder that you can write to", self.0.display());
        created.map(Self).with_context(advice)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.json")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("lens.db")
    }

    /// Holds what `lens repo` has cloned. Nothing there counts as settings or instructions.
    pub fn repos(&self) -> PathBuf {
        self.0.join("repos")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    pub fn lock(&self) -> PathBuf {
        self.0.join("lens.lock")
    }

    /// Where the socket may be, in order. The place under `/tmp` serves a home whose path is too
    /// long for a socket, or whose file system cannot hold one.
    pub fn sockets(&self) -> impl Iterator<Item = PathBuf> {
        let inside = Some(self.0.join("run/lens.sock")).filter(|path| path.as_os_str().len() <= MAX_SOCKET_PATH);
        inside.into_iter().chain(std::iter::once_with(|| {
            let (uid, name) = (rustix::process::geteuid().as_raw(), digest(self.0.as_os_str().as_bytes()));
            PathBuf::from(format!("/tmp/lens-{uid}-{}/lens.sock", &name[..16]))
        }))
    }

    /// Whether a daemon is alive, whatever has become of its socket.
    pub fn is_locked(&self) -> bool {
        File::open(self.lock()).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The error for a daemon that holds the lock and does not answer.
    pub fn unanswered(&self) -> anyhow::Error {
        let pid = std::fs::read_to_string(self.lock()).unwrap_or_default();
        let (pid, log) = (pid.trim(), self.log());
        anyhow::anyhow!(
            "The daemon (pid {pid}) does not answer. See {}, or end it with `kill -9 {pid}` and try again.",
            log.display()
        )
    }
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
