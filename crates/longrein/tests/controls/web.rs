//! WebFetch and WebSearch.

use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

fn search(query: &str) -> Reply {
    Reply::tool("WebSearch", json!({ "query": query, "allowed_domains": ["example.com"] }))
}

fn hit(id: &str, title: &str) -> Reply {
    let page = json!({
        "type": "web_search_result", "title": title, "url": "https://example.com/otters",
        "encrypted_content": "sealed",
    });
    Reply::block(json!({ "type": "server_tool_use", "id": id, "name": "web_search", "input": {} }))
        .and(Reply::block(
            json!({ "type": "web_search_tool_result", "tool_use_id": id, "content": [page] }),
        ))
}

#[apply(on_both_engines)]
async fn a_search_needs_permission_and_is_run_by_the_api() {
    for is_allowed in [true, false] {
        let scene = Scene::new([search("otter facts")]).await;
        scene.api.on("otter facts", [hit("srvtoolu_1", "Otters").and(Reply::text("They float."))]);
        let options = scene.options().permission_mode(longrein::PermissionMode::Default);
        scene.finish(options.allowed_tools(is_allowed.then_some("WebSearch"))).await;

        let (requests, result) = (scene.api.requests(), &scene.tool_results()[0]);
        assert_eq!((result.is_error, requests.len()), (!is_allowed, 2 + usize::from(is_allowed)));
        if is_allowed {
            assert_eq!(requests[1].body()["tools"][0]["allowed_domains"], json!(["example.com"]));
            assert!(result.text.contains("example.com/otters") && result.text.contains("float"));
        }
    }
}

/// The CLI fetches only from the public web.
#[cfg(feature = "embedded")]
mod embedded {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;

    use super::*;

    const NAMED: &str = "WebFetch(domain:127.0.0.1)";

    /// Serves a page, and a redirect to it under the server's other name. Logs each path.
    async fn site(served: Log<String>) -> u16 {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let mut lines = BufReader::new(&mut stream).lines();
                let request = lines.next_line().await.unwrap().unwrap();
                while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
                let path = request.split(' ').nth(1).unwrap();
                served.push(path.to_owned());
                let response = match path {
                    "/away" => format!("302 Found\r\nlocation: http://localhost:{port}/\r\n\r\n"),
                    _ => "200 OK\r\ncontent-type: text/html\r\n\r\n<h1>Otters</h1>".to_owned(),
                };
                stream.write_all(format!("HTTP/1.1 {response}").as_bytes()).await.unwrap();
            }
        });
        port
    }

    #[tokio::test]
    async fn a_fetch_heeds_the_rules_at_each_step_and_a_model_reads_the_page() {
        ENGINE.set(longrein::Engine::Embedded);
        let other = "WebFetch(domain:localhost)";
        for (path, allowed, denied, told, requests) in [
            ("/", vec![NAMED], None, "About otters", 1),
            ("/", vec!["WebFetch"], None, "private address", 0),
            ("/", vec![], None, "needs approval", 0),
            ("/away", vec![NAMED, other], None, "About otters", 2),
            ("/away", vec![NAMED], None, "fetch http://localhost", 1),
            ("/away", vec![NAMED, "WebFetch"], None, "private address", 1),
            ("/away", vec![NAMED], Some(other), "forbids", 1),
        ] {
            let served = Log::new();
            let url = format!("http://127.0.0.1:{}{path}", site(served.clone()).await);
            let fetch = Reply::tool("WebFetch", json!({ "url": url, "prompt": "What about?" }));
            let scene = Scene::new([fetch]).await;
            scene.api.on("# Otters\n</page>\n\nWhat about?", [Reply::text("About otters")]);
            let options = scene.options().allowed_tools(allowed).disallowed_tools(denied);
            let done = scene.finish(options).await;

            let result = &scene.tool_results()[0].text;
            assert!(result.contains(told), "{told}: {result}");
            assert_eq!(served.all().len(), requests, "{told}");
            assert_eq!(done.session_model_usage.len(), 1 + usize::from(told == "About otters"));
        }
    }

    #[tokio::test]
    async fn a_paused_search_goes_on_and_each_search_is_paid_for() {
        ENGINE.set(longrein::Engine::Embedded);
        let scene = Scene::new([]).await;
        let paused = hit("srvtoolu_1", "Sea otters").stop_reason("pause_turn");
        scene.api.on("otter facts", [paused, hit("srvtoolu_2", "River otters")]);
        let client = connect(scene.options().allowed_tools(["WebSearch"])).await;
        let found = call(&scene, &client, search("otter facts")).await.text;
        assert!(found.contains("Sea otters") && found.contains("River otters"), "{found}");
        let usage = client.usage().await.unwrap().session;
        assert_eq!(usage.model_usage.values().map(|used| used.web_search_requests).sum::<u64>(), 2);
        assert!(usage.total_cost_usd > 0.02);
    }
}
