//! A client of the socket that shares no code with Lens's own.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::{PATIENCE, Value, json};

pub struct Rpc {
    pub socket: BufReader<UnixStream>,
    last_id: u64,
    /// Those that arrived while a call was waiting for its answer.
    events: VecDeque<Value>,
}

impl Rpc {
    pub fn connect(path: &Path) -> Self {
        let socket = UnixStream::connect(path).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { socket: BufReader::new(socket), last_id: 0, events: VecDeque::new() }
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.socket.get_mut().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    #[track_caller]
    pub fn read(&mut self) -> Value {
        let mut line = String::new();
        self.socket.read_line(&mut line).expect("the daemon is silent");
        serde_json::from_str(&line).expect("the daemon has hung up")
    }

    /// The result, or the error object.
    #[track_caller]
    pub fn try_call(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.last_id += 1;
        self.send_line(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }).to_string());
        loop {
            let mut message = self.read();
            if message["id"] == self.last_id {
                return message.get("result").cloned().ok_or_else(|| message["error"].take());
            }
            self.events.extend(message.pointer_mut("/params/result").map(Value::take));
        }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.try_call(method, params).expect(method)
    }

    #[track_caller]
    pub fn attach(mut self, session: &str, after: u64) -> Self {
        self.call("session.attach", json!({ "session": session, "after": after }));
        self
    }

    #[track_caller]
    pub fn event(&mut self) -> Value {
        self.events.pop_front().unwrap_or_else(|| self.read()["params"]["result"].take())
    }

    /// Skips to the next event of this type.
    #[track_caller]
    pub fn until(&mut self, kind: &str) -> Value {
        loop {
            let event = self.event();
            if event["type"] == kind {
                return event;
            }
        }
    }
}
