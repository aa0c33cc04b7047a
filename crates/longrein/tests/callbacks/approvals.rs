//! `can_use_tool`.

use std::path::Path;
use std::sync::Arc;

use longrein::protocol::{
    DirectoriesUpdate, ModeUpdate, PermissionBehavior, PermissionRule, PermissionUpdate,
    RulesUpdate,
};
use longrein::{
    Approval, CallContext, Client, Decision, Destination, Error, Options, Outcome, PermissionMode,
    ToolInput, query,
};
use longrein_testkit::Reply;
use serde_json::json;
use tokio::sync::Notify;

use crate::common::*;
use crate::support::*;

/// Options that answer every approval with `decide`, and the approvals.
fn deciding(scene: &Scene, decide: fn(&Approval) -> Decision) -> (Options, Log<Approval>) {
    let asked = Log::new();
    let log = asked.clone();
    let options = scene.options().can_use_tool(async move |request| {
        log.push(request.clone());
        Ok(decide(&request))
    });
    (options, asked)
}

#[apply(on_both_engines)]
async fn an_approval_has_typed_input_and_its_context() {
    let scene = Scene::new([]).await;
    let (file, outside) = (scene.path("a.txt"), scene.write(scene.root().join("b"), "b").unwrap());
    let edit = json!({ "file_path": file, "old_string": "one", "new_string": "two" });
    scene.api.on(
        "go",
        [
            Reply::tool(
                "Bash",
                json!({ "command": "touch c", "description": "Touch", "timeout": 90000 }),
            ),
            Reply::tool("Write", json!({ "file_path": file, "content": "one" })),
            Reply::tool("Edit", edit),
            Reply::tool("Read", json!({ "file_path": outside, "offset": 1, "limit": 1 })),
        ],
    );
    let (options, asked) = deciding(&scene, Approval::allow);
    let messages = scene.messages(options).await;

    assert_eq!(init(&messages).permission_mode, PermissionMode::Default);
    assert_eq!(scene.read("a.txt").unwrap(), "two");
    let asked = asked.all();
    let inputs: Vec<_> = asked.iter().map(Approval::input).collect();
    let [
        ToolInput::Bash(bash),
        ToolInput::Write(write),
        ToolInput::Edit(edit),
        ToolInput::Read(read),
    ] = &inputs[..]
    else {
        panic!("{inputs:?}")
    };
    assert_eq!((&*bash.command, bash.description.as_deref()), ("touch c", Some("Touch")));
    assert_eq!((&*write.content, &*edit.new_string, read.limit), ("one", "two", Some(1)));
    assert_eq!(asked[0].input["timeout"], 90000);
    assert_eq!(asked[0].blocked_path, Some(scene.path("c")));
    assert_eq!(asked[0].tool_use_id.as_str(), scene.tool_results()[0].tool_use_id);
    assert!(asked[0].suggestions.is_some() && asked[3].decision_reason.is_some());
}

#[apply(on_both_engines)]
async fn what_a_rule_or_the_mode_decides_is_not_asked() {
    for (mode, rule, runs) in [
        (PermissionMode::Default, "Bash(touch *)", true),
        (PermissionMode::AcceptEdits, "Read", true),
        (PermissionMode::DontAsk, "Read", false),
    ] {
        let scene = Scene::new([bash("touch a")]).await;
        let (options, asked) = deciding(&scene, Approval::allow);
        scene.finish(options.permission_mode(mode).allowed_tools([rule])).await;
        assert_eq!((scene.path("a").exists(), asked.all().len()), (runs, 0));
    }
}

#[apply(on_both_engines)]
async fn with_a_callback_and_no_mode_the_callback_is_asked() {
    let scene = Scene::new([bash("touch a")]).await;
    let settings = r#"{ "permissions": { "defaultMode": "acceptEdits" } }"#;
    scene.write(scene.config_dir().join("settings.json"), settings).unwrap();
    let (options, asked) = deciding(&scene, Approval::allow);
    let messages = scene.messages(options).await;
    assert_eq!(json!(init(&messages).permission_mode), "default");
    assert_eq!(asked.all().len(), 1);
}

