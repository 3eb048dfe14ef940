use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

const MAX_LINKS: usize = 40;

static USER_HOME: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::home_dir()?.canonicalize().ok());

/// Whether this is the user's home or a folder above it, which are never scanned or watched whole.
pub fn is_vast(dir: &Path) -> bool {
    dir.parent().is_none() || USER_HOME.as_ref().is_some_and(|home| home.starts_with(dir))
}

/// Where an absolute path leads, through every link. Unlike `canonicalize`, its end need not exist.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| resolve_missing(path, &mut 0))
}

fn resolve_missing(path: &Path, links: &mut usize) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            component => resolved.push(component),
        }
        if let Ok(target) = resolved.read_link() {
            *links += 1;
            if *links > MAX_LINKS {
                return Err(rustix::io::Errno::LOOP.into());
            }
            resolved.pop();
            resolved = resolve_missing(&resolved.join(target), links)?;
        }
    }
    Ok(resolved)
}

/// As [`resolve`], but a link at the very end is itself what the path means.
pub fn resolve_parent(path: &Path) -> io::Result<PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(resolve(parent)?.join(name)),
        _ => resolve(path),
    }
}

/// From `root`, if it is below that.
pub fn relative(path: &Path, root: &Path) -> PathBuf {
    path.strip_prefix(root).unwrap_or(path).to_owned()
}
