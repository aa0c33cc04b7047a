//! Each error that a program can act on, provoked.

use std::time::Duration;

use longrein::hook::PreModelSwitch;
use longrein::protocol::{ResultSubtype, StartupFailureReason, TerminalReason};
use longrein::{Client, Error, Matcher, Options, Outcome, SessionId, Wait, query};
use longrein_testkit::Reply;

use crate::support::*;

async fn refusal(options: Options) -> Error {
    soon(Client::connect(options)).await.unwrap_err()
}

#[tokio::test]
async fn a_missing_cli_says_how_to_install_it() {
    let scene = Scene::new([]).await;
    let error = refusal(scene.options().cli_path(scene.path("bin/claude"))).await;

    assert!(matches!(error, Error::CliNotFound { .. }));
    assert!(
        error.to_string().contains("bin/claude") && error.to_string().contains("npm install"),
        "{error}"
    );
}

#[tokio::test]
async fn a_cli_that_cannot_be_run_is_named() {
    let scene = Scene::new([]).await;
    let file = scene.write("claude", "not a program").unwrap();

    assert!(
        matches!(refusal(scene.options().cli_path(&file)).await, Error::CliNotExecutable { path, .. } if path == file)
    );
}

#[tokio::test]
async fn an_old_cli_is_refused_before_any_prompt() {
    let scene = Scene::new([]).await;
    let old = scene.tampered(r#"s/"claude_code_version":"[^"]*"/"claude_code_version":"2.1.357"/"#);
    assert!(
        matches!(query("go", old).await, Err(Error::CliTooOld { found: Some(found), .. }) if found == "2.1.357")
    );

    let older = scene.script("older", r#"exec "$CLI" "$@" --flag-of-a-later-release"#);
    assert!(matches!(
        refusal(scene.options().cli_path(older)).await,
        Error::CliTooOld { found: None, .. }
    ));
    assert!(scene.api.requests().is_empty());
}

#[apply(on_both_engines)]
async fn a_bad_working_directory_is_named() {
    let scene = Scene::new([]).await;
    for bad in [scene.path("missing"), scene.write("file", "").unwrap()] {
        assert!(
            matches!(refusal(scene.options().cwd(&bad)).await, Error::Cwd { path, .. } if path == bad)
        );
    }
}

#[apply(on_both_engines)]
async fn an_unknown_session_is_named() {
    let scene = Scene::new([]).await;
    let id = SessionId::random();
    // A fork leaves the search to the engine.
    for options in [scene.options().resume(&id), scene.options().resume(&id).fork_session(true)] {
        assert!(matches!(refusal(options).await, Error::SessionNotFound(missing) if missing == id));
    }
}

#[tokio::test]
async fn a_start_up_failure_has_its_reason() {
    let scene = Scene::new([]).await;
    let error = refusal(scene.options().env("HTTPS_PROXY", "not a url")).await;

    assert!(matches!(error, Error::Startup(_)), "{error}");
    assert_eq!(
        error.result().unwrap().startup_failure_reason,
        Some(StartupFailureReason::ProxyInvalid)
    );
}

#[tokio::test]
async fn an_exit_has_its_status_and_the_end_of_stderr() {
    let scene = Scene::new([]).await;
    let error = refusal(scene.options().extra_arg("no-such-flag", None)).await;

    let Error::ProcessExit { status, stderr, .. } = error else { panic!("{error}") };
    assert_eq!(status.code(), Some(1));
    assert!(stderr.contains("no-such-flag"), "{stderr}");
}

#[tokio::test]
async fn an_unanswered_request_times_out() {
    let scene = Scene::new([]).await;
    let limit = Duration::from_millis(500);
    let error = refusal(scene.tampered("/control_response/d").initialize_timeout(limit)).await;
    assert!(matches!(error, Error::Timeout { waiting_for: Wait::Startup, .. }), "{error}");

    let client =
        Client::connect(scene.tampered(r#"/"mcpServers"/d"#).control_timeout(limit)).await.unwrap();
    assert!(matches!(
        client.mcp_server_status().await,
        Err(Error::Timeout { waiting_for: Wait::Control, .. })
    ));
    assert_eq!(ask(&client, "go").await.text(), "ok");
}

#[apply(on_both_engines)]
async fn a_control_times_out_and_an_approval_does_not() {
    let scene = Scene::new([bash("touch approved")]).await;
    let limit = Duration::from_millis(200);
    let options = scene
        .options()
        .control_timeout(limit)
        .hook(Matcher::any(), async |_: PreModelSwitch| std::future::pending().await)
        .can_use_tool(async move |request| {
            tokio::time::sleep(limit * 3).await;
            Ok(request.allow())
        });
    let client = Client::connect(options).await.unwrap();
    ask(&client, "go").await;
    assert!(scene.path("approved").exists());

    let error = soon(client.set_model("sonnet")).await.unwrap_err();
    assert!(matches!(error, Error::Timeout { waiting_for: Wait::Control, .. }), "{error}");
}

#[tokio::test]
async fn a_reply_in_the_wrong_shape_is_a_decode_error() {
    let scene = Scene::new([]).await;
    let client =
        Client::connect(scene.tampered(r#"s/"mcpServers":\[\]/"mcpServers":7/"#)).await.unwrap();

    assert!(matches!(client.mcp_server_status().await, Err(Error::Decode { .. })));
}

#[apply(on_both_engines)]
async fn an_api_failure_is_not_a_success() {
    let scene = Scene::new([Reply::error(500)]).await;
    let error = soon(query("go", scene.options().api_max_retries(0)).await.unwrap().finish())
        .await
        .unwrap_err();

    assert!(matches!(error.outcome(), Some(Outcome::Failed(_))));
    let result = error.result().unwrap();
    assert_eq!((&result.subtype, result.is_error), (&ResultSubtype::Success, true));
    assert_eq!(
        (&result.terminal_reason, result.api_error_status),
        (&Some(TerminalReason::ApiError), Some(500))
    );
    assert!(error.to_string().contains(result.text()) && !result.session_id.as_str().is_empty());
}
