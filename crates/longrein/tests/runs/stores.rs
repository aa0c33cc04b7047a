//! Runs whose transcript is locked, mirrored to a store, and resumed on another machine.

use std::collections::HashSet;
use std::path::Path;

use longrein::hook::PreToolUse;
use longrein::sessions::{Entry, MemoryStore, MessageOptions, ProjectKey, Sessions};
use longrein::{
    AgentDefinition, Client, Decision, Error, Matcher, Options, PendingCall, Prompt, SessionId,
    query, resume,
};
use longrein_testkit::{Reply, Sealed};
use serde_json::json;

use crate::support::*;

/// Another machine: an empty home, and the project at another path.
fn elsewhere(scene: &Scene) -> (Sealed, Options) {
    let other = Sealed::new(&scene.api).unwrap();
    let options = scene.options().cwd(other.cwd()).envs(other.env());
    (other, options)
}

fn shared(store: Sessions) -> Sessions {
    store.project_key(ProjectKey::new("app").unwrap())
}

fn in_memory() -> Sessions {
    shared(Sessions::new(MemoryStore::new()))
}

fn deferring(options: Options) -> Options {
    options.hook(Matcher::tool("Bash"), async |event: PreToolUse| Ok(event.defer()))
}

/// The store has the whole conversation, and nothing more often than the local transcript has it.
/// Claude Code keeps some of its bookkeeping, which has no `uuid`, to itself.
async fn assert_stored_once(store: &Sessions, config_dir: &Path, id: &SessionId) {
    if !on_cli() {
        assert!(!config_dir.join("projects").exists(), "the embedded engine wrote a local copy");
        let entries = store.entries(id).await.unwrap();
        let ids = entries.iter().filter_map(|entry| entry.to_object().unwrap().remove("uuid"));
        let ids: Vec<_> = ids.collect();
        assert!(ids.len() >= 2 && ids.iter().collect::<HashSet<_>>().len() == ids.len(), "{ids:?}");
        return;
    }
    let object = |entry: Entry| entry.to_object().unwrap();
    let mut stored = store.entries(id).await.unwrap().into_iter().map(object).peekable();
    for local in
        Sessions::in_config_dir(config_dir).entries(id).await.unwrap().into_iter().map(object)
    {
        let is_stored = stored.next_if_eq(&local).is_some();
        assert!(is_stored || !local.contains_key("uuid"), "not stored: {local:?}");
    }
    assert_eq!(stored.next(), None);
}

#[apply(on_both_engines)]
async fn a_running_session_cannot_be_resumed_but_can_be_forked() {
    for store in [None, Some(in_memory())] {
        let scene = Scene::new([Reply::text("one"), Reply::text("two")]).await;
        let (_other, remote) = elsewhere(&scene);
        let (here, there) = match store {
            Some(store) => {
                (scene.options().session_store(store.clone()), remote.session_store(store))
            }
            None => (scene.options(), scene.options()),
        };
        let running = Client::connect(here).await.unwrap();
        let id = ask(&running, "go").await.session_id;
        let there = there.resume(&id);

        assert!(
            matches!(Client::connect(there.clone()).await, Err(Error::SessionBusy(busy)) if busy == id)
        );
        let fork = scene.finish(there.clone().fork_session(true)).await;
        assert!(fork.text() == "two" && fork.session_id != id);
        running.close().await.unwrap();
        assert_eq!(scene.finish(there).await.text(), "two");
    }
}

