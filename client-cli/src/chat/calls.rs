//! How a tool call looks: waiting for a yes, running, and finished.

use lens_protocol::{Approval, CallView, ToolKind, ToolResult, ToolStatus};
use ratatui::text::Span;

use crate::text::{counted, one_line};
use crate::ui::{Line, diff, lines, theme};

pub fn more_lines(count: usize) -> Line {
    lines::line(format!("… {} (ctrl+o)", counted(count, "more line")), theme::DIM)
}

fn indented(rows: impl IntoIterator<Item = Line>) -> Vec<Line> {
    lines::hang(Span::raw("  "), rows)
}

fn heading(mark: Span<'static>, view: &CallView) -> Line {
    vec![mark, lines::span(format!(" {} ", view.tool), theme::BOLD)].into()
}

/// One row. The description gives way to the summary, down to half of the width.
fn compact(mark: Span<'static>, view: &CallView, summary: Vec<Span<'static>>, width: usize) -> Line {
    let mut line = heading(mark, view);
    line.push_span(lines::span(one_line(&view.description, width), theme::PLAIN));
    let mut line = lines::clip(line, width.saturating_sub(summary.iter().map(Span::width).sum()).max(width / 2));
    line.extend(summary);
    lines::clip(line, width)
}

pub fn running(view: &CallView, width: usize) -> Line {
    compact(lines::span("•", theme::accent()), view, Vec::new(), width)
}

/// Without its colour codes, and with only the last state of a line that was drawn over.
pub fn output(text: &str) -> Vec<Line> {
    let row = |text: &str| {
        let last = text.rsplit('\r').find(|state| !state.is_empty()).unwrap_or_default();
        lines::line(anstream::adapter::strip_str(last).to_string(), theme::DIM)
    };
    indented(text.trim_end().lines().map(row))
}

fn summary(result: &ToolResult) -> Vec<Span<'static>> {
    let last_line = one_line(result.text.trim_end().lines().last().unwrap_or_default(), 200);
    let count = result.text.lines().count();
    let text = match (&result.diff, result.status, result.view.kind) {
        (Some(diff), ToolStatus::Ok, _) => {
            let body = || diff.lines().skip_while(|line| !line.starts_with("@@"));
            let [added, removed] = ['+', '-'].map(|sign| body().filter(|line| line.starts_with(sign)).count());
            return vec![
                lines::span(format!("  +{added}"), theme::good()),
                lines::span(format!(" -{removed}"), theme::bad()),
            ];
        }
        (_, ToolStatus::Ok, ToolKind::Run) if count == 1 => last_line,
        (_, ToolStatus::Ok, _) => counted(count, "line"),
        _ => last_line.trim_start_matches("Permission denied. ").to_owned(),
    };
    vec![lines::span(format!("  {text}"), theme::DIM)]
}

pub fn finished(result: &ToolResult, width: usize, is_whole: bool) -> Vec<Line> {
    let (view, is_ok) = (&result.view, result.status == ToolStatus::Ok);
    let mark = if is_ok { lines::span("✓", theme::good()) } else { lines::span("✗", theme::bad()) };
    if is_whole {
        let body = result.diff.as_deref().filter(|_| is_ok).map_or_else(|| output(&result.text), diff::colored);
        return described(mark, view, width).into_iter().chain(body).collect();
    }
    // The user sees all that the model stores.
    if view.kind == ToolKind::Memory && is_ok {
        return described(mark, view, width);
    }
    vec![compact(mark, view, summary(result), width)]
}

/// With the exact description: beside the tool's name if it fits there, else below it.
fn described(mark: Span<'static>, view: &CallView, width: usize) -> Vec<Line> {
    let mut first = heading(mark, view);
    // A CR is part of the command, even before a line's end.
    let rows: Vec<Line> = view.description.split('\n').map(|text| lines::line(text, theme::PLAIN)).collect();
    if rows.len() == 1 && first.width() + rows[0].width() <= width {
        first.extend(rows.into_iter().flatten());
        return vec![first];
    }
    let fit = if view.kind == ToolKind::Memory { lines::wrap } else { lines::fold };
    std::iter::once(first).chain(indented(rows.iter().flat_map(|row| fit(row, width.saturating_sub(2))))).collect()
}

pub fn approval(approval: &Approval, width: usize) -> Vec<Line> {
    let mut rows = described(lines::span("?", theme::notable().bold()), &approval.view, width);
    let diff = approval.diff.as_deref().unwrap_or_default();
    // The file is named above.
    let names = if diff.starts_with("--- ") && !diff.contains("\n+++ /dev/null\n") { 2 } else { 0 };
    rows.extend(indented(diff::colored(diff).into_iter().skip(names)));
    rows.extend(indented(lines::wrap(&lines::line(&approval.reason, theme::DIM), width.saturating_sub(2))));
    rows
}
