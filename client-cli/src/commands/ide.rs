//! `lens review --ide`, and the words that the chat has for editors too.

use anyhow::Result;
use lens_protocol::{EditorReview, EditorReviewApiClient, EditorReviewScope};
use serde_json::json;

use crate::App;
use crate::output::Exit;
use crate::text::counted;

/// With `session_only`, the review is of that session's changes instead of all those against HEAD.
pub async fn open_review(app: &App, session_only: Option<String>) -> Result<Exit> {
    let scope = if session_only.is_some() { EditorReviewScope::Session } else { EditorReviewScope::Head };
    let review = app.connect().await?.open_ide_review(app.world(), session_only, Some(scope)).await?;
    let session = shlex::try_quote(&review.session)?;
    let text = format!("{} Your comments start a turn, which `lens --session {session}` shows.", opened(&review));
    app.output.done(&json!({ "review": review.id, "sessionId": review.session, "files": review.files }), &text)
}

pub fn opened(review: &EditorReview) -> String {
    let files = counted(review.files.len(), "file");
    let kept = if review.comments.is_empty() { "" } else { " It keeps the draft comments of the last one." };
    format!("A review of {files} is open in your editor.{kept}")
}
