//! Reading the two sides of a file under review. All of it blocks.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use lens_protocol::{Code, CommentDraft, EditorReview, EditorReviewScope, ReviewedFile, Version, World};

use super::excerpt::excerpt;
use super::listing::MAX_DIFFED_BYTES;
use crate::workspace::files;
use crate::workspace::git_command::Git;
use crate::workspace::ledger::Ledger;
use crate::workspace::secrets::{Known, is_secret_file};

pub struct Sides<'a> {
    pub review: &'a EditorReview,
    pub ledger: &'a Ledger,
    pub world: &'a World,
}

impl Sides<'_> {
    fn file(&self, path: &Path) -> Result<&ReviewedFile> {
        let name = path.display();
        match self.review.files.iter().find(|file| file.path == path) {
            None => bail!(Code::NotFound.error(format!("{name} is not in the review."))),
            Some(ReviewedFile { undiffed: Some(why), .. }) => {
                bail!(Code::Invalid.error(format!("{name} has no diff ({why}). Mention it in the summary instead.")))
            }
            Some(file) => Ok(file),
        }
    }

    pub fn old(&self, path: &Path) -> Result<Vec<u8>> {
        let Some(id) = &self.file(path)?.old else { return Ok(Vec::new()) };
        let read = match self.review.scope {
            EditorReviewScope::Head => Git::new(&self.review.root, self.world).output(&["cat-file", "blob", id]),
            EditorReviewScope::Session => {
                let loaded = self.ledger.load(Some(&Version { mode: Version::FILE, content: Some(id.clone()) }));
                loaded.map(|loaded| loaded.map(|loaded| loaded.bytes).unwrap_or_default()).map_err(|why| anyhow!(why))
            }
        };
        read.with_context(|| format!("Cannot read the old side of {}", path.display()))
    }

    /// The diff around a comment's lines.
    pub fn around(&self, draft: &CommentDraft, masks: &Known) -> Result<String> {
        let (file, path) = (self.file(&draft.path)?, self.review.root.join(&draft.path));
        let new = match &draft.shown {
            Some(shown) => shown.clone().into_bytes(),
            None => files::read(&path).with_context(|| format!("Cannot read {}", path.display()))?.unwrap_or_default(),
        };
        // Room for an editor's decoding, which may make each byte several.
        if new.len() as u64 > 4 * MAX_DIFFED_BYTES {
            bail!(Code::Invalid.error(format!("{} has grown too large to diff.", draft.path.display())));
        }
        let old = self.old(&draft.path)?;
        let (old, new) = (String::from_utf8_lossy(&old), String::from_utf8_lossy(&new));
        let excerpt = excerpt(&old, &new, draft.side, draft.lines, masks)?;
        let is_secret = is_secret_file(&path) || file.from.as_deref().is_some_and(is_secret_file);
        Ok(if is_secret { "(The lines of a file of secrets are left out.)".to_owned() } else { excerpt })
    }
}
