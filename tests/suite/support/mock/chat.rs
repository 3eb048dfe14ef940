//! Chat Completions.

use super::{Conversation, Ending, Piece, event, require};
use crate::support::{Value, json};

const FIELDS: &[&str] = &[
    "model",
    "messages",
    "tools",
    "stream",
    "stream_options",
    "max_tokens",
    "temperature",
    "reasoning_effort",
    "reasoning",
    "cache_control",
];

fn is_name(name: &Value, longest: usize) -> bool {
    let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    name.as_str().is_some_and(|name| (1..=longest).contains(&name.len()) && is_plain(name))
}

pub fn check(body: &Value) -> Result<Conversation, String> {
    let fields = body.as_object().ok_or("the body is not an object")?;
    require(fields.keys().all(|field| FIELDS.contains(&field.as_str())), "unknown field")?;
    require(body["model"].is_string() && body["stream"] == true, "model and stream are required")?;
    require(body["tools"] != json!([]), "tools may not be empty")?;
    let mut said = Conversation::default();
    for tool in body["tools"].as_array().into_iter().flatten() {
        let function = &tool["function"];
        require(tool["type"] == "function" && is_name(&function["name"], 64), "a tool's name is not valid")?;
        require(function["parameters"]["type"] == "object", "a tool's parameters must be an object")?;
        said.tools.push(function["name"].as_str().unwrap_or_default().to_owned());
    }
    let (mut unanswered, mut ids, mut last_role) = (Vec::<&Value>::new(), std::collections::HashSet::new(), "");
    for message in body["messages"].as_array().ok_or("messages are required")? {
        let content = &message["content"];
        let text = content.as_str().map_or_else(|| content.to_string(), str::to_owned);
        last_role = message["role"].as_str().unwrap_or_default();
        require(last_role == "tool" || unanswered.is_empty(), "a tool call has no result")?;
        require(!text.is_empty() || message["tool_calls"].is_array(), "a message is empty")?;
        match last_role {
            "system" => said.system = text,
            "user" => said.user.push(text),
            "assistant" => {
                require(message["tool_calls"] != json!([]), "tool_calls may not be empty")?;
                for call in message["tool_calls"].as_array().into_iter().flatten() {
                    let arguments = call["function"]["arguments"].as_str().map(serde_json::from_str::<Value>);
                    require(
                        matches!(arguments, Some(Ok(Value::Object(_)))),
                        "a call's arguments are not a JSON object",
                    )?;
                    require(
                        call["type"] == "function" && is_name(&call["function"]["name"], 64),
                        "a call is malformed",
                    )?;
                    require(
                        is_name(&call["id"], 40) && ids.insert(&call["id"]),
                        "a call's id is not valid, or not unique",
                    )?;
                    unanswered.push(&call["id"]);
                }
                said.assistant.push(text);
            }
            "tool" => {
                let answered = unanswered.iter().position(|id| **id == message["tool_call_id"]);
                unanswered.remove(answered.ok_or("a result answers no call")?);
                said.results.push(text);
            }
            _ => return Err("unknown role".to_owned()),
        }
    }
    require(unanswered.is_empty() && matches!(last_role, "user" | "tool"), "the last message asks for no reply")?;
    Ok(said)
}

pub struct Writer {
    request: usize,
    calls: usize,
}

fn delta(delta: Value, finish: Option<&str>) -> String {
    event(
        json!({ "object": "chat.completion.chunk", "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] }),
    )
}

impl Writer {
    pub fn new(request: usize) -> Self {
        Self { request, calls: 0 }
    }

    pub fn piece(&mut self, piece: &Piece) -> Vec<String> {
        match piece {
            Piece::Text(text) => vec![delta(json!({ "content": text }), None)],
            Piece::Reasoning(text) => vec![delta(json!({ "reasoning_content": text }), None)],
            Piece::Call { tool, arguments } => {
                let (index, id) = (self.calls, format!("call_{}_{}", self.request, self.calls));
                self.calls += 1;
                let (start, rest) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
                let opening = json!({ "index": index, "id": id, "type": "function", "function": { "name": tool, "arguments": start } });
                let closing = json!({ "index": index, "function": { "arguments": rest } });
                [opening, closing].map(|piece| delta(json!({ "tool_calls": [piece] }), None)).to_vec()
            }
            Piece::Pause(_) => Vec::new(),
        }
    }

    pub fn end(&self, ending: Ending, input_tokens: usize) -> Vec<String> {
        let reason = match ending {
            Ending::Length => "length",
            _ if self.calls > 0 => "tool_calls",
            _ => "stop",
        };
        let usage = json!({ "choices": [], "usage": { "prompt_tokens": input_tokens, "completion_tokens": 10 } });
        vec![delta(json!({}), Some(reason)), event(usage), "data: [DONE]\n\n".to_owned()]
    }
}
