use longrein_tools::{Guard, HostAccess, Outcome, Tool, Url, limits};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::{Desk, assert_has, data, run_with};

/// Names the address of the test's server, and says this of its other name, `localhost`.
struct Rules(HostAccess);

impl Guard for Rules {
    fn host(&self, url: &Url) -> HostAccess {
        if url.host_str() == Some("127.0.0.1") { HostAccess::Named } else { self.0 }
    }
}

fn response(path: &str, port: u16) -> String {
    let redirect = |to: &str| format!("302 Found\r\nlocation: {to}\r\n\r\n");
    let page = |kind: &str, body: &str| format!("200 OK\r\ncontent-type: {kind}\r\n\r\n{body}");
    match path {
        "/page" => page("text/html", "<script>no()</script><h1>Héllo</h1><b>you</b>"),
        "/deep" => page("text/html", &"<div>".repeat(1_000_000)),
        "/nested" => page("text/html", &("<div>".repeat(limits::FETCH_HTML_DEPTH - 5) + "in")),
        "/quotes" => page("text/html", &("<blockquote>".repeat(190) + &"x<br>".repeat(4000))),
        "/fences" => {
            let (language, blocks) = ("x".repeat(100_000), "<code>x</code>y".repeat(1000));
            page("text/html", &format!("<pre class=language-{language}>{blocks}"))
        }
        "/blocks" => page("text/html", "<blockquote><ol><li>a<li><code>b</code>"),
        "/long" => page("text/plain", &"é".repeat(limits::FETCH_BODY)),
        "/zip" => page("application/zip", "PK"),
        "/here" => redirect("/page"),
        "/loop" => redirect("/loop"),
        "/file" => redirect("file:///missing"),
        "/away" => redirect(&format!("http://localhost:{port}/page")),
        _ => "404 Not Found\r\n\r\n".into(),
    }
}

async fn fetch(path: &str, localhost: HostAccess) -> Outcome {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut lines = BufReader::new(&mut stream).lines();
            let request = lines.next_line().await.unwrap().unwrap();
            while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
            let response = response(request.split(' ').nth(1).unwrap(), port);
            _ = stream.write_all(format!("HTTP/1.1 {response}").as_bytes()).await;
        }
    });
    let input = json!({ "url": format!("http://127.0.0.1:{port}{path}"), "prompt": "" });
    run_with(Desk::new().prepare(Tool::WebFetch, input).await.unwrap(), Rules(localhost)).await
}

#[tokio::test]
async fn a_page_comes_as_capped_markdown() {
    assert_eq!(data(&fetch("/here", HostAccess::Denied).await)["result"], "# Héllo\n\n**you**");
    assert_eq!(data(&fetch("/nested", HostAccess::Denied).await)["result"], "in");
    assert_eq!(data(&fetch("/blocks", HostAccess::Denied).await)["result"], "> 1.  a\n> 2.  `b`");
    let long = fetch("/long", HostAccess::Denied).await;
    assert_eq!(data(&long)["bytes"], limits::FETCH_BODY);
    assert_has(&long.content.text(), "offset 100000");
}

#[tokio::test]
async fn each_redirect_is_checked() {
    for (rule, is_error, text) in [
        (HostAccess::Named, false, "Héllo"),
        (HostAccess::Allowed, true, "private address"),
        (HostAccess::Unlisted, false, "fetch http://localhost"),
        (HostAccess::Denied, true, "forbids"),
    ] {
        let outcome = fetch("/away", rule).await;
        assert_has(&outcome.content.text(), text);
        assert_eq!(outcome.is_error, is_error);
    }
}

#[tokio::test]
async fn failures_name_their_cause() {
    for (path, cause) in [
        ("/none", "404"),
        ("/zip", "not text"),
        ("/loop", "redirects more"),
        ("/file", "Only http"),
        ("/deep", "nest"),
        ("/quotes", "too large as Markdown"),
        ("/fences", "too large as Markdown"),
    ] {
        let outcome = fetch(path, HostAccess::Denied).await;
        assert_has(&outcome.content.text(), cause);
        assert!(outcome.is_error);
    }
}
