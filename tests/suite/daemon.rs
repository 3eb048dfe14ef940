//! The daemon's life.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;

use crate::support::*;

fn starts(rig: &Rig) -> usize {
    rig.read(rig.lens_home.join("daemon.log")).matches("started").count()
}

/// A copy of the executable that was built later.
fn newer_build(rig: &Rig) -> std::path::PathBuf {
    let copy = rig.root.join("newer-lens");
    // By another process: a fork of this one could inherit the descriptor, and the copy would be busy.
    Spawned::new(&mut rig.program("cp", &[Rig::BINARY, copy.to_str().unwrap()])).wait().ok();
    fs::File::open(&copy).unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    copy
}

#[test]
fn status_starts_nothing_and_stop_stops() {
    let rig = Rig::new();
    assert_eq!(rig.dev(&["daemon", "status"])["running"], false);
    assert!(!rig.lens_home.join("lens.db").exists());
    let started = rig.dev(&["daemon", "start"]);
    assert_eq!((&started["running"], &started["version"]), (&json!(true), &json!(env!("CARGO_PKG_VERSION"))));
    assert_has(rig.lens(&["daemon", "run"]).exited(1).stderr, &format!("already running (pid {})", started["pid"]));

    let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
    let socket = Path::new(text(&started["socket"]));
    assert_eq!([mode(&rig.lens_home), mode(socket.parent().unwrap())], [0o700; 2]);
    assert_eq!(
        ["lens.db", "lens.db-wal", "daemon.log", "config.json"].map(|name| mode(&rig.lens_home.join(name))),
        [0o600; 4]
    );

    rig.dev(&["daemon", "stop"]);
    assert_eq!(rig.dev(&["daemon", "status"])["running"], false);
    assert!(!socket.exists());
}

#[test]
fn clients_that_race_from_cold_share_one_daemon() {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::text("hi"));
    let clients: Vec<Spawned> = (0..32).map(|_| rig.spawn(&["--prompt", "go"])).collect();
    for client in clients {
        assert_eq!(client.wait().ok().stdout, "hi\n");
    }
    assert_eq!(starts(&rig), 1);
    assert_eq!(list(&rig.dev(&["session", "list"])["sessions"]).len(), 32);
}

#[test]
fn a_stale_socket_is_replaced_and_a_deleted_one_bound_again() {
    let rig = Rig::new();
    rig.dev(&["daemon", "start"]);
    rig.kill_daemon();
    let restarted = rig.dev(&["daemon", "start"]);
    fs::remove_dir_all(Path::new(text(&restarted["socket"])).parent().unwrap()).unwrap();
    assert_eq!(rig.dev(&["daemon", "start"])["pid"], restarted["pid"]);
    assert_eq!(starts(&rig), 2);
}

#[test]
fn a_frozen_daemon_is_named_with_its_log() {
    let rig = Rig::new();
    let pid = rig.dev(&["daemon", "start"])["pid"].as_u64().unwrap() as u32;
    signal(pid, Signal::STOP);
    let ran = rig.prompt(&[]);
    signal(pid, Signal::CONT);
    let error = ran.exited(1).error();
    assert_has(&error, &format!("pid {pid}"));
    assert_has(&error, "daemon.log");
}

