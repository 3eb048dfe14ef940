//! One request to a model, from sending it to the last frame of the reply.

use std::time::Duration;

use reqwest::{Method, RequestBuilder, Response};
use serde::Serialize;
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::draft::Draft;
use super::failure::Reported;
use super::{Completion, Endpoint, Failure, Listener, Model, Request, wire};
use crate::workspace::http;

const MAX_FRAME_BYTES: usize = 64 << 20;
const MAX_LISTING_BYTES: usize = 16 << 20;
/// After the last event, how long to wait for the end of the body, which frees the connection for reuse.
const END_OF_BODY_GRACE: Duration = Duration::from_millis(500);

/// A request that is ready to be sent, any number of times.
pub struct Prepared(RequestBuilder);

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// Server-sent events. Only their data counts: every wire repeats the event's name there.
    Events,
    /// One JSON value a line.
    Lines,
}

impl Endpoint {
    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.base_url));
        wire::of(self.api).authorize(request, self.key.as_deref()).headers(self.headers.clone())
    }

    pub(super) fn post(&self, path: &str, body: &impl Serialize) -> RequestBuilder {
        self.request(Method::POST, path).json(body)
    }

    pub(super) async fn send(&self, request: RequestBuilder, model: &str) -> Result<Response, Failure> {
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (Some(response.status().as_u16()), response.headers().clone());
        let (body, _) = http::read_body(response, 64 << 10).await.unwrap_or_default();
        Err(Failure::sort(self, model, Reported { status, headers: &headers, body: &String::from_utf8_lossy(&body) }))
    }

    /// Asks for a listing, or some other small answer.
    pub(super) async fn json(&self, request: RequestBuilder, model: &str) -> Result<Value, Failure> {
        let response = self.send(request.timeout(Duration::from_secs(5)), model).await?;
        let (body, _) = http::read_body(response, MAX_LISTING_BYTES).await.map_err(|error| self.unreachable(error))?;
        serde_json::from_slice(&body).map_err(|_| self.wrong_server())
    }

    pub(super) async fn get(&self, path: &str, model: &str) -> Result<Value, Failure> {
        self.json(self.request(Method::GET, path), model).await
    }

    fn unreachable(&self, error: reqwest::Error) -> Failure {
        let (provider, unsendable) = (&self.provider, error.is_builder());
        let host = error.url().map(|url| format!(" at {}", url.origin().ascii_serialization())).unwrap_or_default();
        let cause = http::root_cause(error);
        if unsendable {
            return Failure::Fatal(format!(
                "Cannot make a request to {provider} ({cause}). Check its key and `baseURL`."
            ));
        }
        Failure::transient(format!("{provider} cannot be reached{host} ({cause})"))
    }

    fn wrong_server(&self) -> Failure {
        Failure::Fatal(format!(
            "What answers for {} is not a model server. Check its `baseURL` and `api`.",
            self.provider
        ))
    }
}

impl Model {
    /// Serialises a request. After this, the history that it borrows from is free again.
    pub fn prepare(&self, request: &Request) -> Prepared {
        Prepared(wire::of(self.endpoint.api).request(self, request))
    }

    /// Sends a request once.
    pub async fn complete(&self, prepared: &Prepared, listener: Listener<'_>) -> Result<Completion, Failure> {
        let request = prepared.0.try_clone().ok_or_else(|| {
            let provider = &self.endpoint.provider;
            Failure::Fatal(format!("The key of {provider} has characters that a header cannot hold. Set it again."))
        })?;
        let stalled = || Failure::transient(format!("the model was silent for {} s", self.idle_limit.as_secs_f64()));
        let sent = timeout(self.idle_limit, self.endpoint.send(request, &self.name)).await;
        let mut response = sent.map_err(|_| stalled())??;
        let kind = response.headers().get(reqwest::header::CONTENT_TYPE);
        if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html")) {
            return Err(self.endpoint.wrong_server());
        }

        let wire = wire::of(self.endpoint.api);
        let (mut frames, mut parser, mut draft) = (Frames::new(wire.framing()), wire.parser(), Draft::new(listener));
        // One timer for the stream, moved only when it fires: a reply may come in 100,000 chunks.
        let mut heard = Instant::now();
        let mut timer = std::pin::pin!(tokio::time::sleep(self.idle_limit));
        let mut limit = self.idle_limit;
        loop {
            let chunk = tokio::select! {
                biased;
                chunk = response.chunk() => chunk,
                () = &mut timer => {
                    if heard.elapsed() < limit {
                        timer.as_mut().reset(heard + limit);
                        continue;
                    }
                    if draft.stop.is_none() {
                        return Err(stalled());
                    }
                    break;
                }
            };
            heard = Instant::now();
            let mut take = |frame: &[u8]| parser.frame(self, frame, &mut draft);
            match chunk {
                Ok(Some(chunk)) => frames.push(&chunk, &mut take)?,
                Ok(None) => break frames.end(&mut take)?,
                Err(_) if draft.stop.is_some() => break,
                Err(error) => {
                    return Err(Failure::transient(format!("the stream broke ({})", http::root_cause(error))));
                }
            }
            draft.check_size()?;
            if parser.is_finished(&draft) && limit > END_OF_BODY_GRACE {
                limit = END_OF_BODY_GRACE;
                timer.as_mut().reset(heard + limit);
            }
        }
        draft.finish(self)
    }
}

type Take<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Failure>;

/// Cuts a body into frames, wherever its chunks happen to end.
pub(super) struct Frames {
    framing: Framing,
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    /// The data of an event whose end has not come.
    data: Vec<u8>,
}

impl Frames {
    pub fn new(framing: Framing) -> Self {
        Self { framing, line: Vec::new(), data: Vec::new() }
    }

    pub fn push(&mut self, mut chunk: &[u8], take: Take) -> Result<(), Failure> {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            if self.line.is_empty() {
                self.whole_line(&chunk[..end], take)?;
            } else {
                let mut line = std::mem::take(&mut self.line);
                line.extend_from_slice(&chunk[..end]);
                self.whole_line(&line, take)?;
            }
            chunk = &chunk[end + 1..];
        }
        self.line.extend_from_slice(chunk);
        if self.line.len() + self.data.len() > MAX_FRAME_BYTES {
            return Err(Failure::Fatal(format!("The provider sent an event of over {} MB.", MAX_FRAME_BYTES >> 20)));
        }
        Ok(())
    }

    /// Some servers leave out the last newline. A frame that was cut instead fails to parse.
    pub fn end(&mut self, take: Take) -> Result<(), Failure> {
        self.push(b"\n\n", take)
    }

    fn whole_line(&mut self, line: &[u8], take: Take) -> Result<(), Failure> {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if self.framing == Framing::Lines {
            return if line.is_empty() { Ok(()) } else { take(line) };
        }
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data.trim_ascii_start());
            self.data.push(b'\n');
        } else if line.is_empty() && !self.data.is_empty() {
            let data = self.data.trim_ascii_end();
            let taken = if data.is_empty() { Ok(()) } else { take(data) };
            self.data.clear();
            return taken;
        }
        Ok(())
    }
}
