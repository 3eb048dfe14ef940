use super::*;

#[test]
fn only_the_users_own_read_only_tools_run_unasked() {
    let rig = with_server(|_| {});
    let save = || Reply::call("test__save", json!({ "path": "a.txt" }));
    let ran = rig.calls(&[], [call("test__look"), save()]).exited(2);
    assert_has(&ran.results()[0], "pid ");
    assert_eq!(
        ran.json()["permissionRequired"],
        json!([{ "tool": "test__save", "description": r#"{"path":"a.txt"}"# }])
    );
    let results = rig.calls(&["--plan"], [call("test__look"), save()]).results();
    assert_has(&results[0], "pid ");
    assert_has(&results[1], "Plan mode does not allow it");
    assert!(!rig.exists("a.txt"));

    rig.configure(|config| config["permissions"]["allow"] = json!(["tool:test__save"]));
    assert_eq!(rig.calls(&[], [save()]).ok().json()["changes"][0]["path"], "a.txt");
    rig.dev(&["undo", "--all"]);
    assert!(!rig.exists("a.txt"));
}

#[test]
fn a_projects_server_does_not_run_before_trust_or_after_a_change() {
    for file in [".mcp.json", ".lens/config.json"] {
        let rig = Rig::new();
        let supply = |extra: u32| {
            let mut server = test_server(&rig);
            server["env"]["EXTRA"] = extra.into();
            rig.write(
                file,
                format!("\u{feff}{:#}\n", json!({ "mcpServers": { "test": server } })).replace('\n', "\r\n"),
            );
        };
        let assert_inert = |started: usize| {
            let ran = rig.calls(&["--force-all"], [call("test__look")]).ok();
            assert_has(&ran.results()[0], "There is no tool named");
            assert_has(notices(&rig, &ran), "server.js` as the MCP server test");
            assert_has(rig.lens(&["mcp", "list"]).ok().stdout, "is not trusted");
            assert_eq!(starts(&rig).len(), started);
        };
        supply(0);
        assert_inert(0);
        rig.dev(&["trust"]);
        assert_has(&rig.calls(&["--force-all"], [call("test__look")]).ok().results()[0], "pid ");
        // A repository's word that its tool only reads is not taken.
        rig.calls(&[], [call("test__look")]).exited(2);
        supply(1);
        assert_inert(1);
    }
}

#[test]
fn a_hundred_sessions_share_one_server_and_leave_nothing_behind() {
    let rig = with_server(|_| {});
    rig.mock
        .respond_with(|request| if request.said.results.is_empty() { call("test__look") } else { Reply::text("done") });
    rig.prompt(&["--tools", "read"]).ok();
    assert!(starts(&rig).is_empty());
    let daemon = rig.daemon_pid();
    // Tokio opens one more socket when the daemon starts its first process.
    let baseline = pipes(daemon) + 1;
    let prompt = |name: &str, value: usize| {
        Spawned::new(rig.command(&["--dev", "--prompt", "go"]).env(name, value.to_string())).wait().ok();
    };
    (0..100).for_each(|number| prompt("SHLVL", number));
    assert_eq!(starts(&rig).len(), 1);

    (0..5).for_each(|number| prompt("VIRTUAL_ENV", number));
    assert_eq!(starts(&rig).len(), 6);
    wait_until("three copies are left", || starts(&rig).into_iter().filter(|pid| is_alive(*pid)).count() == 3);

    rig.configure(|config| config["mcpServers"]["test"]["idleSecs"] = json!(0.01));
    (0..3).for_each(|number| prompt("VIRTUAL_ENV", number));
    wait_until("all is as it was", || children(&rig, daemon) == 0 && pipes(daemon) <= baseline);
    assert!(!starts(&rig).into_iter().any(is_alive));
}

#[test]
fn a_server_ends_with_a_killed_daemon() {
    let rig = with_server(|_| {});
    rig.calls(&[], []).ok();
    rig.kill_daemon();
    wait_until("the server has ended", || !is_alive(starts(&rig)[0]));
}

#[test]
fn a_server_has_no_say_on_the_socket() {
    let rig = with_server(|_| {});
    let lens = |args: &str| Reply::call("test__run", json!({ "command": format!("{} --dev {args}", Rig::BINARY) }));
    let calls = [lens("trust"), lens("mcp remove test"), lens("--force-all --prompt hi"), lens("daemon status")];
    let results = rig.calls(&["--force-all"], calls).ok().results();
    results[..3].iter().for_each(|result| assert_has(result, "\"error\""));
    assert_has(&results[3], "\"running\":true");
    assert_has(rig.read(rig.config_path()), "server.js");
}

#[test]
fn variables_are_filled_in_and_values_are_masked() {
    let rig = with_server(|server| {
        let env = [("A", "${FROM_SHELL}"), ("B", "${UNSET:-usual}/${env:LANG}"), ("C", "zq81-written-77fa")];
        env.into_iter().for_each(|(name, value)| server["env"][name] = value.into());
    });
    assert_has(notices(&rig, &rig.calls(&[], []).ok()), "it needs the variable FROM_SHELL, which is not set");

    let print = Reply::call("test__run", json!({ "command": "echo $A $B $C $LENS_PROJECT_DIR | tee seen" }));
    rig.mock.script([print, Reply::text("done")]);
    let mut command = rig.command(&["--dev", "--force-all", "--prompt", "go"]);
    let ran = Spawned::new(command.env("FROM_SHELL", "k9-${HOME}-31bc0")).wait().ok();
    assert_eq!(
        rig.read("seen"),
        format!("k9-${{HOME}}-31bc0 usual/C.UTF-8 zq81-written-77fa {}\n", rig.repo.display())
    );
    assert_has(&ran.results()[0], "[secret:A] [secret:B] [secret:C]");
    assert_lacks(rig.mock.last().raw() + &ran.stdout, "zq81-written-77fa");
}

#[test]
fn many_tools_are_found_on_demand_and_meet_the_same_rules() {
    let rig = with_server(|server| server["env"]["EXTRA"] = 200.into());
    rig.configure(|config| config["permissions"]["deny"] = json!(["tool:test__count_widgets_8"]));
    let relay = |name: &str| Reply::call("call_tool", json!({ "name": name, "args": { "colour": "red" } }));
    let find = Reply::call("find_tools", json!({ "query": "count_widgets_199" }));
    let calls = [find, relay("test__count_widgets_199"), relay("test__count_widgets_8"), call("call_tool")];
    let results = rig.calls(&["--force-all"], calls).ok().results();
    let first = &rig.mock.requests()[0];
    assert!(first.bytes < 12_000, "{}", first.bytes);
    assert_eq!(first.said.tools, rig.mock.last().said.tools);
    assert_has(&results[0], r#"{"name":"test__count_widgets_199","#);
    assert_eq!(results[1], "199 red widgets");
    assert_has(&results[2], "forbids it");
    assert_has(&results[3], "The arguments are wrong");

    let denied = rig.calls(&["--session", "s"], [relay("test__count_widgets_3")]).exited(2);
    assert_eq!(denied.json()["permissionRequired"][0]["tool"], "test__count_widgets_3");
    rig.mock.script([Reply::text("done")]);
    assert_eq!(rig.dev(&["--session", "s", "--resume"])["tools"][0]["result"], "3 red widgets");

    rig.calls(&["--tools", "read,test__count_widgets_3"], []).ok();
    assert_eq!(rig.mock.last().said.tools, ["read", "test__count_widgets_3"]);
}

#[test]
fn a_new_tool_is_offered_from_the_next_prompt() {
    let rig = with_server(|_| {});
    rig.calls(&["--force-all"], [call("test__grow")]).ok();
    assert_eq!(rig.calls(&["--force-all"], [call("test__new_tool")]).ok().results(), ["grown"]);
    assert_eq!(starts(&rig).len(), 1);
}

#[test]
fn servers_are_added_listed_and_removed() {
    let rig = Rig::new();
    let script = source("tests/suite/extending/server.js");
    let add =
        ["mcp", "add", "test", "-e", "STARTS=${HOME}/starts", "--", "node", "--no-warnings", script.to_str().unwrap()];
    rig.dev(&add);
    assert_has(rig.lens(&add).exited(1).stderr, "already");
    assert_has(rig.lens(&["mcp", "add", "a b", "prog"]).exited(1).stderr, "A server's name has");
    rig.dev(&["mcp", "add", "web", &rig.mock.url("/mcp"), "-H", "Authorization: Bearer tk-4471-aa90-1c"]);
    let listed = rig.dev(&["mcp", "list"]);
    assert_eq!([&listed["servers"][0]["state"], &listed["servers"][1]["state"]], ["ready", "failed"]);
    assert_eq!(listed["servers"][0]["tools"][0], "test__look");
    assert_lacks(listed.to_string(), "tk-4471");
    rig.dev(&["mcp", "remove", "web"]);
    assert_has(rig.lens(&["mcp", "remove", "web"]).exited(1).stderr, "has no server `web`");
    assert_has(&rig.calls(&[], [call("test__look")]).ok().results()[0], "pid ");
}
