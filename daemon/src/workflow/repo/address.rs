//! What the user wrote as a repository's URL.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use lens_protocol::{Code, Home, digest};
use reqwest::Url;

pub const PROTOCOLS: &str = "https:http:ssh:git:file";
const MAX_BYTES: usize = 2048;

pub struct Address {
    /// For git alone: it may hold a token.
    pub full: String,
    pub shown: String,
}

impl Address {
    /// A URL, `user@host:path`, or a folder from `cwd`.
    pub fn parse(text: &str, cwd: &Path) -> Result<Self> {
        let text = text.trim();
        let is_plain = |name: &str| {
            name.starts_with(|first: char| first.is_alphanumeric())
                && name.chars().all(|character| character.is_alphanumeric() || "._-".contains(character))
        };
        let is_ssh = |(login, path): (&str, &str)| {
            login.split('@').all(is_plain)
                && !path.is_empty()
                && !path.starts_with([':', '-'])
                && !path.starts_with("//")
        };
        let url = match Url::parse(text) {
            _ if text.is_empty() || text.starts_with('-') || text.len() > MAX_BYTES => None,
            _ if text.contains(char::is_control) => None,
            Ok(url) if text.contains("://") => Some(url),
            _ if cwd.join(text).is_dir() => Url::from_file_path(cwd.join(text).canonicalize()?).ok(),
            _ if text.split_once(':').is_some_and(is_ssh) => {
                return Ok(Self { full: text.to_owned(), shown: text.to_owned() });
            }
            _ => None,
        };
        let is_usable = |url: &Url| {
            let is_option = url.host_str().into_iter().chain([url.username()]).any(|part| part.starts_with('-'));
            PROTOCOLS.split(':').any(|scheme| scheme == url.scheme()) && !is_option
        };
        let Some(mut url) = url.filter(is_usable) else {
            let forms = "https://HOST/OWNER/NAME, git@HOST:OWNER/NAME or a local repository's folder";
            bail!(Code::Invalid.error(format!("That is not a repository's URL. Give {forms}.")));
        };
        // A browser's address bar adds these.
        url.set_query(None);
        url.set_fragment(None);
        let full = url.to_string();
        url.set_password(None).ok();
        if url.scheme() != "ssh" {
            url.set_username("").ok();
        }
        Ok(Self { full, shown: url.into() })
    }

    /// The same for each way of ending the URL. Its last part is the project's name.
    pub fn folder(&self, home: &Home) -> PathBuf {
        let stem = self.shown.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        let name = stem.rsplit(['/', ':']).next().unwrap_or_default().trim_start_matches(['.', '-']).chars();
        let name: String = name.filter(|it| it.is_ascii_alphanumeric() || "._-".contains(*it)).take(60).collect();
        home.repos().join(&digest(stem.as_bytes())[..12]).join(if name.is_empty() { "repository" } else { &name })
    }
}
