//! The model, its system prompt, and the limits on asking it.

use std::time::Duration;

use longrein::protocol::{ApiRetry, ThinkingDisplay};
use longrein::{
    Client, Effort, Limit, Message, Options, Outcome, SystemMessage, SystemPrompt, Thinking, query,
};
use longrein_testkit::{Fault, Reply};
use serde_json::json;

use crate::support::*;
use crate::{assert_mentions, large_text};

async fn system(scene: &Scene, prompt: impl Into<SystemPrompt>) -> String {
    scene.finish(scene.options().system_prompt(prompt)).await;
    scene.last_request().system()
}

async fn retries(scene: &Scene, options: Options) -> Vec<ApiRetry> {
    let messages = scene.messages(options).await.into_iter();
    let retries = messages.filter_map(|message| match message {
        Message::System(SystemMessage::ApiRetry(retry)) => Some(retry),
        _ => None,
    });
    retries.collect()
}

async fn failure(options: Options) -> Outcome {
    let error = soon(query("go", options).await.unwrap().finish()).await.unwrap_err();
    error.outcome().unwrap().clone()
}

#[apply(on_both_engines)]
async fn the_system_prompt_is_empty_unless_the_preset_is_asked_for() {
    let scene = Scene::new([]).await;
    scene.finish(scene.options()).await;
    let by_default = scene.last_request().system();
    assert!(by_default.len() < 300, "{by_default}");

    let preset = system(&scene, SystemPrompt::preset().append("Answer in French.")).await;
    assert!(preset.len() > 2000, "{preset}");
    assert_mentions(&preset, "Answer in French.");
}

#[apply(on_both_engines)]
async fn a_preset_without_dynamic_sections_is_the_same_in_any_directory() {
    let prompt = SystemPrompt::preset().exclude_dynamic_sections(true);
    let (here, there) = (Scene::new([]).await, Scene::new([]).await);
    assert_eq!(system(&here, prompt.clone()).await, system(&there, prompt).await);
}

#[apply(on_both_engines)]
async fn a_system_prompt_can_be_blocks_or_a_file_with_more_appended() {
    let scene = Scene::new([]).await;
    let blocks = SystemPrompt::blocks(["Shared.", SystemPrompt::DYNAMIC_BOUNDARY, "Personal."]);
    let text = system(&scene, blocks.append("Last.")).await;
    let places = ["Shared.", "Personal.", "Last."].map(|part| text.find(part).unwrap());
    assert!(places.is_sorted() && !text.contains(SystemPrompt::DYNAMIC_BOUNDARY), "{text}");

    scene.write("prompt.md", "From a file.").unwrap();
    let text = system(&scene, SystemPrompt::file("prompt.md").append("Last.")).await;
    assert!(text.contains("From a file.") && text.ends_with("Last.") && text.len() < 300, "{text}");
}

#[apply(on_both_engines)]
async fn a_resumed_session_keeps_its_prompt_unless_told_not_to() {
    for (snapshot, kept) in [(None, "First."), (Some(true), "First."), (Some(false), "Second.")] {
        let scene = Scene::new([]).await;
        let prompt =
            |text| snapshot.into_iter().fold(SystemPrompt::from(text), SystemPrompt::snapshot);
        let with = |text| scene.options().system_prompt(prompt(text));
        let first = scene.finish(with("First.")).await;
        scene.finish(with("Second.").resume(first.session_id)).await;
        assert_mentions(&scene.last_request().system(), kept);
    }
}

#[apply(on_both_engines)]
async fn a_large_prompt_and_schema_arrive_whole() {
    let scene = Scene::new([Reply::tool("StructuredOutput", json!({ "sum": 4 }))]).await;
    let prompt = format!("--help {}", large_text());
    let sum = json!({ "type": "integer", "description": large_text() });
    let schema = json!({ "type": "object", "properties": { "sum": sum } });
    let done = scene.finish(scene.options().system_prompt(&*prompt).output_schema(schema)).await;

    assert_eq!(done.structured_output, Some(json!({ "sum": 4 })));
    assert!(scene.last_request().system().contains(&prompt));
    assert!(scene.last_request().body()["tools"].to_string().contains(&large_text()));
}

