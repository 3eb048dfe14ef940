//! Reading the history. All of it blocks.

use std::io::{BufRead, BufReader};

use anyhow::{Result, bail};
use jiff::Timestamp;
use lens_protocol::{Activity, Code, CommitDetail, CommitInfo, FileStat, TimelinePage, TimelineQuery};

use super::patch::Patch;
use super::{Assignment, Site};
use crate::workspace::clock;
use crate::workspace::git_command::Git;
use crate::workspace::secrets::Known;

const PROMPT: &str = include_str!("timeline.md");
const TOOLS: &[&str] = &["read", "ls", "grep", "outline", "bash"];
/// A commit's fields, a line each, and then the rest of its message.
const FORMAT: &str = "--format=%H%n%aN%n%aE%n%aI%n%P%n%s%n%b";
const USUAL_PAGE: usize = 200;
const MAX_PAGE: usize = 20_000;
const MIN_SEARCHED: usize = 2000;
const MAX_DIFF_BYTES: usize = 4 << 20;
const PERIODS: i64 = 52;
const DAY_SECS: i64 = 86_400;

/// The hash of a commit. Before the first one, HEAD has none.
fn resolve(git: &Git, name: Option<&str>) -> Result<Option<String>> {
    let wanted = format!("{}^{{commit}}", name.unwrap_or("HEAD"));
    match (git.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]), name) {
        (Ok(hash), _) if hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => Ok(Some(hash)),
        // This fails too if it is the repository that is at fault.
        (_, None) => git.line(&["rev-parse", "--git-dir"]).map(|_| None),
        (_, Some(name)) => bail!(Code::NotFound.error(format!("There is no commit `{name}`. See `lens timeline`."))),
    }
}

fn log(git: &Git, from: &str, options: &[&str]) -> Result<impl Iterator<Item = Result<CommitDetail>> + use<>> {
    let output = git.stream(&[&["log", "-z", "--encoding=UTF-8", FORMAT], options, &[from, "--"]].concat(), b"")?;
    Ok(BufReader::new(output).split(0).map(|record| Ok(parse(&String::from_utf8_lossy(&record?)))))
}

fn parse(record: &str) -> CommitDetail {
    let mut fields = record.splitn(7, '\n');
    let [hash, author, email, date, parents, subject, body] =
        std::array::from_fn(|_| fields.next().unwrap_or_default().trim_end().to_owned());
    let parents = parents.split_whitespace().map(str::to_owned).collect();
    CommitDetail {
        info: CommitInfo { hash, subject, author, date },
        email,
        parents,
        body,
        files: Vec::new(),
        diff: None,
    }
}

pub fn list(site: &Site, query: TimelineQuery) -> Result<TimelinePage> {
    let git = site.git()?;
    let Some(from) = resolve(&git, query.from.as_deref())? else { return Ok(TimelinePage::default()) };
    let (limit, filter) = (query.limit.unwrap_or(USUAL_PAGE).clamp(1, MAX_PAGE), query.filter.to_lowercase());
    let words: Vec<&str> = filter.split_whitespace().collect();
    let skip = query.skip.min(i32::MAX as usize / 8);
    // Git walks what it skips, so a search takes ever larger steps.
    let step = if words.is_empty() { limit } else { (skip * 4).max(MIN_SEARCHED).max(limit) };
    let mut page = TimelinePage::default();
    for (passed, commit) in log(&git, &from, &[&format!("--skip={skip}"), &format!("-n{}", step + 1)])?.enumerate() {
        if passed == step || page.commits.len() == limit {
            page.next = Some(TimelineQuery { from: Some(from), skip: skip + passed, ..query });
            break;
        }
        let CommitDetail { info, email, body, .. } = commit?;
        let text = [&*info.subject, &body, &info.author, &email].join("\n").to_lowercase();
        if words.iter().all(|word| text.contains(word) || (word.len() >= 4 && info.hash.starts_with(word))) {
            page.commits.push(info);
        }
    }
    Ok(page)
}

fn read(git: &Git, name: &str, masks: &Known) -> Result<(CommitDetail, Patch)> {
    let hash = resolve(git, Some(name))?.unwrap_or_default();
    let detail = log(git, &hash, &["-n1"])?.next().unwrap_or_else(|| bail!("Git says nothing of {hash}."))?;
    Ok((detail, Patch::read(git, &[&hash], masks)?))
}

/// With `masks`, the diff too.
pub fn show(site: &Site, name: &str, masks: Option<&Known>) -> Result<CommitDetail> {
    let (detail, patch) = read(&site.git()?, name, masks.unwrap_or(&Known::default()))?;
    let diff = masks.map(|_| patch.to_read(MAX_DIFF_BYTES));
    let files =
        patch.files.into_iter().map(|file| FileStat { path: file.path, added: file.added, removed: file.removed });
    Ok(CommitDetail { files: files.collect(), diff, ..detail })
}

pub fn activity(site: &Site) -> Result<Activity> {
    let git = site.git()?;
    let Some(head) = resolve(&git, None)? else { return Ok(Activity::default()) };
    let times = |option: &str| -> Result<Vec<i64>> {
        let lines = git.line(&["log", "--format=%ct", option, &head, "--"])?;
        Ok(lines.lines().filter_map(|time| time.parse().ok()).collect())
    };
    let latest = times("-n1")?.pop().unwrap_or_default();
    let since = |days: i64| format!("--max-age={}", (latest - days * PERIODS * DAY_SECS + 1).max(0));
    let ages: Vec<i64> = times(&since(7))?.iter().map(|time| (latest - time).max(0) / DAY_SECS).collect();
    let days = if ages.iter().all(|age| *age < PERIODS) { 1 } else { 7 };
    let count = |period| ages.iter().filter(|age| *age / days == period).count();
    let until = Timestamp::from_second(latest)?.to_zoned_datetime(clock::zone(&site.world)).date().to_string();
    Ok(Activity { counts: (0..PERIODS).rev().map(count).collect(), days, until })
}

pub fn follow_up(question: &str) -> Assignment {
    Assignment::reading(question.to_owned(), TOOLS)
}

pub fn ask(site: &Site, question: &str, commit: Option<&str>, masks: &Known) -> Result<Assignment> {
    let (git, assignment) = (site.git()?, Assignment::reading(format!("{question}\n\n{PROMPT}"), TOOLS));
    if let Some(name) = commit {
        let (CommitDetail { info, body, .. }, patch) = read(&git, name, masks)?;
        let heading =
            format!("Commit {}, by {} on {}\n\n{}\n\n{body}", info.hash, info.author, info.date, info.subject);
        let heading = masks.mask(&heading).into_owned();
        return Ok(assignment.with("commit.diff", move |room| {
            format!("{}\n\n{}", &heading[..heading.floor_char_boundary(room / 4)], patch.fit(room * 3 / 4))
        }));
    }
    let Some(head) = resolve(&git, None)? else { bail!(Code::Conflict.error("There is no commit to ask about yet.")) };
    let log = git.line(&["log", "-n300", "--encoding=UTF-8", "--format=%h %as %aN: %s", &head, "--"])?;
    let log = masks.mask(&log).into_owned();
    Ok(assignment.with("latest-commits.txt", move |room| log[..log.floor_char_boundary(room)].to_owned()))
}
