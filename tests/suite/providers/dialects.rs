//! Streams as compatible servers send them, which is not always as the vendors do.

use super::*;
use crate::support::mock::{Ending, Piece};

const A: &str = r#"{"path":"a"}"#;
const B: &str = r#"{"path":"b"}"#;

/// The events have to be read as two calls, and the mock has to accept what is sent back.
#[track_caller]
fn reads_both(api: &str, events: impl IntoIterator<Item = Value>) {
    let rig = rig_with_every_wire();
    rig.write("a", "one");
    rig.write("b", "two");
    let reply = events.into_iter().map(Piece::Event).fold(Reply::default(), Reply::then).ending(Ending::Unfinished);
    assert_eq!(rig.calls(&["--provider", api], [reply]).ok().results(), ["one", "two"]);
}

#[test]
fn chat_calls_with_one_index_no_ids_or_arguments_as_an_object() {
    let call = |arguments: Value| json!({ "index": 0, "function": { "name": "read", "arguments": arguments } });
    let chunk = |call| json!({ "choices": [{ "delta": { "tool_calls": [call] } }] });
    let end = json!({ "choices": [{ "finish_reason": "stop" }] });
    reads_both("chat", [chunk(call(json!(A))), chunk(call(json!({ "path": "b" }))), end]);
}

#[test]
fn anthropic_calls_with_no_input_or_no_deltas_among_unknown_blocks() {
    let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta = |index, json| json!({ "type": "content_block_delta", "index": index, "delta": { "text": null, "partial_json": json } });
    let events = [
        start(0, json!({ "type": "tool_use", "id": "a", "name": "read" })),
        start(1, json!({ "type": "novelty" })),
        delta(1, "ignored"),
        delta(0, A),
        start(2, json!({ "type": "tool_use", "id": "b", "name": "read", "input": { "path": "b" } })),
        json!({ "type": "message_stop" }),
    ];
    reads_both("anthropic", events);
}

#[test]
fn responses_with_no_indices_or_ids_and_every_item_done_at_the_end() {
    let item = |stage, id, arguments| {
        let item = json!({ "type": "function_call", "call_id": id, "name": "read", "arguments": arguments });
        json!({ "type": format!("response.output_item.{stage}"), "item": item })
    };
    let delta = |text| json!({ "type": "response.function_call_arguments.delta", "delta": text });
    let opening = [item("added", "a", ""), delta(A), item("added", "b", ""), delta(B)];
    let closing = [item("done", "a", A), item("done", "b", B), json!({ "type": "response.completed" })];
    reads_both("responses", opening.into_iter().chain(closing));
}

#[test]
fn responses_with_no_deltas_and_reasoning_that_cannot_be_sent_back() {
    let call = |id, arguments| json!({ "type": "function_call", "id": id, "call_id": id, "name": "read", "arguments": arguments });
    let output = [json!({ "type": "reasoning", "id": "rs", "summary": [] }), call("a", A), call("b", B)];
    reads_both("responses", [json!({ "type": "response.completed", "response": { "output": output } })]);
}
