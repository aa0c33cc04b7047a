//! What a session has, and changing its model, permissions and settings.

use longrein::hook::PreToolUse;
use longrein::protocol::{ContextDetail, ThinkingDisplay};
use longrein::{
    AgentDefinition, Destination, Error, Matcher, PermissionMode, Plugin, PluginReload,
    SettingsPatch, Thinking,
};
use serde_json::{Value, json};

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn a_session_describes_itself() {
    let scene = Scene::new([]).await;
    write_skill(&scene, ".claude", "tidy");
    let client =
        connect(scene.options().subagent("critic", AgentDefinition::new("Finds faults", "Look")))
            .await;

    assert!(has_command(&client, "tidy"));
    assert!(client.supported_agents().iter().any(|agent| agent.description == "Finds faults"));
    assert!(client.supported_models().iter().any(|model| model.value == "haiku"));
    assert_eq!(client.account_info().api_key_source.as_deref(), Some("ANTHROPIC_API_KEY"));
    assert_eq!(client.initialization_result().output_style, "default");
}

#[apply(on_both_engines)]
async fn reinitializing_keeps_the_prompt_tools_and_hooks() {
    let scene = Scene::new([]).await;
    let seen = Log::new();
    let log = seen.clone();
    let options = scene.options().system_prompt("Be terse").mcp_server("kit", server("say", "hi"));
    let hook = async move |event: PreToolUse| {
        log.push(event.tool_name.clone());
        Ok(event.allow())
    };
    let client = connect(options.hook(Matcher::any(), hook)).await;
    ask(&client, "one").await;
    let before = pid(&client);

    assert_eq!(client.reinitialize().await.unwrap().pid, Some(before));

    assert!(call(&scene, &client, no_arguments("mcp__kit__say")).await.text.contains("hi"));
    assert_eq!(seen.all(), ["mcp__kit__say"]);
    assert!(scene.last_request().system().contains("Be terse"));
}

#[apply(on_both_engines)]
async fn context_and_cost_are_reported() {
    let scene = Scene::new([]).await;
    let memory = scene.write("CLAUDE.md", "Always rhyme. ".repeat(50)).unwrap();
    let client = connect(scene.options().mcp_server("kit", server("say", "hi"))).await;
    let done = ask(&client, "go").await;

    for detail in [ContextDetail::Summary, ContextDetail::Full] {
        let usage = client.get_context_usage(detail).await.unwrap();
        assert!(0 < usage.total_tokens && usage.total_tokens < usage.max_tokens);
        assert_eq!(usage.memory_files[0].path, memory);
        assert_eq!(usage.mcp_tools[0].name, "mcp__kit__say");
    }
    assert_eq!(client.usage().await.unwrap().session.total_cost_usd, done.session_cost_usd);
}

#[apply(on_both_engines)]
async fn the_model_changes_and_returns_to_the_default() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options()).await;
    ask(&client, "one").await;
    let default = scene.last_request().model().to_owned();

    for (model, expected) in [(Some(HAIKU), HAIKU), (None, &default)] {
        client.set_model(model).await.unwrap();
        ask(&client, "again").await;
        assert_eq!(scene.last_request().model(), expected);
    }
}

#[apply(on_both_engines)]
async fn the_thinking_budget_and_display_change_apart() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options().model(HAIKU).thinking(Thinking::Budget(2000))).await;
    let thinking = async || {
        ask(&client, "again").await;
        let thinking = scene.last_request().body()["thinking"].clone();
        (thinking["budget_tokens"].as_u64(), thinking["display"] == "summarized")
    };

    client.set_max_thinking_tokens(Some(3000)).await.unwrap();
    assert_eq!(thinking().await, (Some(3000), false));
    client.set_thinking_display(Some(ThinkingDisplay::Summarized)).await.unwrap();
    assert_eq!(thinking().await, (Some(3000), true));
    client.set_max_thinking_tokens(None).await.unwrap();
    assert_eq!(thinking().await, (Some(2000), true));
    client.set_thinking_display(None).await.unwrap();
    assert_eq!(thinking().await, (Some(2000), false));
}

#[apply(on_both_engines)]
async fn the_permission_mode_changes_unless_it_is_refused() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options().permission_mode(PermissionMode::Default)).await;

    let bypass = client.set_permission_mode(PermissionMode::BypassPermissions).await;
    assert!(
        matches!(bypass, Err(Error::Refused { code: Some(code), .. }) if code == "bypass_not_launched")
    );
    assert_refused(client.set_permission_mode("careless".into()).await);
    assert!(call(&scene, &client, write("a", "one")).await.is_error);

    client.set_permission_mode(PermissionMode::AcceptEdits).await.unwrap();
    call(&scene, &client, write("a", "two")).await;
    assert_eq!(scene.read("a").unwrap(), "two");
}

#[apply(on_both_engines)]
async fn a_settings_patch_tells_clearing_from_leaving() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options().permission_mode(PermissionMode::Default)).await;
    let after = async |patch| {
        client.apply_flag_settings(patch).await.unwrap();
        let allowed = !call(&scene, &client, bash("touch a")).await.is_error;
        (allowed, scene.last_request().model() == HAIKU)
    };
    let patch = SettingsPatch::new;

    let rule = json!({ "allow": ["Bash(touch *)"] });
    assert_eq!(after(patch().set("permissions", rule)).await, (true, false));
    assert_eq!(after(patch().set("model", HAIKU)).await, (true, true));
    assert_eq!(after(patch().clear("permissions")).await, (false, true));
    assert_eq!(after(patch().clear("model")).await, (false, false));
}

#[apply(on_both_engines)]
async fn a_new_output_style_is_loaded_and_saved() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options()).await;
    let style = "---\nname: pirate\ndescription: Salty\n---\nSay arrr.\n";
    scene.write(".claude/output-styles/pirate.md", style).unwrap();

    let styles = client.reload_output_styles().await.unwrap();
    assert!(styles.contains(&"pirate".to_owned()));
    assert_eq!(client.initialization_result().available_output_styles, styles);

    client.update_settings(Destination::LocalSettings, "outputStyle", "pirate").await.unwrap();
    assert_refused(client.update_settings(Destination::LocalSettings, "apiKeyHelper", "id").await);
    assert_refused(client.update_settings(Destination::Session, "outputStyle", "pirate").await);
    let saved: Value =
        serde_json::from_str(&scene.read(".claude/settings.local.json").unwrap()).unwrap();
    assert_eq!(saved, json!({ "outputStyle": "pirate" }));
}

#[apply(on_both_engines)]
async fn skills_and_plugins_are_loaded_again() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options()).await;

    write_skill(&scene, ".claude", "tidy");
    assert!(client.reload_skills().await.unwrap().iter().any(|skill| skill.name == "tidy"));
    eventually("the skill was a command", || has_command(&client, "tidy")).await;

    scene.write("kit/.claude-plugin/plugin.json", r#"{ "name": "kit" }"#).unwrap();
    write_skill(&scene, "kit", "sweep");
    let how = PluginReload::new().add_plugins([Plugin::local(scene.path("kit"))]);
    let reloaded = client.reload_plugins(how).await.unwrap();
    assert!(reloaded.plugins.iter().any(|plugin| plugin.name == "kit"), "{:?}", reloaded.plugins);
    assert!(has_command(&client, "kit:sweep"));
}

#[apply(on_both_engines)]
async fn controls_do_not_keep_a_session_open() {
    let scene = Scene::new([]).await;
    let controls = connect(scene.options()).await.controls();
    soon(controls.closed()).await.unwrap();
    assert!(matches!(controls.set_model(HAIKU).await, Err(Error::Closed)));
}
