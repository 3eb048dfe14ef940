//! One conversation with a server, over stdio or HTTP.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use lens_protocol::World;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, Implementation, JsonObject,
    ProtocolVersion, Tool,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, NotificationContext, RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::time::timeout;

use super::process::Process;
use crate::config::mcp::Address;
use crate::workspace::http::{self, Route};
use crate::workspace::process::Spec;

const MAX_PAGES: usize = 200;
const PROBE_LIMIT: Duration = Duration::from_secs(2);
const NEEDS_SIGN_IN: &str = "it wants a sign-in. Put a token for it in `headers`";

pub struct Connection {
    service: RunningService<RoleClient, Client>,
    process: Option<Process>,
    is_broken: AtomicBool,
}

/// It offers a server nothing: no sampling, no questions to the user, and no roots, which some servers
/// would put in place of the folders that the user gave them.
#[derive(Default)]
struct Client {
    have_tools_changed: AtomicBool,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut info =
            ClientConfig::new(ClientCapabilities::default(), Implementation::new("lens", lens_protocol::VERSION));
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.have_tools_changed.store(true, Ordering::Relaxed);
    }
}

impl Connection {
    /// The handshake comes first: a server that knows only that may crash or stay silent on anything else.
    pub async fn open(address: &Address, world: &World) -> Result<Self> {
        let refusal = match Self::attempt(address, world, ClientLifecycleMode::Initialize).await {
            Err(error) if matches!(error.downcast_ref(), Some(ClientInitializeError::JsonRpcError(_))) => error,
            opened => return opened,
        };
        let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        Self::attempt(address, world, discover).await.or(Err(refusal))
    }

    async fn attempt(address: &Address, world: &World, lifecycle: ClientLifecycleMode) -> Result<Self> {
        let (service, process) = match address {
            Address::Stdio { command, args, env, cwd } => {
                let mut world = World { cwd: world.cwd.join(cwd), ..world.clone() };
                world.env.extend(env.clone());
                let program = if command.contains('/') { world.cwd.join(command) } else { command.into() };
                let mut spec = Spec::new(&program.to_string_lossy(), &[], &world)?;
                spec.args.clone_from(args);
                let (process, pipes) = Process::start(&spec).await?;
                (serve_client_with_lifecycle(Client::default(), pipes, lifecycle).await, Some(process))
            }
            Address::Http { url, headers } => {
                let url = http::parse_url(url).ok().context("its `url` does not start with http:// or https://")?;
                let mut parsed = HashMap::new();
                for (name, value) in headers {
                    let header = name.parse().ok().zip(value.parse().ok());
                    parsed.extend([header.with_context(|| format!("{name:?} cannot be sent as a header"))?]);
                }
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(parsed);
                let transport = StreamableHttpClientTransport::with_client(Route::to(&url, world).client()?, config);
                (serve_client_with_lifecycle(Client::default(), transport, lifecycle).await, None)
            }
        };
        Err(match service {
            Ok(service) => return Ok(Self { service, process, is_broken: AtomicBool::new(false) }),
            Err(error) if error.is_authorization_required() => anyhow!(NEEDS_SIGN_IN),
            Err(ClientInitializeError::TransportError { error, .. }) => lost(process.as_ref(), Some(error)).await,
            Err(ClientInitializeError::ConnectionClosed(_)) => lost(process.as_ref(), None).await,
            Err(error) => error.into(),
        })
    }

    pub fn is_open(&self) -> bool {
        let has_ended = self.process.as_ref().is_some_and(Process::has_ended);
        !(has_ended || self.is_broken.load(Ordering::Relaxed) || self.service.is_transport_closed())
    }

    pub fn have_tools_changed(&self) -> bool {
        self.service.service().have_tools_changed.load(Ordering::Relaxed)
    }

    /// What the server says of itself.
    pub fn instructions(&self) -> Option<String> {
        self.service.peer_info()?.instructions.clone()
    }

    pub async fn tools(&self) -> Result<Vec<Tool>> {
        self.service.service().have_tools_changed.store(false, Ordering::Relaxed);
        if self.service.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(Vec::new());
        }
        Ok(self.request(self.service.list_all_tools_with_max_pages(MAX_PAGES)).await?.items)
    }

    /// Dropping the call tells the server that it is cancelled.
    pub async fn call(&self, tool: String, args: JsonObject, limit: Duration) -> Result<CallToolResult> {
        let mut params = CallToolRequestParams::new(tool);
        params.arguments = Some(args);
        let late = |_| Err(anyhow!("there was no answer within {} s, so the outcome is unknown", limit.as_secs_f64()));
        let answer = timeout(limit, self.request(self.service.call_tool(params))).await.unwrap_or_else(late);
        // One failed call is no reason to lose the server's state. One that is stuck, or has been restarted and
        // forgotten this client, needs a new connection.
        if answer.is_err() && !matches!(timeout(PROBE_LIMIT, self.service.list_tools(None)).await, Ok(Ok(_))) {
            self.is_broken.store(true, Ordering::Relaxed);
        }
        answer
    }

    async fn request<T>(&self, request: impl Future<Output = Result<T, ServiceError>>) -> Result<T> {
        self.process.iter().for_each(Process::expect_output);
        let cause = match request.await {
            Ok(answer) => return Ok(answer),
            Err(error) if error.is_authorization_required() => return Err(anyhow!(NEEDS_SIGN_IN)),
            Err(ServiceError::McpError(error)) => return Err(anyhow!(error.message)),
            Err(ServiceError::ResponseTooLarge { max_line_length }) => {
                return Err(anyhow!("its answer is larger than {} MB", max_line_length >> 20));
            }
            Err(ServiceError::TransportSend(error)) => Some(error),
            Err(ServiceError::TransportClosed) => None,
            Err(error) => return Err(error.into()),
        };
        self.is_broken.store(true, Ordering::Relaxed);
        Err(lost(self.process.as_ref(), cause).await)
    }
}

/// Why the server cannot be reached. It holds no URL, which might hold a key.
async fn lost(process: Option<&Process>, cause: Option<DynamicTransportError>) -> anyhow::Error {
    if let Some(process) = process
        && let Some(ending) = process.ending().await
    {
        return anyhow!(ending);
    }
    anyhow!(
        match cause.map(|cause| cause.error.downcast::<StreamableHttpError<reqwest::Error>>().map(|error| *error)) {
            Some(Ok(StreamableHttpError::Client(error))) => http::root_cause(error),
            Some(Ok(error)) => error.to_string(),
            Some(Err(error)) => error.to_string(),
            None => "it closed the connection".to_owned(),
        }
    )
}
