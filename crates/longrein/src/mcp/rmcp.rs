//! Servers built on the `rmcp` crate, mounted in-process.

use std::borrow::Cow;
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use longrein_protocol::{JsonObject, setters};
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ProtocolVersion, ServerJsonRpcMessage,
    ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext, ServiceRole};
use rmcp::{ErrorData, RoleServer, ServerHandler, Service, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tracing::{Instrument, Span};

use super::json_rpc::{INVALID_PARAMS, failure};
use super::{AnyMcpServer, InProcess, Kind, Link, Unasked};
use crate::opaque::Opaque;

/// Any `rmcp` server, run in this process with no pipe or socket.
#[derive(Debug, Clone)]
pub struct RmcpServer {
    serve: Opaque<dyn Fn(Channel) + Send + Sync>,
    timeout: Option<Duration>,
}

impl RmcpServer {
    /// Serves each session with a server that `new_server` makes.
    pub fn new<S: ServerHandler>(new_server: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let new_server = Arc::new(new_server);
        let serve = move |channel| {
            let new_server = Arc::clone(&new_server);
            tokio::spawn(async move {
                match InCallSpan(new_server()).serve(channel).await {
                    Ok(running) => _ = running.waiting().await,
                    Err(error) => tracing::error!(%error, "an rmcp server did not start"),
                }
            });
        };
        Self { serve: Opaque(Arc::new(serve)), timeout: None }
    }

    setters! {
        /// Cancels a call that takes longer than this.
        timeout(value Duration);
    }
}

impl From<RmcpServer> for AnyMcpServer {
    fn from(server: RmcpServer) -> Self {
        Self(Kind::InProcess(Arc::new(server)))
    }
}

impl InProcess for RmcpServer {
    fn link(self: Arc<Self>, unasked: Unasked) -> Box<dyn Link> {
        Box::new(RmcpLink { server: self, unasked: Arc::new(unasked), running: None })
    }

    fn timeout(&self) -> Option<Duration> {
        self.timeout
    }
}

/// Runs each tool in the span of its call. `rmcp` gives it a task of its own, which has none.
struct InCallSpan<S>(S);

impl<S: Service<RoleServer>> Service<RoleServer> for InCallSpan<S> {
    async fn handle_request(
        &self,
        request: ClientRequest,
        mut context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        let span = context.extensions.remove().unwrap_or_else(Span::none);
        self.0.handle_request(request, context).instrument(span).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.handle_notification(notification, context).await
    }

    fn get_info(&self) -> <RoleServer as ServiceRole>::Info {
        self.0.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.0.supported_protocol_versions()
    }
}

/// A message for the server, with where its response goes.
type Delivery = (ClientJsonRpcMessage, Option<(String, oneshot::Sender<Value>)>);

struct RmcpLink {
    server: Arc<RmcpServer>,
    unasked: Arc<Unasked>,
    running: Option<mpsc::UnboundedSender<Delivery>>,
}

impl Link for RmcpLink {
    fn handle(&mut self, message: JsonObject) -> BoxFuture<'static, Option<Value>> {
        // Each handshake, as after a reconnect, gets a server of its own.
        if message.get("method").is_some_and(|method| method == "initialize") {
            let (running, deliveries) = mpsc::unbounded_channel();
            (self.server.serve)(Channel {
                deliveries,
                awaited: HashMap::new(),
                unasked: Arc::clone(&self.unasked),
            });
            self.running = Some(running);
        }
        let id = message.get("id").filter(|_| message.contains_key("method")).cloned();
        let is_call = message.get("method").is_some_and(|method| method == "tools/call");
        let (respond, response) = oneshot::channel();
        if let (Some(running), Ok(mut message)) =
            (&self.running, serde_json::from_value::<ClientJsonRpcMessage>(message.into()))
        {
            if is_call {
                message.insert_extension(Span::current());
            }
            _ = running.send((message, id.as_ref().map(|id| (id.to_string(), respond))));
        }
        async move {
            let id = id?;
            Some(response.await.unwrap_or_else(|_| {
                failure(&id, INVALID_PARAMS, "the server did not take the request")
            }))
        }
        .boxed()
    }
}

/// The server's end of a link.
struct Channel {
    deliveries: mpsc::UnboundedReceiver<Delivery>,
    /// By JSON-RPC id.
    awaited: HashMap<String, oneshot::Sender<Value>>,
    unasked: Arc<Unasked>,
}

impl rmcp::transport::Transport<RoleServer> for Channel {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        match json!(message) {
            Value::Object(message) if message.contains_key("method") => (self.unasked)(message),
            response => {
                if let Some(respond) = self.awaited.remove(&response["id"].to_string()) {
                    _ = respond.send(response);
                }
            }
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let (message, awaited) = self.deliveries.recv().await?;
        // A request that was cancelled gets no response.
        self.awaited.retain(|_, respond| !respond.is_closed());
        self.awaited.extend(awaited);
        Some(message)
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        self.deliveries.close();
        Ok(())
    }
}
