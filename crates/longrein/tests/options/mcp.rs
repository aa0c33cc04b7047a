//! External MCP servers.

use std::time::Duration;

use longrein::protocol::{ToolPermission, ToolPolicy};
use longrein::{Approver, Client, Error, Options, PermissionMode, StdioServer};
use longrein_testkit::Reply;
use serde_json::json;

use crate::mcp_server::*;
use crate::support::*;
use crate::{assert_mentions, large_text};

#[cfg(feature = "embedded")]
mod embedded;

fn call(server: &str, tool: &str) -> Reply {
    Reply::tool(format!("mcp__{server}__{tool}"), json!({}))
}

fn say(server: &str) -> Reply {
    call(server, "say")
}

/// Options with the same server over stdio, as `near`, and over HTTP, as `far`.
async fn near_and_far(scene: &Scene) -> (Options, HttpServer) {
    let http = HttpServer::start(scene).await;
    let options = scene.options().allowed_tools(["mcp__near", "mcp__far"]);
    (options.mcp_server("near", stdio_server()).mcp_server("far", http.at("/mcp")), http)
}

/// Why the server `name` keeps a session from starting.
async fn failure(scene: &Scene, options: Options, server: &str) -> String {
    let error = soon(longrein::query("go", options)).await.map(drop).unwrap_err();
    assert!(scene.api.requests().is_empty());
    match error {
        Error::McpServer { name, reason, .. } if name == server => reason,
        error => panic!("{error:?}"),
    }
}

async fn said(scene: &Scene, options: Options) -> Vec<String> {
    scene.finish(options.allowed_tools(["mcp__near", "mcp__far"])).await;
    scene.tool_results().into_iter().map(|result| result.text).collect()
}

#[apply(on_both_engines)]
async fn servers_get_their_arguments_variables_and_headers() {
    let scene = Scene::new([say("near"), say("far")]).await;
    let near = stdio_server().args(["two "]).env("WORD", "words");
    let http = HttpServer::start(&scene).await;
    let far = http.at("/mcp").header("x-word", "remote");
    let options = scene.options().mcp_server("near", near);
    let options = options.mcp_server("far", far);

    assert_eq!(said(&scene, options).await, ["two words", "remote"]);
    let offered = scene.api.requests().remove(0);
    assert!(
        ["mcp__near__say", "mcp__far__say"].iter().all(|tool| offered.tool_names().contains(tool))
    );
}

#[apply(on_both_engines)]
async fn a_large_configuration_works() {
    let scene = Scene::new([say("near")]).await;
    let mut server = stdio_server().args(["large"]);
    for part in 0..10 {
        server = server.env(format!("PART_{part}"), &large_text()[..30_000]);
    }
    assert_eq!(said(&scene, scene.options().mcp_server("near", server)).await, ["large"]);
}

#[apply(on_both_engines)]
async fn a_file_adds_servers_and_strictness_leaves_out_the_users() {
    let scene = Scene::new([say("near")]).await;
    let server = json!(stdio_server().args(["filed"]));
    let file = json!({ "mcpServers": { "near": server } });
    scene.write("servers.json", format!("\u{FEFF}{file}\r\n")).unwrap();
    let users = json!({ "mcpServers": { "own": server } });
    scene.write(scene.config_dir().join(".claude.json"), users.to_string()).unwrap();

    for strict in [false, true] {
        let options = scene.options().mcp_config_files(["servers.json"]).strict_mcp_config(strict);
        let messages = scene.messages(options.allowed_tools(["mcp__near"])).await;
        assert_eq!(scene.tool_results()[0].text, "filed");
        assert_eq!(init(&messages).mcp_servers.iter().any(|server| server.name == "own"), !strict);
    }
}

#[apply(on_both_engines)]
async fn a_servers_tool_can_be_the_approver() {
    let scene = Scene::new([bash("touch asked")]).await;
    let answer = json!({ "behavior": "allow", "updatedInput": { "command": "touch approved" } });
    let server = stdio_server().args([answer.to_string()]);
    let options =
        scene.options().mcp_server("near", server).permission_mode(PermissionMode::Default);
    scene.finish(options.approver(Approver::McpTool("mcp__near__say".into()))).await;
    assert!(scene.path("approved").exists());
}

