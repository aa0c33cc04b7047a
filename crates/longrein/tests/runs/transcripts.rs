//! Resuming from transcripts that are damaged, branched, contested or oddly placed.

use std::path::{Path, PathBuf};

use longrein::sessions::{ForkOptions, ListOptions, MessageOptions, ProjectKey, Sessions};
use longrein::{Client, Engine, Error, Message, Options, SessionId};
use longrein_testkit::{Reply, Request};
use serde_json::{Value, json};

use crate::host;
use crate::support::*;

pub(crate) fn transcript(scene: &Scene, cwd: &Path, id: &SessionId) -> PathBuf {
    let project = ProjectKey::for_dir(cwd).unwrap();
    scene.config_dir().join(format!("projects/{project}/{id}.jsonl"))
}

/// Makes the rest of a test run on the other engine, if this build has one.
fn switch_engine() {
    #[cfg(feature = "embedded")]
    if on_cli() {
        return ENGINE.set(Engine::Embedded);
    }
    ENGINE.set(Engine::Cli);
}

/// A request's messages, without the marks that move from one request to the next.
fn conversation(request: &Request) -> Value {
    let mut messages = request.body()["messages"].clone();
    for message in messages.as_array_mut().unwrap() {
        for block in message["content"].as_array_mut().into_iter().flatten() {
            block.as_object_mut().unwrap().shift_remove("cache_control");
        }
    }
    messages
}

#[apply(on_both_engines)]
async fn a_damaged_transcript_resumes_with_every_intact_message() {
    let call = bash("echo ran >>log; echo TO''RN");
    let scene = Scene::new([Reply::text("KEPT"), Reply::text("SPOILT"), call]).await;
    scene.api.on("AGAIN", [Reply::text("RESUMED")]);
    let options = scene.options().allowed_tools(["Bash"]);
    let client = Client::connect(options.clone()).await.unwrap();
    let id = ask(&client, "ONE").await.session_id;
    ask(&client, "TWO").await;
    ask(&client, "THREE").await;
    client.close().await.unwrap();

    let path = transcript(&scene, scene.cwd(), &id);
    // Claude Code guesses its way past damage, but only between lines that are seconds apart.
    let at_minute = |(minute, line): (usize, &str)| {
        let mut row: Value = line.parse().unwrap();
        row["timestamp"] = format!("2026-01-01T{:02}:{:02}:00Z", minute / 60, minute % 60).into();
        row.to_string()
    };
    let mut lines = Vec::from_iter(scene.read(&path).unwrap().lines().enumerate().map(at_minute));
    for word in ["SPOILT", "TORN"] {
        let is_it = |line: &String| line.contains("parentUuid") && line.contains(word);
        let at = lines.iter().position(is_it).unwrap();
        let end = lines[at].find(word).unwrap();
        lines[at].truncate(end);
        lines.truncate(if word == "TORN" { at + 1 } else { usize::MAX });
    }
    scene.write(&path, format!("\u{feff}{}", lines.join("\r\n\r\n"))).unwrap();

    let client = Client::connect(options.resume(&id)).await.unwrap();
    assert_eq!(ask(&client, "AGAIN").await.text(), "RESUMED");
    client.close().await.unwrap();

    let sessions = Sessions::in_config_dir(scene.config_dir());
    let history = sessions.messages(&id, MessageOptions::new()).await.unwrap();
    for word in ["ONE", "KEPT", "TWO", "THREE", "AGAIN"] {
        assert!(scene.last_request().mentions(word), "{word}");
        assert!(history.messages.iter().any(|message| message.text() == word), "{word}");
    }
    assert_eq!((history.damage.len(), &*scene.read("log").unwrap()), (2, "ran\n"));
}

