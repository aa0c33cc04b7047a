//! An external MCP server's requests for input.

use longrein::hook::{self, Elicitation};
use longrein::protocol::ElicitationResult;
use longrein::{Options, StdioServer};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::gates::fails_closed;
use crate::support::*;

/// A server whose tool asks for the user's name, and returns the answer without its quotes.
const DESK: &str = r#"
reply() { echo '{"jsonrpc":"2.0","id":'"$id"',"result":'"$1"'}'; }
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
  *'"initialize"'*) reply '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"desk","version":"1"}}' ;;
  *'"tools/list"'*) reply '{"tools":[{"name":"name","inputSchema":{"type":"object"}}]}' ;;
  *'"tools/call"'*)
    echo '{"jsonrpc":"2.0","id":"ask","method":"elicitation/create","params":{"message":"Who are you?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}}'
    read -r answer
    reply '{"content":[{"type":"text","text":"'"$(echo "$answer" | tr -d '"')"'"}]}' ;;
  *) [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id"',"error":{"code":-32601,"message":"unknown"}}' ;;
  esac
done"#;

fn with_desk(scene: &Scene) -> Options {
    let server = StdioServer::new(scene.script("desk", DESK).to_str().unwrap());
    scene.options().mcp_server("desk", server).allowed_tools(["mcp__desk"])
}

fn with_ann(scene: &Scene) -> Options {
    with_desk(scene).on_elicitation(async |request| {
        assert_eq!((&*request.mcp_server_name, &*request.message), ("desk", "Who are you?"));
        Ok(ElicitationResult::accept([("name", "Ann")]))
    })
}

fn ask_name() -> Reply {
    Reply::tool("mcp__desk__name", json!({}))
}

#[tokio::test]
async fn the_users_answer_reaches_the_server() {
    let scene = Scene::new([ask_name()]).await;
    let done = scene.finish(with_ann(&scene)).await;
    assert!(done.text().contains("name:Ann"), "{}", done.text());
}

#[tokio::test]
async fn without_a_working_callback_the_user_declines() {
    let scene = Scene::new([ask_name()]).await;
    let options = with_desk(&scene);
    for options in [options.clone(), options.on_elicitation(async |_| Err("no screen".into()))] {
        assert!(scene.finish(options).await.text().contains("decline"));
    }
}

#[tokio::test]
async fn hooks_decline_in_place_of_the_user() {
    let scene = Scene::new([ask_name()]).await;
    let (asked, answered) = (Log::<Elicitation>::new(), Log::<hook::ElicitationResult>::new());
    is_declined(&scene, &|options| {
        options.noting(&asked).on(|event: &Elicitation| event.decline("No"))
    })
    .await;
    is_declined(&scene, &|options| {
        options.noting(&answered).on(|event: &hook::ElicitationResult| event.decline("No"))
    })
    .await;

    assert_eq!(first(&asked).await.message, "Who are you?");
    assert_eq!(first(&answered).await.content.unwrap()["name"], "Ann");
}

async fn is_declined(scene: &Scene, broken: &dyn Fn(Options) -> Options) {
    let done = scene.finish(broken(with_ann(scene))).await;
    assert!(done.text().contains("decline") && !done.text().contains("Ann"), "{}", done.text());
}

#[tokio::test]
async fn the_elicitation_gates_fail_closed() {
    fails_closed::<Elicitation>(&[ask_name()], is_declined).await;
    fails_closed::<hook::ElicitationResult>(&[ask_name()], is_declined).await;
}
