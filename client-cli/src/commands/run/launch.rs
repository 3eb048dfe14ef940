//! One start of the command: passing its output and the user's keys along, until something happens.

use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep_until};

use super::keyboard::Keyboard;
use super::process::Process;
use super::watcher::{Problem, Watcher};

const CTRL_C: u8 = 3;
const CTRL_F: u8 = 6;
/// So many Ctrl+C in a row end a command that ignores them.
const INSISTENT: usize = 3;
const MAX_HELD_BYTES: usize = 1 << 20;

/// Where the command's output goes.
#[derive(Clone, Copy)]
pub enum Logs {
    Stdout,
    Stderr,
    Hidden,
}

pub enum Happening {
    Error(Problem),
    /// The user pressed the key for that.
    FixWanted,
    Exit(i32),
}

pub struct Launch {
    process: Process,
    pub watcher: Watcher,
    logs: Logs,
    /// Output that came while Lens had the screen.
    held: Vec<u8>,
    typed: Vec<u8>,
    /// How many of the last keys were Ctrl+C.
    pub interrupts: usize,
    /// Nothing is left to read its output, or a signal has come.
    pub is_abandoned: bool,
    pub exit_code: Option<i32>,
    is_mid_line: bool,
}

impl Launch {
    pub fn start(program: &Path, command: &str, cwd: &Path, logs: Logs) -> Result<Self> {
        Ok(Self {
            process: Process::start(program, command, cwd, logs.is_terminal())?,
            watcher: Watcher::default(),
            logs,
            held: Vec::new(),
            typed: Vec::new(),
            interrupts: 0,
            is_abandoned: false,
            exit_code: None,
            is_mid_line: false,
        })
    }

    /// `offers_fix`: Ctrl+F is Lens's key, not the command's.
    pub async fn next(&mut self, keyboard: Option<&Keyboard>, offers_fix: bool) -> Result<Happening> {
        let (mut resized, mut keyboard, mut buffer) =
            (signal(SignalKind::window_change())?, keyboard, vec![0; 1 << 16]);
        self.process.resize();
        let held = std::mem::take(&mut self.held);
        self.show(&held);
        loop {
            let due = self.watcher.due();
            tokio::select! {
                output = self.process.read(&mut buffer) => {
                    let Some(output) = output else { break };
                    self.watcher.feed(output);
                    self.show(output);
                }
                keys = async { keyboard?.read().await }, if keyboard.is_some() => match keys {
                    Some(keys) if offers_fix && keys == [CTRL_F] => return Ok(Happening::FixWanted),
                    Some(keys) => self.take_keys(&keys),
                    None => keyboard = None,
                },
                count = self.process.write(&self.typed), if !self.typed.is_empty() => drop(self.typed.drain(..count)),
                _ = resized.recv() => self.process.resize(),
                () = async { sleep_until(due.unwrap_or_else(Instant::now)).await }, if due.is_some() => {
                    // What a command prints as it is interrupted is no error.
                    if let Some(problem) = self.watcher.take().filter(|_| self.interrupts == 0 && !self.is_abandoned) {
                        return Ok(Happening::Error(problem));
                    }
                }
            }
        }
        Ok(Happening::Exit(*self.exit_code.insert(self.process.exit_code().await)))
    }

    fn take_keys(&mut self, keys: &[u8]) {
        self.interrupts = keys.iter().fold(self.interrupts, |count, key| if *key == CTRL_C { count + 1 } else { 0 });
        if self.interrupts >= INSISTENT {
            self.process.terminate();
        }
        self.typed.extend(keys);
    }

    /// Keeps the command going, and its output off the screen, while `work` runs.
    pub async fn aside<T>(&mut self, work: impl Future<Output = T>) -> T {
        let hold = async {
            let mut buffer = vec![0; 1 << 16];
            while let Some(output) = self.process.read(&mut buffer).await {
                self.watcher.feed(output);
                self.held.extend(output);
                if self.held.len() > 2 * MAX_HELD_BYTES {
                    self.held.splice(..MAX_HELD_BYTES, *b"\n[lens: some output is left out]\n");
                }
            }
            std::future::pending().await
        };
        tokio::select! {
            result = work => result,
            never = hold => never,
        }
    }

    /// Ends it, with all that it started, and returns its exit code.
    pub async fn stop(&mut self) -> Result<i32> {
        if let Some(code) = self.exit_code {
            return Ok(code);
        }
        self.is_abandoned = true;
        self.process.terminate();
        self.next(None, false).await?;
        if self.logs.is_terminal() {
            // It had no chance to put back the colours and the cursor.
            self.logs.write(b"\x1b[m\x1b[?25h").ok();
        }
        Ok(self.exit_code.unwrap_or(1))
    }

    fn show(&mut self, output: &[u8]) {
        self.is_mid_line = output.last().map_or(self.is_mid_line, |last| *last != b'\n');
        if self.logs.write(output).is_err() && !std::mem::replace(&mut self.is_abandoned, true) {
            self.process.terminate();
        }
    }

    /// So that what Lens says starts on a line of its own.
    pub fn end_line(&mut self) {
        if self.is_mid_line && self.logs.is_terminal() {
            self.show(b"\r\n");
        }
    }
}

impl Logs {
    fn is_terminal(self) -> bool {
        match self {
            Self::Stdout => std::io::stdout().is_terminal(),
            Self::Stderr => std::io::stderr().is_terminal(),
            Self::Hidden => false,
        }
    }

    fn write(self, bytes: &[u8]) -> std::io::Result<()> {
        match self {
            Self::Stdout => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
            Self::Stderr => std::io::stderr().write_all(bytes),
            Self::Hidden => Ok(()),
        }
    }
}
