//! The contents that the ledger keeps: each once, exact, in files that only the user can read.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use lens_protocol::{Home, create_private_dir};
use sha1::{Digest, Sha1};

/// What nothing refers to yet may be about to be referred to.
const UNCLAIMED_LIFE: Duration = Duration::from_secs(600);
/// For more new files than this, one flush of the whole file system is quicker than one each.
const MAX_SINGLE_FLUSHES: usize = 256;
const LARGE_BYTES: usize = 256 << 10;

/// Git's name for a blob, so that a content which git has already need not be copied.
pub fn id_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
}

pub struct Contents {
    folder: PathBuf,
    /// Counted on first use.
    size: OnceLock<AtomicU64>,
    cap: AtomicU64,
    /// What the last clean-up could not remove.
    left: AtomicU64,
}

struct Stored {
    id: String,
    used: SystemTime,
    size: u64,
}

impl Contents {
    pub fn new(home: &Home, cap: u64) -> Self {
        Self {
            folder: home.path().join("ledger"),
            size: OnceLock::new(),
            cap: AtomicU64::new(cap),
            left: AtomicU64::new(0),
        }
    }

    pub fn set_cap(&self, cap: u64) {
        self.cap.store(cap, Relaxed);
    }

    fn size(&self) -> &AtomicU64 {
        self.size.get_or_init(|| AtomicU64::new(self.all().iter().map(|stored| stored.size).sum()))
    }

    fn all(&self) -> Vec<Stored> {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some(Stored {
                id: entry.file_name().into_string().ok()?,
                used: metadata.modified().ok()?,
                size: metadata.len(),
            })
        };
        self.folder.read_dir().into_iter().flatten().flatten().filter_map(describe).collect()
    }

    pub fn has(&self, id: &str) -> bool {
        self.folder.join(id).exists()
    }

    fn tenths(&self, count: u64) -> u64 {
        self.cap.load(Relaxed) / 10 * count
    }

    /// For a copy made in case the file changes. Large files leave room for source files, and those for changes.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.size().load(Relaxed) + bytes as u64 <= self.tenths(if bytes > LARGE_BYTES { 6 } else { 8 })
    }

    pub fn needs_clean_up(&self) -> bool {
        let limit = self.tenths(5).max(self.left.load(Relaxed) + self.tenths(1));
        self.size.get().is_some_and(|size| size.load(Relaxed) > limit)
    }

    /// Says whether it is new. It is not safe from a power cut until it is flushed.
    pub fn put(&self, id: &str, bytes: &[u8]) -> io::Result<bool> {
        let (path, size) = (self.folder.join(id), self.size());
        if let Ok(existing) = File::open(&path)
            && existing.metadata()?.len() == bytes.len() as u64
        {
            return existing.set_modified(SystemTime::now()).map(|()| false);
        }
        create_private_dir(&self.folder)?;
        let mut staged = tempfile::NamedTempFile::new_in(&self.folder)?;
        staged.write_all(bytes)?;
        staged.persist(path)?;
        size.fetch_add(bytes.len() as u64, Relaxed);
        Ok(true)
    }

    pub fn flush(&self, ids: &[String]) -> io::Result<()> {
        if ids.len() > MAX_SINGLE_FLUSHES {
            rustix::fs::sync();
        } else if !ids.is_empty() {
            ids.iter().try_for_each(|id| File::open(self.folder.join(id))?.sync_data())?;
            File::open(&self.folder)?.sync_all()?;
        }
        Ok(())
    }

    /// Stores a content for good, and returns its id.
    pub fn save(&self, bytes: &[u8]) -> io::Result<String> {
        let id = id_of(bytes);
        if self.put(&id, bytes)? {
            self.flush(std::slice::from_ref(&id))?;
        }
        Ok(id)
    }

    /// Nothing if it was cleaned up, or is damaged: a wrong content must never be restored.
    pub fn get(&self, id: &str) -> Option<Vec<u8>> {
        fs::read(self.folder.join(id)).ok().filter(|bytes| id_of(bytes) == id)
    }

    pub fn remove(&self, id: &str) {
        let (path, size) = (self.folder.join(id), self.size());
        if let Ok(metadata) = path.metadata()
            && fs::remove_file(path).is_ok()
        {
            size.fetch_sub(metadata.len().min(size.load(Relaxed)), Relaxed);
        }
    }

    /// Removes what no change refers to; then, if it is too full, the oldest of the rest. However much is pinned,
    /// the latest changes keep a tenth of the room.
    pub fn clean_up(&self, referred: &HashSet<String>, pinned: &HashSet<String>) {
        let (pinned, mut rest): (Vec<Stored>, Vec<Stored>) =
            self.all().into_iter().partition(|it| pinned.contains(&it.id));
        rest.sort_by_key(|stored| (referred.contains(&stored.id), stored.used));
        let goal = self.tenths(4).max(pinned.iter().map(|stored| stored.size).sum::<u64>() + self.tenths(1));
        let needs_room = self.needs_clean_up();
        for stored in rest {
            let is_stale = stored.used.elapsed().is_ok_and(|age| age > UNCLAIMED_LIFE);
            if (is_stale && !referred.contains(&stored.id)) || (needs_room && self.size().load(Relaxed) > goal) {
                self.remove(&stored.id);
            }
        }
        self.left.store(self.size().load(Relaxed).min(goal), Relaxed);
    }
}
