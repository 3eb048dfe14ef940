//! Events as plain text: a line of progress each, or a whole document.

use lens_protocol::{Block, Content, Decision, Event, Outcome, Record, SessionInfo, ToolStatus};

use crate::text::one_line;

const LINE_CHARS: usize = 160;

/// What is worth saying of an event, apart from the words of prompts and replies.
pub fn progress(event: &Event) -> Option<String> {
    Some(match event {
        Event::Notice { text } => text.clone(),
        Event::Retry { wait_ms, reason, .. } => format!("Retrying in {:.1} s: {reason}", *wait_ms as f64 / 1000.0),
        Event::ApprovalRequested(approval) => {
            let (view, diff) = (&approval.view, approval.diff.as_deref().unwrap_or_default());
            format!(
                "? {} {}\n{diff}  {} Call {} waits for an answer.",
                view.tool, view.description, approval.reason, view.call
            )
        }
        Event::ApprovalAnswered { answer, .. } => {
            if answer.decision == Decision::Deny { "  Denied." } else { "  Approved." }.to_owned()
        }
        Event::ToolStarted(view) => format!("• {} {}", view.tool, one_line(&view.description, LINE_CHARS)),
        Event::ToolFinished(result) if result.status != ToolStatus::Ok => {
            let (view, last_line) = (&result.view, result.text.lines().last().unwrap_or_default());
            let call = one_line(&format!("{} {}", view.tool, view.description), LINE_CHARS);
            let why = if result.status == ToolStatus::NeedsPermission { "needs permission" } else { last_line };
            format!("✗ {call}: {}", one_line(why, LINE_CHARS))
        }
        Event::Delegated { session, .. } => format!("  To follow it: lens session watch {session}"),
        Event::JobEnded { job, how } => format!("Job {} has ended: {how}.", job.id),
        Event::Changed(recorded) => {
            let (first, others) = recorded.unrecorded.split_first()?;
            let others = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
            format!("Undo cannot take back {}{others}: {}.", first.path.display(), first.reason)
        }
        Event::Rewound { turn } => format!("The conversation was taken back to before turn {turn}."),
        Event::Compacted { .. } => "The history was compacted.".to_owned(),
        _ => return None,
    })
}

/// An event as `session show` and `session watch` print it.
pub fn plain(event: &Event) -> Option<String> {
    match event {
        Event::Prompt(prompt) => Some(format!("\n{}\n", quoted(&prompt.text))),
        Event::Reply(reply) => Some(reply.text()).filter(|text| !text.trim().is_empty()),
        Event::TurnEnded(end) => end.error.clone(),
        event => progress(event),
    }
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

/// In a fence that is longer than any run of backticks inside.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

pub fn markdown(session: &SessionInfo, records: &[Record]) -> String {
    let mut blocks = vec![format!("# {}", session.title)];
    let mut last_speaker = "";
    for record in records {
        let (speaker, parts) = match &record.event {
            Event::Prompt(prompt) => {
                let files = prompt.files.iter().map(|file| match &file.content {
                    Content::Text(text) => fenced("text", &format!("{}:\n{text}", file.name)),
                    Content::Image(_) => fenced("text", &format!("{} (an image)", file.name)),
                });
                ("User", std::iter::once(prompt.text.clone()).chain(files).collect())
            }
            Event::Reply(reply) => {
                let part = |block: &Block| match block {
                    Block::Text { text } => Some(text.clone()),
                    Block::Reasoning { text } => Some(quoted(text)),
                    Block::Call(_) => None,
                };
                ("Lens", reply.blocks.iter().filter_map(part).collect())
            }
            Event::ToolFinished(result) => {
                let call =
                    fenced("text", &format!("{}: {}\n\n{}", result.view.tool, result.view.description, result.text));
                ("Lens", std::iter::once(call).chain(result.diff.iter().map(|diff| fenced("diff", diff))).collect())
            }
            Event::TurnEnded(end) if end.outcome != Outcome::Done => {
                ("Lens", end.error.iter().map(|why| quoted(why)).collect())
            }
            _ => (last_speaker, Vec::new()),
        };
        if std::mem::replace(&mut last_speaker, speaker) != speaker {
            blocks.push(format!("## {speaker}"));
        }
        blocks.extend(parts.into_iter().filter(|part: &String| !part.trim().is_empty()));
    }
    blocks.join("\n\n") + "\n"
}
