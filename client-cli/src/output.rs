//! Stdout, stderr and the exit code.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::text::printable;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    NeedsPermission = 2,
    /// Checks failed or found problems.
    Problems = 3,
    Limit = 4,
    Cancelled = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// How a command reports: with `json`, as exactly one line, whatever happens.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn done(self, value: &impl Serialize, text: &str) -> Result<Exit> {
        match text {
            _ if self.json => print_json(value)?,
            "" => {}
            text => print(&format!("{}\n", printable(text.trim_end_matches('\n'))))?,
        }
        Ok(Exit::Done)
    }

    pub fn fail(self, message: &str, exit: Exit) -> Exit {
        if self.json {
            print_json(&serde_json::json!({ "error": message })).ok();
        } else {
            tell(&format!("lens: {message}"));
        }
        exit
    }
}

/// Writes to stdout as it is. Unlike `print!`, it does not panic on a closed pipe.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).context("Cannot write to stdout")
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string(value)? + "\n"))
}

/// Writes a model's or a file's text: exactly, unless a terminal would act on it.
pub fn print_content(text: &str) -> Result<()> {
    if std::io::stdout().is_terminal() { print(&printable(text)) } else { print(text) }
}

/// A line of progress, on stderr.
pub fn tell(line: &str) {
    std::io::stderr().write_all(format!("{}\n", printable(line)).as_bytes()).ok();
}
