//! What a turn is given to work with, and what it hands on to the prompts that descend from it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use lens_protocol::{Code, Mode, PromptOptions, World};
use tokio_util::sync::CancellationToken;

use super::Services;
use crate::agent::Budget;
use crate::config::Settings;
use crate::config::skills::Skills;
use crate::policy;
use crate::provider::{Choice, Model};
use crate::tool::{self, Tool, mcp};
use crate::workspace::Workspace;
use crate::workspace::process::sandbox;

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

impl Lineage {
    pub(super) async fn new(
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
    pub(super) fn child(&self, asked: Workspace, mode: Mode) -> Result<Self> {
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

    pub(super) fn keep_tools(&mut self, names: &[String]) -> Result<()> {
        let known: Vec<&str> = self.tools.iter().map(|tool| tool.spec().name.as_str()).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
            bail!(
                Code::Invalid.error(format!("There is no tool named `{name}`. The tools are: {}.", known.join(", ")))
            );
        }
        self.tools.retain(|tool| names.contains(&tool.spec().name));
        Ok(())
    }
}
