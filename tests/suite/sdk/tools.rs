use rustix::process::Signal;

use super::*;

/// A prompt with one tool, `own`, that has these fields.
fn with_tool(fields: &str, options: &str) -> String {
    format!(
        "import fs from 'node:fs';
        const tools = [defineTool({{ name: 'own', description: 'Mine.', {fields} }})];
        const run = lens.prompt('go', {{ session: 's', tools, {options} }});
        print(await run);"
    )
}

fn call(body: &str) -> Reply {
    call_with("own", body)
}

#[test]
fn a_scripts_tool_passes_the_gate() {
    for (safe, mode, runs) in [
        (false, "edit", false),
        (false, "force-all", true),
        (true, "auto", true),
        (true, "plan", true),
        (true, "ask", false),
    ] {
        let rig = Rig::scripted([call("x"), Reply::text("done")]);
        let fields = format!("safe: {safe}, execute: () => fs.writeFileSync('ran', '')");
        let result = rig.run_script(&with_tool(&fields, &format!("mode: '{mode}'"))).json();
        assert_eq!((rig.exists("ran"), result["permissionRequired"].is_null()), (runs, runs), "{safe} {mode}");
    }
}

#[test]
fn what_it_changes_can_be_undone() {
    let rig = Rig::scripted([call("new\n"), Reply::text("done")]);
    rig.write("a.txt", "old\n");
    let fields = "execute: (body, { repoPath }) => fs.writeFileSync(`${repoPath}/a.txt`, body)";
    let result = rig.run_script(&with_tool(fields, "onApproval: () => true")).json();
    assert_eq!((&result["changes"][0]["path"], rig.read("a.txt")), (&json!("a.txt"), "new\n".into()));
    rig.dev(&["undo", "--all"]);
    assert_eq!(rig.read("a.txt"), "old\n");
}

#[test]
fn its_output_is_masked_and_bounded_and_its_failures_are_results() {
    let rig =
        Rig::scripted(["key", "flood", "huge", "throw", "half"].map(call).into_iter().chain([Reply::text("done")]));
    let fields = format!(
        "safe: true, execute: (body) => ({{
          key: () => '{}', flood: () => 'x'.repeat(5e6), huge: () => 'x'.repeat(4e7), throw: () => JSON.parse('{{'),
          half: () => '😀'.slice(1),
        }})[body]()",
        Rig::KEY
    );
    let results = rig.run_script(&with_tool(&fields, "")).results();
    assert_lacks(rig.mock.last().said.results.concat() + &rig.stored_bytes(), Rig::KEY);
    assert!(results[1].len() < 50_000);
    assert_has(&results[1], "The whole output is in");
    assert_has(&results[2], "over 30 MB");
    assert_has(&results[3], "Error: Expected property name");
    assert_eq!(results[4], "\u{fffd}");
}

#[test]
fn arguments_are_checked_against_its_schema_and_it_lasts_one_prompt() {
    let calls = [json!({ "n": "one" }), json!({ "n": 2 })].map(|args| Reply::call("own", args));
    let rig = Rig::scripted(calls.into_iter().chain([Reply::text("done"), Reply::text("again")]));
    let fields =
        "safe: true, parameters: { type: 'object', properties: { n: { type: 'number' } } }, execute: ({ n }) => n * 2";
    let results = rig.run_script(&with_tool(fields, "onlyTools: ['read']")).results();
    assert_has(&results[0], "The arguments are wrong: at `/n`");
    assert_eq!((&results[1], rig.mock.last().said.tools), (&"4".to_owned(), vec!["read".into(), "own".into()]));
    rig.prompt(&["--session", "s"]).ok();
    assert!(!rig.mock.last().said.tools.contains(&"own".to_owned()));
}

#[test]
fn a_child_session_has_the_scripts_tools_and_approvals() {
    let delegate = Reply::call("delegate", json!({ "prompt": "look" }));
    let rig = Rig::scripted([delegate, call("x"), Reply::text("seen"), Reply::text("done")]);
    let ran = rig.run_script(&with_tool("execute: () => print('ran')", "onApproval: ({ tool }) => tool === 'own'"));
    assert_eq!((&ran.json_lines()[0], &ran.json_lines()[1]["message"]), (&json!("ran"), &json!("done")));
}

#[test]
fn a_cancel_reaches_the_running_tool() {
    let rig = Rig::scripted([call("x")]);
    let fields = "safe: true, execute: (_, { signal }) => new Promise(() => { signal.onabort = () => print('aborted'); run.cancel(); })";
    let said = rig.run_script(&with_tool(fields, "")).json_lines();
    assert!(said.contains(&json!("aborted")) && said.iter().any(|line| line["outcome"] == "cancelled"), "{said:?}");
}

#[test]
fn calls_fail_once_the_script_has_gone() {
    let rig = Rig::scripted([call("x"), call("y"), Reply::text("done")]);
    let fields = "safe: true, execute: () => new Promise(() => print('running'))";
    let mut script = Spawned::new(&mut rig.script(&with_tool(fields, "detach: true")));
    script.expect_out("running");
    script.signal(Signal::KILL);
    assert_eq!(rig.rpc().attach("s", 0).until("turnEnded")["outcome"], "done");
    let results = rig.mock.last().said.results;
    assert_has(&results[0], "its outcome is unknown");
    assert_has(&results[1], "the call was not run");
}

#[test]
fn a_faulty_definition_is_refused_before_the_turn() {
    let rig = Rig::new();
    let ran = rig.run_script(
        "const tool = (fields) => defineTool({ name: 'own', description: '', execute() {}, ...fields });
        const parameters = { type: 'object', required: 'n' };
        for (const tools of [() => [tool({ name: 'a b' })], () => [tool(), tool()], () => [tool({ parameters })]]) {
          try { await lens.prompt('go', { tools: tools() }); } catch (error) { print(error.message); }
        }",
    );
    let said = ran.json_lines();
    for (index, cause) in
        ["needs a `name`", "an earlier entry has it too", "is not valid: parameters"].iter().enumerate()
    {
        assert_has(text(&said[index]), cause);
    }
    assert!(rig.mock.requests().is_empty());
}
