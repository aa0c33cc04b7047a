//! Deferring a call, and deciding it in another session.

use longrein::hook::{PreToolUse, SessionStart};
use longrein::protocol::{ModeUpdate, PermissionUpdate};
use longrein::sessions::{MemoryStore, Sessions};
use longrein::{
    Answer, Client, Decision, Destination, Error, Matcher, Options, Outcome, PendingCall,
    PermissionMode, PreviewFormat, Result, StdioServer, ToolServer, query, resume,
};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::mcp_server::stdio_server;
use crate::support::*;
use crate::tools::counting_tool;

/// A scene whose one call adds a line to the file `runs`.
async fn one_call() -> Scene {
    Scene::new([bash("echo ran >> runs")]).await
}

fn runs(scene: &Scene) -> usize {
    scene.read("runs").unwrap_or_default().lines().count()
}

fn deferring(options: Options) -> Options {
    options.hook(Matcher::tool("Bash|AskUserQuestion|mcp__.*"), async |event: PreToolUse| {
        Ok(event.defer())
    })
}

/// Runs until a call is deferred, and takes that through JSON.
async fn defer(options: Options) -> PendingCall {
    let outcome = outcome(deferring(options)).await;
    serde_json::from_str(&json!(outcome.pending_call().unwrap()).to_string()).unwrap()
}

pub(crate) async fn decide(
    pending: &PendingCall,
    decision: Decision,
    options: Options,
) -> Result<Outcome> {
    soon(async { resume(pending.clone(), decision, options).await?.outcome().await }).await
}

async fn complete(pending: &PendingCall, decision: Decision, options: Options) {
    let outcome = decide(pending, decision, options).await;
    assert!(matches!(outcome, Ok(Outcome::Completed(_))), "{outcome:?}");
}

async fn assert_decided(pending: &PendingCall, options: Options) {
    let again = decide(pending, Decision::allow(), options).await;
    assert!(matches!(again, Err(Error::NotPending(_))), "{again:?}");
}

/// Options for an engine whose transcript the host cannot see, and whose rules allow the call.
fn remote(scene: &Scene) -> Options {
    scene.options().setting_sources([]).allowed_tools(["Bash"]).spawn(|launch| {
        let mut command = std::process::Command::new(launch.program());
        command
            .env_clear()
            .envs(launch.env())
            .args(launch.args())
            .current_dir(launch.cwd().unwrap());
        command
    })
}

#[apply(on_both_engines)]
async fn an_allowed_call_runs_once_with_or_without_the_hook() {
    for again in [deferring, std::convert::identity] {
        let scene = one_call().await;
        let pending = defer(scene.options()).await;
        assert_eq!((&*pending.call().name, runs(&scene)), ("Bash", 0));

        complete(&pending, Decision::allow(), again(scene.options())).await;
        assert_decided(&pending, again(scene.options())).await;
        assert_eq!((runs(&scene), scene.api.requests().len()), (1, 2));
    }
}

#[apply(on_both_engines)]
async fn an_edited_call_runs_as_edited_also_past_an_ask_rule() {
    for rules in [json!([]), json!(["Bash"])] {
        let scene = one_call().await;
        let options =
            deferring(scene.options().settings(json!({ "permissions": { "ask": rules } })));
        let pending = defer(options.clone()).await;
        complete(&pending, Decision::allow_with(json!({ "command": "touch edited" })), options)
            .await;
        assert!(scene.path("edited").exists() && runs(&scene) == 0);
    }
}

#[apply(on_both_engines)]
async fn a_denied_call_does_not_run_whatever_the_rules_allow() {
    let scene = one_call().await;
    let options = deferring(scene.options().allowed_tools(["Bash"]));
    let pending = defer(options.clone()).await;
    complete(&pending, Decision::deny("Not on a Friday"), options.clone()).await;

    assert!(scene.tool_results()[0].text.contains("Not on a Friday"));
    assert_decided(&pending, options).await;
    assert_eq!(runs(&scene), 0);
}

#[apply(on_both_engines)]
async fn a_denial_that_interrupts_asks_the_model_nothing() {
    let scene = one_call().await;
    let pending = defer(scene.options()).await;
    let outcome = decide(&pending, Decision::deny_and_interrupt("Stop"), scene.options()).await;

    assert!(matches!(outcome, Ok(Outcome::Interrupted(_))), "{outcome:?}");
    assert_decided(&pending, scene.options()).await;
    assert_eq!((runs(&scene), scene.api.requests().len()), (0, 1));
}

#[apply(on_both_engines)]
async fn a_hook_can_still_deny_an_allowed_call() {
    let scene = one_call().await;
    let pending = defer(scene.options()).await;
    let options = scene.options().on(|event: &PreToolUse| event.deny("Frozen"));
    complete(&pending, Decision::allow(), options).await;
    assert_eq!(runs(&scene), 0);
}

