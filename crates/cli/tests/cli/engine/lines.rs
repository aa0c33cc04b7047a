//! Its input, output and exit, with no SDK in between.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use longrein_testkit::Reply;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Child;

use super::ENGINE;
use crate::process::{Ended, end, signal, spawn};
use crate::support::{Scene, bash, eventually, is_running};

const FORMATS: [&str; 4] = ["--input-format", "stream-json", "--output-format", "stream-json"];
const PROMPT: &str = r#"{"type":"user","message":{"role":"user","content":"go"}}"#;

async fn start(scene: &Scene, flags: &[&str], input: &str) -> Child {
    let mut child = spawn(scene, ENGINE, &[&FORMATS, flags].concat());
    // It may have refused already.
    _ = child.stdin.as_mut().unwrap().write_all(input.as_bytes()).await;
    child
}

async fn run(scene: &Scene, flags: &[&str], input: &str) -> Ended {
    end(start(scene, flags, input).await).await
}

fn initialize(mut request: Value) -> String {
    request["subtype"] = "initialize".into();
    json!({ "type": "control_request", "request_id": "1", "request": request }).to_string()
}

fn types(ended: &Ended) -> Vec<Value> {
    ended.json().iter().map(|frame| frame["type"].clone()).collect()
}

#[tokio::test]
async fn its_version_begins_with_the_release_whose_protocol_it_speaks() {
    let scene = Scene::new([]).await;
    for flag in ["-v", "--version"] {
        let ended = end(spawn(&scene, ENGINE, &[flag])).await;
        assert!(ended.code == 0 && ended.stdout.starts_with("2.1.358 (longrein"), "{ended:?}");
    }
}

#[tokio::test]
async fn a_prompt_needs_no_handshake_and_no_tidy_lines() {
    let scene = Scene::new([Reply::text("Hello")]).await;
    let input = format!("\u{feff}{{\"type\":\"keep_alive\"}}\r\n\r\n{PROMPT}");
    let ended = run(&scene, &[], &input).await;

    assert_eq!((ended.code, &*ended.stderr), (0, ""));
    assert_eq!(types(&ended), ["system", "assistant", "result"]);
}

#[tokio::test]
async fn every_delta_of_a_long_reply_is_written() {
    let scene = Scene::new([Reply::deltas(5000, "é\n")]).await;
    let frames = run(&scene, &["--include-partial-messages"], PROMPT).await.json();

    let deltas = frames.iter().filter_map(|frame| frame["event"]["delta"]["text"].as_str());
    assert_eq!(deltas.collect::<String>(), "é\n".repeat(5000));
}

#[tokio::test]
async fn a_replayed_prompt_has_the_id_that_its_result_names() {
    let scene = Scene::new([Reply::text("Hello")]).await;
    let mut frames = run(&scene, &["--replay-user-messages"], PROMPT).await.json();
    frames.retain(|frame| frame["type"] != "command_lifecycle");

    let [_init, echo, _reply, result] = &frames[..] else { panic!("{frames:?}") };
    assert_eq!((&echo["isReplay"], &echo["message"]["content"]), (&json!(true), &json!("go")));
    assert_eq!(echo["uuid"].as_str().unwrap(), result["user_message_uuid"]);
}

#[tokio::test]
async fn a_prompt_behind_refused_hooks_does_not_run_unguarded() {
    let scene = Scene::new([]).await;
    let hooks = json!({ "PreToolUse": [{ "matcher": "(", "hookCallbackIds": ["guard"] }] });
    let input = format!("{}\n{PROMPT}", initialize(json!({ "hooks": hooks })));
    let ended = run(&scene, &[], &input).await;

    assert_eq!(types(&ended), ["control_response"]);
    assert_eq!(ended.json()[0]["response"]["subtype"], "error");
    assert!(scene.api.requests().is_empty());
}

#[tokio::test]
async fn the_exit_code_follows_the_last_result() {
    let scene = Scene::new([Reply::error(401)]).await;
    let ended = run(&scene, &[], PROMPT).await;

    assert_eq!(ended.code, 1);
    assert_eq!(ended.json().last().unwrap()["terminal_reason"], "api_error");
}

