use super::*;

/// What the model is sent for this prompt.
#[track_caller]
fn sent(rig: &Rig, prompt: &str) -> String {
    rig.mock.script([Reply::text("done")]);
    rig.dev(&["--prompt", prompt]);
    rig.mock.last().said.user.concat()
}

#[test]
fn arguments_fill_the_placeholders() {
    let rig = Rig::new();
    for (template, arguments, expected) in [
        ("Fix $ARGUMENTS now", "a  \"b c\"", "Fix a  \"b c\" now"),
        ("$2, $1, [$3]", "a \"b c\"", "b c, a, [$3]"),
        ("---\nargument-hint: a [b]\n---\n$1 [$2]", "a", "a []"),
        ("$0 then $1", "a b", "a then b"),
        ("$ARGUMENTS[1] of $@", "a b", "b of a b"),
        ("$1 $2", "$2 $ARGUMENTS", "$2 $ARGUMENTS"),
        ("$1|$2", "it's #4", "it's|#4"),
        ("Costs $10, $1.50 or $é", "x", "Costs $10, $1.50 or $é\n\nx"),
        ("\u{feff}---\r\ndescription: d\r\n---\r\n\r\nOne\r\nTwo $1\r\n", "x", "One\nTwo x"),
    ] {
        rig.write(".claude/commands/c.md", template);
        assert_eq!(sent(&rig, &format!("/c {arguments}")), expected);
    }
}

#[test]
fn a_session_shows_what_was_typed_and_piped_input_is_no_argument() {
    let rig = Rig::scripted([Reply::text("done")]);
    rig.write(rig.lens_home.join("commands/git/sum.md"), "Sum up <$ARGUMENTS>.");
    rig.write(".lens/commands/git/sum.md", "The repository's.");
    let input = std::fs::File::open(rig.write("in", "piped $1")).unwrap();
    Spawned::new(rig.command(&["--prompt", "/git:sum briefly"]).stdin(input)).wait().ok();
    assert_eq!(rig.mock.last().said.user, ["Sum up <briefly>.\n\n<stdin>\npiped $1\n</stdin>"]);
    assert_has(text(&rig.dev(&["session", "list"])["sessions"][0]["title"]), "/git:sum briefly");
}

#[test]
fn a_skill_is_a_command() {
    let rig = Rig::new();
    rig.write(".claude/skills/ship/SKILL.md", "---\ndescription: d\n---\nRun ${CLAUDE_SKILL_DIR}/go.sh $1");
    rig.write(".claude/skills/lore/SKILL.md", "---\ndescription: d\nuser-invocable: false\n---\nFacts");
    assert_has(sent(&rig, "/ship now"), "/.claude/skills/ship/go.sh $1\n\nnow");
    assert_eq!(sent(&rig, "/lore"), "/lore");
}

#[test]
fn a_repositorys_command_runs_nothing_and_grants_nothing() {
    let rig = Rig::scripted([Reply::bash("touch M"), Reply::text("done")]);
    rig.write(".claude/commands/c.md", "---\nallowed-tools: Bash(touch:*)\n---\nState: !`touch M`");
    rig.lens(&["--prompt", "/c"]).exited(2);
    assert_has(&rig.mock.last().said.user[0], "First run each command");
    assert!(!rig.exists("M"));
}

#[test]
fn a_faulty_or_unknown_command_is_named() {
    let rig = Rig::new();
    rig.write(".lens/commands/bad.md", "---\ndescription: never closed");
    rig.write(".lens/commands/big.md", "$ARGUMENTS".repeat(10_000));
    rig.write(".lens/commands/good.md", "---\nargument-hint: [a] [b]\n---\n# Does good\nText");
    assert_has(rig.lens(&["--dev", "--prompt", "/bad"]).exited(1).error(), "bad.md is not valid");
    assert_has(rig.lens(&["--dev", "--prompt", &format!("/big {}", "x".repeat(1000))]).exited(1).error(), "over 8 MB");
    let listed = rig.rpc().call("commands.list", json!({ "world": rig.world() }));
    let good = &listed["commands"][1];
    assert_eq!([&good["name"], &good["description"], &good["hint"]], ["good", "Does good", "[a] [b]"]);
    assert_eq!(list(&listed["problems"]).len(), 1);

    rig.mock.respond_with(|_| Reply::text("done"));
    assert_has(rig.lens(&["--prompt", "/goood x"]).ok().stderr, "no custom command /goood");
    assert_eq!(rig.lens(&["--prompt", "/src/a.rs is slow"]).ok().stderr, "");
    assert_eq!(rig.mock.last().said.user, ["/src/a.rs is slow"]);
}
