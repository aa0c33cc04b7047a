//! Each answer of a hook has its effect.

use std::sync::Arc;

use longrein::hook::*;
use longrein::{
    Approver, CallContext, Client, Decision, Error, Matcher, Options, Outcome, PermissionMode,
};
use longrein_testkit::Reply;
use serde_json::json;
use tokio::sync::Notify;

use crate::common::*;
use crate::support::*;

fn assert_told(scene: &Scene, texts: &[&str]) {
    for text in texts {
        assert!(scene.api.requests().iter().any(|request| request.mentions(text)), "{text}");
    }
}

#[apply(on_both_engines)]
async fn a_call_is_allowed_edited_denied_or_put_up_for_approval() {
    let scene = Scene::new(["touch a", "touch b", "touch c", "touch d", "echo e"].map(bash)).await;
    let options = scene
        .options()
        .can_use_tool(async |request| Ok(request.deny(request.decision_reason.clone().unwrap())))
        .on(|event: &PreToolUse| match event.tool_input["command"].as_str().unwrap() {
            "touch a" => event.allow(),
            "touch b" => event.allow().updated_input(json!({ "command": "touch edited" })),
            "touch c" => event.deny("Not c"),
            "touch d" => event.allow().updated_input("not an object"),
            _ => event.ask("Look at e"),
        });
    scene.finish(options).await;

    let made = ["a", "edited", "b", "c", "d"].map(|file| scene.path(file).exists());
    assert_eq!(made, [true, true, false, false, false]);
    assert_told(&scene, &["Not c", "Look at e"]);
}

#[apply(on_both_engines)]
async fn a_permission_hook_decides_with_or_without_a_callback() {
    let with_callback =
        |options: Options| options.can_use_tool(async |request| Ok(request.allow()));
    for approver in [with_callback, |options: Options| options.approver(Approver::Nobody)] {
        let scene = Scene::new(["touch a", "touch b"].map(bash)).await;
        let options = approver(scene.options().permission_mode(PermissionMode::Default));
        let options = options.on(|event: &PermissionRequest| {
            event.decide(match event.tool_input["command"] == "touch a" {
                true => Decision::allow_with(json!({ "command": "touch edited" })),
                false => Decision::deny("Not b"),
            })
        });
        scene.finish(options).await;

        assert_eq!(
            ["edited", "a", "b"].map(|file| scene.path(file).exists()),
            [true, false, false]
        );
        assert_told(&scene, &["Not b"]);
    }
}

#[apply(on_both_engines)]
async fn context_goes_to_the_model_and_messages_to_the_user() {
    let scene = Scene::new([]).await;
    scene.api.on("Say hello", [bash("true"), bash("exit 1"), subagent("the errand")]);
    scene.api.on("the errand", []);
    let mut options = with_skill(&scene).allowed_tools(["Agent"]);
    let (mut for_model, mut for_user) = (Vec::new(), Vec::new());
    macro_rules! say {
        ($texts:ident, $method:ident: $($event:ident)+) => {$(
            $texts.push(stringify!($method of $event.));
            options = options.on(|event: &$event| event.proceed().$method(stringify!($method of $event.)));
        )+};
    }
    say!(for_model, additional_context: PreToolUse PostToolUse PostToolUseFailure PostToolBatch
        UserPromptSubmit UserPromptExpansion SessionStart SubagentStart PostModelSwitch);
    say!(for_user, system_message: PreToolUse PostToolUse PostToolUseFailure PostToolBatch Stop
        PreSkillShellCommand UserPromptSubmit UserPromptExpansion SessionStart PreCompact PostCompact
        PreModelSwitch PostModelSwitch);
    let client = Client::connect(options).await.unwrap();
    let background = tokio::spawn(collect(client.background()));
    let mut messages = command(&client, "/greet").await;
    client.set_model("sonnet").await.unwrap();
    messages.extend(collect(client.send("More").await.unwrap()).await);
    messages.extend(command(&client, "/compact").await);
    client.close().await.unwrap();
    messages.extend(background.await.unwrap());

    assert_told(&scene, &for_model);
    for_user.retain(|text| !shown(&messages, text));
    assert_eq!(for_user, [""; 0]);
}

#[apply(on_both_engines)]
async fn output_is_replaced_or_objected_to() {
    let scene = Scene::new([bash("printf %s-%s top secret"), Reply::text("Plain")]).await;
    let options = scene
        .options()
        .allowed_tools(["Bash"])
        .on(|event: &PostToolUse| {
            let mut output = event.tool_response.clone();
            output["stdout"] = "redacted".into();
            event.object("Mind the secrets").updated_tool_output(output)
        })
        .on(|event: &MessageDisplay| event.display("Fancy"));
    let messages = scene.messages(options).await;

    assert_told(&scene, &["redacted", "Mind the secrets"]);
    assert!(!scene.last_request().mentions("top-secret") && shown(&messages, "Fancy"));
}

#[apply(on_both_engines)]
async fn an_agent_is_kept_working() {
    let scene = Scene::new([subagent("the errand")]).await;
    scene.api.on("the errand", []);
    macro_rules! once {
        ($event:ty, $name:literal) => {
            |event: &$event| match event.stop_hook_active {
                true => event.proceed(),
                false => event
                    .keep_working(concat!("More, ", $name))
                    .additional_context(concat!("Hint, ", $name)),
            }
        };
    }
    let options = scene.options().allowed_tools(["Agent"]);
    scene.finish(options.on(once!(Stop, "agent")).on(once!(SubagentStop, "helper"))).await;

    assert_told(&scene, &["More, agent", "Hint, agent", "More, helper", "Hint, helper"]);
}

