//! What the session asks of the user: approvals, and the acceptance of a plan.

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use lens_protocol::client::is_code;
use lens_protocol::{Answer, Approval, Code, Decision, Mode, SessionApiClient};

use super::{Chat, calls};
use crate::ui::field::Field;
use crate::ui::{Line, is_back, lines, theme};

const GO: &str = "The plan is accepted. Carry it out.";

#[derive(Default)]
pub enum Question {
    #[default]
    None,
    Plan,
    /// It has been printed. An answer is for this one, whatever has come since.
    Approval(Box<Approval>, Focus),
}

/// What takes the keys while an approval waits.
pub enum Focus {
    /// The user was writing, and what they type next is no answer.
    Draft,
    Choices,
    Reason(Field),
}

type Rows = (Vec<Line>, Option<(usize, usize)>);

fn choices(question: &str, keys: &[(&str, &str)]) -> Line {
    let mut line = lines::line(question, theme::BOLD);
    for (key, label) in keys {
        line.extend([lines::span(format!("  {key} "), theme::accent().bold()), lines::span(label, theme::PLAIN)]);
    }
    line
}

impl Question {
    /// Says whether it took the text. A paste never answers.
    pub fn paste(&mut self, text: &str) -> bool {
        match self {
            Self::Approval(_, Focus::Reason(field)) => field.paste(text),
            Self::Approval(_, focus) => *focus = Focus::Draft,
            _ => {}
        }
        matches!(self, Self::Approval(_, Focus::Reason(_)))
    }
}

impl Chat<'_> {
    /// Prints the approval that is next, and drops a question that no longer stands.
    pub(super) fn pose_question(&mut self) {
        match (&self.question, self.session.detail.approvals.first()) {
            (Question::Approval(shown, _), Some(pending)) if **shown == *pending => {}
            (_, Some(pending)) => {
                self.flow.block(calls::approval(pending, self.flow.width));
                self.terminal.notify("Lens needs an answer");
                let focus = if self.composer.is_in_use() { Focus::Draft } else { Focus::Choices };
                self.question = Question::Approval(pending.clone().into(), focus);
            }
            (Question::Plan, None) if !self.session.is_busy() && self.options.mode == Mode::Plan => {}
            _ => self.question = Question::None,
        }
    }

    /// What stands above the prompt while that has the keys.
    pub(super) fn reminder(&self) -> Option<Line> {
        match &self.question {
            Question::Approval(_, Focus::Draft) => Some(choices("A call waits for you.", &[("tab", "answer it")])),
            Question::Plan if self.composer.is_empty() => {
                let go = format!("accept and go in {} mode", self.after_plan);
                Some(choices("Plan:", &[("enter", &go), ("tab", "other mode"), ("type", "to change it")]))
            }
            _ => None,
        }
    }

    /// What stands in place of the prompt, and the cursor in it.
    pub(super) fn question_rows(&self) -> Option<Rows> {
        let (Question::Approval(approval, focus), (width, height)) = (&self.question, self.terminal.size()) else {
            return None;
        };
        match focus {
            Focus::Draft => None,
            Focus::Choices => {
                let always = format!("always ({})", approval.always.join(", "));
                let keys = [("y", "yes"), ("n", "no"), ("a", always.as_str())];
                let mut line = choices("Allow?", &keys[..if approval.always.is_empty() { 2 } else { 3 }]);
                // Blank lines could push the start of a command out of sight.
                let rows =
                    calls::approval(approval, width).iter().map(|it| it.width().div_ceil(width).max(1)).sum::<usize>();
                line.extend((rows + 3 > height).then(|| lines::span(format!("  ↑ {rows} rows"), theme::notable())));
                Some((lines::wrap(&line, width), None))
            }
            Focus::Reason(field) => {
                let label = lines::span("Why not? (optional) ", theme::BOLD);
                let (rows, (row, column)) = field.layout(width.saturating_sub(label.width()), height / 3);
                Some((lines::hang(label.clone(), rows), Some((row, label.width() + column))))
            }
        }
    }

    /// Says whether the key was for a question.
    pub(super) async fn question_key(&mut self, key: KeyEvent) -> Result<bool> {
        let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
        let (approval, focus) = match &mut self.question {
            Question::Approval(approval, focus) => (approval, focus),
            Question::Plan if self.composer.is_empty() => return self.plan_key(key).await,
            _ => return Ok(false),
        };
        let (decision, reason) = match (&mut *focus, key.code) {
            (Focus::Reason(field), KeyCode::Enter) => {
                (Decision::Deny, Some(field.text().trim().to_owned()).filter(|reason| !reason.is_empty()))
            }
            (Focus::Choices, KeyCode::Char('y')) if is_plain => (Decision::Allow, None),
            (Focus::Choices, KeyCode::Char('a')) if is_plain && !approval.always.is_empty() => (Decision::Always, None),
            (_, code) => {
                match (&mut *focus, code) {
                    (Focus::Reason(_), _) if is_back(key) => *focus = Focus::Choices,
                    (Focus::Reason(field), _) => field.key(key),
                    (Focus::Draft, KeyCode::Tab) if !self.menu.is_open() => *focus = Focus::Choices,
                    (Focus::Choices, KeyCode::Char('n')) if is_plain => *focus = Focus::Reason(Field::default()),
                    (Focus::Choices, KeyCode::Tab) => *focus = Focus::Draft,
                    (Focus::Choices, KeyCode::Enter) => {}
                    // Any other letter starts a message, so that the rest of its word answers nothing.
                    (Focus::Choices, KeyCode::Char(_)) if is_plain => {
                        *focus = Focus::Draft;
                        return Ok(false);
                    }
                    _ => return Ok(false),
                }
                return Ok(true);
            }
        };
        let call = approval.view.call.clone();
        match self.client.answer(self.id(), self.app.here(), Some(call.clone()), Answer { decision, reason }).await {
            // Another client was first.
            Err(error) if is_code(&error, Code::Conflict) || is_code(&error, Code::NotFound) => {}
            answered => drop(answered?),
        }
        self.session.detail.approvals.retain(|approval| approval.view.call != call);
        self.question = Question::None;
        Ok(true)
    }

    async fn plan_key(&mut self, key: KeyEvent) -> Result<bool> {
        match key.code {
            KeyCode::Enter => {
                self.set_mode(self.after_plan);
                self.send(GO.to_owned()).await?;
            }
            KeyCode::Tab => {
                let wider = [Mode::Auto, Mode::Edit, Mode::Sandbox].into_iter().find(|mode| *mode > self.after_plan);
                self.after_plan = wider.unwrap_or(Mode::Ask);
            }
            KeyCode::Esc => self.question = Question::None,
            _ => return Ok(false),
        }
        Ok(true)
    }
}