#[apply(on_both_engines)]
async fn a_missing_approver_fails_the_run_at_its_first_approval() {
    let scene = Scene::new([bash("touch asked")]).await;
    let options = scene.options().permission_mode(PermissionMode::Default);
    let options = options.approver(Approver::McpTool("mcp__gone__say".into()));
    let error = soon(longrein::query("go", options).await.unwrap().finish()).await.unwrap_err();
    assert_mentions(&error, "mcp__gone__say");
    assert!(!scene.path("asked").exists());
}

#[apply(on_both_engines)]
async fn the_first_turn_waits_for_a_slow_server() {
    let scene = Scene::new([say("near")]).await;
    let server = stdio_server().args(["late"]).env("DELAY_MS", "1500");
    assert_eq!(said(&scene, scene.options().mcp_server("near", server)).await, ["late"]);
}

#[apply(on_both_engines)]
async fn a_server_that_fails_is_named_before_the_model_is_asked() {
    let scene = Scene::new([]).await;
    let with = |server: StdioServer| scene.options().mcp_server("kit", server);
    failure(&scene, with(StdioServer::new("./gone")), "kit").await;
    let silent = with(StdioServer::new("sleep").args(["600"])).env("MCP_TIMEOUT", "300");
    failure(&scene, silent, "kit").await;
    let quitter = StdioServer::new("sh").args(["-c", "echo No licence >&2; exit 7"]);
    let reason = failure(&scene, with(quitter), "kit").await;
    assert!(on_cli() || reason.contains("No licence") && reason.contains('7'), "{reason}");

    let file = json!({ "mcpServers": { "filed": { "command": "./gone" } } });
    scene.write("servers.json", file.to_string()).unwrap();
    failure(&scene, scene.options().mcp_config_files(["servers.json"]), "filed").await;
}

#[apply(on_both_engines)]
async fn a_projects_servers_load_and_may_fail() {
    let scene = Scene::new([say("near")]).await;
    let near = stdio_server().args(["${GREETING}"]);
    let file = json!({ "mcpServers": { "near": near, "broken": { "command": "./gone" } } });
    scene.write(".mcp.json", file.to_string()).unwrap();
    let options = scene.options().setting_sources([longrein::SettingSource::Project]);
    assert_eq!(said(&scene, options.env("GREETING", "hello")).await, ["hello"]);
}

#[apply(on_both_engines)]
async fn settings_decide_which_servers_may_start() {
    let scene = Scene::new([]).await;
    for (list, name) in [("deniedMcpServers", "kit"), ("allowedMcpServers", "other")] {
        let options = scene.options().settings(json!({ list: [{ "serverName": name }] }));
        failure(&scene, options.mcp_server("kit", stdio_server()), "kit").await;
    }
    assert!(logged(&scene, "started").is_empty());
}

