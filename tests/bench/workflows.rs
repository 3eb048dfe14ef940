//! `timeline`, `commit` and `run`.

use crate::figures::*;
use crate::history::history;
use crate::model::rig;
use crate::support::*;

pub fn run() {
    header(&["ms", "Usual", "Ten times that"]);
    at_two_sizes(["The timeline's first screen, of # commits", "A filter over all of them"], 10_000, timeline);
    at_two_sizes(["`git commit`, among # files", "`lens commit --yes`"], 500, commit);
    at_two_sizes(["`lens run` passes on # lines"], 100_000, |lines| {
        let rig = rig();
        [typical(|| lens(&rig, &["run", "seq", &lines.to_string()]))]
    });
}

fn timeline(commits: usize) -> [f64; 2] {
    let rig = history(commits);
    let first_screen = || _ = rig.terminal(&["timeline"]).sees(&format!("change {commits}"));
    [typical(first_screen), typical(|| lens(&rig, &["timeline", "--filter", "body-1."]))]
}

fn commit(files: usize) -> [f64; 2] {
    let rig = rig();
    populate(&rig, files);
    rig.mock.respond_with(|_| Reply::text("fix: count on"));
    [("git", &["commit", "-m", "Count on"][..]), (Rig::BINARY, &["commit", "--yes"])].map(|(program, args)| {
        median((0..15).map(|count| {
            rig.write("count.txt", count.to_string());
            rig.git(&["add", "count.txt"]);
            once(|| finish(&mut rig.program(program, args)))
        }))
    })
}
