//! Reviews: their files, their comments, and the turn that they start.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

struct Reviewer<'a> {
    rig: &'a Rig,
    editor: Rpc,
    review: Value,
}

impl<'a> Reviewer<'a> {
    fn open(rig: &'a Rig, scope: &str) -> Self {
        let mut editor = editor(rig, "vscode");
        let review = editor.call("ide.review.open", json!({ "world": rig.world(), "scope": scope }));
        Self { rig, editor, review }
    }

    fn try_call(&mut self, verb: &str, mut params: Value) -> Result<Value, String> {
        (params["world"], params["review"]) = (self.rig.world(), self.review["id"].clone());
        self.editor.try_call(&format!("ide.review.{verb}"), params).map_err(|error| text(&error["message"]).to_owned())
    }

    fn comment(&mut self, path: &str, side: &str, (start, end): (usize, usize), text: &str) -> Result<Value, String> {
        let lines = json!({ "startLine": start, "endLine": end });
        self.try_call("comment", json!({ "draft": { "path": path, "side": side, "lines": lines, "text": text } }))
    }

    fn original(&mut self, path: &str) -> String {
        let base64 = self.try_call("original", json!({ "path": path })).unwrap();
        String::from_utf8(BASE64_STANDARD.decode(text(&base64)).unwrap()).unwrap()
    }

