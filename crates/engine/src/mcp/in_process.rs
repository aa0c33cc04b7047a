//! MCP servers that run in the host, and are reached through `mcp_message` requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::BoxFuture;
use longrein_protocol::{EngineRequest, McpMessage};
use serde_json::{Value, json};

use super::{Connection, Opened, hello};
use crate::host::Host;
use crate::wire::record;

pub(super) struct InProcess {
    name: String,
    host: Arc<Host>,
    requests: AtomicU64,
}

impl InProcess {
    pub(super) fn new(name: &str, host: &Arc<Host>) -> Self {
        Self { name: name.to_owned(), host: Arc::clone(host), requests: AtomicU64::new(0) }
    }

    pub(super) async fn open(self) -> Opened {
        let greeting = self.request("initialize", hello(json!({}))).await?;
        let ready = self.wrap(json!({ "method": "notifications/initialized" }));
        self.host.ask(ready).await.map_err(|error| error.to_string())?;
        Ok((Arc::new(self), greeting))
    }

    /// Answers a request that a server made of the engine. Only `ping` is known.
    pub(super) fn answer(&self, id: &Value, method: &str) {
        self.host.tell(self.wrap(match method {
            "ping" => json!({ "id": id, "result": {} }),
            _ => json!({ "id": id, "error": { "code": -32601, "message": "Method not found" } }),
        }));
    }

    fn wrap(&self, mut message: Value) -> EngineRequest {
        message["jsonrpc"] = "2.0".into();
        let message = message.as_object_mut().map(std::mem::take).unwrap_or_default();
        EngineRequest::McpMessage(record!(McpMessage { server_name: self.name.clone(), message }))
    }
}

impl Connection for InProcess {
    fn request<'a>(
        &'a self,
        method: &'a str,
        params: Value,
    ) -> BoxFuture<'a, Result<Value, String>> {
        Box::pin(async move {
            let id = self.requests.fetch_add(1, Ordering::Relaxed);
            let mut message = json!({ "id": id, "method": method });
            message["params"] = params;
            // The protocol forbids cancelling the handshake.
            let mut unanswered = Unanswered(Some((self, id)).filter(|_| method != "initialize"));
            let answer = self.host.ask(self.wrap(message)).await;
            unanswered.0 = None;
            let mut answer = answer.map_err(|error| error.to_string())?;
            if let Some(error) = answer.pointer("/mcp_response/error") {
                return Err(error["message"]
                    .as_str()
                    .map_or_else(|| error.to_string(), Into::into));
            }
            let result = answer.pointer_mut("/mcp_response/result").map(Value::take);
            result.ok_or_else(|| "the server's response has no result".to_owned())
        })
    }
}

/// Tells the server when a request is given up.
struct Unanswered<'a>(Option<(&'a InProcess, u64)>);

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if let Some((server, id)) = self.0 {
            let params = json!({ "requestId": id });
            let cancel = json!({ "method": "notifications/cancelled", "params": params });
            server.host.tell(server.wrap(cancel));
        }
    }
}
