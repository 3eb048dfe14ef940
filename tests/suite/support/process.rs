use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use rustix::process::{Pid, Signal};

use super::{PATIENCE, Value, list, text, wait_until};

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\nstdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exited(0)
    }

    /// Stdout, which has to be exactly one line of JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.stdout.lines().count(), 1, "{self:?}");
        self.json_lines().remove(0)
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    #[track_caller]
    pub fn error(&self) -> String {
        text(&self.json()["error"]).to_owned()
    }

    /// What each tool call of a `--dev` prompt gave.
    #[track_caller]
    pub fn results(&self) -> Vec<String> {
        list(&self.json()["tools"]).iter().map(|call| text(&call["result"]).to_owned()).collect()
    }
}

/// A command that is running. Dropping it kills it.
pub struct Spawned {
    pub child: Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
    seen: Ran,
}

fn lines_of(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let (mut reader, mut line) = (BufReader::new(pipe), Vec::new());
        while reader.read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
            sender.send(String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned()).ok();
        }
    });
    receiver
}

impl Spawned {
    pub fn new(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, stderr) = (lines_of(child.stdout.take().unwrap()), lines_of(child.stderr.take().unwrap()));
        Self { child, stdout, stderr, seen: Ran { code: -1, stdout: String::new(), stderr: String::new() } }
    }

    /// Waits for a line of stdout that has this in it, and returns the line.
    #[track_caller]
    pub fn expect_out(&mut self, part: &str) -> String {
        expect(&self.stdout, &mut self.seen.stdout, part)
    }

    #[track_caller]
    pub fn expect_err(&mut self, part: &str) -> String {
        expect(&self.stderr, &mut self.seen.stderr, part)
    }

    pub fn signal(&self, which: Signal) {
        signal(self.child.id(), which);
    }

    /// Waits for the exit, and for the end of both pipes: a daemon that kept one open would hang a script.
    #[track_caller]
    pub fn wait(mut self) -> Ran {
        for (lines, seen) in [(&self.stdout, &mut self.seen.stdout), (&self.stderr, &mut self.seen.stderr)] {
            loop {
                match lines.recv_timeout(PATIENCE) {
                    Ok(line) => *seen += &line,
                    Err(std::sync::mpsc::RecvTimeoutError::Timeout) => panic!("the command hangs after: {seen}"),
                    Err(_) => break,
                }
            }
        }
        wait_until("the command exits", || self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code().unwrap_or(-1);
        Ran { code, stdout: std::mem::take(&mut self.seen.stdout), stderr: std::mem::take(&mut self.seen.stderr) }
    }
}

#[track_caller]
fn expect(lines: &Receiver<String>, seen: &mut String, part: &str) -> String {
    loop {
        let Ok(line) = lines.recv_timeout(PATIENCE) else { panic!("{part:?} never came after:\n{seen}") };
        *seen += &line;
        if line.contains(part) {
            return line;
        }
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub fn signal(pid: u32, which: Signal) {
    rustix::process::kill_process(Pid::from_raw(pid as i32).unwrap(), which).ok();
}

/// A zombie counts as dead: whether it is collected is up to whoever adopted it.
pub fn is_alive(pid: u32) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}
