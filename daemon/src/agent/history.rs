//! The model's side of a session: a fold over the log that only ever grows, short of a new prefix.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use lens_protocol::{
    Action, Call, Content, Event, HistoryPart, Prefix, Prompt, Reply, Stop, ToolKind, ToolResult, ToolStatus, Topic,
};

use super::entry::{Answered, Entry, FRAMING_BYTES, Input, Private, Step, content_bytes};

const MAX_FILES_LISTED: usize = 200;

#[derive(Default)]
pub(super) struct Touched {
    digest: Option<String>,
    changed: bool,
}

#[derive(Default)]
pub struct History {
    pub(super) prefix: Option<Prefix>,
    pub(super) entries: Vec<Entry>,
    /// Each topic that the model was ever told of, and the state of it that is in its context now.
    pub(super) told: BTreeMap<String, Option<String>>,
    /// What has happened that the model is to hear of at its next step.
    pub(super) news: Vec<String>,
    pub(super) request: u32,
    /// The last entry may have been sent, so it must stay as it is.
    sealed: bool,
    /// The running turn is the user's own command, which the model hears of as news.
    in_user_command: bool,
    files: BTreeMap<PathBuf, Touched>,
    given_urls: HashSet<String>,
    call_ids: HashSet<String>,
    bytes: usize,
    /// The provider's last count of tokens, and `bytes` at that time.
    measured: Option<(u64, usize)>,
}

impl History {
    /// A prompt enters the history when its turn starts, or when it steers one.
    pub fn add_prompt(&mut self, prompt: Prompt, steers: bool) {
        self.in_user_command = prompt.action == Action::Shell;
        self.request += u32::from(!steers && prompt.action != Action::Resume);
        if matches!(prompt.action, Action::Shell | Action::Compact) {
            return;
        }
        let text = prompt.expansion.unwrap_or(prompt.text);
        // A model composed the URLs in a delegated task.
        if prompt.parent.is_none() {
            self.learn_urls(&text);
        }
        let files = prompt.files.into_iter().map(|file| match file.content {
            Content::Text(text) => Content::Text(format!("<file name={:?}>\n{text}\n</file>", file.name)),
            image => image,
        });
        let parts: Vec<Content> = files.chain([Content::Text(text)]).collect();
        self.bytes += parts.iter().map(content_bytes).sum::<usize>();
        self.input().parts.extend(parts);
    }

    pub fn apply(&mut self, event: Event, private: Option<Private>) {
        match event {
            Event::Prefix(prefix) => {
                self.withdraw(HistoryPart::Reasoning);
                self.told.values_mut().for_each(|digest| *digest = None);
                self.tell(&prefix.topics);
                self.prefix = Some(prefix);
                self.recount();
            }
            Event::Note(note) => {
                self.tell(&note.topics);
                self.news.retain(|news| !note.text.contains(news.as_str()));
                self.add_note(&note.text);
            }
            Event::Reply(reply) => self.add_reply(reply, private),
            Event::ToolFinished(result) => self.add_result(result),
            Event::DelegationEnded(end) => {
                for file in end.unapproved.into_iter().filter_map(|call| call.file) {
                    self.files.entry(file.path).or_default().digest = file.digest;
                }
            }
            Event::JobEnded { job, how } => {
                let command = job.command.lines().next().unwrap_or_default();
                let command = &command[..command.floor_char_boundary(200)];
                self.news.push(format!("Job {} (`{command}`) has ended: {how}.", job.id));
            }
            Event::Compacted { summary, kept } => self.compact(&summary, kept),
            Event::Withdrawn { part } => {
                self.withdraw(part);
                self.withdraw(HistoryPart::Reasoning);
                self.recount();
            }
            Event::Rewound { .. } => self.add_news("Files may differ from what you last saw of them.".to_owned()),
            Event::TurnEnded(_) => self.sealed |= !self.in_user_command,
            _ => {}
        }
    }

    /// For the model to hear at its next step. Until then a request may be under way, which must stay as it is.
    pub fn add_news(&mut self, news: String) {
        self.news.push(news);
    }

    fn input(&mut self) -> &mut Input {
        if std::mem::take(&mut self.sealed) || !matches!(self.entries.last(), Some(Entry::Input(_))) {
            self.entries.push(Entry::Input(Input::default()));
            self.bytes += FRAMING_BYTES;
        }
        let Some(Entry::Input(input)) = self.entries.last_mut() else { unreachable!("one was just pushed") };
        input.request = self.request;
        input
    }

