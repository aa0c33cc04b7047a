//! Work that outlives its prompt's result.

use std::time::Duration;

use longrein::protocol::OriginKind;
use longrein::{BackgroundWork, Client, Error, Message, Outcome, Wait, query};
use longrein_testkit::Reply;
use serde_json::json;

use crate::support::*;

const UNTIL_RELEASED: &str = "until [ -e release ]; do sleep 0.05; done";

fn in_background(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command, "run_in_background": true }))
}

fn subagent(prompt: &str) -> Reply {
    Reply::tool(
        "Agent",
        json!({ "description": "Help", "prompt": prompt, "run_in_background": true }),
    )
}

#[tokio::test]
async fn approvals_keep_working_until_the_run_is_over() {
    for launch in [in_background(UNTIL_RELEASED), subagent("wait for it")] {
        let scene = Scene::new([
            launch,
            Reply::text("launched"),
            bash("touch late"),
            Reply::text("all done"),
        ])
        .await;
        scene.api.on("wait for it", [bash(UNTIL_RELEASED), Reply::text("released")]);
        let options = scene.options().can_use_tool(async |request| Ok(request.allow()));

        let mut run = query("go", options).await.unwrap();
        while !matches!(soon(run.next()).await.unwrap().unwrap(), Message::Result(_)) {}
        scene.write("release", "").unwrap();

        assert_eq!(soon(run.finish()).await.unwrap().text(), "all done");
        assert!(scene.path("late").exists());
    }
}

#[tokio::test]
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

#[tokio::test]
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

#[tokio::test]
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

#[tokio::test]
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
