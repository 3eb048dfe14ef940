//! The listening socket. Only the holder of the home's lock may come here.

use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use interprocess::os::unix::uds_local_socket::tokio::Listener;
use lens_protocol::{Home, create_private_dir};
use tokio::net::UnixStream;

/// Tells a file from another that has taken its name.
#[derive(PartialEq)]
pub struct Identity(u64, u64);

impl Identity {
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().map(|metadata| Self(metadata.dev(), metadata.ino()))
    }
}

pub struct Socket {
    pub path: PathBuf,
    listener: Listener,
    identity: Option<Identity>,
}

impl Socket {
    pub fn bind(home: &Home) -> Result<Self> {
        let mut failure = anyhow!("There is no place for the socket.");
        for path in home.sockets() {
            match Self::bind_at(&path).with_context(|| format!("Cannot listen on {}", path.display())) {
                Ok(socket) => return Ok(socket),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn bind_at(path: &Path) -> Result<Self> {
        let folder = path.parent().context("it has no folder")?;
        create_private_dir(folder)?;
        let metadata = folder.symlink_metadata()?;
        let is_ours = metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw();
        ensure!(is_ours, "its folder is another user's. Remove that, or set LENS_HOME to a short path.");
        std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))?;
        std::fs::remove_file(path).ok();
        let options = ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?).reclaim_name(false);
        let listener = options.create_tokio_as()?;
        Ok(Self { path: path.to_owned(), listener, identity: Identity::of(path) })
    }

    /// The next connection from this user, with the peer's pid.
    pub async fn accept(&self) -> io::Result<(UnixStream, Option<i32>)> {
        loop {
            let stream = UnixStream::from(self.listener.accept().await?);
            if let Some(peer) = lens_protocol::client::own_peer(&stream) {
                return Ok((stream, peer.pid()));
            }
            tracing::warn!("refused a connection from another user");
        }
    }

    pub fn is_in_place(&self) -> bool {
        Identity::of(&self.path) == self.identity
    }

    pub fn close(self) {
        if self.is_in_place() {
            std::fs::remove_file(&self.path).ok();
            self.path.parent().map(std::fs::remove_dir);
        }
    }
}
