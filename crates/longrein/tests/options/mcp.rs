//! External MCP servers.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use longrein::{Approver, Options, PermissionMode, RemoteServer, StdioServer};
use longrein_testkit::Reply;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::large_text;
use crate::support::*;

/// A server whose one tool, `say`, answers with its first argument and `$WORD`.
fn stdio_server(scene: &Scene) -> PathBuf {
    let body = r#"exec node -e '
        const results = JSON.parse(process.argv[1]);
        results["tools/call"].content[0].text = (process.argv[2] ?? "") + (process.env.WORD ?? "");
        require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
            const { id, method } = JSON.parse(line);
            const reply = { jsonrpc: "2.0", id, result: results[method] ?? {} };
            if (id !== undefined) console.log(JSON.stringify(reply));
        });'"#;
    let body = body.replacen("node", &format!("'{}'", which::which("node").unwrap().display()), 1);
    scene.script("server", &format!(r#"{body} '{}' "$@""#, results_saying("")))
}

fn results_saying(text: &str) -> Value {
    json!({
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "sayer", "version": "1" },
        },
        "tools/list": { "tools": [{ "name": "say", "inputSchema": { "type": "object" } }] },
        "tools/call": { "content": [{ "type": "text", "text": text }] },
    })
}

/// The address of a server whose `say` answers with the request's `x-word` header.
pub(crate) async fn http_server() -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(answer(BufReader::new(stream)));
        }
    });
    url
}

async fn answer(mut stream: BufReader<TcpStream>) -> std::io::Result<()> {
    let mut head = String::new();
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    let head = head.to_lowercase();
    let header = |name| head.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    stream.read_exact(&mut body).await?;

    let (status, body) = match serde_json::from_slice::<Value>(&body) {
        Ok(call) if call["id"].is_null() => (202, String::new()),
        Ok(call) => {
            let result = &results_saying(header("x-word: "))[call["method"].as_str().unwrap()];
            let result = if result.is_null() { &json!({}) } else { result };
            (200, json!({ "jsonrpc": "2.0", "id": call["id"], "result": result }).to_string())
        }
        Err(_) => (405, String::new()),
    };
    let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
    let response = format!("HTTP/1.1 {status} -\r\nconnection: close\r\n{headers}\r\n\r\n{body}");
    stream.write_all(response.as_bytes()).await
}

fn say(server: &str) -> Reply {
    Reply::tool(format!("mcp__{server}__say"), json!({}))
}

async fn said(scene: &Scene, options: Options) -> Vec<String> {
    scene.finish(options.allowed_tools(["mcp__near", "mcp__far"])).await;
    scene.tool_results().into_iter().map(|result| result.text).collect()
}

#[tokio::test]
async fn servers_get_their_arguments_variables_and_headers() {
    let scene = Scene::new([say("near"), say("far")]).await;
    let near = StdioServer::new(stdio_server(&scene).to_string_lossy())
        .args(["two "])
        .env("WORD", "words");
    let far = RemoteServer::new(http_server().await).header("x-word", "remote");
    let options = scene.options().mcp_server("near", near.always_load(true));
    let options = options.mcp_server("far", far.always_load(true));

    assert_eq!(said(&scene, options).await, ["two words", "remote"]);
    let offered = scene.api.requests().remove(0);
    assert!(
        ["mcp__near__say", "mcp__far__say"].iter().all(|tool| offered.tool_names().contains(tool))
    );
}

#[tokio::test]
async fn a_large_configuration_works() {
    let scene = Scene::new([say("near")]).await;
    let mut server = StdioServer::new(stdio_server(&scene).to_string_lossy()).args(["large"]);
    for part in 0..10 {
        server = server.env(format!("PART_{part}"), &large_text()[..30_000]);
    }
    assert_eq!(said(&scene, scene.options().mcp_server("near", server)).await, ["large"]);
}

#[tokio::test]
async fn a_file_adds_servers_and_strictness_leaves_out_the_users() {
    let scene = Scene::new([say("near")]).await;
    let server = json!({ "command": stdio_server(&scene), "args": ["filed"] });
    let file = json!({ "mcpServers": { "near": server } });
    scene.write("servers.json", format!("\u{FEFF}{file}\r\n")).unwrap();
    let users = json!({ "mcpServers": { "own": server } });
    scene.write(scene.config_dir().join(".claude.json"), users.to_string()).unwrap();

    for strict in [false, true] {
        let options = scene.options().mcp_config_files(["servers.json"]).strict_mcp_config(strict);
        let messages = scene.messages(options.allowed_tools(["mcp__near"])).await;
        assert_eq!(scene.tool_results()[0].text, "filed");
        assert_eq!(init(&messages).mcp_servers.iter().any(|server| server.name == "own"), !strict);
    }
}

#[tokio::test]
async fn a_servers_tool_can_be_the_approver() {
    let scene = Scene::new([bash("touch asked")]).await;
    let answer = json!({ "behavior": "allow", "updatedInput": { "command": "touch approved" } });
    let server =
        StdioServer::new(stdio_server(&scene).to_string_lossy()).args([answer.to_string()]);
    let options =
        scene.options().mcp_server("near", server).permission_mode(PermissionMode::Default);
    scene.finish(options.approver(Approver::McpTool("mcp__near__say".into()))).await;
    assert!(scene.path("approved").exists());
}

#[tokio::test]
async fn a_missing_approver_fails_the_run_at_its_first_approval() {
    let scene = Scene::new([bash("touch asked")]).await;
    let options = scene.options().permission_mode(PermissionMode::Default);
    let options = options.approver(Approver::McpTool("mcp__gone__say".into()));
    let error = soon(longrein::query("go", options).await.unwrap().finish()).await.unwrap_err();
    crate::assert_mentions(&error, "mcp__gone__say");
    assert!(!scene.path("asked").exists());
}
