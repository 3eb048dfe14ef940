use super::{Line, lines, theme};

/// A unified diff of any number of files, in colour.
pub fn colored(diff: &str) -> Vec<Line> {
    let texts: Vec<&str> = diff.lines().collect();
    let starts = |at: usize, mark: &str| texts.get(at).is_some_and(|text| text.starts_with(mark));
    // A removed `-- comment` looks like a file's name, but no hunk header follows it.
    let names_files = |at: usize| starts(at, "--- ") && starts(at + 1, "+++ ") && starts(at + 2, "@@");
    let style = |at: usize| match texts[at].as_bytes().first() {
        _ if names_files(at) || at.checked_sub(1).is_some_and(names_files) => theme::BOLD,
        Some(b'+') => theme::good(),
        Some(b'-') => theme::bad(),
        Some(b'@') => theme::accent(),
        Some(b' ') | None => theme::PLAIN,
        Some(_) => theme::DIM,
    };
    (0..texts.len()).map(|at| lines::line(texts[at], style(at))).collect()
}
