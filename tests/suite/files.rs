//! The file tools.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::support::mock::{Ending, Piece};
use crate::support::*;

const ALL: &[&str] = &["--force-all"];

#[test]
fn a_prompt_reads_edits_and_runs() {
    let rig = Rig::new();
    rig.write("greet.sh", "echo helo\n");
    let ran = rig
        .calls(ALL, [Reply::read("greet.sh"), Reply::edit("greet.sh", "helo", "hello"), Reply::bash("sh greet.sh")])
        .ok();
    assert_eq!(ran.results(), ["echo helo\n", "Edited greet.sh.", "hello\n"]);
    assert_eq!(rig.mock.last().said.results, ran.results());
    assert_eq!(ran.json()["message"], "done");
    assert_eq!(rig.git(&["status", "--porcelain", "--ignored"]), "?? greet.sh\n");
}

#[test]
fn each_line_keeps_its_ending() {
    let rig = Rig::new();
    rig.write("crlf", "a\r\nb\r\n");
    rig.write("mixed", "a\r\nb\nc\r\nd\n");
    rig.calls(
        ALL,
        [Reply::edit("crlf", "a\nb", "a\nX\nb"), Reply::read("mixed"), Reply::write("mixed", "a\nb\nC\nd\n")],
    )
    .ok();
    assert_eq!(rig.read("crlf"), "a\r\nX\r\nb\r\n");
    assert_eq!(rig.read("mixed"), "a\r\nb\nC\r\nd\n");
}

#[test]
fn exactly_one_bom_remains() {
    let rig = Rig::new();
    rig.write("f", "\u{feff}one\ntwo\n");
    for (call, expected) in [
        (Reply::edit("f", "one", "ONE"), "\u{feff}ONE\ntwo\n"),
        (Reply::write("f", "new\n"), "\u{feff}new\n"),
        (Reply::write("f", "\u{feff}newer\n"), "\u{feff}newer\n"),
    ] {
        rig.calls(&["--force-all", "--session", "s"], [call]).ok();
        assert_eq!(rig.read("f"), expected);
    }
}

#[test]
fn a_loose_match_changes_nothing_else_and_the_diff_is_true() {
    let rig = Rig::new();
    rig.write("f", "keep “this”  \nit’s here \nvalue = 1\nand ‘that’\t\n");
    rig.commit_all();
    rig.calls(&["--force-all", "--session", "s"], [Reply::edit("f", "it's here\nvalue = 1", "it's here\nvalue = 2")])
        .ok();
    assert_eq!(rig.read("f"), "keep “this”  \nit’s here \nvalue = 2\nand ‘that’\t\n");
    let events = rig.events("s");
    let shown = text(&events.iter().find(|event| event["type"] == "toolFinished").unwrap()["diff"]);
    let on_disk = rig.git(&["diff"]);
    assert_eq!(shown, &on_disk[on_disk.find("--- a/f").unwrap()..]);
}

#[test]
fn a_write_never_erases_what_the_model_has_not_seen() {
    let (rig, gate) = (Rig::new(), Gate::default());
    rig.write("f", "one\n");
    rig.write("unread", "mine\n");
    let stale = Reply::default().then_pause(&gate).and(Reply::write("f", "ONE\n"));
    let delete = Reply::call("del", json!({ "path": "f" }));
    rig.mock.script([Reply::read("f"), stale, Reply::edit("f", "one", "1"), Reply::write("f", "1\n"), delete]);
    rig.mock.script([Reply::write("unread", "theirs\n"), Reply::text("done")]);
    let running = rig.spawn(&["--dev", "--force-all", "--prompt", "go"]);
    rig.mock.wait_for_requests(2);
    rig.write("f", "one\nthe user's\n");
    gate.open();
    let results = running.wait().ok().results();
    for refused in [1, 3, 4] {
        assert_has(&results[refused], "Read it again");
    }
    assert_has(&results[5], "Read it first");
    assert_eq!((rig.read("f"), rig.read("unread")), ("1\nthe user's\n".to_owned(), "mine\n".to_owned()));
}

#[test]
fn a_change_made_while_the_approval_waits_is_kept() {
    let rig = Rig::scripted([Reply::read("f"), Reply::write("f", "ONE\n"), Reply::text("done")]);
    rig.write("f", "one\n");
    rig.dev(&["--detach", "--session", "s", "--prompt", "go"]);
    let mut watcher = rig.rpc().attach("s", 0);
    assert_has(text(&watcher.until("approvalRequested")["diff"]), "-one\n+ONE\n");
    rig.write("f", "one\nthe user's\n");
    rig.dev(&["approve", "s"]);
    assert_has(text(&watcher.until("toolFinished")["text"]), "Read it again");
    watcher.until("turnEnded");
    assert_eq!(rig.read("f"), "one\nthe user's\n");
}

