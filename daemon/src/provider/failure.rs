//! Sorting a provider's errors by what can be done about them.

use std::time::{Duration, SystemTime};

use lens_protocol::HistoryPart;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::Endpoint;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    /// The same request may succeed later.
    #[error("{reason}")]
    Transient { reason: String, wait: Option<Duration>, rate_limited: bool },
    /// The request is too long for the model.
    #[error("{0}")]
    Overflow(String),
    /// The provider will not take this request, perhaps because of `part`.
    #[error("{message}")]
    Rejected { message: String, part: HistoryPart },
    /// The server has no such model or path.
    #[error("{0}")]
    NotFound(String),
    /// Only the user can help.
    #[error("{0}")]
    Fatal(String),
}

/// No provider has a code for an overflow that all of its servers use, so the text has to tell.
const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "request_too_large",
    "exceeds the context window",
    "context_length_exceeded",
    "exceeds the maximum number of tokens",
    "input token count",
    "maximum context length",
    "exceed_context_size_error",
    "reduce the length of the messages",
    "exceeds the available context size",
    "greater than the context length",
    "maximum prompt length",
    "exceeds the context length",
    "exceed context limit",
    "exceeds maximum context length",
];
const NO_CREDIT: &[&str] = &["insufficient_quota", "billing_error", "credit balance is too low", "billing_hard_limit"];
const BAD_KEY: &[&str] = &["api_key_invalid", "invalid_api_key", "authentication_error", "api key not valid"];
const STALE_REASONING: &[&str] =
    &["signature", "bound to a different conversation", "encrypted", "`thinking` block", "of type 'reasoning'"];
const MAX_DETAIL_CHARS: usize = 400;

/// An error as a provider reported it, over HTTP or in mid-stream.
pub struct Reported<'a> {
    /// Absent in mid-stream.
    pub status: Option<u16>,
    pub headers: &'a HeaderMap,
    pub body: &'a str,
}

impl Failure {
    pub fn transient(reason: impl Into<String>) -> Self {
        Self::Transient { reason: reason.into(), wait: None, rate_limited: false }
    }

    /// An error that arrived after HTTP 200.
    pub fn in_stream(endpoint: &Endpoint, model: &str, frame: &[u8]) -> Self {
        let body = String::from_utf8_lossy(frame);
        Self::sort(endpoint, model, Reported { status: None, headers: &HeaderMap::new(), body: &body })
    }

    pub fn sort(endpoint: &Endpoint, model: &str, reported: Reported) -> Self {
        let json: Value = serde_json::from_str(reported.body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = [&json["error"], &json["response"]["error"], json].into_iter().find(|error| !error.is_null());
        let error = error.unwrap_or(json);
        let status = reported.status.or_else(|| status_in(error)).unwrap_or(500);
        let detail = detail(error.as_str().or(error["message"].as_str()).unwrap_or(reported.body), endpoint);
        let text = if error.is_null() { reported.body.to_lowercase() } else { error.to_string().to_lowercase() };
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let provider = &endpoint.provider;
        let wait = retry_after(reported.headers).or_else(|| retry_delay(error));
        let rate_limited = status == 429 || mentions(&["rate_limit_exceeded"]);
        let header_says = reported.headers.get("x-should-retry").map(|value| value == "true");
        let said = match reported.status {
            Some(status) => format!("{provider} answered HTTP {status}: {detail}"),
            None => format!("{provider} broke off its reply: {detail}"),
        };

        if mentions(NO_CREDIT) || (status == 402 && wait.is_none()) {
            Self::Fatal(format!(
                "The {provider} account is out of credit ({detail}): add some, or switch with `lens provider`."
            ))
        } else if status == 401 || status == 403 || mentions(BAD_KEY) {
            Self::Fatal(format!(
                "{provider} refused the API key ({detail}): set one with `lens provider --provider {provider} --api-key KEY`."
            ))
        } else if rate_limited && mentions(&["perday"]) {
            Self::Fatal(format!(
                "Today's {provider} quota is used up ({detail}): wait, or switch with `lens provider`."
            ))
        } else if !rate_limited && (status == 413 || mentions(OVERFLOW)) {
            Self::Overflow(said)
        } else if !rate_limited && mentions(&["image", "multimodal"]) && (status < 500 || mentions(&["not support"])) {
            Self::Rejected { message: format!("{said}."), part: HistoryPart::Images }
        } else if status == 404 || mentions(&["model_not_found", "not a valid model"]) {
            Self::NotFound(match model {
                "" => format!(
                    "{provider} lists no models at this address ({detail}): if prompts fail too, check its `baseURL`."
                ),
                _ => format!(
                    "{provider} has no model `{model}` at this address ({detail}): pick one with `lens provider` or --model."
                ),
            })
        } else if header_says
            .unwrap_or(rate_limited || matches!(status, 402 | 408 | 409 | 500..) || mentions(&["tool_use_failed"]))
        {
            Self::Transient { reason: said, wait, rate_limited }
        } else if matches!(status, 400 | 422) {
            let part = if mentions(STALE_REASONING) { HistoryPart::Reasoning } else { HistoryPart::Unanswered };
            Self::Rejected { message: format!("{said}. Check the request and this provider's settings."), part }
        } else {
            Self::Fatal(format!("{said}. Check this provider's `baseURL` and other settings."))
        }
    }
}

/// The HTTP status that an error in mid-stream stands for.
fn status_in(error: &Value) -> Option<u16> {
    let status_of = |field: &str| match error[field].as_str()? {
        "rate_limit_error" => Some(429),
        "invalid_request_error" | "invalid_prompt" => Some(400),
        "permission_error" => Some(403),
        "not_found_error" => Some(404),
        _ => None,
    };
    error["code"]
        .as_u64()
        .filter(|code| (400..600).contains(code))
        .map(|code| code as u16)
        .or_else(|| status_of("type").or(status_of("code")))
}

/// One short line. The key goes before the cut, which could leave half of it.
fn detail(message: &str, endpoint: &Endpoint) -> String {
    let key = endpoint.key.as_deref().filter(|key| key.len() >= 8);
    let message = key.map_or_else(|| message.to_owned(), |key| message.replace(key, "[secret:API_KEY]"));
    let line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let line: String = line.trim_end_matches('.').chars().take(MAX_DETAIL_CHARS).collect();
    if line.is_empty() { "no reason given".to_owned() } else { line }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    header("retry-after-ms").and_then(seconds).map(|millis| millis / 1000).or_else(|| {
        let value = header("retry-after")?;
        let until =
            || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
        seconds(value).or_else(until)
    })
}

/// Google's errors carry the wait in their body.
fn retry_delay(error: &Value) -> Option<Duration> {
    error["details"].as_array()?.iter().find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}
