//! A submitted review, as a prompt.

use anyhow::{Result, bail};
use lens_protocol::{Code, DiffSide, EditorReview, LineRange, ReviewComment};

use super::listing::has_moved_on;
use super::quoted_if_odd;

const INTRODUCTION: &str = include_str!("feedback.md");
const MAX_FILES_NAMED: usize = 50;

/// It blocks.
pub fn feedback(review: &EditorReview, summary: &str) -> Result<String> {
    let summary = summary.trim();
    if review.comments.is_empty() && summary.is_empty() {
        bail!(Code::Invalid.error("The review has no comments. Add one, or cancel the review."));
    }
    let mut comments: Vec<&ReviewComment> = review.comments.iter().collect();
    comments.sort_by_key(|comment| (&comment.path, comment.lines.start_line, comment.side));
    let mut parts = vec![INTRODUCTION.trim_end().to_owned()];
    parts.extend((!summary.is_empty()).then(|| format!("Overall: {summary}")));
    parts.extend(comments.into_iter().zip(1..).map(|(comment, number)| describe(comment, number)));

    let moved_on = review.files.iter().filter(|file| has_moved_on(&review.root, file)).take(MAX_FILES_NAMED);
    let moved_on: Vec<String> = moved_on.map(|file| quoted_if_odd(file.path.display().to_string())).collect();
    if !moved_on.is_empty() {
        let advice = "I may have edited them or reverted hunks, so read them again and keep what I did.";
        parts.push(format!("Changed during the review: {}. {advice}", moved_on.join(", ")));
    }
    Ok(parts.join("\n\n"))
}

fn describe(comment: &ReviewComment, number: usize) -> String {
    let ReviewComment { path, side, lines, text, excerpt, .. } = comment;
    let path = quoted_if_odd(path.display().to_string());
    let side = if *side == DiffSide::Old { "old" } else { "new" };
    let lines = match lines {
        LineRange { start_line, end_line } if start_line == end_line => format!("line {start_line}"),
        lines => format!("lines {lines}"),
    };
    // No row of an excerpt starts as a fence does.
    format!("{number}. {path}, {side} side, {lines}\n```\n{excerpt}\n```\n{text}")
}
