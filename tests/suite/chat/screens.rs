//! What is drawn, and what stays in the scrollback.

use insta::assert_snapshot;

use super::*;

const MARKDOWN: &str = "## Findings\n\n\n`parse` reads the **last byte** as the unit, so a value such as *250ms* is taken for \
minutes; see [the notes](https://example.org/units) and snake_case_names, 2 * 3 and <tags>.\n\n\
- An item that is long enough to need a second row, which then hangs below its first word\n  - A nested one\n\
10. A numbered one\n\n> A quote\n\n```rust\n// Split at the unit.\nlet unit = \"ms\";\n\n# not a heading\n```\n\
| Input | Millis | Remark |\n| --- | ---: | --- |\n| `3s` | 3,000 | a \\| b |\n\
| 漢字 | 1 | A remark that is far too long for its column, and so has to be wrapped inside of it |\n\n---\nThe end.";

#[test]
fn markdown_looks_the_same_however_it_streams() {
    let long = "Some **bold words** and `a bit of code` in a very long line. ".repeat(80);
    let mut screens = Vec::new();
    for (seed, longest) in [(0, usize::MAX), (1, 3), (2, 200)] {
        let (text, mut random) = (format!("{long}\n{MARKDOWN}"), fastrand::Rng::with_seed(seed));
        let text = if seed == 2 { text.replace('\n', "\r\n") } else { text };
        let (mut rest, mut reply) = (text.as_str(), Reply::default());
        while !rest.is_empty() {
            let (delta, after) = rest.split_at(rest.ceil_char_boundary(random.usize(1..longest)));
            (rest, reply) = (after, reply.then_text(delta));
        }
        let rig = Rig::scripted([reply]);
        screens.push(open(&rig, &[]).enter("go").finishes_with("The end.").transcript());
    }
    assert!(screens.iter().all(|screen| *screen == screens[0]), "{screens:#?}");
    let (start, rest) = screens[0].split_once("Findings").unwrap();
    assert_eq!(start.replace('\n', " ").trim(), format!("› go  {}", long.replace(['*', '`'], "").trim()));
    assert_snapshot!(rest);
}

#[test]
fn a_turn_with_calls() {
    let rig = Rig::scripted([
        Reply::reasoning("Hidden thought.").then_text("I will look.").and(Reply::read("a.rs")),
        Reply::read("gone.rs"),
        Reply::edit("a.rs", "1", "2"),
        Reply::text("Done."),
    ]);
    rig.write("a.rs", "fn one() {\n\t1\n}\n");
    let chat = open(&rig, &[]);
    assert_snapshot!("start", chat.sees("/help").transcript());
    assert_snapshot!("approval", chat.enter("change it").sees("Allow?").transcript());
    assert_snapshot!("finished", chat.send("y").finishes_with("Done.").send("/mem").sees("▸").transcript());
    assert_snapshot!("expanded", chat.send(CTRL_O).sees("q close").send("g").sees("Hidden thought.").screen());
}

#[test]
fn code_is_highlighted_unless_no_color_is_set() {
    let rig = Rig::scripted([Reply::text(MARKDOWN), Reply::text(MARKDOWN)]);
    let raw = open(&rig, &[]).enter("go").finishes_with("The end.").raw();
    ["\x1b[35mlet", "\x1b[32mms", "\x1b[36mparse", "\x1b[1mlast byte"].iter().for_each(|part| assert_has(&raw, part));

    let mut command = rig.command(&["--force-all"]);
    command.env("NO_COLOR", "1");
    let plain = Terminal::start(command, 80, 24);
    let raw = plain.sees(" · mock").enter("go").finishes_with("The end.").printed("`parse` reads").raw();
    (30..50).for_each(|color| assert_lacks(&raw, &format!("\x1b[{color}m")));
}

#[test]
fn each_line_is_printed_once_through_two_resizes() {
    let gates = [Gate::default(), Gate::default()];
    let rows = |from: usize| {
        (from..from + 100).fold(Reply::default(), |reply, n| reply.then_text(&format!("row {n}")).then_text(".\n"))
    };
    let rig = Rig::scripted([rows(0).then_pause(&gates[0]).and(rows(100)).then_pause(&gates[1]).and(rows(200))]);
    let chat = open(&rig, &[]);
    chat.enter("go");
    for (gate, last, columns) in [(&gates[0], "row 99.", 50), (&gates[1], "row 199.", 100)] {
        chat.sees(last).resize(columns, 24);
        gate.open();
    }
    let expected: String = (0..300).map(|n| format!("row {n}.\n")).collect();
    assert_has(chat.finishes_with("row 299.").history(), &format!("› go\n\n{expected}\n›\n"));
    ["\x1b[2J", "\x1b[3J", "\x1b[H", "\x1b[?1049h"].iter().for_each(|clear| assert_lacks(chat.raw(), clear));
}

#[test]
fn the_cursor_follows_wide_characters() {
    let rig = Rig::new();
    let chat = open(&rig, &[]);
    let is_at = |column: u16| _ = chat.until("the cursor is in place", |screen| screen.cursor_position().1 == column);
    "漢🎉e\u{301}".bytes().for_each(|byte| _ = chat.send([byte]));
    chat.sees("› 漢🎉e\u{301}");
    is_at(7);
    for column in [6, 4, 2] {
        chat.send("\x1b[D");
        is_at(column);
    }
    chat.send("\x05").send("字".repeat(37));
    is_at(4);
}

#[test]
fn wide_characters_survive_every_width() {
    let wide = "漢字🎉é".repeat(30);
    let rig = Rig::new();
    rig.mock.split_streams(7);
    for columns in [2, 3, 4, 5, 8, 13, 21, 40, 41] {
        let text = format!("- {wide}\n|{wide}|b|\n|-|-|\n|{wide}|{wide}|\n```\n{wide}\n```\n{}", wide.repeat(8));
        rig.mock.script([
            Reply::text(&text).and(Reply::bash(&format!("echo {wide} > /dev/stderr; touch x"))),
            Reply::text("§"),
        ]);
        let mut chat = Terminal::start(rig.command(&[]), columns, 12);
        chat.sees("›").enter(&wide);
        wait_until("the question is asked", || chat.raw().contains("Lens needs an answer"));
        chat.send("y");
        wait_until("the turn has ended", || chat.raw().contains("Lens has finished"));
        chat.send(CTRL_O).until("the pager is open", |screen| screen.alternate_screen());
        chat.send("q").send("/m\t").send(key::CTRL_C).enter("/help").send(key::CTRL_D);
        let raw = chat.exited(0).raw();
        assert_has(&raw, "§");
        assert_lacks(&raw, "\u{fffd}");
    }
}
