//! A keeper's own view of the files: all read-only, with mounts on top for what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags};
use rustix::mount::{MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount};
use rustix::thread::UnshareFlags;

use super::super::layout::Layout;
use super::namespaces::unshare;

/// The session's temp folder is seen at each of these.
pub const TEMP_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

enum View {
    /// A copy of some part of the real tree.
    Tree(OwnedFd),
    Empty,
    Link(PathBuf),
}

/// `needed`: folders that must stay visible even if they are in `/tmp` or `/run`. `stand_ins`: the guarded folders
/// that only hold a place.
pub fn build(
    layout: &Layout,
    temp: &Path,
    needed: &[PathBuf],
    stand_ins: &[PathBuf],
    sockets: &[PathBuf],
) -> Result<()> {
    unshare(UnshareFlags::NEWNS)?;
    rustix::mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    let views = plan(layout, temp, needed, stand_ins)?;
    make_read_only(File::open("/")?.as_fd(), true)?;
    // In order of path, so a folder comes before what is in it.
    for (path, view) in &views {
        place(path, view).with_context(|| path.display().to_string())?;
    }
    // Git leaves a folder of ignored files alone. It would try to clean an empty one away, and fail.
    stand_ins.iter().try_for_each(|folder| fs::write(folder.join(".gitignore"), "*\n"))?;
    fs::create_dir("/dev/pts")?;
    mount("devpts", "/dev/pts", "devpts", MountFlags::NOSUID, c"newinstance,ptmxmode=0666")?;
    for (path, _) in views.iter().filter(|(_, view)| matches!(view, View::Empty)) {
        make_read_only(File::open(path)?.as_fd(), false)?;
    }
    // Read-only, since root needs no capability to write to `/proc/sys`.
    let flags = MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount("proc", "/proc", "proc", flags, None).context("/proc")?;
    // A read-only mount does not stop a connection to a socket, and Landlock does only from ABI 9.
    for socket in sockets.iter().filter_map(|socket| socket.canonicalize().ok()) {
        let is_allowed = layout.is_writable(&socket) || layout.shown.iter().any(|folder| socket.starts_with(folder));
        if !is_allowed && socket.metadata().is_ok_and(|metadata| metadata.file_type().is_socket()) {
            place(&socket, &copy("/dev/null".as_ref(), false)?).ok();
        }
    }
    Ok(std::env::set_current_dir("/")?)
}

fn plan(layout: &Layout, temp: &Path, needed: &[PathBuf], stand_ins: &[PathBuf]) -> Result<BTreeMap<PathBuf, View>> {
    let exists = |path: &&PathBuf| path.symlink_metadata().is_ok();
    let is_folder = |path: &&Path| path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    // `/dev` has the disks, and `/run` the sockets of Docker, D-Bus and the user's agents.
    let mut views: BTreeMap<PathBuf, View> =
        ["/dev", "/run"].map(Path::new).into_iter().filter(is_folder).map(|path| (path.into(), View::Empty)).collect();
    for device in DEVICES.map(Path::new).into_iter().filter(|device| device.exists()) {
        views.insert(device.into(), copy(device, false)?);
    }
    views.extend(DEVICE_LINKS.map(|(link, target)| (link.into(), View::Link(target.into()))));
    for folder in TEMP_FOLDERS.map(Path::new).into_iter().filter(is_folder).filter(|path| !layout.is_writable(path)) {
        views.insert(folder.into(), copy(temp, true)?);
        // Whole, so that no mount is placed along a path that a command could have made.
        let wanted = needed.iter().chain(&layout.writable).chain(&layout.shown).filter(exists);
        for top in wanted.filter_map(|path| path.ancestors().find(|path| path.parent() == Some(folder))) {
            views.insert(top.into(), copy(top, false)?);
        }
    }
    for folder in needed.iter().filter(|folder| folder.starts_with("/run") && !layout.is_writable(folder)) {
        match folder.canonicalize() {
            Ok(real) if real.starts_with("/run") => views.insert(folder.clone(), copy(&real, false)?),
            Ok(real) => views.insert(folder.clone(), View::Link(real)),
            Err(_) => None,
        };
    }
    let guarded = || layout.guarded.iter().map(|(path, _)| path).filter(exists);
    let hidden = || layout.hidden.iter().filter(exists);
    // A mount point cannot be renamed, but the folders above it can, unless they are mount points too.
    let above = guarded().chain(hidden()).chain(&layout.writable).flat_map(|path| path.ancestors().skip(1));
    let mut writable: BTreeSet<&Path> = above.filter(|folder| layout.is_writable(folder)).collect();
    writable.retain(|folder| {
        let is_closed = |closed: &PathBuf| {
            folder.starts_with(closed)
                && !layout.writable.iter().any(|open| open.starts_with(closed) && folder.starts_with(open))
        };
        !guarded().chain(hidden()).any(is_closed)
    });
    for folder in writable.into_iter().chain(layout.writable.iter().map(PathBuf::as_path)) {
        views.insert(folder.into(), copy(folder, true)?);
    }
    for path in guarded().chain(layout.shown.iter().filter(exists)) {
        views.insert(path.clone(), if stand_ins.contains(path) { View::Empty } else { copy(path, false)? });
    }
    for path in hidden() {
        views.insert(path.clone(), if path.is_dir() { View::Empty } else { copy("/dev/null".as_ref(), false)? });
    }
    Ok(views)
}

fn copy(path: &Path, writable: bool) -> Result<View> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
    let tree = rustix::mount::open_tree(CWD, path, flags | OpenTreeFlags::AT_SYMLINK_NOFOLLOW)
        .with_context(|| path.display().to_string())?;
    if !writable {
        make_read_only(tree.as_fd(), true)?;
    }
    Ok(View::Tree(tree))
}

fn place(path: &Path, view: &View) -> io::Result<()> {
    if path.symlink_metadata().is_err() {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        match view {
            View::Link(target) => symlink(target, path)?,
            View::Tree(tree) if rustix::fs::fstat(tree)?.st_mode & libc::S_IFMT != libc::S_IFDIR => {
                File::create_new(path)?;
            }
            _ => fs::create_dir_all(path)?,
        }
    }
    match view {
        View::Tree(tree) => rustix::mount::move_mount(tree, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?,
        View::Empty => mount("tmpfs", path, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, c"mode=0755")?,
        View::Link(_) => {}
    }
    Ok(())
}

#[expect(unsafe_code, reason = "mount_setattr has no safe binding")]
fn make_read_only(mount: BorrowedFd, with_those_below: bool) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | if with_those_below { libc::AT_RECURSIVE } else { 0 };
    let (path, size) = (c"".as_ptr(), size_of_val(&change));
    // SAFETY: both pointers outlive the call, and the size that is passed is the structure's own.
    let result = unsafe { libc::syscall(libc::SYS_mount_setattr, mount.as_raw_fd(), path, flags, &change, size) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Nothing, if there is no such path.
pub fn is_mount(path: &Path) -> Option<bool> {
    let status = rustix::fs::statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty()).ok()?;
    Some(status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

/// The paths of the Unix sockets in this process's network namespace.
pub fn bound_sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let paths: BTreeSet<&str> = table.lines().filter_map(|line| Some(&line[line.find(" /")? + 1..])).collect();
    paths.into_iter().map(PathBuf::from).collect()
}
