//! `longrein run` without a terminal.

use longrein_testkit::{Fault, Reply};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::process::*;
use crate::support::*;

#[tokio::test]
async fn it_edits_a_file_and_reports_each_step() {
    let edit = json!({ "file_path": "notes.txt", "old_string": "teh", "new_string": "the" });
    let scene = Scene::new([
        Reply::text("Looking.").and(Reply::tool("Read", json!({ "file_path": "notes.txt" }))),
        Reply::tool("Edit", edit),
        Reply::deltas(3, "Fixed."),
    ])
    .await;
    scene.write("repo/notes.txt", "feed teh cat\n").unwrap();

    let ended = run(&scene, &["--cwd", "repo", "--allow", "Edit", "Fix the typo"]).await;

    assert_eq!((ended.code, &*ended.stdout), (0, "Looking.\nFixed.Fixed.Fixed.\n"), "{ended:?}");
    assert_eq!(scene.read("repo/notes.txt").unwrap(), "feed the cat\n");
    let notes: Vec<_> = ended.stderr.lines().collect();
    assert!(
        matches!(notes[..], [read, edit, cost] if read.starts_with("● Read ")
            && edit.starts_with("● Edit ") && edit.ends_with("notes.txt") && cost.starts_with("$0.")),
        "{notes:?}"
    );
    assert!(scene.last_request().system().len() > 1000, "the preset prompt is missing");
}

#[tokio::test]
async fn what_needs_approval_is_denied() {
    let scene = Scene::new([bash("touch made")]).await;
    let ended = run(&scene, &["go"]).await;
    assert!(ended.code == 0 && ended.stderr.contains("✗ This needs the user"), "{ended:?}");
    assert!(!scene.path("made").exists());
}

#[tokio::test]
async fn a_session_resumes_with_a_prompt_from_standard_input() {
    let scene = Scene::new([Reply::text("Noted."), Reply::text("Teal.")]).await;
    let first = run(&scene, &["My colour is teal"]).await;

    let mut child = start_run(&scene, &["--resume", first.session_id(), "-"]);
    child.stdin.take().unwrap().write_all("\u{feff}Which\r\ncolour?\r\n".as_bytes()).await.unwrap();
    let second = end(child).await;

    assert_eq!((second.code, &*second.stdout), (0, "Teal.\n"));
    assert_eq!(second.session_id(), first.session_id());
    let request = scene.last_request();
    assert!(request.mentions("My colour is teal") && request.mentions("Which\ncolour?"));
    assert!(!request.mentions("\u{feff}"));
}

#[tokio::test]
async fn hostile_text_is_escaped_and_survives_as_json() {
    let scene = Scene::new([Reply::text(HOSTILE).and(bash(HOSTILE)), Reply::text(HOSTILE)]).await;

    let plain = run(&scene, &["go"]).await;
    plain.assert_harmless();
    assert!(plain.stdout.contains(ESCAPED) && plain.stderr.contains(ESCAPED), "{plain:?}");

    let ended = run(&scene, &["--json", "go"]).await;
    ended.assert_harmless();
    let messages = ended.json();
    assert!(messages.iter().any(|message| message["subtype"] == "init"));
    assert_eq!(messages.iter().find(|m| m["type"] == "result").unwrap()["result"], HOSTILE);
    assert_eq!((ended.code, &*ended.stderr), (0, ""));
}

#[tokio::test]
async fn a_reply_whose_stream_broke_is_printed_whole_once() {
    for fault in [Fault::ErrorEvent, Fault::Cut] {
        let scene = Scene::new([Reply::deltas(3, "ab").fail_first(1, fault)]).await;
        let ended = run(&scene, &["go"]).await;
        assert_eq!((ended.code, ended.stdout.lines().last()), (0, Some("ababab")), "{ended:?}");
    }
}

