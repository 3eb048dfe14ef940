//! What the model is told besides the conversation: where it is, the instructions, the memories.
//!
//! Each of these is a topic. A new prefix holds them all. After that, one that changes is told again in a
//! note, since what a model has been sent is never rewritten.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use lens_protocol::{Approvals, Event, Memory, Mode, Note, Prefix, Topic, digest};

use super::Turn;
use crate::config::without_bom;
use crate::policy::Target;
use crate::tool::{Context, Finished};
use crate::workspace::{files, paths};

const SYSTEM: &str = include_str!("system.md");
const MAX_INSTRUCTION_BYTES: usize = 64 << 10;
const MEMORY_BUDGET_BYTES: usize = 4000;
const FOLDER_TOPIC: &str = "instructions:";
const EDITOR_TOPIC: &str = "editor";
const MEMORY_TOPIC: &str = "memory:";

/// A topic's name, and what there is to say of it. Nothing, if it does not apply.
type Section = (String, String);

#[derive(Default)]
pub(super) struct Briefer {
    /// Everything has been looked at since the last prompt.
    current: bool,
    /// The folders whose instructions have been looked for in this turn, and those that are next.
    visited: HashSet<PathBuf>,
    touched: Vec<PathBuf>,
}

impl Briefer {
    pub fn touch(&mut self, finished: &[Finished]) {
        self.touched.extend(finished.iter().filter_map(|call| call.touched.clone()));
    }

    pub fn heed_new_prompt(&mut self) {
        self.current = false;
    }

    /// Brings the model up to date. Between prompts, that costs only a look into each newly touched folder.
    pub fn brief(&mut self, turn: &Turn) -> Result<()> {
        let context = turn.context();
        let (is_new_prefix, told, news) = {
            let history = turn.log.history();
            let fits = |prefix: &Prefix| self.current || prefix.tools.iter().eq(turn.toolbox.specs());
            let is_new_prefix = !history.prefix.as_ref().is_some_and(fits);
            if self.current && !is_new_prefix && self.touched.is_empty() && history.news.is_empty() {
                return Ok(());
            }
            (is_new_prefix, history.told.clone(), history.news.clone())
        };
        let touched = std::mem::take(&mut self.touched);
        let mut folders: BTreeSet<&Path> =
            touched.iter().flat_map(|path| context.workspace.folders_down_to(path)).collect();
        let mut sections = Vec::new();
        let is_due = is_new_prefix || !self.current;
        if is_due {
            self.current = true;
            self.visited.clear();
            folders.extend(context.workspace.folders_down_to(&context.workspace.cwd));
            folders.extend(told.keys().filter_map(|name| name.strip_prefix(FOLDER_TOPIC)).map(Path::new));
            sections.extend([situation(context), mode(context), own_instructions(context), skills(turn)]);
            sections.extend(memories(turn, told.keys())?);
        }
        let unvisited = folders.into_iter().filter(|folder| self.visited.insert(folder.to_path_buf()));
        sections.extend(unvisited.map(|folder| folder_instructions(folder, turn)));

        let (mut texts, mut topics) = (Vec::new(), Vec::new());
        for (name, text) in sections {
            let now = if text.is_empty() { String::new() } else { digest(text.as_bytes())[..16].to_owned() };
            let before = told.get(&name).cloned().flatten().filter(|_| !is_new_prefix).unwrap_or_default();
            if now != before {
                texts.push(if text.is_empty() {
                    format!("What you were told as `{name}` no longer applies.")
                } else {
                    text
                });
                topics.push(Topic { name, digest: now });
            }
        }
        if is_new_prefix {
            let system = format!("{SYSTEM}\n{}", std::mem::take(&mut texts).join("\n\n"));
            let (tools, topics) = (turn.toolbox.specs().cloned().collect(), std::mem::take(&mut topics));
            turn.log.append(Event::Prefix(Prefix { system, tools, topics }))?;
        }
        texts.extend(news);
        if is_due {
            // With every prompt and never in the prefix, since it says what "this" means.
            let now = turn.log.lookout().context(&context.workspace, &context.store)?;
            let was_told = told.get(EDITOR_TOPIC).cloned().flatten().is_some_and(|state| !state.is_empty());
            if now.is_some() || was_told {
                let digest = if now.is_some() { "active" } else { "" }.to_owned();
                topics.push(Topic { name: EDITOR_TOPIC.to_owned(), digest });
                texts.push(now.unwrap_or_else(|| "No file is active in the user's editor now.".to_owned()));
            }
        }
        if texts.is_empty() { Ok(()) } else { turn.log.append(Event::Note(Note { text: texts.join("\n\n"), topics })) }
    }
}

