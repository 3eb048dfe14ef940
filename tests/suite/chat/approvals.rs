use super::*;

#[test]
fn an_answer_is_yes_no_with_a_reason_or_always() {
    let rig = Rig::scripted([
        Reply::write("a.txt", "one\n"),
        Reply::bash("touch refused"),
        Reply::write("b.txt", "two\n"),
        Reply::write("c.txt", "three\n"),
        Reply::text("Done."),
    ]);
    let chat = open(&rig, &[]);
    chat.enter("go").sees("+one").sees("Allow?");
    assert!(!rig.exists("a.txt"));
    assert_has(chat.raw(), "\x1b[32m+one");
    assert_has(chat.raw(), "\x1b]9;Lens needs an answer");
    chat.send("y").sees("? bash touch refused").send("n").sees("Why not?").enter("use write");
    chat.sees("+two").sees("a always (tool:edit)").send("a").finishes_with("Done.");
    assert_eq!([rig.read("a.txt"), rig.read("c.txt")], ["one\n", "three\n"]);
    assert!(!rig.exists("refused"));
    assert_has(&rig.mock.last().said.results[1], "The user said no: use write");
    assert_has(chat.raw(), "\x1b]9;Lens has finished");
}

#[test]
fn a_terminal_that_has_the_focus_is_not_notified() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    let chat = open(&rig, &[]);
    assert_lacks(chat.send("\x1b[I").enter("go").finishes_with("Done.").raw(), "\x07");
}

#[test]
fn neither_typing_nor_a_paste_answers() {
    let gate = Gate::default();
    let rig =
        Rig::scripted([Reply::text("Wait").then_pause(&gate).and(Reply::bash("touch one")), Reply::bash("touch two")]);
    let chat = open(&rig, &[]);
    chat.enter("go").sees("Wait").send("oh").sees("› oh");
    gate.open();
    chat.sees("A call waits for you.").send(" yay").sees("› oh yay");
    assert!(!rig.exists("one"));
    chat.send(key::CTRL_C).send(key::TAB).sees("Allow?").send("y").sees("? bash touch two").sees("Allow?");
    chat.paste("y\ry\ra").sees("› y\n  y\n  a").send(key::CTRL_C).send(key::TAB).sees("Allow?");
    chat.send("stay").sees("› stay").send(key::ESC).finishes_with("Cancelled.");
    assert!(rig.exists("one") && !rig.exists("two"));
}

#[test]
fn escape_codes_are_shown_and_never_obeyed() {
    let codes = "\x1b[9D\x1b[1K\x1b]52;c;aGk=\x07\u{9b}1K\u{202e}";
    let shown = r"\e[9D\e[1K\e]52;c;aGk=\u{7}\u{9b}1K\u{202e}";
    let split = codes.chars().fold(Reply::text("Said "), |reply, c| reply.then_text(&c.to_string()));
    let rig = Rig::scripted([
        split.then_text(" &#27;[9D\n```sh\n\x1b[9D\n```\n|\x1b[9D|\n").and(Reply::bash(&format!("echo 'a{codes}'\r"))),
        Reply::write(&format!("b{codes}"), &format!("c{codes}")),
        Reply::text("Done."),
    ]);
    let chat = open(&rig, &[]);
    chat.enter("go").sees(&format!("Said {shown}")).sees(&format!("echo 'a{shown}'\\r")).send("y");
    chat.sees(&format!("? write b{shown}")).sees(&format!("+c{shown}")).send("y").finishes_with("Done.");
    chat.send("@b").sees(&format!("▸ b{shown}")).send(key::CTRL_C).enter("/diff").sees("new file");
    chat.send(CTRL_O).sees("The whole session").send("q").sees(" · mock");
    for raw in ["\x1b[9D", "\x1b[1K", "\x1b]52", "\u{9b}", "\u{202e}"] {
        assert_lacks(chat.raw(), raw);
    }
}

#[test]
fn a_command_that_is_taller_than_the_screen_says_so() {
    let rig = Rig::scripted([Reply::bash(&format!("touch hidden{}echo shown", "\n".repeat(40)))]);
    open(&rig, &[]).enter("go").printed("touch hidden").sees("↑ 43 rows");
}
