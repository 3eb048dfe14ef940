use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use lens_protocol::ToolKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builtin, Context, Prepared};
use crate::policy::Effect;
use crate::workspace::{paths, walk};

/// List a folder, or with `glob` find files at any depth below it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ls {
    path: Option<String>,
    /// Such as *.rs or src/**/*.{ts,tsx}
    glob: Option<String>,
}

impl Builtin for Ls {
    const NAME: &'static str = "ls";
    const KIND: ToolKind = ToolKind::Read;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        let target = context.target(self.path.as_deref().unwrap_or("."))?;
        let (shown, glob) = (context.show(&target), file_glob(self.glob.as_deref())?);
        let description = self.glob.iter().fold(shown.clone(), |shown, glob| format!("{glob} in {shown}"));
        Ok(Prepared::blocking(description, Effect::Read(target.clone()), move |context| {
            let listed = match glob {
                Some(glob) => find(&target.resolved, &glob, context),
                None => children(&target.resolved),
            };
            let mut names = listed.with_context(|| format!("Cannot list {shown}"))?;
            names.sort_unstable();
            Ok(fit(&names, context.output_limit, "`path` or `glob`").into())
        }))
    }
}

/// A pattern with no slash matches a file's name at any depth.
pub fn file_glob(pattern: Option<&str>) -> Result<Option<GlobMatcher>> {
    let Some(pattern) = pattern.filter(|pattern| !pattern.is_empty()) else { return Ok(None) };
    let pattern =
        if pattern.contains('/') { pattern.trim_start_matches("./").to_owned() } else { format!("**/{pattern}") };
    Ok(Some(GlobBuilder::new(&pattern).literal_separator(true).build()?.compile_matcher()))
}

/// Models write a pattern from the folder that they search, or from where they stand.
pub fn glob_matches(glob: &GlobMatcher, file: &Path, start: &Path, context: &Context) -> bool {
    [start, &context.workspace.cwd]
        .iter()
        .filter_map(|base| file.strip_prefix(base).ok())
        .any(|path| glob.is_match(path))
}

pub fn ensure_searchable(start: &Path) -> Result<()> {
    start.metadata()?;
    ensure!(!paths::is_vast(start), "it is the whole home folder or more. Name a folder inside it");
    Ok(())
}

fn children(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: std::fs::DirEntry| {
        let is_folder =
            entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()));
        format!("{}{}", entry.file_name().display(), if is_folder { "/" } else { "" })
    };
    Ok(folder.read_dir()?.flatten().filter(|entry| entry.file_name() != ".git").map(name).collect())
}

fn find(start: &Path, glob: &GlobMatcher, context: &Context) -> Result<Vec<String>> {
    ensure_searchable(start)?;
    let entries = walk::walker(start, &context.home).build().flatten().take_while(|_| !context.cancel.is_cancelled());
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let matching = files.filter(|file| glob_matches(glob, file.path(), start, context));
    Ok(matching.map(|file| context.workspace.show(file.path())).collect())
}

pub fn fit(names: &[String], budget: usize, narrowers: &str) -> String {
    let mut text = String::new();
    for (shown, name) in names.iter().enumerate() {
        if text.len() + name.len() > budget {
            return format!("{text}[{} more. Narrow it with {narrowers}.]", names.len() - shown);
        }
        text.extend([name, "\n"]);
    }
    if text.is_empty() { "[Nothing found.]".to_owned() } else { text }
}
