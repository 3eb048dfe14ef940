//! All that a prompt's turn needs, settled and checked before the prompt is accepted.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use lens_protocol::{Action, Approvals, Attachment, Call, Code, Content, Mode, Prompt, PromptOptions, Upload, World};
use tokio_util::sync::CancellationToken;

use super::child::Children;
use super::{Services, Session};
use crate::agent::{Budget, Limits, OutputSchema, Turn};
use crate::config::hooks::Moment;
use crate::config::skills::Skills;
use crate::config::{Settings, without_bom};
use crate::policy::{self, Bounds, Policy};
use crate::provider::{Choice, Model};
use crate::tool::{self, Context, Journal, Tool, Toolbox, mcp};
use crate::workspace::process::{Launcher, sandbox};
use crate::workspace::secrets::Secrets;
use crate::workspace::{Workspace, clock};

const MAX_PROMPT_BYTES: usize = 8 << 20;
/// How many times over a tool's process may prompt Lens, whose tool's process prompts Lens again.
const MAX_DEPTH: u32 = 3;

/// What a turn may do. A prompt from one of its tools' processes gets no more.
#[derive(Clone)]
pub struct Lineage {
    pub workspace: Workspace,
    pub world: Arc<World>,
    pub settings: Arc<Settings>,
    pub skills: Arc<Skills>,
    /// Faulty files that were passed over. A session names each once.
    pub problems: Vec<String>,
    pub model: Arc<Model>,
    pub mode: Mode,
    /// The turn, or one that it descends from, is in sandbox mode.
    pub confined: bool,
    pub add_dirs: Vec<PathBuf>,
    pub tools: Vec<Arc<dyn Tool>>,
    pub budgets: Vec<Arc<Budget>>,
    pub cancel: CancellationToken,
    depth: u32,
}

pub struct Plan {
    pub prompt: Prompt,
    pub lineage: Arc<Lineage>,
    pub steer: bool,
    pub owned: bool,
    pub timeout: Option<Duration>,
    /// For the user, once the turn starts.
    pub notices: Vec<String>,
    pub(super) approvals: Approvals,
    pub(super) limits: Limits,
    pub(super) ends_with: Option<Moment>,
    verify: bool,
    schema: Option<OutputSchema>,
}

fn invalid(message: impl Into<String>) -> anyhow::Error {
    Code::Invalid.error(message).into()
}

impl Plan {
    /// `parent`: the turn whose tool's process is asking, if that is who it is.
    pub async fn make(
        services: &Services,
        text: String,
        (workspace, world): (Workspace, World),
        options: PromptOptions,
        parent: Option<&Lineage>,
    ) -> Result<Self> {
        let prompt = prompt(text, &options)?;
        let mut notices = Vec::new();
        let mut lineage = match parent {
            Some(parent) => parent.child(workspace, options.mode)?,
            None => Lineage::new(services, workspace, world, &options, &mut notices).await?,
        };
        if let Some(names) = &options.tools {
            lineage.keep_tools(names)?;
        }
        let (model, config) = (&lineage.model, &lineage.settings.config);
        let unpriced = format!("The price of {} is unknown", model.name);
        let advice = "Add `prices` to its provider in the config.";
        if let Some(max) = options.max_cost_usd {
            if max.is_nan() || max < 0.0 {
                return Err(invalid("--max-cost takes an amount of US dollars, such as 0.50."));
            }
            if !model.has_price() {
                return Err(invalid(format!("{unpriced}, so --max-cost cannot be kept. {advice}")));
            }
            lineage.budgets.push(Arc::new(Budget::new(max)));
        }
        let daily = config.max_daily_cost_usd.map(|max| (max, clock::zone(&lineage.world)));
        if daily.is_some() && !model.has_price() {
            notices.push(format!("{unpriced}, so it does not count towards the daily cap. {advice}"));
        }
        let timeout = options.timeout_secs.map(|secs| {
            let limit = Duration::try_from_secs_f64(secs.min(1e8)).ok().filter(|limit| !limit.is_zero());
            limit.ok_or_else(|| invalid("--timeout takes a number of seconds above 0."))
        });
        Ok(Self {
            prompt: Prompt { mode: lineage.mode, ..prompt },
            steer: options.steer,
            owned: options.owned || parent.is_some(),
            timeout: timeout.transpose()?,
            notices,
            approvals: if parent.is_some() { Approvals::Deny } else { options.approvals },
            verify: options.verify && parent.is_none(),
            limits: Limits {
                max_steps: options.max_steps,
                budgets: lineage.budgets.clone(),
                daily,
                ..Limits::default()
            },
            ends_with: None,
            schema: options.schema.as_ref().map(OutputSchema::new).transpose()?,
            lineage: Arc::new(lineage),
        })
    }

