//! Servers built on `rmcp`.

use futures_util::future::join;
use longrein::{Client, Options, RmcpServer};
use longrein_testkit::Reply;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde_json::json;

use crate::common::*;
use crate::support::*;

#[derive(Clone)]
struct Desk(Log<&'static str>);

#[tool_router]
impl Desk {
    #[tool(description = "Greets")]
    async fn greet(&self, context: RequestContext<RoleServer>) -> String {
        // A request of the server's own goes to the engine, and its response comes back.
        let ping = serde_json::from_value(json!({ "method": "ping" })).unwrap();
        context.peer.send_request(ping).await.unwrap();
        "Hello".to_owned()
    }

    #[tool(description = "Waits")]
    async fn wait(&self, context: RequestContext<RoleServer>) {
        self.0.push("waiting");
        context.ct.cancelled().await;
        self.0.push("cancelled");
    }
}

#[tool_handler]
impl ServerHandler for Desk {}

fn with_desk(scene: &Scene, log: Log<&'static str>) -> Options {
    let server = RmcpServer::new(move || Desk(log.clone()));
    scene.options().mcp_server("desk", server).allowed_tools(["mcp__desk"])
}

#[apply(on_both_engines)]
async fn one_server_serves_two_sessions() {
    let scene = Scene::new([Reply::tool("mcp__desk__greet", json!({}))]).await;
    let options = with_desk(&scene, Log::new());
    let (one, two) = join(scene.finish(options.clone()), scene.finish(options)).await;
    assert_eq!([one.text(), two.text()], ["done: Hello"; 2]);
}

#[apply(on_both_engines)]
async fn an_interrupt_cancels_a_call() {
    let scene = Scene::new([Reply::tool("mcp__desk__wait", json!({}))]).await;
    let log = Log::new();
    let client = Client::connect(with_desk(&scene, log.clone())).await.unwrap();
    let _turn = client.send("go").await.unwrap();
    first(&log).await;
    client.interrupt().await.unwrap();
    eventually("the call was cancelled", || log.all() == ["waiting", "cancelled"]).await;
}
