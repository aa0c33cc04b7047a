use std::ffi::OsString;
use std::path::PathBuf;

use longrein_protocol::{JsonObject, PermissionMode};
use longrein_settings::{Error, ResolveOptions, WarningKind, config_dir, resolve_settings};
use serde_json::json;

use crate::tree::Tree;

const PROJECT: &str = ".claude/settings.json";

fn options(tree: &Tree) -> ResolveOptions {
    ResolveOptions::new()
        .cwd(tree.path(""))
        .config_dir(tree.path("user"))
        .managed_dir(tree.path("managed"))
}

#[test]
fn common_keys_are_typed() {
    let settings = json!({
        "model": "opus", "effortLevel": "low", "outputStyle": "Plain", "cleanupPeriodDays": 7,
        "env": { "PORT": 80 }, "sandbox": { "enabled": true }, "other": { "key": 1 },
        "permissions": {
            "allow": ["Read"], "ask": ["Edit"], "deny": ["Bash"],
            "defaultMode": "plan", "additionalDirectories": ["../docs"],
        },
    });
    let read =
        resolve_settings(&options(&Tree::with(PROJECT, settings.to_string()))).unwrap().effective;
    assert_eq!(
        [read.model(), read.effort_level(), read.output_style()],
        ["opus", "low", "Plain"].map(Some)
    );
    assert_eq!((read.cleanup_period_days(), read.sandbox_enabled()), (Some(7), Some(true)));
    assert_eq!(read.default_mode(), Some(PermissionMode::Plan));
    assert!(read.env().eq([("PORT", "80")]));
    assert!(
        read.allow_rules()
            .chain(read.ask_rules())
            .chain(read.deny_rules())
            .eq(["Read", "Edit", "Bash"])
    );
    assert!(read.additional_directories().eq(["../docs"]));
    assert_eq!(read.get("other.key"), Some(&json!(1)));
}

#[test]
fn files_are_read_as_people_save_them() {
    let model = |text| {
        let resolved = resolve_settings(&options(&Tree::with(PROJECT, text))).unwrap();
        resolved.effective.model().map(str::to_owned)
    };
    assert_eq!(model("\u{FEFF}{\r\n\"model\": \"opus\"\r\n}").unwrap(), "opus");
    assert_eq!([model(""), model("\u{FEFF}\r\n")], [None, None]);
}

#[test]
fn a_malformed_file_is_an_error_with_its_line() {
    for name in [PROJECT, "user/settings.json", "managed/managed-settings.d/a.json"] {
        let tree = Tree::with(name, "{\n\"a\": 1,\n}");
        let error = resolve_settings(&options(&tree)).unwrap_err();
        assert!(
            matches!(&error, Error::Malformed { file, line: 3, .. } if *file == tree.path(name)),
            "{error}"
        );
    }
}

#[test]
fn invalid_policy_is_an_error() {
    let tree = Tree::with("managed/managed-settings.json", r#"{"permissions": {"deny": "Bash"}}"#);
    let error = resolve_settings(&options(&tree)).unwrap_err().to_string();
    assert!(
        error.contains("managed-settings.json") && error.contains("permissions.deny"),
        "{error}"
    );
}

#[test]
fn whatever_is_left_out_is_reported() {
    for (file, settings, key, kind) in [
        (PROJECT, json!({ "model": 7 }), Some("model"), WarningKind::FileIgnored),
        (PROJECT, json!({ "effortLevel": "huge" }), Some("effortLevel"), WarningKind::ValueIgnored),
        (
            PROJECT,
            json!({ "permissions": { "deny": ["bash"] } }),
            Some("permissions.deny"),
            WarningKind::ItemsIgnored,
        ),
        (PROJECT, json!({ "claudeMd": "a" }), Some("claudeMd"), WarningKind::OutOfScope),
        (
            "managed/managed-settings.json",
            json!({ "policyHelper": { "path": "/a" } }),
            Some("policyHelper"),
            WarningKind::NotInterpreted,
        ),
        ("user/remote-settings.json", json!({}), None, WarningKind::NotRead),
    ] {
        let tree = Tree::with(file, settings.to_string());
        let warnings = resolve_settings(&options(&tree)).unwrap().warnings;
        let [warning] = &warnings[..] else { panic!("{warnings:?}") };
        assert_eq!(
            (&warning.file, warning.key.as_deref(), warning.kind),
            (&Some(tree.path(file)), key, kind)
        );
    }
}

#[test]
fn the_repositorys_local_file_is_reported_from_a_subdirectory() {
    let tree = Tree::with(".claude/settings.local.json", "{}");
    tree.git("init");
    let resolved = resolve_settings(&options(&tree).cwd(tree.dir("sub"))).unwrap();
    assert_eq!(resolved.warnings[0].kind, WarningKind::NotRead);
}

#[test]
fn debug_and_errors_hide_secrets() {
    let text = r#"{"env": {"TOKEN": "hunter2"}, "apiKeyHelper": "echo hunter2"}"#;
    let tree = Tree::with(PROJECT, text);
    let policy: JsonObject = serde_json::from_str(text).unwrap();
    let options = options(&tree).managed_settings(policy.clone()).server_managed_settings(policy);
    let resolved = resolve_settings(&options).unwrap();
    tree.write(PROJECT, r#""hunter2""#);
    let error = resolve_settings(&options).unwrap_err();
    assert!(!format!("{options:?} {resolved:?} {error:?}").contains("hunter2"));
}

#[test]
fn the_config_dir_comes_from_the_given_environment() {
    let with = |value: &'static str| {
        config_dir(|name| {
            Some(OsString::from(if name == "CLAUDE_CONFIG_DIR" { value } else { "home" }))
        })
    };
    assert_eq!(with("custom"), Some(PathBuf::from("custom")));
    assert_eq!(with(""), Some(PathBuf::from("home/.claude")));
    assert_eq!(config_dir(|_| None), None);
}
