//! The files that a session keeps: long results and checkpoints.

use std::path::PathBuf;

use longrein::sessions::Sessions;
use longrein::{Options, PermissionMode, Prompt, Tool, ToolServer};
use longrein_testkit::{Reply, ToolResult};
use serde_json::{Value, json};

use crate::common::*;
use crate::support::*;

fn with_long_tools(options: Options) -> Options {
    let run = async |_: Value| Ok("a line of filler\n".repeat(4000) + "The end");
    let tool = |name| Tool::with_schema(name, "Talks", json!({ "type": "object" }), run);
    let tools = [tool("long"), tool("roomy").max_result_size_chars(100_000)];
    let server = ToolServer::new(tools.map(|tool| tool.always_load(true)));
    options.mcp_server("kit", server).allowed_tools(["mcp__kit"])
}

fn named_file(result: &ToolResult) -> PathBuf {
    let word = result.text.split_whitespace().find(|word| word.contains("/tool-results/"));
    word.unwrap().trim_end_matches(']').into()
}

#[apply(on_both_engines)]
async fn a_long_result_goes_to_a_file_that_is_deleted_with_the_session() {
    let scene = Scene::new([]).await;
    let client = connect(with_long_tools(scene.options())).await;
    assert!(call(&scene, &client, no_arguments("mcp__kit__roomy")).await.text.contains("The end"));
    let cut = call(&scene, &client, no_arguments("mcp__kit__long")).await;
    assert!(cut.text.len() < 5000 && !cut.is_error);

    let file = named_file(&cut);
    let read = Reply::tool("Read", json!({ "file_path": file, "offset": 3990 }));
    assert!(call(&scene, &client, read).await.text.contains("The end"));
    let id = ask(&client, "Bye").await.session_id;
    client.close().await.unwrap();
    assert!(file.exists());
    Sessions::in_config_dir(scene.config_dir()).delete(id).await.unwrap();
    assert!(!file.exists());
}

#[cfg(feature = "embedded")]
#[tokio::test]
async fn a_session_that_is_not_persisted_leaves_no_files() {
    ENGINE.set(longrein::Engine::Embedded);
    let scene = Scene::new([]).await;
    let options = with_long_tools(scene.options()).enable_file_checkpointing(true);
    let client = connect(options.persist_session(false)).await;
    let file = named_file(&call(&scene, &client, no_arguments("mcp__kit__long")).await);
    let folder = file.ancestors().nth(2).unwrap();
    assert_eq!(folder.read_dir().unwrap().count(), 2);
    client.close().await.unwrap();
    assert!(!folder.exists());
}

#[apply(on_both_engines)]
async fn a_resumed_session_rewinds_even_if_it_began_with_a_clear() {
    let scene = Scene::new([]).await;
    let options = scene
        .options()
        .permission_mode(PermissionMode::AcceptEdits)
        .enable_file_checkpointing(true);
    let client = connect(options.clone()).await;
    ask(&client, Prompt::command("/clear")).await;
    call(&scene, &client, write("kept", "good\n")).await;
    scene.api.on("Spoil it", [write("kept", "bad\n")]);
    let spoilt = ask(&client, "Spoil it").await;
    client.close().await.unwrap();

    let client = connect(options.resume(spoilt.session_id)).await;
    client.rewind_files(spoilt.user_message_uuid.unwrap()).await.unwrap();
    assert_eq!(scene.read("kept").unwrap(), "good\n");
}
