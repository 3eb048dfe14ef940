//! Known secret values, and the masks that stand for them everywhere but in the user's own files.

mod classify;
mod scan;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Result, bail};
use lens_protocol::World;
use parking_lot::Mutex;
use serde_json::Value;

pub use self::classify::{KEY_FOLDERS, is_secret_file};
pub use self::scan::{SecretFiles, secret_files_under};
use super::Workspace;
use crate::config::Config;

const MASK_START: &str = "[secret:";

/// The values that one session has come to know. They live only in memory.
#[derive(Default)]
pub struct Secrets(Mutex<Arc<Known>>);

#[derive(Default)]
pub struct Known {
    /// Each value with its mask.
    values: Vec<(String, String)>,
    finder: OnceLock<AhoCorasick>,
}

impl Secrets {
    /// Learns a value that is a key whatever it looks like, unless masking it would alter ordinary text.
    pub fn learn_key(&self, name: &str, value: &str) {
        self.learn(classify::is_maskable(value).then(|| (name.to_owned(), value.to_owned())));
    }

    /// Learns all that is cheap enough for every prompt: the client's variables, the config's keys, and the
    /// files of secrets near the client's folder.
    pub fn learn_surroundings(&self, world: &World, workspace: &Workspace, config: &Config) {
        let variables = world.env.iter().chain(config.providers.values().flat_map(|provider| &provider.headers));
        self.learn(
            variables
                .flat_map(|(name, value)| classify::secrets_in_variable(name, value.trim_start_matches("Bearer "))),
        );
        config.keys().for_each(|key| self.learn_key("API_KEY", key));
        for (name, value) in config.mcp_servers.values().flat_map(|server| server.secrets(world, &workspace.root)) {
            // A plain address turns up in ordinary text.
            match value.contains("://") {
                true => self.learn(classify::secrets_in_file(&format!("{name}={value}"))),
                false => value.lines().for_each(|line| self.learn_key(&name, line)),
            }
        }
        SecretFiles(workspace).learn_near(self);
    }

    pub fn learn_file(&self, path: &Path) {
        const MAX_BYTES: u64 = 1 << 20;
        if path.metadata().is_ok_and(|metadata| metadata.len() <= MAX_BYTES)
            && let Ok(Some(content)) = super::files::read(path)
        {
            self.learn_content(&content);
        }
    }

    /// Learns what a file of secrets holds, or once held.
    pub fn learn_content(&self, content: &[u8]) {
        self.learn(classify::secrets_in_file(&String::from_utf8_lossy(content)));
    }

    fn learn(&self, found: impl IntoIterator<Item = (String, String)>) {
        let mut found = found.into_iter().peekable();
        if found.peek().is_none() {
            return;
        }
        let mut known = self.0.lock();
        let (mut values, mut masks): (HashSet<String>, HashSet<String>) = known.values.iter().cloned().unzip();
        let mut added = Vec::new();
        for (name, value) in found.filter(|(_, value)| values.insert(value.clone())) {
            // Each mask stands for one value, so that it can be put back.
            let mut mask = format!("{MASK_START}{name}]");
            if masks.contains(&mask) {
                mask = format!("{MASK_START}{name}#{}]", masks.len());
            }
            masks.insert(mask.clone());
            added.push((value, mask));
        }
        if !added.is_empty() {
            *known = Arc::new(Known { values: [known.values.clone(), added].concat(), finder: OnceLock::new() });
        }
    }

    pub fn known(&self) -> Arc<Known> {
        self.0.lock().clone()
    }
}

impl Known {
    fn finder(&self) -> &AhoCorasick {
        self.finder.get_or_init(|| {
            let values = self.values.iter().map(|(value, _)| value);
            let built = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values);
            built.expect("files of secrets are far smaller than the automaton's limit")
        })
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.values.is_empty() || !self.finder().is_match(text) {
            return Cow::Borrowed(text);
        }
        let masks: Vec<&String> = self.values.iter().map(|(_, mask)| mask).collect();
        Cow::Owned(self.finder().replace_all(text, &masks))
    }

    /// Whether serialised JSON may hold a secret. JSON escapes quotes, backslashes and control characters.
    pub fn may_be_in_json(&self, json: &str) -> bool {
        let escaped = |value: &str| value.contains(|c: char| c == '"' || c == '\\' || c.is_control());
        !self.values.is_empty() && (self.finder().is_match(json) || self.values.iter().any(|(value, _)| escaped(value)))
    }

    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }

    /// Masks the start of a stream into `masked`, and says how much it took. Unless the stream has
    /// `ended`, it leaves any last bytes that may turn out to begin a secret.
    pub fn mask_stream(&self, bytes: &[u8], ended: bool, masked: &mut Vec<u8>) -> usize {
        let begun = |(value, _): &(String, String)| {
            let longest = (value.len() - 1).min(bytes.len());
            (1..=longest).rev().find(|&length| bytes.ends_with(&value.as_bytes()[..length]))
        };
        let held = if ended { 0 } else { self.values.iter().filter_map(begun).max().unwrap_or(0) };
        let (safe, mut taken) = (bytes.len() - held, 0);
        if !self.values.is_empty() {
            for found in self.finder().find_iter(bytes).take_while(|found| found.start() < safe) {
                masked.extend_from_slice(&bytes[taken..found.start()]);
                masked.extend_from_slice(self.values[found.pattern()].1.as_bytes());
                taken = found.end();
            }
        }
        masked.extend_from_slice(&bytes[taken..safe.max(taken)]);
        safe.max(taken)
    }

    /// Turns the masks in text that is bound for a file back into their values. Only a file that holds a
    /// secret already may be given it.
    pub fn unmask<'a>(&self, text: &'a str, file: &[u8]) -> Result<Cow<'a, str>> {
        let mut text = Cow::Borrowed(text);
        let holds = |part: &str| memchr::memmem::find(file, part.as_bytes()).is_some();
        for (value, mask) in &self.values {
            if !text.contains(mask) {
                continue;
            }
            if holds(value) {
                text = Cow::Owned(text.replace(mask, value));
            } else if !holds(mask) {
                bail!("{mask} is a mask for a secret, not its value. Refer to the variable or file that holds it.");
            }
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_masked_alike_wherever_it_is_cut() {
        let secrets = Secrets::default();
        secrets.learn_key("A", "sk-abc123-sk-abc");
        secrets.learn_key("B", "sk-abc123-sk-abc456789");
        let known = secrets.known();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let pieces = ["sk-abc123-", "sk-abc", "456789", "s", "\n", "é"];
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (mut rest, mut pending, mut masked) = (text.as_bytes(), Vec::new(), Vec::new());
            while !rest.is_empty() {
                let (chunk, later) = rest.split_at(random.usize(1..=rest.len().min(9)));
                rest = later;
                pending.extend_from_slice(chunk);
                let taken = known.mask_stream(&pending, false, &mut masked);
                pending.drain(..taken);
            }
            known.mask_stream(&pending, true, &mut masked);
            assert_eq!(String::from_utf8(masked).unwrap(), known.mask(&text), "{text:?}");
        }
    }
}
