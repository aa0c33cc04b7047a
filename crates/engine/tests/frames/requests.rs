//! What the model is sent, and when it no longer is.

use longrein_engine::Resources;
use longrein_protocol::SystemPrompt;
use longrein_testkit::Reply;

use crate::support::{Host, Scene, bash, read, session_of, unmarked};

#[tokio::test]
async fn each_request_extends_the_last_even_across_a_resume() {
    let scene =
        Scene::new([Reply::thinking("Hm").and(read("sub/a")).and(read("b")), bash("touch x")])
            .await;
    for file in ["CLAUDE.md", "sub/CLAUDE.md", "sub/a", "b"] {
        scene.sealed.write(file, format!("The text of <{file}>")).unwrap();
    }
    let start = async |id: Option<&str>| {
        let mut config = scene.config(id);
        config.system_prompt = SystemPrompt::preset();
        Host::embedded(config, Resources::default()).await
    };
    let mut host = start(None).await;
    host.say("Look at @b").await;
    let approval = host.until("can_use_tool").await;
    host.say("Steering").await;
    host.answer(&approval).await;
    let result = host.result().await;
    host.close().await;
    start(Some(session_of(&result))).await.ask("Go on").await;

    let requests = scene.api.requests();
    assert!(requests[0].body().to_string().len() < 22_000);
    assert!(requests[0].mentions("<CLAUDE.md>") && requests[0].mentions("<b>"));
    assert!(requests[1].mentions("<sub/CLAUDE.md>") && requests[2].mentions("Steering"));
    let bodies: Vec<_> = requests.iter().map(|request| unmarked(request.body())).collect();
    for pair in bodies.windows(2) {
        let mut shortened = pair[1].clone();
        let messages = shortened["messages"].as_array_mut().unwrap();
        messages.truncate(messages.len() - 2);
        assert_eq!(shortened.to_string(), pair[0].to_string());
    }
    let last = bodies[3]["messages"].as_array().unwrap().last().unwrap();
    assert_eq!(last["content"].as_array().unwrap().len(), 1, "{last}");
}

#[tokio::test]
async fn nothing_more_is_done_once_the_budget_is_spent() {
    let scene = Scene::new([bash("touch x").usage(1_000_000, 1)]).await;
    let mut config = scene.config(None);
    config.max_budget_usd = Some(0.5);
    let mut host = Host::embedded(config, Resources::default()).await;
    for prompt in ["Go", "Again"] {
        assert_eq!(host.ask(prompt).await["subtype"], "error_max_budget_usd");
    }
    assert_eq!(scene.api.requests().len(), 1);
    assert!(!scene.sealed.path("x").exists());
}
