//! JSON-RPC over jsonrpsee's methods. It has no transport for a Unix socket, so batches, notifications
//! and malformed requests are handled here.

use std::sync::atomic::{AtomicU64, Ordering};

use jsonrpsee::core::server::{
    BatchResponseBuilder, BoundedSubscriptions, ConnectionId, MethodCallback, MethodResponse, MethodSink, Methods,
    SubscriptionState, prepare_error,
};
use jsonrpsee::core::traits::IdProvider;
use jsonrpsee::types::{ErrorCode, ErrorObject, Id, Params, SubscriptionId, TwoPointZero};
use lens_protocol::{Code, MAX_REQUEST_BYTES};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::methods::Caller;

const MAX_RESPONSE_BYTES: usize = 256 << 20;
const MAX_BATCH: usize = 1000;
const MAX_SUBSCRIPTIONS: u32 = 1024;

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(rename = "jsonrpc")]
    _version: TwoPointZero,
    /// Absent in a notification. Null is an id.
    #[serde(borrow, default, deserialize_with = "present")]
    id: Option<Id<'a>>,
    method: String,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Id<'de>>, D::Error> {
    Id::deserialize(deserializer).map(Some)
}

/// Whether a line has to be dealt with before the next is: each of an editor's reports replaces its last.
pub fn is_ordered(line: &[u8]) -> bool {
    let is_report = |message: Message| message.method.starts_with("ide.") && !message.method.starts_with("ide.review.");
    memchr::memmem::find(line, b"\"ide.").is_some() && serde_json::from_slice(line).is_ok_and(is_report)
}

/// Small numbers, which a script can type.
#[derive(Debug, Default)]
struct Counter(AtomicU64);

impl IdProvider for Counter {
    fn next_id(&self) -> SubscriptionId<'static> {
        SubscriptionId::Num(self.0.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

pub struct Dispatcher {
    caller: Caller,
    methods: Methods,
    sink: MethodSink,
    subscriptions: BoundedSubscriptions,
    ids: Counter,
}

fn error(id: Id, code: i32, message: impl Into<String>) -> MethodResponse {
    MethodResponse::error(id, ErrorObject::owned(code, message, None::<()>))
}

impl Dispatcher {
    pub fn new(caller: Caller, outgoing: mpsc::Sender<Box<RawValue>>) -> Self {
        let subscriptions = BoundedSubscriptions::new(MAX_SUBSCRIPTIONS);
        Self {
            methods: caller.methods(),
            caller,
            sink: MethodSink::new(outgoing),
            subscriptions,
            ids: Counter::default(),
        }
    }

    /// Answers one line. Nothing stands for one that was too long.
    pub async fn handle(&self, line: Option<Vec<u8>>) {
        let parsed = line.as_deref().map(serde_json::from_slice::<&RawValue>);
        let response = match parsed {
            Some(Ok(json)) if json.get().starts_with('[') => self.batch(json).await,
            Some(Ok(json)) => self.call(json, false).await,
            Some(Err(cause)) => Some(error(Id::Null, ErrorCode::ParseError.code(), format!("Parse error: {cause}"))),
            None => {
                let message = format!("The request is over {} MB. Send less.", MAX_REQUEST_BYTES >> 20);
                Some(error(Id::Null, ErrorCode::InvalidRequest.code(), message))
            }
        };
        if let Some(response) = response {
            self.sink.send(response.into_json()).await.ok();
        }
    }

    async fn batch(&self, json: &RawValue) -> Option<MethodResponse> {
        let calls: Vec<&RawValue> = serde_json::from_str(json.get()).unwrap_or_default();
        if calls.is_empty() || calls.len() > MAX_BATCH {
            return Some(error(
                Id::Null,
                ErrorCode::InvalidRequest.code(),
                format!("A batch has 1 to {MAX_BATCH} calls."),
            ));
        }
        let mut batch = BatchResponseBuilder::new_with_limit(MAX_RESPONSE_BYTES);
        for call in calls {
            if let Some(Err(too_large)) = self.call(call, true).await.map(|response| batch.append(response)) {
                return Some(too_large);
            }
        }
        (!batch.is_empty()).then(|| MethodResponse::from_batch(batch.finish()))
    }

    async fn call(&self, json: &RawValue, in_batch: bool) -> Option<MethodResponse> {
        let invalid = ErrorCode::InvalidRequest.code();
        let Message { id, method, params, .. } = match serde_json::from_str(json.get()) {
            Ok(message) => message,
            Err(cause) => {
                return Some(error(
                    prepare_error(json.get().as_bytes()).0,
                    invalid,
                    format!("Invalid request: {cause}"),
                ));
            }
        };
        let (is_notification, id) = (id.is_none(), id.unwrap_or(Id::Null).into_owned());
        let params = params.map_or("{}", RawValue::get);
        let (connection, extensions) = (ConnectionId(0), Default::default());
        let response = match self.methods.method(&method) {
            None => {
                let name = &method[..method.floor_char_boundary(100)];
                error(
                    id,
                    ErrorCode::MethodNotFound.code(),
                    format!("There is no method `{name}`. `rpc.discover` lists them."),
                )
            }
            Some(_) if !self.caller.peer.may_call(&method) => {
                error(id, Code::Forbidden as i32, format!("A command that Lens itself runs may not call `{method}`."))
            }
            Some(MethodCallback::Sync(call)) => call(id, Params::new(Some(params)), MAX_RESPONSE_BYTES, extensions),
            Some(MethodCallback::Async(call)) => {
                let params = Params::new(Some(params)).into_owned();
                let answered = tokio::spawn(call(id.clone(), params, connection, MAX_RESPONSE_BYTES, extensions)).await;
                answered.unwrap_or_else(|_| {
                    error(id, ErrorCode::InternalError.code(), "The call crashed. See the daemon's log.")
                })
            }
            Some(MethodCallback::Subscription(_)) if in_batch || is_notification => {
                error(id, invalid, format!("Send `{method}` on its own, with an id."))
            }
            Some(MethodCallback::Subscription(call)) => match self.subscriptions.acquire() {
                Some(subscription_permit) => {
                    let state = SubscriptionState { conn_id: connection, id_provider: &self.ids, subscription_permit };
                    // It sends its own answer, so that none of its notifications can come first.
                    call(id, Params::new(Some(params)), self.sink.clone(), state, extensions).await;
                    return None;
                }
                None => error(id, invalid, format!("A connection may have {MAX_SUBSCRIPTIONS} subscriptions.")),
            },
            Some(MethodCallback::Unsubscription(call)) => {
                // jsonrpsee takes the id only by position.
                let named = serde_json::from_str::<serde_json::Value>(params).ok();
                let positional = named.and_then(|named| named.get("subscription").map(|id| format!("[{id}]")));
                call(
                    id,
                    Params::new(positional.as_deref().or(Some(params))),
                    connection,
                    MAX_RESPONSE_BYTES,
                    extensions,
                )
            }
        };
        (!is_notification).then_some(response)
    }
}
