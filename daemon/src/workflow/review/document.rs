//! A review as Markdown, in which the words of a model or a file are only ever text.

use lens_protocol::{Assessment, Counts, Finding, PathNote, Severity, Statistics, Survey};

const SECTIONS: [(&str, &str); 3] = [("security", "Security issues"), ("bug", "Bugs"), ("suggestion", "Suggestions")];
const MAX_LANGUAGES: usize = 10;

pub fn markdown(survey: &Survey, assessment: &Assessment) -> String {
    let mut blocks = vec![format!("# Review of {}", escaped(&survey.subject)), "## Statistics".to_owned()];
    blocks.extend(survey.diff.map(|diff| {
        let (files, added, removed) = (diff.files, diff.added_lines, diff.removed_lines);
        format!("Files changed: {files}. Lines added: {added}, removed: {removed}. Those files now hold:")
    }));
    blocks.extend([table(&survey.statistics).trim_end().to_owned(), "## Overview".to_owned()]);
    blocks.extend(assessment.overview.lines().map(prose).filter(|paragraph| !paragraph.is_empty()));
    blocks.extend(notes("Important folders", &assessment.important_folders));
    blocks.extend(notes("Missing configuration", &assessment.missing_configs));
    for (kind, title) in SECTIONS {
        let findings: Vec<String> = assessment.findings.iter().filter(|it| it.kind == kind).map(finding).collect();
        let body = if findings.is_empty() { "None found.".to_owned() } else { findings.join("\n\n") };
        blocks.push(format!("## {title}\n\n{body}"));
    }
    let (kept, dropped) = (assessment.findings.len(), assessment.dropped);
    blocks.push(format!("---\n\nFindings: {kept}. Dropped, since their quotations are not in the files: {dropped}."));
    blocks.join("\n\n") + "\n"
}

pub fn table(statistics: &Statistics) -> String {
    let row = |name: &str, counts: &Counts| {
        let Counts { files, code_lines, comment_lines, blank_lines, functions, types } = *counts;
        let cell = |count: u64| if count == 0 { "–".to_owned() } else { grouped(count) };
        format!(
            "| {name} | {} |\n",
            [files, code_lines, comment_lines, blank_lines, functions, types].map(cell).join(" | ")
        )
    };
    let mut table = "| Language | Files | Code | Comment | Blank | Functions | Types |\n".to_owned();
    table += "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n";
    table.extend(statistics.languages.iter().take(MAX_LANGUAGES).map(|it| row(&escaped(&it.name), &it.counts)));
    table + &row(if statistics.partial { "All that there was time for" } else { "All files" }, &statistics.total)
}

fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

fn notes(title: &str, notes: &[PathNote]) -> Option<String> {
    let items: Vec<String> = notes.iter().map(|it| format!("- {}: {}", code(&it.path), prose(&it.note))).collect();
    (!items.is_empty()).then(|| format!("## {title}\n\n{}", items.join("\n")))
}

fn finding(finding: &Finding) -> String {
    let severity = match finding.severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Info => "Note",
    };
    let place = code(&format!("{}:{}", finding.path.display(), finding.line.unwrap_or(1)));
    let mut blocks = vec![format!("**{severity}** at {place}: {}", prose(&finding.message))];
    blocks.extend(finding.detail.as_deref().map(|quote| {
        let extension = finding.path.extension().and_then(|extension| extension.to_str());
        let language = extension.filter(|it| it.chars().all(char::is_alphanumeric)).unwrap_or_default();
        let fence = fence(quote, 3);
        format!("{fence}{language}\n{quote}\n{fence}")
    }));
    blocks.extend(finding.action.as_deref().map(|fix| format!("Fix: {}", prose(fix))));
    blocks.join("\n\n")
}

/// More backticks than any run of them in `text`.
fn fence(text: &str, fewest: usize) -> String {
    "`".repeat(text.split(|character| character != '`').map(|run| run.len() + 1).fold(fewest, usize::max))
}

fn code(text: &str) -> String {
    let (fence, margin) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{margin}{}{margin}{fence}", text.replace(['\n', '\r'], " "))
}

/// One line, in which only `code` keeps its meaning. An image, for one, would be fetched by whatever shows the file.
fn prose(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts: Vec<&str> = text.split('`').collect();
    if parts.len().is_multiple_of(2) || text.contains("``") {
        return escaped(&text);
    }
    parts.iter().enumerate().map(|(at, part)| if at % 2 == 1 { code(part) } else { escaped(part) }).collect()
}

fn escaped(text: &str) -> String {
    let (mut escaped, mut previous) = (String::new(), ' ');
    for character in text.chars().map(|character| if character.is_control() { ' ' } else { character }) {
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | '<' | '|' | '~' | '&' => true,
            '_' => !previous.is_alphanumeric(),
            '#' | '>' => escaped.is_empty(),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([character]));
        previous = character;
    }
    escaped
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    #[test]
    fn no_words_become_markup() {
        let pieces =
            ["![a](b)", "<b>", "`", "``", "\\", "*", "_", "a", " ", "\n", "# ", "[", "]", "(c)", "&lt;", "~", "|"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let text: String = (0..random.usize(1..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let markdown = super::prose(&text);
            let is_text = |event: Event| {
                matches!(event, Event::Text(_) | Event::Code(_) | Event::Start(Tag::Paragraph) | Event::End(_))
            };
            let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
            assert!(Parser::new_ext(&markdown, options).all(is_text), "{text:?} gave {markdown:?}");
        }
    }
}
