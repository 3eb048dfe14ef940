//! Reading the files that users write by hand.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 4 << 20;

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A file's text, or nothing if it is missing or blank.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let cannot_read = || format!("Cannot read {}", path.display());
    let metadata = match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        found => found.with_context(cannot_read)?,
    };
    ensure!(metadata.is_file(), "{} is not a regular file.", path.display());
    ensure!(metadata.len() <= MAX_BYTES, "{} is larger than {} MB. Shorten it.", path.display(), MAX_BYTES >> 20);
    let bytes = std::fs::read(path).with_context(cannot_read)?;
    let text = String::from_utf8(bytes).map_err(|_| anyhow!("{} is not UTF-8. Save it as UTF-8.", path.display()))?;
    Ok(Some(without_bom(&text).to_owned()).filter(|text| !text.trim().is_empty()))
}

/// An error names the file, the line, the field and the cause.
pub fn parse_json<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_str(without_bom(text));
    let mut track = serde_path_to_error::Track::new();
    let parsed = T::deserialize(serde_path_to_error::Deserializer::new(&mut parser, &mut track));
    parsed.and_then(|value| parser.end().map(|()| value)).map_err(|error| {
        let field = if error.is_data() { format!("`{}`: ", track.path()) } else { String::new() };
        anyhow!("{} is not valid: {}{error}. Correct it and try again.", path.display(), field.replace("`.`: ", ""))
    })
}
