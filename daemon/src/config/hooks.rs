//! `hooks`, in the shape that Claude Code's settings have.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::mcp::seconds;

const DEFAULT_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Moment {
    PreToolUse,
    PostToolUse,
    Stop,
    SubagentStop,
}

/// A faulty hook makes the config faulty, since a guard that is passed over is a hole.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Value>")]
pub struct Hooks {
    pub all: Vec<Hook>,
    /// The moments that other agents have and Lens has not.
    unknown: Vec<String>,
}

#[derive(Clone)]
pub struct Hook {
    pub moment: Moment,
    pub command: String,
    pub limit: Duration,
    /// Nothing matches every tool.
    matcher: Option<regress::Regex>,
}

#[derive(Deserialize)]
struct Group {
    #[serde(default)]
    matcher: String,
    hooks: Vec<Handler>,
}

#[derive(Deserialize)]
struct Handler {
    r#type: Option<String>,
    command: Option<String>,
    timeout: Option<f64>,
}

impl TryFrom<BTreeMap<String, Value>> for Hooks {
    type Error = String;

    fn try_from(written: BTreeMap<String, Value>) -> Result<Self, String> {
        let mut hooks = Self::default();
        for (name, groups) in written {
            match Moment::deserialize(Value::from(name.as_str())) {
                Ok(moment) => hooks.add(moment, groups).map_err(|error| format!("{name}: {error:#}"))?,
                Err(_) => hooks.unknown.push(name),
            }
        }
        Ok(hooks)
    }
}

impl Hooks {
    fn add(&mut self, moment: Moment, groups: Value) -> Result<()> {
        for Group { matcher, hooks } in serde_path_to_error::deserialize::<_, Vec<Group>>(groups)? {
            let is_names = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c));
            let pattern = match matcher.trim() {
                "" | "*" => None,
                names if is_names => Some(format!("^({})$", names.replace(',', "|").replace(' ', ""))),
                pattern => Some(pattern.to_owned()),
            };
            let compiled = pattern.as_deref().map(regress::Regex::new).transpose();
            let compiled = compiled.with_context(|| format!("the matcher `{matcher}` is not a regular expression"))?;
            for Handler { r#type, command, timeout } in hooks {
                ensure!(r#type.is_none_or(|kind| kind == "command"), "only hooks of the type `command` are supported");
                let (command, limit) = (command.context("a hook has no `command`")?, seconds("timeout", timeout)?);
                self.all.push(Hook {
                    moment,
                    command,
                    limit: limit.unwrap_or(DEFAULT_LIMIT),
                    matcher: compiled.clone(),
                });
            }
        }
        Ok(())
    }

    /// A project's hooks run after the user's, and replace none.
    pub(super) fn extend(&mut self, theirs: Self) {
        self.all.extend(theirs.all);
        self.unknown.extend(theirs.unknown);
    }

    pub(super) fn effects(&self) -> impl Iterator<Item = String> {
        self.all.iter().map(|hook| format!("run `{}` as a {:?} hook", hook.command, hook.moment))
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = String> {
        let known = "Lens has PreToolUse, PostToolUse, Stop and SubagentStop";
        self.unknown.iter().map(move |name| format!("The hooks under `{name}` never run: {known}."))
    }
}

impl Hook {
    pub fn matches(&self, names: &[&str]) -> bool {
        self.matcher.as_ref().is_none_or(|matcher| names.iter().any(|name| matcher.find(name).is_some()))
    }
}
