//! OpenAI Responses.

use super::wire::*;
use super::{Conversation, Ending, Request};
use crate::support::{Value, json};

pub const WIRE: Wire = Wire {
    api: "responses",
    path: "/responses",
    check,
    writer: |occasion| Box::new(Responses { occasion, output: Vec::new(), text: None }),
};

fn check(Request { body, .. }: &Request) -> Checked<Conversation> {
    only(
        body,
        "model instructions tools input stream store prompt_cache_key reasoning include max_output_tokens temperature",
    )?;
    require(body["stream"] == true && body["store"] == false, "stream must be on, and store off")?;
    require(body["prompt_cache_key"].as_str().is_none_or(|key| key.len() <= 64), "prompt_cache_key is too long")?;
    let (mut said, mut calls) = (Conversation::default(), Calls::default());
    said.system = filled(&body["instructions"])?;
    said.bind((string(&body["model"])?, &body["instructions"], &body["tools"]));
    for tool in items(&body["tools"]) {
        only(tool, "type name description parameters strict")?;
        require(tool["strict"] == false, "a strict schema must require every property")?;
        said.offer(&tool["name"], &tool["parameters"])?;
    }
    let is_output = |item: &Value| item["role"] != "user" && item["type"] != "function_call_output";
    let input = items(&body["input"]);
    for run in input.chunk_by(|a, b| is_output(a) && is_output(b)) {
        if !is_output(&run[0]) {
            take_input(&run[0], &mut said, &mut calls)?;
        } else {
            calls.all_answered()?;
            said.assistant.push(String::new());
            run.iter().try_for_each(|item| take_output(item, &mut said, &mut calls))?;
            require(run[run.len() - 1]["type"] != "reasoning", "reasoning lacks the item that followed it")?;
        }
        said.bind(run);
    }
    require(input.last().is_some_and(|last| !is_output(last)), "the last item asks for no reply")?;
    calls.all_answered().map(|()| said)
}

fn take_input(item: &Value, said: &mut Conversation, calls: &mut Calls) -> Checked {
    if item["type"] == "function_call_output" {
        only(item, "type call_id output")?;
        said.results.push(filled(&item["output"])?);
        return calls.answer(&item["call_id"]);
    }
    only(item, "type role content")?;
    let mut texts = Vec::new();
    for part in items(&item["content"]) {
        match string(&part["type"])? {
            "input_text" => texts.push(filled(&part["text"])?),
            "input_image" => said.image_at(&part["image_url"])?,
            kind => return Err(format!("a user cannot send {kind}")),
        }
    }
    said.user.push(texts.join("\n\n"));
    calls.all_answered()
}

fn take_output<'a>(item: &'a Value, said: &mut Conversation, calls: &mut Calls<'a>) -> Checked {
    let is_own = |id: &str| id.contains(&format!("_{:x}_", said.binding));
    require(item["id"].as_str().is_none_or(is_own), "an item is from another model or conversation")?;
    match string(&item["type"])? {
        "reasoning" => {
            only(item, "type id summary encrypted_content")?;
            let text = string(&item["summary"][0]["text"])?;
            said.reasoning.push(text.to_owned());
            verify(&item["encrypted_content"], said.binding, text)
        }
        "function_call" => {
            only(item, "type id status call_id name arguments")?;
            object_in(&item["arguments"])?;
            calls.make(&item["call_id"], &item["name"])
        }
        _ => {
            only(item, "type id status role phase content")?;
            require(item["id"].is_null() == item["phase"].is_null(), "a message has lost its phase")?;
            let text = if item["id"].is_null() { &item["content"] } else { &item["content"][0]["text"] };
            said.assistant.last_mut().unwrap().push_str(string(text)?);
            Ok(())
        }
    }
}

struct Responses {
    occasion: Occasion,
    /// The items that are done.
    output: Vec<Value>,
    /// Of the message that is open.
    text: Option<String>,
}

impl Responses {
    fn id(&self, prefix: &str) -> String {
        format!("{prefix}_{:x}_{}", self.occasion.binding, self.output.len())
    }

    fn event(&self, kind: &str, field: &str, value: Value) -> String {
        named_event(json!({ "type": format!("response.{kind}"), "output_index": self.output.len(), field: value }))
    }

    fn done(&mut self, item: Value) -> String {
        let frame = self.event("output_item.done", "item", item.clone());
        self.output.push(item);
        frame
    }

    fn close_message(&mut self) -> Vec<String> {
        let Some(text) = self.text.take() else { return Vec::new() };
        vec![self.done(json!({
            "type": "message", "id": self.id("msg"), "role": "assistant", "status": "completed", "phase": "commentary",
            "content": [{ "type": "output_text", "text": text, "annotations": [] }],
        }))]
    }
}

impl Writer for Responses {
    fn text(&mut self, text: &str) -> Vec<String> {
        let opening = json!({ "type": "message", "id": self.id("msg"), "role": "assistant", "content": [] });
        let added = self.text.is_none().then(|| self.event("output_item.added", "item", opening));
        self.count_text(text);
        added.into_iter().chain([self.event("output_text.delta", "delta", json!(text))]).collect()
    }

    fn count_text(&mut self, text: &str) {
        self.text.get_or_insert_default().push_str(text);
    }

    fn reasoning(&mut self, text: &str) -> Vec<String> {
        let mut frames = self.close_message();
        let mut item = json!({ "type": "reasoning", "id": self.id("rs"), "summary": [], "encrypted_content": "part" });
        frames.push(self.event("output_item.added", "item", item.clone()));
        frames.push(self.event("reasoning_summary_part.added", "summary_index", json!(0)));
        frames.extend(halves(text).map(|half| self.event("reasoning_summary_text.delta", "delta", json!(half))));
        item["summary"] = json!([{ "type": "summary_text", "text": text }]);
        item["encrypted_content"] = json!(sign(self.occasion.binding, text));
        frames.push(self.done(item));
        frames
    }

    fn call(&mut self, tool: &str, arguments: &str) -> Vec<String> {
        let mut frames = self.close_message();
        let call = format!("call_{}_{}", self.occasion.number, self.output.len());
        let mut item =
            json!({ "type": "function_call", "id": self.id("fc"), "call_id": call, "name": tool, "arguments": "" });
        frames.push(self.event("output_item.added", "item", item.clone()));
        frames.extend(halves(arguments).map(|half| self.event("function_call_arguments.delta", "delta", json!(half))));
        (item["arguments"], item["status"]) = (json!(arguments), json!("completed"));
        frames.push(self.done(item));
        frames
    }

    fn end(&mut self, ending: Ending) -> Vec<String> {
        let (mut frames, tokens) = (self.close_message(), self.occasion.tokens);
        let (kind, details) = match ending {
            Ending::Length => ("response.incomplete", json!({ "reason": "max_output_tokens" })),
            Ending::Refusal => ("response.incomplete", json!({ "reason": "content_filter" })),
            _ => ("response.completed", Value::Null),
        };
        let usage = json!({
            "input_tokens": tokens.input,
            "input_tokens_details": { "cached_tokens": tokens.cached },
            "output_tokens": tokens.output,
            "total_tokens": tokens.input + tokens.output,
        });
        let response = json!({ "id": "resp_1", "output": self.output, "error": null, "incomplete_details": details, "usage": usage });
        frames.push(named_event(json!({ "type": kind, "response": response })));
        frames
    }

    fn overloaded(&self) -> String {
        let error = json!({ "code": "server_error", "message": "Overloaded" });
        named_event(json!({ "type": "response.failed", "response": { "error": error } }))
    }
}
