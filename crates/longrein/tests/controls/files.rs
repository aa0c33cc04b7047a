//! Rewinding and reading files.

use std::time::UNIX_EPOCH;

use longrein::PermissionMode;
use longrein::protocol::FileEncoding;
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn a_rewind_restores_edited_files_and_removes_new_ones() {
    let scene = Scene::new([]).await;
    let options = scene.options().permission_mode(PermissionMode::AcceptEdits);
    let client = connect(options.enable_file_checkpointing(true)).await;
    call(&scene, &client, write("kept", "good\n")).await;
    scene.api.on("Spoil it", [write("kept", "bad\n"), write("new", "junk\n")]);
    let turn = client.send("Spoil it").await.unwrap();
    let prompt = turn.prompt_id().clone();
    soon(turn.finish()).await.unwrap();

    let preview = client.preview_rewind(&prompt).await.unwrap();
    assert_eq!(preview.files_changed.unwrap(), [scene.path("kept"), scene.path("new")]);
    assert_eq!(scene.read("kept").unwrap(), "bad\n");

    assert!(client.rewind_files(&prompt).await.unwrap().can_rewind);
    assert_eq!(scene.read("kept").unwrap(), "good\n");
    assert!(!scene.path("new").exists());

    assert!(!client.preview_rewind("unknown").await.unwrap().can_rewind);
    assert_refused(client.rewind_files("unknown").await);
}

#[apply(on_both_engines)]
async fn a_rewind_without_checkpoints_is_refused() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options()).await;
    let turn = client.send("go").await.unwrap();
    let prompt = turn.prompt_id().clone();
    soon(turn.finish()).await.unwrap();
    assert_refused(client.rewind_files(prompt).await);
}

#[apply(on_both_engines)]
async fn only_the_sessions_files_can_be_read() {
    let scene = Scene::new([]).await;
    let path = scene.write("a", "hello").unwrap();
    let outside = scene.write(scene.root().join("outside"), "secret").unwrap();
    let client = connect(scene.options()).await;

    let start = client.read_file("a", FileEncoding::Utf8, Some(2)).await.unwrap();
    assert_eq!((&*start.contents, start.truncated, start.abs_path), ("he", Some(true), path));
    assert_eq!(
        client.read_file("a", FileEncoding::Base64, None).await.unwrap().contents,
        "aGVsbG8="
    );
    assert_refused(client.read_file(outside, FileEncoding::Utf8, None).await);
    assert_refused(client.read_file("gone", FileEncoding::Utf8, None).await);
}

#[apply(on_both_engines)]
async fn a_seeded_file_counts_as_read_unless_it_has_changed() {
    let scene = Scene::new([]).await;
    let path = scene.write("a", "old").unwrap();
    let options = scene.options().model(HAIKU).permission_mode(PermissionMode::AcceptEdits);
    let client = connect(options).await;
    let edit = json!({ "file_path": path, "old_string": "old", "new_string": "new" });

    for (seen, text) in [(UNIX_EPOCH, "old"), (path.metadata().unwrap().modified().unwrap(), "new")]
    {
        client.seed_read_state(&path, seen).await.unwrap();
        call(&scene, &client, Reply::tool("Edit", edit.clone())).await;
        assert_eq!(scene.read("a").unwrap(), text);
    }
}

#[apply(on_both_engines)]
async fn checkpoints_belong_to_the_conversation_that_follows_a_clear() {
    let scene = Scene::new([]).await;
    scene.api.on("write it", [write("new.txt", "new")]);
    let options = scene.options().enable_file_checkpointing(true).allowed_tools(["Edit", "Write"]);
    let client = connect(options.clone()).await;
    ask(&client, "one").await;
    ask(&client, longrein::Prompt::command("/clear")).await;
    let turn = client.send("write it").await.unwrap();
    let prompt = turn.prompt_id().clone();
    let id = soon(turn.finish()).await.unwrap().session_id;
    client.close().await.unwrap();
    assert!(scene.path("new.txt").exists());

    let resumed = connect(options.resume(id)).await;
    resumed.rewind_files(prompt).await.unwrap();
    assert!(!scene.path("new.txt").exists());
}