    /// Each as "STATUS PATH [FROM] [WHY IT HAS NO DIFF]".
    fn files(&self) -> Vec<String> {
        let row = |file: &Value| {
            let fields = ["status", "path", "from", "undiffed"].map(|field| file[field].as_str());
            fields.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        list(&self.review["files"]).iter().map(row).collect()
    }

    /// Returns what the model was sent.
    fn submit(&mut self) -> String {
        self.rig.mock.script([Reply::text("Here is my plan.")]);
        let sent = self.try_call("submit", json!({})).unwrap();
        let mut feed = self.rig.rpc().attach(text(&sent["session"]["id"]), sent["seq"].as_u64().unwrap());
        assert_eq!(feed.until("turnStarted")["mode"], "ask");
        assert_eq!(feed.until("turnEnded")["outcome"], "done");
        last_said(self.rig)
    }
}

fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

fn changed_file() -> Rig {
    let rig = Rig::new();
    rig.write("a.txt", numbered(20));
    rig.commit_all();
    rig.write("a.txt", numbered(20).replace("line 10\n", "ten\nand a half\n"));
    rig
}

#[test]
fn a_review_lists_every_kind_of_change_against_head() {
    let rig = Rig::new();
    for name in ["same", "staged", "unstaged", "deleted", "git-moved", "moved", "huge"] {
        rig.write(name, format!("{name}\n").repeat(10));
    }
    rig.write("picture", b"\x89PNG\0");
    rig.write(".gitignore", "ignored\n");
    rig.commit_all();
    for name in ["staged", "unstaged", "new", "ignored", "odd \"name\"\n<b>.txt"] {
        rig.write(name, format!("{name}, changed\n"));
    }
    rig.git(&["add", "staged"]);
    rig.git(&["mv", "git-moved", "git-moved-here"]);
    std::fs::rename(rig.repo.join("moved"), rig.repo.join("moved-here")).unwrap();
    ["deleted", "picture"].iter().for_each(|name| std::fs::remove_file(rig.repo.join(name)).unwrap());
    rig.write("huge", "x\n".repeat(3 << 20));
    rig.write("new.bin", b"\0\x01");
    std::os::unix::fs::symlink("same", rig.repo.join("link")).unwrap();

    let mut reviewer = Reviewer::open(&rig, "head");
    let expected = [
        "deleted deleted",
        "renamed git-moved-here git-moved",
        "modified huge over 4 MB",
        "created link a link",
        "renamed moved-here moved",
        "created new",
        "created new.bin binary",
        "created odd \"name\"\n<b>.txt",
        "deleted picture binary, or over 4 MB",
        "modified staged",
        "modified unstaged",
    ];
    assert_eq!(reviewer.files(), expected);
    assert_eq!(reviewer.original("moved-here"), "moved\n".repeat(10));
    assert_eq!(reviewer.original("new"), "");
    assert_has(reviewer.comment("new.bin", "new", (1, 1), "why?").unwrap_err(), "has no diff (binary)");
    assert_has(reviewer.comment("../home/.gitconfig", "new", (1, 1), "why?").unwrap_err(), "is not in the review");
    assert_has(reviewer.comment("new", "new", (7, 7), "why?").unwrap_err(), "has 1 lines");
    assert_has(text(&reviewer.comment("deleted", "old", (1, 1), "keep").unwrap()["excerpt"]), ">    1 -deleted");
}

#[test]
fn a_repository_with_no_commit_has_only_new_files() {
    let rig = Rig::new();
    rig.write("staged", "a\n");
    rig.git(&["add", "staged"]);
    rig.write("untracked", "b\n");
    assert_eq!(Reviewer::open(&rig, "head").files(), ["created staged", "created untracked"]);
}

#[test]
fn comments_keep_their_diff_through_an_edit_and_a_restart_and_start_one_turn() {
    let rig = changed_file();
    rig.calls(&["--session", "chat", "--force-all"], []).ok();
    let mut reviewer = Reviewer::open(&rig, "head");
    assert_eq!(reviewer.review["session"], "chat");
    assert_has(reviewer.try_call("submit", json!({})).unwrap_err(), "no comments");
    let first = reviewer.comment("a.txt", "new", (10, 11), "draft").unwrap();
    reviewer.try_call("edit", json!({ "comment": first["id"], "text": "Use digits." })).unwrap();
    reviewer.comment("a.txt", "old", (10, 10), "This was fine.").unwrap();
    let dropped = reviewer.comment("a.txt", "new", (1, 1), "Never mind.").unwrap();
    reviewer.try_call("remove", json!({ "comment": dropped["id"] })).unwrap();

    rig.write("a.txt", "rewritten\n");
    rig.kill_daemon();
    reviewer.editor = editor(&rig, "vscode");
    assert_eq!(list(&reviewer.editor.call("ide.review.get", json!({ "cwd": rig.repo }))["comments"]).len(), 2);
    let sent = reviewer.submit();
    assert_has(&sent, "reply with a plan");
    assert_has(&sent, "push back");
    assert_has(&sent, "1. a.txt, old side, line 10\n```\n     7  line 7\n");
    assert_has(&sent, ">   10 -line 10\n       +ten\n       +and a half\n    11  line 11\n```\nThis was fine.");
    assert_has(&sent, "2. a.txt, new side, lines 10-11\n");
    assert_has(&sent, "       -line 10\n>   10 +ten\n>   11 +and a half\n    12  line 11\n");
    assert_has(&sent, "```\nUse digits.\n\nChanged during the review: a.txt.");
    ["rewritten", "Never mind", "line 1\n"].iter().for_each(|part| assert_lacks(&sent, part));

    reviewer.try_call("submit", json!({})).unwrap();
    assert_eq!(reviewer.editor.call("ide.review.get", json!({ "cwd": rig.repo })), Value::Null);
    assert_eq!(rig.events("chat").iter().filter(|event| event["type"] == "prompt").count(), 2);
}

#[test]
fn drafts_outlast_a_second_review_and_a_failed_submit_but_not_a_cancel() {
    let rig = changed_file();
    let mut first = Reviewer::open(&rig, "head");
    first.comment("a.txt", "new", (1, 1), "Keep me.").unwrap();
    let mut second = Reviewer::open(&rig, "head");
    assert_has(first.try_call("submit", json!({})).unwrap_err(), "no longer open");

    rig.write(rig.config_path(), "{");
    assert_has(second.try_call("submit", json!({})).unwrap_err(), "config.json");
    assert_eq!(second.editor.call("ide.review.get", json!({ "cwd": rig.repo }))["comments"][0]["text"], "Keep me.");
    second.try_call("cancel", json!({})).unwrap();
    assert_eq!(Reviewer::open(&rig, "head").review["comments"], json!([]));
    assert!(rig.mock.requests().is_empty());
}

#[test]
fn a_review_of_a_session_leaves_out_the_users_own_edits() {
    let rig = changed_file();
    rig.write("mine", "untracked\n");
    rig.calls(&["--edit"], [Reply::edit("a.txt", "line 2\n", "two\n"), Reply::write("dir/made", "new\n")]).ok();
    rig.write("a.txt", rig.read("a.txt") + "added later\n");
    let mut reviewer = Reviewer::open(&rig, "session");
    assert_eq!(reviewer.files(), ["modified a.txt", "created dir/made"]);
    assert_eq!(reviewer.original("a.txt"), rig.read("a.txt").replace("two\n", "line 2\n"));

    rig.write("a.txt", rig.read("a.txt").replace("two\n", "deux\n"));
    assert_has(Reviewer::open(&rig, "session").original("a.txt"), "line 1\nline 2\n");
}

#[test]
fn secrets_stay_out_of_drafts() {
    const SECRET: &str = "q7Zk19XbP4m2Lw8Rt5Vy";
    let rig = Rig::new();
    rig.write(".env", format!("TOKEN={SECRET}\nPIN=hunter\n"));
    rig.write("leak.rs", format!("let token = \"{SECRET}\";\n"));
    let mut reviewer = Reviewer::open(&rig, "head");
    reviewer.comment("leak.rs", "new", (1, 1), &format!("Remove {SECRET}.")).unwrap();
    reviewer.comment(".env", "new", (1, 2), "Ignore this file.").unwrap();
    assert_lacks(rig.stored_bytes(), SECRET);
    let sent = reviewer.submit();
    assert_has(&sent, "+let token = \"[secret:TOKEN]\";");
    assert_lacks(&sent, "hunter");
}

#[test]
fn an_excerpt_marks_exactly_the_lines_that_the_editor_shows() {
    let mut random = fastrand::Rng::with_seed(8);
    let rig = changed_file();
    let mut reviewer = Reviewer::open(&rig, "head");
    for _ in 0..40 {
        let lines: Vec<String> = (0..random.usize(1..30)).map(|_| format!("line {}", random.usize(1..25))).collect();
        let (mark, ending) = (["", "\u{feff}"][random.usize(..2)], ["\n", "\r\n"][random.usize(..2)]);
        let shown = format!("{mark}{}{}", lines.join(ending), ["", ending][random.usize(..2)]);
        let start = random.usize(1..=lines.len());
        let end = random.usize(start..=lines.len());
        let range = json!({ "startLine": start, "endLine": end });
        let draft = json!({ "path": "a.txt", "side": "new", "lines": range, "text": "x", "shown": shown });
        let comment = reviewer.try_call("comment", json!({ "draft": draft })).unwrap();
        let marked = text(&comment["excerpt"]).split('\n').filter(|row| row.starts_with('>')).map(|row| &row[8..]);
        assert_eq!(marked.collect::<Vec<_>>(), lines[start - 1..end]);
    }
}

#[test]
fn a_review_needs_an_editor_and_a_change() {
    let rig = Rig::new();
    let open = || rig.rpc().try_call("ide.review.open", json!({ "world": rig.world() })).unwrap_err()["message"].take();
    assert_has(text(&open()), "with the Lens extension installed");
    let _editor = editor(&rig, "vscode");
    assert_eq!(open(), "Nothing differs from HEAD.");
}
