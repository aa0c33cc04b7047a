//! No process outlives its session or its host.

use futures_util::FutureExt;
use longrein::{CallContext, Client, Error, query};
use longrein_testkit::Reply;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::host;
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
    eventually("every process ended", || !pids.iter().any(|pid| is_running(*pid))).await;
    assert_eq!(scene.api.requests().len(), 1);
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
