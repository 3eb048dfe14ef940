use super::*;

#[test]
fn memories_are_added_listed_deleted_and_cleared_and_the_models_own_are_shown_whole() {
    let long = format!("{}and its end", "A long fact ".repeat(20));
    let rig = Rig::scripted([Reply::call("remember", json!({ "content": long })), Reply::text("Done.")]);
    let chat = open(&rig, &[]);
    chat.enter("/memory add Tests run with just").sees("Stored as memory 1.");
    chat.enter("/auto").enter("go").finishes_with("Done.").sees("✓ remember").sees("its end");
    assert_has(rig.mock.last().raw(), "Tests run with just");
    chat.enter("/memory list").sees("1  Tests run with just\n2  A long fact");
    chat.enter("/memory delete 1").sees("Deleted memory 1").enter("/memory add").sees("Use /memory list");
    chat.enter("/memory clear").sees("Memories deleted: 1.");
    assert_eq!(rig.dev(&["memory", "list"])["memories"], json!([]));
}

#[test]
fn worktrees_share_memories_and_past_the_budget_the_prompt_picks_them() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    rig.commit_all();
    rig.git(&["worktree", "add", "-q", "../other"]);
    rig.dev(&["memory", "add", "Deploys need the staging flag"]);
    (0..3).for_each(|n| drop(rig.dev(&["memory", "add", &format!("filler{n} ").repeat(200)])));
    open(&rig, &["--path", "../other"]).enter("deploy \"it\" NEAR(now").finishes_with("Done.");
    assert_has(rig.mock.last().raw(), "staging flag");
    assert_lacks(rig.mock.last().raw(), "filler");
}
