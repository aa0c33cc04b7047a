//! Where the embedded engine treats external servers in its own way.

use longrein::protocol::{McpConnection, McpServer};
use longrein::{Engine, RemoteServer};
use longrein_testkit::pinned_cli;

use super::*;

async fn scene(replies: impl IntoIterator<Item = Reply>) -> Scene {
    ENGINE.set(Engine::Embedded);
    Scene::new(replies).await
}

#[tokio::test]
async fn the_older_transport_and_oauth_are_unsupported() {
    let scene = scene([]).await;
    let url = "http://127.0.0.1:1/mcp";
    let file = json!({ "mcpServers": { "kit": { "type": "http", "url": url, "oauth": {} } } });
    scene.write("servers.json", file.to_string()).unwrap();
    for options in [
        scene.options().mcp_server("kit", McpServer::Sse(RemoteServer::new(url))),
        scene.options().mcp_config_files(["servers.json"]),
    ] {
        let error = Client::connect(options).await.unwrap_err();
        assert!(matches!(error, Error::Unsupported { .. }), "{error}");
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_errors_hide_the_address() {
    let scene = scene([]).await;
    let http = HttpServer::start(&scene).await;
    let why = async |server: RemoteServer| {
        failure(&scene, scene.options().mcp_server("kit", server), "kit").await
    };
    assert_mentions(&why(http.at("/moved").header("x-word", "secret")).await, "307");
    assert_eq!(logged(&scene, "POST"), ["/moved"]);
    assert_mentions(&why(http.at("/locked")).await, "Authorization");
    assert_mentions(&why(http.at("/mcp").header("x-word", "a\r\nb: c")).await, "x-word");
    let reason = why(http.at("/reset?key=hunter2")).await;
    assert!(reason.contains(&http.origin) && !reason.contains("hunter2"), "{reason}");
}

#[tokio::test]
async fn requests_go_through_the_sessions_proxy() {
    let scene = scene([say("far")]).await;
    let proxy = HttpServer::start(&scene).await;
    let options = scene.options().env("HTTP_PROXY", &proxy.origin).env("NO_PROXY", "127.0.0.1");
    // The server takes the place of a proxy to itself, under another name.
    let url = proxy.origin.replace("127.0.0.1", "localhost") + "/mcp";
    let far = RemoteServer::new(&url).header("x-word", "relayed");
    assert_eq!(said(&scene, options.mcp_server("far", far)).await, ["relayed"]);
    assert_eq!(logged(&scene, "POST")[0], url);
}

#[tokio::test]
async fn each_tool_can_have_a_policy() {
    let scene = scene(["say", "pid", "env"].map(|tool| call("far", tool))).await;
    let http = HttpServer::start(&scene).await;
    let far = http.at("/mcp").header("x-word", "allowed").tools([
        ToolPolicy::new("say", ToolPermission::AlwaysAllow),
        ToolPolicy::new("pid", ToolPermission::AlwaysAsk),
        ToolPolicy::new("env", ToolPermission::AlwaysDeny),
    ]);
    let options = scene.options().allowed_tools(["mcp__far__pid", "mcp__far__env"]);
    let options = options.can_use_tool(async |request| Ok(request.deny("Asked")));
    let options = options.mcp_server("far", far);
    let on_cli = options.clone().engine(Engine::Cli).cli_path(pinned_cli().unwrap());
    assert!(matches!(Client::connect(on_cli).await, Err(Error::Unsupported { .. })));
    scene.finish(options).await;

    let results = scene.tool_results();
    assert_eq!([&*results[0].text, &*results[1].text], ["allowed", "Asked"]);
    assert!(results[2].is_error && !scene.last_request().tool_names().contains(&"mcp__far__env"));
}

#[tokio::test]
async fn names_that_the_api_would_refuse_are_made_to_fit() {
    let scene = scene([]).await;
    let long = "x".repeat(200);
    let names = ["a.b".to_owned(), "a_b".to_owned(), format!("{long}1"), format!("{long}2")];
    let server = stdio_server().env("MORE_TOOLS", json!(names).to_string());
    let options = scene.options().mcp_server("near", server);
    scene.finish(options.clone()).await;

    let request = scene.last_request();
    let offered = request.tool_names();
    let offered = &offered[offered.len() - names.len()..];
    assert!(offered[1] == "mcp__near__a_b" && offered.iter().all(|name| name.len() <= 128));
    scene.api.on("go", offered.iter().map(|name| Reply::tool(*name, json!({}))));
    assert_eq!(said(&scene, options).await, names);
}

#[tokio::test]
async fn a_crash_is_reported_with_the_end_of_standard_error() {
    let scene = scene([call("near", "crash")]).await;
    let options = scene.options().allowed_tools(["mcp__near"]).mcp_server("near", stdio_server());
    let client = Client::connect(options).await.unwrap();
    ask(&client, "go").await;

    let told = scene.tool_results().remove(0);
    assert!(told.is_error && told.text.contains("Last words") && told.text.len() < 4096);
    assert_eq!(client.mcp_server_status().await.unwrap()[0].status, McpConnection::Failed);
    client.reconnect_mcp_server("near").await.unwrap();
}

#[tokio::test]
async fn a_line_without_end_fails_its_server() {
    let scene = scene([]).await;
    let options = scene.options().mcp_server("kit", StdioServer::new("cat").args(["/dev/zero"]));
    assert_mentions(&failure(&scene, options, "kit").await, "a line of over 67108864 bytes");
}

#[tokio::test]
async fn servers_are_shut_down_in_the_protocols_order() {
    let scene = scene([say("near")]).await;
    let (options, _http) = near_and_far(&scene).await;
    let stubborn = stdio_server().args(["up"]).env("STUBBORN", "1");
    assert_eq!(said(&scene, options.mcp_server("near", stubborn)).await, ["up"]);

    let pid = logged(&scene, "started")[1].parse().unwrap();
    eventually("the program was killed", || !is_running(pid)).await;
    assert_eq!(logged(&scene, "ending"), ["input", "SIGTERM"]);
    eventually("the HTTP session was ended", || logged(&scene, "DELETE") == ["/mcp"]).await;
}
