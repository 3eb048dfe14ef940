//! From Fallow's report to findings. Its versions keep adding kinds, so this goes by shape and not by a list of them.

use std::path::{Path, PathBuf};

use lens_protocol::{Finding, Severity};
use serde_json::Value;

/// These repeat findings, or hold something else.
const PASSED_OVER: &[&str] =
    &["_meta", "next_steps", "workspace_diagnostics", "clone_families", "file_scores", "groups"];
const NAMES: &[&str] = &[
    "export_name",
    "member_name",
    "package_name",
    "package",
    "specifier",
    "flag_name",
    "function",
    "entry_name",
    "name",
];
/// Lists of the places that one finding is about.
const PLACES: &[&str] = &["instances", "imported_from", "locations", "files"];
const MAX_PLACES: usize = 20;
const MAX_FRAGMENT_LINES: usize = 30;

struct Reader<'a> {
    /// From the workspace's root to where the report's paths start.
    base: &'a Path,
    /// An audit that judges only what is new.
    excuses_inherited: bool,
    findings: Vec<Finding>,
}

/// The most severe first.
pub fn read(report: &Value, base: &Path) -> Vec<Finding> {
    let mut reader = Reader { base, excuses_inherited: report["attribution"]["gate"] != "all", findings: Vec::new() };
    reader.section("", report);
    reader.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    reader.findings
}

impl Reader<'_> {
    fn section(&mut self, name: &str, section: &Value) {
        let (before, is_all_findings) = (self.findings.len(), section.get("total_issues").is_some());
        for (key, value) in
            section.as_object().into_iter().flatten().filter(|(key, _)| !PASSED_OVER.contains(&key.as_str()))
        {
            let Value::Array(items) = value else {
                self.section(key, value);
                continue;
            };
            let is_finding =
                |item: &&Value| item.is_object() && (is_all_findings || key == "fixes" || item["actions"].is_array());
            let kind = kind(name, key);
            for item in items.iter().filter(is_finding) {
                self.findings.push(self.finding(item["type"].as_str().filter(|_| key == "fixes"), &kind, item));
            }
        }
        // Some grouped reports have their findings only there, and others have them twice.
        if self.findings.len() == before {
            section["groups"].as_array().into_iter().flatten().for_each(|group| self.section(name, group));
        }
    }

    fn finding(&self, fix: Option<&str>, kind: &str, item: &Value) -> Finding {
        let kind = fix.map_or_else(|| kind.to_owned(), |fix| fix.replace('_', "-"));
        let listed = PLACES.iter().find_map(|key| item[key].as_array()).map_or(&[][..], Vec::as_slice);
        let (path, line) = self.place(item).or_else(|| self.place(listed.first()?)).unwrap_or((".".into(), None));
        let is_inherited = item["introduced"] == false;
        let stated = item["effective_severity"].as_str().or(item["severity"].as_str());
        let severity = match stated {
            _ if fix.is_some() || (is_inherited && self.excuses_inherited) => Severity::Info,
            _ if ["feature-flag", "refactor-target", "hotspot"].contains(&kind.as_str()) => Severity::Info,
            Some("error" | "critical") => Severity::Error,
            _ => Severity::Warning,
        };
        let places = listed.iter().filter(|_| listed.len() > 1).take(MAX_PLACES).filter_map(|it| self.place(it));
        let places = places
            .map(|(path, line)| format!("{}{}", path.display(), line.map(|it| format!(":{it}")).unwrap_or_default()));
        let fragment = item["instances"][0]["fragment"].as_str().or(item["proposed_diff"].as_str()).unwrap_or_default();
        let detail: Vec<String> = places.chain(fragment.lines().take(MAX_FRAGMENT_LINES).map(str::to_owned)).collect();
        Finding {
            message: message(&kind, item) + if is_inherited { " (inherited)" } else { "" },
            kind,
            severity,
            path,
            line: line.or_else(|| line_of(item)),
            action: item["actions"][0]["description"].as_str().map(str::to_owned),
            detail: (!detail.is_empty()).then(|| detail.join("\n")),
        }
    }

    fn place(&self, item: &Value) -> Option<(PathBuf, Option<u32>)> {
        let path = item.as_str().or_else(|| ["path", "file", "from_path"].iter().find_map(|key| item[key].as_str()))?;
        Some((self.base.join(path), line_of(item)))
    }
}

fn line_of(item: &Value) -> Option<u32> {
    item["line"].as_u64().or(item["start_line"].as_u64()).and_then(|line| line.try_into().ok()).filter(|line| *line > 0)
}

/// The name of a list, in the singular.
fn kind(section: &str, key: &str) -> String {
    let singular = match (section, key) {
        ("runtime_coverage", "findings") => "runtime-coverage",
        (_, "findings") => "complexity",
        (_, "clone_groups") => "duplicate-code",
        (_, "targets") => "refactor-target",
        ("coverage_gaps", _) => &format!("untested-{}", key.trim_end_matches('s')),
        _ => &key.strip_suffix("ies").map_or_else(|| key.trim_end_matches('s').to_owned(), |stem| format!("{stem}y")),
    };
    singular.replace('_', "-")
}

fn message(kind: &str, item: &Value) -> String {
    if let Some(said) = ["message", "recommendation"].iter().find_map(|key| item[key].as_str()) {
        return said.to_owned();
    }
    let owner = item["parent_name"].as_str().or(item["parent"].as_str()).map(|parent| format!("{parent}."));
    let name = NAMES.iter().find_map(|key| item[key].as_str()).or(item["to_path"].as_str());
    let name = name.map(|name| format!(" `{}{name}`", owner.unwrap_or_default())).unwrap_or_default();
    let figures = match kind {
        "complexity" => format!(": cyclomatic {}, cognitive {}", item["cyclomatic"], item["cognitive"]),
        "duplicate-code" => {
            format!(": {} lines in {} places", item["line_count"], item["instances"].as_array().map_or(0, Vec::len))
        }
        "hotspot" => format!(": score {}, {} commits", item["score"], item["commits"]),
        "circular-dependency" => format!(" of {} files", item["files"].as_array().map_or(0, Vec::len)),
        _ if item["skipped"] == true => {
            format!(" is skipped: {}", item["skip_reason"].as_str().unwrap_or("no reason is given"))
        }
        _ => String::new(),
    };
    let mut words = kind.replace('-', " ");
    words.get_mut(..1).map(str::make_ascii_uppercase);
    format!("{words}{name}{figures}")
}
