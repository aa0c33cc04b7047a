//! The model's credentials stay out of what its tools can see.

use longrein::{Client, Prompt, SettingSource};
use longrein_testkit::{Reply, Sealed};
use serde_json::json;

use crate::support::*;

#[apply(on_both_engines)]
async fn no_kind_of_command_has_them_in_its_environment() {
    let dump = |name: &str| format!("printenv >{name}.tmp && mv {name}.tmp {name}");
    let behind = json!({ "command": dump("background"), "run_in_background": true });
    let errand = json!({ "description": "Help", "prompt": "errand", "run_in_background": false });
    let scene = Scene::new([]).await;
    scene.api.on("DELEGATE", [Reply::tool("Agent", errand), Reply::tool("Bash", behind)]);
    scene.api.on("errand", [bash(&dump("subagent"))]);
    let skill = format!("---\ndescription: Looks\n---\nLook: !`{}`", dump("skill"));
    scene.write(".claude/skills/look/SKILL.md", skill).unwrap();
    let options = scene.options().setting_sources([SettingSource::Project]);
    let client = Client::connect(options.allowed_tools(["Bash", "Agent"])).await.unwrap();
    ask(&client, Prompt::command("/look")).await;
    ask(&client, "DELEGATE").await;

    for kind in ["skill", "subagent", "background"] {
        eventually(kind, || scene.path(kind).exists()).await;
        let variables = scene.read(kind).unwrap();
        assert!(variables.contains("PATH=") && !variables.contains(Sealed::API_KEY), "{kind}");
    }
}

/// The key is in the host's own environment here, which the kernel shows to its user's processes.
#[cfg(all(target_os = "linux", feature = "embedded"))]
#[tokio::test]
async fn the_hosts_environment_is_out_of_reach_of_file_tools_and_sandboxed_commands() {
    use longrein::{Engine, SandboxSettings, query};

    use crate::host;

    ENGINE.set(Engine::Embedded);
    if let Some((role, options)) = host::role() {
        let mut options = options.env("HOST", std::process::id().to_string());
        if role == "sandboxed" {
            options = options.sandbox(SandboxSettings::enabled());
        }
        let options = options.allowed_tools(["Bash", "Read", "Grep"]);
        return drop(query("go", options).await.unwrap().finish().await.unwrap());
    }
    let own = "/proc/self/environ";
    let scene = Scene::new([
        Reply::tool("Read", json!({ "file_path": own })),
        Reply::tool("Grep", json!({ "pattern": "KEY", "path": own, "output_mode": "content" })),
        bash("cat /proc/$HOST/environ /proc/$PPID/environ | tr '\\0' ' '"),
    ])
    .await;
    let probe =
        scene.command("bwrap").args(["--ro-bind", "/", "/", "--unshare-all", "true"]).status();
    if !longrein_testkit::needs("bubblewrap", probe.is_ok_and(|status| status.success())).unwrap() {
        return;
    }
    for (role, command_sees_it) in [("sandboxed", false), ("free", true)] {
        let mut host = host::start(&scene, role);
        eventually("the host ended", || host.try_wait().unwrap().is_some()).await;
        assert!(host.wait().unwrap().success());
        let results = scene.tool_results();
        let seen =
            Vec::from_iter(results.iter().map(|result| result.text.contains(Sealed::API_KEY)));
        assert_eq!(seen, [false, false, command_sees_it], "{role}");
    }
}
