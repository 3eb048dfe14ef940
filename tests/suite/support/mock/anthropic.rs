//! Anthropic Messages.

use super::wire::*;
use super::{Conversation, Ending, Request};
use crate::support::{Value, json};

pub const WIRE: Wire = Wire {
    api: "anthropic",
    path: "/v1/messages",
    check,
    writer: |occasion| Box::new(Anthropic { occasion, started: false, index: 0, open: false, called: false }),
};

fn check(Request { body, headers, .. }: &Request) -> Checked<Conversation> {
    only(body, "model max_tokens system tools messages stream cache_control thinking output_config temperature")?;
    require(headers.contains_key("anthropic-version") && body["stream"] == true, "a version and stream are required")?;
    let most = body["max_tokens"].as_u64().ok_or("max_tokens is required")?;
    let budget = body["thinking"]["budget_tokens"].as_u64();
    require(budget.is_none_or(|budget| (1024..most).contains(&budget)), "budget_tokens is out of range")?;
    let (mut said, mut calls, mut role) = (Conversation::default(), Calls::default(), "");
    said.system = filled(&body["system"][0]["text"])?;
    said.bind((string(&body["model"])?, &body["system"][0]["text"], &body["tools"]));
    for tool in items(&body["tools"]) {
        only(tool, "name description input_schema")?;
        said.offer(&tool["name"], &tool["input_schema"])?;
    }
    for message in items(&body["messages"]) {
        only(message, "role content")?;
        require(!role.is_empty() || message["role"] == "user", "the first message must be the user's")?;
        role = string(&message["role"])?;
        let (results, rest) = items(&message["content"])
            .split_at(items(&message["content"]).iter().take_while(|block| block["type"] == "tool_result").count());
        require(results.len() + rest.len() > 0 && (results.is_empty() || role == "user"), "a message is malformed")?;
        for result in results {
            only(result, "type tool_use_id content is_error")?;
            calls.answer(&result["tool_use_id"])?;
            said.results.push(filled(&result["content"])?);
        }
        calls.all_answered()?;
        let mut texts = Vec::new();
        for block in rest {
            match (role, string(&block["type"])?) {
                (_, "text") => only(block, "type text").and(filled(&block["text"])).map(|text| texts.push(text))?,
                ("user", "image") => {
                    only(&block["source"], "type media_type data")?;
                    said.images.push(filled(&block["source"]["data"])?);
                }
                ("assistant", "thinking") => {
                    only(block, "type thinking signature")?;
                    verify(&block["signature"], said.binding, string(&block["thinking"])?)?;
                    said.reasoning.push(string(&block["thinking"])?.to_owned());
                }
                ("assistant", "redacted_thinking") => {
                    verify(&block["data"], said.binding, "")?;
                    said.reasoning.push(String::new());
                }
                ("assistant", "tool_use") => {
                    only(block, "type id name input")?;
                    require(block["input"].is_object(), "a call's input is not an object")?;
                    calls.make(&block["id"], &block["name"])?;
                }
                (_, kind) => return Err(format!("a {kind} block is out of place")),
            }
        }
        match role {
            "user" => said.user.extend((!rest.is_empty()).then(|| texts.join("\n\n"))),
            _ => said.assistant.push(texts.concat()),
        }
        said.bind(message);
    }
    require(role == "user", "the last message asks for no reply").map(|()| said)
}

struct Anthropic {
    occasion: Occasion,
    started: bool,
    index: usize,
    /// A block of text is open.
    open: bool,
    called: bool,
}

impl Anthropic {
    /// The frames that come before a new block, or the end.
    fn settle(&mut self) -> Vec<String> {
        if std::mem::take(&mut self.open) {
            return vec![self.stop()];
        }
        if std::mem::replace(&mut self.started, true) {
            return Vec::new();
        }
        let tokens = self.occasion.tokens;
        let usage = json!({
            "input_tokens": tokens.input - tokens.cached,
            "cache_read_input_tokens": tokens.cached,
            "cache_creation_input_tokens": 0,
            "output_tokens": 1,
        });
        let start =
            json!({ "type": "message_start", "message": { "role": "assistant", "content": [], "usage": usage } });
        [start, json!({ "type": "ping" })].map(named_event).to_vec()
    }

    fn start(&mut self, block: Value) -> Vec<String> {
        let mut frames = self.settle();
        frames.push(named_event(json!({ "type": "content_block_start", "index": self.index, "content_block": block })));
        frames
    }

    fn delta(&self, kind: &str, field: &str, text: &str) -> String {
        named_event(
            json!({ "type": "content_block_delta", "index": self.index, "delta": { "type": kind, field: text } }),
        )
    }

    fn stop(&mut self) -> String {
        self.index += 1;
        named_event(json!({ "type": "content_block_stop", "index": self.index - 1 }))
    }
}

impl Writer for Anthropic {
    fn text(&mut self, text: &str) -> Vec<String> {
        let mut frames = if self.open { Vec::new() } else { self.start(json!({ "type": "text", "text": "" })) };
        self.open = true;
        frames.push(self.delta("text_delta", "text", text));
        frames
    }

    /// Reasoning with no text is sent as redacted.
    fn reasoning(&mut self, text: &str) -> Vec<String> {
        let signature = sign(self.occasion.binding, text);
        if text.is_empty() {
            return [self.start(json!({ "type": "redacted_thinking", "data": signature })), vec![self.stop()]].concat();
        }
        let mut frames = self.start(json!({ "type": "thinking", "thinking": "", "signature": "" }));
        frames.extend(halves(text).map(|half| self.delta("thinking_delta", "thinking", half)));
        frames.extend(halves(&signature).map(|half| self.delta("signature_delta", "signature", half)));
        frames.push(self.stop());
        frames
    }

    fn call(&mut self, tool: &str, arguments: &str) -> Vec<String> {
        self.called = true;
        let id = format!("toolu_{}_{}", self.occasion.number, self.index + usize::from(self.open));
        let mut frames = self.start(json!({ "type": "tool_use", "id": id, "name": tool, "input": {} }));
        frames.extend(halves(arguments).map(|half| self.delta("input_json_delta", "partial_json", half)));
        frames.push(self.stop());
        frames
    }

    fn end(&mut self, ending: Ending) -> Vec<String> {
        let reason = match ending {
            Ending::Length => "max_tokens",
            Ending::Refusal => "refusal",
            _ if self.called => "tool_use",
            _ => "end_turn",
        };
        let usage = json!({ "input_tokens": null, "output_tokens": self.occasion.tokens.output });
        let last = json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage });
        [self.settle(), [last, json!({ "type": "message_stop" })].map(named_event).to_vec()].concat()
    }

    fn overloaded(&self) -> String {
        named_event(json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } }))
    }
}
