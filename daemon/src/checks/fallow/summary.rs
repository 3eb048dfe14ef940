//! A report in a few lines.

use std::collections::BTreeMap;

use lens_protocol::{Finding, Severity};
use serde_json::Value;

const MAX_SCORES: usize = 10;
const MAX_LISTED: usize = 200;

/// The text, and whether there are problems. Fallow's exit code does not tell: most commands exit 0 with findings.
pub fn of_findings(report: &Value, findings: &[Finding]) -> (String, bool) {
    let part = |name: &str| report.get(name).unwrap_or(report);
    let dead_code = part("check")["total_issues"].as_u64().unwrap_or(0);
    let mut has_problems = dead_code > 0 || findings.iter().any(|finding| finding.severity > Severity::Info);
    let mut lines = Vec::new();
    if let Some(verdict) = report["verdict"].as_str() {
        has_problems = !["pass", "warn"].contains(&verdict);
        let (base, files) = (report["base_ref"].as_str().unwrap_or("its base"), &report["changed_files_count"]);
        let (old, new): (Vec<&Finding>, Vec<&Finding>) =
            findings.iter().partition(|it| it.message.ends_with("(inherited)"));
        lines.push(format!("Verdict: {verdict}. Files changed since {base}: {files}."));
        // With the gate `all`, Fallow does not work out which findings are new.
        lines.push(counted(if report["attribution"]["gate"] == "all" { "In those files" } else { "Introduced" }, new));
        lines.extend((!old.is_empty()).then(|| counted("Inherited", old)));
    } else if let Some(is_preview) = report["dry_run"].as_bool() {
        lines.push(counted(if is_preview { "Fixes to apply" } else { "Fixes" }, findings));
        lines.extend((!is_preview).then(|| format!("Applied: {}.", report["total_fixed"])));
    } else {
        lines.push(counted("Findings", findings));
        lines.extend((findings.is_empty() && dead_code > 0).then(|| format!("Counted but not listed: {dead_code}.")));
    }
    let (health, share) = (part("health"), part("dupes")["stats"]["duplication_percentage"].as_f64());
    lines.extend(share.map(|share| format!("Duplicated lines: {share:.1}%.")));
    if let Some(grade) = health["health_score"]["grade"].as_str() {
        lines.push(format!("Health score: {} ({grade}).", health["health_score"]["score"]));
    }
    if let Some(scores) = report["file_scores"].as_array().filter(|scores| !scores.is_empty()) {
        let mut scores: Vec<(f64, &str)> =
            scores.iter().filter_map(|it| it["maintainability_index"].as_f64().zip(it["path"].as_str())).collect();
        scores.sort_by(|a, b| a.0.total_cmp(&b.0));
        let worst: Vec<String> =
            scores.iter().take(MAX_SCORES).map(|(score, path)| format!("{path} {score}")).collect();
        lines.push(format!("Least maintainable: {}.", worst.join(", ")));
    }
    let diagnostics = report["workspace_diagnostics"].as_array().into_iter().flatten();
    let degrading = diagnostics.filter(|it| it["degrades_analysis"] == true).filter_map(|it| it["message"].as_str());
    lines.extend(degrading.take(3).map(|message| format!("Note: {message}")));
    (lines.join("\n"), has_problems)
}

/// As in `Findings: 3 (2 unused-export, 1 complexity).`
fn counted<'a>(label: &str, findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    findings.into_iter().for_each(|finding| *counts.entry(&finding.kind).or_default() += 1);
    let kinds: Vec<String> = counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    match counts.values().sum::<usize>() {
        0 => format!("{label}: none."),
        total => format!("{label}: {total} ({}).", kinds.join(", ")),
    }
}

/// A trace, a list or an explanation, as an indented outline.
pub fn outline(report: &Value) -> String {
    let mut lines = Vec::new();
    add_fields(report, "", &mut lines);
    lines.join("\n")
}

fn add_fields(object: &Value, indent: &str, lines: &mut Vec<String>) {
    const NOISE: [&str; 7] = ["_meta", "kind", "version", "schema_version", "elapsed_ms", "next_steps", "fragment"];
    let (fields, deeper) = (object.as_object().into_iter().flatten(), format!("{indent}  "));
    for (key, value) in fields.filter(|(key, value)| !NOISE.contains(&key.as_str()) && !value.is_null()) {
        let label = format!("{indent}{}:", key.replace('_', " "));
        match value {
            Value::Array(items) if items.is_empty() => lines.push(format!("{label} none")),
            Value::Array(items) => {
                lines.push(label);
                lines.extend(items.iter().take(MAX_LISTED).map(|item| format!("{deeper}- {}", inline(item))));
                lines.extend(
                    (items.len() > MAX_LISTED).then(|| format!("{deeper}and {} more", items.len() - MAX_LISTED)),
                );
            }
            Value::Object(_) => {
                lines.push(label);
                add_fields(value, &deeper, lines);
            }
            _ => lines.push(format!("{label} {}", inline(value))),
        }
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join("; ")),
        Value::Object(fields) => {
            let told = fields.iter().filter(|(key, value)| *key != "fragment" && !value.is_null() && **value != false);
            told.map(|(key, value)| format!("{} {}", key.replace('_', " "), inline(value)))
                .collect::<Vec<_>>()
                .join(", ")
        }
        other => other.to_string(),
    }
}
