//! Errors, cut streams, and histories that a provider will not take.

use super::*;
use crate::support::mock::Ending;

fn failing(status: u16, error: Value) -> Reply {
    Reply { error: Some((status, json!({ "error": error }))), ..Reply::default() }
}

#[test]
fn what_only_the_user_can_mend_is_said_once_with_no_retry_and_no_key() {
    let rig = rig_with_every_wire();
    let echo = format!("Incorrect API key provided: {}.", Rig::KEY);
    let bad_google_key = json!({ "code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT" });
    let daily =
        json!({ "message": "Quota exceeded", "details": [{ "violations": [{ "quotaId": "RequestsPerDay" }] }] });
    let mut cases = vec![
        ("gemini", failing(400, bad_google_key), "--api-key KEY"),
        ("gemini", failing(429, daily), "quota is used up"),
        ("anthropic", Reply::error(400, "Your credit balance is too low"), "out of credit"),
        ("responses", failing(429, json!({ "code": "insufficient_quota", "message": "No" })), "out of credit"),
        ("chat", Reply::error(402, "Insufficient credits"), "out of credit"),
        ("chat", Reply::error(400, "mock is not a valid model ID"), "has no model `mock`"),
    ];
    for api in APIS {
        cases.push((api, Reply::error(401, &echo), "--api-key KEY"));
        cases.push((api, Reply::error(404, "not found"), "has no model `mock`"));
        let refusal = Reply::write("made", "x").ending(Ending::Refusal);
        cases.extend((api != "ollama").then_some((api, refusal, "Reword it")));
    }
    for (api, reply, advice) in cases {
        rig.mock.script([reply]);
        let ran = rig.prompt(&["--provider", api, "--force-all"]).exited(1);
        assert_has(ran.error(), advice);
        assert_eq!((ran.error().lines().count(), &*ran.stderr), (1, ""), "{api}");
        assert_lacks(&ran.stdout, Rig::KEY);
    }
    assert!(!rig.exists("made"));
    assert_lacks(rig.stored_bytes(), Rig::KEY);
}

#[test]
fn a_cut_stream_is_retried_with_no_doubled_text_and_no_call_made() {
    std::thread::scope(|scope| {
        for api in APIS {
            scope.spawn(move || {
                let rig = rig_with_every_wire();
                for ending in [Ending::Dropped, Ending::Unfinished, Ending::Overloaded] {
                    rig.mock.script([
                        Reply::text("Hal").and(Reply::write("made", "x")).ending(ending),
                        Reply::text("Hallo"),
                    ]);
                    let ran = rig.lens(&["--prompt", "go", "--provider", api, "--force-all"]).ok();
                    assert_eq!(ran.stdout, "Hallo\n", "{api}");
                }
                rig.configure(|config| config["maxRetries"] = json!(0));
                rig.mock.script([Reply::text("Hal").ending(Ending::Unfinished)]);
                assert_eq!(rig.prompt(&["--provider", api]).exited(1).json()["message"], "");
                assert!(!rig.exists("made"));
            });
        }
    });
}

#[test]
fn retries_wait_as_told_and_are_bounded() {
    let google = json!({ "message": "Check your plan and billing", "details": [{ "retryDelay": "0.03s" }] });
    let rig = Rig::scripted([
        Reply::error(529, "Overloaded").header("retry-after-ms", "20"),
        failing(429, google),
        Reply::error(503, "Down").header("retry-after", "0"),
    ]);
    rig.configure(|config| config["maxRetries"] = json!(2));
    let ran = rig.prompt(&[]).exited(1);
    assert_has(ran.error(), "failed 3 times");
    let waits: Vec<_> = events_of(&rig, &ran, "retry").iter().map(|retry| retry["waitMs"].clone()).collect();
    assert_eq!(waits, [20, 30]);
}

#[test]
fn a_rejected_image_or_signature_is_withdrawn_for_good() {
    let rig = rig_with_every_wire();
    for (complaint, images, thoughts) in [("Could not process image", 0, 0), ("Invalid `signature` in block", 2, 0)] {
        converse(&rig, "anthropic", &[]);
        let flags = ["--provider", "anthropic", "--continue"];
        assert_has(rig.calls(&flags, [Reply::error(400, complaint)]).ok().stderr, complaint);
        rig.kill_daemon();
        rig.calls(&flags, []).ok();
        let said = rig.mock.last().said;
        assert_eq!((said.images.len(), said.reasoning.len(), &*said.results[0]), (images, thoughts, "één\n"));
    }
}

#[test]
fn a_prompt_or_result_that_is_rejected_does_not_spoil_the_session() {
    let rig = Rig::new();
    rig.write("bad.txt", "POISON");
    for rejection in [Reply::error(400, "Invalid prompt"), Reply::default().ending(Ending::Refusal)] {
        rig.mock.respond_with(move |request| match request.said.user.last().unwrap() {
            _ if request.raw().contains("POISON") => rejection.clone(),
            last if last.ends_with("read it") => Reply::read("bad.txt"),
            _ => Reply::text("fine"),
        });
        rig.lens(&["--prompt", "first"]).ok();
        for prompt in ["POISON", "read it"] {
            rig.lens(&["--continue", "--prompt", prompt]).exited(1);
            assert_eq!(rig.prompt(&["--continue"]).ok().json()["message"], "fine");
            assert_eq!(rig.mock.last().said.user[0], "first");
        }
    }
}

#[test]
fn a_model_that_repeats_a_failing_call_is_warned_and_then_stopped() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::read("missing"));
    assert_has(rig.prompt(&[]).exited(1).error(), "The same `read` call has failed 5 times");
    assert_eq!(rig.mock.requests().len(), 5);
    assert_has(rig.mock.last().said.user.concat(), "Do something else");
}

#[test]
fn a_check_that_fails_again_after_each_edit_is_not_a_repeat() {
    let steps = (0..6).flat_map(|n| [Reply::write(&format!("f{n}"), "x"), Reply::bash("false")]);
    assert_eq!(Rig::new().calls(&["--force-all"], steps).ok().json()["message"], "done");
}