    fn add_note(&mut self, text: &str) {
        let note = note(text);
        self.bytes += note.len();
        self.input().notes.push(note);
    }

    fn tell(&mut self, topics: &[Topic]) {
        self.told.extend(topics.iter().map(|topic| (topic.name.clone(), Some(topic.digest.clone()))));
    }

    fn add_reply(&mut self, reply: Reply, private: Option<Private>) {
        self.call_ids.extend(reply.calls().map(|call| call.id.clone()));
        let answers: Vec<_> = reply.calls().map(|_| None).collect();
        let says_nothing = answers.is_empty() && reply.text().trim().is_empty();
        if self.in_user_command || says_nothing || matches!(reply.stop, Stop::Cut | Stop::Refusal) {
            self.sealed |= !self.in_user_command;
            return;
        }
        let step = Entry::Step(Step { blocks: reply.blocks, private, answers });
        self.bytes += step.bytes();
        self.entries.push(step);
        if let Some(usage) = reply.usage.filter(|usage| usage.input_tokens > 0) {
            self.measured = Some((usage.input_tokens + usage.output_tokens, self.bytes));
        }
    }

    fn add_result(&mut self, result: ToolResult) {
        let ToolResult { view, status, text, images, file, .. } = result;
        if self.in_user_command {
            return self.add_note(&format!("The user ran `{}`:\n{text}", view.description));
        }
        if view.kind == ToolKind::Network && status == ToolStatus::Ok {
            self.learn_urls(&text);
        }
        if let Some(file) = file {
            let touched = self.files.entry(file.path).or_default();
            *touched = Touched { digest: file.digest, changed: touched.changed || view.kind == ToolKind::Write };
        }
        let step = self
            .entries
            .iter_mut()
            .rev()
            .find_map(|entry| if let Entry::Step(step) = entry { Some(step) } else { None });
        let Some(step) = step else { return };
        let Some(index) = step.calls().position(|call| call.id == view.call) else { return };
        let answered = Answered { text, failed: status != ToolStatus::Ok, images };
        self.bytes += answered.bytes();
        step.answers[index] = Some(answered);
    }

    fn learn_urls(&mut self, text: &str) {
        let mut finder = linkify::LinkFinder::new();
        finder.kinds(&[linkify::LinkKind::Url]);
        let urls = finder.links(text).filter_map(|link| reqwest::Url::parse(link.as_str()).ok());
        self.given_urls.extend(urls.map(String::from));
    }

    /// The files touched and the current request come from the log, not from the summary, which may be poor.
    fn compact(&mut self, summary: &str, kept: usize) {
        let tail = self.entries.split_off(self.entries.len().saturating_sub(kept));
        let current = |entry| match entry {
            Entry::Input(input) if input.request == self.request => input.parts,
            _ => Vec::new(),
        };
        let parts: Vec<Content> = std::mem::take(&mut self.entries).into_iter().flat_map(current).collect();
        let mut text = format!("The earlier part of this session was replaced by this summary.\n\n{summary}\n");
        for (label, changed) in [("changed", true), ("read", false)] {
            let files: Vec<_> =
                self.files.iter().filter(|(_, file)| file.changed == changed).map(|(path, _)| path).collect();
            if !files.is_empty() {
                text += &format!("\nFiles {label}: {}", file_list(&files));
            }
        }
        if !parts.is_empty() {
            text += "\n\nThe user's current request follows, word for word.";
        }
        self.entries.push(Entry::Input(Input { notes: vec![note(&text)], parts, request: self.request }));
        self.entries.extend(tail);
        self.prefix = None;
        self.withdraw(HistoryPart::Reasoning);
        self.recount();
    }

