//! The Markdown files that skills and commands are written in, and the folders that hold them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context as _, Result, bail, ensure};
use lens_protocol::{Home, World};
use parking_lot::Mutex;
use yaml_rust2::parser::{Event, Parser};

use super::read_text;
use crate::stamp::Stamp;

/// More than this in one folder are not looked at.
const MAX_ENTRIES: usize = 1000;
const MAX_FIELD_CHARS: usize = 1024;
const MAX_KNOWN: usize = 4096;
const FIELDS: &[&str] = &["name", "description", "argument-hint", "disable-model-invocation", "user-invocable"];

/// Every prompt looks at every skill, and few have changed.
static KNOWN: Mutex<BTreeMap<PathBuf, (Stamp, Arc<Document>)>> = Mutex::new(BTreeMap::new());

/// A folder of skills or of commands.
pub struct Shelf {
    pub path: PathBuf,
    /// The workspace's root, if the repository supplies it.
    supplier: Option<PathBuf>,
}

/// All but its body, which is read when it is wanted.
pub struct Document {
    /// With links resolved.
    pub file: PathBuf,
    /// From its front matter, each on one line.
    fields: HashMap<String, String>,
    /// The body's first line. Empty, if there is no body.
    pub headline: String,
}

impl Shelf {
    /// Lens's own folders of this name and those of `agents`. The user's come first, so a repository replaces none of theirs.
    pub fn all(name: &str, agents: &[&str], home: &Home, world: &World, root: &Path) -> Vec<Self> {
        let user_home = world.var("HOME").map(Path::new).filter(|home| home.is_absolute());
        let others = user_home.iter().flat_map(|home| agents.iter().map(|agent| home.join(agent)));
        let own = std::iter::once(home.path().to_owned()).chain(others).map(|folder| (folder, None));
        let supplied = [".lens"].iter().chain(agents).map(|folder| (root.join(folder), Some(root.to_owned())));
        let supplied = supplied.filter(|_| !root.starts_with(home.repos()));
        let mut shelves: Vec<Self> = Vec::new();
        for (folder, supplier) in own.chain(supplied) {
            let path = folder.join(name);
            if path.is_dir() && shelves.iter().all(|shelf| shelf.path != path) {
                shelves.push(Self { path, supplier });
            }
        }
        shelves
    }

    pub fn is_supplied(&self) -> bool {
        self.supplier.is_some()
    }

    pub fn read(&self, file: &Path) -> Result<Arc<Document>> {
        let real = file.canonicalize().with_context(|| format!("Cannot read {}", file.display()))?;
        // A link in a cloned repository must not send the model a file from elsewhere, or one of secrets.
        let is_within =
            |root: &PathBuf| real.starts_with(root) && real.extension().is_some_and(|ending| ending == "md");
        ensure!(
            self.supplier.as_ref().is_none_or(is_within),
            "{} is a link to something other than a Markdown file in the workspace.",
            file.display()
        );
        let stamp = Stamp::of(&real.metadata()?);
        if let Some((_, known)) = KNOWN.lock().get(&real).filter(|(then, _)| *then == stamp) {
            return Ok(known.clone());
        }
        let is_settled = stamp.is_settled(SystemTime::now());
        let document = Arc::new(Document::read(file, real.clone())?);
        let mut known = KNOWN.lock();
        if known.len() >= MAX_KNOWN {
            known.clear();
        }
        known.extend(is_settled.then(|| (real, (stamp, document.clone()))));
        Ok(document)
    }
}

/// What is in a folder and not hidden, in order of name.
pub fn entries(folder: &Path, problems: &mut Vec<String>) -> Vec<PathBuf> {
    let listed = folder.read_dir().into_iter().flatten().flatten();
    let shown = listed.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = shown.map(|entry| entry.path()).collect();
    paths.sort();
    if paths.len() > MAX_ENTRIES {
        paths.truncate(MAX_ENTRIES);
        problems.push(format!("Only the first {MAX_ENTRIES} entries of {} are read.", folder.display()));
    }
    paths
}

impl Document {
    fn read(named: &Path, file: PathBuf) -> Result<Self> {
        let (yaml, body) = split(named)?;
        let yaml: String = yaml.split_inclusive('\n').map(quote_hint).collect();
        let fields =
            fields(&yaml).or_else(|error| fields(&yaml.lines().map(quote_prose).collect::<String>()).or(Err(error)));
        let mut fields =
            fields.with_context(|| format!("{} is not valid: its front matter is not YAML", named.display()))?;
        fields.retain(|name, value| FIELDS.contains(&name.as_str()) && !value.trim().is_empty());
        fields.values_mut().for_each(|value| *value = one_line(value));
        Ok(Self { file, fields, headline: one_line(body.lines().next().unwrap_or_default()) })
    }

    pub fn field(&self, name: &str) -> Option<String> {
        self.fields.get(name).cloned()
    }

    pub fn body(&self) -> Result<String> {
        Ok(split(&self.file)?.1)
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_FIELD_CHARS).collect()
}

/// A file's front matter and its body.
fn split(file: &Path) -> Result<(String, String)> {
    let text = read_text(file)?.with_context(|| format!("{} is empty.", file.display()))?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = text.trim_start().split_inclusive('\n').collect();
    let is_fence = |line: &&str| line.trim_end() == "---";
    let Some((_, lines)) = lines.split_first().filter(|(first, _)| is_fence(first)) else {
        return Ok((String::new(), text.trim().to_owned()));
    };
    let Some(end) = lines.iter().position(is_fence) else {
        bail!("{} is not valid: its front matter has no closing `---`.", file.display());
    };
    Ok((lines[..end].concat(), lines[end + 1..].concat().trim().to_owned()))
}

/// From the parser's events, since building the whole value would expand aliases without bound.
fn fields(yaml: &str) -> Result<HashMap<String, String>, yaml_rust2::ScanError> {
    let (mut parser, mut depth, mut items) = (Parser::new_from_str(yaml), 0, Vec::new());
    loop {
        match parser.next_token()?.0 {
            Event::StreamEnd => break,
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                items.extend((depth == 1).then(String::new));
                depth += 1;
            }
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Scalar(text, ..) if depth == 1 => items.push(text),
            Event::Alias(_) if depth == 1 => items.push(String::new()),
            _ => {}
        }
    }
    Ok(items.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect())
}

/// `argument-hint: [file] [line]` is how people write it, though it is not YAML.
fn quote_hint(line: &str) -> String {
    match line.strip_prefix("argument-hint:").map(str::trim) {
        Some(hint) if hint.starts_with('[') => quoted("argument-hint", hint),
        _ => line.to_owned(),
    }
}

/// Nor is `description: Use when: …`, which other agents take.
fn quote_prose(line: &str) -> String {
    match line.strip_prefix("description:").map(str::trim) {
        Some(text) if text.starts_with(|c| !"\"'[{|>".contains(c)) => quoted("description", text),
        _ => format!("{line}\n"),
    }
}

fn quoted(field: &str, text: &str) -> String {
    format!("{field}: '{}'\n", text.replace('\'', "''"))
}
