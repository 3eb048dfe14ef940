//! Searching, renaming, forking, exporting and deleting sessions.

use crate::support::*;

fn found(rig: &Rig, words: &str) -> Vec<String> {
    list(&rig.dev(&["session", "search", "--", words])["sessions"])
        .iter()
        .map(|hit| text(&hit["id"]).to_owned())
        .collect()
}

#[test]
fn search_covers_all_history_and_takes_words_not_syntax() {
    let rig = Rig::scripted([Reply::bash("echo walrus"), Reply::text("The café is open"), Reply::text("No")]);
    rig.dev(&["--force-all", "--session", "a", "--prompt", "Fix the parser"]);
    rig.dev(&["--session", "b", "--prompt", "Parsers OR lexers?"]);
    assert_eq!(found(&rig, "parser"), ["b", "a"]);
    assert_eq!(found(&rig, "parser walrus CAFE"), ["a"]);
    assert_eq!(found(&rig, "OR"), ["b"]);
    for syntax in ["\"", "walrus OR lexers", "text:walrus", "NEAR(a b)", "wal*", "-", "a'; --"] {
        assert_eq!(found(&rig, syntax), [""; 0], "{syntax}");
    }
    assert_eq!(rig.dev(&["session", "list"])["sessions"][1]["title"], "Fix the parser");
    rig.dev(&["session", "rename", "a", "Better", "name"]);
    assert_eq!(found(&rig, "better name"), ["a"]);
    assert_eq!(rig.mock.requests().len(), 3, "titles cost no request");
}

#[test]
fn a_fork_goes_its_own_way() {
    let rig = Rig::new();
    rig.mock.respond_with(|request| Reply::text(&request.said.user.join("+")));
    rig.dev(&["--session", "a", "--prompt", "shared"]);
    let fork = rig.lens(&["session", "fork", "a"]).ok().stdout;
    assert_eq!(rig.dev(&["--session", fork.trim(), "--prompt", "left"])["message"], "shared+left");
    assert_eq!(rig.dev(&["--session", "a", "--prompt", "right"])["message"], "shared+right");
}

#[test]
fn an_export_is_markdown_or_json() {
    let rig = Rig::new();
    rig.calls(&["--force-all", "--session", "s"], [Reply::bash("echo '```'")]).ok();
    let markdown = rig.lens(&["session", "export", "s"]).ok().stdout;
    assert_eq!(markdown, "# go\n\n## User\n\ngo\n\n## Lens\n\n````text\nbash: echo '```'\n\n```\n````\n\ndone\n");
    let exported: Value =
        serde_json::from_str(&rig.lens(&["session", "export", "s", "--format", "json"]).ok().stdout).unwrap();
    assert_eq!(list(&exported["events"]), rig.events("s"));
}

#[test]
fn a_delete_leaves_none_of_the_text_on_disk() {
    let rig = Rig::scripted([Reply::bash("yes zebrafinch | head -n 9000"), Reply::text("quokka"), Reply::text("kept")]);
    rig.dev(&["--force-all", "--session", "a", "--prompt", "axolotl"]);
    rig.dev(&["--session", "b", "--prompt", "other"]);
    assert_eq!(found(&rig, "axolotl quokka zebrafinch"), ["a"]);
    rig.dev(&["session", "delete", "a"]);
    let stored = rig.stored_bytes();
    for word in ["xolot", "uokk", "ebrafin"] {
        assert!(!stored.contains(word), "{word}");
    }
    assert_eq!(found(&rig, "kept"), ["b"]);

    rig.mock.script([Reply::bash("touch x")]);
    rig.dev(&["--detach", "--session", "b", "--prompt", "go"]);
    assert_has(rig.lens(&["session", "delete", "b"]).exited(1).stderr, "Cancel");
}
