//! `lens acp`: the daemon as an agent of the Agent Client Protocol, for editors such as Zed and Neovim.

mod diff;
mod input;
mod permission;
mod thread;
mod updates;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::{ConnectionTo, Responder, schema as acp};
use agent_client_protocol::{Agent, ByteStreams, Error, on_receive_notification, on_receive_request};
use anyhow::{Context as _, Result, ensure};
use clap::Args;
use lens_protocol::client::explain;
use lens_protocol::{Code, HistoryApiClient, Mode, PromptOptions, SessionApiClient, SessionInfo, VERSION};
use tokio::sync::mpsc;
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use self::thread::{Order, Thread};
use crate::App;
use crate::args::{ModeArgs, ModelArgs};
use crate::output::Exit;

const MODES: [(Mode, &str, &str); 6] = [
    (Mode::Plan, "Plan", "Explore and propose; change nothing"),
    (Mode::Ask, "Ask", "Ask before anything but reading the workspace"),
    (Mode::Auto, "Auto", "Also search the web and run commands that only read"),
    (Mode::Edit, "Edit", "Also write in the workspace"),
    (Mode::Sandbox, "Sandbox", "Also run any command, confined by the OS"),
    (Mode::ForceAll, "Force all", "Do everything without asking"),
];

type Editor = ConnectionTo<agent_client_protocol::Client>;

#[derive(Args)]
pub struct AcpArgs {
    #[command(flatten)]
    mode: ModeArgs,
    #[command(flatten)]
    model: ModelArgs,
}

struct Adapter<'a> {
    app: &'a App,
    /// What each session starts with.
    options: PromptOptions,
    threads: Mutex<HashMap<acp::SessionId, mpsc::UnboundedSender<Order>>>,
}

