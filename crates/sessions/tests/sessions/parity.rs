//! Our answers and the official TypeScript SDK's, on transcripts that the real Claude Code wrote.

use std::path::PathBuf;
use std::{env, fs};

use longrein_protocol::SessionId;
use longrein_sessions::{ForkOptions, ListOptions, MessageKind, MessageOptions, ProjectKey};
use longrein_testkit::{Reply, ScriptedApi, pinned_sdk};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::cli::*;
use crate::fixtures::*;

fn on_path(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    env::split_paths(&path).map(|dir| dir.join(program)).find(|file| file.is_file()).unwrap()
}

async fn official(machine: &Machine, function: &str, arguments: Value) -> Value {
    let mut node = Command::from(machine.sealed.command(on_path("node")));
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sessions/official.mjs"));
    node.arg(pinned_sdk().unwrap()).args([function, &arguments.to_string()]);
    let output = node.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn without(mut objects: Value, fields: &[&str]) -> Value {
    for object in objects.as_array_mut().unwrap() {
        object.as_object_mut().unwrap().retain(|name, _| !fields.contains(&name.as_str()));
    }
    objects
}

/// Hints for display that the official SDK adds, and that its `SessionMessage` type does not have.
const UNTYPED: [&str; 3] = ["is_meta", "isCompletedLocalCommand", "tool_result_meta"];

async fn assert_same_messages(machine: &Machine, id: &SessionId) -> Value {
    let options = MessageOptions::new().include_system_messages(true);
    let ours = machine.sessions().messages(id, options).await.unwrap();
    assert_eq!(ours.damage, []);
    let options = json!({ "includeSystemMessages": true });
    let theirs =
        without(official(machine, "getSessionMessages", json!([id, options])).await, &UNTYPED);
    assert_eq!(json!(ours.messages), theirs);
    theirs
}

async fn assert_same_list(machine: &Machine, ours: ListOptions, theirs: Value, count: usize) {
    let ours = machine.sessions().list(ours).await.unwrap();
    let ours = without(json!(ours), &["deferred", "costUsd"]);
    let mut theirs = official(machine, "listSessions", json!([theirs])).await;
    for info in theirs.as_array_mut().unwrap() {
        info["archived"] = (info["archived"] == true).into();
    }
    assert_eq!(ours, theirs);
    assert_eq!(ours.as_array().unwrap().len(), count);
}

/// Forks with both SDKs, compares the forks, and returns ours.
async fn fork_alike(machine: &Machine, id: &SessionId, up_to: Option<&str>) -> SessionId {
    let (ours, theirs) = match up_to {
        Some(id) => (ForkOptions::new().up_to_message_id(id), json!({ "upToMessageId": id })),
        None => (ForkOptions::new(), json!({})),
    };
    let sessions = machine.sessions();
    let ours = sessions.fork(id, ours).await.unwrap();
    let theirs = official(machine, "forkSession", json!([id, theirs])).await;
    let theirs = SessionId::from(theirs["sessionId"].as_str().unwrap());
    let mut forks = Vec::new();
    for fork in [&ours, &theirs] {
        let messages = assert_same_messages(machine, fork).await;
        let title = sessions.info(fork).await.unwrap().summary;
        forks.push((title, without(messages, &["uuid", "session_id", "timestamp"])));
    }
    assert_eq!(forks[0], forks[1]);
    ours
}

#[tokio::test]
async fn turns_parallel_calls_subagents_and_branches() {
    let calls = bash("sleep 1; echo one").and(bash("echo two")).and(bash("sleep 0.5; echo three"));
    let replies = [Reply::text("Looking.").and(calls), Reply::text("ran")];
    let later = ["abandoned", "branched", "forked"].map(Reply::text);
    let api =
        ScriptedApi::start(replies.into_iter().chain(delegation()).chain(later)).await.unwrap();
    let machine = Machine::new(&api);
    let sessions = machine.sessions();

    let mut run = machine.start(&[], None).await;
    run.say("first\nof several").await;
    run.until("assistant").await;
    run.say("and one more thing").await;
    let id = run.result().await;
    run.ask("delegate").await;
    run.end().await;
    let messages = assert_same_messages(&machine, &id).await;
    let last = messages.as_array().unwrap().last().unwrap()["uuid"].as_str().unwrap();
    assert!(texts(&sessions, &id).await.contains(&"and one more thing".into()));

    let subagents = sessions.subagents(&id).await.unwrap();
    assert_eq!(json!(subagents), official(&machine, "listSubagents", json!([id])).await);
    let ours = sessions.messages(&id, MessageOptions::new().subagent(&subagents[0])).await.unwrap();
    let theirs = official(&machine, "getSubagentMessages", json!([id, subagents[0]])).await;
    assert_eq!(json!(ours.messages), theirs);
    assert!(ours.messages[1].parent_tool_use_id.is_some());

    machine.turn("a wrong turn", &[&resume(&id)], None).await;
    machine
        .turn("a better one", &[&resume(&id), &format!("--resume-session-at={last}")], None)
        .await;
    assert!(!assert_same_messages(&machine, &id).await.to_string().contains("a wrong turn"));
    let page = sessions.messages(&id, MessageOptions::new().offset(3).limit(4)).await.unwrap();
    let theirs = official(&machine, "getSessionMessages", json!([id, { "offset": 3, "limit": 4 }]));
    assert_eq!(json!(page.messages), without(theirs.await, &UNTYPED));

    let fork = fork_alike(&machine, &id, Some(last)).await;
    assert_eq!(machine.turn("in the fork", &[&resume(&fork)], None).await, fork);
    let request = api.last_request().unwrap();
    assert!(request.mentions("delegated") && !request.mentions("a better one"));
    let sent = request.body()["messages"].as_array().unwrap().iter();
    let blocks = sent.filter_map(|message| message["content"].as_array()).flatten();
    let results =
        blocks.filter(|block| block["type"] == "tool_result" && block["is_error"] != true);
    assert_eq!(results.count(), 4);
    assert_eq!(api.rejections(), [""; 0]);
    assert_same_list(&machine, ListOptions::new(), json!({}), 3).await;
}

#[tokio::test]
async fn compaction() {
    let replies = ["one", "two", "THE SUMMARY", "three", "four"].map(Reply::text);
    let api = ScriptedApi::start(replies).await.unwrap();
    let machine = Machine::new(&api);
    let id = machine.turn("long ago", &[], None).await;
    for prompt in ["lately", "/compact", "afterwards"] {
        machine.turn(prompt, &[&resume(&id)], None).await;
        assert_same_messages(&machine, &id).await;
    }
    let messages = machine.sessions().messages(&id, MessageOptions::new()).await.unwrap().messages;
    assert!(messages[0].is_compact_summary && messages[0].kind == MessageKind::User);

    let all = assert_same_messages(&machine, &id).await;
    fork_alike(&machine, &id, all[0]["uuid"].as_str()).await;
    fork_alike(&machine, &id, Some(messages[0].uuid.as_str())).await;
    fork_alike(&machine, &id, Some(messages[1].uuid.as_str())).await;
    let fork = fork_alike(&machine, &id, None).await;
    machine.turn("in the fork", &[&resume(&fork)], None).await;
    let request = api.last_request().unwrap();
    assert!(request.mentions("THE SUMMARY") && request.mentions("afterwards"));
    assert!(!request.mentions("long ago"));
}

#[tokio::test]
async fn a_deferred_call_runs_in_the_original_and_not_in_a_fork() {
    let calls = bash("echo ran >> log").and(bash("echo sibling >> log"));
    let api = ScriptedApi::start([calls, Reply::text("fork"), Reply::text("done")]).await.unwrap();
    let machine = Machine::new(&api);
    let sessions = machine.sessions();
    let id = machine.turn("go", &[&defer()], None).await;
    assert_same_messages(&machine, &id).await;
    let deferred = sessions.info(&id).await.unwrap().deferred;
    assert_eq!(json!(deferred)[0]["call"]["input"]["command"], "echo ran >> log");
    assert_eq!((deferred.len(), deferred[0].released), (1, false));

    let fork = fork_alike(&machine, &id, None).await;
    machine.turn("carry on", &[&resume(&fork)], None).await;
    assert!(!machine.sealed.path("log").exists());

    let mut run = machine.start(&[&resume(&id)], None).await;
    run.result().await;
    run.end().await;
    assert_eq!(machine.sealed.read("log").unwrap(), "ran\n");
    assert_eq!(sessions.info(&id).await.unwrap().deferred, []);
    assert_same_messages(&machine, &id).await;
    assert_eq!(api.rejections(), [""; 0]);
}

#[tokio::test]
async fn labels_worktrees_and_long_paths() {
    let api = ScriptedApi::start(["a", "b", "c", "d"].map(Reply::text)).await.unwrap();
    let mut machine = Machine::new(&api);
    let (sessions, repository) = (machine.sessions(), machine.cwd.clone());
    let worktree = machine.sealed.root().join("é😀".to_owned() + &"long".repeat(55));
    for args in [
        &["init", "-q"][..],
        &["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-q", "--allow-empty", "-m", "t"],
        &["worktree", "add", "-q", "-b", "side", worktree.to_str().unwrap()],
    ] {
        assert!(machine.sealed.command(on_path("git")).args(args).status().unwrap().success());
    }
    let first = machine.turn(&"a long prompt 😀 ".repeat(30), &[], None).await;
    machine.cwd = worktree.clone();
    let second = machine.turn("in the worktree", &[], None).await;
    let folder = ProjectKey::for_dir(&worktree).unwrap();
    assert_eq!(sessions.locate(&second).await.unwrap().key.project(), &folder);

    sessions.rename(&first, "Ours").await.unwrap();
    sessions.tag(&first, Some("tagged")).await.unwrap();
    machine.turn("resumed from elsewhere", &[&resume(&first)], None).await;
    sessions.archive(&first).await.unwrap();
    official(&machine, "renameSession", json!([second, "Theirs"])).await;
    official(&machine, "archiveSession", json!([second])).await;
    let here = || ListOptions::new().dir(&repository);
    assert_same_list(&machine, here(), json!({ "dir": repository }), 2).await;
    assert_eq!(sessions.info(&first).await.unwrap().summary, "Ours");

    machine.turn("unarchives", &[&resume(&second)], None).await;
    let theirs = json!({ "dir": repository, "includeWorktrees": false });
    assert_same_list(&machine, here().include_worktrees(false), theirs, 1).await;
    let theirs = json!({ "offset": 0, "limit": 1 });
    assert_same_list(&machine, ListOptions::new().limit(1), theirs, 1).await;
    let theirs = json!({ "includeProgrammatic": false });
    assert_same_list(&machine, ListOptions::new().include_programmatic(false), theirs, 0).await;

    sessions.delete(&second).await.unwrap();
    let folder = machine.sealed.config_dir().join("projects").join(folder.as_str());
    let left = fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(left.filter(|name| name.to_string_lossy().contains(second.as_str())).count(), 0);
}

/// What a scripted run does not produce on demand.
#[tokio::test]
async fn rarer_shapes() {
    let api = ScriptedApi::start([]).await.unwrap();
    let machine = Machine::new(&api);
    let sessions = machine.sessions();
    let prompts = [
        json!("<command-name>/review</command-name>"),
        json!("<bash-input>ls</bash-input>"),
        json!("<3 and <Tags>"),
        json!([{ "type": "text", "text": "<ide_selection>x</ide_selection>" }, { "type": "text", "text": "b" }]),
        json!([{ "type": "image", "source": {} }]),
    ];
    for prompt in prompts {
        stored(&sessions, vec![user("u", "", prompt)]).await;
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    let people = ListOptions::new().include_programmatic(false);
    assert_same_list(&machine, people, json!({ "includeProgrammatic": false }), 5).await;

    let start = [user("u", "", "go"), call("c1", "u", "m"), call("c2", "c1", "m")];
    let (r1, r2, r3) = (result("r1", "c1"), result("r2", "c2"), result("r3", "c3"));
    for rest in [
        [call("c3", "c2", "m"), r3.clone(), r1.clone(), r2.clone(), answer("z", "r2", "z")],
        [r2.clone(), call("c3", "r2", "m"), r1.clone(), r3.clone(), answer("z", "r3", "z")],
        [r1, r2, call("c3", "r2", "m"), r3, answer("z", "r3", "z")],
    ] {
        let id = stored(&sessions, [&start[..], &rest].concat()).await;
        let theirs = official(&machine, "getSessionMessages", json!([id])).await;
        let theirs: Vec<_> =
            theirs.as_array().unwrap().iter().map(|m| m["uuid"].as_str().unwrap()).collect();
        assert_eq!(ids(&sessions, &id).await, theirs.join(" "));
        assert_eq!(theirs.len(), 8);
    }
}

#[tokio::test]
async fn a_call_shows_as_deferred_for_as_long_as_a_resume_would_run_it() {
    for (prompt, is_pending) in [("/context", true), ("/compact", true), ("never mind", false)] {
        let api = ScriptedApi::start([bash("touch ran"), Reply::text("fine")]).await.unwrap();
        let machine = Machine::new(&api);
        let mut run = machine.start(&[&defer()], None).await;
        let id = run.ask("go").await;
        run.ask(prompt).await;
        run.end().await;
        let deferred = machine.sessions().info(&id).await.unwrap().deferred;
        machine.start(&[&resume(&id)], None).await.end().await;
        let ran = machine.sealed.path("ran").exists();
        assert_eq!((!deferred.is_empty(), ran), (is_pending, is_pending), "{prompt}");
    }
}
