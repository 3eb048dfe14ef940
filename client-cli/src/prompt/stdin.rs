//! Piped input. A caller that leaves stdin open by accident must not be left hanging.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::fs::FileType;
use tokio::io::AsyncReadExt;

use super::options::MAX_INPUT_BYTES;
use crate::output::tell;

const SILENCE_LIMIT_SECS: u32 = 5;

/// A socket or a terminal is what a program gets when its caller gave it nothing.
pub fn has_input() -> bool {
    let kind = rustix::fs::fstat(std::io::stdin()).map(|stat| FileType::from_raw_mode(stat.st_mode));
    matches!(kind, Ok(FileType::RegularFile | FileType::Fifo))
}

/// All of stdin. Unless it was `asked_for`, a long silence is an error where nobody is watching.
pub async fn read(asked_for: bool) -> Result<Vec<u8>> {
    let (mut stdin, mut bytes) = (tokio::io::stdin(), Vec::new());
    let (mut silent_secs, mut has_said_so) = (0, asked_for);
    loop {
        bytes.reserve(64 << 10);
        match tokio::time::timeout(Duration::from_secs(1), stdin.read_buf(&mut bytes)).await {
            Ok(read) => match read.context("Cannot read stdin")? {
                0 => return Ok(bytes),
                _ => silent_secs = 0,
            },
            Err(_) => silent_secs += 1,
        }
        ensure!(bytes.len() <= MAX_INPUT_BYTES, "Stdin is over 8 MB. Put it in a file, and name that in the prompt.");
        if silent_secs > 0 && !std::mem::replace(&mut has_said_so, true) {
            tell("Waiting for stdin to end. --no-stdin leaves it out.");
        }
        ensure!(
            asked_for || silent_secs < SILENCE_LIMIT_SECS || std::io::stderr().is_terminal(),
            "Stdin is a pipe that has been silent for {SILENCE_LIMIT_SECS} s. Pass `--file -` to wait for it, or \
             `--no-stdin` to leave it out."
        );
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
