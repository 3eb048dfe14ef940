//! What a test has the model say, in no wire's terms.

use std::sync::{Arc, Condvar, Mutex};

use crate::support::{PATIENCE, Value, json};

/// Holds a reply back until the test opens it.
#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    pub(super) fn wait(&self) {
        drop(self.0.1.wait_timeout_while(self.0.0.lock().unwrap(), PATIENCE, |open| !*open));
    }
}

#[derive(Clone)]
pub enum Piece {
    /// One delta.
    Text(String),
    /// The same delta this many times, at almost no cost to the mock.
    Deltas(String, usize),
    Reasoning(String),
    /// The arguments are JSON text, or what a model sent in its place.
    Call {
        tool: String,
        arguments: String,
    },
    /// The data of one event, just as it is.
    Event(Value),
    /// All before this is sent, and the rest once the gate is open.
    Pause(Gate),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ending {
    #[default]
    Normal,
    /// The limit on output tokens.
    Length,
    /// The connection drops before the last event.
    Dropped,
    /// The body ends properly, but before the last event.
    Unfinished,
    Refusal,
    /// The server reports in mid-stream that it is overloaded.
    Overloaded,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub pieces: Vec<Piece>,
    pub ending: Ending,
    /// An HTTP error instead.
    pub error: Option<(u16, Value)>,
    pub headers: Vec<(String, String)>,
    /// What it reports, instead of a quarter of the request's bytes, none cached, and 10 of output.
    pub tokens: Option<Tokens>,
    /// The seed of random faults in the stream's events.
    pub mangled: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Tokens {
    /// With `cached`.
    pub input: usize,
    pub cached: usize,
    pub output: usize,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self::default().then_text(text)
    }

    pub fn deltas(text: &str, count: usize) -> Self {
        Self::default().then(Piece::Deltas(text.to_owned(), count))
    }

    pub fn reasoning(text: &str) -> Self {
        Self::default().then(Piece::Reasoning(text.to_owned()))
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::default().then_call(tool, arguments)
    }

    pub fn bash(command: &str) -> Self {
        Self::call("bash", json!({ "command": command }))
    }

    pub fn read(path: &str) -> Self {
        Self::call("read", json!({ "path": path }))
    }

    pub fn write(path: &str, content: &str) -> Self {
        Self::call("write", json!({ "path": path, "content": content }))
    }

    pub fn edit(path: &str, old: &str, new: &str) -> Self {
        Self::call("edit", json!({ "path": path, "oldString": old, "newString": new }))
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self { error: Some((status, json!({ "error": { "message": message } }))), ..Self::default() }
    }

    pub fn then(mut self, piece: Piece) -> Self {
        self.pieces.push(piece);
        self
    }

    pub fn then_text(self, text: &str) -> Self {
        self.then(Piece::Text(text.to_owned()))
    }

    pub fn then_call(self, tool: &str, arguments: Value) -> Self {
        self.then(Piece::Call { tool: tool.to_owned(), arguments: arguments.to_string() })
    }

    pub fn then_pause(self, gate: &Gate) -> Self {
        self.then(Piece::Pause(gate.clone()))
    }

    /// The calls of both, in one reply.
    pub fn and(mut self, other: Self) -> Self {
        self.pieces.extend(other.pieces);
        self
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    pub fn using(self, input: usize, cached: usize, output: usize) -> Self {
        Self { tokens: Some(Tokens { input, cached, output }), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}