#[apply(on_both_engines)]
async fn a_call_is_edited_or_denied() {
    let scene = Scene::new(["touch a", "touch b", "touch c", "touch d"].map(bash)).await;
    let (options, _) = deciding(&scene, |request| match request.input() {
        ToolInput::Bash(mut bash) if bash.command == "touch a" => {
            bash.command = "touch edited".into();
            request.allow_with(bash)
        }
        ToolInput::Bash(bash) if bash.command == "touch b" => request.deny("Not b, please"),
        ToolInput::Bash(bash) if bash.command == "touch c" => request.allow_with(json!({})),
        _ => request.deny_and_interrupt("Enough"),
    });

    assert!(matches!(outcome(options).await, Outcome::Interrupted(_)));
    assert!(scene.path("edited").exists());
    assert!(["a", "b", "c", "d"].iter().all(|file| !scene.path(file).exists()));
    assert!(scene.tool_results()[1].text.contains("Not b, please"));
    assert_eq!(scene.api.requests().len(), 4);
}

#[apply(on_both_engines)]
async fn a_callback_that_fails_or_panics_denies() {
    let scene = Scene::new(["touch a", "touch b"].map(bash)).await;
    let errors = &*ERRORS;
    let options = scene.options().can_use_tool(async |request| {
        assert_eq!(request.input["command"], "touch a", "a deliberate panic");
        Err("the approvals database is down".into())
    });
    let done = scene.finish(options).await;

    assert_eq!(done.permission_denials.len(), 2);
    assert!(!scene.path("a").exists() && !scene.path("b").exists());
    assert!(!scene.last_request().mentions("database is down"));
    assert!(errors.all().iter().any(|line| line.contains("approvals database is down")));
}

#[apply(on_both_engines)]
async fn always_allow_keeps_rules_and_never_the_mode() {
    let scene = Scene::new([bash("touch a"), bash("touch a"), bash("mkdir b")]).await;
    let (options, asked) = deciding(&scene, |request| request.allow_always(Destination::Session));
    scene.finish(options).await;

    let asked = asked.all();
    let sets_mode = |update| matches!(update, &PermissionUpdate::SetMode(_));
    assert!(asked[0].suggestions.iter().flatten().any(sets_mode));
    let commands: Vec<_> = asked.iter().map(|request| &request.input["command"]).collect();
    assert_eq!(commands, ["touch a", "mkdir b"]);
    assert!(!scene.path(".claude/settings.local.json").exists());
}

#[apply(on_both_engines)]
async fn a_rule_in_local_settings_holds_for_the_next_session() {
    let scene = Scene::new([bash("touch a")]).await;
    let (options, asked) =
        deciding(&scene, |request| request.allow_always(Destination::LocalSettings));
    scene.finish(options.clone()).await;
    scene.finish(options).await;

    assert!(scene.read(".claude/settings.local.json").unwrap().contains("Bash(touch"));
    assert_eq!(asked.all().len(), 1);
}

#[apply(on_both_engines)]
async fn each_kind_of_permission_update_takes_effect() {
    let scene = Scene::new([]).await;
    let [kept, removed] = ["kept", "removed"].map(|name| scene.root().join(name));
    let read = |directory: &Path| {
        Reply::tool(
            "Read",
            json!({ "file_path": scene.write(directory.join("file"), "x").unwrap() }),
        )
    };
    scene.api.on("go", [bash("touch a"), bash("touch b"), read(&kept), read(&removed)]);
    let rules = |patterns: &[&str]| {
        let rules = patterns.iter().map(|pattern| PermissionRule::tool("Bash").matching(*pattern));
        RulesUpdate::new(PermissionBehavior::Allow, rules, Destination::LocalSettings)
    };
    let directories = |paths: &[_]| DirectoriesUpdate::new(paths.to_vec(), Destination::Session);
    let decision = Decision::allow().and_update([
        PermissionUpdate::AddRules(rules(&["replaced"])),
        PermissionUpdate::ReplaceRules(rules(&["kept", "removed"])),
        PermissionUpdate::RemoveRules(rules(&["removed"])),
        PermissionUpdate::AddRules(rules(&["added"])),
        PermissionUpdate::AddDirectories(directories(&[&kept, &removed])),
        PermissionUpdate::RemoveDirectories(directories(&[&removed])),
        PermissionUpdate::SetMode(ModeUpdate::new(PermissionMode::DontAsk, Destination::Session)),
    ]);
    scene.finish(scene.options().can_use_tool(async |_| Ok(decision))).await;

    let saved: serde_json::Value =
        scene.read(".claude/settings.local.json").unwrap().parse().unwrap();
    assert_eq!(saved["permissions"]["allow"], json!(["Bash(kept)", "Bash(added)"]));
    assert!(!scene.tool_results()[2].is_error && scene.tool_results()[3].is_error);
    assert!(scene.path("a").exists() && !scene.path("b").exists());
}