#[apply(on_both_engines)]
async fn every_result_of_parallel_calls_survives_a_resume_and_a_fork() {
    let scene = Scene::new([]).await;
    let read =
        |name: &str| Reply::tool("Read", json!({ "file_path": scene.write(name, name).unwrap() }));
    let calls = Reply::thinking("All three").and(read("a")).and(read("b")).and(read("c"));
    scene.api.on("go", [calls, Reply::text("Read")]);
    let client = Client::connect(scene.options()).await.unwrap();
    let first = collect(client.send("go").await.unwrap()).await;
    let last_reply = first.into_iter().rev().find_map(|message| match message {
        Message::Assistant(reply) => Some(reply.uuid),
        _ => None,
    });
    let id = ask(&client, "more").await.session_id;
    client.close().await.unwrap();
    let uninterrupted = scene.last_request();
    let more = async |options: Options| {
        let client = Client::connect(options).await.unwrap();
        ask(&client, "more").await;
        client.close().await.unwrap();
        scene.last_request()
    };

    let resumed = more(scene.options().resume(&id).resume_session_at(last_reply.unwrap())).await;
    assert_eq!(conversation(&resumed), conversation(&uninterrupted));
    assert_eq!(resumed.tool_results().len(), 3);

    let sessions = Sessions::in_config_dir(scene.config_dir());
    let copy = sessions.fork(&id, ForkOptions::new()).await.unwrap();
    assert_eq!(more(scene.options().resume(copy)).await.tool_results(), resumed.tool_results());
    switch_engine();
    let forked = more(scene.options().resume(&id).fork_session(true)).await;
    assert_eq!(forked.tool_results(), resumed.tool_results());
}

#[apply(on_both_engines)]
async fn of_two_processes_that_resume_one_session_one_wins() {
    if let Some((role, _)) = host::role() {
        let (name, id) = role.split_once(' ').unwrap();
        if name == "other" {
            switch_engine();
        }
        return contend(name, host::role().unwrap().1.resume(id)).await;
    }
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    let id = ask(&client, "go").await.session_id;
    client.close().await.unwrap();

    let names = ["same", "other"];
    let mut hosts = names.map(|name| host::start(&scene, &format!("{name} {id}")));
    let reports = || names.map(|name| scene.read(name).unwrap_or_default());
    eventually("both have tried", || !reports().contains(&String::new())).await;
    let mut reports = reports();
    reports.sort();
    assert_eq!(reports, ["busy", "won"]);
    for _ in names {
        switch_engine();
        let third = Client::connect(scene.options().resume(&id)).await;
        assert!(matches!(third, Err(Error::SessionBusy(_))), "{third:?}");
    }

    scene.write("enough", "").unwrap();
    for host in &mut hosts {
        eventually("the host ended", || host.try_wait().unwrap().is_some()).await;
        assert!(host.wait().unwrap().success());
    }
    scene.finish(scene.options().resume(&id)).await;
    assert!(scene.last_request().mentions("the winner's turn"));
}

async fn contend(report: &str, options: Options) {
    let client = match Client::connect(options).await {
        Err(Error::SessionBusy(_)) => return std::fs::write(report, "busy").unwrap(),
        connected => connected.unwrap(),
    };
    ask(&client, "the winner's turn").await;
    std::fs::write(report, "won").unwrap();
    eventually("the test has seen enough", || Path::new("enough").exists()).await;
    client.close().await.unwrap();
}

#[apply(on_both_engines)]
async fn folders_with_like_or_long_names_keep_their_sessions_apart() {
    let scene = Scene::new([]).await;
    let long = "long/".repeat(45);
    let folders = ["café", "cafè", &format!("{long}é")].map(|name| scene.path(name));
    let mut ids = Vec::new();
    for folder in &folders {
        std::fs::create_dir_all(folder).unwrap();
        ids.push(scene.finish(scene.options().cwd(folder)).await.session_id);
    }

    switch_engine();
    let sessions = Sessions::in_config_dir(scene.config_dir());
    for (folder, id) in folders.iter().zip(&ids) {
        let continued = scene.finish(scene.options().cwd(folder).continue_conversation(true)).await;
        assert!(continued.session_id == *id && transcript(&scene, folder, id).exists());
        assert_eq!(sessions.list(ListOptions::new().dir(folder)).await.unwrap().len(), 1);
    }
}

#[apply(on_both_engines)]
async fn an_id_or_a_key_that_is_a_path_is_refused() {
    let scene = Scene::new([]).await;
    let id = scene.finish(scene.options()).await.session_id;
    let real = transcript(&scene, scene.cwd(), &id);
    let sessions = Sessions::in_config_dir(scene.config_dir());
    for path in [real.to_str().unwrap(), "..", &format!("../{id}"), "a/b"] {
        for options in [
            scene.options().resume(path),
            scene.options().resume(path).fork_session(true),
            scene.options().resume(path).persist_session(false),
            scene.options().session_id(path),
        ] {
            let refused = Client::connect(options).await;
            assert!(matches!(refused, Err(Error::Invalid(_))), "{path}: {refused:?}");
        }
        assert!(ProjectKey::new(path).is_err() && sessions.delete(path).await.is_err());
    }
    assert!(real.exists());
}
