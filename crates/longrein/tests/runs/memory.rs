//! Floods from the engine, each measured in a host of its own.

use longrein::{Client, Error, Message, Options};
use longrein_testkit::Reply;

use crate::host;
use crate::support::*;

/// Runs `work` in a new host, whose peak memory may grow by `mib` at most.
async fn within(mib: u64, scene: impl AsyncFnOnce() -> Scene, work: impl AsyncFnOnce(Options)) {
    let Some((_, options)) = host::role() else {
        let scene = scene().await;
        return host::passes(host::start(&scene, "measure")).await;
    };
    let before = host::memory("VmHWM");
    soon(work(options)).await;
    let growth = (host::memory("VmHWM") - before) >> 10;
    assert!(growth <= mib, "it took {growth} MiB");
}

/// A scene whose program `../flood` runs `body`.
async fn flooding(body: &str) -> Scene {
    let scene = Scene::new([]).await;
    scene.script("flood", body);
    scene
}

#[tokio::test]
async fn a_line_past_the_default_cap_is_refused_and_not_kept() {
    let scene = async || flooding("head -c 600000000 /dev/zero").await;
    within(300, scene, async |options| {
        let error = Client::connect(options.cli_path("../flood")).await.unwrap_err();

        let Error::TooLarge { option, limit, .. } = error else { panic!("{error}") };
        assert_eq!((option, limit), ("max_buffer_size", 256 << 20));
    })
    .await;
}

#[tokio::test]
async fn a_flood_on_stderr_is_drained_and_its_end_kept() {
    let body = "head -c 200000000 /dev/zero >&2; echo last words >&2; exit 3";
    within(
        32,
        async || flooding(body).await,
        async |options| {
            let error = Client::connect(options.cli_path("../flood")).await.unwrap_err();

            let Error::ProcessExit { status, stderr, .. } = error else { panic!("{error}") };
            assert_eq!(status.code(), Some(3));
            assert!(stderr.ends_with("last words") && stderr.len() <= 8192);
        },
    )
    .await;
}

#[apply(on_both_engines)]
async fn a_reader_that_pauses_or_awaits_a_control_loses_nothing() {
    const DELTAS: usize = 200_000;
    const MIB: usize = 48;
    assert!(DELTAS * size_of::<Message>() > MIB << 20, "they would all fit");
    let scene = async || Scene::new([Reply::deltas(DELTAS, "word ")]).await;
    within(MIB as u64, scene, async |options| {
        let client = Client::connect(options.include_partial_messages(true)).await.unwrap();
        let mut paused = client.send("one").await.unwrap();
        ask(&client, "two").await;

        let (mut deltas, mut last) = (0, None);
        while let Some(message) = paused.next().await {
            let message = message.unwrap();
            deltas += usize::from(message.text_delta() == Some("word "));
            if deltas == DELTAS / 2 {
                client.mcp_server_status().await.unwrap();
            }
            last = Some(message);
        }
        assert_eq!(deltas, DELTAS);
        assert!(matches!(last, Some(Message::Result(_))));
        client.close().await.unwrap();
    })
    .await;
}
