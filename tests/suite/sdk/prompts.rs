use rustix::process::Signal;

use super::*;

#[test]
fn the_result_is_that_of_lens_dev() {
    let replies = || {
        let calls = [Reply::read("a.txt"), Reply::write("b.txt", "two\n"), Reply::bash("touch c"), Reply::text("done")];
        calls.map(|reply| reply.using(100, 20, 5))
    };
    let rig = Rig::scripted(replies());
    rig.write("a.txt", "one \u{2028} line\n");
    let mut expected = rig.prompt(&["--edit"]).exited(2).json();
    rig.dev(&["undo"]);
    rig.mock.script(replies());
    let result = rig.run_script("print(await lens.prompt('go', { mode: 'edit' }))").json();
    (expected["sessionId"], expected["outcome"]) = (result["sessionId"].clone(), json!("done"));
    assert_eq!(result, expected);
    assert_eq!(result["permissionRequired"][0]["description"], "touch c");
}

#[test]
fn a_turn_has_the_scripts_environment_folder_and_umask() {
    let show = || [Reply::bash("echo $MARK $(umask) ${PWD##*/}"), Reply::text("done")];
    let rig = Rig::scripted(show().into_iter().chain(show()));
    rig.write("sub/a.txt", "");
    let ran = rig.run_script(
        "process.env.MARK = 'mine'; process.umask(0o027);
        print(await lens.prompt('go', { mode: 'force-all', cwd: 'sub' }));
        print(await lens.prompt('go', { mode: 'force-all', env: { MARK: 'given', PATH: process.env.PATH } }));",
    );
    let results = ran.json_lines();
    assert_has(text(&results[0]["tools"][0]["result"]), "mine 0027 sub");
    assert_has(text(&results[1]["tools"][0]["result"]), "given 0027 repo");
}

#[test]
fn only_a_yes_approves_and_a_throw_cancels() {
    let rig = Rig::scripted(["a", "b", "c", "d"].map(|name| Reply::write(name, "x")));
    let ran = rig.run_script(
        "const answers = { a: () => true, b: () => 'yes', c: () => {}, d: () => { throw new Error('broken'); } };
        const onApproval = async ({ description }) => answers[description]();
        await lens.prompt('go', { session: 's', onApproval }).catch((error) => print(error.message));",
    );
    assert_eq!(ran.json(), "broken");
    assert_eq!(["a", "b", "c", "d"].map(|name| rig.exists(name)), [true, false, false, false]);
    assert_eq!(rig.events("s").last().unwrap()["outcome"], "cancelled");
}

#[test]
fn another_client_may_answer_first() {
    let rig = Rig::scripted([Reply::write("a", "x"), Reply::text("done")]);
    let code = "print(await lens.prompt('go', { session: 's', onApproval: () => new Promise(() => print('asked')) }))";
    let mut script = Spawned::new(&mut rig.script(code));
    script.expect_out("asked");
    rig.dev(&["approve", "s"]);
    assert_eq!(script.wait().ok().json_lines()[1]["changes"][0]["path"], "a");
}

#[test]
fn prompts_in_one_session_see_only_their_own_events() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::text("first").then_pause(&gate), Reply::text("second")]);
    let mut script = Spawned::new(&mut rig.script(
        "const first = lens.prompt('one', { session: 's' });
        await first.accepted;
        const stop = new AbortController();
        const runs = [first, lens.prompt('two', { session: 's' }), lens.prompt('no', { session: 's', signal: stop.signal })];
        await Promise.all(runs.map((run) => run.accepted));
        stop.abort();
        print((await runs[2]).outcome);
        for (const run of runs) {
          const said = [];
          for await (const event of run) if (event.type === 'prompt' || event.type === 'reply') said.push(event.text ?? event.blocks[0].text);
          print([...said, (await run).message]);
        }",
    ));
    script.expect_out("cancelled");
    gate.open();
    let expected = [json!(["one", "first", "first"]), json!(["two", "second", "second"]), json!(["no", ""])];
    assert_eq!(script.wait().ok().json_lines()[1..], expected);
}

#[test]
fn a_killed_script_stops_its_turn_even_where_stdout_stays_open() {
    for command in ["['lens', 'rpc']", "['sh', '-c', 'lens rpc | cat']"] {
        let rig = Rig::scripted([Reply::bash("echo $$ > pid; exec sleep 600")]);
        let code = format!("await new Lens({{ command: {command} }}).prompt('go', {{ mode: 'force-all' }})");
        let script = Spawned::new(&mut rig.script(&code));
        let pid = rig.pid_in("pid");
        script.signal(Signal::KILL);
        wait_until("the command has been stopped", || !is_alive(pid));
    }
}

