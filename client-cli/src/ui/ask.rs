//! Small questions, asked in the terminal's flow, or over the last row of a full-screen view.

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyModifiers};

use super::field::Field;
use super::{Line, Terminal, is_back, lines, theme};

impl Terminal {
    /// Waits for one of the keys, as in `[('y', "yes"), ('n', "no")]`. Nothing, if the user backs out. A paste never
    /// answers.
    pub async fn ask(&self, question: &str, choices: &[(char, &str)]) -> Result<Option<char>> {
        let mut line = lines::line(question, theme::BOLD);
        for (key, label) in choices {
            line.extend([lines::span(format!("  {key} "), theme::accent()), lines::span(label, theme::PLAIN)]);
        }
        let choice = loop {
            self.draw_question(lines::wrap(&line, self.size().0), None)?;
            let Event::Key(key) = self.next().await? else { continue };
            let is_typed =
                |letter| key.code == KeyCode::Char(letter) && (key.modifiers - KeyModifiers::SHIFT).is_empty();
            let choice = choices.iter().find(|choice| is_typed(choice.0));
            if choice.is_some() || is_back(key) {
                break choice;
            }
        };
        self.close_question(question, choice.map_or("cancelled", |choice| choice.1))?;
        Ok(choice.map(|choice| choice.0))
    }

    pub async fn confirm(&self, question: &str) -> Result<bool> {
        Ok(self.ask(question, &[('y', "yes"), ('n', "no")]).await? == Some('y'))
    }

    /// A line of text, or nothing if the user backs out.
    pub async fn input(&self, question: &str, initial: &str) -> Result<Option<String>> {
        let (mut field, label) = (Field::default(), lines::span(format!("{question} "), theme::BOLD));
        field.set(initial);
        let answer = loop {
            let (rows, (row, column)) = field.layout(self.size().0.saturating_sub(label.width()), 5);
            self.draw_question(lines::hang(label.clone(), rows), Some((row, label.width() + column)))?;
            match self.next().await? {
                Event::Key(key) if is_back(key) => break None,
                Event::Key(key) if key.code == KeyCode::Enter => break Some(field.set("")),
                Event::Key(key) => field.key(key),
                Event::Paste(text) => field.paste(text.trim()),
                _ => {}
            }
        };
        self.close_question(question, answer.as_deref().unwrap_or("cancelled"))?;
        Ok(answer)
    }

    /// Says what is going on until `work` is done. Nothing, if the user backs out first, which drops it.
    pub async fn busy<T>(&self, doing: &str, work: impl Future<Output = T>) -> Result<Option<T>> {
        let mut work = std::pin::pin!(work);
        let result = loop {
            self.draw_question(vec![lines::line(format!("{doing} (esc cancels)"), theme::DIM)], None)?;
            tokio::select! {
                result = &mut work => break Some(result),
                event = self.next() => if event?.as_key_event().is_some_and(is_back) {
                    break None;
                },
            }
        };
        self.print(&[]).map(|()| result)
    }

    fn draw_question(&self, rows: Vec<Line>, cursor: Option<(usize, usize)>) -> Result<()> {
        if self.is_full_screen() {
            self.print(&[])?;
            crate::output::print(&format!("\x1b[{}H\x1b[J", self.size().1.saturating_sub(rows.len()) + 1))?;
        }
        self.draw(&[], rows, cursor)
    }

    fn close_question(&self, question: &str, answer: &str) -> Result<()> {
        let record = vec![lines::span(question, theme::PLAIN), lines::span(format!(" {answer}"), theme::accent())];
        self.print(&if self.is_full_screen() { Vec::new() } else { lines::wrap(&record.into(), self.size().0) })
    }
}
