//! Prompts, steps and streams.

use std::io::Write;

use crate::figures::*;
use crate::model::{rig, step_times};
use crate::support::mock::APIS;
use crate::support::*;

/// Sends a prompt through the socket and follows it to its end.
pub fn turn(rig: &Rig, rpc: &mut Rpc, session: Option<&str>) {
    let params = json!({ "session": session, "text": "go", "world": rig.world(), "options": { "mode": "force-all" } });
    let accepted = rpc.call("session.prompt", params);
    let subscription =
        rpc.call("session.attach", json!({ "session": accepted["session"]["id"], "after": accepted["seq"] }));
    assert_eq!(rpc.until("turnEnded")["outcome"], "done");
    rpc.call("session.detach", json!({ "subscription": subscription }));
}

fn step(rig: &Rig, mode: &str, call: impl Fn(usize) -> Reply + Send + Sync + 'static) -> Vec<f64> {
    step_times(rig, 30, call, || drop(lens(rig, &[mode, "--prompt", "go"])))
}

pub fn run() {
    header(&["ms", "Usual", "Ten times the size"]);
    let names = ["A reply of # deltas: CLI", "The same, with the daemon's start", "The same: socket", "The same: SDK"];
    at_two_sizes(names, 200, |deltas| {
        let rig = rig();
        rig.mock.respond_with(move |_| Reply::deltas("word ", deltas));
        let prompt = || lens(&rig, &["--prompt", "go"]);
        let cold = median((0..9).map(|_| (once(prompt), lens(&rig, &["daemon", "stop"])).0));
        let mut rpc = rig.rpc();
        [typical(prompt), cold, typical(|| turn(&rig, &mut rpc, None)), crate::sdk::prompt_time(&rig)]
    });
    for api in APIS {
        at_two_sizes([&format!("# deltas on the `{api}` wire")], 20_000, |deltas| {
            let rig = rig();
            rig.configure(|config| config["providers"]["custom"] = rig.mock.provider(api));
            rig.mock.respond_with(move |_| Reply::deltas("word ", deltas));
            [typical(|| lens(&rig, &["--prompt", "go"]))]
        });
    }
    let names = [
        "Read step, in # files",
        "Edit step, with its flushes to disk",
        "First command that may write, which waits for the ledger's scan",
        "Each later one",
        "The same in the sandbox",
        "`grep` step",
    ];
    at_two_sizes(names, 2000, |files| {
        let rig = rig();
        populate(&rig, files);
        let read = step(&rig, "--plan", |step| Reply::read(&format!("src/0/{step}.rs")));
        let edit = step(&rig, "--edit", |step| Reply::edit(&format!("src/0/{step}.rs"), "+ 59", "+ 60"));
        let [shell, confined] =
            ["--force-all", "--sandbox"].map(|mode| step(&rig, mode, |step| Reply::bash(&format!("x={step}; : $x"))));
        let grep =
            step(&rig, "--plan", |step| Reply::call("grep", json!({ "pattern": format!("fn item_{step}_7\\b") })));
        [median(read), median(edit), shell[0], median(shell), median(confined), median(grep)]
    });
    at_two_sizes(["Step # of one session", "Only serialising and sending that request"], 100, |steps| {
        let rig = rig();
        rig.configure(|config| config["providers"]["custom"]["contextWindow"] = json!(10_000_000));
        rig.write("note", "A line of a note.\n".repeat(20));
        let times = step_times(&rig, steps, |_| Reply::read("note"), || drop(lens(&rig, &["--prompt", "go"])));
        [median(times[steps - 21..].iter().copied()), sending(&rig.mock.last().body)]
    });
}

fn sending(body: &Value) -> f64 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut socket = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    std::thread::spawn(move || std::io::copy(&mut listener.accept().unwrap().0, &mut std::io::sink()));
    typical(|| socket.write_all(&serde_json::to_vec(body).unwrap()).unwrap())
}
