//! Saving a review as a file.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use lens_protocol::AnalysisApiClient;
use lens_protocol::client::Client;

use super::Review;

#[derive(Args)]
pub struct SaveArgs {
    /// Also save the review: as a PDF if the name ends in .pdf, else as Markdown
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "save")]
    overwrite: bool,
}

/// A place that was free before the review was paid for.
pub struct Destination {
    pub path: PathBuf,
    overwrite: bool,
}

impl SaveArgs {
    pub fn destination(&self, cwd: &Path) -> Result<Option<Destination>> {
        self.save.as_ref().map(|path| Destination::new(cwd.join(path), self.overwrite)).transpose()
    }
}

impl Destination {
    pub fn new(path: PathBuf, overwrite: bool) -> Result<Self> {
        let (shown, is_free) = (path.display(), path.symlink_metadata().is_err());
        ensure!(path.parent().is_some_and(Path::is_dir), "The folder of {shown} does not exist. Choose another name.");
        ensure!(is_free || path.is_file(), "{shown} is not a regular file. Choose another name.");
        ensure!(is_free || overwrite, "{shown} exists. Choose another name, or use --overwrite.");
        let destination = Self { path: path.canonicalize().unwrap_or(path), overwrite };
        destination.draft().map(|_| destination)
    }

    fn draft(&self) -> Result<tempfile::NamedTempFile> {
        let (folder, mode) = (self.path.parent().unwrap_or(&self.path), PermissionsExt::from_mode(0o666));
        let draft = tempfile::Builder::new().permissions(mode).tempfile_in(folder);
        draft.map_err(|error| std::io::Error::from(error.kind())).with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("Cannot save the review as {}", self.path.display())
    }

    pub async fn write(&self, client: &Client, review: &Review) -> Result<()> {
        let content = match self.path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("pdf") => {
                BASE64_STANDARD.decode(client.analysis_pdf(review.survey.clone(), review.assessment.clone()).await?)?
            }
            _ => review.markdown.clone().into_bytes(),
        };
        let mut draft = self.draft()?;
        draft.write_all(&content).with_context(|| self.failure())?;
        let saved = if self.overwrite { draft.persist(&self.path) } else { draft.persist_noclobber(&self.path) };
        saved.map(drop).map_err(|failed| failed.error).with_context(|| self.failure())
    }
}
