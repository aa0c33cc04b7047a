//! What a run does when the model's API fails, refuses or misbehaves.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use longrein::{Error, Input, Message, SystemMessage, Wait, query};
use longrein_testkit::{Fault, Reply};

use crate::support::*;

#[apply(on_both_engines)]
async fn refused_credentials_are_not_retried_for_minutes() {
    let scene = Scene::new([Reply::error(401)]).await;
    let error = soon(query("go", scene.options()).await.unwrap().finish()).await.unwrap_err();

    assert!(error.is_authentication(), "{error}");
    assert!(scene.api.requests().len() <= 4);
}

#[apply(on_both_engines)]
async fn passing_faults_are_reported_and_survived_and_no_tool_runs_twice() {
    let limited = Fault::RateLimit { retry_after: Duration::from_secs(1) };
    let faults = [limited, Fault::Status(529), Fault::Cut, Fault::ErrorEvent];
    futures_util::future::join_all(faults.map(async |fault| {
        // A stream breaks in the text, so the second call is whole by then.
        let failing = bash("echo b >>ran").and(Reply::text("Running")).fail_first(1, fault);
        let scene = Scene::new([bash("echo a >>ran"), failing, Reply::text("through")]).await;
        let messages = scene.messages(scene.options().allowed_tools(["Bash"])).await;

        assert_eq!(results(&messages)[0].text(), "through", "{fault:?}");
        assert_eq!(scene.read("ran").unwrap(), "a\nb\n", "{fault:?}");
        let wait = messages.iter().find_map(|message| match message {
            Message::System(SystemMessage::ApiRetry(retry)) => Some(retry.retry_delay_ms),
            _ => None,
        });
        // Claude Code keeps what it has of a broken stream, and says nothing.
        let is_silent = on_cli() && matches!(fault, Fault::Cut | Fault::ErrorEvent);
        let least = if fault == limited { 1000.0 } else { 1.0 };
        assert!(is_silent || wait >= Some(least), "{fault:?}: {wait:?}");
    }))
    .await;
}

#[apply(on_both_engines)]
async fn a_deadline_ends_a_run_that_stalls_or_never_runs_out_of_prompts() {
    let scene = Scene::new([]).await;
    scene.api.on("stall", [Reply::deltas(2, "Hi").fail_first(usize::MAX, Fault::Stall)]);
    let endless = Input::stream(stream::iter(["one"]).chain(stream::pending()));
    for input in ["stall".into(), endless] {
        let options = scene.options().run_timeout(Duration::from_millis(500));
        let error = soon(query(input, options).await.unwrap().finish()).await.unwrap_err();
        assert!(matches!(error, Error::Timeout { waiting_for: Wait::Run, .. }), "{error}");
    }
}

#[cfg(feature = "embedded")]
mod embedded {
    use longrein::sessions::{Entry, MemoryStore, Part, Sessions};
    use longrein::{Client, Limit, Outcome, Prompt, SessionId};
    use serde_json::json;

    use super::*;

    const UNBOUND: Fault = Fault::BadRequest(
        "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a \
         different conversation.",
    );

    async fn scene(replies: impl IntoIterator<Item = Reply>) -> Scene {
        ENGINE.set(longrein::Engine::Embedded);
        Scene::new(replies).await
    }

    #[tokio::test]
    async fn a_stall_is_reported_as_a_retry() {
        let scene = scene([Reply::deltas(2, "Hi").fail_first(1, Fault::Stall)]).await;
        let options = scene.options().stream_idle_timeout(Duration::from_secs(1));
        let messages = scene.messages(options).await;

        assert!(messages.iter().any(|m| matches!(m, Message::System(SystemMessage::ApiRetry(_)))));
        assert_eq!(results(&messages)[0].text(), "HiHi");
    }

    #[tokio::test]
    async fn a_discarded_attempt_is_paid_for_and_can_spend_the_budget() {
        let costly = || Reply::text("Hi").usage(100_000, 1).fail_first(1, Fault::Cut);
        let scene = scene([costly()]).await;
        let retried = scene.finish(scene.options()).await.session_cost_usd;
        let once = scene.finish(scene.options()).await.session_cost_usd;
        assert!((1.9..2.1).contains(&(retried / once)), "{retried} and {once}");

        // A tool's own request to the model counts alike.
        let search = Reply::tool("WebSearch", json!({ "query": "tides" }));
        for (marker, first, requests) in [("direct", costly(), 1), ("indirect", search, 2)] {
            scene.api.on(marker, [first]);
            scene.api.on("tides", [costly()]);
            let before = scene.api.requests().len();
            let options = scene.options().allowed_tools(["WebSearch"]).max_budget_usd(once / 2.0);
            let outcome = soon(query(marker, options).await.unwrap().outcome()).await.unwrap();
            assert!(matches!(outcome, Outcome::LimitReached(Limit::Budget, _)), "{outcome:?}");
            assert_eq!(scene.api.requests().len() - before, requests);
        }
    }

