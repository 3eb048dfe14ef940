//! From files to the stages that they call for. It blocks, and runs nothing of the project's.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use lens_protocol::{Code, VerifyMode, VerifyRequest};

use super::command::Command;
use super::condition::Open;
use super::config::{BUILT_IN, Config, Defaults, Profile, Source};
use super::files::{self, Files, Globs, is_foreign};
use super::status::Fingerprint;
use crate::checks::{Site, Untrusted};

const DEFAULT_TIMEOUT_MS: u64 = 600_000;

/// One stage, in one project.
pub struct Step {
    pub id: String,
    pub label: String,
    pub folder: PathBuf,
    pub command: Command,
    pub condition: Open,
    pub timeout: Duration,
}

pub struct Plan {
    pub(super) steps: Vec<Step>,
    pub(super) defaults: Defaults,
    /// Why passing these steps would not mean that the workspace has passed.
    pub(super) shortfall: Option<String>,
    /// Of the files that the steps were chosen for.
    pub(super) fingerprint: Result<Fingerprint>,
}

/// Steps in their order: by profile, project and stage.
type Steps = BTreeMap<(usize, PathBuf, usize), Step>;

struct Planner<'a> {
    site: &'a Site,
    config: &'a Config,
    /// The project of a profile that has no markers.
    base: &'a Path,
}

impl Plan {
    pub fn make(site: &Site, request: &VerifyRequest) -> Result<Self> {
        let source = Source::find(&site.workspace)?;
        let own = source.as_ref().map(Source::parse).transpose()?;
        if let Some(source) = &source {
            let item = site.trust_item(&source.path, &source.text, source.effects())?;
            if !item.trusted {
                bail!(Untrusted(item));
            }
        }
        let config = own.as_ref().unwrap_or(&BUILT_IN);
        let planner = Planner { site, config, base: source.as_ref().map_or(&site.workspace.root, |it| &it.folder) };
        // Before the files are listed, so that a change from here on cannot be missed by both.
        let fingerprint = Fingerprint::take(site, source.as_ref());
        let (steps, shortfall) = planner.choose(request)?;
        Ok(Self { steps: steps.into_values().collect(), defaults: config.defaults, shortfall, fingerprint })
    }

    /// All that it may run, as one shell command from `cwd`, for the gate to judge and the user to read.
    pub fn script(&self, cwd: &Path) -> String {
        let (mut lines, mut place) = (Vec::new(), cwd);
        for step in &self.steps {
            if std::mem::replace(&mut place, &step.folder) != step.folder {
                lines.push(Command::Program("cd".to_owned(), vec![step.folder.display().to_string()]).to_string());
            }
            lines.extend(step.condition.commands().into_iter().chain([&step.command]).map(Command::to_string));
        }
        let is_simple = lines.iter().all(|line| !line.contains(['#', '\n', '&', ';', '|']));
        lines.join(if is_simple { " && " } else { "\n" })
    }
}

