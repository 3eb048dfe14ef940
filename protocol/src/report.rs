//! The result of one prompt, folded from its session's events.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{Accepted, Change, Event, Job, Outcome, Stop, ToolStatus, Usage};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    pub model: String,
    pub session_id: String,
    pub tools: Vec<ToolUse>,
    pub usage: Usage,
    /// The files that the turn changed.
    pub changes: Vec<ChangedFile>,
    pub verification: crate::Verification,
    /// Commands that the turn started and left running.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<Job>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub permission_required: Vec<PermissionRequired>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Set once the prompt has ended.
    #[serde(skip)]
    pub outcome: Option<Outcome>,
    #[serde(skip)]
    prompt: String,
    #[serde(skip)]
    started: bool,
    /// Calls finish in any order. This finds each one's place in `tools`.
    #[serde(skip)]
    open_calls: HashMap<String, usize>,
    /// Where the turn runs: the workspace's root, or its worktree.
    #[serde(skip)]
    root: PathBuf,
    /// Each file's first and last version.
    #[serde(skip)]
    net: BTreeMap<PathBuf, Change>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ToolUse {
    pub tool: String,
    pub args: Value,
    pub result: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ChangedFile {
    pub path: PathBuf,
    /// It was only seen to change while a command ran.
    pub seen: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PermissionRequired {
    pub tool: String,
    pub description: String,
}

impl Report {
    pub fn new(accepted: &Accepted) -> Self {
        Self { session_id: accepted.session.id.clone(), prompt: accepted.prompt.clone(), ..Self::default() }
    }

    /// Takes in the session's next event, and says whether it belongs to this prompt.
    pub fn apply(&mut self, event: &Event) -> bool {
        match event {
            Event::Prompt(prompt) => return prompt.prompt == self.prompt,
            Event::TurnStarted(turn) if turn.prompt == self.prompt => {
                self.started = true;
                self.model.clone_from(&turn.model);
                self.root.clone_from(&turn.root);
            }
            Event::TurnEnded(end) if end.prompt == self.prompt => {
                self.outcome = Some(end.outcome);
                self.error.clone_from(&end.error);
                self.output.clone_from(&end.output);
                let changed = self.net.values().filter(|change| change.before != change.after);
                let listed = changed.map(|change| ChangedFile {
                    path: change.path.strip_prefix(&self.root).unwrap_or(&change.path).to_owned(),
                    seen: change.seen,
                });
                self.changes.extend(listed);
                self.changes.sort_by(|a, b| a.path.cmp(&b.path));
                self.changes.dedup_by(|a, b| a.path == b.path);
            }
            Event::TurnEnded(_) => return false,
            _ if !self.started => return false,
            Event::Reply(reply) if reply.stop != Stop::Cut => {
                self.message = reply.text();
                for call in reply.calls() {
                    self.open_calls.insert(call.id.clone(), self.tools.len());
                    self.tools.push(ToolUse {
                        tool: call.tool.clone(),
                        args: call.args.clone(),
                        result: String::new(),
                    });
                }
            }
            Event::ToolFinished(result) => {
                if let Some(index) = self.open_calls.remove(&result.view.call) {
                    self.tools[index].result.clone_from(&result.text);
                }
                if result.status == ToolStatus::NeedsPermission {
                    let (tool, description) = (result.view.tool.clone(), result.view.description.clone());
                    self.permission_required.push(PermissionRequired { tool, description });
                }
            }
            Event::Changed(recorded) => {
                for change in recorded.changes.iter().filter(|change| !change.is_of_folder()) {
                    let net = self.net.entry(change.path.clone()).or_insert_with(|| change.clone());
                    (net.after, net.seen) = (change.after.clone(), net.seen || change.seen);
                }
                let unrecorded =
                    recorded.unrecorded.iter().map(|file| file.path.strip_prefix(&self.root).unwrap_or(&file.path));
                self.changes.extend(unrecorded.map(|path| ChangedFile { path: path.to_owned(), seen: true }));
            }
            Event::Verification(verification) => self.verification.clone_from(verification),
            Event::DelegationEnded(end) => self.permission_required.extend(
                end.unapproved
                    .iter()
                    .map(|it| PermissionRequired { tool: it.call.tool.clone(), description: it.description.clone() }),
            ),
            Event::JobStarted(job) => self.jobs.push(job.clone()),
            Event::JobEnded { job, .. } => self.jobs.retain(|running| running.id != job.id),
            _ => {}
        }
        if let Some(usage) = event.usage() {
            self.usage += usage;
        }
        true
    }
}