#[test]
fn a_call_that_was_cut_off_does_not_run() {
    let rig = Rig::new();
    let cut = || {
        Reply::default().then(Piece::Call { tool: "write".into(), arguments: r#"{"path":"f","content":"hal"#.into() })
    };
    let whole_by_chance = Reply::write("f", "half").ending(Ending::Length);
    let results = rig.calls(ALL, [cut().ending(Ending::Length), cut(), whole_by_chance]).ok().results();
    assert_has(&results[0], "limit on output tokens");
    assert_has(&results[1], "cut off");
    assert_has(&results[2], "limit on output tokens");
    assert!(!rig.exists("f"));
}

#[test]
fn a_file_is_still_the_same_file_after_an_edit() {
    let rig = Rig::new();
    let script = rig.write("run.sh", "old\n");
    fs::set_permissions(&script, PermissionsExt::from_mode(0o751)).unwrap();
    let has_attributes = rustix::fs::setxattr(&script, "user.note", b"kept", rustix::fs::XattrFlags::empty()).is_ok();
    symlink("run.sh", rig.repo.join("link")).unwrap();
    fs::hard_link(rig.write("twin1", "old\n"), rig.repo.join("twin2")).unwrap();
    fs::set_permissions(rig.write("locked", "old\n"), PermissionsExt::from_mode(0o444)).unwrap();
    let results = rig
        .calls(ALL, ["link", "twin1", "locked"].map(|path| Reply::edit(path, "old", "a longer line")))
        .ok()
        .results();

    assert!(rig.repo.join("link").is_symlink());
    assert_eq!((rig.read("run.sh").as_str(), script.metadata().unwrap().mode() & 0o777), ("a longer line\n", 0o751));
    assert_eq!(rustix::fs::getxattr(&script, "user.note", &mut [0; 8][..]).is_ok(), has_attributes);
    assert_eq!(rig.read("twin2"), "a longer line\n");
    assert_has(&results[2], "read-only");
    assert_eq!(rig.read("locked"), "old\n");
}

#[test]
fn a_write_in_place_that_a_kill_tore_is_put_back() {
    let rig = Rig::new();
    let torn = rig.write("f", "NEW Content\n");
    for (name, content) in [("before", "old content\n"), ("after", "NEW CONTENT\n"), ("path", torn.to_str().unwrap())] {
        rig.write(rig.lens_home.join("unfinished-write").join(name), content);
    }
    rig.dev(&["daemon", "start"]);
    assert_eq!(rig.read("f"), "old content\n");
}

#[test]
fn del_takes_a_link_and_not_its_target() {
    let rig = Rig::new();
    rig.write("dir/f", "x");
    symlink("dir", rig.repo.join("link")).unwrap();
    let results = rig
        .calls(ALL, ["link", "dir", "dir/f", "dir"].map(|path| Reply::call("del", json!({ "path": path }))))
        .results();
    assert_has(&results[1], "not empty");
    assert_eq!([&results[0], &results[2], &results[3]], ["Deleted link.", "Deleted dir/f.", "Deleted dir."]);
    assert!(!rig.exists("link") && !rig.exists("dir"));
}

#[test]
fn read_is_bounded_and_says_how_to_get_the_rest() {
    let rig = Rig::new();
    rig.write("long", (1..=5000).map(|n| format!("{n}\n")).collect::<String>());
    rig.write("wide", "é".repeat(3_000_000));
    rig.write("binary", b"\x7fELF\0\0");
    Spawned::new(&mut rig.program("mkfifo", &["pipe"])).wait().ok();
    let part = Reply::call("read", json!({ "path": "long", "offset": 4999, "limit": 1 }));
    let results = rig
        .calls(&[], ["long", "wide", "binary", "pipe", "none"].map(Reply::read).into_iter().chain([part]))
        .ok()
        .results();
    assert!(results[0].ends_with("2000\n[Lines 1-2000. Use offset 2001 for more.]"));
    assert!(results[1].len() < 41_000 && results[1].contains("Line 1 is cut"));
    assert_has(&results[2], "binary");
    assert_has(&results[3], "not a regular file");
    assert_has(&results[4], "No such file");
    assert_eq!(results[5], "4999\n[Lines 4999-4999. Use offset 5000 for more.]");
}

#[test]
fn grep_and_ls_honour_ignore_files() {
    let rig = Rig::new();
    rig.write(".gitignore", "build/\n");
    for path in ["src/a.rs", "src/deep/b.txt", "build/c.rs", ".github/d.rs"] {
        rig.write(path, "first\r\na needle\r\n");
    }
    let (grep, ls) = (|args| Reply::call("grep", args), |args| Reply::call("ls", args));
    let calls = [
        grep(json!({ "pattern": "needle$" })),
        grep(json!({ "pattern": "(?i)NEEDLE", "path": "src", "filePattern": "*.txt" })),
        grep(json!({ "pattern": "(" })),
        ls(json!({})),
        ls(json!({ "glob": "*.rs" })),
    ];
    let results = rig.calls(&[], calls).ok().results();
    assert_eq!(results[0], ".github/d.rs:2:a needle\nsrc/a.rs:2:a needle\nsrc/deep/b.txt:2:a needle\n");
    assert_eq!(results[1], "src/deep/b.txt:2:a needle\n");
    assert_has(&results[2], "not a valid regex");
    assert_eq!(results[3], ".github/\n.gitignore\nbuild/\nsrc/\n");
    assert_eq!(results[4], ".github/d.rs\nsrc/a.rs\n");
}

#[test]
fn bad_arguments_go_back_to_the_model() {
    let calls = [
        Reply::call("read", json!({})),
        Reply::call("read", json!({ "path": 3 })),
        Reply::call("no such tool!", json!({})),
    ];
    let results = Rig::new().calls(&[], calls).ok().results();
    assert_has(&results[0], "missing field `path`");
    assert_has(&results[1], "path: invalid type");
    assert_has(&results[2], "The tools are: read, ls, grep");
}

#[test]
fn calls_in_one_reply_see_each_other_in_order() {
    let rig = Rig::new();
    rig.write("f", "1\n");
    let reply = Reply::read("f").and(Reply::edit("f", "1", "2")).and(Reply::edit("f", "2", "3")).and(Reply::read("f"));
    assert_eq!(rig.calls(ALL, [reply]).ok().results(), ["1\n", "Edited f.", "Edited f.", "3\n"]);
}
