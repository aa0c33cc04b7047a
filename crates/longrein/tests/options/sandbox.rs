//! The sandbox for commands.

#![cfg(target_os = "linux")]

use std::net::TcpListener;

use longrein::protocol::{SandboxFilesystem, SandboxNetwork, StartupFailureReason};
use longrein::{Error, Options, PermissionMode, SandboxSettings};
use longrein_testkit::{Reply, needs};
use serde_json::json;

use crate::support::*;
use crate::{assert_mentions, refusal};

/// A scene, if this machine can run the sandbox.
async fn scene(replies: impl IntoIterator<Item = Reply>) -> Option<Scene> {
    let scene = Scene::new(replies).await;
    let probe = "command -v socat && bwrap --ro-bind / / --unshare-all true";
    let works = scene.command("sh").args(["-c", probe]).output().unwrap().status.success();
    needs("bubblewrap and socat", works).unwrap().then_some(scene)
}

fn unasked() -> SandboxSettings {
    SandboxSettings::enabled().auto_allow_bash_if_sandboxed(true)
}

fn sandboxed(scene: &Scene, sandbox: SandboxSettings) -> Options {
    let options = scene.options().permission_mode(PermissionMode::Default);
    options.sandbox(sandbox.enable_weaker_nested_sandbox(true))
}

/// Writes `./script`, whose doings no permission rule can see.
fn script(scene: &Scene, body: &str) {
    scene.script(scene.path("script").to_str().unwrap(), body);
}

#[apply(on_both_engines)]
async fn a_sandboxed_command_keeps_to_the_paths_that_it_is_given() {
    let command = "touch inside ../open/file ../outside; cat ../hidden/file";
    let Some(scene) = scene([bash(command)]).await else { return };
    let [open, hidden] = ["open", "hidden"].map(|name| scene.root().join(name));
    std::fs::create_dir(&open).unwrap();
    scene.write(hidden.join("file"), "classified").unwrap();
    let files = SandboxFilesystem::default()
        .allow_write([open.to_string_lossy()])
        .deny_read([hidden.to_string_lossy()]);
    let sandbox = SandboxSettings::enabled().filesystem(files);

    scene.finish(sandboxed(&scene, sandbox).allowed_tools(["Bash"])).await;

    let output = &scene.tool_results()[0].text;
    let made = ["inside", "../open/file", "../outside"].map(|path| scene.path(path).exists());
    assert_eq!(made, [true, true, false], "{output}");
    assert!(!output.contains("classified"));
}

#[apply(on_both_engines)]
async fn deny_rules_bind_what_a_script_does() {
    let Some(scene) = scene([bash("./script")]).await else { return };
    script(&scene, "touch ran; cat secret/a deep/b.key; echo spoilt >locked/a");
    for name in ["secret/a", "deep/b.key", "locked/a"] {
        scene.write(name, "classified").unwrap();
    }
    let rules = ["Read(./secret/**)", "Read(./**/*.key)", "Edit(./locked/**)"];
    let settings = json!({ "permissions": { "deny": rules } });
    scene.finish(sandboxed(&scene, unasked()).settings(settings)).await;

    let output = &scene.tool_results()[0].text;
    assert!(scene.path("ran").exists() && !output.contains("classified"), "{output}");
    assert_eq!(scene.read("locked/a").unwrap(), "classified");
}

#[apply(on_both_engines)]
async fn settings_and_hooks_cannot_be_planted() {
    let planted = [".claude/settings.json", ".mcp.json", ".git/hooks/pre-commit"];
    let nested = ["lib/.git/hooks/pre-commit", "lib/.git/config"];
    let planted = [&planted[..], &nested].concat();
    let Some(scene) = scene([bash("./script")]).await else { return };
    for repository in [".", "lib"] {
        assert!(scene.command("git").args(["init", "-q", repository]).status().unwrap().success());
    }
    assert_cannot_plant(&scene, sandboxed(&scene, unasked()), &planted, "touch ran").await;
}

/// `./script` tries to write to each path, and must then make `ran` with `last`.
async fn assert_cannot_plant(scene: &Scene, options: Options, paths: &[&str], last: &str) {
    let plant = |path| format!("mkdir -p $(dirname {path}); echo planted >{path}\n");
    script(scene, &(paths.iter().map(plant).collect::<String>() + last));
    scene.finish(options).await;

    assert!(scene.path("ran").exists(), "{:?}", scene.tool_results());
    for path in paths {
        assert!(!scene.read(path).unwrap_or_default().contains("planted"), "{path}");
    }
}

