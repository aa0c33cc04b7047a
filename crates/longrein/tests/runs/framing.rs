//! Large, many, damaged and unknown frames. The damage is done to the real CLI's output.

use longrein::protocol::ContentBlock;
use longrein::{Client, Error, Message, Outcome, query};
use longrein_testkit::Reply;

use crate::support::*;

fn garbled(messages: &[Message]) -> Vec<&str> {
    let lines = messages.iter().filter_map(|message| match message {
        Message::Garbled(line) => Some(line.excerpt.as_str()),
        _ => None,
    });
    lines.collect()
}

#[tokio::test]
async fn a_50_mb_message_is_delivered_unless_it_passes_the_cap() {
    let scene = Scene::new([]).await;
    let body = r#"printf '{"type":"prompt_suggestion","uuid":"u","session_id":"s","suggestion":"'
        head -c 50000000 /dev/zero | tr '\0' x; echo '"}'; exec "$CLI" "$@""#;
    let options = scene.options().cli_path(scene.script("verbose", body));

    let messages = scene.messages(options.clone()).await;
    assert!(
        matches!(&messages[0], Message::PromptSuggestion(huge) if huge.suggestion.len() == 50_000_000)
    );

    let error = soon(query("go", options.max_buffer_size(1 << 20))).await.unwrap_err();
    assert!(matches!(error, Error::TooLarge { option: "max_buffer_size", .. }), "{error}");
}

#[tokio::test]
async fn lines_that_are_not_frames_are_reported_and_the_run_goes_on() {
    let scene = Scene::new([Reply::text("fine")]).await;
    let noise = r#"/"type":"assistant"/s/^/a log line\nnull\n{"type":\n\xff\xfe\n/"#;
    let messages = scene.messages(scene.tampered(noise)).await;

    assert_eq!(garbled(&messages), ["a log line", "null", r#"{"type":"#, "\u{FFFD}\u{FFFD}"]);
    assert_eq!(results(&messages)[0].text(), "fine");
}

#[tokio::test]
async fn broken_characters_become_replacements() {
    let scene = Scene::new([Reply::text("HALF BYTE line\u{2028}end")]).await;
    let messages = scene.messages(scene.tampered(r"s/HALF/\\ud83d/; s/BYTE/\xff/")).await;

    assert_eq!(results(&messages)[0].text(), "\u{FFFD} \u{FFFD} line\u{2028}end");
}

#[tokio::test]
async fn a_lost_result_ends_its_turn_and_not_the_session() {
    let scene = Scene::new([Reply::text("LOST"), Reply::text("kept")]).await;
    for damage in [r#"/"result":"LOST"/s/}$//"#, r#"/"result":"LOST"/d"#] {
        let client = Client::connect(scene.tampered(damage)).await.unwrap();

        let outcome = soon(client.send("one").await.unwrap().outcome()).await;
        assert!(matches!(outcome, Err(Error::Decode { .. })), "{outcome:?}");
        assert_eq!(ask(&client, "two").await.text(), "kept");
    }
}

#[tokio::test]
async fn a_run_ends_though_its_bookkeeping_frames_are_garbled() {
    let scene = Scene::new([Reply::text("fine")]).await;
    let damage = r#"/"state":"\(idle\|started\|completed\)"/s/.*/noise/"#;

    assert_eq!(scene.finish(scene.tampered(damage)).await.text(), "fine");
}

#[tokio::test]
async fn a_damaged_request_is_never_waited_for_and_never_approved() {
    let damages = [
        r#"/can_use_tool/s/}$//"#,
        r#"/can_use_tool/s/.*/noise/"#,
        r#"/can_use_tool/s/"tool_name":"Bash"/"tool_name":7/"#,
        r#"s/can_use_tool/a_later_kind/"#,
    ];
    for damage in damages {
        let scene = Scene::new([bash("touch ran"), Reply::text("went on")]).await;
        let options = scene.tampered(damage).can_use_tool(async |request| Ok(request.allow()));
        let outcome = soon(query("go", options).await.unwrap().outcome()).await;

        assert!(
            matches!(outcome, Ok(Outcome::Completed(_)) | Err(Error::Decode { .. })),
            "{damage}: {outcome:?}"
        );
        assert!(!scene.path("ran").exists(), "{damage}");
    }
}

#[tokio::test]
async fn unknown_shapes_are_kept_and_a_result_still_ends_its_turn() {
    let scene = Scene::new([Reply::text("fine")]).await;
    let changes = r#"/"type":"assistant"/s/"type":"text"/"type":"hologram"/
        /"subtype":"init"/s/^/{"type":"telegram","stop":true}\n/
        /"type":"result"/s/"num_turns":1/"num_turns":"one"/"#;
    let mut run = query("go", scene.tampered(changes)).await.unwrap();
    let mut unknown = Vec::new();
    while let Some(message) = soon(run.next()).await {
        match message.unwrap() {
            Message::Unknown(raw) => unknown.push(raw["type"].clone()),
            Message::Assistant(reply) => match &reply.message.content[0] {
                ContentBlock::Unknown(raw) => unknown.push(raw["type"].clone()),
                known => panic!("{known:?}"),
            },
            _ => {}
        }
    }

    assert_eq!(unknown, ["telegram", "hologram", "result"]);
    assert_eq!(run.finish().await.unwrap().text(), "fine");
}

#[apply(on_both_engines)]
async fn a_backlog_past_its_limit_fails_the_session() {
    let scene = Scene::new([Reply::deltas(20_000, "word ")]).await;
    let options = scene.options().include_partial_messages(true).max_backlog(1 << 20);
    let client = Client::connect(options).await.unwrap();
    let unread = client.send("go").await.unwrap();

    let error = soon(client.closed()).await.unwrap_err();
    assert!(matches!(error, Error::TooLarge { option: "max_backlog", .. }), "{error}");
    assert!(matches!(unread.outcome().await, Err(Error::TooLarge { .. })));
}