#[test]
fn a_killed_watcher_leaves_no_process_behind() {
    let rig = Rig::new();
    let mut script = Spawned::new(&mut rig.script(
        "lens = new Lens({ command: ['sh', '-c', 'echo $$ > pid; exec lens rpc'] });
        const { id } = await lens.call('session.open', { cwd: '.' });
        await lens.subscribe('session.attach', { session: id });
        print('attached');",
    ));
    script.expect_out("attached");
    let pid = rig.pid_in("pid");
    script.signal(Signal::KILL);
    wait_until("`lens rpc` has ended", || !is_alive(pid));
}

#[test]
fn after_a_break_in_mid_reply_nothing_is_missed_or_repeated() {
    let (middle, end) = (Gate::default(), Gate::default());
    let rig = Rig::scripted([Reply::text("né ").then_pause(&middle).then_text("à Paris").then_pause(&end)]);
    let mut script = Spawned::new(&mut rig.script(
        "const command = ['sh', '-c', 'echo $$ > pid; echo Welcome; exec lens rpc'];
        lens = new Lens({ command, onDisconnect: () => print('lost') });
        const [run, seqs] = [lens.prompt('go', { session: 's', detach: true }), []];
        let streamed = '';
        for await (const event of run) {
          if (event.type === 'delta') print((streamed += event.text));
          if (event.seq) seqs.push(event.seq);
        }
        print({ streamed, seqs, outcome: (await run).outcome });",
    ));
    script.expect_out("né ");
    signal(rig.pid_in("pid"), Signal::KILL);
    script.expect_out("lost");
    middle.open();
    script.expect_out("Paris");
    end.open();
    let seqs: Vec<Value> = script.wait().ok().json_lines();
    let stored: Vec<Value> = rig.events("s").iter().map(|event| event["seq"].clone()).collect();
    assert_eq!(seqs.last().unwrap(), &json!({ "streamed": "né à Paris", "seqs": stored, "outcome": "done" }));
}

#[test]
fn a_killed_daemon_ends_both_the_running_prompt_and_the_waiting_one() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::text("half").then_pause(&gate)]);
    let mut script = Spawned::new(&mut rig.script(
        "const first = lens.prompt('one', { session: 's' });
        await first.accepted;
        const second = lens.prompt('two', { session: 's' });
        print((await second.accepted).queued);
        print([(await first).outcome, (await second).outcome]);",
    ));
    script.expect_out("true");
    rig.mock.wait_for_requests(1);
    rig.kill_daemon();
    assert_eq!(script.wait().ok().json_lines()[1], json!(["interrupted", "cancelled"]));
    gate.open();
}

#[test]
fn a_client_that_stays_connected_finds_the_next_daemon() {
    let rig = Rig::new();
    let ran = rig.run_script(
        "const [pids, alive] = [[], setInterval(() => {}, 1000)];
        lens = new Lens({ stayConnected: true, onConnect({ pid }) {
          if (pids.push(pid) === 1) return process.kill(pid, 'SIGKILL');
          print(new Set(pids).size); lens.close(); clearInterval(alive);
        } });",
    );
    assert_eq!(ran.json(), 2);
}

#[test]
fn a_script_that_lens_itself_runs_gets_its_result() {
    let rig = Rig::scripted([Reply::bash("node ../script.mjs"), Reply::text("inner"), Reply::text("outer")]);
    rig.script("print((await lens.prompt('nested')).message)");
    let mut outer = rig.command(&["--dev", "--force-all", "--prompt", "go"]);
    assert_has(&Spawned::new(outer.env("PATH", path_with_lens())).wait().ok().results()[0], "\"inner\"");
}

#[test]
fn failures_name_their_cause() {
    let rig = Rig::scripted([Reply::error(400, "no such model")]);
    let ran = rig.run_script(
        "const why = (run) => run.then((result) => result.error, (error) => `${error.code} ${error.message}`).then(print);
        await why(new Lens({ command: ['no-such-lens', 'rpc'] }).prompt('go'));
        await why(new Lens({ command: ['sh', '-c', 'echo Host unknown >&2'] }).prompt('go'));
        await why(lens.prompt(' '));
        await why(lens.prompt('go', { mood: 'edit' }));
        await why(lens.prompt('x'.repeat(40 << 20)));
        await why(lens.prompt('go'));
        lens.close();
        await why(lens.prompt('go'));",
    );
    let causes = [
        "2 Cannot run `no-such-lens`",
        "Host unknown",
        "-32602 The prompt is empty",
        "unknown field `mood`",
        "over 30 MB",
        "no such model",
        "has been closed",
    ];
    assert_eq!(ran.json_lines().len(), causes.len());
    ran.json_lines().iter().zip(causes).for_each(|(said, cause)| assert_has(text(said), cause));
}
