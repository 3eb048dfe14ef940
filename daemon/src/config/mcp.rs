//! `mcpServers`, in the shape that other agents use: in a config, or in a project's `.mcp.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use lens_protocol::{Code, Home, World};
use serde::Deserialize;
use serde_json::Value;

use super::edit::edit;
use super::{Project, Settings, parse_json, read_text};
use crate::store::Store;

/// Marks the effects that concern a server.
pub const AS_SERVER: &str = "as the MCP server";

pub type Servers = BTreeMap<String, Entry>;

/// Read only when it is used, so that a faulty entry costs no other.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Entry {
    written: Value,
    /// The repository's file that holds it. Nothing, if it is the user's own.
    #[serde(skip)]
    pub supplied_by: Option<PathBuf>,
}

/// Fields that only other agents know are passed over.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, expecting = "an object with `command` or `url`")]
struct Written {
    r#type: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    #[serde(alias = "httpUrl", alias = "serverUrl")]
    url: Option<String>,
    headers: BTreeMap<String, Value>,
    startup_secs: Option<f64>,
    timeout_secs: Option<f64>,
    idle_secs: Option<f64>,
}

/// A server with its variables filled in.
#[derive(Clone, PartialEq)]
pub struct Definition {
    pub name: String,
    pub address: Address,
    /// Its tools are named `SERVER__TOOL`.
    pub is_prefixed: bool,
    /// The user installed it, so its word that a tool only reads is taken.
    pub is_own: bool,
    pub limits: Limits,
}

#[derive(Clone, PartialEq)]
pub enum Address {
    /// It starts in `cwd`, taken from the workspace's root.
    Stdio {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        cwd: PathBuf,
    },
    Http {
        url: String,
        headers: BTreeMap<String, String>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub struct Limits {
    pub startup: Duration,
    pub call: Duration,
    pub idle: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { startup: Duration::from_secs(30), call: Duration::from_secs(120), idle: Duration::from_secs(600) }
    }
}

impl Entry {
    pub fn is_disabled(&self) -> bool {
        self.written["disabled"] == true || self.written["enabled"] == false
    }

    fn read(&self) -> Result<Written> {
        let written: Written = serde_path_to_error::deserialize(&self.written)?;
        ensure!(written.command.is_some() != written.url.is_some(), "it needs either `command` or `url`");
        ensure!(
            written.r#type.as_deref() != Some("sse"),
            "the older SSE transport is not supported. Use the server's streamable HTTP address, which often ends in /mcp"
        );
        Ok(written)
    }

    /// The command or URL as it is written.
    pub fn target(&self) -> String {
        let Ok(Written { command, args, url, .. }) = self.read() else { return String::new() };
        let quote = |word: String| if word.contains(char::is_whitespace) { format!("{word:?}") } else { word };
        command.into_iter().chain(url).chain(args).map(quote).collect::<Vec<_>>().join(" ")
    }

    pub fn define(&self, name: &str, world: &World, root: &Path) -> Result<Definition> {
        let (written, usual) = (self.read()?, Limits::default());
        let fill = |text: &str| expand(text, world, root);
        let fill_all = |values: &BTreeMap<String, Value>| {
            values.iter().map(|(name, value)| Ok((name.clone(), fill(&plain(value))?))).collect::<Result<_>>()
        };
        let address = match &written.url {
            Some(url) => Address::Http { url: fill(url)?, headers: fill_all(&written.headers)? },
            None => Address::Stdio {
                command: fill(&written.command.unwrap_or_default())?,
                args: written.args.iter().map(|arg| fill(arg)).collect::<Result<_>>()?,
                env: fill_all(&written.env)?,
                cwd: fill(&written.cwd.unwrap_or_default())?.into(),
            },
        };
        let limits = Limits {
            startup: seconds("startupSecs", written.startup_secs)?.unwrap_or(usual.startup),
            call: seconds("timeoutSecs", written.timeout_secs)?.unwrap_or(usual.call),
            idle: seconds("idleSecs", written.idle_secs)?.unwrap_or(usual.idle),
        };
        Ok(Definition { name: name.to_owned(), address, is_prefixed: true, is_own: self.supplied_by.is_none(), limits })
    }

