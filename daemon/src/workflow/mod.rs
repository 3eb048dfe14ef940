//! Workflows: each is a prompt and a typed result, over a session that is not a chat.
//!
//! One call starts a workflow and returns at once. The client follows the session's ordinary feed, and when
//! the turn is done, a second call reads the [`result`] and checks it.

pub mod commit;
pub mod doctor;
pub mod patch;
pub mod repo;
pub mod review;
pub mod run;
pub mod timeline;

use anyhow::{Result, bail};
use lens_protocol::{Approvals, Attachment, Code, Content, Event, Mode, ModelRequest, Outcome, PromptOptions, World};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::session::{Lineage, Plan, Services};
use crate::store::{SessionRow, Store};
use crate::workspace::git_command::Git;
use crate::workspace::{Workspace, git};

/// More than this costs time and money, and makes no answer better.
const MAX_MATERIAL_BYTES: usize = 120_000;

/// Where a workflow runs.
#[derive(Clone)]
pub struct Site {
    pub workspace: Workspace,
    pub world: World,
}

impl Site {
    /// `parent`: the turn whose tool's process is asking, such as a git hook. The environment is then the turn's
    /// own, or a confined command could choose the `git` that the daemon runs.
    pub fn new(world: World, parent: Option<&Lineage>) -> Result<Self> {
        let workspace = Workspace::around(&world.cwd)?;
        let Some(parent) = parent else { return Ok(Self { workspace, world }) };
        if workspace.root != parent.workspace.root {
            bail!(Code::Forbidden.error("A command that Lens runs may use a workflow only in its own workspace."));
        }
        Ok(Self { workspace, world: World { cwd: world.cwd, ..(*parent.world).clone() } })
    }

    /// Git at the root. It is an error if there is no repository.
    pub fn git(&self) -> Result<Git> {
        let root = &self.workspace.root;
        if !git::is_root(root) {
            let advice = "Go to one, or make one with `git init`.";
            bail!(Code::Invalid.error(format!("{} is not in a git repository. {advice}", root.display())));
        }
        Ok(Git::new(root, &self.world))
    }
}

/// What a workflow asks of the model.
pub struct Assignment {
    /// Its first words become the session's title.
    pub text: String,
    pub mode: Mode,
    pub tools: &'static [&'static str],
    pub approvals: Approvals,
    /// A JSON Schema for the result. With none, the result is the final reply, as a string.
    pub schema: Option<Value>,
    pub max_steps: u32,
    pub material: Option<Material>,
}

/// What the model is given to read, cut to a number of bytes that depends on its window.
pub struct Material {
    pub name: &'static str,
    pub fit: Box<dyn FnOnce(usize) -> String + Send>,
}

impl Assignment {
    /// One that changes nothing and asks nobody.
    pub fn reading(text: String, tools: &'static [&'static str]) -> Self {
        Self { text, mode: Mode::Plan, tools, approvals: Approvals::Deny, schema: None, max_steps: 30, material: None }
    }

    pub fn with(self, name: &'static str, fit: impl FnOnce(usize) -> String + Send + 'static) -> Self {
        Self { material: Some(Material { name, fit: Box::new(fit) }), ..self }
    }

    pub async fn plan(
        self,
        services: &Services,
        site: Site,
        model: ModelRequest,
        parent: Option<&Lineage>,
    ) -> Result<Plan> {
        let is_on_offer = |name: &&&str| parent.is_none_or(|turn| turn.tools.iter().any(|it| it.spec().name == **name));
        let options = PromptOptions {
            owned: true,
            mode: self.mode,
            approvals: self.approvals,
            tools: Some(self.tools.iter().filter(is_on_offer).map(|name| (*name).to_owned()).collect()),
            model,
            schema: self.schema,
            max_steps: Some(self.max_steps),
            ..PromptOptions::default()
        };
        let mut plan = Plan::make(services, self.text, (site.workspace, site.world), options, parent).await?;
        if let Some(Material { name, fit }) = self.material {
            // In bytes, about a third of the window.
            let room = MAX_MATERIAL_BYTES.min(plan.lineage.model.window() as usize);
            plan.prompt.files.push(Attachment { name: name.to_owned(), content: Content::Text(fit(room)) });
        }
        Ok(plan)
    }
}

/// It blocks.
fn each_event(store: &Store, row: &SessionRow, mut take: impl FnMut(Event)) -> Result<()> {
    for stored in store.replay(row.key, 0, row.info.last_seq) {
        take(serde_json::from_str(&stored?.json)?);
    }
    Ok(())
}

/// What the session's last turn came to. It blocks.
pub fn result<T: DeserializeOwned>(store: &Store, row: &SessionRow) -> Result<T> {
    let (mut reply, mut result) = (String::new(), None);
    each_event(store, row, |event| match event {
        Event::TurnStarted(_) => result = None,
        Event::Reply(said) => reply = said.text(),
        Event::TurnEnded(end) if end.outcome == Outcome::Done => {
            result = Some(end.output.unwrap_or_else(|| std::mem::take(&mut reply).into()));
        }
        _ => {}
    })?;
    let missing = || Code::Conflict.error(format!("Session {} has no such result. Follow it to its end.", row.info.id));
    Ok(result.and_then(|result| serde_json::from_value(result).ok()).ok_or_else(missing)?)
}