#[tokio::test]
async fn another_machine_carries_on_with_subagents_and_its_users_settings() {
    let agent =
        json!({ "description": "Look", "prompt": "look around", "run_in_background": false });
    let scene = Scene::new([
        Reply::tool("Agent", agent),
        Reply::text("one"),
        Reply::text("two"),
        Reply::text("three"),
    ])
    .await;
    scene.api.on("look around", [Reply::text("nothing there")]);
    let store = in_memory();
    let id = scene.finish(scene.options().session_store(store.clone())).await.session_id;
    assert_stored_once(&store, scene.config_dir(), &id).await;

    let (other, options) = elsewhere(&scene);
    other
        .write(
            other.config_dir().join("agents/own.md"),
            "---\nname: own\ndescription: Mine\n---\nHelp.",
        )
        .unwrap();
    other
        .write(other.config_dir().join("settings.json"), r#"{"model":"claude-sonnet-4-5"}"#)
        .unwrap();
    let options = options
        .subagent("given", AgentDefinition::new("Given", "Help."))
        .session_store(store.clone());
    let messages = scene.messages(options.continue_conversation(true)).await;

    assert_eq!((results(&messages)[0].text(), &results(&messages)[0].session_id), ("two", &id));
    assert!(init(&messages).agents.as_ref().unwrap().iter().any(|agent| agent == "own"));
    assert!(scene.last_request().mentions("nothing there"));
    let local = Sessions::in_config_dir(other.config_dir());
    let subagent = local.subagents(&id).await.unwrap().pop().unwrap();
    assert_eq!(
        local.messages(&id, MessageOptions::new().subagent(subagent)).await.unwrap().total,
        2
    );

    // The first machine's copy is now behind.
    assert_eq!(
        scene.finish(scene.options().session_store(store.clone()).resume(&id)).await.text(),
        "three"
    );
    assert_stored_once(&store, scene.config_dir(), &id).await;
}

#[tokio::test]
async fn a_resume_that_timed_out_can_be_tried_again_at_once() {
    let scene = Scene::new([]).await;
    let options = scene.options().resume(scene.finish(scene.options()).await.session_id);
    let silent = options.clone().cli_path(scene.script("silent", "sleep 600"));
    let hurried = silent.initialize_timeout(std::time::Duration::from_millis(50));
    assert!(soon(Client::connect(hurried)).await.unwrap_err().is_timeout());
    scene.finish(options).await;
}

#[apply(on_both_engines)]
async fn a_cleared_conversation_is_stored_under_its_new_id() {
    let scene = Scene::new([]).await;
    let store = in_memory();
    let client = Client::connect(scene.options().session_store(store.clone())).await.unwrap();
    let before = ask(&client, "one").await.session_id;
    ask(&client, Prompt::command("/clear")).await;
    let after = ask(&client, "two").await.session_id;
    client.close().await.unwrap();

    assert_ne!(before, after);
    for id in [before, after] {
        assert_stored_once(&store, scene.config_dir(), &id).await;
    }
}

#[apply(on_both_engines)]
async fn a_pending_call_is_found_in_the_store_and_decided_elsewhere() {
    let scene = Scene::new([bash("touch approved"), Reply::text("done")]).await;
    let store = in_memory();
    let run = query("go", deferring(scene.options()).session_store(store.clone())).await.unwrap();
    let id = soon(run.outcome()).await.unwrap().pending_call().unwrap().session_id().clone();

    let (other, options) = elsewhere(&scene);
    let options = deferring(options).session_store(store.clone());
    assert!(matches!(query("go", options.clone().resume(&id)).await, Err(Error::CallPending(_))));
    let pending = PendingCall::new(&id, store.info(&id).await.unwrap().deferred.remove(0).call);
    let done = soon(resume(pending.clone(), Decision::allow(), options).await.unwrap().finish())
        .await
        .unwrap();
    assert!(done.text() == "done" && other.path("approved").exists());

    let again = resume(pending, Decision::allow(), scene.options().session_store(store)).await;
    assert!(matches!(again, Err(Error::NotPending(_))) && !scene.path("approved").exists());
}

#[tokio::test]
async fn a_local_session_is_uploaded_but_one_deleted_from_the_store_stays_deleted() {
    let scene = Scene::new([bash("touch approved")]).await;
    let store = Sessions::new(MemoryStore::new());
    let stored = scene.options().session_store(store.clone());
    for began_locally in [false, true] {
        let options = if began_locally { scene.options() } else { stored.clone() };
        let outcome = soon(query("go", deferring(options)).await.unwrap().outcome()).await.unwrap();
        let pending = outcome.pending_call().unwrap().clone();
        if began_locally {
            let undecided = Client::connect(stored.clone().resume(pending.session_id())).await;
            assert!(matches!(undecided, Err(Error::CallPending(_))));
        }
        store.delete(pending.session_id()).await.unwrap();

        let resumed = resume(pending.clone(), Decision::allow(), stored.clone()).await;
        assert!(matches!(resumed, Err(Error::SessionNotFound(_))), "{resumed:?}");
        assert!(store.info(pending.session_id()).await.is_err());
    }
    assert!(!scene.path("approved").exists());
}

#[tokio::test]
async fn a_session_that_was_imported_either_way_stays_deleted() {
    let scene = Scene::new([]).await;
    let (store, local) =
        (Sessions::new(MemoryStore::new()), Sessions::in_config_dir(scene.config_dir()));
    let (other, remote) = elsewhere(&scene);
    let id = scene.finish(scene.options()).await.session_id;
    store.import(&local, &id).await.unwrap();
    Sessions::in_config_dir(other.config_dir()).import(&store, &id).await.unwrap();
    store.delete(&id).await.unwrap();

    for options in [scene.options(), remote] {
        let resumed = Client::connect(options.session_store(store.clone()).resume(&id)).await;
        assert!(matches!(resumed, Err(Error::SessionNotFound(_))), "{resumed:?}");
    }
}

mod hanging {
    use std::time::Duration;

    use longrein::sessions::{
        Chunk, Lease, Listing, Part, Result, SessionKey, SessionStore, Summary, async_trait,
    };
    use tokio::sync::watch;

    use super::*;

    /// A store that takes entries, but while it hangs does not say so.
    #[derive(Clone, Default)]
    struct Hanging {
        store: MemoryStore,
        hangs: watch::Sender<bool>,
    }

    #[async_trait]
    impl SessionStore for Hanging {
        async fn append(&self, lease: &Lease, at: u64, part: &Part, all: &[Entry]) -> Result<()> {
            self.store.append(lease, at, part, all).await?;
            _ = self.hangs.subscribe().wait_for(|hangs| !hangs).await;
            Ok(())
        }
        async fn acquire(&self, key: &SessionKey, duration: Duration) -> Result<Lease> {
            self.store.acquire(key, duration).await
        }
        async fn renew(&self, lease: &Lease, duration: Duration) -> Result<()> {
            self.store.renew(lease, duration).await
        }
        async fn release(&self, lease: &Lease) -> Result<()> {
            self.store.release(lease).await
        }
        async fn is_leased(&self, key: &SessionKey) -> Result<bool> {
            self.store.is_leased(key).await
        }
        async fn annotate(&self, key: &SessionKey, entry: &Entry) -> Result<()> {
            self.store.annotate(key, entry).await
        }
        async fn delete(&self, lease: &Lease) -> Result<()> {
            self.store.delete(lease).await
        }
        async fn read(&self, key: &SessionKey, part: &Part, cursor: u64) -> Result<Chunk> {
            self.store.read(key, part, cursor).await
        }
        async fn parts(&self, key: &SessionKey) -> Result<Vec<Part>> {
            self.store.parts(key).await
        }
        async fn list(
            &self,
            of: Option<&ProjectKey>,
            id: Option<&SessionId>,
        ) -> Result<Vec<Listing>> {
            self.store.list(of, id).await
        }
        async fn summaries(&self, keys: &[SessionKey]) -> Result<Vec<Summary>> {
            self.store.summaries(keys).await
        }
    }

    #[apply(on_both_engines)]
    async fn a_store_that_hangs_fails_the_turn_and_then_gets_each_entry_once() {
        let (scene, backend) = (Scene::new([]).await, Hanging::default());
        let store = Sessions::new(backend.clone());
        let options = scene.options().session_store(store.clone());
        let client = Client::connect(options.store_timeout(Duration::from_secs(2))).await.unwrap();

        backend.hangs.send_replace(true);
        let error = soon(client.send("in the outage").await.unwrap().finish()).await.unwrap_err();
        assert!(error.to_string().contains("stored"), "{error}");
        backend.hangs.send_replace(false);
        let id = ask(&client, "after it").await.session_id;
        client.close().await.unwrap();

        assert_stored_once(&store, scene.config_dir(), &id).await;
        assert_eq!(store.info(&id).await.unwrap().first_prompt.unwrap(), "in the outage");
    }
}

#[cfg(feature = "postgres")]
mod postgres {
    use std::time::Duration;

    use longrein::Outcome;
    use longrein::sessions::{ListOptions, PostgresStore};
    use longrein_testkit::Postgres;

    use super::*;
    use crate::host;

    async fn connect(url: &str) -> Sessions {
        shared(Sessions::new(PostgresStore::connect(url).await.unwrap()))
            .lease_duration(Duration::from_secs(3))
    }

    #[apply(on_both_engines)]
    async fn a_second_process_finishes_what_a_killed_one_deferred() {
        if let Some((role, options)) = host::role() {
            let (role, url) = role.split_once(' ').unwrap();
            let store = connect(url).await;
            let options = deferring(options).session_store(store.clone());
            return if role == "first" {
                defer_and_hang(options).await
            } else {
                approve(store, options).await
            };
        }
        let Some(server) = Postgres::start().unwrap() else { return };
        let scene = Scene::new([bash("echo once >>ran"), Reply::text("finished")]).await;
        let first = host::start(&scene, &format!("first {}", server.url()));
        eventually("the call was deferred", || scene.path("deferred").exists()).await;
        host::kill(first);

        let other = Sealed::new(&scene.api).unwrap();
        let mut second = host::start(&other, &format!("second {}", server.url()));
        eventually("the second host ended", || second.try_wait().unwrap().is_some()).await;
        assert!(second.wait().unwrap().success());
        assert_eq!(other.read("ran").unwrap(), "once\n");
        assert!(!scene.path("ran").exists());
    }

    async fn defer_and_hang(options: Options) {
        let outcome = query("go", options).await.unwrap().outcome().await.unwrap();
        assert!(matches!(outcome, Outcome::Deferred(..)));
        std::fs::write("deferred", "").unwrap();
        std::future::pending().await
    }

    async fn approve(store: Sessions, options: Options) {
        let mut session = store.list(ListOptions::new()).await.unwrap().remove(0);
        let pending = PendingCall::new(session.session_id, session.deferred.remove(0).call);
        let options = options.cwd(".");
        let done =
            resume(pending, Decision::allow(), options).await.unwrap().finish().await.unwrap();
        assert_eq!(done.text(), "finished");
    }

    #[apply(on_both_engines)]
    async fn a_host_killed_mid_turn_frees_the_session_and_loses_nothing() {
        if let Some((url, options)) = host::role() {
            let options = options.allowed_tools(["Bash"]).session_store(connect(&url).await);
            query("remember the tides", options).await.unwrap().finish().await.unwrap();
        }
        let Some(server) = Postgres::start().unwrap() else { return };
        let scene = Scene::new([bash("sleep 600")]).await;
        scene.api.on("carry on", [Reply::text("resumed")]);
        let store = connect(&server.url()).await;
        let first = host::start(&scene, &server.url());
        let id = soon(async {
            loop {
                for info in store.list(ListOptions::new()).await.unwrap() {
                    if store.messages(&info.session_id, MessageOptions::new()).await.unwrap().total
                        >= 2
                    {
                        return info.session_id;
                    }
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        })
        .await;
        host::kill(first);

        let client = soon(async {
            loop {
                match Client::connect(scene.options().session_store(store.clone()).resume(&id))
                    .await
                {
                    Err(Error::SessionBusy(_)) => {
                        tokio::time::sleep(Duration::from_millis(200)).await
                    }
                    connected => return connected.unwrap(),
                }
            }
        })
        .await;
        assert_eq!(ask(&client, "carry on").await.text(), "resumed");
        client.close().await.unwrap();
        assert!(scene.last_request().mentions("remember the tides"));
        assert_stored_once(&store, scene.config_dir(), &id).await;
    }

    #[apply(on_both_engines)]
    async fn every_entry_is_stored_once_though_the_server_restarts_mid_run() {
        let Some(server) = Postgres::start().unwrap() else { return };
        let wait = bash("touch began; until [ -e stopped ]; do sleep 0.05; done");
        let scene = Scene::new([wait, bash("true"), bash("true"), Reply::text("done")]).await;
        let store = connect(&server.url()).await;
        let mut run =
            query("go", scene.options().allowed_tools(["Bash"]).session_store(store.clone()))
                .await
                .unwrap();
        eventually("the command began", || scene.path("began").exists()).await;
        server.stop().unwrap();
        scene.write("stopped", "").unwrap();
        // The embedded engine does not go on until the tool's result is stored.
        let is_last_in_outage = |message| match message {
            longrein::Message::Result(_) => true,
            longrein::Message::User(_) => !on_cli(),
            _ => false,
        };
        while !is_last_in_outage(soon(run.next()).await.unwrap().unwrap()) {}
        server.restart().unwrap();

        let done = soon(run.finish()).await.unwrap();
        assert_stored_once(&store, scene.config_dir(), &done.session_id).await;
    }

    #[apply(on_both_engines)]
    async fn a_run_that_is_not_stored_does_not_complete_and_is_uploaded_later() {
        let Some(server) = Postgres::start().unwrap() else { return };
        let scene =
            Scene::new([Reply::text("one"), Reply::text("two"), Reply::text("three")]).await;
        let store = connect(&server.url()).await;
        let options = scene.options().session_store(store.clone());
        let id = scene.finish(options.clone()).await.session_id;
        let resumed = options.resume(&id);
        let warm =
            longrein::startup(resumed.clone().store_timeout(Duration::from_secs(4))).await.unwrap();
        server.stop().unwrap();

        let error = soon(warm.query("go").finish()).await.unwrap_err();
        server.restart().unwrap();
        if on_cli() {
            assert!(matches!(error, Error::NotStored { .. }), "{error}");
            assert_eq!(error.result().unwrap().text(), "two");
            assert_eq!(scene.finish(resumed).await.text(), "three");
        } else {
            assert!(matches!(error.outcome(), Some(Outcome::Failed(_))), "{error}");
            assert!(error.to_string().contains("could not be stored"), "{error}");
            assert_eq!(scene.api.requests().len(), 1);
        }
        assert_stored_once(&store, scene.config_dir(), &id).await;
    }
}
