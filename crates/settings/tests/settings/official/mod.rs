//! `resolve_settings` beside the official SDK's `resolveSettings`, on the same files.
//!
//! The SDK reads policy only from `/etc/claude-code`, so it runs under bubblewrap with an `/etc` of
//! its own. Where bubblewrap does not work, the cases with policy files are skipped.

mod cases;
mod declared;

use std::process::Command;

use longrein_protocol::SettingSource;
use longrein_settings::{ResolveOptions, resolve_settings};
use longrein_testkit::pinned_sdk;
use serde_json::{Value, json};

use crate::tree::Tree;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/settings/official/resolve.mjs");
const PRIVATE_ETC: [&str; 5] = ["--dev-bind", "/", "/", "--tmpfs", "/etc"];

/// Writes a case's files. Returns the SDK's input, and our answer.
fn prepare(tree: &Tree, dir: &str, case: &Value) -> (Value, Value) {
    let config_dir = tree.dir(&format!("{dir}/.claude"));
    let managed_dir = tree.dir(&format!("{dir}/managed"));
    let cwd =
        tree.dir(&if case.get("inHome").is_some() { dir.into() } else { format!("{dir}/app") });
    let mut ours =
        ResolveOptions::new().cwd(&cwd).config_dir(&config_dir).managed_dir(&managed_dir);
    let mut theirs = json!({ "cwd": cwd });
    for (name, value) in case.as_object().unwrap() {
        let write = |file: &str| drop(tree.write(&format!("{dir}/{file}"), value.to_string()));
        let object = || value.as_object().unwrap().clone();
        match name.as_str() {
            "user" => write(".claude/settings.json"),
            "project" => write("app/.claude/settings.json"),
            "local" => write("app/.claude/settings.local.json"),
            "policy" => write("managed/managed-settings.json"),
            "host" => {
                theirs["managedSettings"] = value.clone();
                ours = ours.managed_settings(object());
            }
            "server" => {
                theirs["serverManagedSettings"] = value.clone();
                ours = ours.server_managed_settings(object());
            }
            "sources" => {
                theirs["settingSources"] = value.clone();
                ours = ours.setting_sources(
                    serde_json::from_value::<Vec<SettingSource>>(value.clone()).unwrap(),
                );
            }
            "inHome" => {}
            _ => write(&format!(
                "managed/managed-settings.d/{}",
                name.strip_prefix("policy/").unwrap()
            )),
        }
    }
    let answer = resolve_settings(&ours).map_or_else(
        |error| json!({ "effective": error.to_string() }),
        |resolved| {
            let mut answer = json!(resolved);
            answer["filtered"] = json!(resolved.filter_escalating_default_mode());
            answer
        },
    );
    (json!({ "configDir": config_dir, "managedDir": managed_dir, "options": theirs }), answer)
}

fn assert_same_answers(mut cases: Vec<Value>) {
    let tree = Tree::new();
    let policy_link = tree.path("policy");
    let probe = Command::new("bwrap").args(PRIVATE_ETC).args(["node", "--version"]).output();
    let mut node = Command::new("node");
    let works = probe.is_ok_and(|output| output.status.success());
    if longrein_testkit::needs("bubblewrap, for the cases with policy files", works).unwrap() {
        node = Command::new("bwrap");
        node.args(PRIVATE_ETC)
            .arg("--symlink")
            .arg(&policy_link)
            .args(["/etc/claude-code", "node"]);
    } else {
        cases.retain(|case| {
            !case.as_object().unwrap().keys().any(|name| name.starts_with("policy"))
        });
    }
    let (inputs, ours): (Vec<_>, Vec<_>) =
        cases.iter().enumerate().map(|(at, case)| prepare(&tree, &at.to_string(), case)).unzip();
    let output = node
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", tree.dir("home"))
        .arg(SCRIPT)
        .arg(pinned_sdk().unwrap().join("sdk.mjs"))
        .args([tree.write("cases.json", json!(inputs).to_string()), policy_link])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let theirs = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let theirs = Vec::from_iter(theirs.map(Result::unwrap));
    assert_eq!(theirs.len(), cases.len());

    let differences =
        cases.iter().zip(ours.iter().zip(&theirs)).filter_map(|(case, (ours, theirs))| {
            let part = ["effective", "provenance", "sources", "filtered"]
                .into_iter()
                .find(|part| ours[part] != theirs[part])?;
            Some(format!("{case}\n  our {part}: {}\n  theirs: {}", ours[part], theirs[part]))
        });
    let differences = Vec::from_iter(differences);
    assert!(
        differences.is_empty(),
        "{} of {} differ:\n{}",
        differences.len(),
        cases.len(),
        differences.join("\n")
    );
    println!("{} cases agree", cases.len());
}

#[test]
fn chosen_cases_agree() {
    assert_same_answers(cases::all());
}

#[test]
fn every_simple_key_that_the_sdk_declares_agrees_in_every_source() {
    assert_same_answers(declared::cases());
}
