//! Paths, variables and output that are written in unusual ways.

use longrein_engine::Resources;
use longrein_protocol::Secret;
use longrein_testkit::Reply;
use serde_json::json;

use crate::support::{Host, Scene, bash};

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_directory_that_json_cannot_name_is_refused() {
    use std::os::unix::ffi::OsStrExt;

    let scene = Scene::new([]).await;
    let cwd = scene.sealed.cwd().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&cwd).unwrap();
    let mut config = scene.config(None);
    config.cwd = Some(cwd);
    let started = longrein_engine::start(config, Resources::default()).await;
    let error = started.unwrap_err().to_string();
    assert!(error.contains("is not UTF-8"), "{error}");
}

#[tokio::test]
async fn a_failing_hook_still_denies_behind_a_byte_order_mark() {
    let scene = Scene::new([bash("touch x"), Reply::text("Done")]).await;
    let denial = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny" });
    let output = json!({ "hookSpecificOutput": denial });
    scene.sealed.write("answer", format!("\u{feff}{output}")).unwrap();
    let hook = json!({ "type": "command", "command": "cat answer; exit 1" });
    let mut config = scene.config(None);
    config.settings = Some(Secret(json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } })));
    let result = Host::embedded(config, Resources::default()).await.ask("Go").await;
    assert_eq!(result["permission_denials"][0]["tool_name"], "Bash");
    assert!(!scene.sealed.path("x").exists());
}

#[tokio::test]
async fn a_blank_token_counts_as_unset() {
    let scene = Scene::new([Reply::text("Done")]).await;
    let mut config = scene.config(None);
    config.env.set("ANTHROPIC_AUTH_TOKEN", " ");
    let mut host = Host::embedded(config, Resources::default()).await;
    host.say("Go").await;
    assert_eq!(host.until("init").await["apiKeySource"], "ANTHROPIC_API_KEY");
}

#[tokio::test]
async fn the_model_hears_which_field_is_missing() {
    let scene =
        Scene::new([Reply::tool("Agent", json!({ "description": "A" })), Reply::text("Done")])
            .await;
    Host::embedded(scene.config(None), Resources::default()).await.ask("Go").await;
    assert!(scene.api.requests()[1].mentions("missing field `prompt`"));
}
