//! The session API, which every store must serve alike.

use std::time::Duration;

use longrein_protocol::{ContentBlock, SessionId};
use longrein_sessions::conformance::{self, Expiry};
use longrein_sessions::{
    Entry, Error, FileStore, ForkOptions, ListOptions, MemoryStore, MessageOptions, Part,
    ProjectKey, Sessions,
};
use serde_json::json;
use tempfile::TempDir;

use crate::fixtures::*;

#[tokio::test]
async fn the_memory_store_conforms_and_serves_the_api() {
    conformance::check(&MemoryStore::new(), Expiry::Timed).await.unwrap();
    exercise(Sessions::new(MemoryStore::new())).await;
}

#[tokio::test]
async fn the_file_store_conforms_and_serves_the_api() {
    let dir = TempDir::new().unwrap();
    conformance::check(&FileStore::new(dir.path()), Expiry::WithProcess).await.unwrap();
    exercise(Sessions::new(FileStore::new(dir.path()).fsync(true))).await;
}

#[tokio::test]
async fn the_suite_names_the_rule_that_a_store_breaks() {
    let dir = TempDir::new().unwrap();
    let failure = conformance::check(&FileStore::new(dir.path()), Expiry::Timed).await.unwrap_err();
    assert_eq!(failure.check, "takeover");
}

pub(crate) async fn exercise(sessions: Sessions) {
    // Spawning proves that the futures are `Send`.
    let all = async move {
        paging(&sessions).await;
        labels(&sessions).await;
        progress(&sessions).await;
        forks(&sessions).await;
        deferred_calls(&sessions).await;
        refusals(&sessions).await;
        imports(&sessions).await;
        project_keys(&sessions).await;
    };
    tokio::spawn(all).await.unwrap();
}

