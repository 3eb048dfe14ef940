//! From a session's events to ACP's updates.

use std::collections::HashMap;
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    self as acp, ContentChunk, SessionUpdate, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields,
};
use lens_protocol::{
    Approval, Block, CallView, Decision, Delta, DeltaKind, Event, Outcome, Reply, ToolKind, ToolResult, ToolStatus,
};

use super::diff;
use crate::transcript::{self, fenced};

/// Each update replaces a call's whole content, so only this much of a running command's output is shown.
const OUTPUT_TAIL_BYTES: usize = 4096;

#[derive(Default)]
pub struct Updates {
    /// The running turn's folder, and its model's window.
    cwd: PathBuf,
    window: u64,
    /// How many bytes of the streaming reply the editor has.
    shown: HashMap<DeltaKind, usize>,
    /// The calls that the editor knows of and that have not ended, each with the end of its output.
    calls: HashMap<String, String>,
}

impl Updates {
    pub fn of(&mut self, event: &Event) -> Vec<SessionUpdate> {
        let updates = match event {
            Event::Prompt(prompt) => vec![SessionUpdate::UserMessageChunk(chunk(&prompt.text))],
            Event::TurnStarted(turn) => {
                (self.cwd, self.window) = (turn.cwd.clone(), turn.context_window);
                Vec::new()
            }
            Event::Delta(delta) => self.delta(delta).into_iter().collect(),
            Event::Reply(reply) => self.reply(reply),
            Event::ApprovalRequested(approval) => self.announce(&approval.view, self.approval(approval)),
            Event::ToolStarted(view) => {
                let running = Self::fields(view).status(ToolCallStatus::InProgress);
                self.announce(view, ToolCallUpdate::new(view.call.clone(), running))
            }
            Event::ToolFinished(result) => {
                let mut updates = self.announce(&result.view, self.result(result));
                self.calls.remove(&result.view.call);
                let unanswered = self.calls.extract_if(|call, _| is_part_of(call, &result.view.call));
                updates.extend(unanswered.map(|(call, _)| ended(&call, false)));
                updates
            }
            Event::TurnEnded(end) if end.outcome == Outcome::Limit => {
                end.error.iter().map(|why| Self::aside(why)).collect()
            }
            // Of a child session's call, only its approval is in this log.
            Event::ApprovalAnswered { call, answer } if call.contains('/') => {
                self.calls.remove(call);
                vec![ended(call, answer.decision != Decision::Deny)]
            }
            Event::ApprovalAnswered { .. } => Vec::new(),
            other => transcript::progress(other).iter().map(|line| Self::aside(line)).collect(),
        };
        self.shown.retain(|_, _| !event.finishes(lens_protocol::REPLY_ITEM));
        updates
    }

    /// Lens's own words, set apart from the model's.
    pub fn aside(text: &str) -> SessionUpdate {
        SessionUpdate::AgentMessageChunk(chunk(&format!("\n\n{}\n\n", fenced("text", text))))
    }

    pub fn approval(&self, approval: &Approval) -> ToolCallUpdate {
        let mut content = vec![approval.reason.as_str().into()];
        let path = self.cwd.join(&approval.view.description);
        content.extend(approval.diff.iter().flat_map(|unified| diff::hunks(&path, unified)));
        let fields = Self::fields(&approval.view).status(ToolCallStatus::Pending).content(content);
        ToolCallUpdate::new(approval.view.call.clone(), fields)
    }

