//! Writing a commit message. The client stages and commits, since that takes the user's own git and terminal.

mod message;
mod replay;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use lens_protocol::{Code, CommitMessage, Event};

pub use self::replay::replay;
use super::patch::Patch;
use super::{Assignment, Site};
use crate::store::{SessionRow, Store};
use crate::workspace::secrets::Known;

const PROMPT: &str = include_str!("prompt.md");
const MAX_SCOPES: usize = 20;
const MAX_EXAMPLES: usize = 8;
const MAX_NAMED: usize = 8;
const MAX_REMARKS: usize = 12;
const MAX_REMARK_BYTES: usize = 800;

/// Asks for a message for the change between two trees. With it come notices for the user. It blocks.
pub fn draft(site: &Site, trees: [&str; 2], reasons: &str, masks: &Known) -> Result<(Assignment, Vec<String>)> {
    let git = site.git()?;
    // Before the first commit there is no HEAD, and so no log.
    let log = git.fields(&["log", "-z", "-n200", "--no-merges", "--format=%s", "HEAD", "--"]).ok();
    let patch = Patch::read(&git, &trees, masks)?;
    if patch.files.is_empty() {
        bail!(Code::Conflict.error("There is nothing to commit. Stage something, name the files, or use --auto."));
    }
    let mut notices = Vec::new();
    let withheld: Vec<String> = patch.withheld().collect();
    if !withheld.is_empty() {
        notices.push(format!("The model is told only the name and size of: {}.", some_of(&withheld)));
    }
    for file in patch.files.iter().filter(|file| file.is_new && file.holds_secrets()) {
        notices.push(format!("{} looks like a file of secrets, and you have staged it.", file.path));
    }
    let text = format!("{PROMPT}{}{reasons}", customs(&log.unwrap_or_default()));
    Ok((Assignment::reading(text, &[]).with("changes.diff", move |room| patch.fit(room)), notices))
}

/// Asks again, after `reply`.
pub fn redraft(reply: &str, advice: Option<&str>) -> Assignment {
    let request = match (message::clean(reply), advice) {
        (Err(fault), _) => format!("That does not do: {fault}. Correct it"),
        (Ok(_), Some(advice)) => format!("The user says: {advice}\n\nWrite the message again"),
        (Ok(_), None) => "Write a different message".to_owned(),
    };
    Assignment::reading(format!("{request}, and reply with nothing but the message."), &[])
}

pub fn message(reply: &str) -> Result<CommitMessage> {
    let unfit = |fault| format!("The model's reply is not a commit message: {fault}. Try again, or try another model.");
    Ok(message::clean(reply).map_err(|fault| Code::Invalid.error(unfit(fault)))?)
}

/// What a session was last asked, and what it said that it had done. It blocks.
pub fn reasons(store: &Store, row: &SessionRow) -> Result<String> {
    let (mut remarks, mut reply) = (Vec::new(), String::new());
    let remark = |who: &str, text: &str| format!("{who}: {}", &text[..text.floor_char_boundary(MAX_REMARK_BYTES)]);
    super::each_event(store, row, |event| match event {
        Event::Prompt(prompt) => remarks.push(remark("User", &prompt.text)),
        Event::Reply(said) => reply = said.text(),
        Event::TurnEnded(_) if !reply.is_empty() => remarks.push(remark("Agent", &std::mem::take(&mut reply))),
        _ => {}
    })?;
    let latest = remarks[remarks.len().saturating_sub(MAX_REMARKS)..].join("\n");
    Ok(format!("\nThe changes came out of this conversation. Draw on it for why they were made:\n{latest}\n"))
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(MAX_NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// The scopes that the log uses, the commonest first, and its latest subjects.
fn customs(subjects: &[String]) -> String {
    let subjects: Vec<&str> = subjects.iter().map(String::as_str).filter(|subject| subject.len() <= 200).collect();
    let mut counts = BTreeMap::<&str, usize>::new();
    for scope in subjects.iter().filter_map(|subject| message::scope_of(subject)).filter(|scope| !scope.is_empty()) {
        *counts.entry(scope).or_default() += 1;
    }
    let mut scopes: Vec<&str> = counts.keys().copied().collect();
    scopes.sort_by_key(|scope| std::cmp::Reverse(counts[scope]));
    scopes.truncate(MAX_SCOPES);
    let mut text = String::new();
    if !scopes.is_empty() {
        text += &format!("\nThis repository's scopes, of which you should use one if it fits: {}\n", scopes.join(", "));
    }
    if !subjects.is_empty() {
        text += &format!("\nIts latest subjects:\n{}\n", subjects[..subjects.len().min(MAX_EXAMPLES)].join("\n"));
    }
    text
}
