use longrein_permissions::{Error, project_is_trusted};
use longrein_protocol::{PermissionMode, SessionConfig};
use serde_json::json;

use crate::support::Answer::{Allows, Asks, Denies};
use crate::support::{Project, config};

const USER: &str = "../home/config/settings.json";
const PROJECT: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const MANAGED: &str = "../managed/managed-settings.json";

#[test]
fn a_project_grants_nothing_until_it_is_trusted() {
    let project = Project::new();
    project.file(USER, json!({ "permissions": { "allow": ["Bash(user)"] } }));
    project.file(LOCAL, json!({ "permissions": { "allow": ["Bash(mine)"] } }));
    let permissions = json!({
        "allow": ["Bash(shared)"], "deny": ["Bash(ls)"],
        "additionalDirectories": ["../outside"], "defaultMode": "bypassPermissions",
    });
    project.file(PROJECT, json!({ "permissions": permissions }));
    for (trusted, answer) in [(false, Asks), (true, Allows)] {
        let policy = project.load(&SessionConfig::default(), trusted).unwrap();
        project.check(&policy, answer, &["shared", "Read:out.lnk"]);
        project.check(&policy, Allows, &["user", "mine"]);
        project.check(&policy, Denies, &["ls"]);
        assert_eq!(policy.mode(), PermissionMode::Default);
    }

    let state = project.cwd.join("state.json");
    assert!(!project_is_trusted(&state, &project.cwd));
    let projects = json!({ project.cwd.to_str().unwrap(): { "hasTrustDialogAccepted": true } });
    project.file("state.json", json!({ "projects": projects }));
    assert!(project_is_trusted(&state, &project.cwd) && !project_is_trusted(&state, &project.root));
}

#[test]
fn a_project_may_begin_in_accept_edits() {
    let project = Project::new();
    project.file(PROJECT, json!({ "permissions": { "defaultMode": "acceptEdits" } }));
    let policy = project.load(&SessionConfig::default(), false).unwrap();
    assert_eq!(policy.mode(), PermissionMode::AcceptEdits);
}

#[test]
fn a_leading_slash_is_relative_to_the_source() {
    let project = Project::new();
    project.file(USER, json!({ "permissions": { "deny": ["Read(/u)"], "defaultMode": "plan" } }));
    project.file(PROJECT, json!({ "permissions": { "deny": ["Read(/p)"] } }));
    let mut config = SessionConfig::default();
    config.disallowed_tools.push("Read(/o)".into());
    let policy = project.load(&config, false).unwrap();
    project.check(&policy, Denies, &["Read:../home/config/u", "Read:p", "Read:o"]);
    project.check(&policy, Allows, &["Read:u", "Read:d/p", "Read:d/o"]);
    assert_eq!(policy.mode(), PermissionMode::Plan);
}

#[test]
fn managed_settings_can_lock_the_rules() {
    let project = Project::new();
    let permissions = json!({ "allow": ["Bash(managed)"] });
    project.file(
        MANAGED,
        json!({ "allowManagedPermissionRulesOnly": true, "permissions": permissions }),
    );
    project.file(USER, json!({ "permissions": { "allow": ["Bash(user)"] } }));
    let mut config = config("default", json!({ "allow": ["Bash(flag)"] }));
    config.allowed_tools.push("Bash(option)".into());
    config.disallowed_tools.push("Bash(ls)".into());
    let policy = project.load(&config, true).unwrap();
    policy.allow_for_turn(["Bash(turn)"]).unwrap();
    project.check(&policy, Allows, &["managed"]);
    project.check(&policy, Asks, &["user", "flag", "option", "turn"]);
    project.check(&policy, Denies, &["ls"]);
}

#[test]
fn bypass_needs_consent_and_can_be_disabled() {
    let project = Project::new();
    let mut config = config("bypassPermissions", json!({}));
    let policy = project.load(&config, false).unwrap();
    let disabling = json!({ "permissions": { "disableBypassPermissionsMode": "disable", "denyInsteadOfPrompting": true } });
    project.reload(&policy, &disabling);
    assert_eq!((policy.mode(), policy.never_prompts()), (PermissionMode::Default, true));
    assert!(matches!(policy.set_mode(PermissionMode::Auto), Err(Error::Unsupported(_))));

    config.allow_dangerously_skip_permissions = false;
    assert!(matches!(project.load(&config, false), Err(Error::BypassUnavailable(_))));
    config.allow_dangerously_skip_permissions = true;
    project.file(MANAGED, disabling);
    assert!(matches!(project.load(&config, false), Err(Error::BypassUnavailable(_))));
}

#[test]
#[rustfmt::skip]
fn an_invalid_rule_is_an_error_that_names_it() {
    let project = Project::new();
    for rule in [
        "Bash(rm", "Bash()", "Bash(:*)", "(x)", "Bash)", "Bash(a)b", "*", "mcp__*", "mcp__db(x)",
        "WebFetch(example.com)", "WebFetch(domain:https://example.com)", "Read(*/../x)",
    ] {
        let mut config = SessionConfig::default();
        config.allowed_tools.push(rule.into());
        let error = project.load(&config, false).unwrap_err().to_string();
        assert!(error.contains(&format!("`{rule}`")), "{rule}: {error}");
    }
    project.file(LOCAL, json!({ "permissions": { "deny": ["Read", "Bash(rm"] } }));
    let error = project.load(&SessionConfig::default(), false).unwrap_err().to_string();
    assert!(error.contains("Bash(rm") && error.contains("settings.local.json"), "{error}");
}