    #[tokio::test]
    async fn the_calls_of_a_reply_that_is_refused_or_unusable_do_not_run() {
        for reason in ["refusal", "schema_enforcement_failed"] {
            let scene = scene([bash("touch ran").stop_reason(reason)]).await;
            let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
            let outcome = soon(client.send("go").await.unwrap().outcome()).await.unwrap();

            assert!(matches!(outcome, Outcome::Failed(_)), "{outcome:?}");
            ask(&client, "again").await;
            assert!(!scene.path("ran").exists());
        }
    }

    #[tokio::test]
    async fn a_gateway_that_repeats_an_id_gets_each_call_run_once() {
        let call = |word| {
            let input = json!({ "command": format!("echo {word} >>ran") });
            Reply::block(json!({ "type": "tool_use", "id": "0", "name": "Bash", "input": input }))
        };
        let scene = scene([call("a").and(call("a")), call("b")]).await;
        scene.finish(scene.options().allowed_tools(["Bash"])).await;

        assert_eq!(scene.read("ran").unwrap(), "a\nb\n");
        assert_eq!(scene.tool_results().len(), 2);
    }

    #[tokio::test]
    async fn a_damaged_history_is_repaired_the_same_way_each_time() {
        let scene = scene([]).await;
        let (store, id) = (Sessions::new(MemoryStore::new()), SessionId::random());
        let source =
            json!({ "type": "base64", "media_type": "image/png", "data": "A".repeat(6 << 20) });
        let contents = [
            json!([{ "type": "text", "text": "" }, { "type": "image", "source": source }]),
            json!([
                { "type": "server_tool_use", "id": "s", "name": "web_search", "input": {} },
                { "type": "tool_use", "id": "t", "name": "Bash", "input": { "command": "touch ran" } },
            ]),
        ];
        let (writer, mut parent) = (store.create(&id, scene.cwd()).await.unwrap(), None);
        for (role, content) in ["user", "assistant"].into_iter().zip(contents) {
            let (uuid, message) =
                (SessionId::random(), json!({ "role": role, "content": content }));
            let row =
                json!({ "type": role, "uuid": uuid, "parentUuid": parent, "message": message });
            writer.append(&Part::MAIN, [Entry::new(&row).unwrap()]);
            parent = Some(uuid);
        }
        writer.close().await.unwrap();

        let options = scene.options().allowed_tools(["Bash"]).session_store(store).resume(&id);
        scene.finish(options.clone()).await;
        scene.finish(options).await;

        let [first, second] = &scene.api.requests()[..] else { panic!("a request was repeated") };
        assert!(first.mentions("Image left out") && !first.mentions("server_tool_use"));
        assert!(first.tool_results()[0].is_error && !scene.path("ran").exists());
        assert_eq!(first.body()["messages"][1], second.body()["messages"][1]);
        assert_eq!(first.tool_results(), second.tool_results());
    }

    #[tokio::test]
    async fn a_pdf_that_the_api_refuses_does_not_end_the_session() {
        const REASON: &str = "The PDF specified was not valid.";
        let read = Reply::tool("Read", json!({ "file_path": "torn.pdf" }));
        let answer = Reply::text("It is damaged.").fail_first(1, Fault::BadRequest(REASON));
        let scene = scene([read, answer]).await;
        scene.write("torn.pdf", "%PDF-1.7 and no more").unwrap();

        assert_eq!(scene.finish(scene.options()).await.text(), "It is damaged.");
        assert!(scene.api.requests()[1].mentions("application/pdf"));
        assert!(!scene.last_request().mentions("application/pdf"));
        assert!(scene.tool_results()[0].text.contains(REASON));
    }

    #[tokio::test]
    async fn thinking_that_the_api_refuses_ends_neither_the_session_nor_a_summary() {
        let thoughtful = |thought: &str| Reply::thinking(thought).and(Reply::text("So"));
        let scene = scene([thoughtful("First"), thoughtful("Second").fail_first(1, UNBOUND)]).await;
        scene.api.on("the summary alone", [Reply::text("In short").fail_first(1, UNBOUND)]);
        let client = Client::connect(scene.options()).await.unwrap();
        ask(&client, "one").await;
        ask(&client, "two").await;
        assert!(
            scene.api.requests()[1].mentions("First") && !scene.last_request().mentions("First")
        );

        ask(&client, Prompt::command("/compact")).await;
        ask(&client, "three").await;
        assert!(scene.last_request().mentions("In short"));
    }
}
