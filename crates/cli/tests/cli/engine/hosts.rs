//! Both official SDKs, and longrein's own CLI transport, as its host.

use std::io::ErrorKind;

use longrein::sessions::{MemoryStore, Sessions};
use longrein::{Error, query};
use longrein_testkit::{Reply, needs, pinned_python, pinned_sdk};
use serde_json::json;
use tokio::process::Child;

use super::ENGINE;
use crate::process::{end, spawn};
use crate::support::{Scene, bash};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/engine");

/// Each host takes three turns, interrupts the second, and resumes in another process.
async fn check_host(start: impl FnOnce(&Scene) -> Child) {
    let scene = Scene::new([
        bash("touch approved"),
        bash("touch refused"),
        bash("touch hooked"),
        Reply::tool("mcp__math__add", json!({ "a": 20, "b": 22 })),
        Reply::text("First"),
        bash("touch interrupted"),
        Reply::text("Third"),
        Reply::text("Resumed"),
    ])
    .await;
    let ended = end(start(&scene)).await;

    assert_eq!(ended.code, 0, "{ended:?}");
    let lines: Vec<_> = ended.stdout.lines().collect();
    let expected = [
        "asked: touch approved",
        "asked: touch refused",
        "success: First",
        "asked: touch interrupted",
        "error_during_execution: ",
        "success: Third",
        "success: Resumed",
    ];
    assert_eq!(lines, expected);
    let made = ["approved", "refused", "hooked", "interrupted"].map(|f| scene.path(f).exists());
    assert_eq!(made, [true, false, false, false]);
    let resumed = scene.last_request();
    assert_eq!(resumed.system(), "Be brief.");
    for text in ["The host refuses", "The hook refuses", "The sum is 42", "Third"] {
        assert!(resumed.mentions(text), "{text}");
    }
}

#[tokio::test]
async fn the_typescript_sdk_runs_on_it() {
    let (script, sdk) = (format!("{HERE}/host.mjs"), pinned_sdk().unwrap());
    // The sealed PATH may not have the machine's own.
    let node = std::process::Command::new("node").args(["-p", "process.execPath"]).output();
    let node = String::from_utf8(node.unwrap().stdout).unwrap();
    check_host(|scene| spawn(scene, node.trim(), &[&script, sdk.to_str().unwrap(), ENGINE])).await;
}

#[tokio::test]
async fn the_python_sdk_runs_on_it() {
    let python = pinned_python();
    let is_missing = python.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    if !needs("python3", !is_missing).unwrap() {
        return;
    }
    let python = python.unwrap();
    check_host(|scene| spawn(scene, python, &[&format!("{HERE}/host.py"), ENGINE])).await;
}

#[tokio::test]
async fn longrein_mirrors_its_transcript_to_a_store_and_resumes_from_there() {
    let scene = Scene::new([bash("touch made"), Reply::text("First"), Reply::text("Second")]).await;
    let options = scene
        .options()
        .cli_path(ENGINE)
        .session_store(Sessions::new(MemoryStore::new()))
        .can_use_tool(async |request| Ok(request.allow()));

    let first = scene.finish(options.clone()).await;
    std::fs::remove_dir_all(scene.config_dir().join("projects")).unwrap();
    let second = scene.finish(options.resume(first.session_id)).await;

    assert!(scene.path("made").exists());
    assert_eq!(second.text(), "Second");
    assert!(scene.last_request().mentions("First"));
}

#[tokio::test]
async fn longrein_is_told_what_the_engine_lacks() {
    let scene = Scene::new([]).await;
    let options = scene.options().cli_path(ENGINE).prompt_suggestions(true);

    let error = query("go", options).await.unwrap_err();
    assert!(matches!(error, Error::Startup(_)), "{error:?}");
    assert!(error.to_string().contains("`prompt_suggestions`"), "{error}");
}
