//! Many sessions, many turns, and a large database.

use crate::figures::*;
use crate::model::rig;
use crate::prompts::turn;
use crate::support::*;

pub fn run() {
    header(&["", "Figure"]);
    many_sessions(200);
    println!();
    header(&["", "After 1,000 turns", "After 10,000 more"]);
    many_turns();
    println!();
    header(&["ms", "Empty database", "1 GB database"]);
    large_database();
}

fn many_sessions(count: usize) {
    const DELTAS: usize = 2000;
    let (rig, gate) = (rig(), Gate::default());
    let held = gate.clone();
    rig.mock.respond_with(move |_| {
        (0..DELTAS).fold(Reply::default().then_pause(&held), |reply, at| reply.then_text(&format!("{at} ")))
    });
    let (mut rpc, socket) = (rig.rpc(), rig.dev(&["daemon", "status"])["socket"].clone());
    let mut clients = Vec::new();
    for session in (0..count).map(|index| index.to_string()) {
        rpc.call("session.prompt", json!({ "session": session, "text": "go", "world": rig.world() }));
        clients.extend([(); 2].map(|()| Rpc::connect(text(&socket).as_ref()).attach(&session, 0)));
    }
    rig.mock.wait_for_requests(count);
    let whole: String = (0..DELTAS).map(|at| format!("{at} ")).collect();
    let time = once(|| {
        std::thread::scope(|scope| {
            clients.iter_mut().for_each(|client| drop(scope.spawn(|| assert_in_order(client, &whole))));
            gate.open();
        })
    });
    row(
        &format!(
            "{count} sessions stream {DELTAS} deltas each to {} clients, none lost or out of order, ms",
            2 * count
        ),
        [time],
    );
    row("The daemon's peak RSS, MB", [megabytes(rig.daemon_pid(), "status", "VmHWM")]);
}

fn assert_in_order(client: &mut Rpc, whole: &str) {
    let (mut seq, mut streamed) = (0, String::new());
    loop {
        let event = client.event();
        if let Some(next) = event["seq"].as_u64() {
            assert_eq!(std::mem::replace(&mut seq, next) + 1, next);
        }
        match text(&event["type"]) {
            "delta" => streamed += text(&event["text"]),
            "reply" => assert!(whole.starts_with(&streamed) && event["blocks"][0]["text"] == whole),
            "turnEnded" => return assert_eq!(event["outcome"], "done"),
            _ => {}
        }
    }
}

fn many_turns() {
    let rig = rig();
    rig.write("note", "A line.\n");
    rig.mock.respond_with(|request| match request.said.results.len() < request.said.user.len() * 2 {
        true => Reply::read("note").and(Reply::bash("x=1; echo $x")),
        false => Reply::text("done"),
    });
    let (mut rpc, pid) = (rig.rpc(), rig.daemon_pid());
    let levels = [0..1000, 1000..11_000].map(|turns| {
        turns.for_each(|index| turn(&rig, &mut rpc, Some(&(index / 10).to_string())));
        // It tidies up once it is left alone.
        std::thread::sleep(PATIENCE / 10);
        let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        [megabytes(pid, "status", "VmRSS"), descriptors as f64, processes(&rig).len() as f64]
    });
    for (index, name) in ["RSS, MB", "Descriptors", "Processes"].iter().enumerate() {
        row(name, levels.iter().map(|level| level[index]));
    }
}

fn large_database() {
    let rig = rig();
    let measure = || {
        rig.mock.respond_with(|_| Reply::text("done"));
        let prompt = || lens(&rig, &["--prompt", "go"]);
        [median((0..15).map(|_| (lens(&rig, &["daemon", "stop"]), once(prompt)).1)), typical(prompt)]
    };
    let empty = measure();
    let mut random = fastrand::Rng::with_seed(1);
    let essay: String = (0..10_000).map(|_| format!("word{} ", random.u32(..5000))).collect();
    rig.mock.respond_with(move |_| Reply::text(&essay));
    let mut rpc = rig.rpc();
    while rig.lens_home.join("lens.db").metadata().unwrap().len() < 1_000_000_000 {
        (0..100).for_each(|_| turn(&rig, &mut rpc, None));
        // A search waits until the index is up to date.
        rpc.call("session.search", json!({ "text": "nothing" }));
    }
    let large = measure();
    row("A prompt, with the daemon's start", [empty[0], large[0]]);
    row("A prompt", [empty[1], large[1]]);
}
