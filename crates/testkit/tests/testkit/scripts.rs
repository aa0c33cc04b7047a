//! Which reply a request gets, and what is recorded.

use longrein_testkit::{Reply, ScriptedApi};
use serde_json::json;

use crate::client::*;

#[tokio::test]
async fn assistant_turns_pick_the_reply() {
    let api = ScriptedApi::start(["one", "two"].map(Reply::text)).await.unwrap();
    let system = json!({ "role": "system", "content": "a reminder" });
    let second = [user("a"), assistant("b"), assistant("c"), user("d"), system.clone()];
    assert_eq!(say(&api, &second).await, "two");
    assert_eq!(say(&api, &[user("a")]).await, "one");

    let calls = assistant([call("1"), call("2")]);
    let results = user([result("1", "first"), result("2", [text("x"), text("y")])]);
    let third = [&second[..], &[calls, results, system]].concat();
    assert_eq!(say(&api, &third).await, "done: x\ny");
    assert_eq!(say(&api, &[&third[..], &[assistant("e"), user("f")]].concat()).await, "ok");
}

#[tokio::test]
async fn the_newest_marker_picks_the_script() {
    let api = ScriptedApi::start(["start 1", "start 2"].map(Reply::text)).await.unwrap();
    api.on("job 1", ["A1", "A2"].map(Reply::text));
    api.on("job 10", [Reply::text("B1")]);
    for (messages, expected) in [
        (vec![user("hi"), assistant("x"), user("do job 1")], "A1"),
        (vec![user("do job 1"), assistant("job 10"), user("go on")], "A2"),
        (vec![user("do job 10")], "B1"),
        (vec![user([text("job 10"), text("job 1")])], "A1"),
        (vec![user("job 10"), assistant("x"), user("go on")], "ok"),
        (vec![user("hi"), assistant([call("1")]), user([result("1", "job 1")])], "start 2"),
    ] {
        assert_eq!(say(&api, &messages).await, expected, "{messages:?}");
    }
}

#[tokio::test]
async fn requests_are_recorded() {
    let api = ScriptedApi::start([]).await.unwrap();
    assert!(api.last_request().is_none());
    let mut failure = result("1", "no \"such\" file");
    failure["is_error"] = true.into();
    let mut sent = body(&[user("hi"), assistant([call("1")]), user([failure])]);
    sent["system"] = json!([text("Be brief."), text("Be kind.")]);
    sent["tools"] = json!([{ "name": "Read" }, { "name": "Bash" }]);
    tokio::join!(api.wait_for_requests(1), send(&api, &sent));

    let request = api.last_request().unwrap();
    assert_eq!(request.body(), &sent);
    assert_eq!((request.header("X-Api-Key"), request.header("other")), (Some("a key"), None));
    assert_eq!(request.model(), "a-model");
    assert_eq!(request.system(), "Be brief.\nBe kind.");
    assert_eq!(request.tool_names(), ["Read", "Bash"]);
    assert!(request.mentions("\"such\"") && !request.mentions("Be brief"));
    let [result] = &request.tool_results()[..] else { panic!("{request:?}") };
    assert_eq!((&*result.tool_use_id, &*result.text), ("1", "no \"such\" file"));
    assert!(result.is_error);
}

#[tokio::test]
async fn one_connection_serves_every_route_until_the_server_is_dropped() {
    let api = ScriptedApi::start([]).await.unwrap();
    let mut connection = Connection::to(&api).await;
    for (path, field, expected) in [
        (
            "/v1/messages/count_tokens",
            "/input_tokens",
            json!(hello(false).to_string().len().div_ceil(4)),
        ),
        ("/v1/other", "/error/type", json!("not_found_error")),
        ("/v1/messages", "/content/0/text", json!("ok")),
    ] {
        let reply = json_of(connection.post(path, hello(false)).await.unwrap()).await;
        assert_eq!(reply.pointer(field), Some(&expected));
    }
    assert_eq!(api.requests().len(), 1);

    drop(api);
    // The runtime needs a turn to end the server's tasks, so one more request may get through.
    let _ = connection.post("/v1/messages", hello(false)).await;
    assert!(connection.post("/v1/messages", hello(false)).await.is_err());
}

#[tokio::test]
async fn many_sessions_share_a_server() {
    let api = ScriptedApi::start([Reply::text("one")]).await.unwrap();
    let messages = [user("hi")];
    let replies = futures_util::future::join_all((0..100).map(|_| say(&api, &messages))).await;
    assert_eq!(replies, ["one"; 100]);
    assert_eq!(api.requests().len(), 100);
}

#[tokio::test]
async fn a_body_of_over_100_mb_is_accepted() {
    let api = ScriptedApi::start([]).await.unwrap();
    let huge = body(&[user("FILL")]).to_string().replace("FILL", &"x".repeat(101 << 20));
    assert_eq!(send(&api, huge).await.status(), 200);
}

#[tokio::test]
async fn a_skimming_server_follows_the_script_and_keeps_no_conversation() {
    let api = ScriptedApi::start(["one", "two"].map(Reply::text)).await.unwrap().skimming();
    let system = json!({ "role": "system", "content": "a reminder" });
    assert_eq!(say(&api, &[user("a")]).await, "one");
    let second = [user("a"), assistant("b"), system, assistant("c"), user("d")];
    assert_eq!(say(&api, &second).await, "two");
    assert!(api.requests().iter().map(|request| request.mentions("a")).eq([false; 2]));
}