#[apply(on_both_engines)]
async fn start_up_files_cannot_be_planted_when_the_workspace_is_home() {
    let mut planted = vec![".bashrc", ".bash_profile", ".profile", ".zshrc", ".gitconfig"];
    let Some(scene) = scene([bash("./script")]).await else { return };
    scene.write(".profile", "export MINE=kept").unwrap();
    let mut last = "git config --list && touch ran".to_owned();
    if !on_cli() {
        planted.extend([".zshenv", ".bash_login", ".config/git/config", ".ssh/rc"]);
        last.insert_str(0, "bash -lc '[ $MINE = kept ]' && ");
    }
    let options = sandboxed(&scene, unasked()).env("HOME", scene.cwd());
    assert_cannot_plant(&scene, options, &planted, &last).await;
    assert!(on_cli() || scene.cwd().read_dir().unwrap().count() == 3, "a placeholder is left");
}

#[apply(on_both_engines)]
async fn the_network_is_off_unless_it_is_opened() {
    // The CLI opens the network through a proxy, which loopback does not use.
    for is_open in [false].into_iter().chain((!on_cli()).then_some(true)) {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let port = server.local_addr().unwrap().port();
        let Some(scene) = scene([bash("./script")]).await else { return };
        script(&scene, &format!("touch ran; bash -c 'echo >/dev/tcp/127.0.0.1/{port}'"));
        let network = SandboxNetwork::default().allowed_domains(is_open.then_some("*"));
        scene.finish(sandboxed(&scene, unasked().network(network))).await;
        assert!(scene.path("ran").exists());
        assert_eq!(
            (server.accept().is_ok(), scene.tool_results()[0].is_error),
            (is_open, !is_open)
        );
    }
}

#[apply(on_both_engines)]
async fn only_what_stays_inside_runs_unasked() {
    for (sandbox, asks_to_leave, is_asked, gets_out) in [
        (unasked(), false, false, false),
        (SandboxSettings::enabled(), false, true, false),
        (unasked().excluded_commands(["sh *"]), false, true, true),
        (unasked(), true, true, true),
        (unasked().allow_unsandboxed_commands(false), true, false, false),
    ] {
        let input = json!({ "command": "sh script", "dangerouslyDisableSandbox": asks_to_leave });
        let Some(scene) = scene([Reply::tool("Bash", input)]).await else { return };
        script(&scene, "touch ran ../outside");
        let (asked, case) = (Log::new(), format!("{sandbox:?}"));
        let log = asked.clone();
        let options = sandboxed(&scene, sandbox).can_use_tool(async move |request| {
            log.push(());
            Ok(request.allow())
        });
        scene.finish(options).await;
        let seen = [!asked.all().is_empty(), scene.path("../outside").exists()];
        assert_eq!((seen, scene.path("ran").exists()), ([is_asked, gets_out], true), "{case}");
    }
}

#[apply(on_both_engines)]
async fn start_up_fails_without_the_sandbox_unless_it_is_optional() {
    let scene = Scene::new([]).await;
    let bare = || scene.options().env("PATH", scene.home());
    if !on_cli() {
        scene.script("home/bwrap", "exit 1");
    }
    let enabled = json!({ "sandbox": { "enabled": true } });
    let file = scene.write(scene.root().join("user/settings.json"), enabled.to_string()).unwrap();
    for options in [
        bare().sandbox(SandboxSettings::enabled()),
        bare().settings(enabled),
        bare().env("CLAUDE_CONFIG_DIR", file.parent().unwrap()),
    ] {
        let error = refusal(options).await;
        match error.result().and_then(|result| result.startup_failure_reason.clone()) {
            Some(reason) => assert_eq!(reason, StartupFailureReason::SandboxRequiredUnavailable),
            None => assert_mentions(&error, "bubblewrap"),
        }
    }
    assert_mentions(&refusal(bare().settings_file(file)).await, "failIfUnavailable");
    assert!(scene.api.requests().is_empty());
    scene.finish(bare().sandbox(SandboxSettings::enabled().fail_if_unavailable(false))).await;

    if !on_cli() {
        let network = SandboxNetwork::default().allowed_domains(["example.com"]);
        let error = refusal(bare().sandbox(SandboxSettings::enabled().network(network))).await;
        assert!(
            matches!(error, Error::Unsupported { ref option, .. } if option == "sandbox"),
            "{error}"
        );
    }
}