impl Planner<'_> {
    fn choose(&self, request: &VerifyRequest) -> Result<(Steps, Option<String>)> {
        let (site, by_patterns) = (self.site, request.mode == VerifyMode::Changed);
        let is_whole = request.paths.is_empty();
        let changed = if is_whole && !by_patterns { Files::new() } else { files::changed(site)? };
        let files = match request.mode {
            _ if !is_whole => files::named(site, &request.paths, &changed)?,
            VerifyMode::All => files::everything(site)?,
            VerifyMode::Changed => changed.clone(),
        };
        if let Some(id) = &request.stage {
            let shortfall = format!("Only {id} was asked for, and one stage is no verification.");
            return Ok((self.one_stage(id, &files, is_whole && by_patterns)?, Some(shortfall)));
        }
        let steps = self.steps(&files, by_patterns)?;
        let shortfall = if files.is_empty() && is_whole && by_patterns {
            Some("No file has changed. `lens verify --all` checks everything.".to_owned())
        } else if steps.is_empty() {
            let which = if is_whole && by_patterns { "the changed files" } else { "these files" };
            Some(format!("No stage applies to {which}. A .pi-verify.json can add one."))
        } else if is_whole {
            None
        } else {
            let due = self.steps(&changed, true)?;
            let is_covered = !due.is_empty() && due.keys().all(|key| steps.contains_key(key));
            (!is_covered).then(|| "Only the stages for the named paths ran.".to_owned())
        };
        Ok((steps, shortfall))
    }

    /// `may_widen`: if no changed file is in a project that has it, it runs in every project that does.
    fn one_stage(&self, id: &str, files: &Files, may_widen: bool) -> Result<Steps> {
        let known: Vec<String> = self.config.stages().map(|(profile, stage)| profile.id_of(stage)).collect();
        if !known.iter().any(|known| known == id) {
            bail!(Code::NotFound.error(format!("There is no stage `{id}`. The stages are: {}.", known.join(", "))));
        }
        let mut steps = self.steps(files, false)?;
        steps.retain(|_, step| step.id == id);
        if steps.is_empty() && may_widen {
            return self.one_stage(id, &files::everything(self.site)?, false);
        }
        if steps.is_empty() {
            bail!(Code::NotFound.error(format!("No project here has the markers and meets the conditions of `{id}`.")));
        }
        Ok(steps)
    }

    fn steps(&self, files: &Files, by_patterns: bool) -> Result<Steps> {
        let (mut steps, files) = (Steps::new(), Vec::from_iter(files));
        let by_folder: Vec<&[&PathBuf]> = files.chunk_by(|a, b| a.parent() == b.parent()).collect();
        for (index, profile) in self.config.profiles.iter().enumerate() {
            let (mut conditions, mut due) = (HashMap::new(), BTreeSet::new());
            for neighbours in &by_folder {
                let Some(folder) = self.nearest_project(profile, neighbours[0], &mut conditions)? else { continue };
                let mut open: Vec<usize> =
                    (0..profile.stages.len()).filter(|at| !due.contains(&(folder, *at))).collect();
                for file in *neighbours {
                    if open.is_empty() {
                        break;
                    }
                    let relative = file.strip_prefix(folder)?;
                    let fits = |globs: &Option<Globs>| {
                        globs.as_ref().filter(|_| by_patterns).map_or(Ok(true), |it| it.matches(relative))
                    };
                    if fits(&profile.files)? {
                        for &at in &open {
                            due.extend(fits(&profile.stages[at].files)?.then_some((folder, at)));
                        }
                        open.retain(|at| !due.contains(&(folder, *at)));
                    }
                }
            }
            for (folder, at) in due {
                let (stage, condition) = (&profile.stages[at], conditions[folder][at].clone());
                if !matches!(condition, Open::Settled(false)) {
                    let timeout =
                        stage.timeout_ms.or(self.config.defaults.timeout_ms).map_or(DEFAULT_TIMEOUT_MS, u64::from);
                    let profile_label = profile.label.as_ref().unwrap_or(&profile.id);
                    let step = Step {
                        id: profile.id_of(stage),
                        label: stage.label.clone().unwrap_or_else(|| format!("{profile_label} {}", stage.id)),
                        folder: folder.to_owned(),
                        command: stage.command().settled(&self.site.workspace.folders_down_to(folder)),
                        condition,
                        timeout: Duration::from_millis(timeout),
                    };
                    steps.insert((index, folder.to_owned(), at), step);
                }
            }
        }
        Ok(steps)
    }

    /// A folder in which no stage applies, such as a package with no scripts, leaves its files to the project
    /// above. `conditions` gets those of the stages in each folder that is looked at: none if it is no project.
    fn nearest_project<'a>(
        &self,
        profile: &Profile,
        file: &'a Path,
        conditions: &mut HashMap<&'a Path, Vec<Open>>,
    ) -> Result<Option<&'a Path>> {
        let root = &self.site.workspace.root;
        for folder in file.ancestors().skip(1) {
            if !conditions.contains_key(folder) {
                let Ok(relative) = folder.strip_prefix(root) else { break };
                let is_project = match profile.markers.as_deref() {
                    None | Some([]) => folder == self.base,
                    Some(markers) => {
                        !relative.iter().any(is_foreign) && markers.iter().any(|it| folder.join(it).exists())
                    }
                };
                let stages = profile.stages.iter().filter(|_| is_project);
                let settled = stages
                    .map(|stage| stage.condition.as_ref().map_or(Ok(Open::Settled(true)), |it| it.settle(folder)));
                conditions.insert(folder, settled.collect::<Result<_>>()?);
            }
            if conditions[folder].iter().any(|condition| !matches!(condition, Open::Settled(false))) {
                return Ok(Some(folder));
            }
        }
        Ok(None)
    }
}
