use super::*;

#[test]
fn a_job_gives_its_new_output_and_can_be_awaited() {
    let rig = Rig::new();
    let calls = [
        Reply::bash("mkfifo printed go"),
        background("echo first; echo > printed; read < go; seq 200000; exit 3"),
        Reply::bash("read < printed"),
        job(1, "output"),
        Reply::bash("echo > go"),
        job(1, "wait"),
        job(7, "output"),
    ];
    let results = rig.calls(&["--force-all"], calls).ok().results();
    assert_has(&results[1], "Started job 1");
    assert_eq!(results[3], "first\n[Job 1 is still running.]");
    assert_lacks(&results[5], "first");
    assert_has(&results[5], "200000\n[Job 1 has ended: exit code 3.]");
    assert!(results[5].len() < 50_000);
    assert_has(&results[6], "There is no job 7");
}

#[test]
fn the_model_can_stop_a_job() {
    let rig = Rig::new();
    let calls = [
        Reply::bash("mkfifo started"),
        background("sleep 300 & echo $! > pid; echo > started; wait"),
        Reply::bash("read < started"),
        job(1, "stop"),
    ];
    assert_has(&rig.calls(&["--force-all"], calls).ok().results()[3], "has ended: stopped");
    assert!(!is_alive(rig.pid_in("pid")));
}

#[test]
fn the_end_of_a_job_is_told_unasked() {
    let rig = Rig::new();
    rig.calls(&["--force-all", "--session", "s"], [Reply::bash("mkfifo go"), background("read < go; exit 4")]).ok();
    let mut rpc = rig.rpc().attach(text(&rig.dev(&["session", "list"])["sessions"][0]["id"]), 0);
    rig.write("go", "\n");
    assert_eq!(rpc.until("jobEnded")["how"], "exit code 4");
    rig.calls(&["--session", "s"], []).ok();
    assert_has(rig.mock.last().raw(), "has ended: exit code 4");
}

#[test]
fn what_a_command_leaves_running_is_listed_and_can_be_stopped() {
    let rig = Rig::new();
    let calls = ["sleep 300 & echo $! > 1; echo hi", "setsid sleep 300 & echo $! > 2"].map(Reply::bash);
    let results = rig.calls(&["--force-all", "--session", "s"], calls).ok().results();
    assert_eq!(results[0], "hi\n[It left processes running. They are now job 1.]");
    assert_has(rig.lens(&["job", "list"]).ok().stdout, "setsid sleep 300");
    for id in ["1", "2"] {
        assert!(is_alive(rig.pid_in(id)));
        rig.dev(&["job", "stop", "s", id]);
        assert!(!is_alive(rig.pid_in(id)));
    }
    assert_lacks(rig.lens(&["job", "list"]).ok().stdout, "sleep");
}
