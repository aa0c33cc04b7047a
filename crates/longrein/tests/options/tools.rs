//! Which tools are offered, and which calls run.

use longrein::{Approver, Message, PermissionMode, PreviewFormat};
use longrein_testkit::{Reply, ToolResult};
use serde_json::json;

use crate::support::*;
use crate::{assert_mentions, offered};

#[apply(on_both_engines)]
async fn the_tools_on_offer_are_some_none_or_the_usual() {
    let scene = Scene::new([]).await;
    scene
        .finish(scene.options().tools(["Bash", "Read", "Write"]).disallowed_tools(["Write"]))
        .await;
    assert_eq!(offered(&scene.last_request()), ["Bash", "Read"]);
    scene.finish(scene.options().tools([""; 0])).await;
    assert_eq!(offered(&scene.last_request()), [""; 0]);
    scene.finish(scene.options().tools([""; 0]).default_tools()).await;
    assert!(scene.last_request().tool_names().contains(&"Edit"));
}

#[apply(on_both_engines)]
async fn a_deny_rule_beats_an_allow_rule_and_nobody_approves_the_rest() {
    let scene = Scene::new(["touch a,b", "touch secret", "mkdir other"].map(bash)).await;
    let options = scene
        .options()
        .permission_mode(PermissionMode::Default)
        .approver(Approver::Nobody)
        .allowed_tools(["Bash(touch a,b)", "Bash(touch s*)"])
        .disallowed_tools(["Bash(touch secret)"]);
    assert_eq!(scene.finish(options).await.permission_denials.len(), 2);
    assert_eq!(
        ["a,b", "secret", "other"].map(|name| scene.path(name).exists()),
        [true, false, false]
    );
}

#[apply(on_both_engines)]
async fn an_additional_directory_is_open_to_edits_and_others_are_not() {
    let scene = Scene::new([]).await;
    let [inside, outside] = ["two words/new", "new"].map(|name| scene.root().join(name));
    std::fs::create_dir(inside.parent().unwrap()).unwrap();
    let write = |path| Reply::tool("Write", json!({ "file_path": path, "content": "Hi" }));
    scene.api.on("go", [write(&inside), write(&outside)]);

    let options = scene.options().permission_mode(PermissionMode::AcceptEdits);
    scene.finish(options.additional_directories(["../two words"])).await;

    assert!(inside.exists() && !outside.exists());
}

#[apply(on_both_engines)]
async fn permissions_can_be_bypassed_on_purpose() {
    let scene = Scene::new([bash("touch made")]).await;
    // Claude Code refuses this mode to root without the variable.
    let options = scene.options().env("IS_SANDBOX", "1").allow_dangerously_skip_permissions(true);
    let messages = scene.messages(options.permission_mode(PermissionMode::BypassPermissions)).await;
    assert_eq!(init(&messages).permission_mode, PermissionMode::BypassPermissions);
    assert!(scene.path("made").exists());
}

#[apply(on_both_engines)]
async fn plan_mode_takes_its_instructions() {
    let scene = Scene::new([]).await;
    let options = scene.options().permission_mode(PermissionMode::Plan);
    scene.finish(options.plan_mode_instructions("Plan in haiku.")).await;
    assert!(scene.last_request().mentions("Plan in haiku."));
}

#[apply(on_both_engines)]
async fn an_alias_runs_another_tool() {
    let scene = Scene::new([Reply::tool("Shell", json!({ "command": "echo aliased" }))]).await;
    scene.finish(scene.options().tool_alias("Shell", "Bash")).await;
    assert_eq!(scene.tool_results()[0].text, "aliased");
}

#[apply(on_both_engines)]
async fn the_model_is_told_the_format_of_previews() {
    let scene = Scene::new([]).await;
    let options =
        scene.options().tools(["AskUserQuestion"]).can_use_tool(async |call| Ok(call.allow()));
    scene.finish(options.question_preview_format(PreviewFormat::Html)).await;
    assert_mentions(&scene.last_request().body()["tools"], "HTML");
}

#[apply(on_both_engines)]
async fn partial_messages_come_only_when_asked_for() {
    let scene = Scene::new([Reply::deltas(3, "la")]).await;
    for (include, streamed) in [(false, ""), (true, "lalala")] {
        let messages = scene.messages(scene.options().include_partial_messages(include)).await;
        assert_eq!(messages.iter().filter_map(Message::text_delta).collect::<String>(), streamed);
    }
}

#[apply(on_both_engines)]
async fn a_link_is_not_written_through() {
    let scene = Scene::new([]).await;
    let link = scene.path("link");
    std::os::unix::fs::symlink(scene.write("target", "old").unwrap(), &link).unwrap();
    let edit = json!({ "file_path": link, "old_string": "old", "new_string": "new" });
    let write = json!({ "file_path": link, "content": "new" });
    scene.api.on("go", [Reply::tool("Edit", edit), Reply::tool("Write", write)]);
    scene.finish(scene.options().permission_mode(PermissionMode::AcceptEdits)).await;

    let names_it = |result: &ToolResult| result.is_error && result.text.contains("work/target");
    assert_eq!(scene.tool_results().iter().filter(|result| names_it(result)).count(), 2);
    assert_eq!(scene.read("link").unwrap(), "old");
}
