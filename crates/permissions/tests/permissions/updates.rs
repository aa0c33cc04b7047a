use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use longrein_permissions::Error;
use longrein_protocol::PermissionUpdate;
use serde_json::{Value, json};

use crate::support::Answer::{Allows, Asks};
use crate::support::Project;

const LOCAL: &str = ".claude/settings.local.json";

fn update(kind: &str, destination: &str, mut fields: Value) -> PermissionUpdate {
    fields["type"] = kind.into();
    fields["destination"] = destination.into();
    serde_json::from_value(fields).unwrap()
}

fn allowing(command: &str) -> Value {
    json!({ "behavior": "allow", "rules": [{ "toolName": "Bash", "ruleContent": command }] })
}

#[test]
fn each_kind_holds_now_and_in_later_sessions_if_saved() {
    let outside = json!({ "directories": ["../outside"] });
    for destination in ["session", "cliArg", "localSettings", "userSettings", "projectSettings"] {
        let project = Project::new();
        let load = || project.load(&Default::default(), true).unwrap();
        let policy = load();
        for (kind, fields, allowed, asked) in [
            ("addRules", allowing("one '(\\)'"), "one '(\\)'", "two"),
            ("replaceRules", allowing("two"), "two", "one '(\\)'"),
            ("removeRules", allowing("two"), "ls", "two"),
            ("addDirectories", outside.clone(), "Read:out.lnk", "two"),
            ("removeDirectories", outside.clone(), "ls", "Read:out.lnk"),
        ] {
            policy.apply(&[update(kind, destination, fields)]).unwrap();
            let later = if destination.ends_with("Settings") { load() } else { policy.clone() };
            for policy in [&policy, &later] {
                project.check(policy, Allows, &[allowed]);
                project.check(policy, Asks, &[asked]);
            }
        }
        policy.apply(&[update("setMode", destination, json!({ "mode": "plan" }))]).unwrap();
        assert_eq!(policy.mode().as_str(), "plan");
        assert_eq!(load().mode().as_str() == "plan", destination.ends_with("Settings"));
    }
}

#[test]
fn saving_keeps_everything_else() {
    let project = Project::new();
    project.file(
        LOCAL,
        "\u{feff}{\"z\": 1.5,\r\n\"permissions\": {\"allow\": [\"Read\"]}, \"a\": {}}",
    );
    fs::set_permissions(project.cwd.join(LOCAL), fs::Permissions::from_mode(0o640)).unwrap();
    let add = update("addRules", "localSettings", allowing("touch *"));
    project.policy("default", json!({})).apply(&[add.clone(), add]).unwrap();

    let expected = r#"{"z":1.5,"permissions":{"allow":["Read","Bash(touch *)"]},"a":{}}"#;
    assert_eq!(project.json(LOCAL).to_string(), expected);
    assert_eq!(fs::metadata(project.cwd.join(LOCAL)).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(project.cwd.join(".claude")).unwrap().count(), 1);
}

#[test]
fn sessions_that_save_at_once_lose_nothing() {
    let project = Project::new();
    std::thread::scope(|scope| {
        for n in 0..8 {
            let policy = project.policy("default", json!({}));
            let add = update("addRules", "localSettings", allowing(&format!("job{n}")));
            scope.spawn(move || policy.apply(&[add]).unwrap());
        }
    });
    assert_eq!(project.json(LOCAL)["permissions"]["allow"].as_array().unwrap().len(), 8);
}

#[test]
fn a_broken_or_redirected_file_is_left_alone() {
    let project = Project::new();
    let policy = project.policy("default", json!({}));
    let add = [update("addRules", "localSettings", allowing("make"))];
    project.file(LOCAL, "{ broken");
    assert!(matches!(policy.apply(&add), Err(Error::Save { .. })));
    assert_eq!(fs::read_to_string(project.cwd.join(LOCAL)).unwrap(), "{ broken");
    project.check(&policy, Allows, &["make"]);

    fs::remove_file(project.cwd.join(LOCAL)).unwrap();
    symlink("../dangling", project.cwd.join(LOCAL)).unwrap();
    assert!(matches!(policy.apply(&add), Err(Error::Save { .. })));
    assert!(!project.root.join("outside/new").exists());
}

#[test]
fn one_invalid_update_stops_them_all() {
    let project = Project::new();
    let policy = project.policy("default", json!({}));
    for bad in [update("addRules", "session", allowing("")), update("novel", "session", json!({}))]
    {
        assert!(
            policy.apply(&[update("addRules", "localSettings", allowing("make")), bad]).is_err()
        );
    }
    project.check(&policy, Asks, &["make"]);
    assert!(!project.cwd.join(LOCAL).exists());
}
