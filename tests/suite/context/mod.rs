//! Compaction, and sessions that outgrow their window.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::providers::{events_of, rig_with_every_wire, set};
use crate::support::mock::APIS;
use crate::support::*;

const SUMMARY: &str = "Nothing of note.";

fn is_summary(request: &Request) -> bool {
    request.said.tools.is_empty()
}

/// Has the model take `steps` steps and finish, refusing any request of over `most_bytes`.
/// Returns the count of those refusals.
fn work(
    rig: &Rig,
    steps: usize,
    most_bytes: usize,
    step: impl Fn(usize) -> Reply + Send + Sync + 'static,
) -> Arc<AtomicUsize> {
    let (taken, overflows) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let counted = overflows.clone();
    rig.mock.respond_with(move |request| {
        if request.bytes > most_bytes {
            counted.fetch_add(1, Ordering::SeqCst);
            return Reply::error(400, "prompt is too long");
        }
        if is_summary(request) {
            return Reply::text(SUMMARY);
        }
        Some(taken.fetch_add(1, Ordering::SeqCst)).filter(|n| *n < steps).map_or(Reply::text("done"), &step)
    });
    overflows
}

fn write_lines(rig: &Rig, path: &str, bytes: usize) {
    rig.write(path, format!("{}\n", "lorem ipsum ".repeat(8) + "dol").repeat(bytes / 100));
}

#[test]
fn two_thousand_steps_fit_a_window_of_32_000_tokens() {
    let rig = Rig::new();
    set(&rig, "custom", json!({ "contextWindow": 32_000 }));
    write_lines(&rig, "file", 6000);
    rig.mock.keep_only_last_request();
    let overflows = work(&rig, 2000, 32_000 * 4, |_| Reply::read("file"));
    let report = rig.prompt(&[]).ok().json();
    assert_eq!((list(&report["tools"]).len(), text(&report["message"])), (2000, "done"));
    assert_eq!(overflows.load(Ordering::SeqCst), 0);
}

#[test]
fn a_window_of_8000_tokens_works_on_every_wire_and_the_log_keeps_everything() {
    let rig = rig_with_every_wire();
    write_lines(&rig, "file", 40_000);
    for api in APIS {
        set(&rig, api, json!({ "contextWindow": 8000 }));
        let overflows = work(&rig, 12, 8000 * 4, |_| Reply::reasoning("Once more.").and(Reply::read("file")));
        let ran = rig.prompt(&["--provider", api]).ok();
        assert_eq!(overflows.load(Ordering::SeqCst), 0, "{api}");
        assert!((2..=6).contains(&events_of(&rig, &ran, "compacted").len()), "{api}");
        assert_eq!(events_of(&rig, &ran, "toolFinished").len(), 12);
    }
}

#[test]
fn huge_output_overflows_neither_the_request_nor_its_summary() {
    let rig = Rig::new();
    write_lines(&rig, "file", 10_000);
    let overflows = work(&rig, 202, 100_000, |step| match step {
        0 => Reply::bash("echo HEAD; yes $(printf %0999d 0) | head -c 50000000; echo TAIL"),
        1 => Reply::bash("head -c 5000000 /dev/zero | tr '\\0' x"),
        _ => Reply::read("file"),
    });
    let results = rig.prompt(&["--force-all"]).ok().results();
    assert!(results.len() == 202 && results.iter().all(|result| result.len() < 45_000));
    assert!(results[0].starts_with("HEAD") && results[0].trim_end().ends_with("TAIL"));
    let spill = results[0].split_whitespace().find(|word| word.contains(".log")).unwrap();
    assert!(std::fs::metadata(&spill[..spill.find(".log").unwrap() + 4]).unwrap().len() > 1_000_000);
    assert!((1..=3).contains(&overflows.load(Ordering::SeqCst)));
}

