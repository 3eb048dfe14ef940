//! The help and the docs, against the binary and each other.

use std::path::{Path, PathBuf};

use crate::support::*;

/// The lines of a help's section.
fn section<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    let lines = help.lines().skip_while(move |line| !line.starts_with(heading)).skip(1);
    lines.take_while(|line| !line.is_empty()).map(str::trim)
}

#[test]
fn every_flag_in_the_helps_examples_exists() {
    let rig = Rig::new();
    let help = |words: &[&str]| rig.lens(&[words, &["--help"]].concat()).ok().stdout;
    let top = help(&[]);
    let commands: Vec<&str> = section(&top, "Commands:").filter_map(|line| line.split(' ').next()).collect();
    let mut checked = 0;
    for command in commands.iter().filter(|command| **command != "help") {
        for example in section(&help(&[command]), "Example").filter_map(|line| line.strip_prefix("lens ")) {
            // What follows is a remark, a pipe or another program's flags.
            let own = ["  ", " | ", " -- ", "run \""].iter().fold(example, |line, end| line.split(end).next().unwrap());
            let words: Vec<&str> = own.split(' ').collect();
            let depth = usize::from(commands.contains(&words[0]));
            let mut known = help(&words[..depth]);
            if depth == 1 && known.contains("<COMMAND>") {
                known = help(&words[..2]);
            }
            let flags = known.split("\nExample").next().unwrap();
            words.iter().filter(|word| word.starts_with("--")).for_each(|flag| assert_has(flags, flag));
            checked += 1;
        }
    }
    assert!(checked > 50, "only {checked} examples were found");
}

#[test]
fn wrong_usage_is_json_however_dev_is_spelt() {
    let rig = Rig::new();
    for args in
        [&["-dp.", "--nope"][..], &["-cdp", ".", "--nope"], &["commit", "-yd", "--nope"], &["--stream", "--nope"]]
    {
        assert_has(rig.lens(args).exited(1).error(), "--nope");
    }
    assert_has(rig.lens(&["--dev", "session"]).exited(1).error(), "needs a subcommand");
    assert_eq!(rig.lens(&["run", "--nope", "--", "ls", "-d"]).exited(1).stdout, "");
}

/// As GitHub makes them from a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    std::fs::read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_in_the_docs_resolves() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = [".", "docs", "protocol/sdk", "vscode-bridge"].map(|folder| root.join(folder).read_dir().unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    let mut broken = Vec::new();
    for page in &pages {
        let content = std::fs::read_to_string(page).unwrap();
        let links = content.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(pages.len() > 15 && broken.is_empty(), "{broken:#?}");
}
