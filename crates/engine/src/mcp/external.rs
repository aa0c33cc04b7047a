//! Servers outside the host, which rmcp's client talks to.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;
use longrein_protocol::{RemoteServer, StdioServer};
use reqwest::Url;
use rmcp::model::{
    ClientConfig, ClientResult, CustomResult, ErrorCode, ServerNotification, ServerRequest,
};
use rmcp::service::{
    NotificationContext, PeerRequestOptions, RequestContext, RequestHandle, RunningService,
};
use rmcp::transport::IntoTransport;
use rmcp::{ErrorData, RoleClient, Service, ServiceError};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::stdio::Exit;
use super::{Connection, Failure, Opened, elicitation, hello, http, stdio};
use crate::agent::Scope;

pub(super) async fn over_stdio(program: &StdioServer, main: &Scope, listener: Listener) -> Opened {
    let (pipes, exit) = stdio::spawn(program, main, listener.closed.clone())?;
    open(pipes, Peer::Program(exit), listener).await
}

pub(super) async fn over_http(remote: &RemoteServer, main: &Scope, listener: Listener) -> Opened {
    let url =
        Url::parse(&remote.url.0).map_err(|error| format!("its `url` is invalid: {error}"))?;
    open(http::transport(remote, &url, &main.session)?, Peer::Remote(url), listener).await
}

async fn open<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    peer: Peer,
    listener: Listener,
) -> Opened {
    let closed = listener.closed.child_token();
    let service = match rmcp::service::serve_client_with_ct(listener, transport, closed).await {
        Ok(service) => service,
        Err(error) if error.is_authorization_required() => return Err(Failure::NeedsAuth),
        Err(rmcp::service::ClientInitializeError::TransportError { error, .. }) => {
            return Err(peer.explain(&*error.error).await.into());
        }
        Err(error) => return Err(peer.explain(&error).await.into()),
    };
    let greeting = json!(service.peer_info());
    Ok((Arc::new(External { service, peer }), greeting))
}

/// What is at the far end.
enum Peer {
    Program(Exit),
    Remote(Url),
}

impl Peer {
    /// Puts a failure of the transport into words.
    async fn explain(&self, error: &(dyn std::error::Error + Send + Sync + 'static)) -> String {
        match self {
            Self::Program(exit) => exit.soon().await.unwrap_or_else(|| error.to_string()),
            Self::Remote(url) => http::explain(error, url),
        }
    }
}

struct External {
    service: RunningService<RoleClient, Listener>,
    peer: Peer,
}

impl External {
    async fn exchange(&self, request: rmcp::model::ClientRequest) -> Result<Value, ServiceError> {
        let options = PeerRequestOptions::no_options();
        let handle = self.service.send_cancellable_request(request, options).await?;
        let mut unanswered =
            Unanswered { handle: None, given_up: &self.service.service().given_up };
        let answer = (&mut unanswered.handle.insert(handle).rx).await;
        unanswered.handle = None;
        Ok(json!(answer.unwrap_or(Err(ServiceError::TransportClosed))?))
    }
}

impl Connection for External {
    fn request<'a>(
        &'a self,
        method: &'a str,
        params: Value,
    ) -> BoxFuture<'a, Result<Value, String>> {
        Box::pin(async move {
            let request = serde_json::from_value(json!({ "method": method, "params": params }));
            Err(match self.exchange(request.map_err(|error| error.to_string())?).await {
                Ok(result) => return Ok(result),
                Err(ServiceError::McpError(ErrorData { message, data, .. })) => match data {
                    Some(data) => format!("{message} {data}"),
                    None => message.into_owned(),
                },
                Err(error) if error.is_authorization_required() => Failure::NeedsAuth.to_string(),
                Err(ServiceError::TransportSend(error)) => self.peer.explain(&*error.error).await,
                Err(ServiceError::ResponseTooLarge { max_line_length }) => {
                    format!("the server's answer is over the limit of {max_line_length} bytes")
                }
                Err(error) => self.peer.explain(&error).await,
            })
        })
    }

    fn failure(&self) -> Option<String> {
        match &self.peer {
            Peer::Program(exit) => exit.now(),
            Peer::Remote(_) => {
                self.service.is_transport_closed().then(|| "the connection closed".to_owned())
            }
        }
    }
}

/// Tells the server when a request is given up.
struct Unanswered<'a> {
    handle: Option<RequestHandle<RoleClient>>,
    given_up: &'a Notify,
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            self.given_up.notify_waiters();
            runtime.spawn(handle.cancel(None));
        }
    }
}

/// Takes a server's requests and notifications.
pub(super) struct Listener {
    server: String,
    main: Weak<Scope>,
    tool_changes: Arc<AtomicU64>,
    /// A request to the server was given up, so the user is no longer asked on its behalf.
    given_up: Notify,
    closed: CancellationToken,
}

impl Listener {
    pub(super) fn new(
        server: &str,
        main: &Arc<Scope>,
        tool_changes: &Arc<AtomicU64>,
        closed: &CancellationToken,
    ) -> Self {
        Self {
            server: server.to_owned(),
            main: Arc::downgrade(main),
            tool_changes: Arc::clone(tool_changes),
            given_up: Notify::new(),
            closed: closed.clone(),
        }
    }
}

impl Service<RoleClient> for Listener {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let ended = || ErrorData::internal_error("The session has ended", None);
        let main = self.main.upgrade().ok_or_else(ended)?;
        let result = match request.method() {
            "ping" => json!({}),
            "roots/list" => {
                let directories = main.policy.working_directories().into_iter();
                let urls = directories.filter_map(|path| Url::from_file_path(path).ok());
                json!({ "roots": Vec::from_iter(urls.map(|url| json!({ "uri": url.as_str() }))) })
            }
            "elicitation/create" => {
                let params = json!(request)["params"].take();
                tokio::select! {
                    answer = elicitation::answer(&main, &self.server, &params) => answer?,
                    () = self.given_up.notified() => json!({ "action": "cancel" }),
                    () = context.ct.cancelled() => return Err(ended()),
                    () = self.closed.cancelled() => return Err(ended()),
                }
            }
            _ => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None)),
        };
        Ok(ClientResult::CustomResult(CustomResult::new(result)))
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        let notification = json!(notification);
        match (notification["method"].as_str(), self.main.upgrade()) {
            (Some("notifications/tools/list_changed"), _) => {
                self.tool_changes.fetch_add(1, Ordering::Relaxed);
            }
            (Some("notifications/elicitation/complete"), Some(main)) => {
                elicitation::report_complete(&main.session, &self.server, &notification["params"]);
            }
            // Its parameters can hold a tool's input or output.
            (method, _) => tracing::debug!(server = self.server, method, "from an MCP server"),
        }
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let capabilities = json!({ "roots": {}, "elicitation": { "form": {}, "url": {} } });
        serde_json::from_value(hello(capabilities)).unwrap_or_default()
    }
}
