//! TodoWrite and the Task tools.

use longrein::hook::TaskCompleted;
use longrein::{Matcher, Message};
use longrein_testkit::Reply;
use serde_json::{Value, json};

use crate::support::*;

fn create(subject: &str) -> Reply {
    Reply::tool("TaskCreate", json!({ "subject": subject, "description": "Soon" }))
}

fn outputs(messages: &[Message]) -> Vec<Value> {
    let output = |message: &Message| match message {
        Message::User(result) => result.tool_use_result.clone(),
        _ => None,
    };
    messages.iter().filter_map(output).collect()
}

#[apply(on_both_engines)]
async fn the_model_and_the_options_decide_which_tools_there_are() {
    let scene = Scene::new([]).await;
    let older = || scene.options().model("claude-opus-4-7");
    for (options, expected) in [
        (scene.options(), [false, false]),
        (scene.options().model("claude-opus-4-8"), [false, false]),
        (scene.options().allowed_tools(["TodoWrite"]), [true, false]),
        (older(), [true, false]),
        (older().env("CLAUDE_CODE_ENABLE_TASKS", "0"), [false, true]),
    ] {
        let messages = scene.messages(options).await;
        let has = |name| init(&messages).tools.iter().any(|tool| tool == name);
        assert_eq!(["TaskCreate", "TodoWrite"].map(has), expected);
    }
}

#[apply(on_both_engines)]
async fn tasks_survive_a_resume() {
    let scene = Scene::new([
        create("Sand"),
        create("Paint"),
        create("Drop"),
        Reply::tool("TaskUpdate", json!({ "taskId": "2", "addBlockedBy": ["1"], "owner": "me" })),
        Reply::tool("TaskUpdate", json!({ "taskId": "3", "status": "deleted" })),
        Reply::text("Planned"),
        Reply::tool("TaskList", json!({})),
        Reply::tool("TaskGet", json!({ "taskId": "1" })),
        create("Admire"),
    ])
    .await;
    let options = scene.options().allowed_tools(["TaskCreate"]);
    let id = scene.finish(options.clone()).await.session_id;
    let told = outputs(&scene.messages(options.resume(id)).await);

    let tasks = json!([
        { "id": "1", "subject": "Sand", "status": "pending", "blockedBy": [] },
        { "id": "2", "subject": "Paint", "status": "pending", "owner": "me", "blockedBy": ["1"] },
    ]);
    assert_eq!(told[0]["tasks"], tasks);
    assert_eq!((&told[1]["task"]["blocks"], &told[2]["task"]["id"]), (&json!(["2"]), &json!("4")));
}

#[apply(on_both_engines)]
async fn a_hook_keeps_a_task_open() {
    let complete = Reply::tool("TaskUpdate", json!({ "taskId": "1", "status": "completed" }));
    let scene = Scene::new([create("Sand"), complete, Reply::tool("TaskList", json!({}))]).await;
    let options = scene.options().allowed_tools(["TaskCreate"]);
    let options =
        options.hook(Matcher::any(), async |event: TaskCompleted| Ok(event.block("Still rough")));
    let told = outputs(&scene.messages(options).await);

    assert_eq!(told[2]["tasks"][0]["status"], "pending");
    assert!(scene.last_request().mentions("Still rough"));
}

#[apply(on_both_engines)]
async fn todos_survive_a_resume() {
    let todos = json!([{ "content": "Sand", "status": "pending", "activeForm": "Sanding" }]);
    let write = |todos: &Value| Reply::tool("TodoWrite", json!({ "todos": todos }));
    let scene = Scene::new([write(&todos), Reply::text("Planned"), write(&json!([]))]).await;
    let options = scene.options().allowed_tools(["TodoWrite"]).env("CLAUDE_CODE_ENABLE_TASKS", "0");
    let id = scene.finish(options.clone()).await.session_id;
    let told = outputs(&scene.messages(options.resume(id)).await);

    assert!(on_cli() || told[0]["oldTodos"] == todos, "{told:?}");
    assert_eq!(told[0]["newTodos"], json!([]));
}
