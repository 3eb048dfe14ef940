//! The benchmark: `cargo bench`, or `cargo bench -- WORD` for the groups with that word in their name. It prints Markdown.

mod chart;
mod chat;
mod features;
mod figures;
#[path = "../suite/workflows/history.rs"]
mod history;
mod hot;
mod model;
mod peers;
mod prompts;
mod scale;
mod sdk;
#[expect(dead_code, unused_imports, reason = "most of it is for the tests")]
#[path = "../suite/support/mod.rs"]
mod support;
mod workflows;

use std::os::unix::process::CommandExt;
use std::process::Command;

const GROUPS: &[(&str, fn())] = &[
    ("peers", peers::run),
    ("prompts", prompts::run),
    ("scale", scale::run),
    ("chat", chat::run),
    ("features", features::run),
    ("workflows", workflows::run),
];
const ISOLATED: &str = "LENS_BENCH_ISOLATED";

fn main() {
    if std::env::var_os(ISOLATED).is_none() {
        // Other agents call home, so everything runs with only a loopback network, and nothing outlives the run.
        let namespaces = ["--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"];
        let mut again = Command::new("unshare");
        again.args(namespaces).args(["sh", "-c", "ip link set lo up && \"$@\"; exit", "sh"]).args(std::env::args());
        // codex refuses a home under /tmp.
        panic!(
            "The benchmark needs Linux, `unshare` and `ip`: {}",
            again.env(ISOLATED, "1").env("TMPDIR", "/var/tmp").exec()
        );
    }
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if words == ["hot-functions"] {
        return hot::run();
    }
    for (name, run) in
        GROUPS.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| name.contains(word)))
    {
        println!("\n## {name}\n");
        run();
    }
}
