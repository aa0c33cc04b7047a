//! A set of in-process tools, served over MCP.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use longrein_protocol::{JsonObject, setters};
use serde_json::{Value, json};

use super::json_rpc::{INVALID_PARAMS, METHOD_NOT_FOUND, failure, success};
use super::{AnyMcpServer, InProcess, Kind, Link, Tool, Unasked};

/// The versions of MCP that this server speaks, newest first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// Tools that run in this process. Any number of sessions can use one server at once.
///
/// ```
/// use longrein::{Options, ToolServer, tool};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Add {
///     a: i64,
///     b: i64,
/// }
///
/// let add = tool("add", "Add two numbers", async |Add { a, b }| Ok(a + b));
/// let options = Options::new()
///     .mcp_server("math", ToolServer::new([add]))
///     .allowed_tools(["mcp__math__add"]);
/// ```
#[derive(Debug, Clone)]
#[doc(alias = "create_sdk_mcp_server")]
pub struct ToolServer {
    tools: Vec<Tool>,
    version: String,
    instructions: Option<String>,
    always_load: bool,
    timeout: Option<Duration>,
}

impl ToolServer {
    /// A server with these tools.
    pub fn new(tools: impl IntoIterator<Item = Tool>) -> Self {
        let tools = tools.into_iter().collect();
        Self {
            tools,
            version: "1.0.0".to_owned(),
            instructions: None,
            always_load: false,
            timeout: None,
        }
    }

    setters! {
        /// Sets the version that the server reports.
        version(into String);
        /// Tells the model how to use the server as a whole.
        instructions(into String);
        /// Puts all its tools in the prompt from the start, instead of behind a search.
        always_load(value bool);
        /// Cancels a call that takes longer than this.
        timeout(value Duration);
    }

    async fn respond(&self, id: &Value, method: &str, mut params: Value) -> Value {
        match method {
            "initialize" => {
                let version =
                    VERSIONS.into_iter().find(|known| params["protocolVersion"] == *known);
                let mut result = json!({
                    "protocolVersion": version.unwrap_or(VERSIONS[0]),
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "longrein", "version": self.version },
                });
                if let Some(instructions) = &self.instructions {
                    result["instructions"] = json!(instructions);
                }
                success(id, result)
            }
            "ping" => success(id, json!({})),
            "tools/list" => {
                let tools: Value =
                    self.tools.iter().map(|tool| tool.definition(self.always_load)).collect();
                success(id, json!({ "tools": tools }))
            }
            "tools/call" => match self.tools.iter().find(|tool| params["name"] == tool.name()) {
                Some(tool) => {
                    let arguments =
                        params.get_mut("arguments").map_or_else(|| json!({}), Value::take);
                    success(id, tool.call(arguments).await.into_json())
                }
                None => failure(id, INVALID_PARAMS, "the server has no such tool"),
            },
            _ => failure(id, METHOD_NOT_FOUND, "the server has only tools"),
        }
    }
}

impl InProcess for ToolServer {
    fn link(self: Arc<Self>, _: Unasked) -> Box<dyn Link> {
        Box::new(self)
    }

    fn timeout(&self) -> Option<Duration> {
        self.timeout
    }

    fn fault(&self) -> Option<String> {
        self.tools.iter().enumerate().find_map(|(at, tool)| {
            let is_repeat = self.tools[..at].iter().any(|earlier| earlier.name() == tool.name());
            let fault = if is_repeat { Some("is there twice") } else { tool.fault() };
            fault.map(|fault| format!("its tool {:?} {fault}", tool.name()))
        })
    }
}

impl Link for Arc<ToolServer> {
    fn handle(&mut self, mut message: JsonObject) -> BoxFuture<'static, Option<Value>> {
        let server = Arc::clone(self);
        async move {
            let params = message.remove("params").unwrap_or_default();
            Some(server.respond(message.get("id")?, message.get("method")?.as_str()?, params).await)
        }
        .boxed()
    }
}

impl From<ToolServer> for AnyMcpServer {
    fn from(server: ToolServer) -> Self {
        Self(Kind::InProcess(Arc::new(server)))
    }
}
