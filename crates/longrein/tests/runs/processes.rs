//! No process outlives its session or its host.

use futures_util::FutureExt;
use longrein::{CallContext, Client, Error, Options, SettingsPatch, StdioServer, query};
use longrein_testkit::Reply;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::background::in_background;
use crate::host;
use crate::mcp_server::stdio_server;
use crate::support::*;

/// A tool that runs for long, and a second that must never start.
fn script() -> [Reply; 2] {
    [bash("sleep 600 & echo $PPID $$ $! >pids.tmp; mv pids.tmp pids; wait"), bash("touch second")]
}

/// The engine's process if it has one, the tool's shell and that shell's child, once all are running.
async fn processes(scene: &Scene) -> Vec<u32> {
    eventually("the tool began", || scene.path("pids").exists()).await;
    let pids = scene.read("pids").unwrap();
    let pids = pids.split_whitespace().skip(usize::from(!on_cli()));
    let pids: Vec<_> = pids.map(|pid| pid.parse().unwrap()).collect();
    assert!(pids.iter().all(|pid| is_running(*pid)));
    pids
}

async fn assert_all_end(scene: &Scene, pids: &[u32]) {
    assert_all_end_after(1, scene, pids).await;
}

async fn assert_all_end_after(requests: usize, scene: &Scene, pids: &[u32]) {
    eventually("every process ended", || !pids.iter().any(|pid| is_running(*pid))).await;
    assert_eq!(scene.api.requests().len(), requests);
    assert!(!scene.path("second").exists());
}

#[apply(on_both_engines)]
async fn killing_the_host_ends_the_engine_and_its_tools() {
    if let Some((_, options)) = host::role() {
        query("go", options.allowed_tools(["Bash"])).await.unwrap().finish().await.unwrap();
    }
    let scene = Scene::new(script()).await;
    let host = host::start(&scene, "run");
    let pids = processes(&scene).await;
    host::kill(host);

    assert_all_end(&scene, &pids).await;
}

/// A script that ignores SIGTERM and the end of its input, and notes its id. It runs its arguments
/// first.
const STUBBORN: &str = r#"trap '' TERM; echo $$ >>pids; "$@"; exec sleep 600"#;
/// Starts it outside the command's group, with no parent, and waits until it is running.
const DAEMON: &str =
    "(setsid ../stubborn touch up >/dev/null 2>&1 &); until [ -e up ]; do sleep 0.05; done";

/// A session that has a stdio server, a daemon and a background command, and is held up in a hook.
async fn busy_scene() -> Scene {
    let calls = [bash("../daemon"), in_background("../stubborn"), bash("touch second")];
    let scene = Scene::new(calls).await;
    scene.script("daemon", DAEMON);
    let (stubborn, server) = (scene.script("stubborn", STUBBORN), stdio_server());
    let args = [server.command].into_iter().chain(server.args.unwrap().0);
    let server = StdioServer::new(stubborn.to_str().unwrap()).args(args).always_load(true);
    scene.write("mcp.json", json!({ "mcpServers": { "kit": server } }).to_string()).unwrap();
    let hook = json!({ "type": "command", "if": "Bash(touch second)", "command": stubborn });
    let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } });
    scene.write("settings.json", settings.to_string()).unwrap();
    scene
}

fn busy(options: Options) -> Options {
    let options = options.can_use_tool(async |request| Ok(request.allow()));
    options.mcp_config_files(["mcp.json"]).settings_file("settings.json")
}

/// The first `count` stubborn processes, once all are running.
async fn stubborn(scene: &Scene, count: usize) -> Vec<u32> {
    let noted = || scene.read("pids").unwrap_or_default();
    eventually("all had begun", || noted().lines().count() == count).await;
    let pids: Vec<_> = noted().lines().map(|pid| pid.parse().unwrap()).collect();
    assert!(pids.iter().all(|pid| is_running(*pid)));
    pids
}

#[cfg(target_os = "linux")]
#[apply(on_both_engines)]
async fn killing_the_host_ends_servers_hooks_background_commands_and_daemons() {
    if let Some((_, options)) = host::role() {
        query("go", busy(options)).await.unwrap().finish().await.unwrap();
    }
    let scene = busy_scene().await;
    let host = host::start(&scene, "run");
    let pids = stubborn(&scene, 4).await;
    host::kill(host);

    assert_all_end_after(3, &scene, &pids).await;
}

#[cfg(target_os = "linux")]
#[apply(on_both_engines)]
async fn dropping_a_client_ends_servers_hooks_background_commands_and_daemons() {
    let scene = busy_scene().await;
    let client = Client::connect(busy(scene.options())).await.unwrap();
    let _turn = client.send("go").await.unwrap();
    let pids = stubborn(&scene, 4).await;
    drop(client);

    assert_all_end_after(3, &scene, &pids).await;
}

