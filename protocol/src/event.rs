//! The one vocabulary of a session: what is stored is what clients receive.

use std::ops::AddAssign;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Action, Answer, Approval, Call, CallView, DelegationEnd, Job, Mode, Recorded, Reversal, Skipped, ToolResult,
    ToolSpec, Worktree,
};

/// The `item` of the deltas of the reply that is streaming.
pub const REPLY_ITEM: &str = "reply";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// Counts from 1 in each session, with no gaps. `delta` and `clients` are not stored and have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    /// Milliseconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<i64>,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    /// A prompt was accepted. It waits until `turnStarted`, `steered` or `turnEnded` names it.
    Prompt(Prompt),
    TurnStarted(TurnStart),
    /// A waiting prompt joined the running turn.
    Steered {
        prompt: String,
    },
    /// From here on, requests start with this system prompt and these tools.
    Prefix(Prefix),
    /// News for the model, such as a change of mode or a folder's instructions.
    Note(Note),
    /// News for the user. The model does not see it.
    Notice {
        text: String,
    },
    /// A whole reply. It replaces the deltas of the item `reply`.
    Reply(Reply),
    /// A request failed and will be sent again. The deltas of the item `reply` are void.
    Retry {
        attempt: u32,
        wait_ms: u64,
        reason: String,
    },
    ApprovalRequested(Approval),
    ApprovalAnswered {
        call: String,
        answer: Answer,
    },
    /// Logged before the tool does anything.
    ToolStarted(CallView),
    /// Every call gets exactly one. It replaces the deltas of that call, and ends its approval.
    ToolFinished(ToolResult),
    /// This `delegate` call is being worked on in a child session, which can be attached to.
    Delegated {
        call: String,
        session: String,
    },
    DelegationEnded(DelegationEnd),
    /// The user had Lens run this outside any turn. A `changed` follows.
    UserRan {
        command: String,
    },
    /// Files that the running call changed.
    Changed(Recorded),
    Reverting(Reversal),
    /// The last `reverting` is done, but for the files in `skipped`.
    Reverted {
        skipped: Vec<Skipped>,
    },
    /// The conversation goes on from just before this turn.
    Rewound {
        turn: u32,
    },
    WorktreeOpened(Worktree),
    /// The worktree is gone. Any of its changes that were applied to the main checkout are in a `changed`.
    WorktreeClosed,
    JobStarted(Job),
    JobEnded {
        job: Job,
        /// How it ended, such as "exit code 1".
        how: String,
    },
    /// The model was asked for a summary. `compacted` follows if the summary was fit for use.
    Summarised {
        model: String,
        usage: Usage,
    },
    /// From here on, `summary` stands in for all but the last `kept` messages.
    Compacted {
        summary: String,
        kept: usize,
    },
    /// The provider rejected the history, so from here on the model no longer sees this part of it.
    Withdrawn {
        part: HistoryPart,
    },
    /// The status of the checks as the turn leaves the files. It is left out where none have ever run.
    Verification(crate::Verification),
    /// Also ends a prompt that was cancelled while it waited.
    TurnEnded(TurnEnd),
    /// More text of an unfinished item. Not stored.
    Delta(Delta),
    /// How many clients are attached, this one included. Sent when that changes. Not stored.
    Clients {
        count: usize,
    },
    /// A type from a later version.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    /// The prompt's id.
    pub prompt: String,
    pub text: String,
    /// What the model reads instead, if `text` names a custom command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expansion: Option<String>,
    /// The session whose model wrote it, if it is a delegated task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    pub action: Action,
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Attachment>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    pub name: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    Text(String),
    Image(Image),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub media_type: String,
    pub base64: Arc<str>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnStart {
    pub prompt: String,
    pub provider: String,
    pub model: String,
    pub context_window: u64,
    pub mode: Mode,
    pub cwd: PathBuf,
    /// The workspace's root, or that of the session's worktree.
    pub root: PathBuf,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prefix {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// What `system` tells the model that may change later.
    pub topics: Vec<Topic>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<Topic>,
}

/// Something that the model has been told, and which state of it. It is told again when that changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Topic {
    pub name: String,
    pub digest: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    pub blocks: Vec<Block>,
    pub stop: Stop,
    /// Absent where Lens itself made the calls, as on a resume.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

impl Reply {
    /// What the model said, without its reasoning.
    pub fn text(&self) -> String {
        let blocks = self.blocks.iter();
        blocks.filter_map(|block| if let Block::Text { text } = block { Some(text.as_str()) } else { None }).collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|block| if let Block::Call(call) = block { Some(call) } else { None })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Block {
    Text { text: String },
    Reasoning { text: String },
    Call(Call),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Stop {
    /// The model reached its limit of output tokens.
    Length,
    Refusal,
    /// The turn ended in mid-reply. The model does not see such a reply again.
    Cut,
    #[serde(other)]
    Done,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// All input, `cachedTokens` included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    /// All output, reasoning included.
    pub output_tokens: u64,
    /// Null if the price of any of it is unknown.
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        let first = *self == Self::default();
        self.cost_usd = if first { more.cost_usd } else { self.cost_usd.zip(more.cost_usd).map(|(a, b)| a + b) };
        self.input_tokens += more.input_tokens;
        self.cached_tokens += more.cached_tokens;
        self.output_tokens += more.output_tokens;
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum HistoryPart {
    /// Earlier reasoning, with its signatures.
    Reasoning,
    Images,
    /// What earlier turns sent and never had an answer to.
    Unanswered,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnEnd {
    pub prompt: String,
    pub outcome: Outcome,
    /// Unless the outcome is `done`: the cause, and what to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The final reply, parsed, if the prompt gave a schema.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub output: Option<Value>,
}

/// Keeps a `null` that is there apart from a field that is not.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Done,
    Cancelled,
    /// A cost, step or time limit was reached.
    Limit,
    /// The daemon stopped or was killed.
    Interrupted,
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Delta {
    /// `reply`, or the id of the call whose output this is.
    pub item: String,
    pub kind: DeltaKind,
    /// Where `text` starts in this item's text of this kind, in UTF-8 bytes. A new attachment starts
    /// again from 0. A command's output skips ahead when it outruns the client.
    pub offset: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum DeltaKind {
    Text,
    Reasoning,
    Output,
}

impl Event {
    /// Whether this event replaces or voids the deltas of `item`.
    pub fn finishes(&self, item: &str) -> bool {
        match self {
            Self::Reply(_) | Self::Retry { .. } | Self::TurnEnded(_) => item == REPLY_ITEM,
            Self::ToolFinished(result) => result.view.call == item,
            _ => false,
        }
    }

    /// What the model request behind this event used.
    pub fn usage(&self) -> Option<Usage> {
        match self {
            Self::Reply(reply) => reply.usage,
            Self::Summarised { usage, .. } => Some(*usage),
            Self::DelegationEnded(end) => end.usage,
            _ => None,
        }
    }
}
