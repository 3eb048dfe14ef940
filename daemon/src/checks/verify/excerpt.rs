//! A stage's output within its limits. A test runner reports a failure where it happens and then prints
//! thousands of passes, so the lines that tell of one are kept, along with the start and the end.

use std::collections::VecDeque;

const SIGNS: &[&str] = &[
    "FAIL",
    "ERROR",
    "Error:",
    "error:",
    "error[",
    "error TS",
    "panicked",
    "panic:",
    "not ok",
    "Traceback",
    "Exception",
    "✗",
    "✖",
    "●",
];
const FIRST_LINES: usize = 10;
/// How many lines after a sign of failure are taken to explain it.
const LINES_AFTER_SIGN: usize = 15;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub lines: usize,
    pub bytes: usize,
}

#[derive(Default)]
pub struct Excerpt {
    limit: Size,
    /// The line that has not ended, and whether its middle has been dropped.
    open: Vec<u8>,
    is_open_cut: bool,
    /// What was kept of the lines that fell out of `recent`, each with how many were dropped before it.
    kept: Vec<(usize, String)>,
    kept_bytes: usize,
    recent: VecDeque<String>,
    recent_bytes: usize,
    fallen: usize,
    dropped: usize,
    keep_until: usize,
    is_cut: bool,
}

impl Excerpt {
    pub fn new(limit: Size) -> Self {
        Self { limit, keep_until: FIRST_LINES.min(limit.lines / 8), ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.open.extend_from_slice(piece);
            let quarter = (self.limit.bytes / 4).max(1);
            if self.open.len() > 2 * quarter {
                self.open.drain(quarter..self.open.len() - quarter);
                self.is_open_cut = true;
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_open_cut) {
            let middle = self.open.len() / 2;
            self.open.splice(middle..middle, " […] ".bytes());
            self.is_cut = true;
        }
        let line = plain(&String::from_utf8_lossy(&self.open));
        self.open.clear();
        self.recent_bytes += line.len() + 1;
        self.recent.push_back(line);
        while self.kept.len() + self.recent.len() > self.limit.lines
            || self.kept_bytes + self.recent_bytes > self.limit.bytes
        {
            let Some(oldest) = self.recent.pop_front() else { break };
            self.recent_bytes -= oldest.len() + 1;
            self.keep_or_drop(oldest);
        }
    }

    fn keep_or_drop(&mut self, line: String) {
        self.fallen += 1;
        let has_room = self.kept.len() < self.limit.lines / 2 && self.kept_bytes + line.len() < self.limit.bytes / 2;
        if has_room && is_sign(&line) {
            self.keep_until = self.fallen + LINES_AFTER_SIGN.min(self.limit.lines / 8);
        }
        if has_room && self.fallen <= self.keep_until {
            self.kept_bytes += line.len() + 1;
            self.kept.push((std::mem::take(&mut self.dropped), line));
        } else {
            self.dropped += 1;
            self.is_cut = true;
        }
    }

    /// The text, and whether any was left out.
    pub fn finish(mut self) -> (String, bool) {
        if !self.open.is_empty() {
            self.end_line();
        }
        let gap = |lines: usize| if lines == 0 { String::new() } else { format!("[{lines} lines left out]\n") };
        let mut text: String = self.kept.iter().map(|(dropped, line)| format!("{}{line}\n", gap(*dropped))).collect();
        text += &gap(self.dropped);
        text.extend(self.recent.iter().flat_map(|line| [line, "\n"]));
        (text, self.is_cut)
    }
}

pub fn is_sign(line: &str) -> bool {
    SIGNS.iter().any(|sign| line.contains(sign))
}

/// Without its ending and its colours, which some programs print even into a pipe.
fn plain(line: &str) -> String {
    let mut parts = line.trim_end_matches(['\n', '\r']).split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let after_code =
        parts.map(|part| part.split_once(|c: char| c.is_ascii_alphabetic()).map_or(part, |(_, rest)| rest));
    std::iter::once(first).chain(after_code).collect()
}
