//! The daemon is killed at random points while four sessions stream, run commands, and write files.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::*;

fn filler() -> String {
    "Some text that must stay whole.\n".repeat(2000)
}

fn busy_model(rig: &Rig) {
    let calls = AtomicUsize::new(0);
    rig.mock.keep_only_last_request();
    rig.mock.respond_with(move |request| {
        let id = calls.fetch_add(1, Ordering::Relaxed);
        let order = request.said.user.iter().rev().find_map(|text| text.lines().last()?.strip_prefix("edit "));
        match (order, request.said.results.len()) {
            (Some(_), 0) => Reply::bash(&format!("echo {id} >> ran; sleep 600 & echo $! >> pids; kill $!")),
            (Some(file), 1) => Reply::edit(file, "END", "+END").and(Reply::write(&format!("new/{id}"), &filler())),
            (Some(_), 3) => Reply::bash(&format!("echo {id} >> ran; echo $$ >> pids; sleep 0.01")),
            _ => Reply::deltas("word ", 500),
        }
    });
}

fn start_work(rig: &Rig, round: u64) -> Vec<(String, Spawned)> {
    let start = |index| {
        let (session, order) = (format!("{round}-{index}"), format!("edit file{index}"));
        let running = rig.spawn(&["--force-all", "--stream", "--session", &session, "--prompt", &order]);
        (session, running)
    };
    (0..4).map(start).collect()
}

#[test]
fn a_kill_at_any_point_loses_nothing_and_repeats_nothing() {
    let rig = Rig::new();
    let files: Vec<_> = (0..4).map(|index| rig.write(format!("file{index}"), filler() + "END")).collect();
    // One of them has to be written in place.
    std::fs::hard_link(&files[0], rig.root.join("twin")).unwrap();
    busy_model(&rig);
    rig.rpc();
    let started = Instant::now();
    start_work(&rig, u64::MAX).into_iter().for_each(|(_, running)| drop(running.wait().ok()));
    let (usual_length, mut interrupted) = (started.elapsed(), 0);

    for (seed, mut random) in rounds(10) {
        let (pid, work) = (rig.daemon_pid(), start_work(&rig, seed));
        std::thread::sleep(Duration::mul_f64(usual_length, random.f64() * 0.8));
        signal(pid, Signal::KILL);
        wait_until("the daemon is dead", || !is_alive(pid));
        let seen: Vec<(String, Ran)> = work.into_iter().map(|(session, running)| (session, running.wait())).collect();

        for pid in rig.read("pids").lines() {
            wait_until("no command is left", || !is_alive(pid.parse().unwrap()));
        }
        rig.write("pids", "");
        for (session, ran) in seen {
            interrupted += usize::from(ran.code != 0);
            rig.dev(&["--force-all", "--session", &session, "--prompt", "edit nothing", "--tools", "read"]);
            let stored = rig.events(&session);
            for event in ran.json_lines().iter().filter(|event| event["seq"].is_u64()) {
                assert_eq!(stored.get(event["seq"].as_u64().unwrap() as usize - 1), Some(event), "seed {seed}");
            }
        }
        for file in &files {
            assert!(rig.read(file).replace('+', "") == filler() + "END", "seed {seed}: {} is torn", file.display());
        }
        for path in rig.repo.join("new").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            assert!(rig.read(&path) == filler(), "seed {seed}: {} is torn", path.display());
            std::fs::remove_file(path).unwrap();
        }
        assert_lacks(rig.git(&["status", "--short"]), ".lens-");
        let ran = rig.read("ran");
        assert_eq!(ran.lines().collect::<HashSet<_>>().len(), ran.lines().count(), "seed {seed}: a command ran twice");
    }
    assert!(interrupted > 0, "no kill met a running turn");
    assert_no_panic(&rig);
}
