//! The chat, on real terminals.

mod approvals;
mod changes;
mod commands;
mod input;
mod memory;
mod screens;
mod sharing;
mod start;
mod tmux;

use crate::support::*;

const CTRL_O: &str = "\x0f";

/// A chat in session `s` that is ready for keys.
fn open(rig: &Rig, flags: &[&str]) -> Terminal {
    let chat = rig.terminal(&[&["--session", "s"], flags].concat());
    chat.sees(" · mock");
    chat
}

impl Terminal {
    /// Waits for a turn whose last words are these to end.
    #[track_caller]
    fn finishes_with(&self, words: &str) -> &Self {
        self.printed(words).loses("esc cancels")
    }

    /// The history, without the first line, which names a scratch folder.
    fn transcript(&self) -> String {
        self.history().split_once('\n').unwrap().1.trim_start().to_owned()
    }
}

/// All that the user has said, as the model last got it.
fn said(rig: &Rig) -> String {
    rig.mock.last().said.user.join("\n")
}

#[track_caller]
fn assert_once(text: &str, part: &str) {
    assert_eq!(text.matches(part).count(), 1, "{part:?} in:\n{text}");
}