#[test]
fn it_exits_when_idle_and_when_its_home_is_deleted() {
    let rig = Rig::new();
    let pid = rig.rpc().call("hello", json!({}))["pid"].as_u64().unwrap() as u32;
    fs::remove_dir_all(&rig.lens_home).unwrap();
    wait_until("it has noticed", || !is_alive(pid));

    rig.write(rig.config_path(), r#"{"idleExitSecs": 0.1}"#);
    let pid = rig.dev(&["daemon", "start"])["pid"].as_u64().unwrap() as u32;
    wait_until("it has exited", || !is_alive(pid));
}

#[test]
fn it_works_in_a_home_too_deep_for_a_socket_and_through_a_link() {
    let rig = Rig::new();
    let deep = rig.root.join("d".repeat(120));
    fs::create_dir(&deep).unwrap();
    symlink(&deep, rig.root.join("link")).unwrap();
    let run = |home: &Path, command| {
        Spawned::new(rig.command(&["--dev", "daemon", command]).env("LENS_HOME", home)).wait().ok().json()
    };
    let started = run(&deep, "start");
    assert_eq!(run(Path::new("../link"), "status")["pid"], started["pid"]);
    run(&deep, "stop");
    assert!(!Path::new(text(&started["socket"])).parent().unwrap().exists());
}

#[test]
fn it_keeps_nothing_of_its_starter() {
    let rig = Rig::scripted([Reply::text("first")]);
    let gone = rig.root.join("gone");
    fs::create_dir(&gone).unwrap();
    // Descriptor 7 is the test's own pipe: if the daemon kept it, this would never end.
    let mut starter = rig.program("sh", &["-c", "exec 7>&1; exec \"$0\" --dev --prompt go", Rig::BINARY]);
    let first = Spawned::new(starter.current_dir(&gone)).wait().ok().json();
    fs::remove_dir(&gone).unwrap();
    assert_eq!(rig.calls(&["--force-all"], [Reply::bash("pwd")]).ok().results(), [format!("{}\n", rig.repo.display())]);
    assert_has(
        rig.prompt(&["--session", text(&first["sessionId"])]).exited(1).error(),
        &format!("{} cannot be used", gone.display()),
    );
}

#[test]
fn each_turn_runs_in_its_own_clients_world() {
    let rig = Rig::new();
    let provider =
        json!({ "baseURL": "http://model.invalid/v1", "apiKeyEnv": "MY_KEY", "model": "m", "contextWindow": 99_000 });
    rig.configure(|config| config["providers"]["custom"] = provider);
    let other_proxy = Mock::start();
    Spawned::new(
        rig.command(&["daemon", "start"])
            .env("VENV", "a")
            .env("MY_KEY", "key-a")
            .env("HTTP_PROXY", other_proxy.url("")),
    )
    .wait()
    .ok();

    let tool = rig.write("../bin/only-b", "#!/bin/sh\necho \"$VENV\"; umask; touch by-shell\n");
    fs::set_permissions(&tool, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    rig.mock.script([Reply::bash("only-b"), Reply::write("dir/by-tool", ""), Reply::text("done")]);
    let mut b = rig.program("sh", &["-c", "umask 027; exec \"$0\" --dev --force-all --prompt go", Rig::BINARY]);
    b.env("PATH", format!("{}:/usr/bin:/bin", tool.parent().unwrap().display()));
    let ran = Spawned::new(b.env("VENV", "b").env("MY_KEY", "key-b").env("HTTP_PROXY", rig.mock.url(""))).wait().ok();
    assert_eq!(ran.results()[0], "b\n0027\n");
    let modes = ["by-shell", "dir/by-tool", "dir"].map(|name| rig.repo.join(name).metadata().unwrap().mode() & 0o777);
    assert_eq!(modes, [0o640, 0o640, 0o750]);
    let request = rig.mock.last();
    assert_eq!(
        (request.path.as_str(), request.headers["authorization"].as_str()),
        ("http://model.invalid/v1/chat/completions", "Bearer key-b")
    );
    assert!(other_proxy.requests().is_empty());
}

#[test]
fn a_newer_build_takes_over_once_the_turn_has_finished() {
    let gate = Gate::default();
    let rig = Rig::scripted([Reply::text("slow").then_pause(&gate), Reply::text("quick")]);
    let newer = newer_build(&rig);
    let run_newer = |args: &[&str]| Spawned::new(&mut rig.program(&newer, args)).wait().ok();
    let slow = rig.spawn(&["--prompt", "go"]);
    rig.mock.wait_for_requests(1);
    let old = rig.daemon_pid();

    assert_eq!(run_newer(&["--prompt", "go"]).stdout, "quick\n");
    assert_eq!(rig.daemon_pid(), old);
    gate.open();
    assert_eq!(slow.wait().ok().stdout, "slow\n");
    wait_until("the old daemon has left", || !is_alive(old));

    let new = run_newer(&["--dev", "daemon", "start"]).json()["pid"].clone();
    assert_eq!(rig.dev(&["daemon", "start"])["pid"], new, "an older build must not take its place");
    rig.dev(&["daemon", "stop"]);
    let old = rig.dev(&["daemon", "start"])["pid"].clone();
    assert_ne!(run_newer(&["--dev", "daemon", "start"]).json()["pid"], old, "an idle one is replaced at once");
}

#[test]
fn a_database_that_is_newer_or_damaged_is_refused_untouched() {
    let rig = Rig::new();
    let path = rig.lens_home.join("lens.db");
    rusqlite::Connection::open(&path)
        .unwrap()
        .execute_batch("CREATE TABLE later (x); PRAGMA user_version = 999")
        .unwrap();
    for (content, complaint) in [(fs::read(&path).unwrap(), "newer Lens"), (vec![7; 8192], "damaged")] {
        fs::write(&path, &content).unwrap();
        assert_has(rig.prompt(&[]).exited(1).error(), complaint);
        assert_eq!(fs::read(&path).unwrap(), content);
    }
}

#[test]
fn the_log_is_capped() {
    let rig = Rig::new();
    let log = rig.write(rig.lens_home.join("daemon.log"), "x".repeat(1 << 20));
    rig.dev(&["daemon", "start"]);
    assert!(log.metadata().unwrap().len() < 1000 && rig.lens_home.join("daemon.log.1").exists());
}
