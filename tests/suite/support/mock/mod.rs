//! The scripted model: a real HTTP server that refuses what the real APIs refuse. A request that it had to
//! refuse, or had no reply for, fails the test.

mod chat;
pub mod http;
mod script;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufWriter, Write};
use std::net::TcpStream;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use self::http::{Received, Server};
pub use self::script::{Ending, Gate, Piece, Reply};
use super::{PATIENCE, Value, json};

/// One request for a reply.
#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub at: Instant,
    pub said: Conversation,
}

/// What a request says, in no wire's terms.
#[derive(Clone, Default)]
pub struct Conversation {
    pub system: String,
    pub tools: Vec<String>,
    /// The text of each user message, assistant message and tool result.
    pub user: Vec<String>,
    pub assistant: Vec<String>,
    pub results: Vec<String>,
}

impl Request {
    pub fn raw(&self) -> String {
        self.body.to_string()
    }
}

type Responder = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    script: VecDeque<Reply>,
    responder: Option<Responder>,
    /// Fixed answers by path, such as listings.
    pages: BTreeMap<String, String>,
    requests: Vec<Request>,
    faults: Vec<String>,
}

pub struct Mock {
    server: Server,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl Mock {
    pub fn start() -> Self {
        let shared = Arc::<(Mutex<State>, Condvar)>::default();
        let theirs = shared.clone();
        Self { server: Server::start(move |received, stream| answer(&theirs, received, stream)), shared }
    }

    pub fn url(&self, path: &str) -> String {
        self.server.url(path)
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    /// Adds replies to be given in turn.
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.state().script.extend(replies);
    }

    /// Gives the replies once the script has run out.
    pub fn respond_with(&self, responder: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.state().responder = Some(Arc::new(responder));
    }

    /// Answers any request for this path with this body.
    pub fn serve(&self, path: &str, body: impl ToString) {
        self.state().pages.insert(path.to_owned(), body.to_string());
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.state().requests.last().cloned().expect("the model was asked nothing")
    }

    /// Waits until the model has had this many requests in all.
    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        let waited = self.shared.1.wait_timeout_while(self.state(), PATIENCE, |state| state.requests.len() < count);
        let timed_out = waited.unwrap().1.timed_out();
        assert!(!timed_out, "request {count} never came");
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let faults = std::mem::take(&mut self.state().faults);
        assert!(faults.is_empty() || std::thread::panicking(), "the model refused a request: {faults:#?}");
    }
}

fn answer((state, changed): &(Mutex<State>, Condvar), received: Received, stream: &mut TcpStream) -> io::Result<()> {
    let Received { method, path, headers, body } = received;
    if method != "POST" || !path.ends_with("/chat/completions") {
        let page = state.lock().unwrap().pages.get(&path).cloned();
        return http::respond(stream, if page.is_some() { 200 } else { 404 }, &[], page.unwrap_or_default().as_bytes());
    }
    let (input_tokens, body) = (body.len() / 4, serde_json::from_slice(&body).unwrap_or_default());
    let checked = chat::check(&body);
    let request = Request { path, headers, body, at: Instant::now(), said: checked.clone().unwrap_or_default() };
    let (number, scripted, responder) = {
        let mut state = state.lock().unwrap();
        state.requests.push(request.clone());
        (state.requests.len(), state.script.pop_front(), state.responder.clone())
    };
    changed.notify_all();
    let reply = checked.and_then(|_| {
        scripted.or_else(|| responder.map(|respond| respond(&request))).ok_or("the script has run out".to_owned())
    });
    let reply = reply.unwrap_or_else(|fault| {
        state.lock().unwrap().faults.push(fault.clone());
        Reply::error(400, &fault)
    });
    if let Some((status, error)) = &reply.error {
        return http::respond(stream, *status, &reply.headers, error.to_string().as_bytes());
    }

    let mut out = BufWriter::with_capacity(256 << 10, stream);
    out.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")?;
    let mut writer = chat::Writer::new(number);
    for piece in &reply.pieces {
        if let Piece::Pause(gate) = piece {
            out.flush()?;
            gate.wait();
        }
        writer.piece(piece).iter().try_for_each(|frame| out.write_all(&http::chunk(frame.as_bytes())))?;
    }
    match reply.ending {
        Ending::Dropped => return out.flush().and(Err(io::ErrorKind::ConnectionAborted.into())),
        Ending::Unfinished => {}
        ending => writer
            .end(ending, input_tokens)
            .iter()
            .try_for_each(|frame| out.write_all(&http::chunk(frame.as_bytes())))?,
    }
    out.write_all(&http::chunk(b""))?;
    out.flush()
}

/// Fails with the message unless the condition holds.
fn require(condition: bool, message: &str) -> Result<(), String> {
    if condition { Ok(()) } else { Err(message.to_owned()) }
}

fn event(data: Value) -> String {
    format!("data: {}\n\n", json!(data))
}
