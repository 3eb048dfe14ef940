//! `--file` and `--schema`.

use super::*;

#[test]
fn a_text_file_is_attached_as_people_save_it_and_a_binary_one_is_refused() {
    let rig = Rig::new();
    rig.write("notes.txt", "\u{feff}one\r\ntwo\r\n");
    rig.calls(&["--file", "notes.txt"], []).ok();
    assert_has(&rig.mock.last().said.user[0], "\"notes.txt\">\none\ntwo\n");
    rig.write("blob", b"a\0b");
    assert_has(rig.prompt(&["--file", "blob"]).exited(1).error(), "neither UTF-8 text nor");
    assert_has(rig.prompt(&["--file", "missing"]).exited(1).error(), "missing");
}

#[test]
fn the_user_is_told_when_the_model_cannot_see_an_image() {
    let rig = Rig::new();
    set(&rig, "custom", json!({ "images": false }));
    rig.write("dot.gif", IMAGE);
    assert_has(rig.calls(&["--file", "dot.gif"], []).ok().stderr, "cannot see images");
    assert_lacks(rig.mock.last().raw(), IMAGE_BASE64);
}

#[test]
fn a_reply_is_held_to_the_schema() {
    let rig = Rig::scripted(["Sure!", r#"{"n": "1"}"#, "```json\n{\"n\": 1}\n```"].map(Reply::text));
    rig.write("schema.json", json!({ "properties": { "n": { "type": "integer" } }, "required": ["n"] }).to_string());
    assert_eq!(rig.prompt(&["--schema", "schema.json"]).ok().json()["output"], json!({ "n": 1 }));
    assert_has(rig.mock.last().said.user.last().unwrap(), "at `/n`");

    rig.mock.script(["{}"; 3].map(Reply::text));
    let ran = rig.prompt(&["--schema", "schema.json"]).exited(1);
    assert_has(ran.error(), "After 3 tries");
    assert_eq!(ran.json().get("output"), None);

    rig.write("schema.json", r#"{"type": 7}"#);
    assert_has(rig.prompt(&["--schema", "schema.json"]).exited(1).error(), "not a valid JSON Schema");
}
