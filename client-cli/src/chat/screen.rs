//! Laying out the live rows, and adding to the scrollback.

use anyhow::Result;

use super::{Chat, status};
use crate::text::one_line;
use crate::ui::{Line, lines, theme};

const SPINNER: [&str; 8] = ["⠋", "⠙", "⠸", "⢰", "⣠", "⣄", "⡆", "⠇"];
const WAITING_SHOWN: usize = 3;

impl Chat<'_> {
    /// Prints plain text, in this terminal only.
    pub fn say(&mut self, text: &str) -> Result<()> {
        self.flow.note(text, theme::PLAIN);
        self.flush()
    }

    /// Prints styled lines, in this terminal only.
    pub fn print(&mut self, lines: Vec<Line>) -> Result<()> {
        self.flow.block(lines);
        self.flush()
    }

    /// Waits for `work`. The prompt stays on the screen and takes text meanwhile.
    pub async fn wait<T>(&mut self, work: impl Future<Output = T>) -> Result<T> {
        self.draw()?;
        let (above, below) = self.around_prompt();
        self.composer.during(self.terminal, &above, &below, work).await
    }

    /// Prints what is finished, and removes the live rows.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.terminal.print(&self.flow.take_finished())
    }

    pub(super) fn draw(&mut self) -> Result<()> {
        self.flow.width = self.terminal.size().0;
        let (finished, (mut above, below)) = (self.flow.take_finished(), self.around_prompt());
        let Some((rows, cursor)) = self.question_rows() else {
            return self.composer.draw(self.terminal, &finished, &above, &below);
        };
        let cursor = cursor.map(|(row, column)| (above.len() + row, column));
        above.extend(rows.into_iter().chain(below));
        self.terminal.draw(&finished, above, cursor)
    }

    fn around_prompt(&self) -> (Vec<Line>, Vec<Line>) {
        let (width, height) = self.terminal.size();
        let mut above = self.flow.live(height / 2);
        above.push(Line::default());
        if self.session.next_frame().is_some() {
            let doing = format!(" {} {}s · esc cancels", self.flow.activity(), self.session.elapsed().as_secs());
            let spinner = lines::span(SPINNER[self.session.frame() % SPINNER.len()], theme::accent());
            above.push(vec![spinner, lines::span(doing, theme::DIM)].into());
        }
        let (queue, label) = (&self.session.detail.queue, if self.session.is_running() { "next" } else { "held" });
        let waiting =
            queue.iter().take(WAITING_SHOWN).map(|prompt| format!("{label}: {}", one_line(&prompt.text, width)));
        let more = queue.get(WAITING_SHOWN).map(|_| format!("and {} more", queue.len() - WAITING_SHOWN));
        above.extend(waiting.chain(more).map(|text| lines::line(format!("↳ {text}"), theme::DIM)));
        above.extend(self.reminder().iter().flat_map(|line| lines::wrap(line, width)));

        let mut below = self.menu.rows(height / 3);
        if below.is_empty() {
            below.push(
                self.hint.map_or_else(|| status::line(self), |hint| lines::line(format!("  {hint}"), theme::DIM)),
            );
        }
        (above, below)
    }
}
