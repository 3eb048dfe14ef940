//! Output of any size in fixed memory: its start, its end, and the whole in a file.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use lens_protocol::create_private_dir;

use super::Context;
use crate::workspace::secrets::Known;

const MAX_FILE_BYTES: u64 = 64 << 20;

pub struct Capture {
    limit: usize,
    masks: Arc<Known>,
    /// Bytes that may yet turn out to be part of a secret or of a character.
    undecided: Vec<u8>,
    /// The bytes last let through.
    fresh: Vec<u8>,
    /// What has come since the last [`Self::take`]: its start, how much fell out, and its end.
    head: Vec<u8>,
    dropped: u64,
    tail: Vec<u8>,
    path: PathBuf,
    /// Opened only once something is about to fall out.
    file: Option<File>,
    saved: u64,
}

impl Capture {
    /// `name` is unique in the session.
    pub fn new(context: &Context, name: &str) -> Self {
        Self {
            limit: context.output_limit,
            masks: context.masks(),
            undecided: Vec::new(),
            fresh: Vec::new(),
            head: Vec::new(),
            dropped: 0,
            tail: Vec::new(),
            path: context.journal.folder().join(format!("{name}.log")),
            file: None,
            saved: 0,
        }
    }

    /// All of `bytes` as a result: cut, if it must be.
    pub fn bound(context: &Context, name: &str, bytes: &[u8]) -> String {
        let mut capture = Self::new(context, name);
        capture.push(bytes);
        capture.finish()
    }

    /// Takes in more, and returns what of it can be shown already: masked, in whole characters.
    pub fn push(&mut self, bytes: &[u8]) -> &[u8] {
        self.undecided.extend_from_slice(bytes);
        let last_char = self.undecided.iter().rev().take(3).position(|byte| byte.leading_ones() != 1);
        let unfinished =
            last_char.filter(|back| self.undecided[self.undecided.len() - 1 - back].leading_ones() as usize > back + 1);
        self.decide(self.undecided.len() - unfinished.map_or(0, |back| back + 1), false);
        &self.fresh
    }

    fn decide(&mut self, length: usize, ended: bool) {
        self.fresh.clear();
        let taken = self.masks.mask_stream(&self.undecided[..length], ended, &mut self.fresh);
        self.undecided.drain(..taken);
        // The end matters most: that is where a failure shows.
        let (head_limit, tail_limit) = (self.limit / 4, self.limit - self.limit / 4);
        let (to_head, to_tail) = self.fresh.split_at(self.fresh.len().min(head_limit - self.head.len()));
        self.head.extend_from_slice(to_head);
        self.tail.extend_from_slice(to_tail);
        let excess = self.tail.len().saturating_sub(tail_limit);
        let mut unsaved = [&self.fresh[..], &[]];
        if excess > 0 && self.dropped == 0 && self.file.is_none() {
            self.file = self.path.parent().map(create_private_dir).and_then(|_| File::create(&self.path).ok());
            unsaved = [&self.head, &self.tail];
        }
        if let Some(file) = self.file.as_mut().filter(|_| self.saved < MAX_FILE_BYTES) {
            self.saved += unsaved.iter().map(|bytes| bytes.len() as u64).sum::<u64>();
            if unsaved.iter().try_for_each(|bytes| file.write_all(bytes)).is_err() {
                self.file = None;
            }
        }
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// What has come since the last call.
    pub fn take(&mut self) -> String {
        let (mut head, tail) = (std::mem::take(&mut self.head), std::mem::take(&mut self.tail));
        let dropped = std::mem::take(&mut self.dropped);
        if dropped == 0 {
            head.extend(tail);
            return String::from_utf8_lossy(&head).into_owned();
        }
        let rest = match &self.file {
            None => "They could not be saved.".to_owned(),
            Some(_) if self.saved < MAX_FILE_BYTES => format!("The whole output is in {}", self.path.display()),
            Some(_) => format!("The first {} MB are in {}", MAX_FILE_BYTES >> 20, self.path.display()),
        };
        let (head, tail) = (String::from_utf8_lossy(&head), String::from_utf8_lossy(&tail));
        let split = char::REPLACEMENT_CHARACTER;
        format!(
            "{}\n[{dropped} bytes left out. {rest}]\n{}",
            head.trim_end_matches(split),
            tail.trim_start_matches(split)
        )
    }

    /// As [`Self::take`], when no more is to come.
    pub fn finish(&mut self) -> String {
        self.decide(self.undecided.len(), true);
        self.take()
    }
}
