//! The loaders of agents and MCP servers, and managed policy over all of them.

use longrein_protocol::{AgentMcpServer, McpServer, Plugin, SessionConfig, SettingSource};
use longrein_settings::load::{Loader, Places, Tier};
use longrein_settings::{ResolveOptions, Settings, resolve_settings};
use serde_json::json;

use crate::tree::{HOOKS, Tree};

fn loader(tree: &Tree, change: impl FnOnce(&mut SessionConfig)) -> Loader {
    let mut config = SessionConfig::default();
    config.env.cleared = true;
    change(&mut config);
    let (cwd, config_dir, managed) = (tree.dir("work"), tree.dir("home/.claude"), tree.dir("etc"));
    let options = ResolveOptions::new().cwd(&cwd).config_dir(&config_dir).managed_dir(&managed);
    let (project, home, config_dir) = (cwd.clone(), Some(tree.path("home")), Some(config_dir));
    let places = Places { cwd, project, home, config_dir };
    let resolved = resolve_settings(&options).unwrap();
    Loader::new(places, &config, &resolved, &Settings::default()).unwrap().managed_dir(managed)
}

fn server_names(loader: &Loader) -> Vec<String> {
    loader.mcp_servers().unwrap().into_iter().map(|server| server.name).collect()
}

#[test]
fn the_projects_agent_outranks_the_users() {
    let tree = Tree::with("home/.claude/agents/a.md", "---\nname: scout\ndescription: Old\n---\nx");
    tree.write("work/.claude/agents/README.md", "Not an agent");
    tree.write(
        "work/.claude/agents/sub dir/é.md",
        "\u{feff}---\r\nname: scout\r\ndescription: Use: often\r\ntools: Read, Bash(git log *)\r\n\
         maxTurns: 3\r\nmcpServers:\r\n  - own:\r\n      command: run\r\n---\r\nOne\r\nTwo",
    );
    let agents = loader(&tree, |_| {}).agents().unwrap();
    let [agent] = &agents[..] else { panic!("{agents:?}") };
    let found = &agent.definition;
    assert_eq!((agent.tier, &*found.description), (Tier::Project, "Use: often"));
    assert_eq!((&*found.prompt, found.max_turns), ("One\nTwo", Some(3)));
    assert_eq!(found.tools.as_deref().unwrap(), ["Read", "Bash(git log *)"]);
    let Some([AgentMcpServer::Own(own)]) = found.mcp_servers.as_deref() else {
        panic!("{found:?}")
    };
    assert!(matches!(own["own"], McpServer::Stdio(_)));

    let users = loader(&tree, |config| config.setting_sources = Some(vec![SettingSource::User]));
    assert_eq!(users.agents().unwrap()[0].definition.description, "Old");
}

#[test]
fn servers_come_from_every_source_with_their_variables() {
    let own = json!({ "command": "${TOOL}", "args": ["${LEVEL:-1}", "${UNSET}"] });
    let servers = json!({ "mcpServers": { "own": own, "rejected": { "command": "x" } } });
    let tree = Tree::with("work/.mcp.json", servers.to_string());
    tree.write("work/.claude/settings.json", r#"{ "disabledMcpjsonServers": ["rejected"] }"#);
    tree.write("kit/.mcp.json", r#"{ "db": { "command": "${CLAUDE_PLUGIN_ROOT}/db" } }"#);
    let local =
        json!({ "mcpServers": { "local": { "command": "x" } }, "disabledMcpServers": ["user"] });
    let projects = json!({ tree.path("work").to_str().unwrap(): local });
    let state = json!({ "mcpServers": { "user": { "command": "x" } }, "projects": projects });
    tree.write("home/.claude.json", state.to_string());

    let all = loader(&tree, |config| {
        config.env.set("TOOL", "run");
        config.plugins.push(Plugin::local(tree.path("kit")));
    });

    assert_eq!(server_names(&all), ["plugin:kit:db", "user", "own", "local"]);
    let found = all.mcp_servers().unwrap();
    assert_eq!(json!(found[0].config)["command"], format!("{}/db", tree.path("kit").display()));
    assert!(found[1].is_disabled && !found[2].is_disabled);
    let filled = json!({ "type": "stdio", "command": "run", "args": ["1", "${UNSET}"] });
    assert_eq!((json!(found[2].config), &*found[2].unset_variables[0]), (filled, "UNSET"));
    assert!(server_names(&loader(&tree, |config| config.strict_mcp_config = true)).is_empty());

    tree.write("work/.mcp.json", r#"{ "mcpServers": { "odd": { "type": "http" } } }"#);
    let error = all.mcp_servers().unwrap_err().to_string();
    assert!(error.contains(".mcp.json") && error.contains("mcpServers.odd"), "{error}");
}

#[test]
fn policy_limits_servers_by_their_address() {
    let http = |url| json!({ "type": "http", "url": url });
    let servers = json!({ "mcpServers": {
        "inside": http("https://a.example.com/mcp"),
        "denied": http("https://b.example.com/mcp"),
        "named": http("https://example.org/.example.com/"),
        "program": { "command": "run", "args": ["it"] },
        "other": { "command": "run" },
    }});
    let tree = Tree::with("work/.mcp.json", servers.to_string());
    let allowed = json!([
        { "serverUrl": "https://*.example.com/*" },
        { "serverName": "named" },
        { "serverCommand": ["run", "it"] },
    ]);
    let policy =
        json!({ "allowedMcpServers": allowed, "deniedMcpServers": [{ "serverName": "denied" }] });
    tree.write("etc/managed-settings.json", policy.to_string());
    assert_eq!(server_names(&loader(&tree, |_| {})), ["inside", "program"]);

    tree.write("etc/managed-mcp.json", r#"{ "mcpServers": { "only": { "command": "x" } } }"#);
    assert_eq!(server_names(&loader(&tree, |_| {})), ["only"]);
}

#[test]
fn a_project_cannot_switch_off_what_policy_adds() {
    let tree = Tree::with("etc/managed-settings.json", HOOKS);
    tree.write(
        "etc/managed-settings.d/lock.json",
        r#"{ "strictPluginOnlyCustomization": ["skills"] }"#,
    );
    tree.write("etc/CLAUDE.md", "Policy");
    tree.write("work/CLAUDE.md", "Project");
    tree.write("work/.claude/commands/go.md", "Go");
    let settings = json!({ "disableAllHooks": true, "claudeMdExcludes": ["**/CLAUDE.md"] });
    tree.write("work/.claude/settings.json", settings.to_string());

    let loader = loader(&tree, |_| {});

    assert_eq!(loader.hooks().unwrap().len(), 1);
    assert!(loader.skills().unwrap().is_empty());
    let texts = loader.instructions().unwrap().always.into_iter().map(|found| found.text);
    assert_eq!(Vec::from_iter(texts), ["Policy"]);
}