    fn delta(&mut self, delta: &Delta) -> Option<SessionUpdate> {
        if delta.kind != DeltaKind::Output {
            *self.shown.entry(delta.kind).or_default() += delta.text.len();
            return words(delta.kind, &delta.text);
        }
        let output = self.calls.get_mut(&delta.item)?;
        output.push_str(&delta.text);
        output.drain(..output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_TAIL_BYTES)));
        let fields = ToolCallUpdateFields::new().content(vec![verbatim(output)]);
        Some(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(delta.item.clone(), fields)))
    }

    /// What the deltas have not shown of a reply, and its calls.
    fn reply(&mut self, reply: &Reply) -> Vec<SessionUpdate> {
        let thoughts = reply.blocks.iter().filter_map(|block| match block {
            Block::Reasoning { text } => Some(text.as_str()),
            _ => None,
        });
        let mut updates = Vec::new();
        for (kind, whole) in [(DeltaKind::Reasoning, thoughts.collect()), (DeltaKind::Text, reply.text())] {
            let shown = self.shown.remove(&kind).unwrap_or_default();
            updates.extend(whole.get(shown..).and_then(|rest| words(kind, rest)));
        }
        for call in reply.calls() {
            self.calls.insert(call.id.clone(), String::new());
            updates.push(SessionUpdate::ToolCall(new_call(&call.id, &call.tool).raw_input(call.args.clone())));
        }
        let used = reply.usage.map(|usage| usage.input_tokens + usage.output_tokens);
        updates.extend(used.map(|used| SessionUpdate::UsageUpdate(acp::UsageUpdate::new(used, self.window))));
        updates
    }

    /// A call that no reply of this session made, such as a child's, is introduced first.
    fn announce(&mut self, view: &CallView, update: ToolCallUpdate) -> Vec<SessionUpdate> {
        let is_new = self.calls.insert(view.call.clone(), String::new()).is_none();
        let introduction = is_new.then(|| SessionUpdate::ToolCall(new_call(&view.call, &view.tool)));
        introduction.into_iter().chain([SessionUpdate::ToolCallUpdate(update)]).collect()
    }

    fn result(&self, result: &ToolResult) -> ToolCallUpdate {
        let status = status(result.status == ToolStatus::Ok);
        let path =
            result.file.as_ref().map_or_else(|| self.cwd.join(&result.view.description), |file| file.path.clone());
        let mut content = match &result.diff {
            Some(unified) => diff::hunks(&path, unified),
            None => vec![verbatim(&result.text)],
        };
        let image = |image: &lens_protocol::Image| acp::ImageContent::new(&*image.base64, &image.media_type);
        content.extend(result.images.iter().map(|each| acp::ContentBlock::Image(image(each)).into()));
        let line = result.diff.as_deref().and_then(diff::first_line);
        let locations = result.file.as_ref().map(|_| vec![acp::ToolCallLocation::new(path).line(line)]);
        let fields = Self::fields(&result.view).status(status).content(content).locations(locations);
        ToolCallUpdate::new(result.view.call.clone(), fields)
    }

    fn fields(view: &CallView) -> ToolCallUpdateFields {
        let kind = match (view.kind, view.tool.as_str()) {
            (ToolKind::Read, "grep" | "ls") => acp::ToolKind::Search,
            (ToolKind::Read, _) => acp::ToolKind::Read,
            (ToolKind::Write, "del") => acp::ToolKind::Delete,
            (ToolKind::Write, _) => acp::ToolKind::Edit,
            (ToolKind::Run, _) => acp::ToolKind::Execute,
            (ToolKind::Network, _) => acp::ToolKind::Fetch,
            _ => acp::ToolKind::Other,
        };
        // Never cut: the title is what the user approves.
        let title = crate::text::printable(&format!("{} {}", view.tool, view.description)).trim_end().to_owned();
        ToolCallUpdateFields::new().kind(kind).title(title)
    }
}

/// Whether it is that call, or one that the child session behind that call made.
pub fn is_part_of(call: &str, whole: &str) -> bool {
    call.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn status(went_well: bool) -> ToolCallStatus {
    if went_well { ToolCallStatus::Completed } else { ToolCallStatus::Failed }
}

fn ended(call: &str, went_well: bool) -> SessionUpdate {
    SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(
        call.to_owned(),
        ToolCallUpdateFields::new().status(status(went_well)),
    ))
}

fn new_call(id: &str, tool: &str) -> acp::ToolCall {
    acp::ToolCall::new(id.to_owned(), tool).name(tool)
}

fn chunk(text: &str) -> ContentChunk {
    ContentChunk::new(text.into())
}

fn words(kind: DeltaKind, text: &str) -> Option<SessionUpdate> {
    let update =
        if kind == DeltaKind::Reasoning { SessionUpdate::AgentThoughtChunk } else { SessionUpdate::AgentMessageChunk };
    (!text.is_empty()).then(|| update(chunk(text)))
}

/// Editors render content as Markdown.
fn verbatim(text: &str) -> ToolCallContent {
    fenced("", text).into()
}
