//! Reviewing code or a diff. Lens measures, a model explores, and Lens checks what the model claims.

mod changes;
pub mod document;
pub mod evidence;
mod statistics;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use lens_protocol::{AnalysisScope, Code, DiffSize, Home, Mode, Survey};
use tokio_util::sync::CancellationToken;

use super::{Assignment, Site};
use crate::workspace::map::{self, Map};
use crate::workspace::paths;
use crate::workspace::secrets::Known;

const PROMPT: &str = include_str!("prompt.md");
const OF_CODE: &str = "Attached are its statistics, its layout and its most used definitions. In the overview, say what \
it is and how it is built. Give up to 8 `importantFolders`, and as `missingConfigs` any files that such a project needs \
and this one lacks.";
const OF_DIFF: &str = "The diff is attached. In the overview, say what it does and whether it is sound. Report only what \
it introduces or breaks, and read the code around it and its callers before you judge.";
/// None of them writes, runs, remembers or reaches the network.
const TOOLS: &[&str] = &["read", "ls", "grep", "outline"];
const MAX_MAP_TOKENS: usize = 6000;

pub struct Opening {
    pub survey: Survey,
    pub assignment: Assignment,
    /// For the user.
    pub notices: Vec<String>,
}

pub struct Surveyor<'a> {
    pub site: &'a Site,
    pub home: &'a Home,
    pub masks: &'a Known,
    /// Ends the counting, and the review goes on with what there is.
    pub time_up: &'a CancellationToken,
}

impl Surveyor<'_> {
    /// It blocks.
    pub fn open(&self, scope: &AnalysisScope) -> Result<Opening> {
        let workspace = &self.site.workspace;
        let is_diff = scope.changes || scope.base.is_some();
        let start = match &scope.path {
            Some(path) => self.inside(path)?,
            None => if is_diff { &workspace.root } else { &workspace.cwd }.clone(),
        };
        let map = Map { start: &start, home: self.home, cancel: self.time_up };
        if is_diff { self.of_diff(&map, scope.base.as_deref()) } else { self.of_code(&map) }
    }

    fn inside(&self, path: &Path) -> Result<PathBuf> {
        let workspace = &self.site.workspace;
        let resolved = workspace.cwd.join(path).canonicalize();
        let resolved = resolved.with_context(|| format!("Cannot review {}", path.display()))?;
        if !resolved.starts_with(&workspace.root) {
            bail!(Code::Invalid.error(format!("{} is outside the workspace. Start the review there.", path.display())));
        }
        Ok(resolved)
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.site.workspace.root).unwrap_or(path)
    }

    /// Such as `lens` or `src/tool in lens`.
    fn name(&self, start: &Path) -> String {
        let project = self.site.workspace.root.file_name().unwrap_or_default().display();
        match self.relative(start) {
            part if part.as_os_str().is_empty() => project.to_string(),
            part => format!("{} in {project}", part.display()),
        }
    }

    fn of_code(&self, map: &Map) -> Result<Opening> {
        let start = map.start.to_owned();
        if paths::is_vast(&start) {
            bail!(Code::Invalid.error("That is the whole home folder or more. Name a project's folder."));
        }
        let (paths, files): (Vec<PathBuf>, Vec<_>) =
            map.each_file(|path| Some((self.relative(path).to_owned(), map.counted(path)))).into_iter().unzip();
        if paths.is_empty() {
            let why = "it is empty, or holds only ignored files and files of secrets";
            bail!(Code::Conflict.error(format!("There is nothing to review in {}: {why}.", start.display())));
        }
        let files: Vec<_> = files.into_iter().flatten().collect();
        let statistics = statistics::of(paths.len(), &files, self.time_up.is_cancelled());
        let (table, layout) = (document::table(&statistics), statistics::layout(&paths, self.relative(&start)));
        let (subject, root) = (self.name(&start), self.site.workspace.root.clone());
        let files: Vec<_> = files.into_iter().filter(|file| file.language.is_parsed()).collect();
        let assignment =
            assignment(format!("Review {subject}.\n\n{OF_CODE} {PROMPT}")).with("survey.md", move |room| {
                let show = |path: &Path| path.strip_prefix(&root).unwrap_or(path).display().to_string();
                let definitions = map::overview(&files, &start, MAX_MAP_TOKENS.min(room / 8), show);
                format!("{table}\n{layout}\n{definitions}")
            });
        Ok(Opening { survey: Survey { subject, statistics, diff: None }, assignment, notices: Vec::new() })
    }

    fn of_diff(&self, map: &Map, base: Option<&str>) -> Result<Opening> {
        let (patch, mut notices) = changes::read(self.site, base, self.relative(map.start), self.masks)?;
        let changes = base.map_or("uncommitted changes".to_owned(), |base| format!("changes since {base}"));
        let subject = format!("{changes} to {}", self.name(map.start));
        if patch.files.is_empty() {
            let advice = "Name an earlier commit with --base, or review the code as a whole.";
            bail!(Code::Conflict.error(format!("There are no {subject}. {advice}")));
        }
        let withheld: Vec<String> = patch.withheld().collect();
        notices.extend(withheld.first().map(|first| match withheld.len() - 1 {
            0 => format!("The model is not given the diff of {first}."),
            others => format!("The model is not given the diffs of {first} and {others} more."),
        }));
        let paths = patch.files.iter().filter(|file| !file.holds_secrets());
        let paths = paths.map(|file| self.site.workspace.root.join(&file.path));
        let paths: Vec<PathBuf> = paths.filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file())).collect();
        let files: Vec<_> = paths.iter().filter_map(|path| map.counted(path)).collect();
        let diff = DiffSize {
            files: patch.files.len(),
            added_lines: patch.files.iter().map(|file| file.added).sum(),
            removed_lines: patch.files.iter().map(|file| file.removed).sum(),
        };
        let statistics = statistics::of(paths.len(), &files, self.time_up.is_cancelled());
        let assignment = assignment(format!("Review the {subject}.\n\n{OF_DIFF} {PROMPT}"));
        let assignment = assignment.with("changes.diff", move |room| patch.fit(room));
        Ok(Opening { survey: Survey { subject, statistics, diff: Some(diff) }, assignment, notices })
    }
}

/// What was read is paid for, so a model that is out of steps is still asked for its findings.
pub fn conclusion() -> Assignment {
    let text = "Make no more calls. Give your review now, from what you have seen.";
    Assignment { max_steps: 3, ..assignment(text.to_owned()) }
}

fn assignment(text: String) -> Assignment {
    let schema = serde_json::from_str(include_str!("schema.json")).expect("the schema is JSON");
    // Plan mode would ask the model for a plan. With these tools and nobody to ask, this is as narrow.
    Assignment { mode: Mode::Ask, schema: Some(schema), ..Assignment::reading(text, TOOLS) }
}
