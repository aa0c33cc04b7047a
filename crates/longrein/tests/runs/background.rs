//! Work that outlives its prompt's result.

use std::time::Duration;

use longrein::hook::PostToolUse;
use longrein::protocol::OriginKind;
use longrein::{
    BackgroundWork, Client, Error, Matcher, Message, Options, Outcome, Tool, ToolServer, Wait,
    query,
};
use longrein_testkit::Reply;
use serde_json::json;

use crate::support::*;

const UNTIL_RELEASED: &str = "until [ -e release ]; do sleep 0.05; done";

pub(crate) fn in_background(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command, "run_in_background": true }))
}

pub(crate) fn subagent(prompt: &str) -> Reply {
    Reply::tool(
        "Agent",
        json!({ "description": "Help", "prompt": prompt, "run_in_background": true }),
    )
}

/// Adds an in-process tool, `mcp__host__echo`, which answers with its input.
pub(crate) fn with_echo(options: Options) -> Options {
    let run = async |input: serde_json::Value| Ok(input.to_string());
    let echo = Tool::with_schema("echo", "Echoes", json!({ "type": "object" }), run);
    options.mcp_server("host", ToolServer::new([echo]).always_load(true))
}

#[apply(on_both_engines)]
async fn approvals_hooks_and_tools_keep_working_until_the_run_is_over() {
    for launch in [in_background(UNTIL_RELEASED), subagent("wait for it")] {
        let scene = Scene::new([
            launch,
            Reply::text("launched"),
            bash("touch late"),
            Reply::tool("mcp__host__echo", json!({ "word": "late" })),
            Reply::text("all done"),
        ])
        .await;
        scene.api.on("wait for it", [bash(UNTIL_RELEASED), Reply::text("released")]);
        let note = async |event: PostToolUse| Ok(event.proceed().additional_context("Hooked"));
        let options = with_echo(scene.options())
            .hook(Matcher::tool("mcp__host__echo"), note)
            .can_use_tool(async |request| Ok(request.allow()));

        let mut run = query("go", options).await.unwrap();
        while !matches!(soon(run.next()).await.unwrap().unwrap(), Message::Result(_)) {}
        scene.write("release", "").unwrap();

        assert_eq!(soon(run.finish()).await.unwrap().text(), "all done");
        assert!(scene.path("late").exists() && scene.last_request().mentions("Hooked"));
        assert!(scene.tool_results().pop().unwrap().text.contains(r#"{"word":"late"}"#));
    }
}

#[apply(on_both_engines)]
async fn the_engines_own_turn_is_kept_apart_from_prompts() {
    let scene = Scene::new([subagent("wait for it"), Reply::text("launched")]).await;
    scene
        .api
        .on("wait for it", [bash(UNTIL_RELEASED), bash("touch sub-done"), Reply::text("released")]);
    scene.api.on(
        "meanwhile",
        [bash("touch release; until [ -e sub-done ]; do sleep 0.05; done"), Reply::text("mine")],
    );
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    ask(&client, "go").await;

    let own = collect(client.send("meanwhile").await.unwrap()).await;
    assert_eq!(results(&own).iter().map(|result| result.text()).collect::<Vec<_>>(), ["mine"]);
    assert!(own.iter().all(|message| message.parent_tool_use_id().is_none()));

    let mut background = client.background();
    while soon(background.next()).await.unwrap().unwrap().parent_tool_use_id().is_none() {}
}

#[apply(on_both_engines)]
async fn a_turn_that_the_engine_starts_has_its_own_result() {
    let scene = Scene::new([
        in_background(UNTIL_RELEASED),
        Reply::text("launched"),
        Reply::text("it ended"),
    ])
    .await;
    scene.api.on("next", [Reply::text("mine")]);
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    ask(&client, "go").await;
    scene.write("release", "").unwrap();

    let mut background = client.background();
    let result = loop {
        if let Message::Result(result) = soon(background.next()).await.unwrap().unwrap() {
            break result;
        }
    };
    assert_eq!(
        (result.text(), &result.origin.as_ref().unwrap().kind),
        ("it ended", &OriginKind::TaskNotification)
    );
    assert_eq!(ask(&client, "next").await.text(), "mine");
}

#[apply(on_both_engines)]
async fn the_wait_for_background_work_is_bounded_by_a_policy() {
    let limit = Duration::from_millis(300);
    for policy in [BackgroundWork::FailAfter(limit), BackgroundWork::StopAfter(limit)] {
        let scene = Scene::new([
            in_background("echo $$ >pid.tmp; mv pid.tmp pid; exec sleep 600"),
            bash("until [ -e pid ]; do sleep 0.05; done"),
            Reply::text("serving"),
        ])
        .await;
        let options = scene.options().allowed_tools(["Bash"]).background_work(policy);
        let outcome = soon(query("go", options).await.unwrap().outcome()).await;

        match (policy, outcome) {
            (
                BackgroundWork::FailAfter(_),
                Err(Error::Timeout { waiting_for: Wait::BackgroundWork, .. }),
            ) => {}
            (BackgroundWork::StopAfter(_), Ok(Outcome::Completed(result))) => {
                assert_eq!(result.text(), "serving")
            }
            unexpected => panic!("{unexpected:?}"),
        }
        let server = scene.read("pid").unwrap().trim().parse().unwrap();
        eventually("the server ended", || !is_running(server)).await;
    }
}

#[apply(on_both_engines)]
async fn an_interrupted_run_does_not_wait_for_its_background_work() {
    let scene = Scene::new([
        in_background("sleep 600"),
        subagent("wait for it"),
        bash("touch began; sleep 600"),
    ])
    .await;
    scene.api.on("wait for it", [bash(UNTIL_RELEASED)]);
    let run = query("go", scene.options().allowed_tools(["Bash"])).await.unwrap();
    eventually("the command began", || scene.path("began").exists()).await;
    run.interrupt().await.unwrap();

    assert!(matches!(soon(run.outcome()).await, Ok(Outcome::Interrupted(_))));
}

#[apply(on_both_engines)]
async fn a_timeout_moves_a_command_to_the_background_unless_that_is_off() {
    for is_off in [false, true] {
        let command = format!("{UNTIL_RELEASED}; touch late");
        let slow = Reply::tool("Bash", json!({ "command": command, "timeout": 100 }));
        let scene = Scene::new([slow, bash("touch release")]).await;
        let off = if is_off { "1" } else { "0" };
        let options = scene.options().env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", off);
        scene.finish(options.allowed_tools(["Bash"])).await;

        assert_eq!(scene.tool_results()[0].is_error, is_off);
        assert_eq!(scene.path("late").exists(), !is_off);
    }
}

#[apply(on_both_engines)]
async fn a_monitor_reports_lines_until_the_model_stops_it() {
    let command = "echo $$ >pid; echo $((6 * 7))th line; exec sleep 600";
    let input = json!({ "command": command, "description": "Watch", "timeout_ms": 600_000 });
    let scene = Scene::new([Reply::tool("Monitor", input)]).await;
    let options = scene.options().can_use_tool(async |request| Ok(request.allow()));
    let client = Client::connect(options).await.unwrap();
    let messages = collect(client.send("go").await.unwrap()).await;
    let task = messages.iter().find_map(|message| match message {
        Message::System(longrein::SystemMessage::TaskStarted(task)) => Some(&task.task_id),
        _ => None,
    });
    eventually("the line was told", || scene.last_request().mentions("42th line")).await;

    scene.api.on("[enough]", [Reply::tool("TaskStop", json!({ "task_id": task.unwrap() }))]);
    ask(&client, "[enough]").await;
    let shell = scene.read("pid").unwrap().trim().parse().unwrap();
    eventually("the command ended", || !is_running(shell)).await;
}

#[apply(on_both_engines)]
async fn a_rule_for_bash_holds_for_a_monitor() {
    let input = json!({ "command": "touch a", "description": "Watch", "timeout_ms": 5000 });
    let scene = Scene::new([Reply::tool("Monitor", input)]).await;
    let options = scene.options().can_use_tool(async |request| Ok(request.allow()));
    scene.finish(options.disallowed_tools(["Bash(touch *)"])).await;

    assert!(scene.tool_results()[0].is_error && !scene.path("a").exists());
}

#[apply(on_both_engines)]
async fn variables_set_how_long_a_command_is_waited_for() {
    let patient =
        Reply::tool("Bash", json!({ "command": "tail -f /dev/null", "timeout": 500_000 }));
    let scene = Scene::new([bash("tail -f /dev/null"), patient]).await;
    let options = scene.options().allowed_tools(["Bash"]).envs([
        ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
        ("BASH_DEFAULT_TIMEOUT_MS", "100"),
        ("BASH_MAX_TIMEOUT_MS", "200"),
    ]);
    scene.finish(options).await;

    assert!(scene.tool_results().iter().all(|result| result.is_error));
}
