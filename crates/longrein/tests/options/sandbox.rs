//! The sandbox for commands.

use longrein::SandboxSettings;
use longrein::protocol::{SandboxFilesystem, StartupFailureReason};
use serde_json::json;

use crate::support::*;
use crate::{refusal, skip};

#[tokio::test]
async fn a_sandboxed_command_keeps_to_the_paths_that_it_is_given() {
    let script = "touch inside ../open/file ../outside; cat ../hidden/file";
    let scene = Scene::new([bash(script)]).await;
    let probe = "command -v socat && bwrap --ro-bind / / --unshare-all true";
    let works = scene.command("sh").args(["-c", probe]).output().unwrap().status.success();
    if cfg!(target_os = "linux") && !works {
        assert!(std::env::var_os("CI").is_none(), "CI needs bubblewrap and socat");
        return skip("the sandbox, which needs bubblewrap and socat");
    }
    let [open, hidden] = ["open", "hidden"].map(|name| scene.root().join(name));
    std::fs::create_dir(&open).unwrap();
    scene.write(hidden.join("file"), "classified").unwrap();
    let files = SandboxFilesystem::default()
        .allow_write([open.to_string_lossy()])
        .deny_read([hidden.to_string_lossy()]);
    let sandbox = SandboxSettings::enabled().filesystem(files).enable_weaker_nested_sandbox(true);

    scene.finish(scene.options().sandbox(sandbox).allowed_tools(["Bash"])).await;

    let output = &scene.tool_results()[0].text;
    let made = ["inside", "../open/file", "../outside"].map(|path| scene.path(path).exists());
    assert_eq!(made, [true, true, false], "{output}");
    assert!(!output.contains("classified"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn start_up_fails_without_the_sandbox_unless_it_is_optional() {
    let scene = Scene::new([]).await;
    let bare = || scene.options().env("PATH", scene.home());
    for options in [
        bare().sandbox(SandboxSettings::enabled()),
        bare().settings(json!({ "sandbox": { "enabled": true } })),
    ] {
        let error = refusal(options).await;
        let reason = error.result().and_then(|result| result.startup_failure_reason.clone());
        assert_eq!(reason, Some(StartupFailureReason::SandboxRequiredUnavailable), "{error}");
    }
    assert!(scene.api.requests().is_empty());
    scene.finish(bare().sandbox(SandboxSettings::enabled().fail_if_unavailable(false))).await;
}
