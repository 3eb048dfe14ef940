//! Custom commands: `/name arguments` stands for the text of `name.md`, or of a skill. They only ever become a
//! prompt, so a repository's need no trust.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use lens_protocol::{Code, CustomCommand, Home, World};

use super::markdown::{self, Document, Shelf};
use super::skills;

const MAX_DEPTH: usize = 3;
const MAX_EXPANDED_MB: usize = 8;
/// How a client adds piped input to a prompt. That is no argument.
const STDIN: &str = "\n\n<stdin>\n";
const RUN_FIRST: &str = "First run each command marked !`…` above, and take its output to stand in its place.";

/// By name, each as a template or as why it cannot be used.
pub struct Commands(BTreeMap<String, Result<Template, String>>);

struct Template {
    command: CustomCommand,
    document: Arc<Document>,
}

pub struct Invocation<'a> {
    pub name: &'a str,
    arguments: &'a str,
    piped: &'a str,
}

/// Nothing, if the prompt does not start like a command. It may start with a path or a comment.
pub fn invocation(prompt: &str) -> Option<Invocation<'_>> {
    let line = prompt.strip_prefix('/')?;
    let (line, piped) = line.split_at(line.find(STDIN).unwrap_or(line.len()));
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name = (1..=255).contains(&name.len()) && !name.contains(['/', '*']);
    is_name.then_some(Invocation { name, arguments, piped })
}

impl Commands {
    pub fn find(home: &Home, world: &World, root: &Path, problems: &mut Vec<String>) -> Self {
        let mut commands = Self(BTreeMap::new());
        let shelves = Shelf::all("commands", &[".claude"], home, world, root);
        let skills = skills::read_all(home, world, root, &mut Vec::new());
        for is_supplied in [false, true] {
            for shelf in shelves.iter().filter(|shelf| shelf.is_supplied() == is_supplied) {
                commands.add_folder(shelf, &shelf.path, "", problems);
            }
            for (skill, document, _) in skills.iter().filter(|(.., supplied)| *supplied == is_supplied) {
                if document.field("user-invocable").is_some_and(|value| value == "false") {
                    continue;
                }
                let (name, description, file) = (skill.name.clone(), skill.description.clone(), skill.file.clone());
                let command =
                    CustomCommand { name, description, hint: document.field("argument-hint"), file, is_skill: true };
                commands.0.entry(skill.name.clone()).or_insert(Ok(Template { command, document: document.clone() }));
            }
        }
        commands
    }

    /// `git/sync.md` is `/git:sync`.
    fn add_folder(&mut self, shelf: &Shelf, folder: &Path, prefix: &str, problems: &mut Vec<String>) {
        for path in markdown::entries(folder, problems) {
            let Some(name) = path.file_name().and_then(|name| name.to_str()) else { continue };
            if let Some(name) = name.strip_suffix(".md") {
                let name = format!("{prefix}{}", name.replace(char::is_whitespace, "-"));
                let template =
                    Template::read(shelf, &path, &name).map_err(|error| format!("/{name} cannot be used: {error:#}"));
                problems.extend(template.as_ref().err().cloned());
                self.0.entry(name).or_insert(template);
            } else if prefix.matches(':').count() < MAX_DEPTH && (!path.is_symlink() || !shelf.is_supplied()) {
                self.add_folder(shelf, &path, &format!("{prefix}{name}:"), problems);
            }
        }
    }

    pub fn list(self) -> Vec<CustomCommand> {
        self.0.into_values().flatten().map(|template| template.command).collect()
    }

    /// The prompt that it stands for. Nothing, if there is no such command.
    pub fn expand(&self, &Invocation { name, arguments, piped }: &Invocation) -> Result<Option<String>> {
        match self.0.get(name) {
            None => Ok(None),
            Some(Ok(template)) => Ok(Some(template.fill(arguments.trim())? + piped)),
            Some(Err(why)) => bail!(Code::Invalid.error(why.clone())),
        }
    }
}

