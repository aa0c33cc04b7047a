//! Which conversation a session carries on.

use longrein::sessions::Sessions;
use longrein::{Client, Error, Message, MessageId, PermissionMode};
use longrein_testkit::Reply;
use serde_json::json;

use crate::refusal;
use crate::support::*;

const ID: &str = "7d1c2a52-58d4-4f0b-9c3e-2b6f1e0a9d47";
const FORK_ID: &str = "0b8f6c1e-3a7d-4e25-8f90-5c4d2e1a7b63";

#[apply(on_both_engines)]
async fn a_session_is_named_resumed_forked_and_continued() {
    let scene = Scene::new(["First.", "Second.", "Third."].map(Reply::text)).await;
    let first = scene.finish(scene.options().session_id(ID).title("--verbose")).await;
    assert_eq!(first.session_id.as_str(), ID);
    let info = Sessions::in_config_dir(scene.config_dir()).info(ID).await.unwrap();
    assert_eq!(info.custom_title.as_deref(), Some("--verbose"));

    let fork =
        scene.finish(scene.options().resume(ID).fork_session(true).session_id(FORK_ID)).await;
    assert_eq!((fork.session_id.as_str(), fork.text()), (FORK_ID, "Second."));
    let resumed = scene.finish(scene.options().resume(ID)).await;
    assert_eq!((resumed.session_id.as_str(), resumed.text()), (ID, "Second."));
    let continued = scene.finish(scene.options().continue_conversation(true)).await;
    assert_eq!((continued.session_id.as_str(), continued.text()), (ID, "Third."));
}

#[apply(on_both_engines)]
async fn a_resume_can_drop_one_named_turn() {
    let scene = Scene::new(["First.", "Second."].map(Reply::text)).await;
    let client = Client::connect(scene.options().session_id(ID)).await.unwrap();
    let messages = collect(client.send("one").await.unwrap()).await;
    let reply = messages.into_iter().find_map(|message| match message {
        Message::Assistant(reply) => Some(reply.uuid),
        _ => None,
    });
    let regretted = ask(&client, "a regret").await.user_message_uuid.unwrap();
    client.close().await.unwrap();
    let rewound = scene.options().resume(ID).resume_session_at(reply.unwrap());

    let error = refusal(rewound.clone().resume_drops_turn(MessageId::random())).await;
    assert!(matches!(error, Error::Startup(_) | Error::Invalid(_)), "{error}");
    scene.finish(rewound.resume_drops_turn(regretted)).await;
    assert!(scene.last_request().mentions("First.") && !scene.last_request().mentions("a regret"));
}

#[apply(on_both_engines)]
async fn a_session_that_is_not_persisted_cannot_be_resumed() {
    let scene = Scene::new([]).await;
    let done = scene.finish(scene.options().persist_session(false)).await;
    let error = refusal(scene.options().resume(done.session_id)).await;
    assert!(matches!(error, Error::SessionNotFound(_)), "{error}");
}

#[apply(on_both_engines)]
async fn checkpoints_let_an_edit_be_undone() {
    let scene = Scene::new([]).await;
    let file = scene.path("new");
    scene.api.on("go", [Reply::tool("Write", json!({ "file_path": file, "content": "Hi" }))]);
    let options = scene.options().permission_mode(PermissionMode::AcceptEdits);
    let client = Client::connect(options.enable_file_checkpointing(true)).await.unwrap();
    let prompt = ask(&client, "go").await.user_message_uuid.unwrap();
    assert!(file.exists());
    client.rewind_files(prompt).await.unwrap();
    assert!(!file.exists());
}

#[apply(on_both_engines)]
async fn a_session_is_listed_with_its_branch() {
    let scene = Scene::new([]).await;
    assert!(scene.command("git").args(["init", "-qb", "fix/it"]).status().unwrap().success());
    let done = scene.finish(scene.options()).await;

    let sessions = Sessions::in_config_dir(scene.config_dir());
    assert_eq!(sessions.info(done.session_id).await.unwrap().git_branch.unwrap(), "fix/it");
}
