use std::time::Duration;

use super::{Failure, Model};

const FIRST_WAIT: Duration = Duration::from_millis(250);
/// Rate limits count by the minute.
const FIRST_WAIT_WHEN_LIMITED: Duration = Duration::from_secs(2);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A provider that asks for more than this is as good as down.
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(600);

/// The retries of one request.
#[derive(Default)]
pub struct Retries {
    pub made: u32,
}

impl Retries {
    /// How long to wait before sending the request again, or the failure to report instead.
    pub fn after(&mut self, failure: Failure, model: &Model) -> Result<Duration, Failure> {
        let Failure::Transient { reason, wait, rate_limited } = failure else { return Err(failure) };
        let advice = "Try again later, or switch with `lens provider`.";
        if self.made >= model.max_retries {
            return Err(Failure::Fatal(format!("The request failed {} times: {reason}. {advice}", self.made + 1)));
        }
        if let Some(wait) = wait.filter(|wait| *wait > LONGEST_ASKED_WAIT) {
            return Err(Failure::Fatal(format!("{reason}. It asks for a wait of {} s. {advice}", wait.as_secs())));
        }
        let first = if rate_limited { FIRST_WAIT_WHEN_LIMITED } else { FIRST_WAIT };
        let backoff = first.saturating_mul(1 << self.made.min(16)).min(LONGEST_BACKOFF);
        self.made += 1;
        // Spread, so that sessions which failed together do not return together.
        Ok(wait.unwrap_or_else(|| backoff.mul_f64(0.75 + fastrand::f64() / 4.0)))
    }
}
