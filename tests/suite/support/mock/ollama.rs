//! Ollama's own API.

use std::collections::VecDeque;

use super::wire::*;
use super::{Conversation, Ending, Request};
use crate::support::{Value, json};

pub const WIRE: Wire = Wire { api: "ollama", path: "/api/chat", check, writer: |occasion| Box::new(Ollama(occasion)) };

fn check(Request { body, .. }: &Request) -> Checked<Conversation> {
    only(body, "model messages tools stream think options truncate shift")?;
    only(&body["options"], "num_ctx num_predict temperature")?;
    let (mut said, mut unanswered, mut role) = (Conversation::default(), VecDeque::new(), "");
    for tool in items(&body["tools"]) {
        said.offer(&tool["function"]["name"], &tool["function"]["parameters"])?;
    }
    for message in items(&body["messages"]) {
        only(message, "role content thinking images tool_calls tool_name")?;
        let text = string(&message["content"])?.to_owned();
        role = string(&message["role"])?;
        // Calls have no ids, so their order is all that pairs them with results.
        require(unanswered.pop_front() == message.get("tool_name"), "a call and its result are not paired")?;
        said.images.extend(items(&message["images"]).iter().filter_map(Value::as_str).map(str::to_owned));
        said.reasoning.extend(message["thinking"].as_str().map(str::to_owned));
        for call in items(&message["tool_calls"]) {
            require(call["function"]["arguments"].is_object(), "a call's arguments are not an object")?;
            unanswered.push_back(&call["function"]["name"]);
        }
        match role {
            "system" => said.system = text,
            "user" => said.user.push(text),
            "assistant" => said.assistant.push(text),
            "tool" => said.results.push(text),
            _ => return Err("unknown role".to_owned()),
        }
    }
    require(unanswered.is_empty() && matches!(role, "user" | "tool"), "the last message asks for no reply")?;
    Ok(said)
}

struct Ollama(Occasion);

fn message(field: &str, value: Value) -> Vec<String> {
    let mut message = json!({ "role": "assistant", "content": "" });
    message[field] = value;
    vec![format!("{}\n", json!({ "model": "mock", "message": message, "done": false }))]
}

impl Writer for Ollama {
    fn content_type(&self) -> &'static str {
        "application/x-ndjson"
    }

    fn text(&mut self, text: &str) -> Vec<String> {
        message("content", json!(text))
    }

    fn reasoning(&mut self, text: &str) -> Vec<String> {
        message("thinking", json!(text))
    }

    fn call(&mut self, tool: &str, arguments: &str) -> Vec<String> {
        let function = json!({ "name": tool, "arguments": arguments.parse::<Value>().unwrap() });
        message("tool_calls", json!([{ "function": function }]))
    }

    fn end(&mut self, ending: Ending) -> Vec<String> {
        assert!(ending != Ending::Refusal, "Ollama has no way to report a refusal");
        let (reason, tokens) = (if ending == Ending::Length { "length" } else { "stop" }, self.0.tokens);
        let last = json!({ "done": true, "done_reason": reason, "prompt_eval_count": tokens.input, "eval_count": tokens.output });
        vec![format!("{last}\n")]
    }

    fn overloaded(&self) -> String {
        format!("{}\n", json!({ "error": "Overloaded" }))
    }
}
