//! The chat, on a real terminal.

use crate::figures::*;
use crate::support::*;

const SENTENCE: &str = "A sentence with **bold** and `code` in it, and more words to fill up the row.";

pub fn run() {
    header(&["ms", "Figure"]);
    start();
    println!();
    header(&["ms", "Usual", "Ten times that"]);
    at_two_sizes(["Open a session of # events", "With the daemon's start"], 1000, open);
    at_two_sizes(["Search # sessions"], 100, search);
    at_two_sizes(["Stream # KB in rows", "As one paragraph"], 100, |size| ["\n", " "].map(|end| stream(size, end)));
}

/// From the start of the process until it shows this, and has echoed a key.
fn until_ready(rig: &Rig, args: &[&str], shown: &str) -> f64 {
    let mut chat = None;
    once(|| _ = chat.insert(rig.terminal(args)).sees(shown).send("§").sees("› §"))
}

fn warm_and_cold(rig: &Rig, args: &[&str], shown: &str) -> [f64; 2] {
    rig.dev(&["daemon", "start"]);
    let warm = median((0..15).map(|_| until_ready(rig, args, shown)));
    [warm, median((0..15).map(|_| (lens(rig, &["daemon", "stop"]), until_ready(rig, args, shown)).1))]
}

fn start() {
    let [warm, cold] = warm_and_cold(&Rig::new(), &[], " · mock");
    row("The prompt, the model and a key's echo", [warm]);
    row("With the daemon's start", [cold]);
}

fn open(events: usize) -> [f64; 2] {
    // Each turn has a prompt, a start, a reply and an end.
    let rig = Rig::new();
    rig.mock.keep_only_last_request();
    rig.mock.respond_with(|_| Reply::text(SENTENCE));
    let mut rpc = rig.rpc();
    rpc.call("session.open", json!({ "cwd": rig.repo, "session": "s" }));
    let mut feed = rig.rpc().attach("s", 0);
    for _ in 0..events / 4 {
        rpc.call("session.prompt", json!({ "session": "s", "text": "go", "world": rig.world() }));
        feed.until("turnEnded");
    }
    warm_and_cold(&rig, &["--session", "s"], "fill up the row")
}

fn search(sessions: usize) -> [f64; 1] {
    let rig = Rig::new();
    rig.mock.respond_with(|_| Reply::text(&SENTENCE.repeat(20)));
    (0..sessions).for_each(|index| drop(lens(&rig, &["--prompt", &format!("topic{index}")])));
    [typical(|| lens(&rig, &["session", "search", "sentence", "bold"]))]
}

fn stream(kilobytes: usize, end: &str) -> f64 {
    let delta = format!("{SENTENCE}{end}");
    let rig = Rig::scripted([Reply::deltas(&delta, kilobytes * 1000 / delta.len()).then_text("§")]);
    let chat = rig.terminal(&[]);
    chat.sees(" · mock");
    once(|| _ = chat.enter("go").sees("§"))
}
