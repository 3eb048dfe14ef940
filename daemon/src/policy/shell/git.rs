//! Git commands that only read, in a repository that configures no program.

use std::path::{Path, PathBuf};

use super::expand::Arg;
use super::git_options::{HIDES_CONTENT, PUBLIC_SETTINGS, SHOWS_CONTENT, SUBCOMMANDS};
use super::options::{self, Parsed};
use super::place::Place;
use super::search::spares_secrets;
use super::{Doubt, Proof, listed, unproven};

const REDIRECTING_VARIABLES: &str = "GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_EXTERNAL_DIFF";

pub fn prove(mut args: &[Arg], place: &Place) -> Proof {
    let mut dir = place.dir.to_owned();
    loop {
        args = match args {
            [flag, rest @ ..] if listed("--no-pager -P --no-optional-locks", &flag.text) => rest,
            [flag, folder, rest @ ..] if flag.text == "-C" && !folder.globbed => {
                Place { dir: &dir, ..*place }.inside(&folder.text)?;
                dir.push(&folder.text);
                rest
            }
            _ => break,
        };
    }
    let dir = dir.canonicalize().unwrap_or(dir);
    let place = &Place { dir: &dir, ..*place };
    let spelled = |count: usize| args.iter().take(count).map(|arg| arg.text.as_str());
    let known = SUBCOMMANDS.iter().filter(|(name, _)| name.split(' ').eq(spelled(name.split(' ').count())));
    let Some((name, lists)) = known.max_by_key(|(name, _)| name.len()) else {
        return unproven(&format!("git {}", spelled(1).collect::<String>()));
    };
    let command = format!("git {name}");
    let mut parsed = options::parse(&command, lists, &args[name.split(' ').count()..], place)?;
    let only_lists = match (*name, parsed.operands.as_slice()) {
        // After the key, even an option is a value to store.
        ("config", operands) => !parsed.mixed && matches!(operands, [key] if listed(PUBLIC_SETTINGS, &key.text)),
        ("branch" | "tag", [_, ..]) => parsed.has("-l --list"),
        ("remote" | "reflog", [_, ..]) => false,
        _ => true,
    };
    if !only_lists {
        return unproven(&command);
    }
    if *name == "grep" && !parsed.has("-e") {
        parsed.take_text()?;
    }
    let root = repository(place)?;
    let shows_content = match *name {
        "diff" | "show" | "stash show" => parsed.has(SHOWS_CONTENT) || !parsed.has(HIDES_CONTENT),
        "log" => parsed.has(SHOWS_CONTENT),
        other => listed("blame grep cat-file", other),
    };
    for operand in &parsed.operands {
        check_operand(&operand.text, listed("check-ignore ls-files status", name), &root, place)?;
    }
    if let Some(variable) = REDIRECTING_VARIABLES.split(' ').find(|variable| place.is_set(variable)) {
        return Err(Doubt::Unproven(format!("{variable} changes what git does.")));
    }
    if !place.scope.git_is_inert(&dir) {
        return Err(Doubt::Unproven("This repository's settings can make git run other programs.".into()));
    }
    // `show` prints a blob whatever the options say, and a blob can be named by its hash.
    let names_blob = *name == "show" && parsed.operands.iter().any(|arg| is_hash(&arg.text));
    if !shows_content && !names_blob {
        return Ok(());
    }
    let pathspecs = if names_blob { vec![":/"] } else { pathspecs(name, &parsed, place) };
    if pathspecs.is_empty() {
        return Ok(());
    }
    // Git does not show untracked files of secrets.
    spares_secrets(&root.to_string_lossy(), place, |_, secrets| match place.scope.tracked(&dir, &pathspecs) {
        Some(tracked) => {
            secrets.into_iter().find(|secret| secret.strip_prefix(&root).ok().is_none_or(|name| tracked.contains(name)))
        }
        None => secrets.into_iter().next(),
    })
}

fn is_hash(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn repository(place: &Place) -> Proof<PathBuf> {
    match place.dir.ancestors().find(|folder| folder.join(".git").exists()) {
        Some(root) => place.inside(&root.to_string_lossy()).map(|()| root.to_owned()),
        None => Err(Doubt::Unproven("The folder is not in a git repository.".into())),
    }
}

/// An operand may be a revision, a path or `REVISION:PATH`, so it must be harmless as each.
fn check_operand(text: &str, names_only: bool, root: &Path, place: &Place) -> Proof {
    if [":!", ":^", ":(exclude)"].iter().any(|magic| text.starts_with(magic)) {
        return Ok(());
    }
    if names_only { place.inside(text) } else { place.readable(text) }?;
    // A path outside the repository turns `git diff` into a plain, recursive `diff`.
    if text.starts_with(":(")
        || text == "/dev/null"
        || place.path(text).canonicalize().is_ok_and(|path| !path.starts_with(root))
    {
        return unproven(&format!("git with {text}"));
    }
    for (colon, _) in text.match_indices(':') {
        let path = &text[colon + 1..];
        if path.starts_with("./") || path.starts_with("../") { *place } else { Place { dir: root, ..*place } }
            .readable(path.trim_start_matches('/'))?;
    }
    Ok(())
}

/// The paths whose content may be shown, besides those named as `REVISION:PATH`.
fn pathspecs<'a>(subcommand: &str, parsed: &Parsed<'a>, place: &Place) -> Vec<&'a str> {
    let operands: Vec<&str> = parsed.operands.iter().map(|arg| arg.text.as_str()).collect();
    let names_file =
        |text: &&str| text.split_once(':').is_some_and(|(revision, _)| !revision.is_empty() && !revision.contains('{'));
    if listed("show cat-file", subcommand) && !operands.is_empty() && operands.iter().all(names_file) {
        return Vec::new();
    }
    let paths = match parsed.separator {
        Some(revisions) => operands[revisions..].to_vec(),
        None => operands.into_iter().filter(|text| place.path(text).exists()).collect(),
    };
    if paths.is_empty() || subcommand == "cat-file" { vec![":/"] } else { paths }
}