    pub(super) fn teach(&self, secrets: &Secrets) {
        let Lineage { workspace, world, settings, model, .. } = &*self.lineage;
        secrets.learn_surroundings(world, workspace, &settings.config);
        model.endpoint.key.iter().for_each(|key| secrets.learn_key("API_KEY", key));
    }

    pub(super) fn into_turn(self, session: &Arc<Session>, approved: Vec<(Call, String)>) -> Turn {
        let Services { home, store, ledger, .. } = session.services.clone();
        let Lineage { workspace, world, settings, model, mode, add_dirs, tools, cancel, .. } = (*self.lineage).clone();
        ledger.set_cap_mb(settings.config.ledger_max_mb);
        let bounds = Bounds {
            roots: std::iter::once(workspace.root.clone()).chain(add_dirs).collect(),
            lens_home: home.path().to_owned(),
            user_home: world.var("HOME").and_then(|home| Path::new(home).canonicalize().ok()),
            readable: vec![session.folder()],
            skills: self.lineage.skills.readable.clone(),
        };
        let mut policy = Policy::new(mode, bounds, workspace.clone(), world.clone(), &settings.rules);
        session.parent().filter(|_| self.prompt.parent.is_some()).inspect(|parent| policy.join(&parent.context.policy));
        let children =
            Children { session: session.clone(), lineage: self.lineage.clone(), limits: self.limits.clone() };
        let context = Context {
            home,
            store,
            ledger,
            journal: session.clone(),
            prompt: self.prompt.prompt,
            skills: self.lineage.skills.clone(),
            delegator: Box::new(children),
            policy,
            workspace,
            world,
            settings,
            approvals: self.approvals,
            confined: self.lineage.confined,
            verifies: self.verify,
            launcher: Launcher::new(self.lineage),
            cancel,
            // In bytes, under a fifth of the window.
            output_limit: (model.window() as usize * 3 / 4).clamp(2000, 40_000),
            secrets_learned: Once::new(),
        };
        Turn {
            log: session.clone(),
            model,
            toolbox: Toolbox { tools, context: Arc::new(context) },
            action: self.prompt.action,
            text: self.prompt.text,
            approved,
            limits: self.limits,
            schema: self.schema,
            ends_with: self.ends_with,
        }
    }
}

