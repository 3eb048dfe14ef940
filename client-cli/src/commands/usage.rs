use anyhow::Result;
use lens_protocol::{HistoryApiClient, UsageReport, UsageRow};

use crate::App;
use crate::output::Exit;
use crate::text::{cost, table};

const SESSIONS_SHOWN: usize = 10;

pub async fn run(app: &App, days: u32) -> Result<Exit> {
    let report = app.connect().await?.usage(app.world(), Some(days)).await?;
    app.output.done(&report, &describe(&report))
}

pub fn describe(report: &UsageReport) -> String {
    if report.days.is_empty() {
        return "No model has been used in that time.".to_owned();
    }
    let row = |row: &UsageRow| {
        let (usage, hits) = (&row.usage, format!("{:.0}%", row.cache_hit_rate * 100.0));
        vec![row.name.clone(), usage.input_tokens.to_string(), hits, usage.output_tokens.to_string(), cost(usage)]
    };
    let latest = &report.sessions[..report.sessions.len().min(SESSIONS_SHOWN)];
    let mut rows = Vec::new();
    for (heading, section) in [("Day", &report.days[..]), ("Model", &report.models), ("Latest sessions", latest)] {
        rows.push([heading, "Input", "Cached", "Output", "Cost"].map(str::to_owned).to_vec());
        rows.extend(section.iter().map(row).chain([Vec::new()]));
    }
    rows.push(row(&report.total));
    table(&rows)
}