async fn paging(sessions: &Sessions) {
    let mut newest_first = Vec::new();
    for n in 0..5 {
        newest_first.insert(0, stored(sessions, turns(3)).await);
        stored(sessions, vec![note(n)]).await;
        // File times are coarse.
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    assert_eq!(listed(sessions, ListOptions::new().dir(CWD)).await, newest_first);
    assert_eq!(listed(sessions, ListOptions::new().offset(1).limit(3)).await, newest_first[1..4]);
    assert_eq!(listed(sessions, ListOptions::new().dir("/elsewhere")).await, []);

    let page = MessageOptions::new().offset(2).limit(1);
    let mut stream = sessions.stream_messages(&newest_first[0], page).await.unwrap();
    assert_eq!(stream.total(), 6);
    let content = stream.next().await.unwrap().unwrap().content().unwrap();
    assert!(matches!(&content[..], [ContentBlock::Text(block)] if block.text == "question 1"));
    assert!(stream.next().await.is_none());
}

async fn labels(sessions: &Sessions) {
    let id = stored(sessions, turns(1)).await;
    let running = sessions.open(&id).await.unwrap();
    sessions.rename(&id, " Nul\0\"title\"\n").await.unwrap();
    sessions.tag(&id, Some("urgent")).await.unwrap();
    sessions.archive(&id).await.unwrap();
    assert!(sessions.info(&id).await.unwrap().archived);
    assert!(matches!(sessions.delete(&id).await, Err(Error::Busy(_))));
    running.append(&Part::MAIN, [user("u1", "a0", "on"), answer("a1", "u1", &"x".repeat(200_000))]);
    running.close().await.unwrap();

    let info = sessions.info(&id).await.unwrap();
    assert_eq!((info.summary.as_str(), info.tag.as_deref()), ("Nul\0\"title\"", Some("urgent")));
    assert!(!info.archived, "a prompt unarchives");
    assert_eq!(ids(sessions, &id).await, "u0 a0 u1 a1");
    sessions.tag(&id, None).await.unwrap();
    sessions.archive(&id).await.unwrap();
    sessions.unarchive(&id).await.unwrap();
    let info = sessions.info(&id).await.unwrap();
    assert_eq!((info.tag, info.archived), (None, false));

    sessions.delete(&id).await.unwrap();
    assert!(matches!(sessions.info(&id).await, Err(Error::NotFound(_))));
}

async fn progress(sessions: &Sessions) {
    let id = stored(sessions, turns(1)).await;
    let state = async || {
        (sessions.is_running(&id).await.unwrap(), sessions.info(&id).await.unwrap().cost_usd)
    };
    assert_eq!(state().await, (false, None));
    let running = sessions.open(&id).await.unwrap();
    assert_eq!(state().await, (true, None));
    let cost =
        |usd: f64| Entry::new(&json!({ "type": "cost-state", "totalCostUSD": usd })).unwrap();
    running.append(&Part::MAIN, [cost(0.25), cost(0.5)]);
    running.close().await.unwrap();
    assert_eq!(state().await, (false, Some(0.5)));
}

async fn forks(sessions: &Sessions) {
    let id = stored(sessions, turns(3)).await;
    let fork = sessions.fork(&id, ForkOptions::new().up_to_message_id("u1")).await.unwrap();
    assert_eq!(texts(sessions, &fork).await, ["question 0", "answer", "question 1"]);
    assert!(!ids(sessions, &fork).await.contains("u0"));
    assert_eq!(sessions.info(&fork).await.unwrap().summary, "question 0 (fork)");

    let missing = sessions.fork(&id, ForkOptions::new().up_to_message_id("u9")).await;
    assert!(matches!(missing, Err(Error::MessageNotFound(_))));
    let taken = sessions.fork(&id, ForkOptions::new().session_id(&fork)).await;
    assert!(matches!(taken, Err(Error::AlreadyExists(_))));
}

async fn deferred_calls(sessions: &Sessions) {
    let bulky = user("r2", "c2", json!([{ "tool_use_id": "c2", "content": "x".repeat(300_000) }]));
    let batch = [call("c1", "u1", "m"), deferral("d", "c1"), call("c2", "d", "m"), bulky];
    let id =
        stored(sessions, [turns(1), vec![user("u1", "a0", "go")], batch.into()].concat()).await;
    let pending = async |id: SessionId| {
        let deferred = sessions.info(id).await.unwrap().deferred;
        deferred.iter().map(|d| (d.call.id.to_string(), d.released)).collect::<Vec<_>>()
    };
    assert_eq!(pending(id.clone()).await, [("c1".into(), false)]);

    let fork = sessions.fork(&id, ForkOptions::new()).await.unwrap();
    assert_eq!(pending(fork.clone()).await, []);
    assert_eq!(texts(sessions, &fork).await, texts(sessions, &id).await);

    let writer = sessions.open(&id).await.unwrap();
    writer.release_call(&"c1".into()).await.unwrap();
    writer.append(&Part::MAIN, [deferral("again", "c1")]);
    writer.close().await.unwrap();
    assert_eq!(pending(id.clone()).await, [("c1".into(), true)]);
    extend(sessions, &id, vec![result("r1", "c1")]).await;
    assert_eq!(pending(id.clone()).await, []);
    assert_eq!(ids(sessions, &id).await, "u0 a0 u1 c1 c2 r2 r1");
}

async fn refusals(sessions: &Sessions) {
    let missing = SessionId::random();
    for outcome in [
        sessions.messages(&missing, MessageOptions::new()).await.map(drop),
        sessions.subagents(&missing).await.map(drop),
        sessions.rename(&missing, "title").await,
        sessions.archive(&missing).await,
        sessions.delete(&missing).await,
        sessions.fork(&missing, ForkOptions::new()).await.map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::NotFound(_))), "{outcome:?}");
    }
    let id = stored(sessions, turns(1)).await;
    for bad in ["", "..", "../x", "a/b", r"a\b", &format!("{id}/..")] {
        assert!(matches!(sessions.delete(bad).await, Err(Error::Invalid { .. })), "{bad}");
        assert!(ProjectKey::new(bad).is_err(), "{bad}");
        let subagent = sessions.messages(&id, MessageOptions::new().subagent(bad)).await;
        assert!(matches!(subagent, Err(Error::SubagentNotFound(_))));
    }
    assert!(Part::new("../a.jsonl").is_err() && Part::new("/a.jsonl").is_err());
    assert!("[1]".parse::<Entry>().is_err() && "{".parse::<Entry>().is_err());
    assert!(matches!(sessions.rename(&id, " ").await, Err(Error::Invalid { .. })));
    assert!(matches!(sessions.create(&id, CWD).await, Err(Error::AlreadyExists(_))));
}

async fn imports(sessions: &Sessions) {
    let dir = TempDir::new().unwrap();
    let source = Sessions::in_config_dir(dir.path());
    let id = stored(&source, turns(1)).await;
    source.archive(&id).await.unwrap();
    sessions.import(&source, &id).await.unwrap();
    assert!(sessions.info(&id).await.unwrap().archived);

    let id = stored(&source, turns(1)).await;
    sessions.import(&source, &id).await.unwrap();
    extend(&source, &id, turns(2).split_off(2)).await;
    sessions.import(&source, &id).await.unwrap();
    sessions.import(&source, &id).await.unwrap();
    assert_eq!(sessions.entries(&id).await.unwrap(), turns(2));

    extend(&source, &id, vec![user("here", "a1", "x")]).await;
    extend(sessions, &id, vec![user("there", "a1", "y")]).await;
    assert!(matches!(sessions.import(&source, &id).await, Err(Error::Diverged(_))));
}

async fn project_keys(sessions: &Sessions) {
    let tenant = |name| sessions.clone().project_key(ProjectKey::new(name).unwrap());
    let id = stored(&tenant("acme"), turns(1)).await;
    let elsewhere = ListOptions::new().dir("/another/path");
    assert_eq!(listed(&tenant("acme"), elsewhere).await, std::slice::from_ref(&id));
    assert_eq!(listed(&tenant("globex"), ListOptions::new()).await, []);
    assert!(matches!(tenant("globex").info(&id).await, Err(Error::NotFound(_))));
}
