//! Whether an effect may happen, must be asked, or is refused. Nothing here acts.

mod bounds;
mod command;
pub mod network;
mod shell;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use lens_protocol::{Mode, Rule, World};
use parking_lot::RwLock;
use reqwest::Url;

pub use self::bounds::{Bounds, Target};
use crate::workspace::Workspace;

/// The rule that lets the file tools write in the workspace.
const EDIT_RULE: &str = "tool:edit";

/// What a call would do, stated before it does it.
#[derive(Debug, Clone)]
pub enum Effect {
    Read(Target),
    Write(Target),
    /// `outside`: the model asks to leave the sandbox, if there is one.
    Run {
        command: String,
        outside: bool,
    },
    /// Reaches a URL. It is `given` if the user or a page supplied it, so that it cannot carry data out.
    Fetch {
        url: Url,
        given: bool,
    },
    /// A URL turns out to lead to this machine or its network.
    PrivateAddress,
    /// Accepts something that the repository supplies. No mode or rule does that for the user.
    Trust,
    /// Reaches a service that the user's settings name.
    Search,
    Remember,
    /// Concerns only what the session itself has started.
    Own,
    /// A tool that is not Lens's own, and whose effect it cannot know.
    External {
        approved: bool,
    },
    /// One of the user's own external tools that declares itself read-only or safe.
    Harmless,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Allow,
    /// `always`: the rules that would spare this question in future.
    Ask {
        reason: String,
        always: Vec<String>,
    },
    Refuse(String),
}

fn ask(reason: &str, always: Option<String>) -> Verdict {
    Verdict::Ask { reason: reason.to_owned(), always: always.into_iter().collect() }
}

pub struct Policy {
    pub mode: Mode,
    pub bounds: Bounds,
    workspace: Workspace,
    world: Arc<World>,
    allow: Arc<RwLock<Vec<String>>>,
    deny: Vec<String>,
}

/// Refuses a rule that could never match, since a deny rule that does nothing is a hole.
pub fn check_rule(rule: &Rule) -> Result<()> {
    let checked = match rule.rule.strip_prefix("tool:").or(rule.rule.strip_prefix("host:")) {
        Some(name) if name.is_empty() || name.contains([' ', '/', '*']) => Err("it needs one plain name".to_owned()),
        Some(_) => Ok(()),
        None => shell::check_rule(&rule.rule),
    };
    let file = rule.file.as_deref().unwrap_or("the stored rules".as_ref());
    checked.map_err(|why| anyhow!("The rule `{}` in {} is not valid: {why}. Correct it.", rule.rule, file.display()))
}

impl Policy {
    pub fn new(mode: Mode, bounds: Bounds, workspace: Workspace, world: Arc<World>, rules: &[Rule]) -> Self {
        let of = |allow| rules.iter().filter(|rule| rule.allow == allow).map(|rule| rule.rule.clone()).collect();
        // Plan mode promises that nothing changes, whatever the rules allow.
        let mut allow: Vec<String> = of(true);
        allow.retain(|rule| mode != Mode::Plan || rule.starts_with("host:"));
        Self { mode, bounds, workspace, world, allow: Arc::new(RwLock::new(allow)), deny: of(false) }
    }

    /// For a delegated task: an "always" counts for it and its parent alike, and it may read what its parent made.
    pub fn join(&mut self, parent: &Self) {
        self.allow = parent.allow.clone();
        self.bounds.readable.extend_from_slice(&parent.bounds.readable);
    }

    pub fn add_rules(&self, rules: &[String]) {
        self.allow.write().extend_from_slice(rules);
    }

    pub fn judge(&self, tool: &str, effect: &Effect) -> Verdict {
        if let Some(rule) = self.denying_rule(tool, effect) {
            return Verdict::Refuse(format!("The rule `{rule}` forbids it."));
        }
        match (self.mode, self.judge_below_force_all(tool, effect)) {
            (Mode::Plan, Verdict::Ask { reason, .. }) => {
                Verdict::Refuse(format!("Plan mode does not allow it. {reason}"))
            }
            (_, verdict) => verdict,
        }
    }

    fn denying_rule(&self, tool: &str, effect: &Effect) -> Option<String> {
        let names_it = |rule: &&String| match effect {
            _ if rule.strip_prefix("tool:") == Some(tool) => true,
            Effect::Write(_) => *rule == EDIT_RULE,
            Effect::Fetch { url, .. } => network::rule_covers(rule, url),
            _ => false,
        };
        self.deny.iter().find(names_it).cloned().or_else(|| match effect {
            Effect::Run { command, .. } => shell::denied_by(command, &command::shell_rules(&self.deny)),
            _ => None,
        })
    }

    fn judge_below_force_all(&self, tool: &str, effect: &Effect) -> Verdict {
        let allowed = |rule: &str| self.allow.read().iter().any(|allowed| allowed == rule);
        let unless = |fine: bool, reason: &str, rule: String| match fine || allowed(&rule) {
            true => Verdict::Allow,
            false => ask(reason, Some(rule)),
        };
        let own_rule = || format!("tool:{tool}");
        let beyond_ask = self.mode != Mode::Ask;
        match effect {
            Effect::Trust => ask("The repository supplies it, and it is not trusted. `lens trust` accepts it.", None),
            _ if self.mode == Mode::ForceAll => Verdict::Allow,
            Effect::Own => Verdict::Allow,
            Effect::Read(target) => self.bounds.read_concern(target).map_or(Verdict::Allow, |why| ask(why, None)),
            Effect::Write(target) => match self.bounds.write_concern(target) {
                Some(why) => ask(why, None),
                None => unless(self.mode >= Mode::Edit, "It changes a file.", EDIT_RULE.to_owned()),
            },
            Effect::Run { command, outside } => self.judge_command(command, *outside),
            Effect::Fetch { url, given } => {
                let by_rule = self.allow.read().iter().any(|rule| network::rule_covers(rule, url));
                let harmless = *given || network::is_documentation(url);
                let reason = if harmless { "It reaches the network." } else { "The model composed this URL itself." };
                unless(
                    by_rule || (harmless && beyond_ask),
                    reason,
                    format!("host:{}", url.host_str().unwrap_or_default()),
                )
            }
            Effect::PrivateAddress => ask("It leads to this machine or a private network.", None),
            Effect::Search => unless(beyond_ask, "It sends the query to a search service.", own_rule()),
            Effect::Remember => unless(self.mode >= Mode::Auto, "It stores a memory for later sessions.", own_rule()),
            Effect::Harmless => unless(beyond_ask, "It calls a tool outside Lens.", own_rule()),
            Effect::External { approved } => {
                unless(*approved && self.mode != Mode::Plan, "It calls a tool outside Lens.", own_rule())
            }
        }
    }
}
