use super::*;

const CTRL_R: &str = "\x12";

#[test]
fn a_message_has_several_lines_and_the_keys_of_a_shell() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    let chat = open(&rig, &[]);
    chat.send("wrong ne\x1bbo\x01\x1bd\x04\x05\ntwo\\\rthree\x1b[13;2ufour junk\x17\x7f");
    chat.sees("› one\n  two\n  three\n  four").send(key::ENTER).finishes_with("Done.");
    assert_has(said(&rig), "one\ntwo\nthree\nfour");
}

#[test]
fn a_long_paste_in_small_chunks_is_one_draft() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    let chat = open(&rig, &[]);
    let pasted: String = (0..2000).map(|n| format!("\x1b[31mrow {n} é\x1b[0m\r")).collect();
    chat.send("see \x1b[200~");
    pasted.as_bytes().chunks(7).for_each(|chunk| _ = chat.send(chunk));
    chat.send("\x1b[201~ please").sees("› see [paste 1: 2000 lines] please");
    assert!(rig.mock.requests().is_empty());
    chat.send(key::ENTER).finishes_with("Done.").printed("… 1981 more lines");
    let clean: String = (0..2000).map(|n| format!("row {n} é\n")).collect();
    assert_has(said(&rig), &format!("see {clean} please"));
    assert_eq!(rig.mock.requests().len(), 1);
}

#[test]
fn earlier_prompts_of_any_session_are_recalled_and_searched() {
    let rig = Rig::scripted([Reply::text("a"), Reply::text("b"), Reply::text("Done.")]);
    for prompt in ["fix the parser", "add a test"] {
        rig.lens(&["--prompt", prompt]).ok();
    }
    let chat = open(&rig, &[]);
    chat.send("draft").send(key::UP).sees("› add a test").send(key::UP).sees("› fix the parser");
    chat.send(key::DOWN).send(key::DOWN).sees("› draft");
    chat.send(CTRL_R).send("PARS").sees("› fix the parser\n  search: PARS").send(key::ESC).sees("› draft");
    chat.send(CTRL_R).enter("fix").loses("search:").enter(" again").finishes_with("Done.");
    assert_has(said(&rig), "fix the parser again");
}

#[test]
fn the_editor_writes_the_draft_however_it_saves() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    let script = r#"read typed; was=$(cat "$1"); printf '\357\273\277%s\r\n%s\r\n\r\n' "$was" "$typed" > "$1""#;
    let editor = rig.write(rig.root.join("editor"), format!("echo editing; {script}"));
    let mut command = rig.command(&[]);
    command.env("EDITOR", format!("sh {}", editor.display()));
    let chat = Terminal::start(command, 80, 24);
    chat.sees(" · mock").send("before\x07").sees("editing").enter("after").sees("› before\n  after");
    chat.send(key::ENTER).finishes_with("Done.");
    assert!(said(&rig).ends_with("before\nafter"));
}

#[test]
fn a_mention_completes_and_attaches_its_file() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    rig.write("src/parser/lexer.rs", "the lexer");
    rig.write("my notes.md", "the notes");
    rig.write("blob", [0, 159]);
    let chat = open(&rig, &[]);
    chat.enter("see @blob now").sees("Cannot attach blob").sees("› see @blob now").send(key::CTRL_C);
    chat.send("compare @plex").sees("▸ src/parser/lexer.rs").send(key::ENTER).send("with @notes").send(key::TAB);
    chat.sees("› compare @src/parser/lexer.rs with @\"my notes.md\"")
        .enter("for a@b and @nobody")
        .finishes_with("Done.");
    ["the lexer", "the notes"].iter().for_each(|part| assert_has(said(&rig), part));
}

#[test]
fn a_shell_command_shows_its_output_live_and_the_model_sees_it_later() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    let chat = open(&rig, &[]);
    chat.enter("!echo early-$((1+1)); until [ -e go ]; do sleep 0.01; done; echo late-$((2+1))").sees("  early-2");
    rig.write("go", "");
    chat.finishes_with("  early-2\n  late-3");
    assert!(rig.mock.requests().is_empty());
    chat.enter("what was that?").finishes_with("Done.");
    assert_has(rig.mock.last().raw(), "late-3");
}

#[test]
fn typing_steers_a_turn_and_esc_cancels_it() {
    let (gate, never) = (Gate::default(), Gate::default());
    let rig =
        Rig::scripted([Reply::text("Going left.").then_pause(&gate), Reply::text("Going right").then_pause(&never)]);
    let chat = open(&rig, &[]);
    chat.enter("go").sees("Going left.").enter("no, right").sees("↳ next: no, right");
    gate.open();
    chat.sees("Going left.\n\n› no, right\n\nGoing right").enter("too late").sees("↳ next: too late");
    chat.send(key::ESC).finishes_with("Cancelled.").sees("Not sent: too late").sees("› too late");
    never.open();
    assert_eq!(rig.events("s").iter().filter(|event| event["type"] == "turnStarted").count(), 1);
}

#[test]
fn commands_and_their_arguments_complete() {
    let rig = Rig::scripted([Reply::text("One."), Reply::text("Two.")]);
    let chat = open(&rig, &[]);
    chat.send("/au").send(key::TAB).sees("--sandbox").send("--f").send(key::TAB).sees("› /auto --force-all");
    chat.send(key::CTRL_C).send("/usa").sees("▸ /usage").send(key::ENTER).sees("No model has been used");
    chat.enter("/nope").sees("There is no command /nope").enter("/redo it").sees("/redo takes no arguments");
    chat.enter("/usr/bin is a path").finishes_with("One.").enter(" /help me").finishes_with("Two.");
    assert_has(said(&rig), "/help me");
}
