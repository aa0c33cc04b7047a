//! Configuration that changes during a session.

use longrein::{Destination, Plugin, PluginReload, SettingsPatch};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn flag_settings_change_rules_variables_hooks_and_the_model() {
    let scene = Scene::new([]).await;
    scene.api.on("FIRST", [bash("echo $WHO"), Reply::text("done")]);
    scene.api.on("SECOND", [bash("touch made"), Reply::text("done")]);
    let client = connect(scene.trusting().model("opus")).await;
    let patch = SettingsPatch::new()
        .set("model", "sonnet")
        .set("env", json!({ "WHO": "flag" }))
        .set("permissions", json!({ "allow": ["Bash"] }))
        .set("hooks", json!({ "UserPromptSubmit": runs("echo >> prompts") }));
    client.apply_flag_settings(patch).await.unwrap();
    let invalid = SettingsPatch::new().clear("env").set("permissions", 1);
    client.apply_flag_settings(invalid).await.unwrap_err();

    ask(&client, "FIRST").await;
    assert_eq!(scene.tool_results()[0].text, "flag");
    assert!(scene.last_request().model().contains("sonnet"));

    client
        .apply_flag_settings(SettingsPatch::new().clear("permissions").clear("hooks"))
        .await
        .unwrap();
    ask(&client, "SECOND").await;
    assert!(!scene.path("made").exists());
    assert_eq!(scene.read("prompts").unwrap(), "\n");
}

#[apply(on_both_engines)]
async fn a_new_style_is_saved_and_used() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options()).await;
    scene.files(&[(".claude/output-styles/sea.md", "---\nname: pirate\n---\nAHOY")]);
    assert!(client.reload_output_styles().await.unwrap().contains(&"pirate".to_owned()));

    client.update_settings(Destination::LocalSettings, "outputStyle", "pirate").await.unwrap();
    client.update_settings(Destination::LocalSettings, "apiKeyHelper", "id").await.unwrap_err();

    let messages = collect(client.send("go").await.unwrap()).await;
    assert_eq!(init(&messages).output_style, "pirate");
    assert_eq!(scene.told("AHOY"), "AHOY");
    assert!(scene.read(".claude/settings.local.json").unwrap().contains("pirate"));
}

#[apply(on_both_engines)]
async fn reloading_finds_new_skills_and_plugins() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options()).await;
    ask(&client, "first").await;
    scene.skill("late", "", "x");
    scene.files(&[("../kit/commands/sweep.md", "SWEEPING")]);

    assert!(client.reload_skills().await.unwrap().iter().any(|skill| skill.name == "late"));
    let how = PluginReload::new().add_plugins([Plugin::local(scene.root().join("kit"))]);
    client.reload_plugins(how).await.unwrap();

    command(&client, "/kit:sweep").await;
    ask(&client, "last").await;
    assert_eq!(scene.told("ABOUT_late SWEEPING"), "ABOUT_late SWEEPING");
}