#[tokio::test]
async fn a_missing_session_is_reported_in_a_result() {
    let scene = Scene::new([]).await;
    let ended = run(&scene, &["--resume=7d1c2a52-58d4-4f0b-9c3e-2b6f1e0a9d47"], PROMPT).await;

    ended.assert_failed(1, "there is no session");
    assert_eq!(types(&ended), ["result"]);
    assert_eq!(ended.json()[0]["startup_failure_reason"], "resume_target_not_found");
}

#[tokio::test]
async fn what_it_cannot_take_ends_it_with_the_reason() {
    let scene = Scene::new([]).await;
    let cases: [(&[&str], String, &str); _] = [
        (&["--teleport"], PROMPT.into(), "--teleport"),
        (&["--max-turns=many"], PROMPT.into(), "--max-turns"),
        (&["--settings={"], PROMPT.into(), "`--settings` is invalid"),
        (&["--permission-mode=auto"], PROMPT.into(), "does not support"),
        (&["--await-initialize"], PROMPT.into(), "announce `initialize`"),
        (&["--initialize-fields=settings"], initialize(json!({})), "announce `settings`"),
        (&[], initialize(json!({ "disallowedTools": "Bash" })), "`initialize` is invalid"),
        (&[], initialize(json!({ "teleport": true })), "`teleport`"),
        (&[], r#"{"type":"user"}"#.into(), "a prompt is invalid"),
        (&[], format!("not JSON\n{PROMPT}"), "a line of input is invalid"),
        (&[], " ".repeat((64 << 20) + 1), "longer than 64 MiB"),
    ];
    for (flags, input, reason) in cases {
        let ended = run(&scene, flags, &input).await;
        ended.assert_failed(1, reason);
        assert_eq!(ended.stdout, "");
    }
    assert!(scene.api.requests().is_empty());
}

#[tokio::test]
async fn the_mode_alone_bypasses_permissions_but_not_for_root() {
    let scene = Scene::new([bash("touch made")]).await;
    let ended = run(&scene, &["--permission-mode=bypassPermissions"], PROMPT).await;

    let is_root = nix::unistd::geteuid().is_root();
    assert_eq!(ended.stderr.contains("cannot be bypassed as root"), is_root, "{ended:?}");
    assert_eq!(scene.path("made").exists(), !is_root);
}

#[tokio::test]
async fn sigterm_ends_it_and_its_tools_with_no_result() {
    let scene = Scene::new([bash("sleep 600 & echo $! > pid; wait")]).await;
    let child = start(&scene, &["--allowedTools=Bash"], &format!("{PROMPT}\n")).await;
    let pid = || scene.read("pid").ok()?.trim().parse().ok();
    eventually("the command started", || pid().is_some()).await;

    signal(&child, Signal::SIGTERM);
    let ended = end(child).await;

    assert_eq!(ended.code, 143);
    assert!(!types(&ended).contains(&json!("result")));
    eventually("the command ended", || !is_running(pid().unwrap())).await;
}

/// A host that dies closes its ends of the pipes, which for Node.js are sockets.
#[tokio::test]
async fn the_death_of_its_host_ends_it_and_its_tools() {
    for link in ["pipe", "socket"] {
        let calls = [bash("sleep 600 & echo $! > pid; wait"), bash("touch second")];
        let scene = Scene::new(calls).await;
        let (ours, its): (OwnedFd, OwnedFd) = match link {
            "pipe" => std::io::pipe().map(|(ours, its)| (ours.into(), its.into())),
            _ => UnixStream::pair().map(|(ours, its)| (ours.into(), its.into())),
        }
        .unwrap();
        let mut host = scene.command("sleep").arg("600").stdin(ours).spawn().unwrap();
        let input = File::open(scene.write("input", PROMPT).unwrap()).unwrap();
        let mut command = tokio::process::Command::from(scene.command(ENGINE));
        command.args(FORMATS).arg("--allowedTools=Bash").stdin(input).stdout(its);
        let engine = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let pid = || scene.read("pid").ok()?.trim().parse().ok();
        eventually("the command started", || pid().is_some()).await;

        host.kill().unwrap();
        host.wait().unwrap();

        end(engine).await.assert_failed(1, "broken pipe");
        eventually("the command ended", || !is_running(pid().unwrap())).await;
        assert!(scene.api.requests().len() == 1 && !scene.path("second").exists(), "{link}");
    }
}
