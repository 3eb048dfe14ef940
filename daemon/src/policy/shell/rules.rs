//! What a rule says, and which rule is worth offering for a command.

use super::word::{Word, is_assignment};
use super::{expand, listed, shown};

/// Programs whose first argument says what they will do, with the subcommands that are safe to offer with any
/// arguments. The others run whatever they are told, or destroy or publish something.
const SUBCOMMANDS: &[(&str, &str)] = &[
    ("cargo", "build check test clippy fmt doc bench run nextest tree metadata"),
    ("git", "add commit switch mv merge cherry-pick"),
    ("npm pnpm yarn bun", "test build lint ci ls list outdated"),
    ("go", "build test vet fmt list doc"),
    ("dotnet swift zig deno mix", "build test fmt lint check"),
    ("ruff", "check format"),
];
/// After these, the next word names a script, a target or a tool.
const RUNNERS: &[(&str, &str)] = &[("npm pnpm yarn bun", "run")];
const LAUNCHERS: &[(&str, &str)] = &[("python python3", "-m"), ("uv poetry", "run"), ("pnpm bundle", "exec")];
const PROJECT_TOOLS: &str = "pytest unittest mypy pyright flake8 pylint black isort tsc eslint prettier jest vitest \
    mocha rustfmt gofmt golangci-lint rspec rubocop phpunit ctest shellcheck mkdir touch";
/// With nothing to run named, these run their input.
const INTERPRETERS: &str = "sh bash zsh dash ksh fish python node deno bun ruby perl php lua sqlite psql mysql ed ex";

pub struct Rule {
    pub words: Vec<String>,
    /// It ends in `*`.
    pub open: bool,
}

impl Rule {
    pub fn parse(rule: &str) -> Result<Rule, String> {
        let malformed = |why: &str| Err(format!("the rule {} {why}", shown(rule)));
        let mut parsed = Rule { words: Vec::new(), open: false };
        let mut rest = rule.trim_ascii();
        while !rest.is_empty() {
            let Some((word, after)) = Word::read(rest).ok().filter(|(word, _)| !word.has_status) else {
                return malformed("must be one command with closed quotes: no chain, redirect or `$`");
            };
            rest = after.trim_start_matches([' ', '\t']);
            if word.is("*") && rest.is_empty() {
                parsed.open = true;
            } else if expand::is_glob(&word.letters) {
                return malformed("may have a wildcard only as a last word of its own, as in `cargo test *`");
            } else if word.letters.first().is_some_and(|letter| letter.is_bare("~")) {
                return malformed("must spell out the path that `~` stands for");
            } else {
                parsed.words.push(word.text());
            }
        }
        if parsed.words.iter().all(|word| is_assignment(word)) {
            return malformed("must name a program, as in `cargo test *`");
        }
        Ok(parsed)
    }

    pub fn covers(&self, words: &[&str]) -> bool {
        begins(&self.words, self.open, words)
    }
}

pub fn begins(expected: &[String], open: bool, words: &[impl AsRef<str>]) -> bool {
    (words.len() == expected.len() || open && words.len() > expected.len())
        && expected.iter().zip(words).all(|(expected, word)| expected == word.as_ref())
}

pub fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// The rule to offer, unless even the exact command could do anything next time.
pub fn suggest(words: &[&str], has_input: bool) -> Option<String> {
    let interprets =
        |word: &&str| listed(INTERPRETERS, file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let runs_input = words.iter().position(interprets).is_some_and(|at| match &words[at + 1..] {
        [flag, _, ..] if listed("-c -e -m -pe -ne", flag) => false,
        [script, ..] => script.starts_with('-') || !script.contains('.') || script.ends_with(".db"),
        [] => true,
    });
    if has_input && (runs_input || words.iter().any(|word| listed("xargs parallel", file_name(word)))) {
        return None;
    }
    let kept = telling_words(words);
    let quoted = words[..kept.unwrap_or(words.len())].iter().map(|word| quote(word));
    Some(quoted.chain(kept.map(|_| "*".into())).collect::<Vec<_>>().join(" "))
}

/// How many words say what the command does, if the rest are only details.
fn telling_words(words: &[&str]) -> Option<usize> {
    let pair_in = |table: &[(&str, &str)], program, word| {
        table.iter().any(|(programs, seconds)| listed(programs, program) && listed(seconds, word))
    };
    match *words {
        [program, ..] if listed(PROJECT_TOOLS, program) => Some(1),
        [program, subcommand, ..] if pair_in(SUBCOMMANDS, program, subcommand) => Some(2),
        ["npx", tool, ..] if listed(PROJECT_TOOLS, tool) => Some(2),
        [program, run, script, ..] if pair_in(RUNNERS, program, run) && !script.starts_with('-') => Some(3),
        [program, run, tool, ..] if pair_in(LAUNCHERS, program, run) && listed(PROJECT_TOOLS, tool) => Some(3),
        _ => None,
    }
}

fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-+=./:@%,^".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
