//! The verify config, and the built-in profiles, which are written in the same format. The doc comments of
//! the types are the descriptions in its JSON Schema.

use std::collections::HashSet;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail, ensure};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::Value;

use super::command::Command;
use super::condition::Condition;
use super::files::Globs;
use crate::config::{parse_json, read_text};
use crate::workspace::Workspace;

pub const FILE_NAMES: [&str; 2] = [".pi-verify.json", ".pi/verify.json"];

pub static BUILT_IN: LazyLock<Config> =
    LazyLock::new(|| serde_json::from_str(include_str!("profiles.json")).expect("the built-in profiles are valid"));

pub fn is_config(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

/// Which checks Lens runs for which files.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `profiles`")]
#[schemars(title = "Verify config")]
pub struct Config {
    /// For editors. Lens does not read it.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[schemars(range(min = 1, max = 1))]
    version: Option<u32>,
    /// Leave the built-in profiles out.
    replace_defaults: Option<bool>,
    #[serde(default)]
    pub defaults: Defaults,
    /// One with the id of a built-in profile is merged into it.
    #[serde(default)]
    pub profiles: Vec<Profile>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub struct Defaults {
    /// Skip the remaining stages after a failure. True if absent.
    pub stop_on_failure: Option<bool>,
    /// For each stage that sets none. 600000 if absent.
    pub timeout_ms: Option<NonZeroU64>,
    /// How many lines of a stage's output are shown. 400 if absent.
    pub output_max_lines: Option<NonZeroU64>,
    /// How many bytes of it are shown. 16384 if absent.
    pub output_max_bytes: Option<NonZeroU64>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `id` and `stages`")]
pub struct Profile {
    pub id: String,
    pub label: Option<String>,
    /// A folder with any of these files is a project. With none, the config's own folder is.
    pub markers: Option<Vec<String>>,
    /// The profile runs if a changed file matches. Any file does if absent.
    #[schemars(with = "Option<Vec<String>>")]
    pub files: Option<Globs>,
    /// One with the id of a built-in stage overrides the fields that it gives. Others are appended.
    #[serde(default)]
    pub stages: Vec<Stage>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `id`, and `command` or `run`")]
pub struct Stage {
    pub id: String,
    pub label: Option<String>,
    /// A program, run with no shell. `{packageManager}` is bun, pnpm, yarn or npm, by the nearest lockfile.
    command: Option<String>,
    args: Option<Vec<String>>,
    /// A shell command, in place of `command` and `args`.
    run: Option<String>,
    /// The stage runs only if a changed file matches these too.
    #[schemars(with = "Option<Vec<String>>")]
    pub files: Option<Globs>,
    pub condition: Option<Condition>,
    pub timeout_ms: Option<NonZeroU64>,
    /// False turns the stage off.
    enabled: Option<bool>,
}

/// A project's config file.
pub struct Source {
    pub path: PathBuf,
    /// The folder that it is for.
    pub folder: PathBuf,
    pub text: String,
}

impl Source {
    /// The nearest, from the client's folder up to the root.
    pub fn find(workspace: &Workspace) -> Result<Option<Self>> {
        let checkout = workspace.checkout();
        for folder in checkout.folders_down_to(&checkout.cwd).into_iter().rev() {
            for path in FILE_NAMES.map(|name| folder.join(name)) {
                if let Some(text) = read_text(&path)? {
                    let folder = workspace.root.iter().chain(folder.strip_prefix(&checkout.root)?).collect();
                    return Ok(Some(Self { path, folder, text: text.replace("\r\n", "\n") }));
                }
            }
        }
        Ok(None)
    }

    /// The config in force: this file, merged into the built-in profiles.
    pub fn parse(&self) -> Result<Config> {
        let (path, twin) = (self.path.display(), self.path.with_file_name(FILE_NAMES[1]));
        ensure!(
            self.path.ends_with(FILE_NAMES[1]) || !twin.exists(),
            "Both {path} and {} exist. Keep one of them.",
            twin.display()
        );
        let value: Value = parse_json(&self.path, &self.text)?;
        let foreign = ["steps", "enabled", "command"].into_iter().find(|key| value.get(key).is_some());
        if let Some(key) = foreign.filter(|_| value.get("profiles").is_none()) {
            bail!(
                "{path} has `{key}` and no `profiles`, so it seems to be for another tool that uses this file name. \
                 Rewrite it with `profiles` (`lens verify --schema` prints the format), or move it away."
            );
        }
        let config: Config = parse_json(&self.path, &self.text)?;
        config.merged().map_err(|error| anyhow!("{path} is not valid: {error}. Correct it and try again."))
    }

    /// What trusting it would let it do.
    pub fn effects(&self) -> Vec<String> {
        let (config, own) =
            match self.parse().and_then(|config| Ok((config, parse_json::<Config>(&self.path, &self.text)?))) {
                Ok(parsed) => parsed,
                Err(error) => return vec![format!("do nothing as it is: {error:#}")],
            };
        let mut effects = vec!["decide which checks run".to_owned()];
        for (profile, stage) in config.stages().filter(|(profile, stage)| own.has_stage(&profile.id, &stage.id)) {
            let commands = stage.condition.iter().flat_map(Condition::commands).chain([stage.command()]);
            effects.extend(commands.map(|command| format!("run `{command}` for {}", profile.id_of(stage))));
        }
        effects
    }
}

impl Config {
    pub fn schema() -> Value {
        SchemaSettings::draft07().into_generator().into_root_schema_for::<Self>().to_value()
    }

    pub fn stages(&self) -> impl Iterator<Item = (&Profile, &Stage)> {
        self.profiles.iter().flat_map(|profile| profile.stages.iter().map(move |stage| (profile, stage)))
    }

    fn has_stage(&self, profile: &str, stage: &str) -> bool {
        let found = self.profiles.iter().find(|own| own.id == profile);
        found.is_some_and(|profile| profile.stages.iter().any(|own| own.id == stage))
    }

    fn merged(mut self) -> Result<Self> {
        const MAX_STAGES: usize = 2000;
        ensure!(self.version.is_none_or(|version| version == 1), "`version`: this Lens knows only version 1");
        ensure!(
            self.profiles.len() + self.stages().count() <= MAX_STAGES,
            "it has over {MAX_STAGES} profiles and stages"
        );
        ensure_ids("profiles", self.profiles.iter().map(|profile| &profile.id))?;
        let mut profiles = if self.replace_defaults == Some(true) { Vec::new() } else { BUILT_IN.profiles.clone() };
        for (index, theirs) in self.profiles.into_iter().enumerate() {
            let known = profiles.iter().position(|profile| profile.id == theirs.id).unwrap_or_else(|| {
                profiles.push(Profile { stages: Vec::new(), ..theirs.clone() });
                profiles.len() - 1
            });
            profiles[known].take_in(theirs, &format!("profiles[{index}]"))?;
        }
        self.profiles = profiles;
        Ok(self)
    }
}

fn ensure_ids<'a>(place: &str, ids: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    for (index, id) in ids.enumerate() {
        ensure!(!id.trim().is_empty(), "`{place}[{index}].id`: it is empty");
        ensure!(seen.insert(id), "`{place}[{index}].id`: an earlier entry is `{id}` too");
    }
    Ok(())
}

impl Profile {
    pub fn id_of(&self, stage: &Stage) -> String {
        format!("{}.{}", self.id, stage.id)
    }

    fn take_in(&mut self, theirs: Self, place: &str) -> Result<()> {
        let is_plain = |marker: &String| !marker.is_empty() && !marker.contains('*') && !marker.starts_with('/');
        ensure!(theirs.markers.iter().flatten().all(is_plain), "`{place}.markers`: each is a file's name, with no `*`");
        ensure_ids(&format!("{place}.stages"), theirs.stages.iter().map(|stage| &stage.id))?;
        self.label = theirs.label.or(self.label.take());
        self.markers = theirs.markers.or(self.markers.take());
        self.files = theirs.files.or(self.files.take());
        for (index, theirs) in theirs.stages.into_iter().enumerate() {
            let place = format!("{place}.stages[{index}]");
            let is_both = theirs.run.is_some() && (theirs.command.is_some() || theirs.args.is_some());
            ensure!(!is_both, "`{place}`: it takes `run`, or `command` with `args`, but not both");
            let known = self.stages.iter().position(|stage| stage.id == theirs.id).unwrap_or_else(|| {
                self.stages.push(theirs.clone());
                self.stages.len() - 1
            });
            let stage = &mut self.stages[known];
            *stage = theirs.over(stage.clone());
            let has_command = stage.run.as_ref().or(stage.command.as_ref()).is_some_and(|text| !text.trim().is_empty());
            ensure!(
                has_command,
                "`{place}`: `{}` is no built-in stage with a command, so it needs `command` or `run`",
                stage.id
            );
        }
        ensure!(!self.stages.is_empty(), "`{place}`: `{}` is no built-in profile, so it needs `stages`", self.id);
        self.stages.retain(|stage| stage.enabled != Some(false));
        Ok(())
    }
}

impl Stage {
    fn over(self, base: Self) -> Self {
        Self {
            id: self.id,
            label: self.label.or(base.label),
            command: self.command.or(base.command),
            args: self.args.or(base.args),
            run: self.run,
            files: self.files.or(base.files),
            condition: self.condition.or(base.condition),
            timeout_ms: self.timeout_ms.or(base.timeout_ms),
            enabled: self.enabled,
        }
    }

    pub fn command(&self) -> Command {
        match &self.run {
            Some(script) => Command::Shell(script.clone()),
            None => Command::Program(self.command.clone().unwrap_or_default(), self.args.clone().unwrap_or_default()),
        }
    }
}
