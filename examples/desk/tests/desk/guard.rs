//! Who gets in: not strangers, other sites or the agent.

use longrein_testkit::{Reply, needs};
use serde_json::json;

use crate::browser::Browser;
use crate::scene::{Scene, TOKEN, Worker, bash, on_cli};

#[tokio::test]
async fn the_page_stays_locked_without_the_right_token() {
    let scene = Scene::new([bash("touch ran")]).await;
    let Some(browser) = Browser::start(&scene).await else { return };
    let worker = Worker::start(&mut scene.desk()).await;
    worker.once(&worker.begin().await, "waiting").await;
    let page = format!("http://127.0.0.1:{}/", worker.port);

    browser.open(&page).await;
    browser.sees("#lock", "Open the link").await;
    browser.open(&format!("{page}#token={TOKEN}")).await;
    browser.sees("#lock", "That token is wrong").await;
    assert_eq!(browser.eval("document.querySelector('nav').textContent").await, "");
    assert_eq!(browser.eval("location.href").await, page);

    browser.fill("#lock input", &worker.token).await;
    browser.click("#lock button").await;
    browser.sees("nav a", "Needs you").await;
}

#[tokio::test]
async fn requests_need_the_token_and_the_desks_own_host_and_origin() {
    let scene = Scene::new([bash("touch ran")]).await;
    let worker = Worker::start(&mut scene.desk()).await;
    let task = worker.begin().await;
    let waiting = worker.once(&task, "waiting").await;
    let call = waiting["pending"]["call"]["id"].as_str().unwrap();

    let (own, token) = (worker.headers(), &worker.token);
    let port = worker.port.to_string();
    let refused = [
        (own.replace("Authorization", "Cookie"), 401),
        (own.replace(token, ""), 401),
        (own.replace(token, &token[1..]), 401),
        (own.replace(token, &"0".repeat(token.len())), 401),
        (own.replace("127.0.0.1", "localhost.rebound.example"), 403),
        (own.replace("Origin: http://127.0.0.1", "Origin: http://other.example"), 403),
        (own.replace(&format!("{port}\r\nAuth"), "1\r\nAuth"), 403),
    ];
    let body = json!({ "prompt": "Go", "verdict": "approve" });
    for line in [
        "GET /api/events".to_owned(),
        "POST /api/tasks".to_owned(),
        format!("POST /api/tasks/{task}/prompts"),
        format!("POST /api/tasks/{task}/stop"),
        format!("POST /api/tasks/{task}/calls/{call}"),
    ] {
        for (headers, status) in &refused {
            assert_eq!(worker.request(&line, headers, &body).await.0, *status, "{line} {headers}");
        }
    }
    assert_eq!(worker.once(&task, "waiting").await, waiting);
    assert_eq!(scene.api.requests().len(), 1);

    let (status, page) = worker.request("GET /", "Host: localhost:9", &body).await;
    assert!(status == 200 && page.contains("content-security-policy: default-src 'none'"));
    assert_eq!(worker.request("GET /", "Host: rebound.example", &body).await.0, 403);
}

#[tokio::test]
async fn the_agent_cannot_find_the_token() {
    let read = Reply::tool("Read", json!({ "file_path": "/proc/self/environ" }));
    let scene = Scene::new([read, bash("env > env")]).await;
    for (mut desk, is_cli) in [(scene.desk(), false), (scene.desk(), true)] {
        let desk = if is_cli { on_cli(&mut desk) } else { &mut desk };
        let worker = Worker::start(desk.env("DESK_TOKEN", TOKEN)).await;
        let task = worker.begin().await;
        let waiting = worker.once(&task, "waiting").await;
        assert_eq!(waiting["items"][1]["output"]["is_error"], true);
        assert_eq!(worker.approve(&waiting).await, 200);
        worker.once(&task, "done").await;

        let seen = scene.read("env");
        assert!(seen.contains("PATH=") && !seen.contains(TOKEN) && !scene.model_heard(TOKEN));
        if !nix::unistd::geteuid().is_root() {
            let environment = format!("/proc/{}/environ", worker.process.id().unwrap());
            assert!(std::fs::read(environment).is_err());
        }
    }
}

#[tokio::test]
async fn a_sandboxed_command_cannot_reach_the_desk() {
    if !needs("bubblewrap", which::which("bwrap").is_ok()).unwrap() {
        return;
    }
    let knock = "if (: </dev/tcp/127.0.0.1/$(cat port)); then echo open; else echo shut; fi > door";
    let scene = Scene::new([bash(knock)]).await;
    for (flag, door) in [(None, "open\n"), (Some("--sandbox"), "shut\n")] {
        let worker = Worker::start(scene.desk().args(flag)).await;
        scene.files.write("port", worker.port.to_string()).unwrap();
        let task = worker.begin().await;
        assert_eq!(worker.approve(&worker.once(&task, "waiting").await).await, 200);
        worker.once(&task, "done").await;
        assert_eq!(scene.read("door"), door);
    }
}

#[tokio::test]
async fn a_bad_start_names_its_cause() {
    let scene = Scene::new([]).await;
    for (args, token, cause) in [
        (None, "short", "DESK_TOKEN must be 16"),
        (Some("--dir=missing"), TOKEN, "missing is not a directory"),
        (Some("--cli=claude"), TOKEN, "--cli needs --engine cli"),
    ] {
        let output = scene.desk().args(args).env("DESK_TOKEN", token).output().await.unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains(cause), "{said}");
    }
}
