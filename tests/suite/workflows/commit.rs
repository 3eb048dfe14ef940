use crate::support::*;

#[test]
fn a_workflows_session_is_not_the_latest_chat() {
    let rig = Rig::scripted([Reply::text("hello"), Reply::text("feat: add a"), Reply::text("again")]);
    let chat = rig.prompt(&[]).ok().json()["sessionId"].clone();
    rig.write("a.txt", "a\n");
    rig.git(&["add", "a.txt"]);
    assert_eq!(rig.dev(&["commit", "--preview"])["message"], "feat: add a");
    assert!(rig.mock.last().said.tools.is_empty());
    assert_eq!(rig.prompt(&["--continue"]).ok().json()["sessionId"], chat);
}
