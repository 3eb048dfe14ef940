use crate::support::*;

/// Commit N is `change N`, a day after the one before. Every thousandth is by another author.
pub fn history(count: usize) -> Rig {
    let (rig, mut stream) = (Rig::new(), String::new());
    for number in 1..=count {
        let (author, time) = (if number % 1000 == 1 { "Rare Bot" } else { "Test" }, 1_000_000_000 + number * 86_400);
        stream += &format!("commit refs/heads/main\ncommitter {author} <t@example.invalid> {time} +0000\n");
        stream += &format!("data <<END\nchange {number}\n\nbody-{number}.\nEND\n");
        stream += &format!("M 644 inline count.txt\ndata <<END\nvalue {number}\nEND\n");
    }
    let stream = std::fs::File::open(rig.write(rig.root.join("stream"), stream)).unwrap();
    Spawned::new(rig.program("git", &["fast-import"]).stdin(stream)).wait().ok();
    rig.git(&["reset", "-q", "--hard"]);
    rig
}
