//! When a stage applies. What files can settle is settled while planning; commands wait for the run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::command::Command;
use crate::config::without_bom;
use crate::workspace::files;

/// Every field that is given has to hold. Paths start from the project's folder.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"exists\": [\"FILE\"]}")]
pub struct Condition {
    /// All of these paths exist.
    exists: Option<Vec<PathBuf>>,
    /// The file exists, and matches.
    #[schemars(with = "Option<Pattern>")]
    contains: Option<Contains>,
    /// package.json has this script.
    script: Option<String>,
    /// This exits with 0.
    command: Option<Probe>,
    all: Option<Vec<Condition>>,
    any: Option<Vec<Condition>>,
    not: Option<Box<Condition>>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `command` and `args`")]
struct Probe {
    command: String,
    #[serde(default)]
    args: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `path` and `regex`")]
struct Pattern {
    path: PathBuf,
    /// In JavaScript's syntax.
    regex: String,
    /// As in JavaScript.
    #[serde(default)]
    #[schemars(regex(pattern = "^[dgimsuvy]*$"))]
    flags: String,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Pattern")]
struct Contains {
    path: PathBuf,
    regex: regress::Regex,
    is_sticky: bool,
}

impl TryFrom<Pattern> for Contains {
    type Error = String;

    fn try_from(Pattern { path, regex, flags }: Pattern) -> Result<Self, String> {
        if let Some(flag) = flags.chars().find(|flag| !"dgimsuvy".contains(*flag)) {
            return Err(format!("`{flag}` is not a JavaScript regex flag"));
        }
        let regex = regress::Regex::with_flags(&regex, flags.as_str());
        let regex = regex.map_err(|error| format!("`regex` is not a JavaScript regex ({error})"))?;
        Ok(Self { path, regex, is_sticky: flags.contains('y') })
    }
}

/// What is left of a condition once the files have had their say.
#[derive(Clone)]
pub enum Open {
    Settled(bool),
    Command(Command),
    Not(Box<Open>),
    /// The first part that gives this answer decides. If none does, the answer is the opposite.
    FirstThatIs(bool, Vec<Open>),
}

impl Open {
    fn first_that_is(decisive: bool, mut parts: Vec<Self>) -> Self {
        if parts.iter().any(|part| matches!(part, Self::Settled(answer) if *answer == decisive)) {
            return Self::Settled(decisive);
        }
        parts.retain(|part| !matches!(part, Self::Settled(_)));
        if parts.is_empty() { Self::Settled(!decisive) } else { Self::FirstThatIs(decisive, parts) }
    }

    pub fn commands(&self) -> Vec<&Command> {
        match self {
            Self::Settled(_) => Vec::new(),
            Self::Command(command) => vec![command],
            Self::Not(inner) => inner.commands(),
            Self::FirstThatIs(_, parts) => parts.iter().flat_map(Self::commands).collect(),
        }
    }
}

impl Probe {
    fn command(&self) -> Command {
        Command::Program(self.command.clone(), self.args.clone())
    }
}

impl Condition {
    /// All that it could ever run.
    pub fn commands(&self) -> Vec<Command> {
        let inner = self.all.iter().chain(&self.any).flatten().chain(self.not.as_deref());
        self.command.iter().map(Probe::command).chain(inner.flat_map(Self::commands)).collect()
    }

    pub fn settle(&self, folder: &Path) -> Result<Open> {
        let mut parts = Vec::new();
        if let Some(paths) = &self.exists {
            parts.push(Open::Settled(paths.iter().all(|path| folder.join(path).exists())));
        }
        if let Some(Contains { path, regex, is_sticky }) = &self.contains {
            let found = text_of(&folder.join(path))?.and_then(|text| regex.find(&text));
            parts.push(Open::Settled(found.is_some_and(|found| !is_sticky || found.start() == 0)));
        }
        if let Some(script) = &self.script {
            // A manifest that does not parse must not turn its checks off: the package manager will say what is wrong.
            let has_it = |text: String| {
                serde_json::from_str::<Value>(&text).map_or(true, |it| it["scripts"][script].is_string())
            };
            parts.push(Open::Settled(text_of(&folder.join("package.json"))?.is_some_and(has_it)));
        }
        parts.extend(self.command.iter().map(|probe| Open::Command(probe.command())));
        for (decisive, inner) in [(false, &self.all), (true, &self.any)] {
            if let Some(inner) = inner {
                let inner = inner.iter().map(|condition| condition.settle(folder)).collect::<Result<_>>()?;
                parts.push(Open::first_that_is(decisive, inner));
            }
        }
        if let Some(inner) = &self.not {
            parts.push(match inner.settle(folder)? {
                Open::Settled(answer) => Open::Settled(!answer),
                open => Open::Not(Box::new(open)),
            });
        }
        Ok(Open::first_that_is(false, parts))
    }
}

fn text_of(path: &Path) -> Result<Option<String>> {
    let bytes = files::read(path).with_context(|| format!("A condition cannot read {}", path.display()))?;
    Ok(bytes.map(|bytes| without_bom(&String::from_utf8_lossy(&bytes)).replace("\r\n", "\n")))
}
