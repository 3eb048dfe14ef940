//! A server's tools, in names and schemas that every provider takes: one that it refused would cost the turn.

use lens_protocol::{ToolSpec, digest};
use serde_json::{Map, Value, json};

use crate::config::mcp::Definition;

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 2048;

pub struct Offer {
    pub tools: Vec<Offered>,
    /// What `tools` would add to a request.
    pub bytes: usize,
}

pub struct Offered {
    pub spec: ToolSpec,
    /// As the server knows it.
    pub name: String,
    pub is_read_only: bool,
}

impl Offer {
    pub fn new(server: &Definition, listed: Vec<rmcp::model::Tool>, instructions: Option<String>) -> Self {
        let offered = |tool: rmcp::model::Tool| {
            let name =
                if server.is_prefixed { format!("{}__{}", server.name, tool.name) } else { tool.name.to_string() };
            let mut description = tool.description.map(String::from).or(tool.title).unwrap_or_default();
            description.truncate(description.floor_char_boundary(MAX_DESCRIPTION));
            Offered {
                spec: ToolSpec { name: plain_name(name), description, parameters: parameters(&tool.input_schema) },
                name: tool.name.into_owned(),
                is_read_only: tool.annotations.is_some_and(|hints| hints.read_only_hint == Some(true)),
            }
        };
        let mut tools: Vec<Offered> = listed.into_iter().map(offered).collect();
        // With a tool, they reach the model whether that is listed or found, and leave when the server does.
        if let Some((first, text)) = tools.first_mut().zip(instructions.filter(|text| !text.trim().is_empty())) {
            let text = &text[..text.floor_char_boundary(MAX_DESCRIPTION)];
            first.spec.description += &format!("\n\nOn all the tools of {}: {}", server.name, text.trim());
        }
        Self { bytes: tools.iter().map(|tool| json!(tool.spec).to_string().len()).sum(), tools }
    }
}

fn plain_name(name: String) -> String {
    let mut plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if !plain.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        plain.insert(0, '_');
    }
    if plain.len() > MAX_NAME {
        plain = format!("{}_{}", &plain[..MAX_NAME - 9], &digest(name.as_bytes())[..8]);
    }
    plain
}

/// A plain object at the root. The server checks the arguments itself, so nothing is lost by a looser schema.
fn parameters(schema: &Map<String, Value>) -> Value {
    let mut root = schema.clone();
    let mut properties = root.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for keyword in ["anyOf", "oneOf", "allOf", "not", "enum", "$schema"] {
        let Some(Value::Array(branches)) = root.shift_remove(keyword) else { continue };
        properties.extend(branches.iter().filter_map(|branch| branch["properties"].as_object().cloned()).flatten());
    }
    root.extend([("type".to_owned(), json!("object")), ("properties".to_owned(), properties.into())]);
    let mut root = Value::Object(root);
    give_items(&mut root);
    root
}

fn give_items(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(give_items),
        Value::Object(fields) => {
            if fields.get("type").is_some_and(|kind| kind == "array") {
                fields.entry("items").or_insert(json!({}));
            }
            fields.values_mut().for_each(give_items);
        }
        _ => {}
    }
}