impl Template {
    fn read(shelf: &Shelf, file: &Path, name: &str) -> Result<Self> {
        let document = shelf.read(file)?;
        ensure!(!document.headline.is_empty(), "{} has no text after its front matter.", file.display());
        let first_line = || document.headline.trim_start_matches(['#', ' ']).to_owned();
        let description = document.field("description").unwrap_or_else(first_line).chars().take(200).collect();
        let (name, hint, file) = (name.to_owned(), document.field("argument-hint"), file.to_owned());
        Ok(Self { command: CustomCommand { name, description, hint, file, is_skill: false }, document })
    }

    fn text(&self) -> Result<String> {
        let (file, body) = (&self.document.file, self.document.body()?);
        if !self.command.is_skill {
            return Ok(body);
        }
        let body = body.replace("${CLAUDE_SKILL_DIR}", &file.parent().unwrap_or(file).to_string_lossy());
        Ok(format!("Follow the skill in {}, given here.\n\n{body}", file.display()))
    }

    /// In one pass, so that an argument which looks like a placeholder stays as it is.
    fn fill(&self, arguments: &str) -> Result<String> {
        // A shell would take a backslash or a `#` to mean something, and an apostrophe may be only that.
        let words = shlex::split(arguments).filter(|_| !arguments.contains(['\\', '#']));
        let words = words.unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
        let (text, has_hint) = (self.text()?, self.command.hint.is_some());
        // Without a hint, the `$1` in a skill, or one that has no argument, is more likely a shell script's.
        let first = (has_hint || !self.command.is_skill).then(|| first_number(&text));
        let mut pieces = text.split('$');
        let (mut filled, mut is_used) = (pieces.next().unwrap_or_default().to_owned(), false);
        for piece in pieces {
            let (value, rest) = match self.placeholder(piece, first) {
                Some((None, rest)) => (arguments, rest),
                Some((Some(index), rest)) if has_hint || index < words.len() => {
                    (words.get(index).map_or("", String::as_str), rest)
                }
                _ => ("$", piece),
            };
            is_used |= rest.len() < piece.len();
            filled.extend([value, rest]);
            if filled.len() > MAX_EXPANDED_MB << 20 {
                bail!(
                    Code::Invalid
                        .error(format!("/{} comes to over {MAX_EXPANDED_MB} MB. Shorten it.", self.command.name))
                );
            }
        }
        if !is_used && !arguments.is_empty() {
            filled.extend(["\n\n", arguments]);
        }
        // The model runs them, so that they meet the gate.
        if text.match_indices("!`").any(|(at, _)| at == 0 || text[..at].ends_with(char::is_whitespace)) {
            filled.extend(["\n\n", RUN_FIRST]);
        }
        Ok(filled)
    }

    /// Which word the text after a `$` asks for, or with none, all of them; and what follows the placeholder.
    fn placeholder<'a>(&self, text: &'a str, first: Option<u32>) -> Option<(Option<usize>, &'a str)> {
        if let Some(rest) = text.strip_prefix("ARGUMENTS") {
            let indexed = || {
                let (index, rest) = rest.strip_prefix('[')?.split_once(']')?;
                Some((Some(index.parse().ok()?), rest))
            };
            return indexed().or(Some((None, rest)));
        }
        if let Some(rest) = text.strip_prefix('@').filter(|rest| !self.command.is_skill && !rest.starts_with('"')) {
            return Some((None, rest));
        }
        let index = number(text)?.checked_sub(first?)?;
        Some((Some(index as usize), &text[1..]))
    }
}

/// The digit that follows a `$`, unless it starts a price such as `$10` or `$1.50`.
fn number(text: &str) -> Option<u32> {
    let digit = text.chars().next()?.to_digit(10)?;
    let is_price = text[1..].strip_prefix('.').unwrap_or(&text[1..]).starts_with(|c: char| c.is_ascii_digit());
    (!is_price).then_some(digit)
}

/// Whether the first argument is `$0` or `$1`: agents differ.
fn first_number(text: &str) -> u32 {
    u32::from(!text.split('$').skip(1).any(|piece| number(piece) == Some(0)))
}
