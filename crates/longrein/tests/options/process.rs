//! Finding Claude Code, and the process that it runs in.

use std::os::unix::fs::MetadataExt;

use longrein::{Error, Message, Options};
use longrein_testkit::{needs, pinned_cli};

use crate::support::*;
use crate::{assert_mentions, refusal};

#[tokio::test]
async fn the_cli_is_found_by_option_then_on_the_path_then_at_home() {
    let scene = Scene::new([]).await;
    let [chosen, on_path, _] = ["chosen/claude", "bin/claude", "home/.local/bin/claude"]
        .map(|name| scene.script(name, &format!(r#"echo {name} >used; exec "$CLI" "$@""#)));
    // A place in this home always has a match, so the search never reaches the machine's own.
    let sealed = Options::new().cwd(scene.cwd()).env_clear().envs(scene.env());
    let with_path = sealed.clone().env("PATH", on_path.parent().unwrap());

    for (options, used) in [
        (with_path.clone().cli_path(chosen), "chosen/claude"),
        (with_path.clone().cli_path("claude"), "bin/claude"),
        (with_path.clone(), "bin/claude"),
        (sealed.env("PATH", scene.home()), "home/.local/bin/claude"),
    ] {
        scene.finish(options).await;
        assert_eq!(scene.read("used").unwrap().trim(), used);
    }
    let error = refusal(with_path.cli_path("clod")).await;
    assert!(matches!(error, Error::CliNotFound { .. }), "{error}");
}

/// The program is a script, so that no engine starts in an environment that is not sealed.
#[tokio::test]
async fn the_environment_is_laid_over_the_hosts_unless_it_is_cleared() {
    let scene = Scene::new([]).await;
    let report = r#"echo "$CARGO_PKG_NAME,${CARGO_MANIFEST_DIR:+dir},$OWN" >seen"#;
    let inheriting = Options::new()
        .cli_path(scene.script("report", report))
        .cwd(scene.cwd())
        .envs(scene.env())
        .env("OWN", "set");
    for (options, seen) in [
        (inheriting.clone(), "longrein,dir,set"),
        (
            inheriting.clone().env_remove("CARGO_MANIFEST_DIR").env("CARGO_PKG_NAME", "new"),
            "new,,set",
        ),
        (inheriting.env_clear().envs(scene.env()), ",,"),
    ] {
        refusal(options).await;
        assert_eq!(scene.read("seen").unwrap().trim(), seen);
    }
}

#[tokio::test]
async fn extra_arguments_reach_the_cli_and_its_complaints_reach_the_callback() {
    let scene = Scene::new([]).await;
    let lines = Log::new();
    let options = scene
        .options()
        .extra_arg("replay-user-messages", None)
        .extra_arg("effort", "--version")
        .stderr({
            let lines = Log::clone(&lines);
            move |line| lines.push(line.to_owned())
        });
    let messages = scene.messages(options).await;

    let is_replay =
        |message| matches!(message, Message::User(user) if user.is_replay == Some(true));
    assert!(messages.into_iter().any(is_replay));
    eventually("the value is complained of", || lines.all().concat().contains("--version")).await;
}

#[tokio::test]
async fn a_value_that_looks_like_a_flag_stays_a_value() {
    let scene = Scene::new([]).await;
    scene.finish(scene.options().model("--version")).await;
    assert_eq!(scene.last_request().model(), "--version");
}

#[tokio::test]
async fn the_debug_log_goes_to_the_configuration_directory_or_a_file() {
    let scene = Scene::new([]).await;
    let done = scene.finish(scene.options().debug(true)).await;
    assert!(scene.config_dir().join(format!("debug/{}.txt", done.session_id)).exists());
    scene.finish(scene.options().debug_file("own.log")).await;
    assert!(!scene.read("own.log").unwrap().is_empty());
}

#[tokio::test]
async fn the_cli_runs_as_another_user() {
    let scene = Scene::new([bash("id -un; printenv ANTHROPIC_API_KEY; true")]).await;
    assert_mentions(&refusal(scene.options().user("no-such-user")).await, "no such user");
    // CI cannot install this, so it may skip there too.
    if !needs("root", scene.root().metadata().unwrap().uid() == 0).unwrap_or(false) {
        return;
    }
    assert!(
        scene.command("chown").args(["-R", "nobody"]).arg(scene.root()).status().unwrap().success()
    );
    // The target directory may be closed to that user.
    let cli = scene.root().join("claude");
    assert!(scene.command("cp").arg(pinned_cli().unwrap()).arg(&cli).status().unwrap().success());

    scene.finish(scene.options().cli_path(cli).user("nobody").allowed_tools(["Bash"])).await;
    assert_eq!(scene.tool_results()[0].text, "nobody");
}
