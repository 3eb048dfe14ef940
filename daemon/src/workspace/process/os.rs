//! The process tree, which Linux and macOS show in different ways.

use std::collections::HashMap;

use rustix::process::{Pid, RawPid};

pub use self::imp::*;

/// Every process below `root`, leaving out the subtree of any that `wanted` declines.
pub fn descendants(root: Pid, wanted: impl Fn(Pid) -> bool) -> Vec<Pid> {
    let mut children: HashMap<RawPid, Vec<Pid>> = HashMap::new();
    for pid in imp::all_pids().into_iter().filter_map(Pid::from_raw).filter(|pid| wanted(*pid)) {
        children.entry(parent_of(pid).unwrap_or(0)).or_default().push(pid);
    }
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(pid) = pending.pop() {
        let below = children.remove(&pid.as_raw_pid()).unwrap_or_default();
        found.extend(&below);
        pending.extend(below);
    }
    found
}

#[cfg(target_os = "linux")]
mod imp {
    use std::io::{self, Read};
    use std::path::PathBuf;

    use rustix::process::{Pid, RawPid};

    pub const ADOPTS_ORPHANS: bool = true;

    pub fn become_subreaper() {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
    }

    /// Still this build after an upgrade has replaced the file.
    pub fn own_executable() -> io::Result<PathBuf> {
        Ok(PathBuf::from("/proc/self/exe"))
    }

    pub(super) fn all_pids() -> Vec<RawPid> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    /// 0 at the top of the tree. Nothing for a process that is gone or hidden.
    pub fn parent_of(pid: Pid) -> Option<RawPid> {
        let mut stat = [0; 256];
        let length = std::fs::File::open(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?.read(&mut stat).ok()?;
        // "PID (NAME) STATE PARENT …", and NAME may hold anything.
        let fields = stat[..length].rsplit(|&byte| byte == b')').next()?;
        str::from_utf8(fields).ok()?.split_whitespace().nth(1)?.parse().ok()
    }
}

#[cfg(target_os = "macos")]
#[expect(unsafe_code, reason = "libproc has no safe binding among the dependencies")]
mod imp {
    use std::io;
    use std::path::PathBuf;

    use rustix::process::{Pid, RawPid};

    pub const ADOPTS_ORPHANS: bool = false;

    pub fn become_subreaper() {}

    pub fn own_executable() -> io::Result<PathBuf> {
        std::env::current_exe()
    }

    pub(super) fn all_pids() -> Vec<RawPid> {
        let mut pids: Vec<RawPid> = vec![0; 1 << 16];
        // SAFETY: the size that is passed is that of the buffer.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
        pids.truncate(count.max(0) as usize);
        pids
    }

    /// An orphan goes to launchd, so the leader of its session, if that is a keeper, stands in for a parent.
    pub fn parent_of(pid: Pid) -> Option<RawPid> {
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        // SAFETY: all zeroes are a valid `proc_bsdinfo`, and the size that is passed is its own.
        let (info, written) = unsafe {
            let mut info: libc::proc_bsdinfo = std::mem::zeroed();
            let written = libc::proc_pidinfo(pid.as_raw_pid(), libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
            (info, written)
        };
        let parent = (written == size).then_some(info.pbi_ppid as RawPid)?;
        let leader = rustix::process::getsid(Some(pid)).ok().filter(|leader| parent == 1 && *leader != pid);
        Some(leader.map_or(parent, Pid::as_raw_pid))
    }
}