#[apply(on_both_engines)]
async fn the_request_has_the_model_effort_budget_betas_and_application() {
    let scene = Scene::new([]).await;
    let betas = ["context-1m-2025-08-07", "novelty-2030-01-01"];
    let options = scene
        .options()
        .model("claude-opus-4-7")
        .thinking(Thinking::Adaptive)
        .thinking_display(ThinkingDisplay::Summarized)
        .effort(Effort::Low)
        .task_budget(50_000)
        .env("ANTHROPIC_BETAS", "inherited-2030-01-01")
        .betas(betas)
        .client_app("my-app/1.0");
    scene.finish(options).await;

    let request = scene.last_request();
    assert_eq!(request.model(), "claude-opus-4-7");
    assert_eq!(request.body()["thinking"], json!({ "type": "adaptive", "display": "summarized" }));
    assert_eq!(request.body()["output_config"]["effort"], "low");
    assert_eq!(request.body()["output_config"]["task_budget"]["total"], 50_000);
    for beta in betas.into_iter().chain(["inherited-2030-01-01"]) {
        assert_mentions(request.header("anthropic-beta").unwrap(), beta);
    }
    assert_mentions(request.header("user-agent").unwrap(), "my-app/1.0");
}

#[apply(on_both_engines)]
async fn thinking_can_have_a_budget_or_be_off() {
    let scene = Scene::new([]).await;
    scene.finish(scene.options().model("claude-sonnet-4-5").thinking(Thinking::Budget(2000))).await;
    assert_eq!(scene.last_request().body()["thinking"]["budget_tokens"], 2000);
    scene.finish(scene.options().model("claude-sonnet-4-6").thinking(Thinking::Disabled)).await;
    assert_eq!(scene.last_request().body()["thinking"]["type"], "disabled");
}

#[apply(on_both_engines)]
async fn the_fallback_model_takes_over_from_an_overloaded_one() {
    let scene = Scene::new([Reply::text("Hi").fail_first(3, Fault::Status(529))]).await;
    scene
        .finish(scene.options().model("claude-opus-4-7").fallback_model("claude-sonnet-4-6"))
        .await;
    assert_eq!(scene.api.requests()[0].model(), "claude-opus-4-7");
    assert_eq!(scene.last_request().model(), "claude-sonnet-4-6");
}

#[apply(on_both_engines)]
async fn turns_and_money_run_out() {
    let scene = Scene::new(vec![bash("true").usage(10_000, 10_000); 5]).await;
    let outcome = failure(scene.options().max_turns(2)).await;
    assert!(matches!(outcome, Outcome::LimitReached(Limit::Turns, _)), "{outcome:?}");
    assert_eq!(scene.api.requests().len(), 2);

    let outcome = failure(scene.options().max_budget_usd(0.001)).await;
    assert!(matches!(outcome, Outcome::LimitReached(Limit::Budget, _)), "{outcome:?}");
    assert_eq!(scene.api.requests().len(), 3);
}

#[apply(on_both_engines)]
async fn a_failed_request_is_tried_as_often_as_allowed() {
    let scene = Scene::new([Reply::text("Hi").fail_first(2, Fault::Status(500))]).await;
    assert!(matches!(failure(scene.options().api_max_retries(0)).await, Outcome::Failed(_)));
    assert_eq!(retries(&scene, scene.options().api_max_retries(15)).await[0].max_retries, 15);
}

#[apply(on_both_engines)]
async fn a_reply_that_never_begins_times_out() {
    let scene = Scene::new([Reply::text("Late").delay(Duration::from_secs(3600))]).await;
    let options = scene.options().api_timeout(Duration::from_millis(500)).api_max_retries(0);
    assert!(matches!(failure(options).await, Outcome::Failed(_)));
}

/// Without the option, the stream would be left for longer than any test may wait.
#[apply(on_both_engines)]
async fn a_silent_stream_is_given_up_and_asked_for_again() {
    let scene = Scene::new([Reply::deltas(2, "Hi").fail_first(1, Fault::Stall)]).await;
    let options = scene.options().stream_idle_timeout(Duration::from_secs(10));
    let client = Client::connect(options).await.unwrap();
    let turn = client.send("go").await.unwrap();
    soon(scene.api.wait_for_requests(2)).await;
    soon(turn.finish()).await.unwrap();
}
