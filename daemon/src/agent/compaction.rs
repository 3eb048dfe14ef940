//! Replacing the older part of a history with a summary. The log keeps all of it.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use lens_protocol::{Block, Content, Event, Reply, Stop};

use super::Turn;
use super::entry::Entry;
use super::history::History;
use crate::provider::{Failure, Message, Part, Request};

const INSTRUCTIONS: &str = include_str!("summary.md");
const ATTEMPTS: usize = 3;
/// Fewer than is usual, so that what is sized by it fits.
const BYTES_PER_TOKEN: usize = 3;
const MAX_REPLY_ROOM: u64 = 40_000;
const MAX_KEPT_BYTES: usize = 60_000;
const MAX_SUMMARY_BYTES: usize = 40_000;

/// How much of a window may be filled before the reply, and the results that follow it, would lack room.
fn usable(window: u64) -> u64 {
    window - (window / 4).min(MAX_REPLY_ROOM)
}

impl Turn {
    /// Says whether it compacted.
    pub(super) async fn compact_if_full(&self, window: u64) -> Result<bool> {
        let worthwhile = {
            let history = self.log.history();
            let room = usable(window) as usize * BYTES_PER_TOKEN;
            // A long request or long instructions may fill the window alone. No summary would help then.
            history.tokens() > usable(window) && gain(&history, kept_entries(&history, room)) > room / 5
        };
        Ok(worthwhile && self.compact(window).await?)
    }

    pub(super) async fn compact_on_request(&self) -> Result<()> {
        let compacted = self.summarise(self.model.window(), &self.text, |_, _| 0).await?;
        ensure!(compacted, "There is nothing to compact yet.");
        Ok(())
    }

    /// False if there is nothing that a summary could replace.
    pub(super) async fn compact(&self, window: u64) -> Result<bool> {
        self.summarise(window, "", kept_entries).await
    }

    async fn summarise(&self, window: u64, focus: &str, keep: fn(&History, usize) -> usize) -> Result<bool> {
        let room = usable(window) as usize * BYTES_PER_TOKEN;
        let kept = keep(&self.log.history(), room);
        let (gain, mut budget) = (gain(&self.log.history(), kept), room * 3 / 4);
        if gain == 0 {
            return Ok(false);
        }
        let (mut problem, mut attempts, mut overflows) = (String::new(), 0, 0);
        while attempts < ATTEMPTS && overflows < 2 * ATTEMPTS {
            let record = {
                let history = self.log.history();
                record(&history.entries[..history.entries.len() - kept], budget)
            };
            let longest = (room / 3).min(MAX_SUMMARY_BYTES).min(record.len());
            let system = format!("{INSTRUCTIONS}Use at most {} words. {focus}", (longest / 12).max(10));
            let messages = vec![Message::User(vec![Part::Text(&record)])];
            let request = self.model.prepare(&Request { system: &system, tools: &[], messages, cache_key: None });
            let completion = match self.send(&request, &|_, _| {}).await? {
                Ok(completion) => completion,
                Err(Failure::Overflow(said)) => {
                    (problem, budget, overflows) = (said, record.len() / 2, overflows + 1);
                    continue;
                }
                Err(failure) => bail!(failure),
            };
            self.log.append(Event::Summarised { model: self.model.name.clone(), usage: self.charge(&completion) })?;
            let reply = Reply { blocks: completion.blocks, stop: completion.stop, usage: None };
            let summary = reply.text().trim().to_owned();
            problem = match summary.len() {
                _ if reply.stop != Stop::Done => "the model did not finish the summary",
                0 => "the model's summary was empty",
                length if length > longest => "the model's summary was too long",
                _ => return self.log.append(Event::Compacted { summary, kept }).map(|()| true),
            }
            .to_owned();
            attempts += 1;
        }
        bail!("The history could not be compacted ({problem}) and is unchanged. Try another model, or a new session.")
    }
}

/// The latest entries that fit in a fifth of the room. What the model has yet to answer always stays.
fn kept_entries(history: &History, room: usize) -> usize {
    let mut left = (room / 5).min(MAX_KEPT_BYTES);
    let latest = history.entries.iter().skip(1).rev();
    let fitting = latest.take_while(|entry| left.checked_sub(entry.bytes()).map(|rest| left = rest).is_some()).count();
    fitting.max(usize::from(matches!(history.entries.last(), Some(Entry::Input(input)) if !input.parts.is_empty())))
}

/// The bytes that a summary would stand in for. The current request is not among them: it stays.
fn gain(history: &History, kept: usize) -> usize {
    let replaced = |entry: &Entry| match entry {
        Entry::Input(input) if input.request == history.request => input.notes.iter().map(String::len).sum(),
        entry => entry.bytes(),
    };
    history.entries[..history.entries.len() - kept].iter().map(replaced).sum()
}

/// The entries as plain text of at most `budget` bytes. Long pieces are cut first, then old ones dropped.
fn record(entries: &[Entry], budget: usize) -> String {
    const SHORTEST_CUT: usize = 240;
    const LABEL_BYTES: usize = 32;
    // Each with its label, and how many shares of the budget it may have.
    let mut pieces: Vec<(&str, Cow<str>, usize)> = Vec::new();
    for entry in entries {
        match entry {
            Entry::Input(input) => {
                pieces.extend(input.notes.iter().map(|note| ("note", note.into(), 64)));
                pieces.extend(input.parts.iter().map(|part| match part {
                    Content::Text(text) => ("user", text.into(), 16),
                    Content::Image(_) => ("user", "[an image]".into(), 1),
                }));
            }
            Entry::Step(step) => {
                let mut answers = step.answers.iter();
                for block in &step.blocks {
                    match block {
                        Block::Text { text } => pieces.push(("agent", text.into(), 4)),
                        Block::Reasoning { .. } => {}
                        Block::Call(call) => {
                            pieces.push(("call", format!("{} {}", call.tool, call.args).into(), 1));
                            pieces.extend(
                                answers.next().into_iter().flatten().map(|answer| ("result", (&answer.text).into(), 1)),
                            );
                        }
                    }
                }
            }
        }
    }
    let allowance = |share: usize, shares: usize| (share * shares).min(budget / 2);
    let size = |share: usize, (_, text, shares): &(&str, Cow<str>, usize)| {
        LABEL_BYTES + text.len().min(allowance(share, *shares))
    };
    let mut share = budget;
    while share > SHORTEST_CUT && pieces.iter().map(|piece| size(share, piece)).sum::<usize>() > budget {
        share = (share * 3 / 4).max(SHORTEST_CUT);
    }
    // The first piece is the earlier summary or the first request, so it is the last to go.
    let (mut left, mut chosen) = (budget, Vec::new());
    for index in (0..pieces.len().min(1)).chain((1..pieces.len()).rev()) {
        let Some(rest) = left.checked_sub(size(share, &pieces[index])) else { continue };
        left = rest;
        chosen.push(index);
    }
    chosen.sort_unstable();
    let line = |index: usize| {
        let (label, text, shares) = &pieces[index];
        format!("[{label}] {}\n\n", cut_middle(text, allowance(share, *shares)))
    };
    chosen.into_iter().map(line).collect()
}

fn cut_middle(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    format!("{} […] {}", &text[..head], &text[tail..]).into()
}
