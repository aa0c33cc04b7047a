//! Prompts, turns and their outcomes.

use std::time::Duration;

use futures_util::stream;
use longrein::protocol::{PartialMessage, StreamEvent, TerminalReason};
use longrein::{
    Client, ContentBlock, Error, Input, Limit, Message, Outcome, PermissionMode, Prompt, query,
};
use longrein_testkit::Reply;
use serde_json::json;

use crate::support::*;

const NEVER: Duration = Duration::from_secs(3600);

#[apply(on_both_engines)]
async fn an_agent_reads_and_edits_files_and_runs_a_command() {
    let scene = Scene::new([]).await;
    let file = scene.write("greeting.txt", "Hello, wrold\n").unwrap();
    let edit = json!({ "file_path": file, "old_string": "wrold", "new_string": "world" });
    scene.api.on(
        "go",
        [
            Reply::tool("Read", json!({ "file_path": file })),
            Reply::tool("Edit", edit),
            bash("cp greeting.txt copy.txt"),
            Reply::text("Fixed."),
        ],
    );

    let options =
        scene.options().permission_mode(PermissionMode::AcceptEdits).allowed_tools(["Bash(cp *)"]);
    let messages = scene.messages(options).await;

    assert_eq!(scene.read("copy.txt").unwrap(), "Hello, world\n");
    assert!(scene.tool_results()[0].text.contains("Hello, wrold"));
    let calls = messages.iter().flat_map(|message| match message {
        Message::Assistant(reply) => reply.tool_uses().map(|call| call.name.as_str()).collect(),
        _ => Vec::new(),
    });
    assert_eq!(calls.collect::<Vec<_>>(), ["Read", "Edit", "Bash"]);
    assert_eq!(results(&messages)[0].text(), "Fixed.");
}