    /// The values of `env` and `headers`, by name, for masking.
    pub fn secrets(&self, world: &World, root: &Path) -> Vec<(String, String)> {
        let fields = ["env", "headers"].into_iter().filter_map(|field| self.written[field].as_object()).flatten();
        let secret = |(name, value): (&String, &Value)| {
            let value = expand(value.as_str()?, world, root).ok()?;
            let bare = ["Bearer ", "Basic ", "Token ", "token "].iter().find_map(|scheme| value.strip_prefix(scheme));
            Some((name.clone(), bare.unwrap_or(&value).to_owned()))
        };
        fields.filter_map(secret).collect()
    }
}

pub(super) fn seconds(field: &str, secs: Option<f64>) -> Result<Option<Duration>> {
    let limit = |secs: f64| Duration::try_from_secs_f64(secs.min(1e8)).ok().filter(|limit| !limit.is_zero());
    secs.map(|secs| limit(secs).with_context(|| format!("`{field}` takes a number of seconds above 0"))).transpose()
}

/// People write `"PORT": 80` too.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Fills in `${NAME}`, `${NAME:-default}` and `${env:NAME}`. What a variable holds is not expanded again.
fn expand(text: &str, world: &World, root: &Path) -> Result<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, (inside, after))) =
        rest.split_once("${").and_then(|(before, opened)| Some((before, opened.split_once('}')?)))
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let value = match name {
            "workspaceFolder" | "LENS_PROJECT_DIR" | "CLAUDE_PROJECT_DIR" => root.to_str(),
            "userHome" => world.var("HOME"),
            _ => world.var(name).or(default).or(world.env.get(name).map(String::as_str)),
        };
        filled.extend([before, value.with_context(|| format!("it needs the variable {name}, which is not set"))?]);
        rest = after;
    }
    Ok(filled + rest)
}

/// What trusting these would do. A value may be a secret, so it is shown only where it names a variable.
pub(super) fn effects(servers: &Servers) -> Vec<String> {
    let effect = |(name, entry): (&String, &Entry)| {
        let Written { url, env, headers, .. } = entry.read().ok().filter(|_| !entry.is_disabled())?;
        let setting = |(name, value): (&String, &Value)| match plain(value) {
            value if value.contains("${") => format!("{name}={value}"),
            _ => name.clone(),
        };
        let settings: Vec<String> = env.iter().chain(&headers).map(setting).collect();
        let with = if settings.is_empty() { String::new() } else { format!(", setting {}", settings.join(", ")) };
        let verb = if url.is_some() { "reach" } else { "run" };
        Some(format!("{verb} `{}` {AS_SERVER} {name}{with}", entry.target()))
    };
    servers.iter().filter_map(effect).collect()
}

pub(super) fn overlay(ours: &mut Servers, theirs: Servers, file: &Path) {
    ours.extend(theirs.into_iter().map(|(name, entry)| (name, Entry { supplied_by: Some(file.to_owned()), ..entry })));
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ProjectFile {
    #[serde(alias = "servers")]
    mcp_servers: Servers,
}

/// The file may be there for another agent, so a fault in it stops no prompt.
pub(super) fn add_project_file(settings: &mut Settings, store: &Store, project: Project) -> Result<()> {
    let path = project.root.join(".mcp.json");
    let read =
        || read_text(&path)?.map(|text| anyhow::Ok((parse_json::<ProjectFile>(&path, &text)?, text))).transpose();
    match read() {
        Ok(None) => {}
        Ok(Some((file, text))) => {
            let effects = effects(&file.mcp_servers);
            // With no effect, it has only entries that are faulty or off.
            let is_admitted = !effects.is_empty() && settings.admit(store, project, &path, &text, effects)?;
            let inert = |name: &String, entry: &Entry| {
                (entry.is_disabled() || entry.read().is_err()) && !settings.config.mcp_servers.contains_key(name)
            };
            let taken =
                file.mcp_servers.into_iter().filter(|(name, entry)| is_admitted || inert(name, entry)).collect();
            overlay(&mut settings.config.mcp_servers, taken, &path);
        }
        Err(error) => settings.problems.push(format!("{error:#}")),
    }
    Ok(())
}

pub fn add(home: &Home, name: &str, written: Value) -> Result<()> {
    if !(1..=40).contains(&name.len())
        || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    {
        bail!(Code::Invalid.error("A server's name has 1 to 40 letters, digits, `_` or `-`."));
    }
    let entry = Entry { written, supplied_by: None };
    entry.read().map_err(|error| Code::Invalid.error(format!("The server `{name}` is not valid: {error:#}.")))?;
    edit(home, |config, parsed| {
        if parsed.mcp_servers.contains_key(name) {
            bail!(
                Code::Conflict
                    .error(format!("There is a server `{name}` already. Run `lens mcp remove {name}` first."))
            );
        }
        config["mcpServers"][name] = entry.written;
        Ok(())
    })
}

pub fn remove(home: &Home, name: &str) -> Result<()> {
    edit(home, |config, _| {
        let removed = config["mcpServers"].as_object_mut().and_then(|servers| servers.shift_remove(name));
        let unknown = format!("Your config has no server `{name}`. `lens mcp list` shows where each is written.");
        Ok(removed.map(drop).ok_or_else(|| Code::NotFound.error(unknown))?)
    })
}
