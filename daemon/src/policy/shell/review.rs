//! Walks a script, following `cd`, and judges each command and redirect in every folder where it might run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::expand::{self, Arg};
use super::place::{self, Place};
use super::rules::{self, Rule};
use super::syntax::{Pipeline, Script, Stage, When};
use super::word::Word;
use super::{Doubt, Proof, Readers, Scope, Verdict, listed, readers, search, shown, unclear, wrappers};

const MOST_FOLDERS: usize = 16;
const MOST_ARGUMENTS: usize = 20_000;

/// These change how bash starts, or how it and other programs read their arguments.
const STARTUP_VARIABLES: &str = "BASH_ENV SHELLOPTS BASHOPTS GLOBIGNORE POSIXLY_CORRECT";

/// Keywords, and builtins that can change what later commands mean. No rule covers them.
const CHANGES_THE_SHELL: &str = "if then elif else fi for while until do done case esac select function coproc time \
    cd pushd popd export declare typeset local readonly unset set shopt alias hash enable trap eval exec builtin \
    command read mapfile readarray getopts let wait printf test [ fc bind complete compgen history jobs";

type Folders = BTreeSet<PathBuf>;

pub fn review(script: &Script, allow: &[String], readers: Readers, scope: &dyn Scope) -> Proof<Verdict> {
    if let Some(name) = STARTUP_VARIABLES.split(' ').find(|name| scope.var(name).is_some()) {
        return Err(Doubt::Barred(format!("{name} is set, which can change what any command does.")));
    }
    let mut review = Review {
        scope,
        allow,
        readers,
        entries_left: expand::MOST_ENTRIES,
        arguments: 0,
        seen: Seen::default(),
        reason: None,
        suggested: Some(Vec::new()),
    };
    review.script(script, Folders::from([place::start(scope)]), false)?;
    Ok(match review.reason {
        Some(reason) => Verdict::Ask { reason, rules: review.suggested.unwrap_or_default() },
        None if review.seen.ran || review.seen.wrote => Verdict::Allowed,
        None => Verdict::ReadsOnly,
    })
}

/// Files are looked at before anything runs, so some proofs do not outlast a change to them.
#[derive(Clone, Copy, Default)]
struct Seen {
    /// A command that needs a rule.
    ran: bool,
    /// A redirect into a file.
    wrote: bool,
    /// A glob that a new file named like an option would match.
    open_glob: bool,
    /// Git, which a new file of settings could make run a program.
    git: bool,
}

impl Seen {
    fn outlasts(self, other: Seen) -> Proof {
        if self.open_glob && (other.ran || other.wrote) || self.git && other.wrote {
            return Err(Doubt::Barred("One part of the command changes files that another depends on.".into()));
        }
        Ok(())
    }

    fn and(self, other: Seen) -> Seen {
        Seen {
            ran: self.ran || other.ran,
            wrote: self.wrote || other.wrote,
            open_glob: self.open_glob || other.open_glob,
            git: self.git || other.git,
        }
    }
}

struct Review<'a> {
    scope: &'a dyn Scope,
    allow: &'a [String],
    readers: Readers,
    entries_left: usize,
    arguments: usize,
    seen: Seen,
    /// Why the first command that is neither proven nor covered asks.
    reason: Option<String>,
    /// `None` once there is a command for which no rule is offered.
    suggested: Option<Vec<String>>,
}

