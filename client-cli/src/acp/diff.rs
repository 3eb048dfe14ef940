//! A unified diff as ACP wants it: the old and the new text of each hunk.

use std::path::Path;

use agent_client_protocol::v1::schema::{Diff, ToolCallContent};

pub fn hunks(path: &Path, unified: &str) -> Vec<ToolCallContent> {
    let mut parts = unified.split("\n@@ ");
    let is_created = parts.next().is_some_and(|header| header.starts_with("--- /dev/null"));
    let mut content: Vec<ToolCallContent> = Vec::new();
    for hunk in parts {
        let (mut old, mut new, mut last, mut remark) = (String::new(), String::new(), "", None);
        for line in hunk.split('\n').skip(1) {
            let Some((mark, text)) = line.split_at_checked(1) else { continue };
            for (side, own) in [(&mut old, "-"), (&mut new, "+")] {
                if mark == own || mark == " " {
                    side.extend([text, "\n"]);
                } else if line.starts_with("\\ No newline") && (last == own || last == " ") {
                    side.pop();
                }
            }
            // Such as that the rest was cut, which whoever approves the change has to know.
            if mark == "\\" && !line.starts_with("\\ No newline") {
                remark = Some(text.trim());
            }
            last = mark;
        }
        content.push(Diff::new(path, new).old_text(Some(old).filter(|_| !is_created)).into());
        content.extend(remark.map(Into::into));
    }
    if content.is_empty() && !unified.is_empty() {
        // A binary file has a sentence in place of hunks.
        content.push(unified.into());
    }
    content
}

/// The line of the new text at which the first hunk starts.
pub fn first_line(unified: &str) -> Option<u32> {
    let (_, range) = unified.split_once("\n@@ ")?.1.split_once('+')?;
    range.split([',', ' ']).next()?.parse().ok().filter(|line| *line > 0)
}
