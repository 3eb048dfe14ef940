//! From flags and files to the options of a prompt.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use lens_protocol::{Mode, ModelRequest, PromptOptions, Upload};

use crate::args::{ChatArgs, ModelArgs};

/// The daemon's own limit on a prompt's text, and on each file.
pub const MAX_INPUT_BYTES: usize = 8 << 20;

impl ModelArgs {
    pub fn request(&self) -> ModelRequest {
        ModelRequest { provider: self.provider.clone(), model: self.model.clone(), effort: self.effort }
    }
}

impl ChatArgs {
    /// All that the flags say of each prompt. `--file -` is left to whoever reads stdin.
    pub fn options(&self, cwd: &Path, default_mode: Mode) -> Result<PromptOptions> {
        let schema = self.schema.as_ref().map(|path| {
            let text = String::from_utf8_lossy(&read(cwd, path)?).into_owned();
            let parsed = serde_json::from_str(text.trim_start_matches('\u{feff}'));
            parsed.with_context(|| format!("The schema {} is not valid JSON", path.display()))
        });
        Ok(PromptOptions {
            mode: self.mode.chosen().unwrap_or(default_mode),
            worktree: self.worktree,
            verify: self.verify,
            add_dirs: self.add_dir.iter().map(|dir| cwd.join(dir)).collect(),
            tools: self.tools.clone(),
            runtime_tools: self.runtime_tools.as_ref().map(|path| upload(cwd, path)).transpose()?,
            model: self.model.request(),
            files: self.file.iter().filter(|path| *path != "-").map(|path| upload(cwd, path)).collect::<Result<_>>()?,
            schema: schema.transpose()?,
            max_steps: self.max_steps,
            max_cost_usd: self.max_cost,
            timeout_secs: self.timeout,
            ..PromptOptions::default()
        })
    }
}

pub fn upload(cwd: &Path, path: &Path) -> Result<Upload> {
    Ok(upload_bytes(&path.display().to_string(), &read(cwd, path)?))
}

pub fn upload_bytes(name: &str, bytes: &[u8]) -> Upload {
    Upload { name: name.to_owned(), base64: BASE64_STANDARD.encode(bytes) }
}

fn read(cwd: &Path, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read =
        File::open(cwd.join(path)).and_then(|file| file.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("Cannot read {}", path.display()))?;
    ensure!(bytes.len() <= MAX_INPUT_BYTES, "{} is over 8 MB. Name it in the prompt instead.", path.display());
    Ok(bytes)
}