#[apply(on_both_engines)]
async fn a_subagents_approval_names_it() {
    let scene = Scene::new([subagent("the errand")]).await;
    scene.api.on("the errand", [bash("touch a")]);
    let (options, asked) = deciding(&scene, Approval::allow);
    scene.finish(options).await;

    assert!(asked.all()[0].agent_id.is_some() && scene.path("a").exists());
}

#[apply(on_both_engines)]
async fn an_approval_is_answered_from_elsewhere_once() {
    let scene = Scene::new([bash("touch a")]).await;
    let ids = Log::new();
    let log = ids.clone();
    let options = scene.options().can_use_tool(async move |request| {
        log.push(request.request_id().to_string());
        Ok(request.answered_elsewhere().await)
    });
    let client = Client::connect(options).await.unwrap();
    let turn = client.send("go").await.unwrap();
    let id = first(&ids).await;

    // Other traffic flows while it waits.
    soon(client.mcp_server_status()).await.unwrap();
    client.answer(&*id, Decision::allow()).await.unwrap();
    let again = client.answer(&*id, Decision::deny("Too late")).await;
    assert!(matches!(again, Err(Error::NoSuchApproval(_))));
    soon(turn.finish()).await.unwrap();
    assert!(scene.path("a").exists());
}

#[apply(on_both_engines)]
async fn an_interrupt_cancels_the_callback_and_its_late_answer_is_not_sent() {
    let scene = Scene::new([bash("touch a")]).await;
    let (asked, answered) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
    let (on_ask, on_answer) = (Arc::clone(&asked), Arc::clone(&answered));
    let mut options = scene.options();
    if on_cli() {
        options = options.cli_path(scene.script("teed", r#"tee input | "$CLI" "$@""#));
    }
    let options = options.can_use_tool(async move |request| {
        on_ask.notify_one();
        CallContext::current().cancellation.cancelled().await;
        on_answer.notify_one();
        Ok(request.deny("a late answer"))
    });
    let client = Client::connect(options).await.unwrap();
    let turn = client.send("go").await.unwrap();
    soon(asked.notified()).await;
    client.interrupt().await.unwrap();
    soon(answered.notified()).await;

    assert!(matches!(soon(turn.outcome()).await, Ok(Outcome::Interrupted(_))));
    ask(&client, "Carry on").await;
    client.close().await.unwrap();
    let sent = match on_cli() {
        true => scene.read("input").unwrap(),
        false => scene.last_request().body().to_string(),
    };
    assert!(sent.contains("Carry on") && !sent.contains("a late answer"));
}

#[apply(on_both_engines)]
async fn dropping_the_query_cancels_an_open_approval() {
    let scene = Scene::new([bash("touch a")]).await;
    let asked = Log::new();
    let log = asked.clone();
    let options = scene.options().can_use_tool(async move |request| {
        log.push(request);
        std::future::pending().await
    });
    let run = query("go", options).await.unwrap();
    let (request, controls) = (first(&asked).await, run.controls());
    drop(run);

    soon(request.cancellation().cancelled()).await;
    soon(controls.closed()).await.unwrap();
    assert!(!scene.path("a").exists());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_callback_that_blocks_its_thread_holds_nothing_else_up() {
    block_a_thread_and_carry_on().await;
}

#[cfg(feature = "embedded")]
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_callback_that_blocks_its_thread_does_not_hold_up_the_embedded_engine() {
    ENGINE.set(longrein::Engine::Embedded);
    block_a_thread_and_carry_on().await;
}

async fn block_a_thread_and_carry_on() {
    let scene = Scene::new([bash("touch late")]).await;
    let (asked, gate) = (Log::new(), Arc::new(std::sync::Barrier::new(2)));
    let (log, held) = (asked.clone(), Arc::clone(&gate));
    let options = scene.options().can_use_tool(async move |request| {
        log.push(());
        held.wait();
        Ok(request.allow())
    });
    let client = Client::connect(options).await.unwrap();
    let turn = client.send("go").await.unwrap();
    first(&asked).await;

    soon(client.mcp_server_status()).await.unwrap();
    soon(client.interrupt()).await.unwrap();
    assert!(matches!(soon(turn.outcome()).await, Ok(Outcome::Interrupted(_))));
    gate.wait();
    ask(&client, "again").await;
    assert!(!scene.path("late").exists());
}
