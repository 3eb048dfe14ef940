//! Outlines by content, so that a checkout, a rename or a second worktree costs no parse.

use std::collections::HashMap;
use std::fs::Metadata;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::{Definition, Language, Outline};
use crate::stamp;

const MAX_BYTES: usize = 96 << 20;
/// What the tables and the allocator spend on one file.
const OVERHEAD: usize = 400;
/// A full cache keeps what was used this recently, and takes no more. Otherwise a repository that is too large
/// for it would push out each file just before it is needed again.
const RECENT: Duration = Duration::from_secs(60);
const IDLE: Duration = Duration::from_secs(600);

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key([u8; 32]);

/// Stands for a content without reading it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    file: stamp::Stamp,
    extension: &'static str,
}

#[derive(Default)]
struct Cache {
    outlines: HashMap<Key, Entry>,
    stamps: HashMap<Stamp, Key>,
    outline_bytes: usize,
    swept: Option<Instant>,
}

struct Entry {
    outline: Arc<Outline>,
    bytes: usize,
    used: Instant,
}

impl Key {
    pub fn of(content: &[u8], language: &Language) -> Self {
        Self(Sha256::new().chain_update(language.extensions).chain_update([0]).chain_update(content).finalize().into())
    }
}

impl Stamp {
    pub fn of(metadata: &Metadata, language: &Language) -> Option<Self> {
        let file = stamp::Stamp::of(metadata);
        file.is_settled(SystemTime::now()).then_some(Self { file, extension: language.extensions })
    }
}

pub fn by_stamp(stamp: Stamp) -> Option<Arc<Outline>> {
    let key = *CACHE.lock().stamps.get(&stamp)?;
    by_content(key)
}

pub fn by_content(key: Key) -> Option<Arc<Outline>> {
    let mut cache = CACHE.lock();
    let entry = cache.outlines.get_mut(&key)?;
    entry.used = Instant::now();
    Some(entry.outline.clone())
}

pub fn keep(key: Key, stamp: Option<Stamp>, outline: &Arc<Outline>) {
    let text = |definition: &Definition| definition.name.len() + definition.signature.len() + 32;
    let definitions = size_of_val(&*outline.definitions) + outline.definitions.iter().map(text).sum::<usize>();
    let bytes = OVERHEAD + definitions + size_of_val(&*outline.words);
    let mut cache = CACHE.lock();
    if !cache.has_room(bytes) {
        cache.sweep(RECENT);
    }
    if cache.has_room(bytes) {
        cache.stamps.extend(stamp.map(|stamp| (stamp, key)));
        if cache.outlines.insert(key, Entry { outline: outline.clone(), bytes, used: Instant::now() }).is_none() {
            cache.outline_bytes += bytes;
        }
    }
}

/// Drops what has not been used for a while, and says whether there was any.
pub fn forget_idle() -> bool {
    CACHE.lock().sweep(IDLE)
}

impl Cache {
    fn has_room(&self, bytes: usize) -> bool {
        self.outline_bytes + self.stamps.len() * 2 * size_of::<(Stamp, Key)>() + bytes <= MAX_BYTES
    }

    fn sweep(&mut self, unused_for: Duration) -> bool {
        if self.swept.is_some_and(|swept| swept.elapsed() < unused_for / 10) {
            return false;
        }
        let (now, before) = (Instant::now(), self.outlines.len());
        self.swept = Some(now);
        self.outlines.retain(|_, entry| now - entry.used < unused_for);
        self.stamps.retain(|_, key| self.outlines.contains_key(key));
        self.outlines.shrink_to_fit();
        self.stamps.shrink_to_fit();
        self.outline_bytes = self.outlines.values().map(|entry| entry.bytes).sum();
        self.outlines.len() < before
    }
}
