//! Approvals as questions to the editor. Any client may answer first, and the question is then withdrawn.

use agent_client_protocol::v1::schema::{self as acp, PermissionOption, PermissionOptionKind};
use futures_util::future::{BoxFuture, select_all};
use lens_protocol::{Answer, Approval, Decision};

use super::Editor;
use super::updates::is_part_of;

#[derive(Default)]
pub struct Questions {
    /// They are held back so that a replay asks only those that are still open at its end.
    unasked: Vec<(acp::ToolCallUpdate, Vec<PermissionOption>)>,
    /// By call. Dropping one tells the editor that it is void.
    asked: Vec<(String, BoxFuture<'static, Option<Answer>>)>,
}

impl Questions {
    pub fn add(&mut self, approval: &Approval, call: acp::ToolCallUpdate) {
        let mut options = vec![PermissionOption::new("allow", "Allow", PermissionOptionKind::AllowOnce)];
        if !approval.always.is_empty() {
            let name = format!("Always allow {} in this project", approval.always.join(", "));
            options.push(PermissionOption::new("always", name, PermissionOptionKind::AllowAlways));
        }
        options.push(PermissionOption::new("deny", "Deny", PermissionOptionKind::RejectOnce));
        self.unasked.push((call, options));
    }

    pub fn withdraw(&mut self, call: &str) {
        self.unasked.retain(|(unasked, _)| !is_part_of(&unasked.tool_call_id.0, call));
        self.asked.retain(|(asked, _)| !is_part_of(asked, call));
    }

    pub fn ask(&mut self, editor: &Editor, session: &acp::SessionId) {
        for (call, options) in self.unasked.drain(..) {
            let id = call.tool_call_id.to_string();
            let request = editor.send_request(acp::RequestPermissionRequest::new(session.clone(), call, options));
            let answer = async move {
                let decision = match request.block_task().await {
                    Ok(response) => decision(response.outcome)?,
                    // An editor that has closed has not said no: a terminal can still answer.
                    Err(error) if agent_client_protocol::is_incoming_transport_closed(&error) => return None,
                    Err(_) => Decision::Deny,
                };
                Some(Answer { decision, reason: None })
            };
            self.asked.push((id, Box::pin(answer)));
        }
    }

    /// A call, and what the editor says of it, if anything. Safe to use in `select!`.
    pub async fn next_answer(&mut self) -> (String, Option<Answer>) {
        if self.asked.is_empty() {
            return std::future::pending().await;
        }
        let (answer, index, _) = select_all(self.asked.iter_mut().map(|(_, answer)| answer)).await;
        (self.asked.remove(index).0, answer)
    }
}

/// Nothing for a question that the editor dropped because it is cancelling the turn.
fn decision(outcome: acp::RequestPermissionOutcome) -> Option<Decision> {
    let acp::RequestPermissionOutcome::Selected(selected) = outcome else { return None };
    Some(match &*selected.option_id.0 {
        "allow" => Decision::Allow,
        "always" => Decision::Always,
        _ => Decision::Deny,
    })
}
