//! Which paths may have changed. Only Linux can say so at once when a command ends; elsewhere, and
//! whenever an event may have been missed, the answer is "any".

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use self::imp::Watcher;

/// Nothing, if any path may have changed.
pub type Dirty = Option<BTreeSet<PathBuf>>;

#[cfg(target_os = "linux")]
mod imp {
    use std::collections::{BTreeSet, HashMap};
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::Dirty;

    /// NFS, FUSE, SMB, CIFS, 9p and Ceph: another machine's writes raise no event here.
    const SHARED_FILE_SYSTEMS: &[u32] = &[0x6969, 0x6573_5546, 0xfe53_4d42, 0xff53_4d42, 0x0102_1997, 0x00c3_6400];

    pub struct Watcher {
        /// Nothing once some folder could not be watched.
        queue: Option<OwnedFd>,
        folders: HashMap<i32, PathBuf>,
    }

    impl Watcher {
        pub fn new(root: &Path) -> Self {
            let is_local = rustix::fs::statfs(root).is_ok_and(|fs| !SHARED_FILE_SYSTEMS.contains(&(fs.f_type as u32)));
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().filter(|_| is_local);
            Self { queue, folders: HashMap::new() }
        }

        /// Call it before listing the folder, so that nothing falls between the two.
        pub fn watch(&mut self, folder: &Path) {
            let changes = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CLOSE_WRITE | WatchFlags::MOVE;
            let events =
                changes | WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE_SELF | WatchFlags::DELETE_SELF;
            let flags = events | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
            match self.queue.as_ref().map(|queue| inotify::add_watch(queue, folder, flags)) {
                Some(Ok(watch)) => drop(self.folders.insert(watch, folder.to_owned())),
                None | Some(Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS)) => {}
                // Out of watches. Giving them back leaves some for the user's editor.
                Some(Err(_)) => self.queue = None,
            }
        }

        pub fn dirty(&mut self) -> Dirty {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let (mut events, mut dirty) =
                (inotify::Reader::new(self.queue.as_ref()?, &mut buffer), Some(BTreeSet::new()));
            loop {
                let event = match events.next() {
                    Ok(event) => event,
                    Err(error) => return dirty.filter(|_| error == Errno::AGAIN),
                };
                match (self.folders.get(&event.wd()), &mut dirty) {
                    _ if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => dirty = None,
                    _ if event.events().contains(ReadFlags::IGNORED) => drop(self.folders.remove(&event.wd())),
                    (Some(folder), Some(dirty)) => {
                        let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
                        dirty.insert(name.map_or_else(|| folder.clone(), |name| folder.join(name)));
                    }
                    _ => {}
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use std::path::Path;

    pub struct Watcher;

    impl Watcher {
        pub fn new(_root: &Path) -> Self {
            Self
        }

        pub fn watch(&mut self, _folder: &Path) {}

        pub fn dirty(&mut self) -> super::Dirty {
            None
        }
    }
}
