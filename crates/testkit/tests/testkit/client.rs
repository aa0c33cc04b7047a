//! A bare HTTP client, and shorthand for requests.

use http_body_util::{BodyExt, Full};
use hyper::Response;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use longrein_testkit::ScriptedApi;
use serde_json::{Value, json};
use tokio::net::TcpStream;

pub(crate) struct Connection(SendRequest<Full<Bytes>>);

impl Connection {
    pub(crate) async fn to(api: &ScriptedApi) -> Self {
        let stream = TcpStream::connect(api.url().trim_start_matches("http://")).await.unwrap();
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.unwrap();
        tokio::spawn(connection);
        Self(sender)
    }

    pub(crate) async fn post(
        &mut self,
        path: &str,
        body: impl ToString,
    ) -> hyper::Result<Response<Incoming>> {
        let request = hyper::Request::post(path).header("x-api-key", "a key");
        self.0.ready().await?;
        self.0.send_request(request.body(body.to_string().into()).unwrap()).await
    }
}

pub(crate) async fn send(api: &ScriptedApi, body: impl ToString) -> Response<Incoming> {
    Connection::to(api).await.post("/v1/messages?beta=true", body).await.unwrap()
}

/// The whole reply to `messages`.
pub(crate) async fn ask(api: &ScriptedApi, messages: &[Value]) -> Value {
    json_of(send(api, body(messages)).await).await
}

/// The text of the reply to `messages`.
pub(crate) async fn say(api: &ScriptedApi, messages: &[Value]) -> Value {
    ask(api, messages).await["content"][0]["text"].take()
}

pub(crate) async fn json_of(response: Response<Incoming>) -> Value {
    serde_json::from_str(&text_of(response).await).unwrap()
}

pub(crate) async fn text_of(response: Response<Incoming>) -> String {
    String::from_utf8(response.collect().await.unwrap().to_bytes().into()).unwrap()
}

pub(crate) fn events(stream: &str) -> Vec<Value> {
    let parse = |event: &str| {
        let (name, data) = event.strip_prefix("event: ").unwrap().split_once("\ndata: ").unwrap();
        let data: Value = serde_json::from_str(data).unwrap();
        assert_eq!(data["type"], name);
        data
    };
    stream.split_terminator("\n\n").map(parse).collect()
}

pub(crate) fn body(messages: &[Value]) -> Value {
    json!({ "model": "a-model", "max_tokens": 64, "messages": messages })
}

pub(crate) fn hello(stream: bool) -> Value {
    let mut body = body(&[user("hello")]);
    body["stream"] = stream.into();
    body
}

pub(crate) fn user(content: impl Into<Value>) -> Value {
    json!({ "role": "user", "content": content.into() })
}

pub(crate) fn assistant(content: impl Into<Value>) -> Value {
    json!({ "role": "assistant", "content": content.into() })
}

pub(crate) fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub(crate) fn call(id: &str) -> Value {
    json!({ "type": "tool_use", "id": id, "name": "Read", "input": {} })
}

pub(crate) fn result(id: &str, content: impl Into<Value>) -> Value {
    json!({ "type": "tool_result", "tool_use_id": id, "content": content.into() })
}
