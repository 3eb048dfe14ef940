//! The namespaces that one session's commands share: users, network, processes and System V IPC.
#![expect(unsafe_code, reason = "fork, unshare and the interface ioctl have no safe binding")]

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{Pid, WaitOptions};
use rustix::thread::UnshareFlags;

use crate::workspace::process::link::Report;

/// Makes them, and holds them until the daemon hangs up.
pub fn hold() -> Result<()> {
    let shared = UnshareFlags::NEWNET | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    // Root needs no user namespace, and in one it could not use other users' files.
    if unshare(shared).is_err() {
        let map_ids = || {
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
        };
        unshare(shared | UnshareFlags::NEWUSER).and_then(|()| map_ids()).context("User namespaces are not allowed")?;
    }
    raise_loopback().context("Cannot set up a loopback network")?;
    match fork()? {
        Some(first) => {
            Report::Ready.send_blocking();
            succeeds(first);
            Ok(())
        }
        // The namespace's first process. All others in it end when it does. It keeps its capabilities, which
        // is what bars commands from tracing it.
        None => {
            // SAFETY: no handler is installed. Orphans are then collected by the kernel.
            unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
            io::copy(&mut io::stdin(), &mut io::sink()).ok();
            std::process::exit(0)
        }
    }
}

pub fn join(holder: Pid) -> Result<()> {
    let open = |name| File::open(format!("/proc/{}/ns/{name}", holder.as_raw_pid()));
    let [user, others @ ..] = [open("user")?, open("net")?, open("ipc")?, open("pid_for_children")?];
    let is_ours = user.metadata()?.ino() == fs::metadata("/proc/self/ns/user")?.ino();
    for namespace in (!is_ours).then_some(user).into_iter().chain(others) {
        rustix::thread::move_into_link_name_space(namespace.as_fd(), None).context("Cannot enter the sandbox")?;
    }
    Ok(())
}

pub fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the descriptor table is hazardous, and no caller asks for that.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}

/// The child's pid, or nothing in the child.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a keeper has one thread, and has not started its runtime yet.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

pub fn succeeds(child: Pid) -> bool {
    let waited = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(child), WaitOptions::empty()));
    matches!(waited, Ok(Some((_, status))) if status.exit_status() == Some(0))
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeroes are a valid `ifreq`, which is what this ioctl reads.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
