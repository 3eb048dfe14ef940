//! The arguments that are checked must be the ones that bash passes.

use std::process::Command;

use fastrand::Rng;

use super::super::expand::{MOST_ENTRIES, expand};
use super::super::place::Place;
use super::super::word::Word;
use super::World;

/// No operator or substitution is among them, so bash can only print.
const PIECES: &str = r#"a é src/ docs .md .rs / . * * ? [ ] { } , {a,s} {,} {} .. ~ = : ' " '' "" \ \\ $ ! # - 1"#;

#[test]
fn words_expand_as_in_bash() {
    let world = World::new();
    let place = Place { scope: &world, dir: &world.root };
    let pieces: Vec<&str> = PIECES.split(' ').collect();
    let mut rng = Rng::with_seed(3);
    // Bash 5.2 alone leaves `.` and `..` out of globs.
    let mut script = String::from("shopt -u globskipdots 2>/dev/null\n");
    let mut cases = Vec::new();
    for _ in 0..10_000 {
        let source: String = (0..rng.usize(1..7)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let Ok((word, "")) = Word::read(&source) else { continue };
        let mut entries_left = MOST_ENTRIES;
        if let Ok(args) = expand(&word, &place, &mut entries_left)
            && !word.has_status
        {
            script += &format!("printf '<%s>' start {source}; echo\n");
            cases.push((source, args.iter().map(|arg| format!("<{}>", arg.text)).collect::<String>()));
        }
    }
    world.write("../print.sh", &script);
    let mut bash = Command::new("bash");
    let output = bash.arg("../print.sh").current_dir(&world.root).env_clear().envs(&world.vars).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(cases.len() > 3_000);
    assert_eq!(printed.lines().count(), cases.len(), "{}", String::from_utf8_lossy(&output.stderr));
    // Bash may keep or drop a doubled slash in a match.
    let tidy = |text: &str| text.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    let differs = |((_, ours), line): &(&(String, String), &str)| tidy(line) != tidy(&format!("<start>{ours}"));
    let different: Vec<_> = cases.iter().zip(printed.lines()).filter(differs).collect();
    assert!(different.is_empty(), "{different:?}");
}
