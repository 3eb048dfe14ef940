//! What stops a turn that would otherwise go on.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, bail};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lens_protocol::{Call, ToolKind, ToolStatus};
use parking_lot::Mutex;

use super::Halt;
use crate::store::Store;
use crate::tool::Finished;

const WARN_AT_REPEATS: u32 = 3;
const STOP_AT_REPEATS: u32 = 5;

/// What one prompt may cost, together with the prompts that its tools make.
pub struct Budget {
    max: f64,
    /// Nothing, once a cost was unknown.
    spent: Mutex<Option<f64>>,
}

impl Budget {
    pub fn new(max: f64) -> Self {
        Self { max, spent: Mutex::new(Some(0.0)) }
    }
}

#[derive(Clone, Default)]
pub struct Limits {
    pub max_steps: Option<u32>,
    pub steps: u32,
    /// The steps of the turn and of its delegated tasks together.
    pub all_steps: Arc<AtomicU32>,
    pub budgets: Vec<Arc<Budget>>,
    /// The most that a day may cost, and whose day that is.
    pub daily: Option<(f64, TimeZone)>,
}

impl Limits {
    pub(super) fn take_step(&mut self) -> Result<()> {
        if let Some(max) = self.max_steps.filter(|max| self.all_steps.fetch_add(1, Ordering::Relaxed) >= *max) {
            bail!(Halt::limit(format!(
                "The limit of {max} steps was reached. Continue the session, or raise --max-steps."
            )));
        }
        self.steps += 1;
        Ok(())
    }

    pub(super) fn charge(&self, cost: Option<f64>) {
        for budget in &self.budgets {
            let mut spent = budget.spent.lock();
            *spent = spent.zip(cost).map(|(spent, cost)| spent + cost);
        }
    }

    /// Before each request, since one that has begun is paid for.
    pub(super) fn ensure_funds(&self, store: &Store) -> Result<()> {
        for budget in &self.budgets {
            let (max, spent) = (budget.max, *budget.spent.lock());
            let message = match spent {
                None => "The provider did not say what a request used, so --max-cost cannot be kept. Leave it out."
                    .to_owned(),
                Some(spent) if spent >= max => {
                    format!(
                        "The cost limit of ${max} was reached (${spent:.4}). Continue the session, or raise --max-cost."
                    )
                }
                Some(_) => continue,
            };
            bail!(Halt::limit(message));
        }
        if let Some((max, zone)) = &self.daily {
            let spent =
                store.cost_since(Timestamp::now().to_zoned_datetime(zone.clone()).start_of_day()?.timestamp())?;
            if spent >= *max {
                let advice = "Wait until tomorrow, or raise `maxDailyCostUsd` in the config.";
                bail!(Halt::limit(format!("The daily cap of ${max} was reached (${spent:.4}). {advice}")));
            }
        }
        Ok(())
    }
}

/// How often each call has failed since anything last changed.
#[derive(Default)]
pub(super) struct Repeats(HashMap<String, u32>);

impl Repeats {
    /// Returns a warning for the model, or fails once that has not helped.
    pub fn observe(&mut self, calls: &[Call], finished: &[Finished]) -> Result<Option<String>> {
        let mut warning = None;
        for (call, finished) in calls.iter().zip(finished) {
            if finished.status == ToolStatus::Ok {
                if matches!(finished.kind, ToolKind::Write | ToolKind::Run) {
                    self.0.clear();
                }
                continue;
            }
            let failures = self.0.entry(format!("{} {}", call.tool, call.args)).or_default();
            *failures += 1;
            let summary = format!("The same `{}` call has failed {failures} times", call.tool);
            if *failures >= STOP_AT_REPEATS {
                bail!("{summary}, so the turn was stopped. Tell the model what to do instead, or try another model.");
            }
            if *failures >= WARN_AT_REPEATS {
                warning = Some(format!("{summary}. Do something else, or tell the user what is in the way."));
            }
        }
        Ok(warning)
    }
}