impl Review<'_> {
    fn script(&mut self, script: &Script, start: Folders, has_input: bool) -> Proof {
        // Where the shell may be if the last pipeline succeeded, and if it failed.
        let (mut succeeded, mut failed) = (start, Folders::new());
        for pipeline in script {
            let mut folders = Folders::new();
            if pipeline.when != When::Failed {
                folders.append(&mut succeeded);
            }
            if pipeline.when != When::Succeeded {
                folders.append(&mut failed);
            }
            if folders.len() > MOST_FOLDERS {
                return Err(Doubt::Barred("The command changes folder too often to follow.".into()));
            }
            let moved = self.pipeline(pipeline, &folders, has_input)?;
            let (on_success, on_failure) = if pipeline.negated { (folders, moved) } else { (moved, folders) };
            succeeded.extend(on_success);
            failed.extend(on_failure);
        }
        Ok(())
    }

    /// Returns where the shell is after it succeeds.
    fn pipeline(&mut self, pipeline: &Pipeline, folders: &Folders, has_input: bool) -> Proof<Folders> {
        let before = self.seen;
        let mut beside = Seen::default();
        let mut moved = Folders::new();
        for (index, stage) in pipeline.stages.iter().enumerate() {
            self.seen = Seen::default();
            moved = self.stage(stage, folders, has_input || index > 0)?;
            self.seen.outlasts(before.and(beside))?;
            beside.outlasts(self.seen)?;
            beside = beside.and(self.seen);
        }
        self.seen = before.and(beside);
        Ok(if pipeline.stages.len() == 1 { moved } else { folders.clone() })
    }

    fn stage(&mut self, stage: &Stage, folders: &Folders, piped: bool) -> Proof<Folders> {
        let has_input = piped || stage.redirects.iter().any(|(operator, _)| operator.starts_with('<'));
        let mut moved = Folders::new();
        for dir in folders {
            let place = Place { scope: self.scope, dir };
            for (operator, target) in &stage.redirects {
                self.redirect(operator, target, &place)?;
            }
            let entered = if stage.words.is_empty() { None } else { self.command(&stage.words, has_input, &place)? };
            moved.insert(entered.unwrap_or_else(|| dir.clone()));
        }
        if let Some(script) = &stage.subshell {
            self.script(script, folders.clone(), has_input)?;
        }
        Ok(moved)
    }

    fn expand(&mut self, word: &Word, place: &Place) -> Proof<Vec<Arg>> {
        let args = expand::expand(word, place, &mut self.entries_left)?;
        self.arguments += args.len();
        if self.arguments > MOST_ARGUMENTS {
            return Err(Doubt::Barred("The command has too many arguments to check.".into()));
        }
        Ok(args)
    }

    fn redirect(&mut self, operator: &str, target: &Word, place: &Place) -> Proof {
        if operator.starts_with("<<") || operator == ">&" && (target.is("1") || target.is("2")) {
            return Ok(());
        }
        let args = self.expand(target, place)?;
        let path = match args.as_slice() {
            [Arg { text, globbed: false }] if operator != ">&" && !target.has_status => text.as_str(),
            _ => return unclear(&format!("{operator}{}", target.text())),
        };
        // Bash itself gives a meaning to these, whatever the file system holds.
        if ["/dev/tcp/", "/dev/udp/"].iter().any(|prefix| path.starts_with(prefix)) {
            return Err(Doubt::Barred(format!("{} opens a network connection.", shown(path))));
        }
        if path == "/dev/null" || operator != "<" && listed("/dev/stdout /dev/stderr", path) {
            return Ok(());
        }
        place.readable(path)?;
        if operator != "<" {
            if !self.scope.may_write(&place.path(path)) {
                return Err(Doubt::Barred(format!("It writes to {}.", shown(path))));
            }
            self.seen.wrote = true;
        }
        Ok(())
    }

    /// Returns the new folder if the command is `cd`.
    fn command(&mut self, words: &[Word], has_input: bool, place: &Place) -> Proof<Option<PathBuf>> {
        let (assignments, words) = words.split_at(words.iter().take_while(|word| word.is_assignment()).count());
        let is_echo = words.first().is_some_and(|word| word.is("echo"));
        let uses_home = |word: &&Word| word.letters.iter().any(|letter| letter.is_bare("~"));
        let uses_status = assignments.iter().chain(words).find(|word| word.has_status && !is_echo);
        if let Some(word) = uses_status.or_else(|| assignments.iter().find(uses_home)) {
            return unclear(&word.text());
        }
        let settings: Vec<String> =
            assignments.iter().map(Word::text).filter(|text| !wrappers::is_harmless(text)).collect();
        let mut spelled = Vec::new();
        for word in words {
            spelled.extend(self.expand(word, place)?);
            self.seen.open_glob |= expand::may_match_option(word);
        }
        let unwrapped = if settings.is_empty() { wrappers::unwrap(&spelled, place) } else { &spelled };
        let [program, args @ ..] = unwrapped else {
            return Err(Doubt::Barred("A variable that it sets can change later commands.".into()));
        };
        let name = program.text.as_str();
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_-+./@: ".contains(c));
        if program.globbed || !(is_plain || name == "[") {
            return unclear(name);
        }
        let proof = match (settings.first(), name, args) {
            (Some(setting), ..) => Err(Doubt::Unproven(format!("{} can change what runs.", shown(setting)))),
            (None, "cd", [Arg { text, globbed: false }]) if place.is_genuine("cd").is_ok() => {
                return place.enter(text).map(Some);
            }
            _ => readers::prove(name, args, place),
        };
        match proof {
            Ok(()) => {
                self.seen.git |= wrappers::system_name(name) == "git";
                if self.readers == Readers::NeedRules {
                    let reason = "It runs a command that only reads.".to_owned();
                    self.cover(&as_words(&[], unwrapped), &as_words(&[], &spelled), has_input, reason);
                }
            }
            Err(Doubt::Unproven(reason)) if !listed(CHANGES_THE_SHELL, name) => {
                let with_settings = |args| as_words(&settings, args);
                let words = with_settings(unwrapped);
                names_nothing_guarded(&words, settings.len(), place)?;
                self.seen.ran = true;
                self.cover(&words, &with_settings(&spelled), has_input, reason);
            }
            Err(doubt) => return Err(doubt),
        }
        Ok(None)
    }

    fn cover(&mut self, words: &[&str], with_wrappers: &[&str], has_input: bool, reason: String) {
        let mut allow = self.allow.iter().filter_map(|rule| Rule::parse(rule).ok());
        if allow.any(|rule| rule.covers(words) || rule.covers(with_wrappers)) {
            return;
        }
        self.reason.get_or_insert(reason);
        match (rules::suggest(words, has_input), &mut self.suggested) {
            (Some(rule), Some(suggested)) if !suggested.contains(&rule) => suggested.push(rule),
            (Some(_), _) => {}
            (None, suggested) => *suggested = None,
        }
    }
}

fn as_words<'a>(settings: &'a [String], args: &'a [Arg]) -> Vec<&'a str> {
    settings.iter().chain(args.iter().map(|arg| &arg.text)).map(String::as_str).collect()
}

/// No rule covers a path outside the workspace or a file of secrets.
fn names_nothing_guarded(words: &[&str], program: usize, place: &Place) -> Proof {
    let (name, args) = (rules::file_name(words[program]), &words[program + 1..]);
    place.inside(".")?;
    words[..program].iter().chain(args).try_for_each(|word| place.names_nothing_guarded(word))?;
    let recurses = |arg: &&str| arg.starts_with('-') && arg.contains(['r', 'R', 'd']);
    let searches = match name {
        "grep" | "egrep" | "fgrep" => args.iter().any(recurses),
        "git" => args.iter().any(|arg| arg.starts_with("--no-ind") || *arg == "--untracked"),
        _ => listed("rg diff", name),
    };
    if !searches {
        return Ok(());
    }
    // Its options were not understood, so any folder that it could mean counts.
    let mut folders = args.iter().copied().chain((name != "diff").then_some("."));
    folders.try_for_each(|folder| search::spares_secrets(folder, place, |_, secrets| secrets.into_iter().next()))
}
