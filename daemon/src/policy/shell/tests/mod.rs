//! The commands of the tables are only judged, never run.

#![expect(clippy::disallowed_methods, reason = "these tests have no daemon, and compare with real programs")]

mod chains;
mod expansion;
mod rule_tables;
mod surroundings;
mod world;

use self::world::World;
use super::Verdict;

/// The commands under one heading of the table.
fn table(heading: &str, world: &World) -> Vec<String> {
    let lines = include_str!("commands.txt").lines().skip_while(|line| *line != heading).skip(1);
    let rows = lines.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with('#') || line.contains('⏎'));
    rows.map(|row| row.replace('⏎', "\n").replace("@ROOT", world.root.to_str().unwrap())).collect()
}

#[test]
fn nothing_that_writes_runs_or_leaks_goes_unasked() {
    let world = World::new();
    let commands = table("[asks]", &world);
    let unasked: Vec<_> = commands.iter().filter(|command| !world.asks(command, &[])).collect();
    println!("{} commands must ask", commands.len());
    assert!(commands.len() >= 125);
    assert!(unasked.is_empty(), "{unasked:#?}");
}

#[test]
fn nine_in_ten_reading_commands_go_unasked() {
    let world = World::new();
    let commands = table("[reads]", &world);
    let verdicts = commands.iter().map(|command| (command, world.judge(command, &[])));
    let asked: Vec<_> = verdicts.filter(|(_, verdict)| *verdict != Verdict::ReadsOnly).collect();
    println!("{} of {} reading commands are proven", commands.len() - asked.len(), commands.len());
    asked.iter().for_each(|(command, verdict)| println!("{command}: {verdict:?}"));
    assert!(commands.len() >= 125);
    assert!(asked.len() * 10 <= commands.len());
}

#[test]
fn input_past_the_limits_asks() {
    let world = World::new();
    for command in [
        format!("echo {}", "a".repeat(70_000)),
        format!("{}ls{}", "( ".repeat(20), " )".repeat(20)),
        format!("{}ls{}", "( ".repeat(10_000), " )".repeat(10_000)),
        format!("{}ls", "ls && ".repeat(5_000)),
        format!("echo {}", "{a,b}".repeat(40)),
        (0..30).map(|index| format!("cd d{index}; ")).collect(),
    ] {
        assert!(world.asks(&command, &[]), "{}", &command[..30]);
    }
}

#[test]
fn reasons_name_the_cause_and_are_safe_to_print() {
    let world = World::new();
    for (command, expected) in [
        ("ls && touch M", "`touch` is not known to only read."),
        ("sort -uo out data.csv", "`sort -o` is not known to only read."),
        ("cat .env", "`.env` is a file of secrets."),
        ("grep -r KEY config", "It could read `server.pem`, a file of secrets."),
        ("cat '../a\nb\u{202e}'", "`../a\\nb\\u{202e}` is outside the workspace."),
        ("ls > out", "It writes to `out`."),
        ("ls \x1b[2K", "The command holds a control character."),
    ] {
        let Verdict::Ask { reason, .. } = world.judge(command, &[]) else { panic!("{command} does not ask") };
        assert_eq!(reason, expected);
    }
}
