//! Reading a command's output for errors, and noticing each once.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use serde::Serialize;
use tokio::time::Instant;

use super::errors;

/// An error is over after this much quiet, or in a log that is never quiet, after `LONGEST`.
const QUIET: Duration = Duration::from_millis(300);
const LONGEST: Duration = Duration::from_secs(2);
const MAX_LINE_BYTES: usize = 2000;
/// Of one error, this many of its first lines are kept, and this many of its last.
const KEPT_LINES: usize = 100;
const LEADING_LINES: usize = 15;
const MAX_REMEMBERED: usize = 10_000;

#[derive(Clone, Serialize)]
pub struct Problem {
    pub summary: String,
    pub output: String,
}

/// The output from an error's first line on.
struct Burst {
    began: Instant,
    first_lines: Vec<String>,
    /// How many lines came after those.
    later: usize,
    /// The first line that names an error which is new.
    summary: Option<String>,
    names_an_error: bool,
}

#[derive(Default)]
pub struct Watcher {
    unfinished: Vec<u8>,
    recent: VecDeque<String>,
    burst: Option<Burst>,
    last_output: Option<Instant>,
    noticed: HashSet<String>,
}

impl Watcher {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.last_output = Some(Instant::now());
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let room = MAX_LINE_BYTES.saturating_sub(self.unfinished.len());
            self.unfinished.extend(&piece[..piece.len().min(room)]);
            if matches!(piece.last(), Some(b'\n' | b'\r')) {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        let raw = String::from_utf8_lossy(self.unfinished.trim_ascii_end());
        let line = if raw.contains('\x1b') { anstream::adapter::strip_str(&raw).to_string() } else { raw.into_owned() };
        self.unfinished.clear();
        if line.is_empty() {
            return;
        }
        let is_error = errors::is_error(&line);
        if self.burst.is_none() && (is_error || errors::is_traceback(&line)) {
            let first_lines = self.last_lines(LEADING_LINES).cloned().collect();
            self.burst =
                Some(Burst { began: Instant::now(), first_lines, later: 0, summary: None, names_an_error: false });
        }
        if let Some(burst) = &mut self.burst {
            // Without its digits, since times, ports and ids differ from one occurrence to the next.
            let is_new = is_error
                && self.noticed.len() < MAX_REMEMBERED
                && self.noticed.insert(line.replace(|c: char| c.is_ascii_digit(), ""));
            burst.names_an_error |= is_error;
            burst.summary = burst.summary.take().or_else(|| is_new.then(|| line.trim().to_owned()));
            if burst.first_lines.len() < KEPT_LINES { burst.first_lines.push(line.clone()) } else { burst.later += 1 }
        }
        if self.recent.len() == KEPT_LINES {
            self.recent.pop_front();
        }
        self.recent.push_back(line);
    }

    fn last_lines(&self, count: usize) -> impl Iterator<Item = &String> {
        self.recent.iter().skip(self.recent.len().saturating_sub(count))
    }

    /// When the error that is being printed counts as over.
    pub fn due(&self) -> Option<Instant> {
        Some((self.burst.as_ref()?.began + LONGEST).min(self.last_output? + QUIET))
    }

    /// Ends that error, and returns it unless it has been noticed before.
    pub fn take(&mut self) -> Option<Problem> {
        let Burst { first_lines: mut lines, later, summary, names_an_error, .. } = self.burst.take()?;
        lines.extend((later > KEPT_LINES).then(|| format!("[{} lines are left out]", later - KEPT_LINES)));
        lines.extend(self.last_lines(later).cloned());
        // A traceback ends with the name of its exception, whatever that is.
        let last = lines.last().filter(|last| !names_an_error && self.noticed.insert((*last).clone()));
        Some(Problem { summary: summary.or(last.cloned())?, output: lines.join("\n") })
    }

    /// At the end of the output: any error that is new, and the last lines.
    pub fn finish(&mut self) -> (Option<Problem>, String) {
        self.end_line();
        (self.take(), self.recent.make_contiguous().join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_the_same_however_its_bytes_are_split() {
        let output =
            "ready\r\n\x1b[31mTypeError\x1b[0m: café is not a function\r\n    at main (a.js:1:1)\r\n".as_bytes();
        for size in 1..output.len() {
            let mut watcher = Watcher::default();
            output.chunks(size).for_each(|chunk| watcher.feed(chunk));
            let problem = watcher.take().unwrap();
            assert_eq!(problem.summary, "TypeError: café is not a function");
            assert_eq!(problem.output, "ready\nTypeError: café is not a function\n    at main (a.js:1:1)");
            watcher.feed(output);
            assert!(watcher.take().is_none());
        }
    }

    #[test]
    fn a_flood_keeps_its_first_error_and_its_end() {
        let mut watcher = Watcher::default();
        watcher.feed(format!("error: first\n{}{}\nthe end", "noise\n".repeat(5000), "x".repeat(1 << 20)).as_bytes());
        let output = watcher.finish().0.unwrap().output;
        assert!(output.starts_with("error: first\n") && output.ends_with("\nthe end") && output.len() < 5000);
    }
}
