//! What a server answered, as the model reads it.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::CallToolResult;
use serde_json::{Value, json};

use crate::tool::capture::Capture;
use crate::tool::{Output, Permit, image};

const MAX_IMAGES: usize = 8;

pub fn output(result: CallToolResult, permit: &Permit) -> Output {
    let mut output = Output { failed: result.is_error == Some(true), ..Output::default() };
    let mut parts: Vec<String> = result.content.iter().map(|block| describe(&json!(block), &mut output)).collect();
    if parts.is_empty() {
        parts.push(result.structured_content.map_or("[Done, with no output.]".to_owned(), |value| value.to_string()));
    }
    let text = format!("{}{}", if output.failed { "Error: " } else { "" }, parts.join("\n"));
    Output { text: Capture::bound(&permit.context, &permit.view.call, text.as_bytes()), ..output }
}

fn describe(block: &Value, output: &mut Output) -> String {
    let content = block.get("resource").unwrap_or(block);
    if let Some(text) = content["text"].as_str() {
        return text.to_owned();
    }
    let Some(data) = content["data"].as_str().or(content["blob"].as_str()) else { return block.to_string() };
    let bytes = BASE64_STANDARD.decode(data).unwrap_or_default();
    match image::decode(&bytes) {
        Ok(Some(_)) if output.images.len() == MAX_IMAGES => {
            format!("[An image is left out: {MAX_IMAGES} is the most.]")
        }
        Ok(Some(image)) => {
            output.images.push(image);
            "[An image.]".to_owned()
        }
        Ok(None) if content["mimeType"].as_str().is_some_and(|kind| kind.starts_with("text/")) => {
            String::from_utf8_lossy(&bytes).into_owned()
        }
        Ok(None) => {
            format!("[{} bytes of {} are left out.]", bytes.len(), content["mimeType"].as_str().unwrap_or("data"))
        }
        Err(error) => format!("[An image is left out: {error}.]"),
    }
}
