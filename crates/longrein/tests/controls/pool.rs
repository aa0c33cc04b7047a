//! A pool of processes.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::try_join_all;
use longrein::{Claim, Error, Pool, PoolOptions};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

fn sessions(count: usize) -> PoolOptions {
    PoolOptions::new().sessions(count)
}

#[tokio::test]
async fn a_pool_hands_out_each_process_once_and_refills_to_its_size() {
    let scene = Scene::new([Reply::text("First turn.")]).await;
    let (options, engines) = counted(&scene);
    let pool = Pool::start(options, sessions(2)).await.unwrap();
    let parked = engines.all();
    assert_eq!((pool.ready(), parked.len()), (2, 2));

    let taken = try_join_all((0..3).map(|_| pool.get())).await.unwrap();
    let pids: BTreeSet<_> = taken.iter().map(|session| pid(session)).collect();
    assert!(pids.len() == 3 && parked.iter().all(|pid| pids.contains(pid)));
    for session in taken {
        assert_eq!(soon(session.query("go").finish()).await.unwrap().text(), "First turn.");
    }

    eventually("the pool refilled", || pool.ready() == 2).await;
    assert_eq!((engines.all().len(), engines.running().len()), (5, 2));
    let next = pool.query("go").await.unwrap();
    assert!(!pids.contains(&pid(&next)));
    assert_eq!(soon(next.finish()).await.unwrap().text(), "First turn.");
}

#[tokio::test]
async fn a_pooled_session_asks_the_model_just_what_a_cold_one_does() {
    let scene = Scene::new([]).await;
    scene.write("CLAUDE.md", "Keep it short.").unwrap();
    let pool = Pool::start(scene.options(), sessions(1)).await.unwrap();
    assert!(scene.api.requests().is_empty());

    soon(pool.query("go").await.unwrap().finish()).await.unwrap();
    soon(longrein::query("go", scene.options()).await.unwrap().finish()).await.unwrap();
    let [pooled, cold] = &scene.api.requests()[..] else { panic!("not two requests") };
    for part in ["system", "tools", "messages"] {
        assert_eq!(pooled.body()[part], cold.body()[part], "{part}");
    }
}

#[tokio::test]
async fn a_session_that_does_not_report_its_context_is_pooled_all_the_same() {
    let scene = Scene::new([Reply::text("Ready.")]).await;
    let pool = soon(Pool::start(scene.tampered("/totalTokens/d"), sessions(1))).await.unwrap();
    assert_eq!(pool.ready(), 1);
    assert_eq!(soon(pool.query("go").await.unwrap().finish()).await.unwrap().text(), "Ready.");
}

#[tokio::test]
async fn dead_engines_are_replaced_also_after_failed_starts() {
    let scene = Scene::new([]).await;
    let (options, engines) = counted(&scene);
    let pool = Pool::start(options, sessions(1).spares(1)).await.unwrap();
    let broken = scene.write(scene.root().join("broken"), "").unwrap();

    engines.all().into_iter().for_each(kill_engine);
    eventually("refills failed", || pool.ready() == 0 && engines.all().len() >= 4).await;
    assert!(matches!(pool.get().await, Err(Error::ProcessExit { .. })));
    std::fs::remove_file(broken).unwrap();

    eventually("the pool refilled", || pool.ready() == 2).await;
    let parked = engines.running();
    assert!(parked.contains(&pid(&pool.get().await.unwrap())));
    assert!(parked.contains(&pid(&pool.claim(Claim::new(scene.cwd())).await.unwrap())));
}

#[tokio::test]
async fn an_idle_engine_ends_before_its_successor_starts() {
    let scene = Scene::new([]).await;
    let (options, engines) = counted(&scene);
    let _pool =
        Pool::start(options, sessions(1).max_idle(Duration::from_millis(50))).await.unwrap();

    eventually("two were replaced", || {
        let all = engines.all();
        assert!(!all[..all.len() - 1].iter().copied().any(is_running));
        all.len() >= 3
    })
    .await;
}

#[tokio::test]
async fn a_refused_claim_starts_cold() {
    let scene = Scene::new([]).await;
    let (options, engines) = counted(&scene);
    let pool =
        Pool::start(options.allowed_tools(["Bash"]), PoolOptions::new().spares(1)).await.unwrap();

    let session = pool.claim(Claim::new(scene.cwd()).env("COLOUR", "teal")).await.unwrap();

    assert_ne!(pid(&session), engines.all()[0]);
    assert_eq!(call(&scene, &session.into_client(), bash("echo $COLOUR")).await.text, "teal");
}