fn situation(context: &Context) -> Section {
    let (workspace, today) = (&context.workspace, jiff::Timestamp::now().strftime("%F"));
    let mut text = format!("Working directory: {} ({}). Date: {today}.", workspace.cwd.display(), std::env::consts::OS);
    for root in context.policy.bounds.roots.iter().filter(|root| **root != workspace.cwd) {
        text += &format!(" The workspace includes {}.", root.display());
    }
    ("situation".to_owned(), text)
}

fn mode(context: &Context) -> Section {
    let unattended = context.approvals == Approvals::Deny;
    let rule = match context.policy.mode {
        Mode::Plan => "Change nothing: explore, then reply with a concrete plan for the user to accept.",
        Mode::Sandbox => "Commands run in a sandbox with no network, and can write only to the workspace.",
        Mode::ForceAll => "Every call runs unasked, so take care.",
        _ if unattended => "A call that needs permission is denied, and shown to the user afterwards.",
        _ => "The user is asked where a call needs permission, so just make it.",
    };
    ("mode".to_owned(), format!("Mode: {}. {rule}", context.policy.mode))
}

fn instructions(path: &Path, limit: usize) -> Option<String> {
    let content = files::read(path).ok()??;
    let text = without_bom(&String::from_utf8_lossy(&content)).replace("\r\n", "\n");
    let text = text.trim();
    let shown = &text[..text.floor_char_boundary(limit)];
    let rest = if shown.len() < text.len() { "\n[Cut here. Read the file for the rest.]" } else { "" };
    (!text.is_empty()).then(|| format!("<instructions file={path:?}>\n{shown}{rest}\n</instructions>"))
}

fn own_instructions(context: &Context) -> Section {
    let text = instructions(&context.home.path().join("AGENTS.md"), MAX_INSTRUCTION_BYTES);
    ("user instructions".to_owned(), text.unwrap_or_default())
}

fn skills(turn: &Turn) -> Section {
    let can_read = turn.toolbox.specs().any(|spec| spec.name == "read");
    let index = can_read.then(|| turn.context().skills.index(turn.model.window()));
    ("skills".to_owned(), index.unwrap_or_default())
}

fn folder_instructions(folder: &Path, turn: &Turn) -> Section {
    // In bytes, a quarter of the window: a small model needs the rest for its work.
    let limit = MAX_INSTRUCTION_BYTES.min(turn.model.window() as usize);
    let read = |name: &str| {
        let is_strangers = turn.context().workspace.repository.starts_with(turn.context().home.repos());
        let named = Some(folder.join(name)).filter(|path| !is_strangers && path.is_file())?;
        let target = Target { resolved: paths::resolve(&named).ok()?, named };
        // A link in a cloned repository must not send the model a file from elsewhere.
        turn.context().policy.bounds.read_concern(&target).is_none().then(|| instructions(&target.resolved, limit))?
    };
    let mut texts: Vec<String> = ["AGENTS.md", "LENS.md"].into_iter().filter_map(read).collect();
    texts.dedup();
    let text = if texts.is_empty() { read("CLAUDE.md").unwrap_or_default() } else { texts.join("\n\n") };
    (format!("{FOLDER_TOPIC}{}", folder.display()), text)
}

/// All of them while they fit the budget, else those that bear on the prompt; and any that has gone.
fn memories<'a>(turn: &Turn, told: impl Iterator<Item = &'a String>) -> Result<Vec<Section>> {
    let (store, repository) = (&turn.context().store, &turn.context().workspace.repository);
    let name = |memory: &Memory| format!("{MEMORY_TOPIC}{}", memory.id);
    let mut chosen = store.memories(repository)?;
    let existing: HashSet<String> = chosen.iter().map(name).collect();
    if chosen.iter().map(|memory| memory.content.len()).sum::<usize>() > MEMORY_BUDGET_BYTES {
        let mut left = MEMORY_BUDGET_BYTES;
        chosen = store.memories_about(repository, &turn.text)?;
        chosen.retain(|memory| left.checked_sub(memory.content.len()).map(|rest| left = rest).is_some());
    }
    let gone = told.filter(|name| name.starts_with(MEMORY_TOPIC) && !existing.contains(*name));
    let kept = chosen.iter().map(|memory| (name(memory), format!("Remembered ({}): {}", name(memory), memory.content)));
    Ok(kept.chain(gone.map(|name| (name.clone(), String::new()))).collect())
}
