use lens_protocol::{Activity, CommitDetail, CommitInfo};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Text;
use ratatui::widgets::{Block, Borders, Padding};

use super::browser::Browser;
use crate::git::short;
use crate::text::one_line;
use crate::ui::{Line, lines, theme, with_footer};

const HINTS: &str = "enter diff · / filter · a ask · ? ask history · x revert · c commit · q quit";
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// From this width, the detail is beside the list rather than below it.
const WIDE: u16 = 130;
const AUTHOR_WIDTH: usize = 14;
const MAX_FILES: usize = 200;

pub fn screen(browser: &mut Browser, frame: &mut Frame) {
    let (filter, count) = (browser.filter.text(), browser.commits.len());
    let place =
        format!("{} of {count}{}", count.min(browser.place() + 1), if browser.next.is_some() { "+" } else { "" });
    let title =
        if filter.is_empty() { format!("Timeline · {place}") } else { format!("Timeline · {place} · /{filter}") };
    let typed = format!("/{filter}");
    let footer = if browser.is_typing { &typed } else { browser.notice.as_deref().unwrap_or(HINTS) };
    let body = with_footer(frame, &title, footer);
    if browser.is_typing {
        let column = lines::line(browser.filter.before_cursor(), theme::PLAIN).width() + 1;
        frame.set_cursor_position((column.min(body.width.into()) as u16, body.bottom()));
    }
    let [top, rest] = Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(body);
    frame.render_widget(chart(&browser.activity, top.width.into()), top);
    let (layout, side) = match body.width >= WIDE {
        true => (Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]), Borders::LEFT),
        false => (Layout::vertical([Constraint::Fill(1), Constraint::Fill(1)]), Borders::TOP),
    };
    let [list_area, detail_area] = layout.areas(rest);
    list(browser, frame, list_area);
    let border = Block::new().borders(side).border_style(theme::DIM).padding(Padding::left(1));
    let inner = border.inner(detail_area);
    frame.render_widget(border, detail_area);
    let is_selected = |shown: &&CommitDetail| browser.selected().is_some_and(|commit| commit.hash == shown.info.hash);
    if let Some(shown) = browser.detail.as_ref().filter(is_selected) {
        let rows = detail(shown).into_iter().flat_map(|line| lines::wrap(&line, inner.width.max(1).into()));
        frame.render_widget(rows.take(inner.height.into()).collect::<Text>(), inner);
    }
}

fn list(browser: &mut Browser, frame: &mut Frame, area: Rect) {
    let (place, height) = (browser.place(), usize::from(area.height).max(1));
    (browser.top, browser.height) = (browser.top.clamp((place + 1).saturating_sub(height), place), height);
    let row = |(at, commit): (usize, &CommitInfo)| {
        let author = lines::clip(lines::line(&commit.author, theme::PLAIN), AUTHOR_WIDTH);
        let gap = " ".repeat(AUTHOR_WIDTH.saturating_sub(author.width()));
        let row = Line::from(vec![
            lines::span(format!("{} {} ", if at == place { '▸' } else { ' ' }, short(&commit.hash)), theme::accent()),
            lines::span(format!("{} {author}{gap} ", day(commit)), theme::DIM),
            lines::span(one_line(&commit.subject, 300), if at == place { theme::SELECTED } else { theme::PLAIN }),
        ]);
        lines::clip(row, area.width.into())
    };
    let mut rows: Text = browser.commits.iter().enumerate().skip(browser.top).take(height).map(row).collect();
    if browser.commits.is_empty() {
        rows.push_line(match () {
            () if browser.next.is_some() => "Searching…",
            () if browser.filter.text().is_empty() => "There is no commit yet.",
            () => "No commit matches.",
        });
    }
    frame.render_widget(rows, area);
}

pub fn day(commit: &CommitInfo) -> &str {
    commit.date.split('T').next().unwrap_or_default()
}

pub fn detail(commit: &CommitDetail) -> Vec<Line> {
    let CommitDetail { info, email, parents, body, files, .. } = commit;
    let merge = if parents.len() > 1 { " · a merge" } else { "" };
    let about = format!("{} · {} <{email}> · {}{merge}", short(&info.hash), info.author, info.date.replace('T', " "));
    let mut rows = vec![lines::line(&info.subject, theme::BOLD), lines::line(about, theme::DIM), Line::default()];
    rows.extend(lines::styled(body, theme::PLAIN).into_iter().chain((!body.is_empty()).then(Line::default)));
    rows.extend(files.iter().take(MAX_FILES).map(|file| {
        Line::from(vec![
            lines::span(&file.path, theme::PLAIN),
            lines::span(format!(" +{}", file.added), theme::good()),
            lines::span(format!(" -{}", file.removed), theme::bad()),
        ])
    }));
    rows.extend(
        (files.len() > MAX_FILES).then(|| lines::line(format!("and {} more", files.len() - MAX_FILES), theme::DIM)),
    );
    rows
}

fn chart(activity: &Activity, width: usize) -> Line {
    let counts = &activity.counts[activity.counts.len().saturating_sub(width.saturating_sub(28))..];
    let Some(most) = counts.iter().max() else { return Line::default() };
    let bar = |count: &usize| match count {
        0 => lines::span("·", theme::DIM),
        count => lines::span(BARS[(count * BARS.len()).div_ceil(*most) - 1].to_string(), theme::good()),
    };
    let legend = format!(" ≤{most} a {}, to {}", if activity.days == 1 { "day" } else { "week" }, activity.until);
    counts.iter().map(bar).chain([lines::span(legend, theme::DIM)]).collect()
}
