//! With many tools, the model has their names, and asks for the schemas that it needs. Those arrive as a
//! result, so the request's prefix stays as it was and is still cached.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Result, bail};
use lens_protocol::{Call, ToolKind, ToolSpec};
use serde_json::{Value, json};

use super::offer::Offer;
use crate::policy::Effect;
use crate::tool::{Context, Prepared, Tool};

const FIND: &str = "find_tools";
const CALL: &str = "call_tool";
const INDEX_BYTES: usize = 2400;
const MAX_FOUND: usize = 8;

struct Find {
    spec: ToolSpec,
    offers: Vec<Arc<Offer>>,
}

/// Only ever reached by a call that [`meant`] could not read.
struct Relay(ToolSpec);

pub fn tools(offers: Vec<(&str, Arc<Offer>)>) -> [Arc<dyn Tool>; 2] {
    let find = ToolSpec {
        name: FIND.to_owned(),
        description: format!("Get the schemas of more tools, by keywords or names. On offer:\n{}", index(&offers)),
        parameters: json!({ "type": "object", "properties": { "query": { "type": "string" } }, "required": ["query"] }),
    };
    let properties =
        json!({ "name": { "type": "string" }, "args": { "type": "object", "additionalProperties": true } });
    let call = ToolSpec {
        name: CALL.to_owned(),
        description: format!("Call a tool that {FIND} returned."),
        parameters: json!({ "type": "object", "properties": properties, "required": ["name", "args"] }),
    };
    [Arc::new(Find { spec: find, offers: offers.into_iter().map(|(_, offer)| offer).collect() }), Arc::new(Relay(call))]
}

/// A line for each server, with as many names as fit its share.
fn index(offers: &[(&str, Arc<Offer>)]) -> String {
    let line = |(server, offer): &(&str, Arc<Offer>)| {
        let mut left = INDEX_BYTES / offers.len();
        let names = offer.tools.iter().map(|tool| tool.name.as_str());
        let names: Vec<&str> =
            names.take_while(|name| left.checked_sub(name.len() + 2).map(|rest| left = rest).is_some()).collect();
        let more = if names.len() < offer.tools.len() { ", …" } else { "" };
        format!("{server} ({}): {}{more}", offer.tools.len(), names.join(", "))
    };
    offers.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The call that a `call_tool` stands for. Rules, hooks and the user all see that one.
pub fn meant(call: &Call) -> Option<Call> {
    let tool = call.args["name"].as_str().filter(|_| call.tool == CALL)?.to_owned();
    let args = match &call.args["args"] {
        Value::Null => Cow::Owned(json!({})),
        Value::String(json) => Cow::Owned(serde_json::from_str(json).ok()?),
        args => Cow::Borrowed(args),
    };
    args.is_object().then(|| Call { id: call.id.clone(), tool, args: args.into_owned(), invalid: None })
}

impl Tool for Relay {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Other
    }

    fn prepare(&self, _: &Value, _: &Context) -> Result<Prepared> {
        bail!("The arguments are wrong: `name` takes a tool's name, and `args` an object.")
    }
}

impl Tool for Find {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Read
    }

    fn prepare(&self, args: &Value, context: &Context) -> Result<Prepared> {
        let Some(query) = args["query"].as_str() else { bail!("The arguments are wrong: `query` is required.") };
        let found = self.search(query, context.output_limit);
        Ok(Prepared::new(query.to_owned(), Effect::Own, |_| async { Ok(found.into()) }))
    }
}

impl Find {
    fn search(&self, query: &str, mut room: usize) -> String {
        let query = query.to_lowercase();
        let words: Vec<&str> = query.split([' ', ',', '\n']).filter(|word| !word.is_empty()).take(32).collect();
        let score = |name: &str, spec: &ToolSpec| {
            let (full, description) = (spec.name.to_lowercase(), spec.description.to_lowercase());
            let weight = |word: &&str| match *word {
                word if word == full || word.eq_ignore_ascii_case(name) => 20,
                word => 3 * usize::from(full.contains(word)) + usize::from(description.contains(word)),
            };
            words.iter().map(weight).sum::<usize>()
        };
        let tools = self.offers.iter().flat_map(|offer| &offer.tools);
        let mut ranked: Vec<(usize, &ToolSpec)> =
            tools.map(|tool| (score(&tool.name, &tool.spec), &tool.spec)).filter(|(score, _)| *score > 0).collect();
        ranked.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let mut lines = Vec::new();
        for (_, spec) in ranked.iter().take(MAX_FOUND) {
            let line = json!(spec).to_string();
            if line.len() > room && !lines.is_empty() {
                break;
            }
            room = room.saturating_sub(line.len());
            lines.push(line);
        }
        let others: Vec<&str> = ranked[lines.len()..].iter().take(30).map(|(_, spec)| spec.name.as_str()).collect();
        match (lines.is_empty(), others.is_empty()) {
            (true, _) => "No tool matches. Try other words, or a server's name.".to_owned(),
            (false, true) => lines.join("\n"),
            (false, false) => format!("{}\n[Among the other matches: {}.]", lines.join("\n"), others.join(", ")),
        }
    }
}
