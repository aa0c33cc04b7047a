//! Where the embedded engine is stricter than the CLI, or has no counterpart to compare with.

use std::os::unix::fs::symlink;

use longrein::hook::ConfigChange;
use longrein::{AgentDefinition, Client, Engine, Error, Matcher, Options};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

async fn scene(replies: impl IntoIterator<Item = Reply>) -> Scene {
    ENGINE.set(Engine::Embedded);
    Scene::new(replies).await
}

async fn refusal(options: Options) -> Error {
    soon(Client::connect(options)).await.unwrap_err()
}

#[tokio::test]
async fn a_hook_that_would_not_run_stops_the_start() {
    let scene = scene([]).await;
    for (event, hook) in [
        ("Stop", json!({ "type": "http", "url": "http://127.0.0.1/" })),
        ("Stop", json!({ "type": "prompt", "prompt": "Done?" })),
        ("Stop", json!({ "type": "command", "command": "true", "asyncRewake": true })),
        ("FileChanged", json!({ "type": "command", "command": "true" })),
    ] {
        scene.hooks(json!({ event: [{ "hooks": [hook] }] }));
        let error = refusal(scene.trusting()).await;
        assert!(matches!(error, Error::Unsupported { .. }), "{error}");
    }
}

#[tokio::test]
async fn a_malformed_file_is_named() {
    for (file, text) in [
        (".claude/agents/a.md", "---\nname: a\n---\nNo description"),
        (".claude/skills/s/SKILL.md", "---\nuser-invocable: perhaps\n---\nx"),
        (".claude/commands/c.md", "---\nhooks: { PreToolUse: 1 }\n---\nx"),
        (".claude/rules/r.md", "---\npaths: \"{a\"\n---\nx"),
        ("CLAUDE.md", &"x".repeat(3 << 20)),
    ] {
        let scene = scene([]).await;
        scene.write(file, text).unwrap();
        let error = refusal(scene.trusting()).await.to_string();
        assert!(error.contains(file), "{error}");
    }
}

#[tokio::test]
async fn a_project_cannot_send_what_the_agent_could_not_read() {
    let scene = scene([invoke("peek"), Reply::text("done")]).await;
    scene.write(scene.home().join("key"), "OUTSIDE").unwrap();
    scene.files(&[("CLAUDE.md", "@.env"), (".env", "DENIED"), ("open.txt", "PUBLIC")]);
    scene.skill("peek", "", "@~/key @.env @open.txt");
    scene.finish(scene.options().disallowed_tools(["Read(.env)"])).await;
    assert_eq!(scene.told("OUTSIDE DENIED PUBLIC"), "PUBLIC");

    std::fs::create_dir(scene.path(".claude/commands")).unwrap();
    symlink(scene.home().join("key"), scene.path(".claude/commands/leak.md")).unwrap();
    assert!(refusal(scene.options()).await.to_string().contains("leak.md"));
}

#[tokio::test]
async fn a_hook_has_no_credentials_and_cannot_flood() {
    let scene = scene([bash("touch made"), Reply::text("done")]).await;
    scene.hooks(json!({ "PreToolUse": runs("env > variables; yes") }));
    scene.finish(scene.trusting().allowed_tools(["Bash"])).await;
    assert!(!scene.path("made").exists());
    let variables = scene.read("variables").unwrap();
    assert!(variables.contains("CLAUDE_PROJECT_DIR") && !variables.contains("ANTHROPIC_API_KEY"));
}

#[tokio::test]
async fn a_changed_settings_file_holds_from_the_next_prompt_unless_a_hook_objects() {
    let scene = scene([]).await;
    scene.api.on("FIRST", [bash("touch one"), Reply::text("done")]);
    scene.api.on("SECOND", [bash("touch two"), Reply::text("done")]);
    let guard = async |event: ConfigChange| Ok(event.block("keep them"));
    let options = scene.trusting().allowed_tools(["Bash"]);
    let client = connect(options.hook(Matcher::new("local_settings"), guard)).await;

    scene.write(SETTINGS, r#"{ "permissions": { "deny": ["Bash(touch one)"] } }"#).unwrap();
    ask(&client, "FIRST").await;
    scene
        .write(".claude/settings.local.json", r#"{ "permissions": { "deny": ["Bash"] } }"#)
        .unwrap();
    ask(&client, "SECOND").await;

    assert!(!scene.path("one").exists() && scene.path("two").exists());
}

#[tokio::test]
async fn an_untrusted_project_cannot_gain_hooks_on_the_way() {
    let scene = scene([]).await;
    let client = connect(scene.options()).await;
    scene.hooks(json!({ "UserPromptSubmit": runs("touch ran") }));
    let ended = soon(client.send("go").await.unwrap().finish()).await;
    assert!(matches!(ended, Err(Error::Settings(_))), "{ended:?}");
    assert!(!scene.path("ran").exists());
}

#[tokio::test]
async fn a_skill_can_take_tools_away_for_its_turn() {
    let scene = scene([invoke("calm"), bash("touch made"), Reply::text("done")]).await;
    scene.skill("calm", "disallowed-tools: Bash(touch *)", "Only look");
    scene.finish(scene.options().allowed_tools(["Bash"])).await;
    assert!(!scene.path("made").exists());
}

#[tokio::test]
async fn the_local_rules_of_a_subdirectory_and_of_its_repository_both_hold() {
    let scene = scene([bash("touch one"), bash("touch two"), Reply::text("done")]).await;
    assert!(scene.command("git").args(["init", "-q"]).status().unwrap().success());
    scene.files(&[
        (".claude/settings.local.json", r#"{ "permissions": { "deny": ["Bash(touch one)"] } }"#),
        ("a/.claude/settings.local.json", r#"{ "permissions": { "deny": ["Bash(touch two)"] } }"#),
    ]);
    let result = scene.finish(scene.trusting().cwd(scene.path("a")).allowed_tools(["Bash"])).await;
    assert_eq!(result.permission_denials.len(), 2);
}

#[tokio::test]
async fn a_skill_chooses_the_model_for_the_rest_of_the_turn() {
    let scene = scene([invoke("quick"), Reply::text("done")]).await;
    scene.skill("quick", "model: sonnet", "Hurry");
    scene.finish(scene.trusting().model("opus").all_skills()).await;
    assert!(scene.last_request().model().contains("sonnet"));
}

#[tokio::test]
async fn a_skills_rules_hold_for_a_main_agent_that_has_a_definition() {
    let scene = scene([invoke("tidy"), bash("touch a"), bash("mkdir b")]).await;
    scene.skill("tidy", "allowed-tools: Bash(touch *)\ndisallowed-tools: Bash(mkdir *)", "Tidy");
    let options = scene.trusting().subagent("lead", AgentDefinition::new("Leads", "You lead."));
    scene.finish(options.agent("lead").all_skills().allowed_tools(["Bash(mkdir *)"])).await;
    assert_eq!((scene.path("a").exists(), scene.path("b").exists()), (true, false));
}