#[apply(on_both_engines)]
async fn instructions_errors_and_each_kind_of_content_reach_the_model() {
    let calls = ["near", "far"].map(|server| [call(server, "kinds"), call(server, "fail")]);
    let scene = Scene::new(calls.into_iter().flatten()).await;
    let (options, _http) = near_and_far(&scene).await;
    scene.finish(options).await;

    let results = scene.tool_results();
    assert_eq!(results.len(), 4);
    for pair in results.chunks(2) {
        for part in ["Plain", "image/svg+xml", "audio/wav", "Embedded", "notes://linked"] {
            assert_mentions(&pair[0].text, part);
        }
        assert!(pair[1].is_error && pair[1].text.contains("Out of ink"), "{pair:?}");
    }
    let request = scene.last_request().body().to_string();
    assert_eq!(request.matches(r#""media_type":"image/png""#).count(), 2);
    assert_mentions(&request, "Count in dozens.");
}

#[apply(on_both_engines)]
async fn a_schema_that_the_api_would_refuse_spoils_no_request() {
    let scene = Scene::new([say("near"), call("near", "brackets"), call("near", "dated")]).await;
    let schemas = json!({
        "brackets": { "type": "object", "properties": { "filter[id]": { "type": "string" } } },
        "dated": { "type": "object", "properties": { "n": { "exclusiveMinimum": true } } },
    });
    let server = stdio_server().args(["fine"]).env("SCHEMAS", schemas.to_string());
    let told = said(&scene, scene.options().mcp_server("near", server)).await;

    assert_eq!(told[0], "fine");
    let request = scene.last_request();
    for (name, told) in ["brackets", "dated"].into_iter().zip(&told[1..]) {
        let mut tools = request.body()["tools"].as_array().unwrap().iter();
        let tool = tools.find(|tool| tool["name"] == format!("mcp__near__{name}"));
        // Claude Code leaves such a tool out.
        assert_eq!((tool.is_none(), told != name), (on_cli(), on_cli()));
        if let Some(tool) = tool {
            assert_eq!(tool["input_schema"], json!({ "type": "object" }));
            assert_mentions(tool["description"].as_str().unwrap(), &schemas[name].to_string());
        }
    }
}

#[apply(on_both_engines)]
async fn a_ping_is_answered_and_an_expired_session_is_renewed() {
    let scene = Scene::new([call("near", "ping"), call("far", "expire"), call("far", "pid")]).await;
    let (options, _http) = near_and_far(&scene).await;
    let told = said(&scene, options).await;
    assert!(told[..2] == ["{}", "Expired"] && told[2].starts_with("pid"), "{told:?}");
}

#[tokio::test]
async fn policies_in_a_file_are_refused_since_claude_code_would_ignore_them() {
    let scene = Scene::new([]).await;
    let denied = json!([{ "name": "drop", "permission_policy": "always_deny" }]);
    let server = json!({ "type": "http", "url": scene.api.url(), "tools": denied });
    for file in ["servers.json", ".mcp.json", "box/.mcp.json"] {
        scene.write(file, json!({ "mcpServers": { "db": server } }).to_string()).unwrap();
    }
    let options = || scene.options().setting_sources([]);
    for (options, file) in [
        (options().mcp_config_files(["servers.json"]), "servers.json"),
        (options().setting_sources([longrein::SettingSource::Project]), ".mcp.json"),
        (options().plugins([longrein::Plugin::local("box")]), "box/.mcp.json"),
    ] {
        let error = crate::refusal(options).await;
        assert!(matches!(error, Error::Unsupported { .. }), "{error}");
        assert_mentions(&error, file);
    }
}

#[apply(on_both_engines)]
async fn a_server_that_is_added_later_keeps_its_policies() {
    let scene = Scene::new([say("far")]).await;
    let http = HttpServer::start(&scene).await;
    let denied = ToolPolicy::new("say", ToolPermission::AlwaysDeny);
    let far = http.at("/mcp").header("x-word", "ran").tools([denied]);
    let client = Client::connect(scene.options().allowed_tools(["mcp__far"])).await.unwrap();
    client.set_mcp_servers([("far".to_owned(), far.into())].into()).await.unwrap();
    ask(&client, "go").await;
    assert!(scene.tool_results()[0].is_error, "{:?}", scene.tool_results());
}

#[apply(on_both_engines)]
async fn a_tool_that_a_server_adds_can_be_called() {
    let scene = Scene::new([call("near", "grow"), call("far", "grow")]).await;
    let (options, _http) = near_and_far(&scene).await;
    let client = Client::connect(options).await.unwrap();
    ask(&client, "go").await;
    let has_grown = || {
        let offered = scene.last_request();
        ["mcp__near__grown", "mcp__far__grown"].iter().all(|t| offered.tool_names().contains(t))
    };
    while !has_grown() {
        assert!(scene.api.requests().len() < 100, "the list never changed");
        ask(&client, "And now?").await;
    }
    scene.api.on("use them", [call("near", "grown"), call("far", "grown")]);
    ask(&client, "use them").await;
    assert!(scene.tool_results()[2..].iter().all(|result| result.text == "New"));
}

#[apply(on_both_engines)]
async fn an_interrupt_cancels_the_call_on_the_server() {
    for server in ["near", "far"] {
        let scene = Scene::new([call(server, "hang")]).await;
        let (options, _http) = near_and_far(&scene).await;
        let client = Client::connect(options).await.unwrap();
        let _turn = client.send("go").await.unwrap();
        eventually("the call began", || !logged(&scene, "hanging").is_empty()).await;
        client.interrupt().await.unwrap();
        eventually("it was cancelled", || !logged(&scene, "cancelled").is_empty()).await;
    }
}

#[apply(on_both_engines)]
async fn a_call_times_out_and_the_server_stays_usable() {
    let scene = Scene::new([call("near", "hang"), say("near")]).await;
    let server = stdio_server().args(["alive"]).timeout(Duration::from_secs(2));
    let told = said(&scene, scene.options().mcp_server("near", server)).await;
    assert_mentions(&told[0], "timed out");
    assert_eq!(told[1], "alive");
    let pid = logged(&scene, "started")[0].parse().unwrap();
    eventually("the server ended with its session", || !is_running(pid)).await;
}

#[apply(on_both_engines)]
async fn the_model_lists_and_reads_resources() {
    let read =
        |server, uri| Reply::tool("ReadMcpResourceTool", json!({ "server": server, "uri": uri }));
    let list = Reply::tool("ListMcpResourcesTool", json!({ "server": "far" }));
    let calls = [list, read("far", "notes://a"), read("near", "notes://bytes"), read("nil", "a:b")];
    let scene = Scene::new(calls).await;
    let (options, _http) = near_and_far(&scene).await;
    scene.finish(options).await;

    let results = scene.tool_results();
    let json = |at: usize| {
        let mut values = serde_json::Deserializer::from_str(&results[at].text).into_iter();
        values.next().unwrap().unwrap()
    };
    let [listed, text, bytes]: [serde_json::Value; 3] = [0, 1, 2].map(json);
    assert_eq!(
        listed[2],
        json!({ "uri": "notes://bytes", "name": "notes://bytes", "server": "far" })
    );
    assert_eq!(text["contents"][0]["text"], "<p>Hi");
    assert_eq!(
        std::fs::read(bytes["contents"][0]["blobSavedTo"].as_str().unwrap()).unwrap(),
        [0, 1]
    );
    assert!(results[3].is_error);
}

#[apply(on_both_engines)]
async fn a_server_does_not_get_the_models_credentials() {
    let scene = Scene::new(["near", "added", "own"].map(|server| call(server, "env"))).await;
    let options = scene.options().env("SHARED", "by the session");
    let options = options.allowed_tools(["mcp__near", "mcp__added", "mcp__own"]);
    let client = Client::connect(options.mcp_server("near", stdio_server())).await.unwrap();
    let own = stdio_server().env("ANTHROPIC_API_KEY", "a key of its own");
    let all = [("near", stdio_server()), ("added", stdio_server().args(["2"])), ("own", own)];
    let all = all.map(|(name, server)| (name.to_owned(), server.into()));
    client.set_mcp_servers(all.into()).await.unwrap();
    ask(&client, "go").await;

    let printed = scene.tool_results();
    for printed in &printed {
        assert_mentions(&printed.text, "by the session");
        assert!(!printed.text.contains(longrein_testkit::Sealed::API_KEY));
    }
    assert_mentions(&printed[2].text, "a key of its own");
}

#[apply(on_both_engines)]
async fn a_plugin_brings_its_servers() {
    let scene = Scene::new([say("plugin_box_kit")]).await;
    let file = json!({ "mcpServers": { "kit": stdio_server().args(["boxed"]) } });
    scene.write("box/.claude-plugin/plugin.json", r#"{ "name": "box" }"#).unwrap();
    scene.write("box/.mcp.json", file.to_string()).unwrap();
    let options = scene.options().plugins([longrein::Plugin::local(scene.path("box"))]);
    assert_eq!(said(&scene, options.allowed_tools(["mcp__plugin_box_kit"])).await, ["boxed"]);
}

#[apply(on_both_engines)]
async fn a_spare_is_claimed_with_its_server() {
    let scene = Scene::new([say("near")]).await;
    let options = scene.options().mcp_server("near", stdio_server().args(["warm"]));
    let spare = longrein::prewarm(options.allowed_tools(["mcp__near"])).await.unwrap();
    let warm = soon(spare.claim(longrein::Claim::new(scene.cwd()))).await.unwrap();
    soon(warm.query("go").finish()).await.unwrap();
    assert_eq!(scene.tool_results()[0].text, "warm");
}
