//! Compaction, and the report on the window.

use longrein::hook::{PostCompact, PreCompact};
use longrein::protocol::{CompactTrigger, ContextDetail};
use longrein::{Client, Matcher, Message, Prompt, SystemMessage};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

async fn turn(client: &Client, prompt: impl Into<Prompt>) -> Vec<Message> {
    collect(client.send(prompt).await.unwrap()).await
}

fn triggers(messages: &[Message]) -> Vec<CompactTrigger> {
    let boundaries = messages.iter().filter_map(|message| match message {
        Message::System(SystemMessage::CompactBoundary(boundary)) => Some(boundary),
        _ => None,
    });
    boundaries.map(|boundary| boundary.compact_metadata.trigger.clone()).collect()
}

fn reports(messages: &[Message], result: &str) -> bool {
    messages.iter().any(|message| {
        matches!(message, Message::System(SystemMessage::Status(status))
            if status.compact_result.as_deref() == Some(result))
    })
}

#[apply(on_both_engines)]
async fn a_summary_replaces_the_conversation_and_the_cli_resumes_from_it() {
    let scene = Scene::new([]).await;
    scene.write("CLAUDE.md", "Always rhyme.").unwrap();
    scene.api.on("keep names", [Reply::text("They spoke of Ada.")]);
    let heard = Log::new();
    let (before, after) = (heard.clone(), heard.clone());
    let options = scene
        .options()
        .hook(Matcher::any(), async move |event: PreCompact| {
            before.push(event.custom_instructions.clone().unwrap());
            Ok(event.proceed())
        })
        .hook(Matcher::any(), async move |event: PostCompact| {
            after.push(event.compact_summary.clone());
            Ok(event.proceed())
        });
    let client = connect(options).await;
    let first = ask(&client, "An old remark").await;
    ask(&client, "Another").await;
    let cost = client.usage().await.unwrap().session.total_cost_usd;

    let messages = turn(&client, Prompt::command("/compact keep names")).await;
    assert!(reports(&messages, "success"));
    assert_eq!(triggers(&messages), [CompactTrigger::Manual]);
    assert_eq!(heard.all(), ["keep names", "They spoke of Ada."]);
    assert!(results(&messages)[0].session_cost_usd > cost);

    let assert_compacted = || {
        let request = scene.last_request();
        assert!(request.mentions("They spoke of Ada.") && request.mentions("Always rhyme."));
        assert!(!request.mentions("An old remark"));
    };
    ask(&client, "And now?").await;
    assert_compacted();
    client.close().await.unwrap();
    let cli = scene.options().engine(longrein::Engine::Cli);
    for options in [scene.options(), cli.cli_path(longrein_testkit::pinned_cli().unwrap())] {
        scene.finish(options.resume(first.session_id.clone())).await;
        assert_compacted();
        assert!(scene.last_request().mentions("And now?"));
    }
}

#[apply(on_both_engines)]
async fn a_failed_summary_loses_nothing() {
    let scene = Scene::new([]).await;
    scene.api.on("keep names", [Reply::error(403)]);
    let client = connect(scene.options()).await;
    ask(&client, "An old remark").await;
    ask(&client, "Another").await;
    let messages = turn(&client, Prompt::command("/compact keep names")).await;
    assert!(reports(&messages, "failed") && triggers(&messages).is_empty());
    scene.api.on("And now?", [Reply::text("Still here")]);
    ask(&client, "And now?").await;
    assert!(scene.last_request().mentions("An old remark"));
}

#[apply(on_both_engines)]
async fn a_full_window_is_compacted_unless_that_is_off() {
    for is_on in [true, false] {
        let scene = Scene::new([]).await;
        scene.api.on("Fill it", [Reply::text("Full").usage(90_000, 20)]);
        let settings = json!({ "autoCompactEnabled": is_on, "autoCompactWindow": 100_000 });
        let client = connect(scene.options().settings(settings)).await;
        ask(&client, "An old remark").await;
        ask(&client, "Fill it").await;
        let messages = turn(&client, "And now?").await;
        assert_eq!(triggers(&messages), Vec::from_iter(is_on.then_some(CompactTrigger::Auto)));
        assert_eq!(scene.last_request().mentions("An old remark"), !is_on);
        assert!(scene.last_request().mentions("And now?"));
    }
}

#[apply(on_both_engines)]
async fn the_context_command_reports_without_the_model() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options()).await;
    let messages = turn(&client, Prompt::command("/context")).await;
    let report = messages.iter().find_map(|message| match message {
        Message::Assistant(reply) => reply.context_usage.as_ref(),
        _ => None,
    });
    assert!(report.unwrap().categories.iter().any(|row| row.name == "System tools"));
    assert!(scene.api.requests().is_empty());

    scene.api.on("go", [Reply::text("Done").usage(50_000, 20)]);
    ask(&client, "go").await;
    let usage = client.get_context_usage(ContextDetail::Summary).await.unwrap();
    assert!((50_000..51_000).contains(&usage.total_tokens), "{usage:?}");
}

