//! From a session's events to lines: those that are finished, and those that still change.

use lens_protocol::{
    Action, Block, CallView, Decision, Delta, DeltaKind, Event, Outcome, Prompt, Reply, ToolResult, TurnEnd,
};
use ratatui::style::Style;

use super::calls;
use super::echo::{as_typed, echo};
use super::markdown::Markdown;
use crate::text::one_line;
use crate::transcript;
use crate::ui::{Line, lines, theme};

/// How much is kept of a command's output and of reasoning, while they stream.
const TAIL_BYTES: usize = 4096;
const TAIL_ROWS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Brief,
    /// As brief, without waiting for a highlighter to load.
    Replay,
    /// With reasoning, and all that each call returned.
    Full,
}

/// A blank line parts two blocks, unless they are of one kind that is not `Other`.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Reply,
    Call,
    Other,
}

pub struct Flow {
    pub detail: Detail,
    pub width: usize,
    /// A prompt is printed when the model is given it.
    pub waiting: Vec<Prompt>,
    /// That of the running turn, else the last.
    pub action: Action,
    finished: Vec<Line>,
    last: Kind,
    reply: Markdown,
    streamed: String,
    reasoning: String,
    running: Vec<(CallView, String)>,
    /// The notices that turns have begun with. Each is worth reading once.
    told: Vec<String>,
    is_turn_new: bool,
}

fn extend_tail(tail: &mut String, delta: &Delta) {
    if delta.offset == 0 {
        tail.clear();
    }
    tail.push_str(&delta.text);
    tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES)));
}

fn last_rows(mut rows: Vec<Line>, most: usize) -> Vec<Line> {
    rows.split_off(rows.len().saturating_sub(most))
}

impl Flow {
    pub fn new(detail: Detail, width: usize) -> Self {
        Self {
            detail,
            width,
            waiting: Vec::new(),
            action: Action::Message,
            finished: Vec::new(),
            last: Kind::Other,
            reply: Markdown::default(),
            streamed: String::new(),
            reasoning: String::new(),
            running: Vec::new(),
            told: Vec::new(),
            is_turn_new: false,
        }
    }

