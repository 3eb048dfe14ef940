//! The socket between the daemon and a keeper.
//!
//! A command is one byte that carries its three descriptors, then its [`Spec`] as a line of JSON. The
//! keeper answers with a [`Report`]. Only then may the next command be sent.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Interest, Lines};
use tokio::net::UnixStream;

use super::{Exit, Spec};

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// Only in the sandbox: once it is set up, and again on each command.
    Ready,
    /// The keeper's sandbox no longer fits the files, so it has not run the command.
    Stale,
    Failed(String),
    /// With `leftovers`, the keeper stays until they are gone, and takes no other command.
    Exited {
        exit: Exit,
        leftovers: bool,
    },
}

impl Report {
    /// For a keeper that has no runtime.
    pub fn send_blocking(&self) {
        let line = serde_json::to_string(self).unwrap_or_default() + "\n";
        rustix::io::write(io::stdin(), line.as_bytes()).ok();
    }
}

pub struct Link(Lines<BufReader<UnixStream>>);

impl Link {
    pub fn new(socket: std::os::unix::net::UnixStream) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self(BufReader::new(UnixStream::from_std(socket)?).lines()))
    }

    fn socket(&mut self) -> &mut UnixStream {
        self.0.get_mut().get_mut()
    }

    /// An idle keeper says nothing, so anything to read is the end of its socket.
    pub fn is_open(&mut self) -> bool {
        self.socket().try_read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.socket().write_all(&line).await
    }

    async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.0.next_line().await.ok()??).ok()
    }

    pub async fn send_command(&mut self, spec: &Spec, stdio: &[OwnedFd; 3]) -> io::Result<()> {
        let socket = &*self.socket();
        let send_descriptors = || {
            let descriptors = stdio.each_ref().map(AsFd::as_fd);
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&descriptors));
            Ok(rustix::net::sendmsg(socket, &[IoSlice::new(b"!")], &mut control, SendFlags::empty())?)
        };
        socket.async_io(Interest::WRITABLE, send_descriptors).await?;
        self.send(spec).await
    }

    /// Nothing, once the daemon has hung up.
    pub async fn next_command(&mut self) -> Option<(Spec, [OwnedFd; 3])> {
        let socket = &*self.socket();
        let receive_descriptors = || {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())?;
            let mut descriptors = Vec::new();
            for message in control.drain() {
                if let RecvAncillaryMessage::ScmRights(received) = message {
                    descriptors.extend(received);
                }
            }
            Ok(descriptors)
        };
        let descriptors: Vec<OwnedFd> = socket.async_io(Interest::READABLE, receive_descriptors).await.ok()?;
        for descriptor in &descriptors {
            rustix::io::fcntl_setfd(descriptor, rustix::io::FdFlags::CLOEXEC).ok()?;
        }
        let stdio = descriptors.try_into().ok()?;
        Some((self.receive().await?, stdio))
    }

    /// Nothing, once the keeper has gone.
    pub async fn report(&mut self) -> Option<Report> {
        self.receive().await
    }

    pub async fn hang_up(&mut self) {
        self.socket().shutdown().await.ok();
    }

    /// While a command runs, the daemon says nothing until it hangs up.
    pub async fn hung_up(&mut self) {
        self.0.next_line().await.ok();
    }
}
