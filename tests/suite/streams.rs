//! Streams that stall, break or are refused.

use rustix::process::Signal;

use crate::support::mock::Ending;
use crate::support::*;

#[test]
fn a_broken_or_stalled_stream_is_sent_again_with_no_doubled_text() {
    let begun = || Reply::text("Opening ");
    let (stalled, whole) = (begun().then_pause(&Gate::default()), begun().then_text("words."));
    let rig = Rig::scripted([begun().ending(Ending::Dropped), begun().ending(Ending::Unfinished), stalled, whole]);
    rig.configure(|config| config["streamIdleSecs"] = json!(1));
    let ran = rig.lens(&["--prompt", "go"]).ok();
    assert_eq!(ran.stdout, "Opening words.\n");
    assert_has(&ran.stderr, "silent for 1 s");
    let requests = rig.mock.requests();
    assert!(requests.len() == 4 && requests.iter().all(|request| request.body == requests[0].body));
}

#[test]
fn a_stalled_stream_can_be_cancelled_or_timed_out() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::text("begun").then_pause(&Gate::default()));
    let mut running = rig.spawn(&["--stream", "--prompt", "go"]);
    running.expect_out("begun");
    running.signal(Signal::INT);
    let lines = running.wait().exited(130).json_lines();
    assert_eq!(
        (&lines[lines.len() - 1]["error"], &lines[lines.len() - 1]["message"]),
        (&json!("Cancelled."), &json!(""))
    );
    assert_has(rig.prompt(&["--timeout", "0.5"]).exited(4).error(), "time limit");
}

#[test]
fn retry_after_is_obeyed() {
    let rig = Rig::scripted([Reply::error(429, "Slow down").header("Retry-After", "1"), Reply::text("ok")]);
    rig.prompt(&["--session", "s"]).ok();
    let requests = rig.mock.requests();
    assert!(requests[1].at - requests[0].at >= std::time::Duration::from_secs(1));
    assert!(rig.events("s").iter().any(|event| event["waitMs"] == 1000));

    rig.mock.script([Reply::error(429, "Come back tomorrow").header("Retry-After", "86400")]);
    assert_has(rig.prompt(&[]).exited(1).error(), "86400 s");
}

#[test]
fn retries_are_bounded() {
    let rig = Rig::new();
    rig.configure(|config| config["maxRetries"] = json!(2));
    rig.mock.respond_with(|_| Reply::error(500, "Broken"));
    assert_has(rig.prompt(&[]).exited(1).error(), "HTTP 500: Broken");
    assert_eq!(rig.mock.requests().len(), 3);
}
