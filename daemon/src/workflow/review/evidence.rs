//! Checking a model's claims against the files.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lens_protocol::{Assessment, Finding, PathNote, Severity};
use serde::Deserialize;

use crate::config::without_bom;
use crate::workspace::secrets::{Known, is_secret_file};
use crate::workspace::{files, paths};

/// Models count lines badly, so a quotation moves its finding. One that occurs twice can move it only this far.
const SLACK_LINES: usize = 20;
/// Fewer letters and digits than this prove nothing.
const SHORTEST_QUOTE: usize = 3;
const MAX_SHOWN_LINES: usize = 12;
const MAX_SHOWN_LINE_BYTES: usize = 300;

/// The model's reply.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claims {
    overview: String,
    #[serde(default)]
    important_folders: Vec<PathNote>,
    #[serde(default)]
    missing_configs: Vec<PathNote>,
    findings: Vec<Claim>,
}

#[derive(Deserialize)]
struct Claim {
    kind: String,
    severity: Severity,
    path: String,
    /// To a JSON Schema, `3.0` is an integer.
    line: f64,
    quote: String,
    message: String,
    fix: Option<String>,
}

impl Claims {
    /// It blocks.
    pub fn checked(mut self, root: &Path, masks: &Known) -> Assessment {
        self.important_folders.retain(|folder| inside(root, &folder.path).is_some_and(|path| path.exists()));
        self.missing_configs.retain(|config| inside(root, &config.path).is_some_and(|path| !path.exists()));
        let claimed = self.findings.len();
        let mut findings: Vec<Finding> = self.findings.into_iter().filter_map(|it| it.checked(root, masks)).collect();
        let (dropped, mut seen) = (claimed - findings.len(), HashSet::new());
        findings.sort_by_key(|finding| (Reverse(finding.severity), finding.path.clone(), finding.line));
        findings.retain(|finding| seen.insert((finding.path.clone(), finding.line, finding.message.clone())));
        let Self { overview, important_folders, missing_configs, .. } = self;
        Assessment { overview, important_folders, missing_configs, findings, dropped }
    }
}

impl Claim {
    fn checked(self, root: &Path, masks: &Known) -> Option<Finding> {
        // Were any other file compared, a finding that is kept would tell what that file holds.
        let path = inside(root, &self.path).filter(|path| !is_secret_file(path))?;
        let content = files::read(&path).ok()??;
        let content = String::from_utf8_lossy(&content);
        // As the model saw it.
        let text = masks.mask(without_bom(&content));
        let lines: Vec<&str> = text.lines().collect();
        let near = (self.line as usize).saturating_sub(1);
        let without_marks: String = self.quote.lines().map(|line| line.strip_prefix('+').unwrap_or(line)).collect();
        let (first, last) = locate(&lines, &self.quote, near).or_else(|| locate(&lines, &without_marks, near))?;
        Some(Finding {
            kind: self.kind,
            severity: self.severity,
            path: path.strip_prefix(root).ok()?.to_owned(),
            line: Some(first as u32 + 1),
            message: self.message,
            action: self.fix.filter(|fix| !fix.trim().is_empty()),
            detail: Some(excerpt(&lines[first..=last], &self.quote)),
        })
    }
}

fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    let resolved = paths::resolve(&root.join(path)).ok()?;
    let is_git = resolved.strip_prefix(root).ok()?.iter().any(|name| name == ".git");
    (!is_git && resolved.to_str().is_some()).then_some(resolved)
}

/// The first and last line, from 0, of the occurrence that is nearest to `near`. White space does not count.
fn locate(lines: &[&str], quote: &str, near: usize) -> Option<(usize, usize)> {
    if quote.chars().filter(|character| character.is_alphanumeric()).count() < SHORTEST_QUOTE {
        return None;
    }
    let (quote, mut text, mut ends) = (String::from_iter(quote.split_whitespace()), String::new(), Vec::new());
    for line in lines {
        text.extend(line.split_whitespace());
        ends.push(text.len());
    }
    let line_of = |offset: usize| ends.partition_point(|&end| end <= offset);
    let places: Vec<(usize, usize)> =
        text.match_indices(&quote).map(|(at, _)| (line_of(at), line_of(at + quote.len() - 1))).collect();
    let nearest = places.iter().min_by_key(|(first, _)| first.abs_diff(near))?;
    (places.iter().all(|place| place == nearest) || nearest.0.abs_diff(near) <= SLACK_LINES).then_some(*nearest)
}

/// Whole lines, less their common indent. Of a very long one, the part where the quotation starts.
fn excerpt(lines: &[&str], quote: &str) -> String {
    let lines = &lines[..lines.len().min(MAX_SHOWN_LINES)];
    let indents = lines.iter().filter(|line| !line.trim().is_empty()).map(|it| it.len() - it.trim_ascii_start().len());
    let indent = indents.min().unwrap_or(0);
    let shown = |line: &&str| {
        let line = line.get(indent..).unwrap_or_default().trim_end();
        if line.len() <= MAX_SHOWN_LINE_BYTES {
            return line.to_owned();
        }
        let rest = &line[line.find(quote.trim().lines().next().unwrap_or_default()).unwrap_or(0)..];
        rest[..rest.floor_char_boundary(MAX_SHOWN_LINE_BYTES)].to_owned()
    };
    lines.iter().map(shown).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::locate;

    #[test]
    fn any_run_of_lines_is_found_where_it_is_however_it_is_spaced() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let line = |at| format!("{}let é{at} = {};", " ".repeat(random.usize(..9)), random.u8(..));
            let lines: Vec<String> = (0..60).map(line).collect();
            let first = random.usize(..55);
            let last = first + random.usize(..5);
            let quote = lines[first..=last].join(["\n", " ", "\r\n\t"][random.usize(..3)]);
            let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
            assert_eq!(locate(&lines, &quote, random.usize(..500)), Some((first, last)));
            assert_eq!(locate(&lines, &quote.replacen('=', "+=", 1), first), None);
        }
    }
}
