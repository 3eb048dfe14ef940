//! How the user's own words look.

use lens_protocol::{Action, Prompt};

use super::calls;
use crate::ui::{Line, lines, theme};

const PROMPT_ROWS: usize = 20;

pub fn as_typed(prompt: &Prompt) -> String {
    match prompt.action {
        Action::Shell => format!("!{}", prompt.text),
        Action::Compact => format!("/compact {}", prompt.text),
        Action::Message | Action::Resume => prompt.text.clone(),
    }
}

/// The user's words, as they stay in the scrollback.
pub fn echo(text: &str, width: usize, is_whole: bool) -> Vec<Line> {
    let most = if is_whole { usize::MAX } else { PROMPT_ROWS };
    let mut texts = text.lines();
    let wrap = |text: &str| {
        let shown = &text[..text.floor_char_boundary(most.saturating_mul(width))];
        lines::wrap(
            &lines::line(if shown == text { text.to_owned() } else { format!("{shown}…") }, theme::BOLD),
            width.saturating_sub(2),
        )
    };
    let mut rows: Vec<Line> = texts.by_ref().take(most).flat_map(wrap).collect();
    rows.extend(Some(texts.count()).filter(|more| *more > 0).map(calls::more_lines));
    lines::hang(lines::span("› ", theme::accent().bold()), rows)
}
