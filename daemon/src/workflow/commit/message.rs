//! From what a model said to a message that is fit to commit.

use lens_protocol::CommitMessage;

const TYPES: &[&str] = &["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];
const WIDTH: usize = 72;
const MAX_BODY_LINES: usize = 40;
/// How a model goes on talking to the user once the message is over.
const CHATTER: &[&str] =
    &["let me know", "would you like", "this commit message", "this message", "i hope", "feel free"];

/// The scope of a conventional subject, which may be empty. Nothing, for any other line.
pub fn scope_of(subject: &str) -> Option<&str> {
    let (head, summary) = subject.split_once(": ")?;
    let head = head.strip_suffix('!').unwrap_or(head);
    let (kind, scope) = head.strip_suffix(')').and_then(|head| head.split_once('(')).unwrap_or((head, ""));
    (TYPES.contains(&kind) && summary.contains(char::is_alphanumeric)).then_some(scope)
}

/// Without the quotes or emphasis around the whole of it.
fn bare(line: &str) -> &str {
    let line = line.trim().trim_start_matches("# ");
    let inner = ["**", "`", "\"", "'"].iter().find_map(|mark| line.strip_prefix(mark)?.strip_suffix(mark));
    inner.map_or(line, bare)
}

/// The message, or what is wrong with the reply.
pub fn clean(reply: &str) -> Result<CommitMessage, &'static str> {
    let reply = reply.rsplit_once("</think>").map_or(reply, |(_, answer)| answer).replace('\t', " ");
    let split = reply.lines().find_map(|line| line.trim().strip_prefix("Split:")).map(|how| how.trim().to_owned());
    let mut lines = reply.lines().map(str::trim_end).skip_while(|line| scope_of(bare(line)).is_none());
    let subject = bare(lines.next().ok_or("it has no first line of the form `type(scope): subject`")?);
    let subject = subject.trim_end_matches('.');
    if subject.chars().count() > WIDTH {
        return Err("its first line is over 72 characters");
    }
    let is_past_the_end = |line: &str| {
        let line = line.trim().to_lowercase();
        ["```", "---", "split:"].iter().chain(CHATTER).any(|start| line.starts_with(start))
    };
    let body: Vec<String> = lines.take_while(|line| !is_past_the_end(line)).flat_map(wrap).collect();
    if body.len() > MAX_BODY_LINES {
        return Err("it is over 40 lines long");
    }
    let message = format!("{subject}\n\n{}", body.join("\n").trim_matches('\n')).trim_end().to_owned();
    if message.contains(|c: char| c.is_control() && c != '\n') {
        return Err("it holds control characters");
    }
    Ok(CommitMessage { message, split: split.filter(|how| !how.is_empty()) })
}

fn wrap(line: &str) -> Vec<String> {
    let bullet = ["- ", "* ", "• "].iter().find_map(|mark| line.strip_prefix(mark));
    let text = bullet.unwrap_or(line);
    let margin = if bullet.is_some() { "  " } else { &line[..line.len() - line.trim_start().len()] };
    let mut lines = vec![if bullet.is_some() { "- " } else { margin }.to_owned()];
    for (index, word) in text.split_whitespace().enumerate() {
        match lines.last_mut() {
            Some(last) if index == 0 => last.push_str(word),
            Some(last) if last.chars().count() + 1 + word.chars().count() <= WIDTH => last.extend([" ", word]),
            _ => lines.push(format!("{margin}{word}")),
        }
    }
    lines
}
