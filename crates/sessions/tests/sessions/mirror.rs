//! The real Claude Code, run against a store.

use std::fs;
use std::time::Duration;

use longrein_protocol::SessionId;
use longrein_sessions::{Error, ListOptions, MemoryStore, MessageOptions, ProjectKey, Sessions};
use longrein_testkit::{Reply, ScriptedApi};
use serde_json::json;

use crate::cli::*;
use crate::fixtures::*;

/// Asserts that the store has each link of the local conversation once, and the same subagents.
pub(crate) async fn assert_mirrored(machine: &Machine, store: &Sessions, id: &SessionId) {
    let mut copies = Vec::new();
    for sessions in [&machine.sessions(), store] {
        let entries = sessions.entries(id).await.unwrap();
        let links = entries.iter().map(|entry| entry.to_object().unwrap());
        let mut copy = vec![json!(links.filter(|e| e.contains_key("uuid")).collect::<Vec<_>>())];
        for subagent in sessions.subagents(id).await.unwrap() {
            let history = sessions.messages(id, MessageOptions::new().subagent(subagent)).await;
            copy.push(json!(history.unwrap().messages));
        }
        copies.push(copy);
    }
    assert_eq!(copies[0], copies[1]);
}

/// Resumes from the store for one turn, and returns how many files were set aside.
async fn resumed_turn(machine: &Machine, store: &Sessions, id: &SessionId, prompt: &str) -> usize {
    let mirror = machine.mirror(Some(store));
    let resumed = mirror.resume(id).await.unwrap();
    machine.turn(prompt, &[&resume(id)], Some(&mirror)).await;
    assert_mirrored(machine, store, id).await;
    resumed.set_aside.len()
}

fn answers(count: usize) -> impl Iterator<Item = Reply> {
    (0..count).map(|n| Reply::text(format!("answer {n}")))
}

#[tokio::test]
async fn a_session_moves_between_machines_with_its_subagents() {
    let api = ScriptedApi::start(delegation().into_iter().chain(answers(4))).await.unwrap();
    let (first, second) = (Machine::new(&api), Machine::new(&api));
    let store = Sessions::new(MemoryStore::new()).project_key(ProjectKey::new("job").unwrap());
    let id = first.turn("delegate \u{2028}", &[], Some(&first.mirror(Some(&store)))).await;
    assert_mirrored(&first, &store, &id).await;
    assert_eq!(second.mirror(Some(&store)).newest().await.unwrap().as_ref(), Some(&id));

    for (machine, prompt) in
        [(&second, "two"), (&first, "three"), (&first, "four"), (&second, "five")]
    {
        assert_eq!(resumed_turn(machine, &store, &id, prompt).await, 0);
    }
    let request = api.last_request().unwrap();
    assert!(["delegated", "answer 0", "answer 1", "answer 2"].iter().all(|t| request.mentions(t)));

    let subagent = &store.subagents(&id).await.unwrap()[0];
    let mut metadata = Vec::new();
    for machine in [&first, &second] {
        let mirror = machine.mirror(None);
        let folder = mirror.resume(&id).await.unwrap().path.with_extension("");
        let text = fs::read(folder.join(format!("subagents/agent-{subagent}.meta.json"))).unwrap();
        metadata.push(serde_json::from_slice::<serde_json::Value>(&text).unwrap());
    }
    assert_eq!(metadata[0], metadata[1]);
}

#[tokio::test]
async fn what_missed_the_store_is_uploaded_once_or_else_set_aside() {
    let replies = answers(1).chain(delegation()).chain(answers(3));
    let api = ScriptedApi::start(replies).await.unwrap();
    let (first, mut second) = (Machine::new(&api), Machine::new(&api));
    let store = Sessions::new(MemoryStore::new());
    let id = first.turn("one", &[], Some(&first.mirror(Some(&store)))).await;

    first.turn("never mirrored", &[&resume(&id)], None).await;
    let mut stored = Vec::new();
    for _ in 0..2 {
        let mirror = first.mirror(Some(&store));
        assert!(mirror.resume(&id).await.unwrap().set_aside.is_empty());
        mirror.close().await.unwrap();
        assert_mirrored(&first, &store, &id).await;
        stored.push(store.entries(&id).await.unwrap());
    }
    assert_eq!(stored[0], stored[1]);

    first.turn("left behind", &[&resume(&id)], None).await;
    second.cwd = second.sealed.home().into();
    resumed_turn(&second, &store, &id, "went on").await;
    let mirror = first.mirror(Some(&store));
    let set_aside = mirror.resume(&id).await.unwrap().set_aside;
    assert!(fs::read_to_string(&set_aside[0]).unwrap().contains("left behind"));
    first.turn("back again", &[&resume(&id)], Some(&mirror)).await;
    let request = api.last_request().unwrap();
    assert!(request.mentions("went on") && !request.mentions("left behind"));
    assert_mirrored(&first, &store, &id).await;
    assert_eq!(listed(&first.sessions(), ListOptions::new()).await, [id]);
}

