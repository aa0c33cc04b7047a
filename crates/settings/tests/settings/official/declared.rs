//! Cases for each key that the SDK's `Settings` type declares as a switch, text, word or text list.

use longrein_testkit::pinned_sdk;
use serde_json::{Value, json};

const SECTIONS: &[&str] = &["permissions", "sandbox", "network", "filesystem", "credentials"];

/// The SDK lists a placeholder for an invalid value of the first two, in a source that has no say
/// on them. The last is reported as not interpreted.
const KNOWN_TO_DIFFER: &[&str] =
    &["desktopMcpServersListScope", "gatewayInternalNetworks", "preset"];

/// Each key's path, and two values for it.
fn keys() -> Vec<(Vec<String>, [Value; 2])> {
    let types = std::fs::read_to_string(pinned_sdk().unwrap().join("sdk.d.ts")).unwrap();
    let (_, settings) = types.split_once("export declare interface Settings {").unwrap();
    let mut path: Vec<String> = Vec::new();
    let mut keys = Vec::new();
    for line in settings.lines().take_while(|line| *line != "}") {
        let Some((name, kind)) =
            line.trim().split_once("?: ").filter(|(name, _)| !name.contains(' '))
        else {
            continue;
        };
        path.truncate((line.len() - line.trim_start().len()) / 4 - 1);
        let is_key = path.iter().all(|section| SECTIONS.contains(&section.as_str()));
        path.push(name.into());
        let words = Vec::from_iter(kind.split('\'').skip(1).step_by(2));
        let values = match kind {
            _ if !is_key || KNOWN_TO_DIFFER.contains(&name) => continue,
            "boolean;" => [json!(true), json!(false)],
            "string;" => [json!("/A"), json!("/B")],
            "string[];" => [json!(["/A"]), json!(["/B"])],
            _ if kind.starts_with('\'') && kind.ends_with("';") => {
                [json!(words[0]), json!(words[words.len() - 1])]
            }
            _ => continue,
        };
        keys.push((path.clone(), values));
    }
    assert!(keys.len() > 150, "the declarations have changed their layout");
    keys
}

pub(super) fn cases() -> Vec<Value> {
    let mut cases = Vec::new();
    for (path, [a, b]) in keys() {
        let at =
            |value: &Value| path.iter().rfold(value.clone(), |value, name| json!({ name: value }));
        let with = |value: &Value, name: &str, other: &str| {
            let mut settings = at(value);
            settings[name] = other.into();
            settings
        };
        cases.push(json!({ "user": with(&json!(7), "other", "kept?") }));
        // Only switches and words can be stricter one way round.
        let orders = if a.to_string().contains("/A") { 1 } else { 2 };
        for (a, b) in [(&a, &b), (&b, &a)].into_iter().take(orders) {
            cases.extend([
                json!({ "user": at(a), "project": at(b) }),
                json!({ "user": at(a), "local": at(b) }),
                json!({ "user": at(a), "policy": at(b) }),
                json!({ "host": at(a) }),
                json!({ "host": at(a), "policy": with(b, "parentSettingsBehavior", "merge") }),
                json!({ "policy": at(a), "server": at(b) }),
                json!({ "policy": at(a), "server": with(b, "managedSourcesBehavior", "merge") }),
                json!({ "policy": at(a), "server": { "other": 1, "managedSourcesBehavior": "merge" } }),
            ]);
        }
    }
    cases
}
