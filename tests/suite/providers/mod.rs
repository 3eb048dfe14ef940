//! The five wires, and what Lens makes of a provider's answers.

mod choice;
mod costs;
mod dialects;
mod failures;
mod structured;
mod vendors;
mod wires;

use crate::support::mock::APIS;
use crate::support::*;

/// A GIF of one pixel, and its base64.
const IMAGE: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0;";
const IMAGE_BASE64: &str = "R0lGODlhAQABAAAAACwAAAAAAQABAAACADs=";

/// A rig with a provider for each wire, named after it.
pub fn rig_with_every_wire() -> Rig {
    let rig = Rig::new();
    rig.configure(|config| APIS.into_iter().for_each(|api| config["providers"][api] = rig.mock.provider(api)));
    rig
}

/// Sets fields of a provider. Null unsets one.
pub fn set(rig: &Rig, provider: &str, fields: Value) {
    let fields = fields.as_object().unwrap().clone();
    rig.configure(|config| config["providers"][provider].as_object_mut().unwrap().extend(fields));
}

/// The events of one type in the session of a `--dev` prompt.
pub fn events_of(rig: &Rig, ran: &Ran, kind: &str) -> Vec<Value> {
    rig.events(text(&ran.json()["sessionId"])).into_iter().filter(|event| event["type"] == kind).collect()
}

/// One turn with an image, reasoning and two parallel calls.
#[track_caller]
fn converse(rig: &Rig, api: &str, flags: &[&str]) -> Ran {
    rig.write("a.txt", "één\n");
    rig.write("dot.gif", IMAGE);
    let calls = Reply::read("a.txt").and(Reply::read("dot.gif"));
    let thought = format!("{api} thinks “two files” 🤔");
    rig.mock
        .script([Reply::reasoning(&thought).then_text("Reading.").and(calls), Reply::text("日本").then_text("語 ✓")]);
    let ran = rig.prompt(&[&["--provider", api, "--file", "dot.gif"], flags].concat()).ok();
    assert_eq!(ran.json()["message"], "日本語 ✓", "{api}");
    ran
}
