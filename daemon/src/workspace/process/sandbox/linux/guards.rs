//! Guarded paths that do not exist, and so cannot be mounted on.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::super::layout::{IfMissing, Layout};

/// The sticky bit tells a stand-in from a folder of the user's, also to other keepers.
const MARK: u32 = 0o1000;

/// Empty folders, each locked by all the keepers that need it. The last to end removes it.
pub struct StandIns(Vec<(PathBuf, File)>);

impl StandIns {
    /// Where the user cannot make one, neither can a command make the real thing.
    pub fn make(layout: &Layout) -> Self {
        let mut folders = Vec::new();
        for (path, if_missing) in &layout.guarded {
            match if_missing {
                IfMissing::Folder => folders.extend(hold(path).map(|lock| (path.clone(), lock))),
                IfMissing::File => drop(File::create_new(path)),
                IfMissing::Ignore => {}
            }
        }
        Self(folders)
    }

    /// For the child of a fork. Returns their paths.
    pub fn leave_to_parent(mut self) -> Vec<PathBuf> {
        self.0.drain(..).map(|(path, _)| path).collect()
    }
}

fn hold(path: &Path) -> Option<File> {
    loop {
        DirBuilder::new().mode(MARK | 0o755).create(path).ok();
        path.symlink_metadata().ok().filter(|metadata| metadata.is_dir() && metadata.mode() & MARK != 0)?;
        let folder = File::open(path).ok()?;
        folder.lock_shared().ok()?;
        // The keeper that held it before may have removed it in the meantime.
        if folder.metadata().ok()?.nlink() > 0 {
            return path.read_dir().ok()?.next().is_none().then_some(folder);
        }
    }
}

impl Drop for StandIns {
    fn drop(&mut self) {
        for (path, folder) in &self.0 {
            if folder.try_lock().is_ok() {
                fs::remove_dir(path).ok();
            }
        }
    }
}

pub fn remove_forbidden(layout: &Layout) {
    for path in &layout.forbidden {
        fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
    }
}
