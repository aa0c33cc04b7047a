//! In-process tools.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use futures_util::future::join_all;
use longrein::{
    CallContext, Client, Error, Options, Outcome, Tool, ToolInput, ToolResult, ToolServer, tool,
};
use longrein_testkit::{Reply, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Barrier;

use crate::common::*;
use crate::support::*;

#[derive(Deserialize, JsonSchema)]
struct Add {
    /// The first term.
    a: i64,
    b: i64,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// The tool `add`, and the context of each of its calls.
pub(crate) fn counting_tool() -> (Tool, Log<CallContext>) {
    let calls = Log::new();
    let log = calls.clone();
    let add = tool("add", "Add two numbers", async move |Add { a, b }| {
        log.push(CallContext::current());
        Ok(a + b)
    });
    (add, calls)
}

fn serving(scene: &Scene, server: ToolServer) -> Options {
    scene.options().mcp_server("host", server).allowed_tools(["mcp__host"])
}

fn call(name: &str, input: Value) -> Reply {
    Reply::tool(format!("mcp__host__{name}"), input)
}

/// The schema that the model was given for a tool. The real API reads it as draft 2020-12.
pub(crate) fn offered_schema(request: &Request, name: &str) -> Value {
    let tools = request.body()["tools"].as_array().unwrap();
    let schema = &tools.iter().find(|tool| tool["name"] == name).unwrap()["input_schema"];
    jsonschema::draft202012::meta::validate(schema).unwrap();
    schema.clone()
}

#[apply(on_both_engines)]
async fn a_tool_is_offered_approved_and_called() {
    let scene = Scene::new([call("add", json!({ "a": 2, "b": 3 }))]).await;
    let (add, calls) = counting_tool();
    let server =
        ToolServer::new([add]).always_load(true).instructions("Use it for sums").version("2.0");
    let options = scene.options().mcp_server("host", server).can_use_tool(async |request| {
        assert!(matches!(request.input(), ToolInput::Mcp(call) if call.tool == "add"));
        assert_eq!(request.mcp_server.as_ref().unwrap().source, "sdk");
        Ok(request.allow())
    });
    assert_eq!(scene.finish(options).await.text(), "done: 5");

    let request = scene.last_request();
    assert_eq!(
        offered_schema(&request, "mcp__host__add")["properties"]["a"]["description"],
        "The first term."
    );
    assert!(request.body().to_string().contains("Use it for sums"));
    assert_eq!(
        first(&calls).await.tool_use_id.unwrap().as_str(),
        scene.tool_results()[0].tool_use_id
    );
}

#[apply(on_both_engines)]
async fn arguments_are_checked_against_either_kind_of_schema() {
    #[derive(Deserialize, JsonSchema)]
    struct Pair {
        pair: (String, u8),
    }
    let scene = Scene::new([
        call("pair", json!({ "pair": [1, "x"] })),
        call("pair", json!({ "pair": ["x", 2] })),
        call("age", json!({ "years": -1 })),
        call("age", json!({ "years": 7 })),
    ])
    .await;
    let schema = json!({ "type": "object", "properties": { "years": { "minimum": 0 } } });
    let tools = [
        tool("pair", "Repeat", async |Pair { pair }| Ok(pair.0.repeat(pair.1.into()))),
        Tool::with_schema("age", "Echo", schema, async |arguments: Value| Ok(arguments)),
    ];
    scene.finish(serving(&scene, ToolServer::new(tools).always_load(true))).await;

    let told = scene.tool_results();
    assert!(told[0].is_error && told[0].text.contains("/pair/0"));
    assert!(told[2].is_error && told[2].text.contains("/years"));
    assert_eq!([&told[1].text, &told[3].text], ["xx", r#"{"years":7}"#]);
    offered_schema(&scene.last_request(), "mcp__host__pair");
}

#[apply(on_both_engines)]
async fn each_kind_of_result_reaches_the_model() {
    let png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    let results = [
        ToolResult::text("A dot:")
            .and(ToolResult::image("image/png", BASE64_STANDARD.decode(png).unwrap())),
        ToolResult::resource("notes://1", "text/plain", "Buy milk"),
        ToolResult::resource_link("notes://2", "Second note"),
        ToolResult::binary_resource("notes://3", "application/pdf", b"%PDF"),
        ToolResult::structured(json!({ "degrees": 21 })).unwrap(),
        ToolResult::error("No such city"),
    ];
    let scene = Scene::new((0..8).map(|a| call("pick", json!({ "a": a, "b": 0 })))).await;
    let results = Arc::new(results);
    let pick = tool("pick", "Pick a result", async move |Add { a, .. }| {
        assert_ne!(a, 7, "a deliberate panic");
        Ok(results.get(a as usize).ok_or("Out of range")?.clone())
    });
    scene.finish(serving(&scene, ToolServer::new([pick]))).await;

    let told = scene.tool_results();
    let expected = [
        "A dot:",
        "Buy milk",
        "notes://2",
        "notes://3",
        r#""degrees":21"#,
        "No such city",
        "Out of range",
        "unexpectedly",
    ];
    for (at, text) in expected.into_iter().enumerate() {
        assert!(told[at].text.contains(text) && told[at].is_error == (at >= 5), "{:?}", told[at]);
    }
    assert!(
        scene.last_request().mentions("image/png") && !scene.last_request().mentions("deliberate")
    );
}

#[apply(on_both_engines)]
async fn a_large_result_stays_whole_only_when_the_tool_says_so() {
    let scene = Scene::new([call("kept", json!({})), call("filed", json!({}))]).await;
    let large = |name| tool(name, "Say much", async |Nothing {}| Ok("word ".repeat(30_000)));
    let tools = [large("kept").max_result_size_chars(200_000), large("filed")];
    scene.finish(serving(&scene, ToolServer::new(tools))).await;

    let told = scene.tool_results();
    assert!(told[0].text.len() > 149_000 && told[1].text.len() < 50_000);
}

#[tokio::test]
async fn hints_reach_the_engine() {
    let scene = Scene::new([Reply::tool("ToolSearch", json!({ "query": "arithmetic" }))]).await;
    let add = counting_tool()
        .0
        .read_only(true)
        .destructive(true)
        .open_world(true)
        .search_hint("arithmetic");
    let now = tool("now", "Tell the time", async |Nothing {}| Ok("noon")).always_load(true);
    let options = serving(&scene, ToolServer::new([add, now])).env("ENABLE_TOOL_SEARCH", "true");
    let client = Client::connect(options).await.unwrap();
    ask(&client, "go").await;

    let requests = scene.api.requests();
    let offered = requests[0].tool_names();
    assert!(offered.contains(&"mcp__host__now") && !offered.contains(&"mcp__host__add"));
    assert!(requests[1].tool_names().contains(&"mcp__host__add"));
    let status = json!(client.mcp_server_status().await.unwrap());
    let hints = &status[0]["tools"][0]["annotations"];
    assert!(
        ["readOnly", "destructive", "openWorld"].iter().all(|hint| hints[hint] == true),
        "{status}"
    );
}

#[apply(on_both_engines)]
async fn one_server_runs_the_calls_of_several_sessions_at_once() {
    let scene = Scene::new([]).await;
    let all_running = Arc::new(Barrier::new(6));
    let add = tool("add", "Add two numbers", async move |Add { a, b }| {
        all_running.wait().await;
        Ok(a + b)
    });
    let options = serving(&scene, ToolServer::new([add.read_only(true)]));
    let sessions = [10, 20, 30].map(async |a| {
        let add = |b| call("add", json!({ "a": a, "b": b }));
        scene.api.on(format!("Add to {a}"), [add(1).and(add(2))]);
        let run = longrein::query(format!("Add to {a}"), options.clone()).await.unwrap();
        let sum = run.finish().await.unwrap().text().to_owned();
        assert!([1, 2].iter().any(|b| sum == format!("done: {}", a + b)), "{sum}");
    });
    soon(join_all(sessions)).await;
}

/// A server whose tool `wait` never ends, and the context of each call.
fn waiting_server() -> (ToolServer, Log<CallContext>) {
    let calls = Log::new();
    let log = calls.clone();
    let wait = tool("wait", "Wait", async move |Nothing {}| {
        log.push(CallContext::current());
        Ok(std::future::pending::<String>().await)
    });
    (ToolServer::new([wait]), calls)
}

#[apply(on_both_engines)]
async fn an_interrupt_cancels_a_call() {
    let scene = Scene::new([call("wait", json!({}))]).await;
    let (server, calls) = waiting_server();
    let client = Client::connect(serving(&scene, server)).await.unwrap();
    let turn = client.send("go").await.unwrap();
    let running = first(&calls).await;
    client.interrupt().await.unwrap();

    soon(running.cancellation.cancelled()).await;
    assert!(matches!(soon(turn.outcome()).await, Ok(Outcome::Interrupted(_))));
}

#[apply(on_both_engines)]
async fn a_timeout_cancels_a_call() {
    let scene = Scene::new([call("wait", json!({}))]).await;
    let (server, calls) = waiting_server();
    let client =
        Client::connect(serving(&scene, server.timeout(Duration::from_secs(1)))).await.unwrap();
    ask(&client, "go").await;

    assert!(scene.tool_results()[0].is_error);
    soon(first(&calls).await.cancellation.cancelled()).await;
}

#[apply(on_both_engines)]
async fn a_server_that_cannot_work_is_refused() {
    let scene = Scene::new([]).await;
    let with = |name, schema| Tool::with_schema(name, "", schema, async |_: Value| Ok(()));
    let object = || json!({ "type": "object" });
    for (tools, fault) in [
        (vec![with("a", object()), with("a", object())], "twice"),
        (vec![with("a b", object())], "named"),
        (vec![tool("a", "", async |text: String| Ok(text))], "object"),
        (vec![with("a", json!({ "type": "object", "oneOf": [{}] }))], "object"),
        (vec![with("a", json!({ "type": "object", "required": 1 }))], "not valid"),
    ] {
        let error = refusal(serving(&scene, ToolServer::new(tools))).await;
        assert!(matches!(&error, Error::Invalid(why) if why.contains(fault)), "{error}");
    }
}

#[tokio::test]
async fn tools_and_skills_that_the_engine_lacks_are_logged() {
    let log = &*ERRORS;
    let scene = Scene::new([]).await;
    scene.write(".claude/skills/baking/SKILL.md", "---\ndescription: Bakes\n---\nBake.").unwrap();
    let options = scene.options().tools(["Agent", "Skill", "Raed"]).skills(["baking", "bkaing"]);
    scene.finish(options).await;

    let lines: Vec<_> = log.all().into_iter().filter(|line| line.contains("not list")).collect();
    let is_logged = |name| lines.iter().any(|line| line.contains(name));
    assert_eq!(["Raed", "bkaing", "Agent", "baking"].map(is_logged), [true, true, false, false]);
}

#[apply(on_both_engines)]
async fn in_plan_mode_a_rule_allows_only_what_is_marked_read_only() {
    let scene = Scene::new(["look", "change"].map(|name| call(name, json!({})))).await;
    let named = |name| tool(name, "Does it", async |Nothing {}| Ok("Done"));
    let options =
        serving(&scene, ToolServer::new([named("look").read_only(true), named("change")]))
            .permission_mode(longrein::PermissionMode::Plan)
            .settings(json!({ "useAutoModeDuringPlan": false }))
            .can_use_tool(async |request| Ok(request.deny("Not yet")));
    scene.finish(options).await;

    let texts: Vec<_> = scene.tool_results().into_iter().map(|result| result.text).collect();
    assert_eq!(texts, ["Done", "Not yet"]);
}
