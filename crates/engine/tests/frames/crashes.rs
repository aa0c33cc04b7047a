//! A run that dies at any point can be resumed.

use longrein_engine::Resources;
use longrein_sessions::{MemoryStore, Part, Sessions};
use longrein_testkit::Reply;

use crate::support::{Host, Scene, bash, session_of};

#[tokio::test]
async fn every_prefix_of_a_transcript_resumes_without_repeating_a_call() {
    let calls = Reply::thinking("Two").and(bash("echo a >> log")).and(bash("echo b >> log"));
    let scene = Scene::new([calls, bash("echo c >> log"), Reply::text("Done")]).await;
    scene.api.on("AGAIN", [Reply::text("Resumed")]);
    let start = async |sessions: &Sessions, id: Option<&str>| {
        Host::embedded(scene.config(id), Resources::default().sessions(sessions.clone())).await
    };
    let whole = Sessions::new(MemoryStore::default());
    let mut host = start(&whole, None).await;
    let result = host.ask("Go").await;
    host.close().await;
    let id = session_of(&result);
    let entries = whole.entries(id).await.unwrap();

    for kept in 1..=entries.len() {
        let cut = Sessions::new(MemoryStore::default());
        let writer = cut.create(id, scene.sealed.cwd()).await.unwrap();
        writer.append(&Part::MAIN, entries[..kept].to_vec());
        writer.close().await.unwrap();
        let mut host = start(&cut, Some(id)).await;
        assert_eq!(host.ask("AGAIN").await["result"], "Resumed", "with {kept} entries");
    }
    assert_eq!(scene.api.rejections(), [""; 0]);
    assert_eq!(scene.sealed.read("log").unwrap(), "a\nb\nc\n");
    assert!(!scene.sealed.config_dir().join("projects").exists());
}

#[tokio::test]
async fn a_call_and_the_results_before_it_are_stored_before_it_runs() {
    let count =
        |field| bash(&format!("grep -hc '\"type\":\"{field}\"' ~/.claude/projects/*/*.jsonl"));
    let scene = Scene::new([count("tool_use").and(count("tool_result"))]).await;
    Host::embedded(scene.config(None), Resources::default()).await.ask("Go").await;
    let results = scene.api.last_request().unwrap().tool_results();
    assert_eq!(results.iter().map(|result| result.text.trim()).collect::<Vec<_>>(), ["2", "1"]);
}
