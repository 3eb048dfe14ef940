//! Chat Completions.

use super::wire::*;
use super::{Conversation, Ending, Request};
use crate::support::{Value, json};

pub const WIRE: Wire =
    Wire { api: "chat", path: "/chat/completions", check, writer: |occasion| Box::new(Chat { occasion, calls: 0 }) };

fn check(Request { body, .. }: &Request) -> Checked<Conversation> {
    only(
        body,
        "model messages tools stream stream_options max_tokens temperature reasoning_effort reasoning cache_control",
    )?;
    require(body["model"].is_string() && body["stream"] == true, "model and stream are required")?;
    require(body["tools"] != json!([]), "tools may not be empty")?;
    let (mut said, mut calls, mut role) = (Conversation::default(), Calls::default(), "");
    for tool in items(&body["tools"]) {
        require(tool["type"] == "function", "a tool is malformed")?;
        said.offer(&tool["function"]["name"], &tool["function"]["parameters"])?;
    }
    for message in items(&body["messages"]) {
        let content = &message["content"];
        let text = content.as_str().map_or_else(|| content.to_string(), str::to_owned);
        role = string(&message["role"])?;
        require(!text.is_empty() || message["tool_calls"].is_array(), "a message is empty")?;
        if role == "tool" {
            only(message, "role content tool_call_id")?;
            calls.answer(&message["tool_call_id"])?;
            said.results.push(text);
            continue;
        }
        calls.all_answered()?;
        match role {
            "system" => said.system = text,
            "user" => {
                let mut images = items(content).iter().filter(|part| part["type"] == "image_url");
                images.try_for_each(|part| said.image_at(&part["image_url"]["url"]))?;
                said.user.push(text);
            }
            "assistant" => {
                only(message, "role content tool_calls reasoning_content reasoning_details")?;
                require(message["tool_calls"] != json!([]), "tool_calls may not be empty")?;
                for call in items(&message["tool_calls"]) {
                    require(call["type"] == "function", "a call is malformed")?;
                    object_in(&call["function"]["arguments"])?;
                    calls.make(&call["id"], &call["function"]["name"])?;
                }
                said.reasoning.extend(message["reasoning_content"].as_str().map(str::to_owned));
                said.assistant.push(text);
            }
            _ => return Err("unknown role".to_owned()),
        }
    }
    require(matches!(role, "user" | "tool"), "the last message asks for no reply")?;
    calls.all_answered().map(|()| said)
}

struct Chat {
    occasion: Occasion,
    calls: usize,
}

fn delta(delta: Value, finish: Option<&str>) -> String {
    event(
        json!({ "object": "chat.completion.chunk", "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] }),
    )
}

impl Writer for Chat {
    fn text(&mut self, text: &str) -> Vec<String> {
        vec![delta(json!({ "content": text }), None)]
    }

    fn reasoning(&mut self, text: &str) -> Vec<String> {
        vec![delta(json!({ "reasoning_content": text }), None)]
    }

    fn call(&mut self, tool: &str, arguments: &str) -> Vec<String> {
        let (index, id) = (self.calls, format!("call_{}_{}", self.occasion.number, self.calls));
        self.calls += 1;
        let [start, rest] = halves(arguments);
        let opening =
            json!({ "index": index, "id": id, "type": "function", "function": { "name": tool, "arguments": start } });
        let closing = json!({ "index": index, "function": { "arguments": rest } });
        [opening, closing].map(|piece| delta(json!({ "tool_calls": [piece] }), None)).to_vec()
    }

    fn end(&mut self, ending: Ending) -> Vec<String> {
        let reason = match ending {
            Ending::Length => "length",
            Ending::Refusal => "content_filter",
            _ if self.calls > 0 => "tool_calls",
            _ => "stop",
        };
        let tokens = self.occasion.tokens;
        let usage = json!({
            "prompt_tokens": tokens.input,
            "prompt_tokens_details": { "cached_tokens": tokens.cached },
            "completion_tokens": tokens.output,
        });
        vec![
            delta(json!({}), Some(reason)),
            event(json!({ "choices": [], "usage": usage })),
            "data: [DONE]\n\n".to_owned(),
        ]
    }

    fn overloaded(&self) -> String {
        event(json!({ "error": { "code": 503, "message": "Overloaded" } }))
    }
}
