//! The scripted model: a real HTTP server that refuses what the real APIs refuse. A request that it had to
//! refuse, or had no reply for, fails the test.

mod anthropic;
mod chat;
mod gemini;
pub mod http;
mod ollama;
mod responses;
mod script;
mod wire;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufWriter, Write};
use std::net::TcpStream;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use self::http::{Received, Server};
pub use self::script::{Ending, Gate, Piece, Reply, Tokens};
use self::wire::{Occasion, WIRES, Writer};
use super::{PATIENCE, Rig, Value, json};

/// The wires that the mock speaks, by their `api` in the config.
pub const APIS: [&str; 5] = ["chat", "anthropic", "responses", "gemini", "ollama"];

/// One request for a reply.
#[derive(Clone)]
pub struct Request {
    pub api: &'static str,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// The length of the body.
    pub bytes: usize,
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
    /// The reasoning that was sent back.
    pub reasoning: Vec<String>,
    /// Each as base64.
    pub images: Vec<String>,
    /// Stands for the model and all that it was sent. Signatures are bound to it.
    pub binding: u64,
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
    requests: Vec<Arc<Request>>,
    count: usize,
    forgets: bool,
    is_lenient: bool,
    split_seed: Option<u64>,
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

    /// The config of a provider that reaches the mock over one of `APIS`.
    pub fn provider(&self, api: &str) -> Value {
        let base = self.url(if matches!(api, "gemini" | "ollama") { "" } else { "/v1" });
        json!({ "api": api, "baseURL": base, "apiKey": Rig::KEY, "model": "mock", "contextWindow": 200_000 })
    }

    /// From now on, streams are cut at arbitrary bytes.
    pub fn split_streams(&self, seed: u64) {
        self.state().split_seed = Some(seed);
    }

    /// For a session too long to hold in memory.
    pub fn keep_only_last_request(&self) {
        self.state().forgets = true;
    }

    /// For other agents, which use parts of the APIs that the checks do not know.
    #[allow(dead_code, reason = "only the benchmark runs other agents")]
    pub fn accept_any_request(&self) {
        self.state().is_lenient = true;
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.iter().map(|request| Request::clone(request)).collect()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.state().requests.last().map(|request| Request::clone(request)).expect("the model was asked nothing")
    }

    /// Waits until the model has had this many requests in all.
    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        let waited = self.shared.1.wait_timeout_while(self.state(), PATIENCE, |state| state.count < count);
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
    let Some(wire) = WIRES.into_iter().find(|wire| method == "POST" && path.ends_with(wire.path)) else {
        let page = state.lock().unwrap().pages.get(&path).cloned();
        return http::respond(stream, if page.is_some() { 200 } else { 404 }, &[], page.unwrap_or_default().as_bytes());
    };
    let (at, bytes, body) = (Instant::now(), body.len(), serde_json::from_slice(&body).unwrap_or_default());
    let mut request = Request { api: wire.api, path, headers, body, bytes, at, said: Conversation::default() };
    let is_lenient = state.lock().unwrap().is_lenient;
    let checked = if is_lenient { Ok(()) } else { (wire.check)(&request).map(|said| request.said = said) };
    let request = Arc::new(request);
    let (number, scripted, responder, seed) = {
        let mut state = state.lock().unwrap();
        if state.forgets {
            state.requests.clear();
        }
        state.requests.push(request.clone());
        state.count += 1;
        (state.count, state.script.pop_front(), state.responder.clone(), state.split_seed)
    };
    changed.notify_all();
    let reply = checked.and_then(|()| {
        scripted.or_else(|| responder.map(|respond| respond(&request))).ok_or("the script has run out".to_owned())
    });
    let reply = reply.unwrap_or_else(|fault| {
        state.lock().unwrap().faults.push(format!("{}: {fault}", wire.api));
        Reply::error(400, &fault)
    });
    if let Some((status, error)) = &reply.error {
        return http::respond(stream, *status, &reply.headers, error.to_string().as_bytes());
    }
    let tokens = reply.tokens.unwrap_or(Tokens { input: bytes / 4, cached: 0, output: 10 });
    let writer = (wire.writer)(Occasion { number, binding: request.said.binding, tokens });
    stream_reply(&reply, writer, seed.map(|seed| fastrand::Rng::with_seed(seed + number as u64)), stream)
}

fn stream_reply(
    reply: &Reply,
    mut writer: Box<dyn Writer>,
    mut splitter: Option<fastrand::Rng>,
    stream: &mut TcpStream,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(256 << 10, stream);
    write!(out, "HTTP/1.1 200 OK\r\nContent-Type: {}\r\nTransfer-Encoding: chunked\r\n\r\n", writer.content_type())?;
    // A client is handed each HTTP chunk by itself.
    let mut mangler = reply.mangled.map(fastrand::Rng::with_seed);
    let mut chunks = |mut frames: Vec<String>| -> Vec<u8> {
        if let Some(random) = &mut mangler {
            for frame in &mut frames {
                *frame = if random.usize(..5) == 0 { super::mangle(frame, random) } else { std::mem::take(frame) };
            }
        }
        let Some(splitter) = &mut splitter else {
            return frames.iter().map(|frame| http::chunk(frame.as_bytes())).collect::<Vec<_>>().concat();
        };
        let (text, mut all) = (frames.concat(), Vec::new());
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            let longest = if splitter.bool() { 2 } else { 40 };
            all.extend(http::chunk(rest.split_off(..splitter.usize(1..=rest.len().min(longest))).unwrap()));
        }
        all
    };
    for piece in &reply.pieces {
        let frames = match piece {
            Piece::Text(text) => writer.text(text),
            Piece::Reasoning(text) => writer.reasoning(text),
            Piece::Call { tool, arguments } => writer.call(tool, arguments),
            Piece::Event(data) => vec![wire::event(data.clone())],
            Piece::Deltas(text, count) => {
                out.write_all(&chunks(writer.text(text)))?;
                out.write_all(&chunks(writer.text(text)).repeat(count - 1))?;
                writer.count_text(&text.repeat(count.saturating_sub(2)));
                continue;
            }
            Piece::Pause(gate) => {
                out.flush()?;
                gate.wait();
                continue;
            }
        };
        out.write_all(&chunks(frames))?;
    }
    match reply.ending {
        Ending::Dropped => return out.flush().and(Err(io::ErrorKind::ConnectionAborted.into())),
        Ending::Unfinished => {}
        Ending::Overloaded => out.write_all(&chunks(vec![writer.overloaded()]))?,
        ending => out.write_all(&chunks(writer.end(ending)))?,
    }
    out.write_all(&http::chunk(b""))?;
    out.flush()
}
