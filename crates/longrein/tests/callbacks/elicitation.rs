//! An external MCP server's requests for input.

use longrein::Options;
use longrein::hook::{self, Elicitation};
use longrein::protocol::ElicitationResult;
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::gates::fails_closed;
use crate::mcp_server::*;
use crate::support::*;

fn with_desk(scene: &Scene) -> Options {
    scene.options().mcp_server("desk", stdio_server()).allowed_tools(["mcp__desk"])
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

#[apply(on_both_engines)]
async fn the_users_answer_reaches_the_server() {
    let scene = Scene::new([ask_name()]).await;
    let http = HttpServer::start(&scene).await;
    for options in [with_ann(&scene), with_ann(&scene).mcp_server("desk", http.at("/mcp"))] {
        let done = scene.finish(options).await;
        assert!(done.text().contains("accept Ann"), "{}", done.text());
    }
}

#[apply(on_both_engines)]
async fn without_a_working_callback_the_user_declines() {
    let scene = Scene::new([ask_name()]).await;
    let options = with_desk(&scene);
    for options in [options.clone(), options.on_elicitation(async |_| Err("no screen".into()))] {
        assert!(scene.finish(options).await.text().contains("decline"));
    }
}

#[apply(on_both_engines)]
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

#[apply(on_both_engines)]
async fn the_elicitation_gates_fail_closed() {
    fails_closed::<Elicitation>(&[ask_name()], is_declined).await;
    fails_closed::<hook::ElicitationResult>(&[ask_name()], is_declined).await;
}
