//! Completing slash commands, their arguments and `@` paths.

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent};
use lens_protocol::ProjectApiClient;

use super::Chat;
use super::slash::{self, Choice, Scope};
use crate::ui::{Line, best_matches, lines, theme};

const MAX_ROWS: usize = 8;

#[derive(Default)]
pub struct Menu {
    /// What `choices` are for: `@`, `/`, or a command with the arguments so far.
    subject: String,
    choices: Vec<Choice>,
    /// The draft up to the cursor, when `matches` were found.
    typed: String,
    /// Where the word that is being completed starts.
    start: usize,
    matches: Vec<usize>,
    /// Nothing, until an arrow is pressed.
    selected: Option<usize>,
}

/// What the last word of `typed` may be, and where its text starts.
fn subject(typed: &str) -> Option<(&str, usize)> {
    let start = typed.trim_end_matches(|c: char| !c.is_whitespace()).len();
    match typed[start..].chars().next() {
        Some('@') => Some(("@", start + 1)),
        Some('/') if start == 0 => Some(("/", 1)),
        _ => typed.starts_with('/').then_some((&typed[..start], start)),
    }
}

async fn choices(scope: &Scope, subject: &str) -> Result<Vec<Choice>> {
    if subject == "@" {
        return Ok(scope.client.files(scope.folder.clone()).await?.into_iter().map(Choice::bare).collect());
    }
    slash::complete(scope, subject).await
}

impl Menu {
    pub fn is_open(&self) -> bool {
        !self.matches.is_empty()
    }

    fn narrow(&mut self, typed: String, start: usize) {
        let (word, choices) = (&typed[start..], &self.choices);
        self.matches = best_matches(word, choices.iter().map(|choice| &choice.word));
        if self.subject != "@" {
            self.matches.sort_by_key(|at| (choices[*at].word != word, !choices[*at].word.starts_with(word)));
        }
        (self.typed, self.start, self.selected) = (typed, start, None);
    }

    pub fn rows(&self, most: usize) -> Vec<Line> {
        let (most, selected) = (most.clamp(1, MAX_ROWS), self.selected.unwrap_or(0));
        let shown = self.matches.iter().map(|at| &self.choices[*at]).enumerate();
        let shown: Vec<_> = shown.skip((selected + 1).saturating_sub(most)).take(most).collect();
        let width = shown.iter().map(|(_, choice)| choice.word.chars().count()).max().unwrap_or(0);
        let sign = if self.subject == "/" { "/" } else { "" };
        let row = |(index, choice): (usize, &Choice)| {
            let (mark, style) = if index == selected { ("▸", theme::accent().bold()) } else { (" ", theme::PLAIN) };
            let mut line = lines::line(format!("{mark} {sign}{}", choice.word), style);
            let gap = " ".repeat(width + 2 - choice.word.chars().count());
            line.extend((!choice.help.is_empty()).then(|| lines::span(format!("{gap}{}", choice.help), theme::DIM)));
            line
        };
        shown.into_iter().map(row).collect()
    }
}

impl Chat<'_> {
    pub(super) async fn refresh_menu(&mut self) -> Result<()> {
        // Typing goes on while choices are fetched.
        while self.menu.typed != self.composer.field.before_cursor() {
            let typed = self.composer.field.before_cursor().to_owned();
            let Some((subject, start)) = subject(&typed).filter(|_| !self.composer.is_recalling()) else {
                self.menu = Menu { typed, ..Menu::default() };
                break;
            };
            if self.menu.subject != subject {
                let (client, world) = (self.client.clone(), self.app.world());
                let provider = self.model.as_ref().map(|choice| choice.provider.clone());
                let scope = Scope { client, world, session: self.id(), folder: self.folder(), provider };
                self.menu.matches.clear();
                // The command itself reports what is wrong, if it is run.
                self.menu.choices = self.wait(choices(&scope, subject)).await?.unwrap_or_default();
                self.menu.subject = subject.to_owned();
            }
            self.menu.narrow(typed, start);
        }
        Ok(())
    }

    /// Says whether the key was for the menu.
    pub(super) async fn menu_key(&mut self, key: KeyEvent) -> Result<bool> {
        if !matches!(key.code, KeyCode::Tab | KeyCode::Enter | KeyCode::Up | KeyCode::Down | KeyCode::Esc) {
            return Ok(false);
        }
        // What has not been on the screen yet is completed only by Tab.
        if key.code == KeyCode::Tab {
            self.refresh_menu().await?;
        }
        let (menu, field) = (&mut self.menu, &mut self.composer.field);
        let (count, selected) = (menu.matches.len(), menu.selected.unwrap_or(0));
        if count == 0 || menu.typed != field.before_cursor() {
            return Ok(false);
        }
        let (word, typed) = (&menu.choices[menu.matches[selected]].word, &menu.typed[menu.start..]);
        let whole = if menu.subject == "@" && word.contains(' ') { format!("\"{word}\" ") } else { format!("{word} ") };
        match key.code {
            KeyCode::Up => menu.selected = Some((selected + count - 1) % count),
            KeyCode::Down => menu.selected = Some((selected + 1) % count),
            KeyCode::Esc => menu.matches.clear(),
            KeyCode::Tab => field.replace_from(menu.start, &whole),
            _ if word == typed || !key.modifiers.is_empty() => return Ok(false),
            _ if menu.subject == "@" => field.replace_from(menu.start, &whole),
            // Enter runs the command, with the choice only if that is plainly what was meant.
            _ => {
                if menu.selected.is_some() || (menu.subject == "/" && !typed.is_empty() && word.starts_with(typed)) {
                    field.replace_from(menu.start, word);
                }
                return Ok(false);
            }
        }
        Ok(true)
    }
}
