//! The scripted model, as a stopwatch.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::figures::millis;
use crate::support::{Reply, Request, Rig};

#[derive(Default)]
struct Laps {
    answered: Option<Instant>,
    gaps: Vec<f64>,
}

/// Has the model make `steps` calls during `work`, and returns the time from each answer to the next request.
pub fn step_times(
    rig: &Rig,
    steps: usize,
    call: impl Fn(usize) -> Reply + Send + Sync + 'static,
    work: impl FnOnce(),
) -> Vec<f64> {
    let laps = Arc::new(Mutex::new(Laps::default()));
    let theirs = laps.clone();
    rig.mock.respond_with(move |request| {
        if is_aside(request) {
            return Reply::text("A title");
        }
        let Laps { answered, gaps } = &mut *theirs.lock().unwrap();
        gaps.extend(answered.map(|answered| millis(request.at - answered)));
        *answered = Some(Instant::now());
        if gaps.len() < steps { call(gaps.len()) } else { Reply::text("done") }
    });
    work();
    let gaps = std::mem::take(&mut laps.lock().unwrap().gaps);
    assert_eq!(gaps.len(), steps);
    gaps
}

/// Some agents ask for a title besides.
pub fn is_aside(request: &Request) -> bool {
    request.body["tools"].as_array().is_none_or(Vec::is_empty)
}

pub fn rig() -> Rig {
    let rig = Rig::new();
    rig.mock.keep_only_last_request();
    rig.mock.respond_with(|_| Reply::text("done"));
    rig
}