#[cfg(target_os = "linux")]
#[apply(on_both_engines)]
async fn a_daemon_ends_with_its_own_session_unless_it_drops_the_mark() {
    let start = async |command: &str| {
        let scene = Scene::new([bash(command)]).await;
        scene.script("stubborn", STUBBORN);
        let options = scene.options().can_use_tool(async |request| Ok(request.allow()));
        let client = Client::connect(options).await.unwrap();
        ask(&client, "go").await;
        (stubborn(&scene, 1).await[0], client, scene)
    };
    let unmarked = DAEMON.replace("setsid", "env -u LONGREIN_LINEAGE setsid");
    let (closed, open, freed) = tokio::join!(start(DAEMON), start(DAEMON), start(&unmarked));
    let variables = SettingsPatch::new().set("env", json!({ "WORD": "new" }));
    open.1.apply_flag_settings(variables).await.unwrap();
    freed.1.close().await.unwrap();
    closed.1.close().await.unwrap();

    eventually("the daemon ended", || !is_running(closed.0)).await;
    assert!(is_running(open.0) && is_running(freed.0));
    kill(Pid::from_raw(freed.0.cast_signed()), Signal::SIGKILL).unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_command_of_a_killed_engine_is_ended() {
    let scene = Scene::new(script()).await;
    let run = query("go", scene.options().allowed_tools(["Bash"])).await.unwrap();
    let pids = processes(&scene).await;
    kill(Pid::from_raw(pids[0].cast_signed()), Signal::SIGKILL).unwrap();

    assert_all_end(&scene, &pids).await;
    assert!(matches!(soon(run.outcome()).await, Err(Error::ProcessExit { .. })));
}

#[apply(on_both_engines)]
async fn a_killed_watchdog_is_replaced() {
    if let Some((_, options)) = host::role() {
        query("go", options.allowed_tools(["Bash"])).await.unwrap().finish().await.unwrap();
    }
    let scene = Scene::new(script()).await;
    let host = host::start(&scene, "run");
    let pids = processes(&scene).await;
    let watchdog = || {
        let mut search = scene.command("pgrep");
        search.args(["-P", &host.id().to_string(), "-f", "longrein watchdog"]);
        String::from_utf8(search.output().unwrap().stdout).unwrap().trim().parse().ok()
    };
    let first = watchdog().unwrap();
    kill(Pid::from_raw(first), Signal::SIGKILL).unwrap();
    eventually("another took over", || watchdog().is_some_and(|pid| pid != first)).await;
    host::kill(host);

    assert_all_end(&scene, &pids).await;
}

#[apply(on_both_engines)]
async fn dropping_a_run_ends_everything_and_leaves_it_resumable() {
    let scene = Scene::new(script()).await;
    let run = query("go", scene.options().allowed_tools(["Bash"])).await.unwrap();
    let pids = processes(&scene).await;
    let controls = run.controls();
    drop(run);

    soon(controls.closed()).await.unwrap();
    assert_all_end(&scene, &pids).await;
    scene.api.on("carry on", [Reply::text("resumed")]);
    let resumed =
        Client::connect(scene.options().resume(controls.session_id().unwrap())).await.unwrap();
    assert_eq!(ask(&resumed, "carry on").await.text(), "resumed");
    assert!(scene.last_request().mentions("sleep 600"));
}

#[apply(on_both_engines)]
async fn a_cancelled_close_still_ends_everything() {
    let scene = Scene::new(script()).await;
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    let (running, queued) = (client.send("one").await.unwrap(), client.send("two").await.unwrap());
    let pids = processes(&scene).await;
    assert!(client.close().now_or_never().is_none());

    assert!(running.finish().await.is_err());
    assert!(matches!(queued.outcome().await, Err(Error::Closed)));
    assert_all_end(&scene, &pids).await;
}

#[apply(on_both_engines)]
async fn dropping_the_runtime_ends_everything() {
    let scene = Scene::new(script()).await;
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let options = scene.options().allowed_tools(["Bash"]);
    runtime.spawn(async { query("go", options).await?.finish().await });
    let pids = processes(&scene).await;
    runtime.shutdown_background();

    assert_all_end(&scene, &pids).await;
}

#[tokio::test]
async fn an_engine_that_ignores_everything_is_killed() {
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    let engine = client.initialization_result().pid.unwrap();
    kill(Pid::from_raw(engine.cast_signed()), Signal::SIGSTOP).unwrap();

    soon(client.close()).await.unwrap();
    assert!(!is_running(engine));
}

#[tokio::test]
async fn a_killed_engine_fails_every_caller_and_cancels_callbacks() {
    let scene = Scene::new([bash("touch x")]).await;
    let tokens = Log::new();
    let seen = tokens.clone();
    let options = scene.options().can_use_tool(async move |request| {
        seen.push(CallContext::current().cancellation);
        Ok(request.answered_elsewhere().await)
    });
    let client = Client::connect(options).await.unwrap();
    let (asking, queued) = (client.send("one").await.unwrap(), client.send("two").await.unwrap());
    eventually("approval was asked for", || !tokens.all().is_empty()).await;
    let engine = Pid::from_raw(client.initialization_result().pid.unwrap().cast_signed());
    kill(engine, Signal::SIGSTOP).unwrap();
    let (status, ()) =
        tokio::join!(client.mcp_server_status(), async { kill(engine, Signal::SIGKILL).unwrap() });

    let errors = [
        status.unwrap_err(),
        asking.outcome().await.unwrap_err(),
        queued.outcome().await.unwrap_err(),
    ];
    for error in errors {
        assert!(
            matches!(error, Error::ProcessExit { status, .. } if status.code().is_none()),
            "{error}"
        );
    }
    assert!(tokens.all()[0].is_cancelled());
}

#[tokio::test]
async fn a_clean_exit_with_no_result_is_an_error() {
    let scene = Scene::new([]).await;
    // The CLI reads `initialize`, and then the end of its input.
    let quitter = scene.script("quitter", r#"head -n 1 | "$CLI" "$@""#);
    let outcome =
        soon(query("go", scene.options().cli_path(quitter)).await.unwrap().outcome()).await;

    assert!(
        matches!(outcome, Err(Error::ProcessExit { status, .. }) if status.success()),
        "{outcome:?}"
    );
}
