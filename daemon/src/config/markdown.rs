//! The Markdown files that skills and commands are written in, and the folders that hold them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use lens_protocol::{Home, World};
use yaml_rust2::parser::{Event, Parser};

use super::read_text;

/// More than this in one folder are not looked at.
const MAX_ENTRIES: usize = 1000;

/// A folder of skills or of commands.
pub struct Shelf {
    pub path: PathBuf,
    /// The workspace's root, if the repository supplies it.
    supplier: Option<PathBuf>,
}

pub struct Document {
    /// The plain values at the top of its front matter.
    fields: HashMap<String, String>,
    pub body: String,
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

    pub fn read(&self, file: &Path) -> Result<Document> {
        let real = file.canonicalize().with_context(|| format!("Cannot read {}", file.display()))?;
        // A link in a cloned repository must not send the model a file from elsewhere, or one of secrets.
        let is_within =
            |root: &PathBuf| real.starts_with(root) && real.extension().is_some_and(|ending| ending == "md");
        ensure!(
            self.supplier.as_ref().is_none_or(is_within),
            "{} is a link to something other than a Markdown file in the workspace.",
            file.display()
        );
        let text = read_text(file)?.with_context(|| format!("{} is empty.", file.display()))?;
        Document::parse(&text).with_context(|| format!("{} is not valid", file.display()))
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
    fn parse(text: &str) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines = text.trim_start().split_inclusive('\n');
        let is_fence = |line: &str| line.trim_end() == "---";
        if !lines.next().is_some_and(is_fence) {
            return Ok(Self { fields: HashMap::new(), body: text.trim().to_owned() });
        }
        let lines: Vec<&str> = lines.collect();
        let Some(end) = lines.iter().position(|line| is_fence(line)) else {
            bail!("its front matter has no closing `---`.");
        };
        let yaml: String = lines[..end].iter().map(|line| quote_hint(line)).collect();
        let fields =
            fields(&yaml).or_else(|error| fields(&yaml.lines().map(quote_prose).collect::<String>()).or(Err(error)));
        Ok(Self {
            fields: fields.context("its front matter is not YAML")?,
            body: lines[end + 1..].concat().trim().to_owned(),
        })
    }

    /// On one line.
    pub fn field(&self, name: &str) -> Option<String> {
        let words: Vec<&str> = self.fields.get(name)?.split_whitespace().collect();
        (!words.is_empty()).then(|| words.join(" "))
    }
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
