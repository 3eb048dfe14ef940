//! Decides whether a bash command may run without asking.
//!
//! It may only if every part of it, with its options and paths, is proven only to read or is covered by an allow
//! rule. Whatever is not understood asks.

mod deny;
mod expand;
mod find;
mod git;
mod git_options;
mod options;
mod place;
mod readers;
mod review;
mod rules;
mod scripts;
mod search;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod word;
mod wrappers;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use self::deny::denied_by;

/// What the analysis needs to know about the world. Paths given to it are absolute, but they may hold links and `..`,
/// and need not exist.
pub trait Scope {
    fn cwd(&self) -> &Path;
    /// The environment in which the command will run.
    fn var(&self, name: &str) -> Option<&str>;
    /// Resolves links; false outside the workspace and for files of secrets.
    fn may_read(&self, path: &Path) -> bool;
    /// Whether a redirect may write there.
    fn may_write(&self, path: &Path) -> bool;
    /// Resolves links; inside the workspace, secret or not.
    fn contains(&self, path: &Path) -> bool;
    /// The files of secrets below a folder, ignored ones too, as absolute paths; `None` if unknown. Costly.
    fn secrets_under(&self, dir: &Path) -> Option<Vec<PathBuf>>;
    /// Whether the repository that git finds from `dir` configures no program. Costly.
    fn git_is_inert(&self, dir: &Path) -> bool;
    /// The files that git tracks and that match from `dir`, relative to the root; `None` if unknown. Costly.
    fn tracked(&self, dir: &Path, pathspecs: &[&str]) -> Option<HashSet<PathBuf>>;
}

/// Rules are shell words: `cargo test *` covers any further arguments or none, and `make` only that exact command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules<'a> {
    pub allow: &'a [String],
    pub deny: &'a [String],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every part is proven only to read.
    ReadsOnly,
    /// It needed a rule or a permitted redirect.
    Allowed,
    /// `rules` is what "always" would store so that this command is allowed next time; empty if none can cover it.
    Ask {
        reason: String,
        rules: Vec<String>,
    },
    Denied {
        rule: String,
    },
}

/// Whether a command that is proven only to read needs a rule all the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Free,
    NeedRules,
}

pub fn judge(command: &str, rules: &Rules, scope: &dyn Scope) -> Verdict {
    judge_with(Readers::Free, command, rules, scope)
}

pub fn judge_with(readers: Readers, command: &str, rules: &Rules, scope: &dyn Scope) -> Verdict {
    if let Some(rule) = denied_by(command, rules.deny) {
        return Verdict::Denied { rule };
    }
    syntax::parse(command)
        .and_then(|script| review::review(&script, rules.allow, readers, scope))
        .unwrap_or_else(|(Doubt::Unproven(reason) | Doubt::Barred(reason))| Verdict::Ask { reason, rules: Vec::new() })
}

/// Says why a rule in a config file is malformed.
pub fn check_rule(rule: &str) -> Result<(), String> {
    rules::Rule::parse(rule).map(drop)
}

/// Why a command asks, as a sentence for the user.
#[derive(Debug)]
enum Doubt {
    /// An allow rule may still cover it.
    Unproven(String),
    /// No rule can cover it.
    Barred(String),
}

type Proof<T = ()> = Result<T, Doubt>;

fn unproven<T>(what: &str) -> Proof<T> {
    Err(Doubt::Unproven(format!("{} is not known to only read.", shown(what))))
}

fn unclear<T>(what: &str) -> Proof<T> {
    Err(Doubt::Barred(format!("Lens cannot tell what {} does.", shown(what))))
}

/// A piece of a command, made short and safe to print.
fn shown(text: &str) -> String {
    const LONGEST: usize = 60;
    let escape = |c: char| if "\\'\"".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    let start: String = text.chars().take(LONGEST).map(escape).collect();
    format!("`{start}{}`", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
}

/// Whether a list of words separated by blanks has this one.
fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
