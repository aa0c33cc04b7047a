use longrein_api::{
    Client, Conversation, Error, Event, Http, ModelOptions, Models, Reply, Request,
};
use longrein_protocol::{Content, SessionConfig};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

pub(crate) const KEY: &str = "scripted-not-a-key";

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn config(url: &str) -> SessionConfig {
    let mut config = SessionConfig::default();
    config.env.cleared = true;
    config.env.set("ANTHROPIC_BASE_URL", url);
    config.env.set("ANTHROPIC_API_KEY", KEY);
    config
}

pub(crate) fn client(config: &SessionConfig) -> Client {
    Client::new(&Http::default(), &Models::default(), config).unwrap()
}

pub(crate) fn prompt(text: &str) -> Conversation {
    let mut conversation = Conversation::default();
    conversation.push_user(&Content::Text(text.into()));
    conversation
}

pub(crate) fn request(config: &SessionConfig, conversation: &mut Conversation) -> Request {
    Request::new(&ModelOptions::from_config(config).unwrap(), &[], &[], conversation)
}

pub(crate) async fn ask(config: &SessionConfig) -> Result<Reply, Error> {
    events(config).await.1
}

/// What came before the end, and the end.
pub(crate) async fn events(config: &SessionConfig) -> (Vec<Event>, Result<Reply, Error>) {
    let mut stream = client(config).stream(request(config, &mut prompt("Hello")));
    let mut events = Vec::new();
    let end = loop {
        match stream.next().await.unwrap() {
            Ok(Event::Done(reply)) => break Ok(*reply),
            Ok(event) => events.push(event),
            Err(error) => break Err(error),
        }
    };
    assert!(stream.next().await.is_none());
    (events, end)
}

pub(crate) fn text(reply: &Reply) -> String {
    Content::Blocks(reply.message.content.clone()).text()
}

pub(crate) async fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// The head, in lower case, and the body.
pub(crate) async fn read_request(stream: impl AsyncRead + Unpin) -> (String, String) {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).await.unwrap();
    (head, String::from_utf8(body).unwrap())
}

/// A server for what the scripted API cannot say or show: exact bytes.
pub(crate) struct Raw {
    pub(crate) url: String,
    pub(crate) requests: mpsc::UnboundedReceiver<(String, String)>,
}

impl Raw {
    /// Serves `responses` in order, round and round.
    pub(crate) async fn start(responses: impl Into<Vec<String>>) -> Self {
        let (responses, (listener, port)) = (responses.into(), listen().await);
        let (seen, requests) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            for response in responses.iter().cycle() {
                let (mut stream, _) = listener.accept().await.unwrap();
                let _ = seen.send(read_request(&mut stream).await);
                let _ = stream.write_all(response.as_bytes()).await;
            }
        });
        Self { url: format!("http://127.0.0.1:{port}"), requests }
    }
}

pub(crate) fn response(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n{body}")
}

pub(crate) fn failure(status: u16, message: &str) -> String {
    response(status, "retry-after: 0\r\n", &json!({ "error": { "message": message } }).to_string())
}

/// A whole streamed reply, with `middle` between its start and its end.
pub(crate) fn streamed(middle: &[Value], stop_reason: &str) -> String {
    let usage = json!({ "input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": 1 });
    let message =
        json!({ "id": "m", "model": "x", "role": "assistant", "content": [], "usage": usage });
    let start = json!({ "type": "message_start", "message": message });
    let usage = json!({ "input_tokens": 9, "cache_read_input_tokens": null, "output_tokens": 5 });
    let end =
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage });
    let events = [&[start], middle, &[end, json!({ "type": "message_stop" })]].concat();
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    response(200, "content-type: text/event-stream\r\n", &(body + "data: [DONE]\n\n"))
}
