//! All that a prompt's turn needs, settled and checked before the prompt is accepted.

use std::path::Path;
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::{Result, bail};
use lens_protocol::{Approvals, Call, Code, Prompt, PromptOptions, World};

use super::child::Children;
use super::prompt::prompt;
use super::{Lineage, Services, Session};
use crate::agent::{Budget, Limits, OutputSchema, Turn};
use crate::config::hooks::Moment;
use crate::policy::{Bounds, Policy};
use crate::tool::{Context, Journal, Toolbox};
use crate::workspace::process::Launcher;
use crate::workspace::secrets::Secrets;
use crate::workspace::{Workspace, clock};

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
                bail!(Code::Invalid.error("--max-cost takes an amount of US dollars, such as 0.50."));
            }
            if !model.has_price() {
                bail!(Code::Invalid.error(format!("{unpriced}, so --max-cost cannot be kept. {advice}")));
            }
            lineage.budgets.push(Arc::new(Budget::new(max)));
        }
        let daily = config.max_daily_cost_usd.map(|max| (max, clock::zone(&lineage.world)));
        if daily.is_some() && !model.has_price() {
            notices.push(format!("{unpriced}, so it does not count towards the daily cap. {advice}"));
        }
        let timeout = options.timeout_secs.map(|secs| {
            let limit = Duration::try_from_secs_f64(secs.min(1e8)).ok().filter(|limit| !limit.is_zero());
            limit.ok_or_else(|| Code::Invalid.error("--timeout takes a number of seconds above 0."))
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