#[tokio::test]
async fn an_option_that_is_not_applied_is_reported_and_nothing_runs() {
    let scene = Scene::new([]).await;
    let options = scene.options().settings(json!({ "availableModels": ["haiku"] }));
    let pool = Pool::start(options, PoolOptions::new().spares(1)).await.unwrap();

    let claimed = pool.claim(Claim::new(scene.cwd()).model("sonnet")).await;

    assert!(
        matches!(claimed, Err(Error::OptionNotApplied { option: "model", .. })),
        "{:?}",
        claimed.err()
    );
    assert!(scene.api.requests().is_empty());
}

#[apply(on_both_engines)]
async fn a_project_that_changed_while_its_session_waited_is_checked_again() {
    let scene = Scene::new([]).await;
    let pool = Pool::start(scene.options(), sessions(1)).await.unwrap();
    scene.write(".claude/settings.json", json!({ "env": { "A": "b" } }).to_string()).unwrap();
    assert!(matches!(pool.get().await, Err(Error::Settings(_))));
}

#[tokio::test]
async fn a_dropped_pool_leaves_only_the_sessions_that_were_taken() {
    let scene = Scene::new([]).await;
    let (options, engines) = counted(&scene);
    let pool = Pool::start(options, sessions(2).spares(1)).await.unwrap();
    let taken = pool.get().await.unwrap().into_client();
    eventually("a refill began", || engines.all().len() == 4).await;

    drop(pool);

    eventually("the others ended", || engines.running() == [pid(&taken)]).await;
    ask(&taken, "go").await;
}

#[apply(on_both_engines)]
async fn closing_a_pool_waits_for_its_engines_and_spares_those_that_were_taken() {
    let scene = Scene::new([]).await;
    let (on_path, engines) = counted(&scene);
    let options = if on_cli() { on_path } else { scene.options() };
    let pool = Pool::start(options, sessions(1).spares(1)).await.unwrap();
    let taken = pool.get().await.unwrap().into_client();
    eventually("a refill began", || engines.all().len() == 3 || pool.ready() == 2).await;

    soon(pool.clone().close()).await;

    assert_eq!((pool.ready(), engines.running().len()), (0, usize::from(on_cli())));
    assert!(matches!(pool.get().await, Err(Error::Closed)));
    assert!(matches!(pool.claim(Claim::new(scene.cwd())).await, Err(Error::Closed)));
    ask(&taken, "go").await;
}

#[apply(on_both_engines)]
async fn a_pool_that_cannot_work_does_not_start() {
    let scene = Scene::new([]).await;
    for (options, size) in [
        (scene.options(), PoolOptions::new()),
        (scene.options(), sessions(1).max_idle(Duration::ZERO)),
        (scene.options().continue_conversation(true), sessions(1)),
    ] {
        assert!(matches!(Pool::start(options, size).await, Err(Error::Invalid(_))));
    }
    let missing = Pool::start(scene.options().cli_path("./gone"), sessions(1)).await;
    assert!(matches!(missing, Err(Error::CliNotFound { .. } | Error::Unsupported { .. })));
}

#[apply(on_both_engines)]
async fn each_session_of_a_pool_is_new_and_the_pool_refills() {
    let scene = Scene::new([Reply::text("First turn.")]).await;
    let elsewhere = scene.write("elsewhere/file", "").unwrap().with_file_name("");
    let pool = Pool::start(scene.options(), sessions(1).spares(1)).await.unwrap();
    let claimed = pool.claim(Claim::new(&elsewhere)).await.unwrap();

    let mut ids = BTreeSet::new();
    let (ready, cold) = (pool.get().await.unwrap(), pool.get().await.unwrap());
    for (session, cwd) in [(ready, scene.cwd()), (cold, scene.cwd()), (claimed, &elsewhere)] {
        let messages = collect(session.query("go")).await;
        assert_eq!((results(&messages)[0].text(), &*init(&messages).cwd), ("First turn.", cwd));
        assert!(ids.insert(init(&messages).session_id.to_string()));
    }
    eventually("the pool refilled", || pool.ready() == 2).await;
}
