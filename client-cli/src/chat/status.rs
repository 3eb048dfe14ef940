//! The line below the prompt.

use lens_protocol::{Mode, Usage};
use ratatui::text::Span;

use super::Chat;
use crate::text::{cost, counted};
use crate::ui::{Line, lines, theme};

pub type Item = Option<Span<'static>>;

/// From left to right. A narrow window loses the last ones.
const ITEMS: &[fn(&Chat) -> Item] = &[
    offline,
    mode,
    super::verification::item,
    model,
    super::editor::status,
    context,
    spent,
    others,
    jobs,
    worktree,
    help,
];

pub fn line(chat: &Chat) -> Line {
    let items = ITEMS.iter().filter_map(|item| item(chat));
    let spans = items.flat_map(|item| [Span::styled(" · ", theme::DIM), item]).skip(1);
    std::iter::once(Span::raw("  ")).chain(spans).collect()
}

pub fn dim(text: impl AsRef<str>) -> Item {
    Some(lines::span(text, theme::DIM))
}

fn offline(chat: &Chat) -> Item {
    (!chat.client.is_connected()).then(|| lines::span("daemon stopped", theme::notable()))
}

fn mode(chat: &Chat) -> Item {
    let (next, running) = (chat.options.mode, chat.session.detail.turn.as_ref().filter(|_| chat.session.is_running()));
    let now = running.map_or(next, |turn| turn.mode);
    let style = match now.max(next) {
        Mode::Ask if now == next => theme::DIM,
        Mode::ForceAll => theme::bad().bold(),
        _ => theme::accent(),
    };
    Some(lines::span(if now == next { now.to_string() } else { format!("{now}, then {next}") }, style))
}

fn model(chat: &Chat) -> Item {
    match (&chat.session.detail.turn, &chat.model) {
        (Some(turn), choice)
            if chat.session.is_running() && choice.as_ref().is_none_or(|it| it.model != turn.model) =>
        {
            dim(&turn.model)
        }
        (_, choice) => {
            let choice = choice.as_ref()?;
            dim(choice.effort.map_or(choice.model.clone(), |effort| format!("{} {effort}", choice.model)))
        }
    }
}

fn context(chat: &Chat) -> Item {
    let detail = &chat.session.detail;
    let percent = (detail.context_tokens * 100).checked_div(detail.turn.as_ref()?.context_window)?;
    Some(lines::span(format!("{percent}% context"), if percent >= 75 { theme::notable() } else { theme::DIM }))
}

fn spent(chat: &Chat) -> Item {
    let usage: &Usage = &chat.session.detail.usage;
    usage.cost_usd.and_then(|_| dim(cost(usage)))
}

fn others(chat: &Chat) -> Item {
    let others = chat.session.clients.checked_sub(1).filter(|others| *others > 0)?;
    dim(counted(others, "other client"))
}

fn jobs(chat: &Chat) -> Item {
    let jobs = &chat.session.detail.jobs;
    jobs.first().and_then(|_| dim(counted(jobs.len(), "job")))
}

fn worktree(chat: &Chat) -> Item {
    dim("worktree").filter(|_| chat.options.worktree || chat.session.detail.worktree.is_some())
}

fn help(chat: &Chat) -> Item {
    dim("/help").filter(|_| chat.session.detail.turn.is_none())
}
