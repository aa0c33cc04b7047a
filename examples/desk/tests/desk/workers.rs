//! Workers that race, die and come back.

use std::time::Duration;

use futures_util::future::join_all;
use longrein_testkit::{Fault, Postgres, Reply};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use tokio::process::Command;

use crate::browser::Browser;
use crate::scene::{Scene, TOKEN, Worker, bash, on_cli, soon};

#[tokio::test]
async fn a_second_worker_finishes_the_task_of_one_that_was_killed() {
    let scene = Scene::new([bash("echo ran >> runs"), Reply::text("Shipped.")]).await;
    let Some(database) = Postgres::start().unwrap() else { return };
    let Some(browser) = Browser::start(&scene).await else { return };
    let embedded: fn(&mut Command) -> &mut Command = |desk| desk;
    for (name, engine) in [("embedded", embedded), ("cli", on_cli)] {
        let [mut a, mut b] =
            ["a", "b"].map(|w| scene.desk_sharing(&database, &format!("{name}-{w}")));
        let (a, b) = (Worker::start(engine(&mut a)).await, Worker::start(engine(&mut b)).await);
        browser.open(&a.link).await;
        browser.begin("Ship it").await;
        browser.sees(".approval", "echo ran").await;
        a.kill().await;
        browser.sees("#connection", "cannot be reached").await;
        assert_eq!(scene.read("runs"), "");

        browser.open(&b.link).await;
        browser.sees("nav a", "Needs you").await;
        browser.eval("document.querySelector('nav a').click()").await;
        browser.click(".approve .primary").await;
        browser.sees("li.reply", "Shipped.").await;
        browser.sees("#state", "Done").await;
        assert_eq!(scene.read("runs"), "ran\n");
        std::fs::remove_file(scene.files.path("runs")).unwrap();
    }
}

#[tokio::test]
async fn of_racing_decisions_one_counts_and_a_stale_one_decides_nothing() {
    let scene = Scene::new([bash("echo ran >> runs"), bash("touch second")]).await;
    let Some(database) = Postgres::start().unwrap() else { return };
    let a = Worker::start(&mut scene.desk_sharing(&database, "a")).await;
    let b = Worker::start(&mut scene.desk_sharing(&database, "b")).await;
    let task = a.begin().await;
    let first = b.once(&task, "waiting").await;

    let clicks = [&a, &b].into_iter().cycle().take(8).enumerate().map(|(n, worker)| {
        worker.decide(&first, json!({ "verdict": "edit", "text": format!("echo {n} >> runs") }))
    });
    let statuses = join_all(clicks).await;
    let winner = statuses.iter().position(|&status| status == 200).unwrap();
    assert_eq!(statuses.iter().filter(|&&status| status == 409).count(), 7, "{statuses:?}");

    let second = a.once(&task, "waiting").await;
    assert_eq!(scene.read("runs"), format!("{winner}\n"));
    assert_eq!(second["items"][1]["call"]["command"], format!("echo {winner} >> runs"));
    assert_eq!((a.approve(&first).await, b.approve(&first).await), (409, 409));
    let prompt = b.post(&format!("tasks/{task}/prompts"), json!({ "prompt": "Skip it" })).await;
    assert_eq!(prompt.0, 409, "{}", prompt.1);
    assert_eq!(b.once(&task, "waiting").await["pending"], second["pending"]);
    assert!(!scene.files.path("second").exists());
}

#[tokio::test]
async fn an_open_page_outlives_workers_that_die_at_each_stage() {
    let stalls = Reply::text("Still thinking").fail_first(1, Fault::Stall);
    let scene = Scene::new([bash("echo ran >> runs; sleep 600"), stalls]).await;
    let Some(browser) = Browser::start(&scene).await else { return };
    let start = async |port| Worker::start(scene.desk_on(port).env("DESK_TOKEN", TOKEN)).await;
    let worker = start(0).await;
    let port = worker.port;
    let restart = async |worker: Worker| {
        worker.kill().await;
        browser.sees("#connection", "Trying again").await;
        let worker = start(port).await;
        browser.sees("body:has(#connection[hidden])", "").await;
        worker
    };
    browser.open(&format!("{}#token={TOKEN}", worker.link)).await;
    browser.begin("Go").await;

    browser.sees(".approval", "echo ran").await;
    let worker = restart(worker).await;
    browser.click(".approve .primary").await;

    until_it_ran(&scene).await;
    let worker = restart(worker).await;
    browser.sees(".approval", "It may have taken effect").await;
    browser.click(".move-on .primary").await;

    browser.sees("#draft", "Still").await;
    assert!(scene.model_heard("may have taken effect"));
    let _worker = restart(worker).await;
    browser.sees("#state", "Worker died").await;
    browser.sees("nav a", "Worker died").await;
    browser.sees("summary", "May have run").await;
    browser.click(".follow-up .primary").await;
    browser.sees("#state", "Done").await;
    assert_eq!(scene.read("runs"), "ran\n");
}

#[tokio::test]
async fn the_calls_of_one_reply_are_decided_in_order() {
    let write = Reply::tool("Write", json!({ "file_path": "notes", "content": "one\nthree\n" }));
    let read = Reply::tool("Read", json!({ "file_path": "notes" }));
    let scene = Scene::new([read, bash("touch first").and(write)]).await;
    scene.files.write("notes", "one\ntwo\n").unwrap();
    let worker = Worker::start(scene.desk().arg("--model=sonnet")).await;
    let task = worker.begin().await;

    let first = worker.once(&task, "waiting").await;
    assert_eq!(first["pending"]["behind"], 1);
    assert_eq!(worker.decide(&first, json!({ "verdict": "answer", "answers": [] })).await, 400);
    assert_eq!(worker.approve(&first).await, 200);
    let second = worker.once(&task, "waiting").await;
    assert_eq!(second["pending"]["call"]["hunks"], json!([[" one\n", "-two\n", "+three\n"]]));
    assert_eq!(worker.decide(&second, json!({ "verdict": "edit", "text": "mine\n" })).await, 200);
    worker.once(&task, "done").await;
    assert!(scene.files.path("first").exists() && scene.read("notes") == "mine\n");
    assert!(scene.api.requests().iter().all(|request| request.model().contains("sonnet")));
}

#[tokio::test]
async fn ctrl_c_stops_a_running_task_and_frees_it() {
    let scene = Scene::new([bash("echo ran >> runs; sleep 600")]).await;
    let mut worker = Worker::start(&mut scene.desk()).await;
    let task = worker.begin().await;
    assert_eq!(worker.approve(&worker.once(&task, "waiting").await).await, 200);
    until_it_ran(&scene).await;

    kill(Pid::from_raw(worker.process.id().unwrap().cast_signed()), Signal::SIGINT).unwrap();
    assert!(soon(worker.process.wait()).await.unwrap().success());
    Worker::start(&mut scene.desk()).await.once(&task, "stopped").await;
}

async fn until_it_ran(scene: &Scene) {
    soon(async {
        while scene.read("runs").is_empty() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}
