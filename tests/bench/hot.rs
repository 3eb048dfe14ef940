//! Rewrites `hot-functions.ld` from what the usual commands call, as valgrind counts it.

use std::collections::BTreeSet;
use std::process::Command;

use crate::figures::{finish, populate};
use crate::model::{rig, step_times};
use crate::support::*;

const LONGEST_PATTERN: usize = 150;
const HEAD: &str = "/* Generated: see build.rs. */\nSECTIONS { .text.hot : {\n";
const TAIL: &str = "} } INSERT BEFORE .text;\n";

pub fn run() {
    let rig = rig();
    populate(&rig, 200);
    let counted = |args: &[&str]| -> Command {
        let file = format!("--callgrind-out-file={}/counts.%p", rig.root.display());
        let options =
            ["-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no", "--trace-children=yes", &file];
        rig.program("valgrind", &[&options, &[Rig::BINARY][..], args].concat())
    };
    finish(&mut counted(&["--prompt", "go"]));
    let call = |step: usize| match step % 3 {
        0 => Reply::read("src/0/0.rs"),
        1 => Reply::bash("echo 1"),
        _ => Reply::bash("x=1; echo $x"),
    };
    step_times(&rig, 6, call, || drop(finish(&mut counted(&["--dev", "--force-all", "--prompt", "go"]))));
    let daemon = rig.daemon_pid();
    rig.dev(&["daemon", "stop"]);
    wait_until("the daemon's counts are written", || !is_alive(daemon));

    // The clients' come first, so that the processes of which there are many touch the fewest pages.
    let (mut seen, mut script) = (BTreeSet::new(), String::from(HEAD));
    for is_daemon in [false, true] {
        let files =
            rig.root.read_dir().unwrap().filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
        let profiles = files.filter(|profile| profile.contains(" daemon run") == is_daemon);
        let names: BTreeSet<String> = profiles.flat_map(|profile| patterns(&profile)).collect();
        assert!(names.len() > 100, "The binary has no symbols. Set CARGO_PROFILE_BENCH_STRIP=false.");
        let lines: String = names.difference(&seen).map(|name| format!(".text.{name}\n")).collect();
        script += &format!("*(\n{lines})\n");
        seen.extend(names);
    }
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/hot-functions.ld"), script + TAIL).unwrap();
    println!("{} functions", seen.len());
}

/// One for each of Lens's own functions in a profile.
fn patterns(profile: &str) -> Vec<String> {
    let (mut is_own, mut found) = (false, Vec::new());
    for line in profile.lines() {
        match line.split_once('=') {
            Some(("ob", object)) => is_own = object.ends_with("/lens"),
            // An apostrophe starts the depth of a recursion.
            Some(("fn", name)) if is_own && !name.starts_with(['0', '(']) => {
                found.extend(name.split('\'').next().map(pattern))
            }
            _ => {}
        }
    }
    found
}

/// It leaves out the hash that ends a Rust name, since that differs from one build to another.
fn pattern(name: &str) -> String {
    match name.rfind("17h").filter(|_| name.starts_with("_ZN")) {
        Some(hash) => format!("{}*", &name[..LONGEST_PATTERN.min(hash + "17h".len())]),
        None => name.to_owned(),
    }
}