    pub fn take_finished(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.finished)
    }

    pub fn block(&mut self, rows: Vec<Line>) {
        self.add(Kind::Other, rows);
    }

    pub fn note(&mut self, text: &str, style: Style) {
        self.block(lines::styled(text, style).iter().flat_map(|line| lines::wrap(line, self.width)).collect());
    }

    fn gap_before(&self, kind: Kind, rows: &[Line]) -> Option<Line> {
        (!rows.is_empty() && (kind != self.last || kind == Kind::Other)).then(Line::default)
    }

    fn add(&mut self, kind: Kind, rows: Vec<Line>) {
        self.finished.extend(self.gap_before(kind, &rows));
        self.last = if rows.is_empty() { self.last } else { kind };
        self.finished.extend(rows);
    }

    pub fn activity(&self) -> &'static str {
        match self.action {
            Action::Compact => "Compacting",
            _ if !self.running.is_empty() => "Running",
            _ if self.streamed.is_empty() && !self.reasoning.is_empty() => "Thinking",
            _ => "Working",
        }
    }

    /// The last rows of what is not finished.
    pub fn live(&self, most: usize) -> Vec<Line> {
        let (kind, rows) = if !self.running.is_empty() {
            let output_rows = if most == usize::MAX { most } else { TAIL_ROWS };
            let call = |(view, output): &(CallView, String)| {
                std::iter::once(calls::running(view, self.width)).chain(last_rows(calls::output(output), output_rows))
            };
            (Kind::Call, self.running.iter().flat_map(call).collect())
        } else if self.streamed.is_empty() {
            let thought = self.reasoning.trim_end().lines().last().map(|text| lines::line(text, theme::DIM.italic()));
            (Kind::Other, last_rows(thought.map(|line| lines::wrap(&line, self.width)).unwrap_or_default(), 2))
        } else {
            (Kind::Reply, self.reply.preview(self.width).iter().flat_map(|row| lines::fold(row, self.width)).collect())
        };
        self.gap_before(kind, &rows).into_iter().chain(last_rows(rows, most)).collect()
    }

    pub fn show(&mut self, event: &Event) {
        self.is_turn_new =
            matches!(event, Event::TurnStarted(_)) || (self.is_turn_new && matches!(event, Event::Notice { .. }));
        match event {
            Event::Notice { text } if self.is_turn_new && self.told.contains(text) => {}
            Event::Notice { text } if self.is_turn_new => {
                self.told.push(text.clone());
                self.note(text, theme::DIM);
            }
            Event::WorktreeOpened(worktree) => {
                self.note(&format!("This session works in {}.", worktree.path.display()), theme::DIM);
            }
            Event::Prompt(prompt) => self.waiting.push(prompt.clone()),
            Event::TurnStarted(turn) => self.action = self.show_prompt(&turn.prompt).unwrap_or_default(),
            Event::Steered { prompt } => drop(self.show_prompt(prompt)),
            Event::Delta(delta) => self.show_delta(delta),
            Event::Reply(reply) => self.show_reply(reply),
            Event::ToolStarted(view) => self.running.push((view.clone(), String::new())),
            Event::ToolFinished(result) => self.show_result(result),
            Event::ApprovalAnswered { answer, .. } if answer.decision == Decision::Always => {
                self.note("Allowed from now on in this project. `lens rules` lists and removes rules.", theme::DIM);
            }
            Event::ApprovalRequested(_) | Event::ApprovalAnswered { .. } => {}
            Event::TurnEnded(end) => self.show_end(end),
            event => {
                if let Event::Retry { .. } = event {
                    self.end_reply();
                }
                transcript::progress(event).inspect(|text| self.note(text, theme::DIM));
            }
        }
    }

    fn take_waiting(&mut self, id: &str) -> Option<Prompt> {
        self.waiting.iter().position(|prompt| prompt.prompt == id).map(|index| self.waiting.remove(index))
    }

    fn show_prompt(&mut self, id: &str) -> Option<Action> {
        let prompt = self.take_waiting(id)?;
        let mut rows = echo(&as_typed(&prompt), self.width, self.detail == Detail::Full);
        rows.extend(prompt.files.iter().map(|file| lines::line(format!("  + {}", file.name), theme::DIM)));
        if prompt.action != Action::Compact {
            self.block(rows);
        }
        Some(prompt.action)
    }

    fn show_delta(&mut self, delta: &Delta) {
        match delta.kind {
            // A new connection starts each item again.
            DeltaKind::Text => {
                self.stream(delta.text.get(self.streamed.len().saturating_sub(delta.offset)..).unwrap_or_default());
            }
            DeltaKind::Reasoning => extend_tail(&mut self.reasoning, delta),
            DeltaKind::Output => {
                let call = self.running.iter_mut().filter(|(view, _)| view.call == delta.item);
                call.for_each(|(_, output)| extend_tail(output, delta));
            }
        }
    }

    fn stream(&mut self, text: &str) {
        self.streamed.push_str(text);
        self.reply.highlights = self.detail == Detail::Brief;
        let rows = self.reply.push(text, self.width);
        self.add(Kind::Reply, rows);
    }

    pub fn end_reply(&mut self) {
        let rows = std::mem::take(&mut self.reply).finish(self.width);
        self.add(Kind::Reply, rows);
        (self.streamed, self.reasoning) = Default::default();
        self.last = if self.last == Kind::Reply { Kind::Other } else { self.last };
    }

    fn show_reply(&mut self, reply: &Reply) {
        for block in &reply.blocks {
            if let (Block::Reasoning { text }, Detail::Full) = (block, self.detail) {
                self.note(text.trim(), theme::DIM.italic());
            }
        }
        let text = reply.text();
        let same = text.bytes().zip(self.streamed.bytes()).take_while(|(whole, shown)| whole == shown).count();
        let mut rest = text.floor_char_boundary(same);
        // What is stored may differ from what streamed, by a secret that was masked.
        if same < self.streamed.len().min(text.len()) {
            self.end_reply();
            rest = text[..rest].rfind('\n').map_or(0, |end| end + 1);
        }
        self.stream(&text[rest..]);
        self.end_reply();
    }

    fn show_result(&mut self, result: &ToolResult) {
        self.running.retain(|(view, _)| view.call != result.view.call);
        let is_whole = self.detail == Detail::Full || self.action == Action::Shell;
        self.add(if is_whole { Kind::Other } else { Kind::Call }, calls::finished(result, self.width, is_whole));
    }

    fn show_end(&mut self, end: &TurnEnd) {
        if let Some(prompt) = self.take_waiting(&end.prompt) {
            return self.note(&format!("Not sent: {}", one_line(&as_typed(&prompt), 60)), theme::DIM);
        }
        self.end_reply();
        self.running.clear();
        let error = end.error.as_deref().unwrap_or_default();
        match end.outcome {
            Outcome::Cancelled => self.note(error, theme::DIM),
            Outcome::Interrupted => self.note(&error.replace("--resume", "/resume"), theme::notable()),
            _ => self.note(error, theme::bad()),
        }
    }
}
