use super::*;

/// The navigator on a report of this many unused exports.
fn open(rig: &Rig, count: usize) -> Terminal {
    let export = |at: usize| {
        let action = json!({ "description": format!("Remove e{at}") });
        json!({ "path": "a.ts", "line": at, "export_name": format!("e{at}"), "actions": [action] })
    };
    let mut exports: Vec<Value> = (1..=count).map(export).collect();
    exports[1]["export_name"] = json!("宽\u{1b}]52;c;x\u{7}");
    rig.write("report.json", json!({ "total_issues": count, "unused_exports": exports }).to_string());
    rig.write("a.ts", "");
    let mut command = with_script(rig, "exec cat report.json", &["fallow", "dead-code"]);
    command.env("EDITOR", write_program(rig, rig.root.join("editor"), "echo \"$@\" > editor.ran"));
    let terminal = Terminal::start(command, 100, 24);
    terminal.sees(&format!(" 1/{count} "));
    terminal
}

#[test]
fn keys_move_expand_and_filter_among_fifty_thousand() {
    let rig = Rig::new();
    let mut terminal = open(&rig, 50_000);
    terminal.send("jj").send(key::DOWN).send("k").sees("› [ ] ! unused-export a.ts:3 ").send(key::UP).sees(" 2/50000 ");
    terminal.send("\x1b[F").sees("a.ts:50000 ");
    for (expand, collapse) in [(key::ENTER, " "), ("l", "h"), ("\x1b[C", "\x1b[D")] {
        terminal.send(expand).sees("→ Remove e50000").send(collapse).loses("→ Remove");
    }
    terminal.send("\x1b[H").sees(" 1/50000 ").enter("/E4999").sees("1/11 of 50000").send("S").sees("11 selected");
    terminal.send("v").sees("→ Remove e4999").send("q").sees("11 selected").send("o");
    wait_until("the editor has run", || rig.exists("editor.ran"));
    terminal.sees("11 selected");
    wait_until("it was given the line", || rig.read("editor.ran").starts_with("+4999 "));
    terminal.send(key::ESC);
    terminal.exited(3).printed("Findings: 50000");
    assert_lacks(terminal.raw(), "\x1b]52");
}

#[test]
fn it_survives_the_smallest_window() {
    let rig = Rig::new();
    let mut terminal = open(&rig, 3);
    // crossterm holds back a key that comes at the same instant as a resize, until the next one.
    let resize = |columns, rows| {
        let drawn = terminal.raw().len();
        terminal.resize(columns, rows);
        wait_until("it is drawn again", || terminal.raw().len() > drawn);
    };
    terminal.send("jl").sees("→ Remove e2");
    resize(4, 2);
    resize(100, 24);
    terminal.sees("→ Remove e2").sees("╯");
    resize(4, 2);
    terminal.send("jlq");
    terminal.exited(3);
}

#[test]
fn t_traces_the_file_and_leaves_rerun_alone() {
    let rig = project();
    let mut terminal = Terminal::start(lens(&rig, &["fallow", "pr"]), 100, 24);
    terminal.sees("╭ fallow audit --base main --gate new-only · Verdict: fail.").send("t");
    terminal.sees("Trace of src/lib.ts").sees("imported by:").send("q").sees("╭ fallow audit").send("q");
    terminal.exited(3);
    assert_has(fallow(&rig, "rerun").stdout, "Verdict: fail.");
}
