use super::*;

const NAVIGATOR: &str = "e fix";

fn two_findings() -> Reply {
    let mut other = claim("src/job.py", 8, "class Job:");
    other["message"] = "It is empty.\x1b]0;title\x07".into();
    verdict(&[claim("src/job.py", 5, "os.system("), other])
}

#[test]
fn a_picked_finding_becomes_the_draft_of_a_chat() {
    let rig = project([two_findings(), Reply::text("Mended.")]);
    let terminal = rig.terminal(&["review"]);
    terminal.sees(NAVIGATOR).send(key::DOWN).send("e").sees("Fix these findings").sees("ask ·");
    assert_eq!(rig.mock.requests().len(), 1);
    terminal.send(key::ENTER).sees("Mended.");
    let request = rig.mock.last().said;
    assert_has(request.user.concat(), "1. src/job.py:8");
    assert_lacks(request.user.concat(), "2. src/job.py");
    assert!(request.tools.contains(&"edit".to_owned()));
    assert_lacks(terminal.raw(), "\x1b]0;title");
}

#[test]
fn closing_the_navigator_offers_to_save() {
    let rig = project([one_finding()]);
    let mut terminal = rig.terminal(&["review", "--fail-on", "info"]);
    terminal.sees(NAVIGATOR).send("q").sees("Save as").enter("src/job.py").sees("exists").enter("a.md");
    assert_has(terminal.exited(3).history(), "It runs jobs.");
    assert_has(rig.read("a.md"), "A shell runs the name.");
    assert_eq!(rig.read("src/job.py"), CODE);
}

#[test]
fn a_repo_ends_in_a_chat_in_the_clone_that_has_the_review() {
    let rig = repo::published([one_finding(), Reply::text("It is small.")]);
    let terminal = rig.terminal(&["repo", "../jobs.git"]);
    terminal.printed("It runs jobs.").sees("ask ·").enter("What is it?").sees("It is small.");
    assert_has(asked(&rig), "A shell runs the name.");
    assert_has(rig.mock.last().said.system, &rig.lens_home.join("repos").display().to_string());
}

#[test]
fn the_chat_reviews_and_can_cancel_a_review() {
    let rig = project([Reply::default().then_pause(&Gate::default()), one_finding(), Reply::text("Mended.")]);
    let terminal = rig.terminal(&[]);
    terminal.sees("ask").enter("/review --wrong").sees("Use /review").enter("/review src");
    rig.mock.wait_for_requests(1);
    terminal.send(key::ESC).sees("Cancelled.");
    wait_until("the turn has ended", || !rig.dev(&["session", "list"]).to_string().contains("running"));
    terminal
        .enter("/review --changes --save a.md")
        .sees(NAVIGATOR)
        .send("e")
        .sees("Fix these findings")
        .send(key::ENTER);
    terminal.sees("Mended.");
    assert_has(asked(&rig), "Fix these findings.");
    assert_has(asked(&rig), &rig.read("a.md"));
}
