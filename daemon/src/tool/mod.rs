//! The tools, and the one gate through which every call passes.

mod bash;
mod capture;
mod change;
mod checking;
mod client;
mod context;
mod del;
mod delegate;
mod edit;
mod fallow;
mod gate;
mod grep;
pub mod hooks;
pub mod image;
mod jobs;
mod ls;
pub mod mcp;
mod outline;
mod pdf;
mod read;
mod record;
mod remember;
pub mod runtime;
mod schema;
mod splice;
pub mod verify;
mod web;
mod write;

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use futures_util::future::BoxFuture;
use lens_protocol::{FileState, Image, ToolKind, ToolSpec};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::client::ClientTools;
pub use self::context::{Context, Journal};
pub use self::delegate::Delegator;
pub use self::gate::{Finished, Permit, Toolbox};
pub use self::jobs::Jobs;
pub use self::pdf::render::render as render_pdf;
pub use self::web::checkout::Partial;
use crate::policy::Effect;

pub trait Tool: Send + Sync {
    fn spec(&self) -> &ToolSpec;

    /// Neighbouring calls that read or reach the network run at the same time.
    fn kind(&self) -> ToolKind;

    /// Whether its schema is in every request. If not, the model finds it on demand.
    fn is_listed(&self) -> bool {
        true
    }

    /// Reads the arguments and states the effect, but has none. It may block.
    fn prepare(&self, args: &Value, context: &Context) -> Result<Prepared>;
}

/// A call that is ready to run, if the gate lets it.
pub struct Prepared {
    /// What the user is shown: the command, path or URL.
    description: String,
    effect: Effect,
    diff: Option<String>,
    run: Box<dyn FnOnce(Permit) -> BoxFuture<'static, Result<Output>> + Send>,
}

/// An error in place of this is a result too: the model reads its message.
#[derive(Default)]
pub struct Output {
    pub text: String,
    pub failed: bool,
    pub images: Vec<Image>,
    pub file: Option<FileState>,
    /// For the ledger: the very bytes that a write put in its file.
    pub written: Option<Vec<u8>>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl Prepared {
    pub fn new<F>(description: String, effect: Effect, run: impl FnOnce(Permit) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Output>> + Send + 'static,
    {
        Self { description, effect, diff: None, run: Box::new(|permit| Box::pin(run(permit))) }
    }

    /// For work that blocks, such as any on the disk.
    pub fn blocking(
        description: String,
        effect: Effect,
        run: impl FnOnce(&Context) -> Result<Output> + Send + 'static,
    ) -> Self {
        Self::new(description, effect, |permit| async move {
            tokio::task::spawn_blocking(move || run(&permit.context)).await?
        })
    }
}

/// The arguments of a built-in tool. The type's doc comment is the tool's description, and those of its
/// fields describe the parameters. Every byte of them is in every request.
trait Builtin: DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const KIND: ToolKind;

    fn prepare(self, context: &Context) -> Result<Prepared>;
}

struct Registered {
    spec: ToolSpec,
    kind: ToolKind,
    prepare: fn(&Value, &Context) -> Result<Prepared>,
}

impl Tool for Registered {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn kind(&self) -> ToolKind {
        self.kind
    }

    fn prepare(&self, args: &Value, context: &Context) -> Result<Prepared> {
        (self.prepare)(args, context)
    }
}

fn register<T: Builtin>() -> Arc<dyn Tool> {
    let prepare = |args: &Value, context: &Context| {
        let parsed = serde_path_to_error::deserialize::<_, T>(args);
        parsed.map_err(|error| anyhow!("The arguments are wrong: {error}."))?.prepare(context)
    };
    Arc::new(Registered { spec: schema::spec::<T>(T::NAME), kind: T::KIND, prepare })
}

/// How servers and hooks learn the workspace's root. The second is what those written for Claude Code read.
fn project_variables(root: &std::path::Path) -> [(String, String); 2] {
    ["LENS_PROJECT_DIR", "CLAUDE_PROJECT_DIR"].map(|name| (name.to_owned(), root.display().to_string()))
}

pub fn builtins() -> Vec<Arc<dyn Tool>> {
    static TOOLS: LazyLock<Vec<Arc<dyn Tool>>> = LazyLock::new(|| {
        let own = [
            register::<read::Read>(),
            register::<ls::Ls>(),
            register::<grep::Grep>(),
            register::<outline::Outline>(),
            register::<edit::Edit>(),
            register::<write::Write>(),
            register::<del::Del>(),
            register::<bash::Bash>(),
            register::<jobs::JobCall>(),
            register::<pdf::Pdf>(),
            register::<remember::Remember>(),
            register::<delegate::Delegate>(),
        ];
        own.into_iter().chain(web::tools()).collect()
    });
    TOOLS.clone()
}