#[tokio::test]
async fn failures_name_their_cause_and_are_not_zero() {
    let scene = Scene::new([Reply::error(403)]).await;
    let unknown = "8d0f6c1e-5b7a-4c39-9a52-3e1d7f40b6a8";

    run(&scene, &["go"]).await.assert_failed(1, "the run failed");
    run(&scene, &["--json", "go"]).await.assert_failed(1, "the run failed");
    run(&scene, &["-"]).await.assert_failed(1, "the prompt is empty");
    run(&scene, &["--resume", unknown, "go"]).await.assert_failed(1, "there is no session");
    run(&scene, &["--cwd", "gone", "go"]).await.assert_failed(1, "working directory");
    run(&scene, &["--allow", "Read Edit", "go"]).await.assert_failed(1, "is not one rule");
    run(&scene, &["--setting-sources", "all", "go"]).await.assert_failed(2, "user, project, local");
    end(start(&scene, &["run", "--cli", "./gone", "go"])).await.assert_failed(1, "`--cli`");
}

#[tokio::test]
async fn the_engines_words_in_an_error_are_escaped() {
    let scene = Scene::new([]).await;
    let cli = scene.script("noisy", r"printf '\033[2Jgone\r.' >&2; exit 3");
    let ended = end(start(&scene, &["run", "--cli", cli.to_str().unwrap(), "go"])).await;
    ended.assert_failed(1, r"\u{1b}[2Jgone");
    ended.assert_harmless();
}

#[tokio::test]
async fn an_untrusted_project_is_refused_with_both_ways_on() {
    let scene = Scene::new([]).await;
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch hooked" }] }]);
    let settings = json!({ "hooks": { "UserPromptSubmit": hook } });
    scene.write(".claude/settings.json", settings.to_string()).unwrap();

    let refused = run(&scene, &["go"]).await;
    for (sources, hooked) in [("user", false), ("user,project,local", true)] {
        refused.assert_failed(1, &format!("`--setting-sources {sources}`"));
        assert_eq!(run(&scene, &["--setting-sources", sources, "go"]).await.code, 0);
        assert_eq!(scene.path("hooked").exists(), hooked);
    }
}

#[tokio::test]
async fn text_streams_and_sigint_interrupts() {
    let scene = Scene::new([Reply::deltas(2, "first").fail_first(1, Fault::Stall)]).await;
    let mut child = start_run(&scene, &["go"]);
    let mut piece = [0; 5];
    soon(child.stdout.as_mut().unwrap().read_exact(&mut piece)).await.unwrap();
    assert_eq!(&piece, b"first");

    interrupt(&child);

    let ended = end(child).await;
    ended.assert_failed(130, "the run was interrupted");
    assert_eq!(run(&scene, &["--resume", ended.session_id(), "again"]).await.code, 0);
}

#[tokio::test]
async fn sigint_ends_the_wait_for_a_background_command() {
    let input = json!({ "command": "sleep 600", "run_in_background": true });
    let scene = Scene::new([Reply::tool("Bash", input), Reply::text("Started.")]).await;
    let mut child = start_run(&scene, &["--json", "--allow", "Bash", "go"]);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    while !soon(lines.next_line()).await.unwrap().unwrap().contains(r#""type":"result""#) {}

    interrupt(&child);

    end(child).await.assert_failed(130, "the run was interrupted");
}

#[tokio::test]
async fn a_second_sigint_quits_when_the_engine_does_not_answer() {
    let scene = Scene::new([Reply::text("a").fail_first(1, Fault::Stall)]).await;
    let body = r#"echo $$ >pid; grep --line-buffered -v '"interrupt"' | "$CLI" "$@""#;
    let deaf = scene.script("deaf", body);
    let mut child = start(&scene, &["run", "--cli", deaf.to_str().unwrap(), "go"]);
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    soon(scene.api.wait_for_requests(1)).await;

    interrupt(&child);
    assert!(soon(notes.next_line()).await.unwrap().unwrap().contains("again to quit"));
    interrupt(&child);

    assert_eq!(end(child).await.code, 130);
    assert_eq!(soon(notes.next_line()).await.unwrap(), None);
    let engine = scene.read("pid").unwrap().trim().parse().unwrap();
    eventually("the engine ended", || !is_running(engine)).await;
}

#[tokio::test]
async fn a_closed_pipe_ends_the_run_quietly() {
    let scene = Scene::new([Reply::text("Unread.")]).await;
    let mut child = start_run(&scene, &["go"]);
    drop(child.stdout.take());
    let ended = end(child).await;
    assert_eq!((ended.code, &*ended.stderr), (141, ""));
}
