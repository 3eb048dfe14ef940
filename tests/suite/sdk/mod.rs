//! The TypeScript SDK and add-ons, on real Node.

mod types;

use std::path::{Path, PathBuf};

use crate::support::*;

/// A path in Lens's own source.
pub fn source(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(root.join("node_modules/typescript").exists(), "run `npm ci` in {}", root.display());
    root.join(path)
}
