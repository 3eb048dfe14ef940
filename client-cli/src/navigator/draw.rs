//! A frame costs as much as the rows on the screen, however many findings there are.

use lens_protocol::{Finding, Severity};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::text::Text;
use ratatui::widgets::{Block, BorderType, Padding};

use super::Navigator;
use crate::text::one_line;
use crate::ui::lines::{self, span};
use crate::ui::{Line, theme};

const INDENT: &str = "      ";

/// All that is known of a finding but its place.
pub fn details(finding: &Finding) -> impl Iterator<Item = Line> {
    let message = finding.message.lines().map(|text| lines::line(text, theme::PLAIN));
    let action = finding.action.iter().map(|action| lines::line(format!("→ {action}"), theme::accent()));
    let detail = finding.detail.iter().flat_map(|detail| detail.lines()).map(|text| lines::line(text, theme::DIM));
    message.chain(action).chain(detail)
}

impl Navigator {
    pub(super) fn render(&mut self, frame: &mut Frame) {
        let hints = lines::wrap(&self.hints(), frame.area().width.into());
        let rows = [Constraint::Fill(1), Constraint::Length(hints.len().min(2) as u16)];
        let [list, footer] = Layout::vertical(rows).areas(frame.area());
        let border = Block::bordered()
            .border_type(BorderType::Rounded)
            .padding(Padding::horizontal(1))
            .title(lines::line(format!(" {} ", self.title), theme::BOLD))
            .title_bottom(lines::line(self.counts(), theme::PLAIN).right_aligned());
        let body = border.inner(list);
        let size = (body.width.into(), body.height.into());
        self.page = size.1;
        self.scroll_to_cursor(size);
        let rows = (self.top..self.shown.len()).flat_map(|place| self.rows_of(place, size));
        let mut text: Text = rows.take(size.1).collect();
        if self.shown.is_empty() {
            text = lines::line("No findings.", theme::DIM).into();
        }
        frame.render_widget(border, list);
        frame.render_widget(text, body);
        frame.render_widget(Text::from(hints), footer);
    }

    /// By as little as brings all the rows of the current finding into view.
    fn scroll_to_cursor(&mut self, size: (usize, usize)) {
        let mut used = 0;
        let fits = |place: &usize| {
            used += self.rows_of(*place, size).len();
            used <= size.1
        };
        let upwards = (self.top..self.shown.len().min(self.cursor + 1)).rev();
        self.top = upwards.take_while(fits).last().unwrap_or(self.cursor);
    }

    fn rows_of(&self, place: usize, (width, height): (usize, usize)) -> Vec<Line> {
        let index = self.shown[place];
        let (finding, is_open) = (&self.findings[index], self.expanded.contains(&index));
        let (sign, colour) = match finding.severity {
            Severity::Error => ("✗", theme::bad()),
            Severity::Warning => ("!", theme::notable()),
            Severity::Info => ("·", theme::DIM),
        };
        let cursor = if place == self.cursor { "›" } else { " " };
        let tick = if self.selected.contains(&index) { "[x]" } else { "[ ]" };
        let mut head = Line::from(vec![
            span(format!("{cursor} {tick} "), theme::PLAIN),
            span(format!("{sign} {} ", finding.kind), colour),
            span(finding.place(), theme::accent()),
            span(format!(" {}", one_line(if is_open { "" } else { &finding.message }, width)), theme::PLAIN),
        ]);
        if place == self.cursor {
            head = head.style(theme::SELECTED);
        }
        let mut rows = vec![lines::clip(head, width)];
        if is_open {
            let room = width.saturating_sub(INDENT.len()).max(1);
            let wrapped = details(finding).flat_map(|line| lines::wrap(&line, room));
            rows.extend(lines::hang(span(INDENT, theme::PLAIN), wrapped.take(height)));
        }
        if rows.len() > height.max(2) {
            rows.truncate(height.max(2) - 1);
            rows.push(lines::line(format!("{INDENT}… v shows the rest"), theme::DIM));
        }
        rows
    }

    fn counts(&self) -> String {
        let mut parts = vec![format!("{}/{}", self.shown.len().min(self.cursor + 1), self.shown.len())];
        if !self.filter.text().is_empty() {
            parts.push(format!("of {} with /{}", self.findings.len(), self.filter.text()));
        }
        parts.extend((!self.selected.is_empty()).then(|| format!("· {} selected", self.selected.len())));
        format!(" {} ", parts.join(" "))
    }

    fn hints(&self) -> Line {
        if let Some(complaint) = &self.complaint {
            return lines::line(complaint, theme::bad());
        }
        if self.is_typing {
            return lines::line(format!("/{}▏ enter keeps · esc clears", self.filter.text()), theme::PLAIN);
        }
        let trace = if self.can_trace { " · t trace" } else { "" };
        let hints = "↑↓ move · enter expand · s select · S all · e fix · o open · v view · / filter";
        lines::line(format!("{hints}{trace} · q close"), theme::DIM)
    }
}