pub async fn run(app: &App, args: AcpArgs) -> Result<Exit> {
    let (mode, model) = (args.mode.chosen().unwrap_or(Mode::Ask), args.model.request());
    let options = PromptOptions { mode, model, from_editor: true, ..PromptOptions::default() };
    let adapter = &Adapter { app, options, threads: Mutex::default() };
    let agent = Agent
        .v1()
        .name("lens")
        .on_receive_request(async |_: acp::InitializeRequest, to, _| to.respond(capabilities()), on_receive_request!())
        .on_receive_request(
            async |request, to, editor| adapter.create(request, to, editor).await,
            on_receive_request!(),
        )
        .on_receive_request(async |request, to, editor| adapter.load(request, to, editor).await, on_receive_request!())
        .on_receive_request(
            async |request: acp::ListSessionsRequest, to, _| {
                to.respond_with_result(adapter.list(request.cwd).await.map_err(failure))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::SetSessionModeRequest, to, _| {
                to.respond_with_result(adapter.set_mode(request).map_err(failure))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::PromptRequest, to, _| match adapter.thread(&request.session_id) {
                Ok(thread) => {
                    thread.send(Order::Prompt(request.prompt, Box::new(to))).map_err(Error::into_internal_error)
                }
                Err(error) => to.respond_with_error(failure(error)),
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async |cancel: acp::CancelNotification, _| {
                adapter.thread(&cancel.session_id).map(|thread| thread.send(Order::Cancel)).ok();
                Ok(())
            },
            on_receive_notification!(),
        );
    agent.connect_to(ByteStreams::new(tokio::io::stdout().compat_write(), tokio::io::stdin().compat())).await?;
    Ok(Exit::Done)
}

fn capabilities() -> acp::InitializeResponse {
    let sessions = acp::SessionCapabilities::new()
        .list(acp::SessionListCapabilities::new())
        .additional_directories(acp::SessionAdditionalDirectoriesCapabilities::new());
    let agent = acp::AgentCapabilities::new()
        .load_session(true)
        .mcp_capabilities(acp::McpCapabilities::new().http(true))
        .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
        .session_capabilities(sessions);
    acp::InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(agent)
        .agent_info(acp::Implementation::new("lens", VERSION).title("Lens"))
}

/// Not under the daemon's own codes: to an editor, -32000 means that the user has to log in.
fn failure(error: anyhow::Error) -> Error {
    let is_invalid = error.downcast_ref::<lens_protocol::Error>().is_some_and(|error| error.code == Code::Invalid);
    let code = if is_invalid { Error::invalid_params() } else { Error::internal_error() }.code;
    Error::new(code, explain(&error))
}

impl Adapter<'_> {
    async fn create(
        &self,
        request: acp::NewSessionRequest,
        to: Responder<acp::NewSessionResponse>,
        editor: Editor,
    ) -> Result<(), Error> {
        let options = self.options_with(request.additional_directories, &request.mcp_servers);
        match self.open(request.cwd, None, options, &editor).await {
            Ok(thread) => {
                to.respond(acp::NewSessionResponse::new(thread.id()).modes(self.modes()))?;
                self.start(thread, &editor)
            }
            Err(error) => to.respond_with_error(failure(error)),
        }
    }

    async fn load(
        &self,
        request: acp::LoadSessionRequest,
        to: Responder<acp::LoadSessionResponse>,
        editor: Editor,
    ) -> Result<(), Error> {
        let replayed = async {
            let id = Some(request.session_id.to_string());
            let options = self.options_with(request.additional_directories, &request.mcp_servers);
            let mut thread = self.open(request.cwd, id, options, &editor).await?;
            thread.replay().await.map(|()| thread)
        };
        match replayed.await {
            Ok(thread) => {
                to.respond(acp::LoadSessionResponse::new().modes(self.modes()))?;
                self.start(thread, &editor)
            }
            Err(error) => to.respond_with_error(failure(error)),
        }
    }

    fn options_with(&self, add_dirs: Vec<PathBuf>, servers: &[acp::McpServer]) -> PromptOptions {
        PromptOptions { add_dirs, mcp_servers: servers.iter().map(input::mcp_server).collect(), ..self.options.clone() }
    }

    async fn open(&self, cwd: PathBuf, id: Option<String>, options: PromptOptions, editor: &Editor) -> Result<Thread> {
        ensure!(cwd.is_absolute(), Code::Invalid.error("`cwd` has to be an absolute path."));
        let client = self.app.connect().await?;
        let session = match id {
            Some(id) => client.get(id, Some(cwd.clone())).await?,
            None => client.open(cwd.clone(), None, None).await?,
        };
        let app = App { home: self.app.home.clone(), cwd, ..*self.app };
        Ok(Thread::new(app, client, session.info, options, editor.clone()))
    }

    /// Any earlier thread of the same session ends, since nothing can give it orders any more.
    fn start(&self, thread: Thread, editor: &Editor) -> Result<(), Error> {
        let (sender, orders) = mpsc::unbounded_channel();
        self.threads().insert(thread.id(), sender);
        editor.spawn(thread.run(orders))
    }

    async fn list(&self, cwd: Option<PathBuf>) -> Result<acp::ListSessionsResponse> {
        let describe = |session: SessionInfo| {
            let updated = jiff::Timestamp::from_millisecond(session.updated).ok().map(|time| time.to_string());
            let cwd = cwd.clone().unwrap_or(session.workspace);
            acp::SessionInfo::new(session.id, cwd).title(session.title).updated_at(updated)
        };
        let sessions = self.app.connect().await?.list(cwd.clone()).await?;
        Ok(acp::ListSessionsResponse::new(sessions.into_iter().map(describe).collect()))
    }

    fn set_mode(&self, request: acp::SetSessionModeRequest) -> Result<acp::SetSessionModeResponse> {
        let mode = MODES.into_iter().map(|(mode, ..)| mode).find(|mode| mode.to_string() == *request.mode_id.0);
        let names = MODES.map(|(mode, ..)| mode.to_string()).join(", ");
        let mode =
            mode.ok_or_else(|| Code::Invalid.error(format!("There is no such mode. The modes are: {names}.")))?;
        self.thread(&request.session_id)?.send(Order::Mode(mode)).ok().context("The session has been closed.")?;
        Ok(acp::SetSessionModeResponse::new())
    }

    fn modes(&self) -> acp::SessionModeState {
        let modes = MODES.map(|(mode, name, about)| acp::SessionMode::new(mode.to_string(), name).description(about));
        acp::SessionModeState::new(self.options.mode.to_string(), modes.into())
    }

    fn thread(&self, id: &acp::SessionId) -> Result<mpsc::UnboundedSender<Order>> {
        let unknown = || Code::Invalid.error(format!("Session {id} is not open here. Load it first."));
        Ok(self.threads().get(id).cloned().ok_or_else(unknown)?)
    }

    fn threads(&self) -> MutexGuard<'_, HashMap<acp::SessionId, mpsc::UnboundedSender<Order>>> {
        self.threads.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