    /// Whether withdrawing this part would change what is sent.
    pub(super) fn has(&self, part: HistoryPart) -> bool {
        match part {
            HistoryPart::Reasoning => {
                self.entries.iter().any(|entry| matches!(entry, Entry::Step(Step { private: Some(_), .. })))
            }
            HistoryPart::Images => self.entries.iter().any(|entry| match entry {
                Entry::Input(input) => input.parts.iter().any(|part| matches!(part, Content::Image(_))),
                Entry::Step(step) => step.answers.iter().flatten().any(|answer| !answer.images.is_empty()),
            }),
            HistoryPart::Unanswered => {
                let Some((Entry::Input(Input { parts, .. }), earlier)) = self.entries.split_last() else {
                    return false;
                };
                !parts.is_empty()
                    && earlier.last().is_some_and(|entry| match entry {
                        Entry::Input(_) => true,
                        Entry::Step(step) => step.answers.iter().flatten().any(|answer| answer.text != WITHDRAWN),
                    })
            }
        }
    }

    fn withdraw(&mut self, part: HistoryPart) {
        if part == HistoryPart::Unanswered {
            let current = self.entries.pop();
            while self.entries.pop_if(|entry| matches!(entry, Entry::Input(_))).is_some() {}
            if let Some(Entry::Step(step)) = self.entries.last_mut() {
                step.answers
                    .fill_with(|| Some(Answered { text: WITHDRAWN.to_owned(), failed: true, images: Vec::new() }));
            }
            self.entries.extend(current);
            // Notes went with them, so all is to be told afresh.
            self.prefix = None;
        }
        for entry in &mut self.entries {
            match (entry, part) {
                (Entry::Step(step), HistoryPart::Reasoning) => step.private = None,
                (Entry::Step(step), HistoryPart::Images) => {
                    for answer in step.answers.iter_mut().flatten().filter(|answer| !answer.images.is_empty()) {
                        (answer.text, answer.images) = (NO_IMAGE.to_owned(), Vec::new());
                    }
                }
                (Entry::Input(input), HistoryPart::Images) => {
                    let images = input.parts.iter_mut().filter(|part| matches!(part, Content::Image(_)));
                    images.for_each(|image| *image = Content::Text(NO_IMAGE.to_owned()));
                }
                _ => {}
            }
        }
    }

    fn recount(&mut self) {
        let tool_bytes = |prefix: &Prefix| serde_json::to_vec(&prefix.tools).map_or(0, |json| json.len());
        let prefix = self.prefix.as_ref().map_or(0, |prefix| prefix.system.len() + tool_bytes(prefix));
        self.bytes = prefix + self.entries.iter().map(Entry::bytes).sum::<usize>();
        self.measured = None;
    }

    /// An estimate. The provider's count is best, but one that cuts prompts or leaves out cached tokens
    /// counts too few.
    pub fn tokens(&self) -> u64 {
        let counted = self.measured.map_or(0, |(tokens, then)| tokens + self.bytes.saturating_sub(then) as u64 / 3);
        counted.max(self.bytes as u64 / 4)
    }

    /// Gives a new id to each call whose own is used already, or is one that some provider would refuse.
    pub(super) fn give_ids<'a>(&self, calls: impl Iterator<Item = &'a mut Call>) {
        let mut taken = HashSet::new();
        for call in calls {
            let is_valid = (1..=40).contains(&call.id.len())
                && call.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
                && call.id != lens_protocol::REPLY_ITEM;
            if !is_valid || self.call_ids.contains(&call.id) || !taken.insert(call.id.clone()) {
                // Nine letters and digits suit even the strictest.
                call.id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
            }
        }
    }

    pub fn digest_seen(&self, path: &Path) -> Option<String> {
        self.files.get(path)?.digest.clone()
    }

    pub fn was_given(&self, url: &str) -> bool {
        self.given_urls.contains(url)
    }
}

pub(super) const NO_IMAGE: &str = "[An image is left out here: this model could not take it.]";
const WITHDRAWN: &str = "[This result is left out: the provider rejected it.]";

fn note(text: &str) -> String {
    format!("<note>\n{text}\n</note>")
}

/// Sorted paths, with each folder named once.
fn file_list(files: &[&PathBuf]) -> String {
    let listed = &files[..files.len().min(MAX_FILES_LISTED)];
    let folder = |group: &[&PathBuf]| {
        let names = group[1..].iter().filter_map(|path| path.file_name());
        names.fold(group[0].display().to_string(), |line, name| format!("{line}, {}", name.display()))
    };
    let mut lines: Vec<String> = listed.chunk_by(|a, b| a.parent() == b.parent()).map(folder).collect();
    lines.extend((files.len() > listed.len()).then(|| format!("and {} more", files.len() - listed.len())));
    lines.join("; ")
}
