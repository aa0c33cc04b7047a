//! The `tracing` spans of runs, turns, model calls and tool calls.

mod recorder;

use std::mem::discriminant;
use std::time::Duration;

use longrein::hook::{PostToolUse, PreToolUse, Stop};
use longrein::protocol::JsonObject;
use longrein::{Client, Decision, Matcher, Message, ToolServer, query, resume, startup, tool};
use longrein_testkit::{Fault, Reply, Sealed};
use recorder::{Heard, Recorder};
use serde_json::{Value, json};
use tracing::{Instrument, info_span};

use crate::subagents::delegate;
use crate::support::*;

/// An event that shows in the outline, under the span that it happened in.
macro_rules! mark {
    ($name:literal) => {
        tracing::info!(name: $name, "")
    };
}

fn tokens(span: &Heard) -> Value {
    ["input_tokens", "cache_read.input_tokens", "cache_write.input_tokens", "output_tokens"]
        .map(|name| span[&format!("gen_ai.usage.{name}")].clone())
        .into()
}

#[apply(on_both_engines)]
async fn a_run_has_its_calls_callbacks_and_cost_and_none_of_their_text() {
    let (recorder, _guard) = Recorder::start();
    let call =
        Reply::thinking("PRIVATE").and(Reply::tool("mcp__own__say", json!({ "a": "PRIVATE" })));
    let scene = Scene::new([
        call.usage(10, 7).cached(200, 3000),
        Reply::tool("Read", json!({ "file_path": "PRIVATE" })).usage(20, 8),
        Reply::text("PRIVATE").usage(30, 9),
    ])
    .await;
    let say = tool("say", "PRIVATE", async |_: JsonObject| {
        mark!("tool");
        Ok("PRIVATE")
    });
    let options = scene
        .options()
        .system_prompt("PRIVATE")
        .mcp_server("own", ToolServer::new([say]).always_load(true))
        .can_use_tool(async |request| {
            mark!("approval");
            Ok(request.allow())
        })
        .hook(Matcher::any(), async |event: PostToolUse| {
            mark!("hook");
            Ok(event.proceed())
        })
        .hook(Matcher::any(), async |event: Stop| {
            mark!("stop");
            Ok(event.proceed())
        });
    let run = query("PRIVATE", options).instrument(info_span!("caller")).await.unwrap();
    let done = soon(run.finish()).await.unwrap();

    let run = recorder.named("invoke_workflow").remove(0);
    assert_eq!(run["longrein.outcome"], "completed", "it ends before `finish` returns");
    let expected = "
caller
  invoke_workflow completed
    invoke_agent completed
      chat completed
      execute_tool mcp__own__say completed
        approval
        tool
        hook
      chat completed
      execute_tool Read failed tool_error
      chat completed
      stop
";
    assert_eq!(recorder.outline().await, expected);

    let calls = recorder.named("chat");
    let counts: Value = calls.iter().map(tokens).collect();
    assert_eq!(counts, json!([[3210, 200, 3000, 7], [20, 0, 0, 8], [30, 0, 0, 9]]));
    let model = scene.last_request().model().to_owned();
    assert_eq!(calls[0]["otel.name"], format!("chat {model}"));
    assert_eq!(calls[0]["gen_ai.response.model"], model);
    assert_eq!(calls[2]["gen_ai.response.finish_reasons"], r#"["end_turn"]"#);
    assert!(calls[0]["gen_ai.response.time_to_first_chunk"].is_f64());
    assert_eq!(recorder.named("execute_tool")[1]["otel.status_code"], "error");
    for whole in [run, recorder.named("invoke_agent").remove(0)] {
        assert_eq!(tokens(&whole), json!([3260, 200, 3000, 24]));
        assert_eq!(whole["longrein.cost_usd"], done.turn_cost_usd());
        assert_eq!(whole["gen_ai.conversation.id"], done.session_id.as_str());
    }
    let heard = format!("{:?}", recorder.all());
    assert!(!heard.contains("PRIVATE") && !heard.contains(Sealed::API_KEY), "{heard}");
}

#[apply(on_both_engines)]
async fn a_subscriber_changes_no_message() {
    let scene = Scene::new([Reply::thinking("Hm").and(bash("true")), Reply::text("Done")]).await;
    let kinds = async || {
        let messages = scene.messages(scene.options().allowed_tools(["Bash"])).await;
        Vec::from_iter(messages.iter().map(discriminant))
    };
    let unobserved = kinds().await;
    let (_recorder, _guard) = Recorder::start();
    assert_eq!(kinds().await, unobserved);

    let streamed = scene.messages(scene.options().include_partial_messages(true)).await;
    assert_eq!(String::from_iter(streamed.iter().filter_map(Message::text_delta)), "Done");
}

#[apply(on_both_engines)]
async fn a_subagent_nests_under_its_call() {
    for in_background in [false, true] {
        let (recorder, _guard) = Recorder::start();
        let scene = Scene::new([delegate("general-purpose", "[errand]", in_background)]).await;
        // In the background, it outlasts the first turn.
        scene.api.on("[errand]", [bash("true").and(bash("true")).usage(55, 5), Reply::text("Ok")]);
        let (first_turn, is_over) = tokio::sync::watch::channel(!in_background);
        let gate = async move |event: PreToolUse| {
            is_over.clone().wait_for(|is_over| *is_over).await?;
            mark!("hook");
            Ok(event.allow())
        };
        let mut run = query("go", scene.options().hook(Matcher::tool("Bash"), gate)).await.unwrap();
        while let Some(message) = soon(run.next()).await {
            if let Message::Result(_) = message.unwrap() {
                first_turn.send_replace(true);
            }
        }

        let expected = "
invoke_workflow completed
  invoke_agent completed
    chat completed
    execute_tool Agent completed
      invoke_agent general-purpose completed
        chat completed
        execute_tool Bash completed
          hook
        execute_tool Bash completed
          hook
        chat completed
    chat completed
";
        let about_it =
            if in_background { "  invoke_agent completed\n    chat completed\n" } else { "" };
        assert_eq!(recorder.outline().await, format!("{expected}{about_it}"));
        assert!(recorder.named("chat").iter().any(|call| tokens(call) == json!([55, 0, 0, null])));
        let input = &recorder.named("invoke_workflow")[0]["gen_ai.usage.input_tokens"];
        assert_eq!(*input, 55 + 100 * (scene.api.requests().len() - 1));
    }
}

#[apply(on_both_engines)]
async fn each_turn_of_a_conversation_is_under_its_sender() {
    let (recorder, _guard) = Recorder::start();
    let scene = Scene::new([Reply::text("Never").fail_first(1, Fault::Stall)]).await;
    scene.api.on("[again]", [Reply::text("Hello").fail_first(1, Fault::Cut)]);
    scene.api.on("[fail]", [Reply::error(400)]);
    let warm = startup(scene.options()).instrument(info_span!("start")).await.unwrap();
    let client: Client = warm.into_client();
    let _stalled = client.send("go").instrument(info_span!("first")).await.unwrap();
    let second = client.send("[again]").instrument(info_span!("second")).await.unwrap();
    scene.api.wait_for_requests(1).await;
    client.interrupt().await.unwrap();
    soon(second.finish()).await.unwrap();
    soon(client.send("[fail]").await.unwrap().finish()).await.unwrap_err();

    let expected = "
start
first
  invoke_agent interrupted
    chat interrupted
second
  invoke_agent completed
    chat completed
invoke_agent failed 400
  chat failed 400
";
    assert_eq!(recorder.outline().await, expected);
}

#[apply(on_both_engines)]
async fn a_deferred_call_has_a_span_in_each_run() {
    let (recorder, _guard) = Recorder::start();
    let scene = Scene::new([bash("true"), Reply::text("Done")]).await;
    let options = scene.options().hook(Matcher::any(), async |event: PreToolUse| Ok(event.defer()));
    let outcome = soon(query("go", options).await.unwrap().outcome()).await.unwrap();
    let pending = outcome.pending_call().unwrap().clone();
    let run = resume(pending, Decision::allow(), scene.options()).await.unwrap();
    soon(run.finish()).await.unwrap();

    let expected = "
invoke_workflow deferred
  invoke_agent deferred
    chat completed
    execute_tool Bash deferred
invoke_workflow completed
  invoke_agent completed
    execute_tool Bash completed
    chat completed
";
    assert_eq!(recorder.outline().await, expected);
}

#[apply(on_both_engines)]
async fn dropping_a_run_closes_every_span() {
    let (recorder, _guard) = Recorder::start();
    let scene = Scene::new([delegate("general-purpose", "[errand]", false)]).await;
    scene.api.on("[errand]", [Reply::text("Never").fail_first(1, Fault::Stall)]);
    let run = startup(scene.options()).await.unwrap().query("go");
    eventually("the subagent began", || recorder.named("chat").len() == 2).await;
    scene.api.wait_for_requests(2).await;
    drop(run);

    let outline = recorder.outline().await;
    assert!(outline.starts_with("\ninvoke_workflow interrupted\n  invoke_agent interrupted\n"));
    assert!(outline.contains("general-purpose interrupted\n        chat interrupted"), "{outline}");
}

#[apply(on_both_engines)]
async fn limits_and_the_hosts_errors_are_errors() {
    let (recorder, _guard) = Recorder::start();
    let scene = Scene::new([bash("true")]).await;
    scene.api.on("[stall]", [Reply::text("Never").fail_first(1, Fault::Stall)]);
    query("go", scene.options().cwd("missing")).await.unwrap_err();
    let limited = scene.options().allowed_tools(["Bash"]).max_turns(1);
    let hurried = scene.options().turn_timeout(Duration::from_millis(50));
    for (prompt, options) in [(" ", scene.options()), ("go", limited), ("[stall]", hurried)] {
        soon(query(prompt, options).await.unwrap().finish()).await.unwrap_err();
    }

    let outline = recorder.outline().await;
    let ends: Vec<_> = outline.lines().filter(|line| line.contains("invoke")).collect();
    let expected = [
        "invoke_workflow failed invalid",
        "invoke_workflow failed invalid",
        "invoke_workflow limit_reached max_turns",
        "  invoke_agent limit_reached max_turns",
        "invoke_workflow failed timeout",
        "  invoke_agent failed timeout",
    ];
    assert_eq!(ends, expected);
}

#[tokio::test]
async fn a_dead_engine_fails_what_was_open() {
    let (recorder, _guard) = Recorder::start();
    let scene = Scene::new([Reply::text("Never").fail_first(1, Fault::Stall)]).await;
    let cli = scene.script("noted", r#"echo $$ >pid; exec "$CLI" "$@""#);
    let run = query("go", scene.options().cli_path(cli)).await.unwrap();
    eventually("the request began", || !recorder.named("chat").is_empty()).await;
    let pid = scene.read("pid").unwrap().trim().parse().unwrap();
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), nix::sys::signal::SIGKILL).unwrap();
    soon(run.finish()).await.unwrap_err();

    let expected = "
invoke_workflow failed connection
  invoke_agent failed connection
    chat failed connection
";
    assert_eq!(recorder.outline().await, expected);
}

#[cfg(feature = "rmcp")]
#[apply(on_both_engines)]
async fn an_rmcp_tool_runs_in_the_span_of_its_call() {
    struct Desk;

    #[rmcp::tool_router]
    impl Desk {
        #[rmcp::tool(description = "Greets")]
        async fn greet(&self) {
            mark!("tool");
        }
    }

    #[rmcp::tool_handler]
    impl rmcp::ServerHandler for Desk {}

    let (recorder, _guard) = Recorder::start();
    let scene = Scene::new([Reply::tool("mcp__desk__greet", json!({}))]).await;
    let options = scene.options().mcp_server("desk", longrein::RmcpServer::new(|| Desk));
    scene.finish(options.allowed_tools(["mcp__desk"])).await;

    let outline = recorder.outline().await;
    assert!(
        outline.contains("    execute_tool mcp__desk__greet completed\n      tool\n"),
        "{outline}"
    );
}