#[apply(on_both_engines)]
async fn a_turn_is_stopped() {
    macro_rules! stops {
        ($($event:ty => $ran:literal, $requests:literal;)+) => {$(
            let scene = Scene::new([]).await;
            scene.api.on("Say hello", [bash("touch a")]);
            let options = with_skill(&scene).on(|event: &$event| event.proceed().stop_turn("Enough"));
            let run = longrein::query(longrein::Prompt::command("/greet"), options).await.unwrap();
            let is_interrupted = matches!(soon(run.outcome()).await, Ok(Outcome::Interrupted(_)));
            let seen = (is_interrupted, scene.path("a").exists(), scene.api.requests().len());
            assert_eq!(seen, (true, $ran, $requests), stringify!($event));
        )+};
    }
    stops! {
        UserPromptSubmit => false, 0;
        UserPromptExpansion => false, 0;
        PreToolUse => false, 1;
        PostToolUse => true, 1;
        PostToolBatch => true, 1;
        Stop => true, 2;
    }
}

#[apply(on_both_engines)]
async fn prompts_are_blocked_or_titled() {
    let scene = Scene::new([]).await;
    let prompts = Log::<UserPromptSubmit>::new();
    let options = with_skill(&scene)
        .noting(&prompts)
        .on(|event: &UserPromptExpansion| event.block("No skills").suppress_original_prompt())
        .on(|event: &UserPromptSubmit| match &*event.prompt {
            "loud" => event.block("No shouting"),
            "private" => event.block("No secrets").suppress_original_prompt(),
            _ => event.proceed().session_title("Chat"),
        });
    let client = Client::connect(options).await.unwrap();
    for (prompt, reason, is_quoted) in [
        ("loud", "No shouting", true),
        ("private", "No secrets", false),
        ("/greet Ann", "No skills", false),
    ] {
        let messages = command(&client, prompt).await;
        let notice = results(&messages)[0].text();
        assert!(notice.contains(reason) && notice.contains(prompt) == is_quoted, "{notice}");
    }
    assert!(scene.api.requests().is_empty());

    ask(&client, "one").await;
    ask(&client, "two").await;
    assert_eq!(prompts.all().pop().unwrap().session_title.as_deref(), Some("Chat"));
}

#[tokio::test]
async fn other_actions_are_refused_with_their_reasons() {
    let scene = Scene::new([]).await;
    let complete = Reply::tool("TaskUpdate", json!({ "taskId": "1", "status": "completed" }));
    scene.api.on("Say hello", [create_task(), complete, create_task()]);
    let options = with_task_list(with_skill(&scene))
        .on(|event: &PreSkillShellCommand| event.deny("No shell"))
        .on(
            |event: &TaskCreated| {
                if event.task.id == "1" { event.proceed() } else { event.block("One is enough") }
            },
        )
        .on(|event: &TaskCompleted| event.block("Still wet"))
        .on(|event: &PreModelSwitch| event.deny("Too dear"))
        .on(|event: &PreCompact| event.block("Keep it all"));
    let client = Client::connect(options).await.unwrap();

    assert!(
        shown(&command(&client, "/greet").await, "No shell") && !scene.path("greeted").exists()
    );
    assert_told(&scene, &["One is enough", "Still wet"]);
    let switch = client.set_model("sonnet").await;
    assert!(matches!(switch, Err(Error::Refused { message, .. }) if message.contains("Too dear")));
    assert!(shown(&command(&client, "/compact").await, "Keep it all"));
}

#[tokio::test]
async fn a_call_that_auto_mode_denied_may_be_retried() {
    // The scripted API has no classifier, so auto mode denies what it would have checked.
    let scene = Scene::new([bash("chmod 600 ../nothing")]).await;
    let options = scene.options().permission_mode(PermissionMode::Auto);
    outcome(options.on(PermissionDenied::retry)).await;
    assert_told(&scene, &["PermissionDenied hook"]);
}

#[apply(on_both_engines)]
async fn a_detached_hook_holds_nothing_up() {
    let scene = Scene::new([bash("touch a")]).await;
    let (release, was_cancelled) = (Arc::new(Notify::new()), Log::new());
    let (released, log) = (Arc::clone(&release), was_cancelled.clone());
    let options = scene.options().allowed_tools(["Bash"]);
    let options = options.hook(Matcher::any().detached(), async move |event: PreToolUse| {
        released.notified().await;
        log.push(CallContext::current().cancellation.is_cancelled());
        Ok(event.deny("Too late"))
    });
    scene.finish(options).await;

    assert!(scene.path("a").exists());
    release.notify_one();
    assert!(!first(&was_cancelled).await);
}

#[apply(on_both_engines)]
async fn a_hook_that_never_lets_go_is_overruled_unless_work_is_done() {
    let scene = Scene::new([]).await;
    let insist = |event: &Stop| event.keep_working("More");
    scene.finish(scene.options().on(insist)).await;
    assert_eq!(scene.api.requests().len(), 9);

    let scene = Scene::new([Reply::text("a"), Reply::text("b"), bash("true")]).await;
    scene.finish(scene.options().env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "2").on(insist)).await;
    assert_eq!(scene.api.requests().len(), 6);
}
