//! Properties of commands joined at random.

use fastrand::Rng;

use super::super::{Verdict, check_rule, denied_by};
use super::{World, table};

const JOINS: &[&str] = &[" && ", " || ", "; ", ";", " | ", "|", " |& ", "\n", " &&\n", " # note\n", " \\\n && "];
const SAFE: &[&str] = &["ls -la", "cat README.md", "grep -n 'a;b' src/*.rs", "echo \"a && b\"", "git status", "pwd"];
const UNSAFE: &[&str] =
    &["touch M", "rm -rf 'a b'", "cargo test -q", "sort -o out data.csv", "git commit -m \"it's\"", "A=1 ./run.sh"];

fn pick<'a>(rng: &mut Rng, from: &[&'a str]) -> &'a str {
    from[rng.usize(..from.len())]
}

fn chain(rng: &mut Rng, parts: &[&str]) -> String {
    let mut chain = String::new();
    for part in parts {
        if !chain.is_empty() {
            chain += pick(rng, JOINS);
        }
        chain += &pick(rng, &["_", "_", "_ 2>&1", "_ 2>/dev/null", "(_)"]).replace('_', part);
    }
    chain
}

fn assert_suggestion_covers(world: &World, command: &str, rules: &[String]) {
    assert!(rules.iter().all(|rule| check_rule(rule).is_ok()), "{rules:?}");
    let rules: Vec<&str> = rules.iter().map(String::as_str).collect();
    assert_eq!(world.judge(command, &rules), Verdict::Allowed, "{command:?} with {rules:?}");
}

#[test]
fn a_chain_is_as_safe_as_its_least_safe_part() {
    let world = World::new();
    let mut rng = Rng::with_seed(1);
    for _ in 0..1_000 {
        let mut parts: Vec<&str> = (0..rng.usize(1..5)).map(|_| pick(&mut rng, SAFE)).collect();
        let safe = chain(&mut rng, &parts);
        assert_eq!(world.judge(&safe, &[]), Verdict::ReadsOnly, "{safe:?}");

        let culprit = pick(&mut rng, UNSAFE);
        parts.insert(rng.usize(..=parts.len()), culprit);
        let command = chain(&mut rng, &parts);
        let Verdict::Ask { rules, .. } = world.judge(&command, &[]) else { panic!("{command:?} does not ask") };
        assert_suggestion_covers(&world, &command, &rules);
        assert!(denied_by(&command, &rules).is_some(), "{command:?}");

        let hidden = pick(&mut rng, &[" $(_)", " \"$(_)\"", " `_`", " <(_)", " & _"]).replace('_', culprit);
        let command = format!("{safe}; echo{hidden}");
        assert!(world.asks(&command, &[&rules[0], "echo *"]), "{command:?}");
        assert!(denied_by(&command, &rules).is_some(), "{command:?}");
    }
}

#[test]
fn every_suggestion_for_the_table_covers_its_command() {
    let world = World::new();
    let mut suggestions = 0;
    for command in [table("[asks]", &world), table("[reads]", &world)].concat() {
        if let Verdict::Ask { rules, .. } = world.judge(&command, &[])
            && !rules.is_empty()
        {
            assert_suggestion_covers(&world, &command, &rules);
            suggestions += 1;
        }
    }
    assert!(suggestions > 50);
}

#[test]
fn a_writing_line_asks_after_any_noise_that_cannot_quote_it() {
    let world = World::new();
    let mut rng = Rng::with_seed(2);
    let noise: Vec<&str> =
        "ls, , ,é,-é,;,|,&,(,),[,],{,},*,~,$,#,!,=,>,\n,\\ ,\\\n ,'a',\"b\",2>&1,sed ,git ".split(',').collect();
    for _ in 0..5_000 {
        let start: String = (0..rng.usize(1..8)).map(|_| pick(&mut rng, &noise)).collect();
        let command = format!("ls {start}\ntouch M");
        assert!(world.asks(&command, &[]), "{command:?}");
    }
}