impl Lineage {
    async fn new(
        services: &Services,
        workspace: Workspace,
        mut world: World,
        options: &PromptOptions,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        world.cwd.clone_from(&workspace.cwd);
        world.env.retain(|name, value| !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0'));
        let mut settings = Settings::load(&services.home, &services.store, workspace.project())?;
        settings.config.mcp_servers.append(&mut serde_json::from_value(options.mcp_servers.clone().into())?);
        settings.rules.iter().try_for_each(policy::check_rule)?;
        for item in settings.supplied.iter().filter(|item| !item.trusted) {
            let (file, effects) = (workspace.show(&item.file), item.effects.join("; "));
            notices.push(format!(
                "{file} is not trusted, so it has no effect. It would {effects}. `lens trust` accepts it."
            ));
        }
        let add_dirs = options.add_dirs.iter().map(|dir| Ok(Workspace::around(&workspace.cwd.join(dir))?.cwd));
        let add_dirs = add_dirs.collect::<Result<_>>()?;
        let mut tools = tool::builtins();
        tools.extend(tool::verify::tools(&workspace, options.tools.as_deref().unwrap_or_default()));
        let runtime =
            options.runtime_tools.as_ref().map(|file| tool::runtime::load(file, options.runtime_tools_approved));
        for added in runtime.transpose()?.into_iter().flatten() {
            tools.retain(|tool| tool.spec().name != added.spec().name);
            tools.push(added);
        }
        if options.mode == Mode::Sandbox {
            sandbox::ensure_enforceable(&world).await?;
        }
        let choice = Choice::make(&options.model, &settings.config, &world).await?;
        let model = choice.connect(&settings.config, &world).await?;
        if let Some(reason) = &choice.reason {
            notices.push(format!("Using {} from {}, since {reason}.", model.name, model.endpoint.provider));
        }
        let mut problems = settings.problems.clone();
        let skills = Arc::new(Skills::find(&services.home, &world, &workspace.root, &mut problems));
        let is_known = |name: &String| tools.iter().any(|tool| tool.spec().name == *name);
        if !options.tools.as_ref().is_some_and(|names| names.iter().all(is_known)) {
            let wanted = mcp::configured(&settings.config.mcp_servers, &world, &workspace.root);
            let addons = mcp::addon::start(&services.home, &world, &workspace.root, notices);
            let (mut servers, addons) = tokio::join!(mcp::start(wanted, &world, &workspace.root), addons);
            servers.extend(addons);
            mcp::add_tools(servers, options.tools.is_none().then(|| model.window()), &mut tools, notices);
        }
        Ok(Self {
            workspace,
            world: Arc::new(world),
            settings: Arc::new(settings),
            skills,
            problems,
            model: Arc::new(model),
            mode: options.mode,
            confined: options.mode == Mode::Sandbox,
            add_dirs,
            tools,
            budgets: Vec::new(),
            cancel: CancellationToken::new(),
            depth: 0,
        })
    }

    /// The asker picks the folder, within the workspace. Its environment could redirect the provider, so
    /// that is the turn's own.
    fn child(&self, asked: Workspace, mode: Mode) -> Result<Self> {
        if self.depth >= MAX_DEPTH {
            bail!(Code::Forbidden.error(format!("Lens may be called from its own tools at most {MAX_DEPTH} deep.")));
        }
        if !std::iter::once(&self.workspace.root).chain(&self.add_dirs).any(|root| asked.cwd.starts_with(root)) {
            bail!(Code::Forbidden.error("A command that Lens runs may prompt Lens only inside its own workspace."));
        }
        let mode = mode.min(self.mode);
        Ok(Self {
            world: Arc::new(World { cwd: asked.cwd.clone(), ..(*self.world).clone() }),
            workspace: Workspace { cwd: asked.cwd, ..self.workspace.clone() },
            mode,
            confined: self.confined || mode == Mode::Sandbox,
            cancel: self.cancel.child_token(),
            depth: self.depth + 1,
            problems: Vec::new(),
            ..self.clone()
        })
    }

    fn keep_tools(&mut self, names: &[String]) -> Result<()> {
        let known: Vec<&str> = self.tools.iter().map(|tool| tool.spec().name.as_str()).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
            return Err(invalid(format!("There is no tool named `{name}`. The tools are: {}.", known.join(", "))));
        }
        self.tools.retain(|tool| names.contains(&tool.spec().name));
        Ok(())
    }
}

fn prompt(text: String, options: &PromptOptions) -> Result<Prompt> {
    let needs_text = matches!(options.action, Action::Message | Action::Shell) && options.files.is_empty();
    if needs_text && text.trim().is_empty() {
        return Err(invalid("The prompt is empty. Say what Lens should do."));
    }
    if text.len() > MAX_PROMPT_BYTES {
        return Err(invalid("The prompt is over 8 MB. Put the text in a file, and name that instead."));
    }
    let id = options.key.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
    if id.is_empty() || id.len() > 200 {
        return Err(invalid("A prompt's key has 1 to 200 bytes."));
    }
    let text = if options.action == Action::Resume && text.trim().is_empty() { "Carry on.".to_owned() } else { text };
    let attach = |file: &Upload| attachment(file).with_context(|| format!("Cannot attach {}", file.name));
    let files = options.files.iter().map(attach).collect::<Result<_>>()?;
    Ok(Prompt { prompt: id, text, expansion: None, parent: None, action: options.action, mode: options.mode, files })
}

fn attachment(file: &Upload) -> Result<Attachment> {
    let bytes = BASE64_STANDARD.decode(&file.base64)?;
    let content = match tool::image::decode(&bytes)? {
        Some(image) => Content::Image(image),
        None if bytes.contains(&0) => {
            return Err(invalid("it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image."));
        }
        None if bytes.len() > MAX_PROMPT_BYTES => {
            return Err(invalid("it is over 8 MB. Name it in the prompt instead."));
        }
        None => Content::Text(without_bom(&String::from_utf8_lossy(&bytes)).replace("\r\n", "\n")),
    };
    Ok(Attachment { name: file.name.clone(), content })
}
