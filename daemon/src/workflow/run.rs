//! Fixing what made a command fail. The client runs the command, since that takes the user's terminal.

use lens_protocol::{Approvals, Failure, Mode};

use super::Assignment;
use crate::workspace::secrets::Known;

const PROMPT: &str = include_str!("run.md");
const AGAIN: &str = "It still fails, or fails in a new way. Its latest output is attached. Fix that likewise.";
const TOOLS: &[&str] = &["read", "ls", "grep", "outline", "edit", "write", "del", "bash"];

pub fn fix(failure: &Failure, is_first: bool, masks: &Known) -> Assignment {
    let state = match failure.exit_code {
        Some(code) => format!("exited with code {code}"),
        None => "printed an error and is still running".to_owned(),
    };
    let text = format!("Fix `{}`, which {state}.\n\n{}", failure.command, if is_first { PROMPT } else { AGAIN });
    let (mode, approvals) =
        if failure.unattended { (Mode::Edit, Approvals::Deny) } else { (Mode::Auto, Approvals::Ask) };
    let output = masks.mask(&failure.output).into_owned();
    Assignment { mode, approvals, ..Assignment::reading(masks.mask(&text).into_owned(), TOOLS) }
        .with("output.txt", move |room| both_ends(&output, room / 2))
}

/// A compiler's first error is the one that counts, and a traceback's last line.
fn both_ends(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let (start, end) = (text.floor_char_boundary(room / 2), text.ceil_char_boundary(text.len() - room / 2));
    format!("{}\n[{} bytes are left out]\n{}", &text[..start], end - start, &text[end..])
}
