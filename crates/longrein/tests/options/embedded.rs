//! What the embedded engine lacks is refused by name.

use longrein::hook::WorktreeRemove;
use longrein::{Client, Engine, Error, Matcher, PermissionMode};
use serde_json::json;

use crate::support::*;
use crate::{assert_mentions, refusal};

#[track_caller]
fn assert_unsupported(error: &Error, name: &str) {
    assert!(matches!(error, Error::Unsupported { .. }), "{name}: {error:?}");
    assert_mentions(error, name);
}

#[tokio::test]
async fn options_settings_variables_and_hook_events() {
    ENGINE.set(Engine::Embedded);
    let scene = Scene::new([]).await;
    let options = || scene.options();
    let hook = async |event: WorktreeRemove| Ok(event.proceed());
    for (options, name) in [
        (options().cli_path("claude"), "cli_path"),
        (options().extra_arg("name", "value"), "extra_args"),
        (options().permission_mode(PermissionMode::Auto), "auto"),
        (options().tools(["CronCreate"]), "CronCreate"),
        (options().settings(json!({ "apiKeyHelper": "true" })), "apiKeyHelper"),
        (options().env("CLAUDE_CODE_USE_BEDROCK", "1"), "CLAUDE_CODE_USE_BEDROCK"),
        (options().hook(Matcher::any(), hook), "WorktreeRemove"),
    ] {
        assert_unsupported(&refusal(options).await, name);
    }
}

#[tokio::test]
async fn a_control_which_leaves_the_session_usable() {
    ENGINE.set(Engine::Embedded);
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    let error = client.set_permission_mode(PermissionMode::Auto).await.unwrap_err();
    assert_unsupported(&error, "set_permission_mode");
    assert_eq!(ask(&client, "go").await.text(), "ok");
}

#[tokio::test]
async fn a_limit_that_is_no_number() {
    ENGINE.set(Engine::Embedded);
    let scene = Scene::new([]).await;
    for name in ["MAX_STRUCTURED_OUTPUT_RETRIES", "BASH_MAX_TIMEOUT_MS", "MCP_TIMEOUT"] {
        assert_mentions(&refusal(scene.options().env(name, "many")).await, name);
    }
}
