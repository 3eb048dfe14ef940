//! Two sessions and a user edit the same files in any order, with undos and redos among the edits.

use super::*;

const FILES: [&str; 2] = ["a", "b"];

fn lines_of(rig: &Rig, keep: impl Fn(&str) -> bool) -> Vec<String> {
    let all = FILES.iter().map(|file| rig.read(file)).collect::<String>();
    all.lines().filter(|line| keep(line)).map(str::to_owned).collect()
}

#[test]
fn no_undo_or_redo_touches_a_line_of_anyone_elses() {
    let mut reverted = 0;
    for seed in 0..4 {
        let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        for file in FILES {
            rig.write(file, (0..25).map(|line| format!("base {file}{line}.\n")).collect::<String>());
        }
        let mut rpc = rig.rpc();
        for step in 0..40 {
            let (author, file) = (["A", "B", "user"][random.usize(..3)], FILES[random.usize(..FILES.len())]);
            let lines: Vec<String> = rig.read(file).lines().map(str::to_owned).collect();
            let old = format!("{}\n", lines[random.usize(..lines.len())]);
            // Each author adds lines anywhere, and rewrites only their own.
            let kept = if old.starts_with(author) && random.bool() { "" } else { &old };
            let new = format!("{kept}{author} {step}.\n");
            match (author, random.usize(..6)) {
                ("user", _) => drop(rig.write(file, rig.read(file).replace(&old, &new))),
                (_, 0..2) => drop(turn(&rig, author, [Reply::edit(file, &old, &new)])),
                (_, 2) => {
                    let content = rig.read(file).replace(&old, &new);
                    turn(&rig, author, [Reply::bash(&format!("printf %s '{content}' > {file}"))]);
                }
                (_, choice) => {
                    let others = || lines_of(&rig, |line| !line.starts_with(author));
                    let (before, mut params) = (others(), json!({ "cwd": rig.repo, "session": author }));
                    let method = if choice == 5 { "change.redo" } else { "change.undo" };
                    params["options"] = json!({ "all": true });
                    reverted += rpc.try_call(method, params).map_or(0, |outcome| list(&outcome["reverted"]).len());
                    assert_eq!(others(), before, "seed {seed}, step {step}: {method} by {author}");
                }
            }
        }
    }
    assert!(reverted >= 15, "only {reverted} files were taken back");
}
