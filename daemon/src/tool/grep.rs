use std::path::Path;

use anyhow::{Context as _, Result};
use globset::GlobMatcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Lossy;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use ignore::{DirEntry, WalkState};
use lens_protocol::ToolKind;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ls::{ensure_searchable, file_glob, glob_matches};
use super::{Builtin, Context, Prepared};
use crate::policy::{Effect, Target};
use crate::workspace::secrets::is_secret_file;
use crate::workspace::{files, walk};

const MAX_LINE_BYTES: usize = 400;

/// Search file contents with a regex, skipping ignored files.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Grep {
    /// Start with (?i) to ignore case
    pattern: String,
    path: Option<String>,
    /// A glob, such as *.rs
    file_pattern: Option<String>,
}

impl Builtin for Grep {
    const NAME: &'static str = "grep";
    const KIND: ToolKind = ToolKind::Read;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let target = context.target(self.path.as_deref().unwrap_or("."))?;
        let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(&self.pattern);
        let matcher = matcher.context("The pattern is not a valid regex")?;
        let (shown, glob) = (context.show(&target), file_glob(self.file_pattern.as_deref())?);
        Ok(Prepared::blocking(format!("{} in {shown}", self.pattern), Effect::Read(target.clone()), move |context| {
            let search = Search { matcher, glob, start: &target.resolved, context, found: Mutex::default() };
            search.run(&target).with_context(|| format!("Cannot search {shown}"))?;
            Ok(search.found.into_inner().report(context.output_limit).into())
        }))
    }
}

struct Search<'a> {
    matcher: RegexMatcher,
    glob: Option<GlobMatcher>,
    start: &'a Path,
    context: &'a Context,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    /// Each file's name, and its matching lines.
    files: Vec<(String, String)>,
    bytes: usize,
    secret_files: usize,
}

fn searcher() -> Searcher {
    let mut builder = SearcherBuilder::new();
    builder.binary_detection(BinaryDetection::quit(0)).line_terminator(grep_matcher::LineTerminator::crlf());
    builder.heap_limit(Some(files::MAX_FILE_BYTES as usize)).build()
}

impl Search<'_> {
    fn run(&self, target: &Target) -> Result<()> {
        ensure_searchable(self.start)?;
        if !self.start.is_dir() {
            self.context.learn_if_secret(target);
            return Ok(self.search_file(self.start, &self.matcher, &mut searcher())?);
        }
        walk::walker(self.start, &self.context.home).build_parallel().run(|| {
            // A clone for each thread: they would otherwise contend for one pool of regex caches.
            let (matcher, mut searcher) = (self.matcher.clone(), searcher());
            Box::new(move |entry| {
                if let Some(file) = entry.ok().filter(|entry| self.wants(entry)) {
                    self.search_file(file.path(), &matcher, &mut searcher).ok();
                }
                let enough = self.found.lock().bytes > self.context.output_limit || self.context.cancel.is_cancelled();
                if enough { WalkState::Quit } else { WalkState::Continue }
            })
        });
        Ok(())
    }

    fn wants(&self, entry: &DirEntry) -> bool {
        let matches = |glob| glob_matches(glob, entry.path(), self.start, self.context);
        if !entry.file_type().is_some_and(|kind| kind.is_file()) || !self.glob.as_ref().is_none_or(matches) {
            return false;
        }
        let secret = is_secret_file(entry.path());
        if secret {
            self.found.lock().secret_files += 1;
        }
        !secret
    }

    fn search_file(&self, path: &Path, matcher: &RegexMatcher, searcher: &mut Searcher) -> std::io::Result<()> {
        let (mut name, mut lines) = (None, String::new());
        let sink = Lossy(|number, line| {
            let name = name.get_or_insert_with(|| self.context.workspace.show(path));
            let masks = self.context.masks();
            let line = masks.mask(line.trim_end_matches(['\r', '\n']));
            let end = line.floor_char_boundary(MAX_LINE_BYTES);
            lines += &format!("{name}:{number}:{}{}\n", &line[..end], if end < line.len() { "…" } else { "" });
            Ok(lines.len() <= self.context.output_limit)
        });
        searcher.search_file(matcher, &files::open(path)?.0, sink)?;
        if let Some(name) = name {
            let mut found = self.found.lock();
            found.bytes += lines.len();
            found.files.push((name, lines));
        }
        Ok(())
    }
}

impl Found {
    fn report(mut self, budget: usize) -> String {
        self.files.sort_unstable();
        let mut text: String = self.files.into_iter().map(|(_, lines)| lines).collect();
        if text.len() > budget {
            text.truncate(text[..text.floor_char_boundary(budget)].rfind('\n').map_or(0, |end| end + 1));
            text += "[There are more matches. Narrow the pattern, `path` or `filePattern`.]\n";
        } else if text.is_empty() {
            text += "[No matches.]\n";
        }
        if self.secret_files > 0 {
            text += &format!("[Files of secrets are searched only when named. Skipped: {}.]\n", self.secret_files);
        }
        text
    }
}
