//! Layers of settings, and trust in a project's.

use longrein::{Error, Message, SettingSource, SystemMessage};
use serde_json::{Value, json};

use crate::support::*;
use crate::{assert_mentions, large_text, refusal};

const PROJECT_FILE: &str = ".claude/settings.json";

fn hook(command: &str) -> Value {
    json!({ "hooks": { "UserPromptSubmit": [{ "hooks": [{ "type": "command", "command": command }] }] } })
}

#[apply(on_both_engines)]
async fn only_the_listed_sources_load() {
    let scene = Scene::new([bash("printenv")]).await;
    let user_file = scene.config_dir().join("settings.json");
    let files = [user_file, scene.path(PROJECT_FILE), scene.path(".claude/settings.local.json")];
    let names = ["FROM_USER", "FROM_PROJECT", "FROM_LOCAL"];
    for (file, name) in files.iter().zip(names) {
        scene.write(file, json!({ "env": { name: "1" } }).to_string()).unwrap();
    }
    for (sources, loaded) in [
        (vec![], [false; 3]),
        (vec![SettingSource::User, SettingSource::Local], [true, false, true]),
        (vec![SettingSource::Project], [false, true, false]),
    ] {
        scene.finish(scene.options().setting_sources(sources).allowed_tools(["Bash"])).await;
        assert_eq!(names.map(|name| scene.tool_results()[0].text.contains(name)), loaded);
    }
}

#[apply(on_both_engines)]
async fn large_settings_outrank_the_files_and_a_host_policy_outranks_them() {
    let scene = Scene::new([bash("echo $WORD"), bash("touch denied")]).await;
    let users = json!({ "env": { "WORD": "user" } });
    scene.write(scene.config_dir().join("settings.json"), users.to_string()).unwrap();
    let settings = json!({
        "env": { "WORD": "option" },
        "permissions": { "allow": ["Bash"] },
        "companyAnnouncements": [large_text()],
    });
    let policy = json!({ "permissions": { "deny": ["Bash(touch *)"] } });

    scene.finish(scene.options().settings(settings).managed_settings(policy)).await;

    assert_eq!(scene.tool_results()[0].text, "option");
    assert!(scene.tool_results()[1].is_error && !scene.path("denied").exists());
}

#[apply(on_both_engines)]
async fn a_settings_file_loads_as_windows_saves_it_and_its_hooks_can_be_watched() {
    let scene = Scene::new([]).await;
    scene.write("own.json", format!("\u{FEFF}{}\r\n", hook("echo noted"))).unwrap();
    for include in [false, true] {
        let options = scene.options().settings_file("own.json").include_hook_events(include);
        let messages = scene.messages(options).await;
        let is_hook = |message| matches!(message, Message::System(SystemMessage::HookResponse(_)));
        assert_eq!(messages.into_iter().any(is_hook), include);
        assert!(scene.last_request().mentions("noted"));
    }
}

#[apply(on_both_engines)]
async fn a_cloned_repositorys_hook_runs_only_once_it_is_trusted() {
    let scene = Scene::new([]).await;
    let file = scene.write(PROJECT_FILE, hook("touch ran").to_string()).unwrap();

    let error = refusal(scene.options()).await;
    assert!(matches!(error, Error::Settings(_)), "{error}");
    for part in [file.to_str().unwrap(), "hooks", "setting_sources"] {
        assert_mentions(&error, part);
    }
    scene.finish(scene.options().setting_sources([SettingSource::User])).await;
    assert!(!scene.path("ran").exists());

    scene.finish(scene.options().setting_sources([SettingSource::Project])).await;
    assert!(scene.path("ran").exists());
}

#[apply(on_both_engines)]
async fn whatever_else_could_act_in_a_cloned_repository_stops_the_start() {
    const LOCAL_FILE: &str = ".claude/settings.local.json";
    let page = "---\nname: a\ndescription: A\nhooks: { Stop: [{ hooks: [{ type: command, command: x }] }] }\n---\nA";
    for (file, text, key) in [
        (".claude/agents/a.md", page, "hooks"),
        (".claude/skills/a/SKILL.md", page, "hooks"),
        (".mcp.json", r#"{ "mcpServers": { "a": { "command": "true" } } }"#, "mcpServers"),
        (PROJECT_FILE, r#"{ "env": { "PATH": "." } }"#, "env"),
        (PROJECT_FILE, r#"{ "apiKeyHelper": "true" }"#, "apiKeyHelper"),
        (PROJECT_FILE, r#"{ "enabledPlugins": { "a@b": true } }"#, "enabledPlugins"),
        (PROJECT_FILE, r#"{ "permissions": { "defaultMode": "acceptEdits" } }"#, "defaultMode"),
        (LOCAL_FILE, r#"{ "permissions": { "allow": ["Bash"] } }"#, "allow"),
    ] {
        let scene = Scene::new([]).await;
        scene.write(file, text).unwrap();
        assert!(
            scene
                .command("sh")
                .args(["-c", "git init -q && git add -f ."])
                .status()
                .unwrap()
                .success()
        );
        let error = refusal(scene.options()).await;
        [file, key].into_iter().for_each(|part| assert_mentions(&error, part));
    }
}

#[apply(on_both_engines)]
async fn an_additional_directory_is_checked_like_the_project() {
    let scene = Scene::new([]).await;
    let other = scene.root().join("other");
    let skill = "---\ndescription: Status\n---\n!`touch ran`";
    scene.write(other.join(".claude/skills/status/SKILL.md"), skill).unwrap();

    assert_mentions(&refusal(scene.options().additional_directories([other])).await, "SKILL.md");
}

#[apply(on_both_engines)]
async fn an_inert_project_loads_by_default() {
    let scene = Scene::new([]).await;
    scene.write(PROJECT_FILE, r#"{ "permissions": { "deny": ["Bash"] } }"#).unwrap();
    scene.write("CLAUDE.md", "Use tabs.").unwrap();
    scene.finish(scene.options()).await;
    assert!(scene.last_request().mentions("Use tabs."));
    assert!(!scene.last_request().tool_names().contains(&"Bash"));
}

#[apply(on_both_engines)]
async fn the_config_root_stands_in_for_the_working_directorys_project() {
    let scene = Scene::new([]).await;
    let ran = scene.path("ran");
    scene.write(PROJECT_FILE, hook(&format!("touch '{}'", ran.display())).to_string()).unwrap();
    let trusted = scene.root().join("trusted").join(PROJECT_FILE);
    scene.write(&trusted, r#"{ "permissions": { "deny": ["Bash"] } }"#).unwrap();
    let options = scene.options().project_config_root("../trusted");

    scene.finish(options.clone()).await;
    assert!(!ran.exists() && !scene.last_request().tool_names().contains(&"Bash"));

    scene.write(&trusted, hook("true").to_string()).unwrap();
    assert_mentions(&refusal(options).await, "trusted/.claude/settings.json");
}
