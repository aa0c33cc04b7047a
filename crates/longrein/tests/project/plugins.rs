//! Local plugins.

use longrein::Plugin;
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn a_plugin_brings_commands_skills_and_hooks() {
    let scene = Scene::new([]).await;
    scene.api.on("RUN", [invoke("kit:tidy"), Reply::text("done")]);
    let hooks =
        json!({ "hooks": { "UserPromptSubmit": runs(r#"cat "${CLAUDE_PLUGIN_ROOT}/note""#) } });
    scene.files(&[
        ("../my kit/.claude-plugin/plugin.json", r#"{ "name": "kit", "version": "1.2.3" }"#),
        ("../my kit/commands/start.md", "RUN ${CLAUDE_PLUGIN_ROOT}/tool"),
        ("../my kit/skills/tidy/SKILL.md", "---\ndescription: Tidies\n---\nTIDYING"),
        ("../my kit/hooks/hooks.json", &hooks.to_string()),
        ("../my kit/note", "NOTED"),
    ]);
    let root = scene.root().join("my kit");
    let client = connect(scene.options().plugins([Plugin::local(&root)])).await;

    let turn = client.send(longrein::Prompt::command("/kit:start")).await.unwrap();
    let messages = collect(turn).await;

    assert!(scene.last_request().mentions(format!("RUN {}/tool", root.display())));
    assert_eq!(scene.told("TIDYING NOTED"), "TIDYING NOTED");
    let plugin = init(&messages).plugins.iter().find(|plugin| plugin.name == "kit").unwrap();
    assert_eq!((&plugin.path, plugin.version.as_deref()), (&root, Some("1.2.3")));
}