#[apply(on_both_engines)]
async fn deferred_questions_are_answered() {
    let input = json!({ "questions": [colour_question(r#"<div onclick="bad()">Teal</div>"#)] });
    let scene = Scene::new([Reply::tool("AskUserQuestion", input)]).await;
    let options = scene.options().on_question(async |_| Err("it is deferred".into()));
    let pending = defer(options.question_preview_format(PreviewFormat::Html)).await;
    let asked = pending.questions().unwrap();
    assert_eq!(asked[0].options[0].preview.as_deref(), Some("<div>Teal</div>"));

    let answer = asked.answer([(&asked[0], Answer::choice("Red"))]).unwrap();
    let messages = collect(resume(pending, answer, scene.options()).await.unwrap()).await;
    assert!(scene.tool_results()[0].text.contains("Red") && !shown(&messages, "bad()"));
}

#[apply(on_both_engines)]
async fn a_decision_can_change_permissions() {
    let scene = Scene::new([bash("echo ran >> runs"), bash("touch next")]).await;
    let pending = defer(scene.options()).await;
    let mode = ModeUpdate::new(PermissionMode::AcceptEdits, Destination::Session);
    let decision = Decision::allow().and_update([PermissionUpdate::SetMode(mode)]);
    complete(&pending, decision, scene.options().permission_mode(PermissionMode::Default)).await;
    assert!(runs(&scene) == 1 && scene.path("next").exists());
}

#[apply(on_both_engines)]
async fn the_mode_is_restored_and_the_next_call_can_be_deferred() {
    let scene = Scene::new([bash("echo ran >> runs"), bash("touch b"), bash("touch c")]).await;
    let first = defer(scene.options().permission_mode(PermissionMode::AcceptEdits)).await;
    let next = decide(&first, Decision::allow(), deferring(scene.options())).await.unwrap();

    assert_decided(&first, scene.options()).await;
    complete(next.pending_call().unwrap(), Decision::allow(), scene.options()).await;
    assert!(runs(&scene) == 1 && scene.path("b").exists() && scene.path("c").exists());
}

#[apply(on_both_engines)]
async fn a_call_that_is_found_in_a_store_gets_its_directory_and_mode_back() {
    let scene = Scene::new([bash("echo ran >> runs"), bash("touch next")]).await;
    let store = Sessions::new(MemoryStore::new());
    let options = scene.options().session_store(store.clone());
    let id = defer(options.permission_mode(PermissionMode::AcceptEdits)).await.session_id().clone();
    let found = PendingCall::new(&id, store.info(&id).await.unwrap().deferred.remove(0).call);

    complete(&found, Decision::allow(), scene.without_cwd().session_store(store)).await;
    assert!(runs(&scene) == 1 && scene.path("next").exists());
}

#[apply(on_both_engines)]
async fn an_in_process_tool_runs_once() {
    let scene = Scene::new([Reply::tool("mcp__math__add", json!({ "a": 2, "b": 3 }))]).await;
    let (add, calls) = counting_tool();
    let options = scene.options().mcp_server("math", ToolServer::new([add]));
    let pending = defer(options.clone()).await;

    // A resume that forgets the tool must not use the call up.
    let without = decide(&pending, Decision::allow(), scene.options()).await;
    assert!(
        !matches!(without, Ok(Outcome::Completed(_)) | Err(Error::NotPending(_))),
        "{without:?}"
    );
    complete(&pending, Decision::allow(), options.clone()).await;
    assert_decided(&pending, options).await;
    assert_eq!((calls.all().len(), &*scene.tool_results()[0].text), (1, "5"));
}

#[apply(on_both_engines)]
async fn a_decision_waits_for_the_servers_and_stays_open_if_one_fails() {
    let scene = one_call().await;
    let pending = defer(scene.options()).await;
    let with = |server| scene.options().mcp_server("kit", server);

    let failed = decide(&pending, Decision::allow(), with(StdioServer::new("./gone"))).await;
    assert!(matches!(&failed, Err(Error::McpServer { name, .. }) if name == "kit"), "{failed:?}");
    assert_eq!((runs(&scene), scene.api.requests().len()), (0, 1));

    let slow = stdio_server().always_load(false).env("DELAY_MS", "500");
    complete(&pending, Decision::allow(), with(slow)).await;
    assert!(runs(&scene) == 1 && scene.last_request().body().to_string().contains("mcp__kit__say"));
}

#[apply(on_both_engines)]
async fn the_call_of_an_external_server_outlasts_its_failure_and_waits_for_it() {
    let scene = Scene::new([Reply::tool("mcp__kit__say", json!({}))]).await;
    let with = |server| scene.options().mcp_server("kit", server);
    let pending = defer(with(stdio_server())).await;

    let failed = decide(&pending, Decision::allow(), with(StdioServer::new("./gone"))).await;
    assert!(matches!(&failed, Err(Error::McpServer { name, .. }) if name == "kit"), "{failed:?}");

    let slow = stdio_server().args(["late"]).always_load(false).env("DELAY_MS", "1000");
    complete(&pending, Decision::allow(), with(slow)).await;
    assert_eq!(scene.tool_results()[0].text, "late");
}

#[apply(on_both_engines)]
async fn a_client_resumes_and_talks_on() {
    let scene = one_call().await;
    let client = Client::connect(deferring(scene.options())).await.unwrap();
    let (turn, queued) = (client.send("go").await.unwrap(), client.send("More").await.unwrap());
    let pending = soon(turn.outcome()).await.unwrap().pending_call().unwrap().clone();
    assert!(matches!(soon(queued.outcome()).await, Err(Error::CallPending(_))));

    let options = scene.options().on(|event: &SessionStart| {
        event.proceed().additional_context(format!("from a {}", event.source))
    });
    let (client, turn) = Client::resume(pending, Decision::allow(), options).await.unwrap();
    assert!(soon(turn.finish()).await.unwrap().text().starts_with("done"));
    assert!(scene.last_request().mentions("from a resume"));
    assert_eq!((ask(&client, "Thanks").await.text(), runs(&scene)), ("ok", 1));
}

#[apply(on_both_engines)]
async fn without_a_decision_the_call_stays_pending() {
    let local: fn(&Scene) -> Options = |scene| scene.options().allowed_tools(["Bash"]);
    for options in [local].into_iter().chain(on_cli().then_some(remote as _)) {
        let scene = one_call().await;
        let options = options(&scene);
        let pending = defer(options.clone()).await;
        let by_id = options.clone().resume(pending.session_id());
        for undecided in [by_id, options.clone().continue_conversation(true)] {
            let outcome = soon(async { query("More", undecided).await?.outcome().await }).await;
            let Err(Error::CallPending(waiting)) = outcome else { panic!("{outcome:?}") };
            assert_eq!((&waiting.call().id, runs(&scene)), (&pending.call().id, 0));
        }
        complete(&pending, Decision::allow(), options.clone()).await;
        assert_decided(&pending, options).await;
        assert_eq!(runs(&scene), 1);
    }
}

#[apply(on_both_engines)]
async fn a_fork_cannot_run_the_call() {
    let scene = one_call().await;
    let options = scene.options().allowed_tools(["Bash"]);
    let pending = defer(options.clone()).await;
    let fork = options.clone().resume(pending.session_id()).fork_session(true);
    scene.finish(fork.clone()).await;
    assert!(matches!(decide(&pending, Decision::allow(), fork).await, Err(Error::Invalid(_))));
    assert_eq!(runs(&scene), 0);

    complete(&pending, Decision::allow(), options).await;
    assert_eq!(runs(&scene), 1);
}

#[apply(on_both_engines)]
async fn of_two_resumes_at_once_one_wins() {
    let scene = one_call().await;
    let pending = defer(scene.options()).await;
    let attempt = || decide(&pending, Decision::allow(), scene.options());
    let ((Ok(_), Err(lost)) | (Err(lost), Ok(_))) = tokio::join!(attempt(), attempt()) else {
        panic!("not exactly one won")
    };
    assert!(matches!(lost, Error::SessionBusy(_) | Error::NotPending(_)), "{lost}");
    assert_eq!(runs(&scene), 1);
}

#[tokio::test]
async fn a_call_whose_engine_was_killed_can_only_be_denied() {
    let scene = Scene::new([bash("echo ran >> runs; kill -9 $(cat pid)")]).await;
    let pending = defer(scene.options()).await;
    let doomed =
        scene.options().cli_path(scene.script("doomed", r#"echo $$ >pid; exec "$CLI" "$@""#));
    let killed = decide(&pending, Decision::allow(), doomed).await;
    assert!(matches!(killed, Err(Error::ProcessExit { .. })), "{killed:?}");

    let again = decide(&pending, Decision::allow(), scene.options()).await;
    assert!(matches!(again, Err(Error::CallMayHaveRun(_))), "{again:?}");
    complete(&pending, Decision::deny("It may have run"), scene.options()).await;
    assert!(scene.tool_results()[0].text.contains("It may have run") && runs(&scene) == 1);
}

#[apply(on_both_engines)]
async fn a_deferral_in_a_subagent_is_reported() {
    let scene = Scene::new([subagent("the errand")]).await;
    scene.api.on("the errand", [bash("echo ran >> runs")]);
    let done = scene.finish(deferring(scene.options().allowed_tools(["Bash", "Agent"]))).await;

    assert_eq!(done.dropped_deferrals.unwrap()[0].input["command"], "echo ran >> runs");
    assert!(scene.tool_results()[0].text.contains("needs approval") && runs(&scene) == 0);
}

#[tokio::test]
async fn a_second_deferral_in_a_batch_is_reported() {
    let scene = Scene::new([bash("echo ran >> runs").and(bash("touch second"))]).await;
    let options = scene.options().allowed_tools(["Bash"]);
    let outcome = outcome(deferring(options.clone())).await;
    let Outcome::Deferred(pending, result) = outcome else { panic!("{outcome}") };
    let dropped = result.dropped_deferrals.unwrap();
    assert!(matches!(&dropped[..], [call] if call.input["command"] == "touch second"));

    complete(&pending[0], Decision::allow(), options).await;
    assert!(runs(&scene) == 1 && !scene.path("second").exists());
}