#[apply(on_both_engines)]
async fn a_second_turn_remembers_the_first_and_has_its_own_cost() {
    let scene = Scene::new([Reply::text("Noted."), Reply::text("It is teal.")]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    let first = ask(&client, "My colour is teal").await;
    let second = ask(&client, "What is my colour?").await;

    assert_eq!(second.text(), "It is teal.");
    assert!(
        scene.last_request().mentions("My colour is teal")
            && scene.last_request().mentions("Noted.")
    );
    assert!(second.turn_cost_usd() > 0.0);
    assert!(
        (second.session_cost_usd - first.turn_cost_usd() - second.turn_cost_usd()).abs() < 1e-9
    );
    assert_eq!(client.session_id(), Some(second.session_id));
    client.close().await.unwrap();
    assert!(matches!(client.send("more").await, Err(Error::Closed)));
}

#[apply(on_both_engines)]
async fn a_session_resumes_in_another_process() {
    let scene = Scene::new([Reply::text("one"), Reply::text("two")]).await;
    let first = scene.finish(scene.options()).await;
    let second = scene.finish(scene.options().resume(&first.session_id)).await;

    assert_eq!((second.text(), &second.session_id), ("two", &first.session_id));
    assert!(second.session_cost_usd > second.turn_cost_usd());
}

#[apply(on_both_engines)]
async fn prompts_sent_at_once_each_get_their_own_turn() {
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    let mut turns = Vec::new();
    for name in ["alpha", "beta", "gamma"] {
        scene.api.on(name, [bash("true"), Reply::text(name)]);
        turns.push((name, client.send(name).await.unwrap()));
    }

    for (name, turn) in turns.into_iter().rev() {
        let prompt = turn.prompt_id().clone();
        let messages = collect(turn).await;
        let [result] = results(&messages)[..] else { panic!("{messages:?}") };
        assert_eq!((result.text(), &result.user_message_uuids), (name, &Some(vec![prompt])));
    }
}

#[apply(on_both_engines)]
async fn a_dropped_turn_runs_on() {
    let scene = Scene::new([bash("touch made"), Reply::text("first"), Reply::text("second")]).await;
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    drop(client.send("one").await.unwrap());

    assert_eq!(ask(&client, "two").await.text(), "second");
    assert!(scene.path("made").exists());
}

#[apply(on_both_engines)]
async fn a_stream_of_prompts_is_one_run() {
    let scene = Scene::new([Reply::text("1"), Reply::text("2"), Reply::text("3")]).await;
    let prompts = Input::stream(stream::iter(["a", "b", "c"]));
    let messages = collect(query(prompts, scene.options()).await.unwrap()).await;

    assert_eq!(
        results(&messages).iter().map(|result| result.text()).collect::<Vec<_>>(),
        ["1", "2", "3"]
    );
}

#[apply(on_both_engines)]
async fn a_later_prompt_does_not_hide_an_earlier_failure() {
    let scene = Scene::new([]).await;
    scene.api.on("doomed", [Reply::error(500)]);
    scene.api.on("fine", [Reply::text("yes")]);
    let prompts = Input::stream(stream::iter(["doomed", "fine"]));
    let outcome =
        soon(query(prompts, scene.options().api_max_retries(0)).await.unwrap().outcome()).await;

    assert!(matches!(outcome, Ok(Outcome::Failed(_))), "{outcome:?}");
    assert!(scene.last_request().mentions("fine"));
}

#[apply(on_both_engines)]
async fn a_picture_reaches_the_model() {
    const PIXEL: &[u8] =
        b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    let scene = Scene::new([]).await;
    let prompt = Prompt::text("What is this?").and(ContentBlock::image("image/gif", PIXEL));
    soon(query(prompt, scene.options()).await.unwrap().finish()).await.unwrap();

    let request = scene.last_request();
    let blocks = request.body()["messages"][0]["content"].as_array().unwrap();
    assert!(
        blocks.iter().any(|block| block["type"] == "image" && block["source"]["type"] == "base64")
    );
    assert!(request.mentions("What is this?"));
}

#[apply(on_both_engines)]
async fn a_prompt_can_be_added_without_asking_the_model() {
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    ask(&client, Prompt::text("Background: tides").should_query(false)).await;
    assert!(scene.api.requests().is_empty());

    ask(&client, "Now answer").await;
    assert!(scene.last_request().mentions("Background: tides"));
}

#[apply(on_both_engines)]
async fn an_empty_prompt_is_refused() {
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();

    assert!(matches!(client.send(" \n").await, Err(Error::Invalid(_))));
    let run = query("", scene.options()).await.unwrap();
    assert!(matches!(soon(run.finish()).await, Err(Error::Invalid(_))));
    let run = query(Input::stream(stream::empty::<Prompt>()), scene.options()).await.unwrap();
    let error = soon(run.finish()).await.unwrap_err();
    assert!(matches!(&error, Error::Invalid(why) if why.contains("stream of prompts")), "{error}");
}

#[apply(on_both_engines)]
async fn partial_messages_carry_text_and_pings() {
    // Claude Code passes a ping on after ten seconds of nothing else.
    let reply =
        Reply::thinking("hmm").and(Reply::deltas(3, "é😀 ")).keep_alive(Duration::from_secs(13));
    let scene = Scene::new([reply]).await;
    let messages = scene.messages(scene.options().include_partial_messages(true)).await;

    assert_eq!(messages.iter().filter_map(Message::text_delta).collect::<Vec<_>>(), ["é😀 "; 3]);
    let is_ping = |message| {
        matches!(message, &Message::StreamEvent(PartialMessage { event: StreamEvent::Ping(_), .. }))
    };
    assert!(messages.iter().any(is_ping));
}

#[apply(on_both_engines)]
async fn steering_joins_the_running_turn() {
    let scene = Scene::new([bash("touch began; until [ -e go-on ]; do sleep 0.05; done")]).await;
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    assert!(matches!(client.steer("too early").await, Err(Error::NoTurn)));

    let turn = client.send("start").await.unwrap();
    eventually("the command began", || scene.path("began").exists()).await;
    client.steer("use tabs").await.unwrap();
    // The engine answers in order, so it has the prompt by now.
    client.mcp_server_status().await.unwrap();
    scene.write("go-on", "").unwrap();

    let messages = collect(turn).await;
    let [result] = results(&messages)[..] else { panic!("{messages:?}") };
    assert_eq!(result.user_message_uuids.as_ref().unwrap().len(), 2);
    assert!(scene.last_request().mentions("use tabs"));
}

#[apply(on_both_engines)]
async fn steering_right_behind_a_prompt_does_not_overtake_it() {
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    let turn = client.send("paint the fence").await.unwrap();
    client.steer("in teal").await.unwrap();
    soon(turn.finish()).await.unwrap();

    assert!(scene.api.requests()[0].mentions("paint the fence"));
    assert!(scene.last_request().mentions("in teal"));
}

#[apply(on_both_engines)]
async fn steering_that_comes_too_late_still_belongs_to_its_turn() {
    let scene =
        Scene::new([Reply::text("first").delay(Duration::from_secs(2)), Reply::text("second")])
            .await;
    let client = Client::connect(scene.options()).await.unwrap();
    let turn = client.send("start").await.unwrap();
    scene.api.wait_for_requests(1).await;
    client.steer("also this").await.unwrap();

    assert_eq!(soon(turn.finish()).await.unwrap().text(), "second");
}

#[apply(on_both_engines)]
async fn an_interrupt_stops_the_model_or_a_tool_and_leaves_the_client_usable() {
    let scene = Scene::new([]).await;
    scene.api.on("think", [Reply::text("late").delay(NEVER)]);
    scene.api.on("work", [bash("touch began; sleep 600")]);
    scene.api.on("again", [Reply::text("still here")]);
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();

    let thinking = client.send("think").await.unwrap();
    scene.api.wait_for_requests(1).await;
    client.interrupt().await.unwrap();
    let working = client.send("work").await.unwrap();
    let queued = client.send("again").await.unwrap();
    eventually("the command began", || scene.path("began").exists()).await;
    let controls = client.controls();
    tokio::spawn(async move { controls.interrupt().await }).await.unwrap().unwrap();

    for (turn, reason) in
        [(thinking, TerminalReason::AbortedStreaming), (working, TerminalReason::AbortedTools)]
    {
        let error = turn.finish().await.unwrap_err();
        assert!(matches!(error.outcome(), Some(Outcome::Interrupted(_))), "{error}");
        assert_eq!(error.result().unwrap().terminal_reason, Some(reason));
    }
    assert_eq!(soon(queued.finish()).await.unwrap().text(), "still here");
    client.close().await.unwrap();
}

#[apply(on_both_engines)]
async fn an_interrupt_at_any_moment_stops_that_prompt_and_no_other() {
    let scene = Scene::new([]).await;
    scene.api.on("slow", [Reply::text("late").delay(NEVER)]);
    scene.api.on("quick", [Reply::text("answered")]);
    let client = Client::connect(scene.options()).await.unwrap();

    client.interrupt().await.unwrap();
    for delay in [0, 1, 2, 4, 8, 16, 32] {
        let turn = client.send("slow").await.unwrap();
        tokio::time::sleep(Duration::from_millis(delay)).await;
        client.interrupt().await.unwrap();
        assert!(matches!(turn.outcome().await, Ok(Outcome::Interrupted(_))));
        assert_eq!(ask(&client, "quick").await.text(), "answered");
    }
}

#[apply(on_both_engines)]
async fn an_interrupted_stream_ends_without_an_error() {
    let scene = Scene::new([Reply::text("late").delay(NEVER)]).await;
    let mut run = query("go", scene.options()).await.unwrap();
    run.interrupt().await.unwrap();

    while let Some(message) = soon(run.next()).await {
        message.unwrap();
    }
    assert!(matches!(run.outcome().await, Ok(Outcome::Interrupted(_))));
}

#[apply(on_both_engines)]
async fn a_limit_yields_the_result_and_then_an_error() {
    let scene = Scene::new([bash("true"), bash("true"), bash("true")]).await;
    for (options, limit) in [
        (scene.options().max_turns(1), Limit::Turns),
        (scene.options().max_budget_usd(1e-6), Limit::Budget),
    ] {
        let mut run = query("go", options).await.unwrap();
        let mut last = None;
        let error = loop {
            match soon(run.next()).await.unwrap() {
                Ok(message) => last = Some(message),
                Err(error) => break error,
            }
        };

        assert!(matches!(last, Some(Message::Result(_))));
        assert!(
            matches!(error.outcome(), Some(Outcome::LimitReached(hit, _)) if *hit == limit),
            "{error}"
        );
        assert!(matches!(run.outcome().await, Ok(Outcome::LimitReached(..))));
    }
}

#[apply(on_both_engines)]
async fn a_turn_past_its_time_is_stopped_and_the_session_goes_on() {
    let scene = Scene::new([]).await;
    scene.api.on("slow", [Reply::text("late").delay(NEVER)]);
    let client =
        Client::connect(scene.options().turn_timeout(Duration::from_millis(500))).await.unwrap();

    assert!(soon(client.send("slow").await.unwrap().outcome()).await.unwrap_err().is_timeout());
    client.mcp_server_status().await.unwrap();
}
