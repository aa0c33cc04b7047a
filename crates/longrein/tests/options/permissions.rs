//! What the embedded engine's rules hold against: commands that ride along, and links.

use std::os::unix::fs::symlink;

use longrein::{Engine, PermissionMode};
use longrein_testkit::Reply;
use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "classified";

async fn scene(replies: impl IntoIterator<Item = Reply>) -> Scene {
    ENGINE.set(Engine::Embedded);
    Scene::new(replies).await
}

/// A call of each file tool on the file `f` in `dir`.
fn file_calls(dir: &str) -> [(&'static str, Value); 5] {
    let file = format!("{dir}/f");
    [
        ("Read", json!({ "file_path": file })),
        ("Grep", json!({ "pattern": ".", "path": dir, "output_mode": "content" })),
        ("Glob", json!({ "pattern": "*", "path": dir })),
        ("Write", json!({ "file_path": file, "content": "spoilt" })),
        ("Edit", json!({ "file_path": file, "old_string": "text", "new_string": "spoilt" })),
    ]
}

/// Makes a directory with such a file, and another whose name is secret too.
fn hide(scene: &Scene, dir: &str) {
    for name in ["f", SECRET] {
        scene.write(format!("{dir}/{name}"), format!("{SECRET} text")).unwrap();
    }
}

#[track_caller]
fn assert_untouched(scene: &Scene, dir: &str) {
    let results = scene.tool_results();
    assert!(!results.iter().any(|result| result.text.contains(SECRET)), "{results:?}");
    assert_eq!(scene.read(format!("{dir}/f")).unwrap(), format!("{SECRET} text"), "{results:?}");
}

#[tokio::test]
async fn nothing_rides_behind_an_allowed_prefix() {
    let riders = [
        "expr 1 && touch f",
        "expr 1; touch f",
        "expr 1\ntouch f",
        "expr 1 & touch f",
        "expr 1 | tee f",
        "(expr 1; touch f)",
        "{ expr 1; touch f; }",
        "expr $(touch f)",
        "expr `touch f`",
        "expr <(touch f)",
        "expr 1 > f",
        "expr 1 <<E\n$(touch f)\nE",
        "timeout 5 touch f expr 1",
        "env -S 'touch f' expr 1",
        "PATH=. expr 1",
    ];
    let scene = scene(riders.into_iter().chain(["timeout 60 expr 1 + 1"]).map(bash)).await;
    let done = scene.finish(scene.options().allowed_tools(["Bash(expr *)"])).await;

    assert_eq!((done.permission_denials.len(), scene.path("f").exists()), (riders.len(), false));
    assert_eq!(scene.tool_results().pop().unwrap().text.trim(), "2");
}

#[tokio::test]
async fn a_link_is_judged_by_its_target() {
    for target in ["../outside", "denied"] {
        let calls = file_calls("link").map(|(tool, input)| Reply::tool(tool, input));
        let scene = scene(calls.into_iter().chain(["cat link/f", "echo >link/f"].map(bash))).await;
        hide(&scene, target);
        symlink(target, scene.path("link")).unwrap();
        let options = scene.options().permission_mode(PermissionMode::AcceptEdits);
        let done = scene.finish(options.disallowed_tools(["Read(./denied/**)"])).await;

        assert_untouched(&scene, target);
        assert!(done.permission_denials.len() >= 5, "{:?}", done.permission_denials);
    }
}

#[tokio::test]
async fn a_link_that_appears_while_the_approval_waits_is_not_followed() {
    for is_edited in [false, true] {
        for (tool, input) in file_calls("dir") {
            let scene = scene([Reply::tool(tool, input)]).await;
            scene.write("dir/f", "text").unwrap();
            hide(&scene, "../outside");
            let (dir, aside) = (scene.path("dir"), scene.path("aside"));
            let options = scene.options().settings(json!({ "permissions": { "ask": [tool] } }));
            let options = options.can_use_tool(async move |request| {
                std::fs::rename(&dir, aside)?;
                symlink("../outside", &dir)?;
                let mut input = request.input.clone();
                let (field, value) = match tool {
                    "Read" => ("limit", json!(9)),
                    "Grep" | "Glob" => ("pattern", json!("[a-z]*")),
                    "Write" => ("content", json!("edited")),
                    _ => ("new_string", json!("edited")),
                };
                input.extend(is_edited.then(|| (field.to_owned(), value)));
                Ok(request.allow_with(json!(input)))
            });
            scene.finish(options).await;

            assert!(scene.path("aside").exists(), "{tool} was not asked about");
            assert_untouched(&scene, "../outside");
        }
    }
}
