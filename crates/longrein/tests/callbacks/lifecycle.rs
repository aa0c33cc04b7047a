//! SessionStart and SessionEnd, and the events that no callback can get.

use longrein::hook::*;
use longrein::{Claim, Client, Controls, Error, Matcher, Options, prewarm};

use crate::common::*;
use crate::support::*;

/// Options whose hooks write down each start, prompt and end.
fn journalled(scene: &Scene) -> (Options, Log<String>) {
    let journal = Log::new();
    let (starts, prompts, ends) = (journal.clone(), journal.clone(), journal.clone());
    let options = scene
        .options()
        .hook(Matcher::any(), async move |event: UserPromptSubmit| {
            prompts.push(event.prompt.clone());
            Ok(event.proceed())
        })
        .hook(Matcher::any(), async move |event: SessionStart| {
            tokio::task::yield_now().await;
            starts.push(format!("start {}", event.source));
            Ok(event.proceed())
        })
        .hook(Matcher::any(), async move |event: SessionEnd| {
            ends.push(format!("end {}", event.reason));
            Ok(event.proceed())
        });
    (options, journal)
}

#[apply(on_both_engines)]
async fn a_run_starts_and_ends_once_however_it_began() {
    let scene = Scene::new([]).await;
    let (options, journal) = journalled(&scene);
    let id = scene.finish(options.clone()).await.session_id;
    scene.finish(options.clone().resume(&id)).await;
    scene.finish(options.resume(&id).fork_session(true)).await;

    let expected =
        ["start startup", "start resume", "start fork"].map(|start| [start, "go", "end other"]);
    assert_eq!(journal.all(), expected.as_flattened());
}

#[apply(on_both_engines)]
async fn clearing_ends_one_conversation_and_starts_the_next() {
    let scene = Scene::new([]).await;
    let (options, journal) = journalled(&scene);
    let ends = Log::<SessionEnd>::new();
    let client = Client::connect(options.noting(&ends)).await.unwrap();
    let before = ask(&client, "one").await.session_id;
    command(&client, "/clear").await;
    let after = ask(&client, "two").await.session_id;
    client.close().await.unwrap();

    assert_eq!(
        journal.all(),
        ["start startup", "one", "end clear", "start clear", "two", "end other"]
    );
    let ended: Vec<_> = ends.all().into_iter().map(|end| end.context.session_id).collect();
    assert_eq!(ended, [before, after]);
    assert!(ends.all()[1].context.transcript_path.exists());
}

#[apply(on_both_engines)]
async fn a_spare_starts_only_when_it_is_used() {
    let scene = Scene::new([]).await;
    let (options, journal) = journalled(&scene);
    Client::connect(options.clone()).await.unwrap().close().await.unwrap();
    let warm = prewarm(options).await.unwrap().claim(Claim::new(scene.cwd())).await.unwrap();
    soon(warm.query("go").finish()).await.unwrap();

    assert_eq!(journal.all(), ["start startup", "go", "end other"]);
}

#[apply(on_both_engines)]
async fn what_a_start_hook_says_reaches_the_model_once_even_after_a_blocked_prompt() {
    let scene = Scene::new([]).await;
    let prompts = Log::<UserPromptSubmit>::new();
    let options = scene
        .options()
        .on(|event: &SessionStart| {
            event
                .proceed()
                .additional_context("It is spring")
                .session_title("Garden")
                .system_message("Welcome")
        })
        .hook(Matcher::new("resume"), async |event: SessionStart| {
            Ok(event.proceed().additional_context("It is winter"))
        })
        .on(
            |event: &UserPromptSubmit| {
                if event.prompt == "rude" { event.block("No") } else { event.proceed() }
            },
        );
    let client = Client::connect(options.noting(&prompts)).await.unwrap();
    let mut messages = collect(client.send("rude").await.unwrap()).await;
    messages.extend(collect(client.send("one").await.unwrap()).await);
    assert!(shown(&messages, "Welcome"));
    ask(&client, "two").await;

    let conversation = scene.last_request().body()["messages"].to_string();
    assert_eq!(
        (conversation.matches("It is spring").count(), conversation.contains("winter")),
        (1, false)
    );
    assert_eq!(prompts.all()[2].session_title.as_deref(), Some("Garden"));
}

#[apply(on_both_engines)]
async fn an_end_hook_can_close_its_own_session() {
    let scene = Scene::new([]).await;
    let (handles, answers) = (Log::<Controls>::new(), Log::new());
    let (handle, log) = (handles.clone(), answers.clone());
    let options = scene.options().hook(Matcher::any(), async move |event: SessionEnd| {
        let session = first(&handle).await;
        log.push((session.interrupt().await, session.close().await));
        Ok(event.proceed())
    });
    let client = Client::connect(options).await.unwrap();
    handles.push(client.controls());
    ask(&client, "go").await;
    soon(client.close()).await.unwrap();

    assert!(matches!(answers.all()[..], [(Err(Error::Closed), Ok(()))]), "{:?}", answers.all());
}

#[tokio::test]
async fn a_session_whose_engine_dies_still_ends() {
    let scene = Scene::new([bash("kill -9 $(cat pid)")]).await;
    let (options, journal) = journalled(&scene);
    let options = options.cli_path(scene.script("doomed", r#"echo $$ >pid; exec "$CLI" "$@""#));
    let run = longrein::query("go", options.allowed_tools(["Bash"])).await.unwrap();

    assert!(matches!(soon(run.finish()).await, Err(Error::ProcessExit { .. })));
    assert_eq!(journal.all(), ["start startup", "go", "end other"]);
}

#[apply(on_both_engines)]
async fn a_hook_that_would_never_be_called_is_refused() {
    let scene = Scene::new([]).await;
    let from_file = scene.options().settings_file(scene.write("settings.json", "{}").unwrap());
    for (options, event) in [
        (scene.options().on(Setup::proceed), "Setup"),
        (scene.options().on(TeammateIdle::proceed), "TeammateIdle"),
        (scene.options().on(DirectoryAdded::proceed), "DirectoryAdded"),
        match on_cli() {
            true => (from_file.on(CwdChanged::proceed), "CwdChanged"),
            false => (scene.options().on(WorktreeRemove::proceed), "WorktreeRemove"),
        },
    ] {
        assert!(
            matches!(refusal(options).await, Error::Unsupported { option, .. } if option == event)
        );
    }
    let unnamed = refusal(scene.options().on(FileChanged::proceed)).await;
    assert!(matches!(unnamed, Error::Invalid(_)) || !on_cli(), "{unnamed}");
}
