//! A session of the real CLI that checks every tool input and output that it shows its host.

use std::process::Stdio;

use longrein_protocol::tool::{ToolInput, ToolOutput};
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

pub(crate) struct Session {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    calls: usize,
    /// The input that the newest PreToolUse hook got.
    pub(crate) gated: Option<ToolInput>,
    pub(crate) api: ScriptedApi,
    pub(crate) sealed: Sealed,
}

impl Session {
    pub(crate) async fn start(args: &[&str]) -> Self {
        Self::prepared(|cli, _| _ = cli.args(args)).await
    }

    pub(crate) async fn prepared(prepare: impl FnOnce(&mut Command, &Sealed)) -> Self {
        let api = ScriptedApi::start([]).await.unwrap();
        let sealed = Sealed::new(&api).unwrap();
        let mut command = Command::from(sealed.command(pinned_cli().unwrap()));
        command.args(["--verbose", "--output-format=stream-json", "--input-format=stream-json"]);
        command.args(["--permission-prompt-tool=stdio", "--permission-mode=default"]);
        command.stdout(Stdio::piped()).stdin(Stdio::piped()).kill_on_drop(true);
        prepare(&mut command, &sealed);
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut session = Self { child, lines, calls: 0, gated: None, api, sealed };

        let hook = json!([{ "hookCallbackIds": ["hook"] }]);
        let hooks = json!({ "PreToolUse": hook, "PostToolUse": hook });
        let request = json!({ "subtype": "initialize", "hooks": hooks });
        session
            .write(json!({ "type": "control_request", "request_id": "1", "request": request }))
            .await;
        session
    }

    /// Has the model make one call, which must succeed.
    pub(crate) async fn call(&mut self, tool: &str, input: Value) -> ToolOutput {
        self.calls += 1;
        let marker = format!("[call {}]", self.calls);
        self.api.on(&marker, [Reply::tool(tool, input)]);
        self.write(json!({ "type": "user", "message": { "role": "user", "content": marker } }))
            .await;

        let mut output = None;
        loop {
            let line = self.lines.next_line().await.unwrap().expect("the CLI ended");
            let frame: Value = serde_json::from_str(&line).unwrap();
            let block = &frame["message"]["content"][0];
            let is_ours = frame["parent_tool_use_id"].is_null();
            if frame["type"] == "control_request" {
                self.answer(&frame).await;
            } else if is_ours && block["type"] == "tool_use" {
                checked_input(tool, &block["input"]);
            } else if is_ours && block["type"] == "tool_result" {
                output = Some(checked_output(tool, &frame["tool_use_result"]));
            } else if let Some(output) = output.take_if(|_| frame["type"] == "result") {
                assert_eq!(self.api.rejections(), [""; 0]);
                return output;
            }
        }
    }

    async fn answer(&mut self, frame: &Value) {
        let request = &frame["request"];
        let response = match request["subtype"].as_str().unwrap() {
            "can_use_tool" => approve(request),
            "mcp_message" => json!({ "mcp_response": serve_mcp(&request["message"]) }),
            _ => {
                let event = &request["input"];
                let tool = event["tool_name"].as_str().unwrap();
                let input = checked_input(tool, &event["tool_input"]);
                match event.get("tool_response") {
                    Some(output) => drop(checked_output(tool, output)),
                    None => self.gated = Some(input),
                }
                json!({})
            }
        };
        let id = &frame["request_id"];
        let response = json!({ "subtype": "success", "request_id": id, "response": response });
        self.write(json!({ "type": "control_response", "response": response })).await;
    }

    async fn write(&mut self, frame: Value) {
        let stdin = self.child.stdin.as_mut().unwrap();
        stdin.write_all(format!("{frame}\n").as_bytes()).await.unwrap();
    }
}

/// Allows the call. A question gets its first option, or all of them if it allows several.
fn approve(request: &Value) -> Value {
    let mut input = request["input"].clone();
    let tool = request["tool_name"].as_str().unwrap();
    if let ToolInput::AskUserQuestion(asked) = checked_input(tool, &input) {
        for question in asked.questions {
            let labels: Vec<_> = question.options.into_iter().map(|option| option.label).collect();
            let answer = if question.multi_select { json!(labels) } else { json!(labels[0]) };
            input["answers"][question.question] = answer;
        }
    }
    json!({ "behavior": "allow", "updatedInput": input })
}

/// An MCP server whose one tool returns its arguments as its result.
fn serve_mcp(message: &Value) -> Value {
    let params = &message["params"];
    let result = match message["method"].as_str().unwrap() {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": { "tools": {}, "resources": {} },
            "serverInfo": { "name": "notes", "version": "1" },
        }),
        "tools/list" => {
            json!({ "tools": [{ "name": "echo", "inputSchema": { "type": "object" } }] })
        }
        "tools/call" => params["arguments"].clone(),
        "resources/list" => json!({ "resources": [{ "uri": "note://a", "name": "a" }] }),
        "resources/read" => json!({ "contents": [{ "uri": params["uri"], "text": "milk" }] }),
        _ => json!({}),
    };
    json!({ "jsonrpc": "2.0", "id": message.get("id").unwrap_or(&json!(0)), "result": result })
}

pub(crate) fn checked_input(tool: &str, raw: &Value) -> ToolInput {
    check(tool, raw, ToolInput::parse(tool, raw.as_object().unwrap()))
}

pub(crate) fn checked_output(tool: &str, raw: &Value) -> ToolOutput {
    check(tool, raw, ToolOutput::parse(tool, raw))
}

/// Asserts that `typed` is the tool's own variant, and that it encodes back to `raw`.
fn check<T: std::fmt::Debug + serde::Serialize>(tool: &str, raw: &Value, typed: T) -> T {
    let variant = match tool {
        "Task" => "Agent",
        _ if tool.starts_with("mcp__") => "Mcp",
        _ => tool,
    };
    let shown = format!("{typed:?}");
    assert!(shown.starts_with(&format!("{variant}(")), "{tool}: {raw}");
    assert!(!shown.contains("Unknown("), "{shown}");
    assert_eq!(normal(&serde_json::to_value(&typed).unwrap()), normal(raw), "{tool}");
    typed
}

/// Makes null like absent, and 1 like 1.0.
fn normal(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let present = fields.iter().filter(|(_, field)| !field.is_null());
            present.map(|(name, field)| (name.clone(), normal(field))).collect()
        }
        Value::Array(items) => items.iter().map(normal).collect(),
        Value::Number(number) => number.as_f64().into(),
        other => other.clone(),
    }
}
