//! Installing the pinned CLI.

use std::fs;

use longrein_testkit::{PINNED_SDK_VERSION, pinned_cli, pinned_sdk};
use serde_json::Value;

#[test]
fn the_pinned_release_is_installed() {
    let sdk = pinned_sdk().unwrap();
    let manifest: Value =
        serde_json::from_slice(&fs::read(sdk.join("package.json")).unwrap()).unwrap();
    assert_eq!(manifest["version"], PINNED_SDK_VERSION);
    assert!(sdk.join("sdk.d.ts").is_file() && sdk.join("sdk.mjs").is_file());
    assert!(pinned_cli().unwrap().starts_with(sdk.parent().unwrap()));
}

#[cfg(unix)]
#[test]
fn without_npm_the_error_says_so_and_nothing_is_installed() {
    // Runs the test above from a target directory that has no installation yet.
    let target = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = target.path().join("tests");
    fs::write(target.path().join("CACHEDIR.TAG"), "made by cargo").unwrap();
    fs::hard_link(std::env::current_exe().unwrap(), &program).unwrap();
    let mut command = std::process::Command::new(program);
    command.arg("the_pinned_release_is_installed").env_clear().env("PATH", target.path());

    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(report.contains("`npm` is needed, and did not start"), "{report}");
    assert!(!target.path().join("claude-agent-sdk").join(PINNED_SDK_VERSION).exists());
}
