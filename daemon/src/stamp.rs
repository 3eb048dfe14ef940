//! Telling that a file is as it was, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

const COARSEST_CLOCK: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    pub inode: u64,
    pub size: u64,
    /// No write can keep this as it was.
    pub ctime: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let ctime = (metadata.ctime(), metadata.ctime_nsec());
        Self { device: metadata.dev(), inode: metadata.ino(), size: metadata.len(), ctime }
    }

    pub fn changed(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::new(self.ctime.0.max(0) as u64, self.ctime.1 as u32)
    }

    /// Whether an equal stamp proves the content to be what was read at `read`. A file that had only just changed
    /// may change again within the same tick of its file system's clock.
    pub fn is_settled(&self, read: SystemTime) -> bool {
        self.changed() + COARSEST_CLOCK < read
    }
}
