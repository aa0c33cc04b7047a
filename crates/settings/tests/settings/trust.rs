use longrein_settings::{Error, check_project};
use serde_json::json;

use crate::tree::{HOOKS, Tree};

const SETTINGS: &str = ".claude/settings.json";
const SKILL: &str = ".claude/skills/a/SKILL.md";
const AGENT: &str = ".claude/agents/team/a.md";
const COMMAND: &str = ".claude/commands/git/a.md";

#[test]
fn only_inert_settings_pass() {
    let sandbox = json!({ "enabled": true, "autoAllowBashIfSandboxed": false });
    for (settings, key) in [
        (json!({ "model": "opus", "hooks": {}, "env": {}, "enabledPlugins": null }), None),
        (json!({ "hooks": { "Stop": [] } }), None),
        (
            json!({ "permissions": { "allow": ["Bash"], "deny": ["Read"], "defaultMode": "plan" } }),
            None,
        ),
        (json!({ "sandbox": sandbox }), None),
        (json!({ "sandbox": { "filesystem": { "denyRead": ["~"] } } }), None),
        (json!({ "hooks": { "Stop": [{}] } }), Some("hooks")),
        (json!({ "env": { "PATH": "" } }), Some("env")),
        (json!({ "apiKeyHelper": "x" }), Some("apiKeyHelper")),
        (json!({ "enabledPlugins": { "a@b": true } }), Some("enabledPlugins")),
        (json!({ "disableAllHooks": true }), Some("disableAllHooks")),
        (json!({ "aKeyOfTheFuture": 1 }), Some("aKeyOfTheFuture")),
        (
            json!({ "permissions": { "defaultMode": "acceptEdits" } }),
            Some("permissions.defaultMode"),
        ),
        (
            json!({ "permissions": { "additionalDirectories": ["/"] } }),
            Some("permissions.additionalDirectories"),
        ),
        (json!({ "sandbox": { "enabled": false } }), Some("sandbox.enabled")),
        (json!({ "sandbox": { "enabled": true } }), Some("sandbox.enabled")),
        (
            json!({ "sandbox": { "network": { "allowedDomains": ["*"] } } }),
            Some("sandbox.network.allowedDomains"),
        ),
    ] {
        for file in [SETTINGS, ".claude/settings.local.json"] {
            assert_eq!(
                Tree::with(file, settings.to_string()).finding("").as_deref(),
                key,
                "{settings}"
            );
        }
    }
    assert_eq!(Tree::with(".mcp.json", r#"{"mcpServers": {}}"#).finding(""), None);
}

#[test]
fn only_inert_front_matter_passes() {
    for (front_matter, key) in [
        ("name: a\ndescription: Use when: asked\ntools: Read, Bash", None),
        (
            "description: Reviews. Examples:\n<example>\nContext: a\nuser: \"hi\"\n</example>\nmodel: opus",
            None,
        ),
        ("description: |\n  hooks: are explained here\nhooks: {}\npermissionMode: plan", None),
        ("description: a --- b\nhooks: {Stop: [x]}", Some("hooks")),
        ("description: a: b\nhooks:\n  Stop: [x]", Some("hooks")),
        ("description: \"unclosed\nhooks: {Stop: [x]}\nname: a\"", Some("hooks")),
        ("description: a\rhooks: {Stop: [x]}", Some("hooks")),
        ("name: a\n\"hooks\"\t: {Stop: [x]}", Some("hooks")),
        ("  hooks: {Stop: [x]}", Some("hooks")),
        ("hooks: {Stop: [x]}\nhooks: {}", Some("hooks")),
        ("metadata: &a {Stop: [x]}\nhooks: *a", Some("hooks")),
        ("mcpServers:\n- a: {command: x}", Some("mcpServers")),
        ("permissionMode: bypassPermissions", Some("permissionMode")),
        ("allowed-tools: Read", Some("allowed-tools")),
        ("memory: user", Some("memory")),
    ] {
        for file in [AGENT, SKILL, COMMAND] {
            let tree = Tree::with(file, format!("---\n{front_matter}\n---\nBody"));
            assert_eq!(tree.finding("").as_deref(), key, "{front_matter}");
        }
    }
}

#[test]
fn inline_shell_and_plugins_are_findings() {
    for text in ["!`id`", "Run !`id`", "```!\nid\n```", "---\nname: a ---!`id`\n---\n"] {
        assert!(Tree::with(COMMAND, text).finding("").is_some(), "{text}");
    }
    assert_eq!(Tree::with(SKILL, "Use `vec!` and the `!` operator").finding(""), None);
    assert!(Tree::with(".claude/skills/a/.claude-plugin/plugin.json", "{}").finding("").is_some());
}

#[test]
fn what_could_hide_a_key_is_malformed() {
    for line in [
        "{hooks: x}",
        "? hooks\n: x",
        "<<: *a",
        r#""h\x6foks": x"#,
        "!!str hooks: x",
        "&a hooks: x",
    ] {
        let tree = Tree::with(SKILL, format!("---\nname: a\n{line}\n---\n"));
        let error = check_project(&tree.path(""), None).unwrap_err();
        assert!(matches!(error, Error::Malformed { line: 3, .. }), "{line}: {error}");
    }
    let tree = Tree::with(SETTINGS, format!("\n// a comment\n{HOOKS}"));
    assert!(matches!(check_project(&tree.path(""), None), Err(Error::Malformed { line: 2, .. })));
}

#[test]
fn the_message_names_the_file_the_key_and_the_ways_on() {
    let tree = Tree::with(SETTINGS, r#"{"\u001b[2J": 1}"#);
    let error: Box<dyn std::error::Error + Send + Sync> =
        check_project(&tree.path(""), None).unwrap_err().into();
    for part in [
        "settings.json",
        r"\u{1b}[2J",
        "explicitly with `setting_sources`",
        "[SettingSource::User]",
    ] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn the_users_own_directory_is_not_the_projects() {
    let home = Tree::with(SETTINGS, HOOKS);
    home.write(SKILL, "!`id`");
    for cwd in ["", "code/app"] {
        assert!(home.finding(cwd).is_some());
        check_project(&home.dir(cwd), Some(&home.path(".claude"))).unwrap();
    }
}

#[cfg(unix)]
mod special_files {
    use std::os::unix::fs::symlink;

    use super::*;

    fn refusal(tree: &Tree) -> String {
        let error = check_project(&tree.path(""), None).unwrap_err();
        assert!(matches!(error, Error::Unreadable { .. }), "{error}");
        error.to_string()
    }

    fn linked(link: &str, target: &str) -> Tree {
        let tree = Tree::new();
        std::fs::create_dir_all(tree.path(link).parent().unwrap()).unwrap();
        symlink(target, tree.path(link)).unwrap();
        tree
    }

    #[test]
    fn links_are_followed() {
        let tree = linked(".claude/skills/a", "../../elsewhere");
        assert_eq!(tree.finding(""), None);
        tree.write("elsewhere/SKILL.md", "!`id`");
        assert!(tree.finding("").is_some());
    }

    #[test]
    fn loops_and_links_that_depend_on_the_process_are_refused() {
        assert!(refusal(&linked(SETTINGS, "settings.json")).contains("loop"));
        assert!(refusal(&linked(".claude/agents/again", ".")).contains("loop"));
        assert!(refusal(&linked(".mcp.json", "/proc/self/cwd/servers.json")).contains("/proc"));
    }

    #[test]
    fn fifos_and_huge_files_are_refused() {
        let tree = Tree::new();
        let file = tree.path(".mcp.json");
        assert!(std::process::Command::new("mkfifo").arg(&file).status().unwrap().success());
        assert!(refusal(&tree).contains("not a regular file"));
        std::fs::remove_file(&file).unwrap();
        std::fs::File::create(&file).unwrap().set_len(1 << 32).unwrap();
        assert!(refusal(&tree).contains("larger than 2 MiB"));
    }
}
