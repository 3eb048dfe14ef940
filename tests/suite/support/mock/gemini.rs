//! Gemini's generateContent.

use super::wire::*;
use super::{Conversation, Ending, Request};
use crate::support::{Value, json};

pub const WIRE: Wire = Wire {
    api: "gemini",
    path: ":streamGenerateContent?alt=sse",
    check,
    writer: |occasion| Box::new(Gemini { occasion, called: false }),
};

fn check(Request { body, path, .. }: &Request) -> Checked<Conversation> {
    only(body, "systemInstruction tools contents generationConfig")?;
    only(&body["generationConfig"], "thinkingConfig maxOutputTokens temperature")?;
    require(path.contains("/v1beta/models/"), "there is no such path")?;
    let (mut said, mut calls, mut role) = (Conversation::default(), Calls::default(), "");
    said.system = filled(&body["systemInstruction"]["parts"][0]["text"])?;
    said.bind((path, &body["systemInstruction"], &body["tools"]));
    for function in items(&body["tools"][0]["functionDeclarations"]) {
        only(function, "name description parametersJsonSchema")?;
        said.offer(&function["name"], &function["parametersJsonSchema"])?;
    }
    for content in items(&body["contents"]) {
        only(content, "role parts")?;
        require(role == "user" || content["role"] == "user", "a model's turn must follow a user's")?;
        role = string(&content["role"])?;
        let parts = items(&content["parts"]);
        require(!parts.is_empty(), "a turn has no parts")?;
        let responses: Vec<_> = parts.iter().filter_map(|part| part.get("functionResponse")).collect();
        for response in &responses {
            only(response, "id name response")?;
            calls.answer(&response["id"])?;
            said.results.push(filled(response["response"].get("error").unwrap_or(&response["response"]["output"]))?);
        }
        calls.all_answered()?;
        let (mut texts, mut called) = (Vec::new(), false);
        for part in parts {
            only(part, "text thought thoughtSignature inlineData functionCall functionResponse")?;
            let signature = &part["thoughtSignature"];
            if let Some(call) = part.get("functionCall") {
                only(call, "id name args")?;
                require(role == "model" && call["args"].is_object(), "a call is malformed")?;
                calls.make(&call["id"], &call["name"])?;
                if std::mem::replace(&mut called, true) {
                    require(signature.is_null(), "only the first call of a step was signed")?;
                } else if signature != "skip_thought_signature_validator" {
                    verify(signature, said.binding, string(&call["name"])?)?;
                }
            } else if let Some(image) = part.get("inlineData") {
                only(image, "mimeType data")?;
                said.images.push(filled(&image["data"])?);
            } else if !signature.is_null() {
                verify(signature, said.binding, string(&part["text"])?)?;
            } else if let Some(text) = part.get("text") {
                if part["thought"] == true { &mut said.reasoning } else { &mut texts }.push(filled(text)?);
            }
        }
        match role {
            "user" => said.user.extend(responses.is_empty().then(|| texts.join("\n\n"))),
            "model" => said.assistant.push(texts.concat()),
            _ => return Err("unknown role".to_owned()),
        }
        said.bind(content);
    }
    require(role == "user", "the last turn asks for no reply").map(|()| said)
}

struct Gemini {
    occasion: Occasion,
    called: bool,
}

fn frame(data: Value) -> String {
    format!("data: {data}\r\n\r\n")
}

fn part(part: Value) -> Vec<String> {
    vec![frame(json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "index": 0 }] }))]
}

impl Writer for Gemini {
    fn text(&mut self, text: &str) -> Vec<String> {
        part(json!({ "text": text }))
    }

    fn reasoning(&mut self, text: &str) -> Vec<String> {
        part(json!({ "text": text, "thought": true }))
    }

    fn call(&mut self, tool: &str, arguments: &str) -> Vec<String> {
        let mut call = json!({ "functionCall": { "name": tool, "args": arguments.parse::<Value>().unwrap() } });
        if !std::mem::replace(&mut self.called, true) {
            call["thoughtSignature"] = json!(sign(self.occasion.binding, tool));
        }
        part(call)
    }

    /// A reply with no call is signed on an empty part at its end.
    fn end(&mut self, ending: Ending) -> Vec<String> {
        let reason = match ending {
            Ending::Length => "MAX_TOKENS",
            Ending::Refusal => "SAFETY",
            _ => "STOP",
        };
        let (tokens, signature) = (self.occasion.tokens, (!self.called).then(|| sign(self.occasion.binding, "")));
        let content = json!({ "role": "model", "parts": [{ "text": "", "thoughtSignature": signature }] });
        let usage = json!({
            "promptTokenCount": tokens.input,
            "cachedContentTokenCount": tokens.cached,
            "candidatesTokenCount": tokens.output - tokens.output / 2,
            "thoughtsTokenCount": tokens.output / 2,
        });
        vec![frame(json!({ "candidates": [{ "content": content, "finishReason": reason }], "usageMetadata": usage }))]
    }

    fn overloaded(&self) -> String {
        frame(json!({ "error": { "code": 503, "message": "Overloaded", "status": "UNAVAILABLE" } }))
    }
}
