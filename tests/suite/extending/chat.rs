use super::*;

#[test]
fn custom_commands_are_listed_completed_and_sent() {
    let rig = Rig::scripted([Reply::text("Explained.")]);
    rig.write(
        ".claude/commands/explain.md",
        "---\ndescription: Say \x1b[2Jhow\nargument-hint: [file]\n---\nExplain $1.",
    );
    rig.write(".claude/commands/undo.md", "Hidden by the chat's own.");
    rig.write(".claude/commands/bad.md", "---\nnever closed");
    let chat = rig.terminal(&[]);
    chat.sees("mock").enter("/help").printed("/explain [file]").printed("/bad cannot be used");
    assert_lacks(chat.history(), "Hidden by");
    chat.send("/expl").sees("▸ /explain").send(key::TAB).enter("a.rs").printed("Explained.");
    assert_eq!(rig.mock.last().said.user, ["Explain a.rs."]);
    assert_eq!(chat.history().matches("/explain a.rs").count(), 1);
    assert_lacks(chat.raw(), "\x1b[2Jhow");
}

#[test]
fn servers_and_skills_are_listed() {
    let rig = with_server(|_| {});
    let chat = rig.terminal(&[]);
    chat.sees("mock").enter("/skills").printed("There are no skills here.");
    rig.write(".lens/skills/ship/SKILL.md", "---\ndescription: Makes a release\n---\nSteps");
    chat.enter("/skills").printed("ship  Makes a release").enter("/mcp").printed("test  10 tools");
}

#[test]
fn a_childs_question_is_answered_in_the_parents_chat() {
    let rig = delegate::family(&["a"], |task| Reply::write(task, "from the child"));
    let chat = rig.terminal(&[]);
    chat.sees("mock").enter("go").sees("A delegated task asks.").sees("Allow?").send("y").printed("Got Got Created a.");
    assert_eq!(rig.read("a"), "from the child");
}