#[test]
fn a_request_that_can_never_fit_fails_soon_and_the_session_goes_on() {
    let rig = Rig::new();
    write_lines(&rig, "file", 200_000);
    let overflows = work(&rig, 0, 100_000, |_| unreachable!());
    assert_has(rig.prompt(&["--file", "file"]).exited(1).error(), "too long");
    assert_eq!(rig.prompt(&["--continue"]).ok().json()["message"], "done");
    assert!(overflows.load(Ordering::SeqCst) <= 5);
}

#[test]
fn rules_the_current_request_and_the_files_survive_a_useless_summary() {
    let rig = Rig::scripted([Reply::text("Renamed.")]);
    set(&rig, "custom", json!({ "contextWindow": 8000 }));
    rig.write("AGENTS.md", "Indent with tabs.");
    write_lines(&rig, "long.txt", 5000);
    rig.lens(&["--prompt", "Rename the old module"]).ok();
    work(&rig, 12, usize::MAX, |step| if step == 0 { Reply::write("made.txt", "x") } else { Reply::read("long.txt") });
    let request = "Fix the parser, and never touch  vendor/";
    rig.lens(&["--continue", "--force-all", "--prompt", request]).ok();
    let requests = rig.mock.requests();
    let after_summaries: Vec<_> = requests.windows(2).filter(|pair| is_summary(&pair[0])).collect();
    assert!(after_summaries.len() >= 2);
    for pair in after_summaries {
        assert_has(&pair[1].said.system, "Indent with tabs.");
        [request, SUMMARY, "made.txt", "long.txt"].into_iter().for_each(|part| assert_has(&pair[1].said.user[0], part));
        assert_lacks(pair[1].raw(), "Rename the old module");
    }
}

#[test]
fn a_summary_that_is_empty_or_grows_is_rejected_and_the_history_kept() {
    for (summary, reason) in [(String::new(), "was empty"), ("long ".repeat(10_000), "was too long")] {
        let rig = Rig::new();
        set(&rig, "custom", json!({ "contextWindow": 8000 }));
        write_lines(&rig, "file", 5000);
        rig.mock
            .respond_with(move |request| if is_summary(request) { Reply::text(&summary) } else { Reply::read("file") });
        let ran = rig.prompt(&[]).exited(1);
        assert_has(ran.error(), reason);
        assert_eq!(rig.mock.requests().iter().filter(|request| is_summary(request)).count(), 3);
        set(&rig, "custom", json!({ "contextWindow": 200_000 }));
        rig.calls(&["--continue"], []).ok();
        assert_eq!(rig.mock.last().said.results, ran.results());
    }
}

#[test]
fn ollama_may_not_cut_the_prompt_and_its_low_count_is_not_believed() {
    let rig = rig_with_every_wire();
    set(&rig, "ollama", json!({ "contextWindow": 16_000 }));
    write_lines(&rig, "file", 10_000);
    let overflows = work(&rig, 10, 16_000 * 4, |_| Reply::read("file").using(4096, 0, 10));
    let ran = rig.prompt(&["--provider", "ollama"]).ok();
    assert!(!events_of(&rig, &ran, "compacted").is_empty());
    assert_eq!(overflows.load(Ordering::SeqCst), 0);
    for Request { body, .. } in rig.mock.requests() {
        assert!(body["options"]["num_ctx"] == 16_000 && body["truncate"] == false && body["shift"] == false);
    }
}

#[test]
fn a_switch_to_a_smaller_window_compacts_first() {
    let rig = rig_with_every_wire();
    write_lines(&rig, "file", 30_000);
    rig.calls(&["--provider", "anthropic"], vec![Reply::read("file"); 5]).ok();
    set(&rig, "ollama", json!({ "contextWindow": 8000 }));
    let overflows = work(&rig, 0, 8000 * 4, |_| unreachable!());
    rig.prompt(&["--provider", "ollama", "--continue"]).ok();
    assert_eq!(overflows.load(Ordering::SeqCst), 0);
}