#[tokio::test]
async fn clearing_and_forking_store_new_sessions() {
    let api = ScriptedApi::start(answers(3)).await.unwrap();
    let machine = Machine::new(&api);
    let store = Sessions::new(MemoryStore::new());
    let mut run = machine.start(&[], Some(&machine.mirror(Some(&store)))).await;
    let before = run.ask("before").await;
    run.ask("/clear").await;
    let after = run.ask("after").await;
    run.end().await;

    let mirror = machine.mirror(Some(&store));
    mirror.resume(&before).await.unwrap();
    let fork = machine.turn("forked", &[&resume(&before), "--fork-session"], Some(&mirror)).await;
    assert_eq!(listed(&store, ListOptions::new().dir(&machine.cwd)).await.len(), 3);
    for id in [&before, &after, &fork] {
        assert_mirrored(&machine, &store, id).await;
    }
}

#[tokio::test]
async fn a_rename_during_a_run_outlives_the_title_that_the_run_knows() {
    let api = ScriptedApi::start(answers(4)).await.unwrap();
    let machine = Machine::new(&api);
    let memory = Sessions::new(MemoryStore::new());
    for store in [Some(&memory), None] {
        let mirror = machine.mirror(store);
        let sessions = mirror.sessions().clone();
        let id = machine.turn("one", &[], Some(&mirror)).await;
        sessions.rename(&id, "Old").await.unwrap();

        let mirror = machine.mirror(store);
        mirror.resume(&id).await.unwrap();
        let mut run = machine.start(&[&resume(&id)], Some(&mirror)).await;
        run.until("control_response").await;
        sessions.rename(&id, "New").await.unwrap();
        run.ask("two").await;
        run.end().await;
        machine.mirror(store).resume(&id).await.unwrap();
        assert_eq!(sessions.info(&id).await.unwrap().summary, "New");
    }
}

#[tokio::test]
async fn a_call_that_was_cut_off_shows_as_released() {
    let memory = Sessions::new(MemoryStore::new());
    for store in [Some(&memory), None] {
        let call = bash("echo ran >> log; sleep 2");
        let api = ScriptedApi::start([call, Reply::text("done")]).await.unwrap();
        let machine = Machine::new(&api);
        let elsewhere = Machine::new(&api);
        let origin = if store.is_some() { &elsewhere } else { &machine };
        let id = origin.turn("go", &[&defer()], Some(&origin.mirror(store))).await;

        let mirror = machine.mirror(store);
        let deferred = mirror.resume(&id).await.unwrap().deferred.remove(0);
        assert!(!deferred.released);
        assert!(matches!(machine.mirror(store).resume(&id).await, Err(Error::Busy(_))));
        mirror.release_call(&id, &deferred.call.id).await.unwrap();
        let mut run = machine.start(&[&resume(&id)], Some(&mirror)).await;
        while !machine.sealed.path("log").exists() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        run.child.kill().await.unwrap();
        run.end().await;

        let mirror = machine.mirror(store);
        assert!(mirror.resume(&id).await.unwrap().deferred[0].released);
        // This is why the record is needed: left to itself, Claude Code runs the call again.
        let mut run = machine.start(&[&resume(&id)], Some(&mirror)).await;
        run.result().await;
        run.end().await;
        assert_eq!(machine.sealed.read("log").unwrap(), "ran\nran\n");
        assert_eq!(mirror.sessions().info(&id).await.unwrap().deferred, []);
    }
}