/// These script the summary by the words that ask for it.
#[cfg(feature = "embedded")]
mod embedded {
    use longrein::models::{Model, Models};
    use longrein::{Engine, Options, Tool, ToolServer, query};
    use longrein_testkit::Fault;
    use serde_json::Value;

    use super::*;

    const ASKS_FOR_SUMMARY: &str = "Reply with the summary alone";
    const TOO_LARGE: Fault = Fault::Status(413);

    fn options(scene: &Scene) -> Options {
        ENGINE.set(Engine::Embedded);
        scene.options()
    }

    #[tokio::test]
    async fn a_thousand_turns_stay_inside_the_window() {
        const WINDOW: u64 = 8_000;
        let scene = Scene::new(vec![no_arguments("mcp__kit__say"); 100]).await;
        scene.api.on(ASKS_FOR_SUMMARY, [Reply::text("Keep calling.")]);
        let (mut model, mut models) = (Model::new("small"), Models::default());
        model.context_window = WINDOW;
        models.insert(model);
        let run = async |_: Value| Ok("word ".repeat(200));
        let say = Tool::with_schema("say", "Talks", json!({ "type": "object" }), run);
        let options = options(&scene)
            .model_table(models)
            .model("small")
            .tools(["Read"])
            .mcp_server("kit", ToolServer::new([say]))
            .allowed_tools(["mcp__kit"])
            .max_turns(1000);

        soon(query("go", options).await.unwrap().finish()).await.unwrap_err();

        let requests = scene.api.requests();
        let steps = requests.iter().filter(|request| !request.mentions(ASKS_FOR_SUMMARY));
        assert_eq!(steps.count(), 1000);
        let largest = requests.iter().map(|request| request.body().to_string().len()).max();
        assert!(largest.unwrap() as u64 / 4 < WINDOW, "{largest:?}");
    }

    #[tokio::test]
    async fn a_refused_request_is_summarised_in_pieces_and_sent_again() {
        let scene = Scene::new([]).await;
        scene.api.on("And now?", [Reply::text("Fits").fail_first(1, TOO_LARGE)]);
        scene.api.on(ASKS_FOR_SUMMARY, [Reply::text("In short").fail_first(1, TOO_LARGE)]);
        let client = connect(options(&scene)).await;
        ask(&client, format!("An old remark{}Its end", " ".repeat(2000))).await;
        assert_eq!(ask(&client, "And now?").await.text(), "Fits");

        let [_, _, _, first, second, again] = &scene.api.requests()[..] else { panic!() };
        assert!(first.mentions("An old remark") && !first.mentions("Its end"));
        assert!(second.mentions("In short") && second.mentions("Its end"));
        assert!(again.mentions("In short") && !again.mentions("An old remark"));
    }

    #[tokio::test]
    async fn a_subagent_compacts_within_its_own_window_and_leaves_its_parent_alone() {
        let task = json!({
            "description": "Dig", "prompt": "Dig deep", "subagent_type": "digger",
            "run_in_background": false,
        });
        let scene = Scene::new([Reply::tool("Agent", task).usage(90_000, 20)]).await;
        scene.api.on("Dig deep", [bash("true").usage(90_000, 20)]);
        scene.api.on(ASKS_FOR_SUMMARY, [Reply::text("Half way down")]);
        scene.api.on("Half way down", [Reply::text("Struck gold")]);
        let digger =
            longrein::AgentDefinition::new("Digs", "You dig.").auto_compact_window(100_000);
        let messages = scene.messages(options(&scene).subagent("digger", digger)).await;
        assert!(scene.tool_results()[0].text.contains("Struck gold"));
        assert!(triggers(&messages).is_empty() && !scene.last_request().mentions("Half way down"));
    }

    #[tokio::test]
    async fn a_turn_goes_on_whole_if_the_model_will_not_summarise() {
        let full = || bash("true").usage(990_000, 20);
        let scene = Scene::new([full(), full(), Reply::text("Done")]).await;
        scene.api.on(ASKS_FOR_SUMMARY, [bash("touch ran")]);
        let messages = scene.messages(options(&scene).allowed_tools(["Bash"])).await;
        assert!(reports(&messages, "failed") && !scene.path("ran").exists());
        assert_eq!(scene.tool_results().len(), 2);
        let requests = scene.api.requests();
        assert_eq!(requests.len(), 5);
        assert_eq!(requests[2].body()["tool_choice"]["type"], "none");
    }
}
