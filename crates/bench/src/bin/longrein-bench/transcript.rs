//! Transcripts with the shape, and the mix of entries, of Claude Code's own.

use std::fs;
use std::path::PathBuf;

use longrein::sessions::ProjectKey;
use longrein::{MessageId, SessionId};
use longrein_testkit::Sealed;
use serde_json::{Value, json};

use crate::Result;

pub(crate) struct Transcript {
    pub(crate) id: SessionId,
    /// The ids of its messages, in order.
    pub(crate) messages: Vec<String>,
    cwd: PathBuf,
    text: String,
    last: Option<String>,
}

fn source(lines: usize) -> String {
    let line =
        |n| format!("{n}\t    let total = items.iter().map(|item| item.price(\"é\")).sum();\n");
    (0..lines).map(line).collect()
}

impl Transcript {
    /// Writes a session of about `bytes` where the engines of `sealed` find it.
    pub(crate) fn write(sealed: &Sealed, prompt: &str, bytes: usize) -> Result<Self> {
        let (id, cwd) = (SessionId::random(), sealed.cwd().to_owned());
        let mut this = Self { id, cwd, messages: Vec::new(), text: String::new(), last: None };
        this.note(json!({ "type": "queue-operation", "operation": "enqueue" }));
        this.user(json!(prompt), Value::Null);
        let prose = "An instruction that the model is given at the start. ".repeat(270);
        let attachment = json!({ "type": "skill_listing", "content": prose });
        this.link(json!({ "attachment": attachment, "type": "attachment" }));
        this.note(json!({ "type": "api-request-shape", "shape": [prose, prose] }));
        while this.text.len() < bytes {
            this.step();
            let leaf = this.last.clone();
            this.note(json!({ "type": "last-prompt", "lastPrompt": prompt, "leafUuid": leaf }));
        }
        this.note(json!({ "type": "cost-state", "totalCostUSD": 0.25 }));

        let dir =
            sealed.config_dir().join("projects").join(ProjectKey::for_dir(&this.cwd)?.as_str());
        fs::create_dir_all(&dir)?;
        fs::write(dir.join(format!("{}.jsonl", this.id)), std::mem::take(&mut this.text))?;
        Ok(this)
    }

    /// The model reads a file and comments on it.
    fn step(&mut self) {
        let (number, file) = (self.messages.len(), source(20 + self.messages.len() % 7 * 15));
        let call = format!("toolu_{number:024}");
        let input = json!({ "file_path": self.cwd.join("src/lib.rs") });
        self.note(json!({ "type": "api-request", "requestDigest": "0123456789abcdef".repeat(70) }));
        self.assistant(json!({ "type": "tool_use", "id": call, "name": "Read", "input": input }));
        let result = json!([{ "tool_use_id": call, "type": "tool_result", "content": file }]);
        self.user(result, json!({ "type": "text", "file": { "content": file } }));
        let comment = "The total is computed twice, so I will keep the first. ".repeat(8);
        self.assistant(json!({ "type": "text", "text": comment }));
    }

    fn user(&mut self, content: Value, output: Value) {
        let message = json!({ "role": "user", "content": content });
        self.link(json!({ "type": "user", "message": message, "toolUseResult": output }));
        self.messages.extend(self.last.clone());
    }

    fn assistant(&mut self, block: Value) {
        let message = json!({
            "id": format!("msg_{:024}", self.messages.len()), "type": "message", "role": "assistant",
            "model": "claude-opus-5-6", "content": [block], "stop_sequence": null,
            "usage": {
                "input_tokens": 100, "cache_creation_input_tokens": 0, "output_tokens": 20,
                "cache_read_input_tokens": 0, "service_tier": "standard", "speed": "standard",
                "server_tool_use": { "web_search_requests": 0, "web_fetch_requests": 0 },
                "cache_creation": { "ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0 },
            },
        });
        self.link(json!({ "message": message, "type": "assistant" }));
        self.messages.extend(self.last.clone());
    }

    fn link(&mut self, fields: Value) {
        let uuid = MessageId::random().to_string();
        let start = json!({ "parentUuid": self.last.replace(uuid.clone()), "isSidechain": false });
        let end = json!({
            "uuid": uuid, "timestamp": "2027-01-01T00:00:00.000Z", "userType": "external",
            "entrypoint": "sdk-ts", "cwd": self.cwd, "version": "2.1.358", "gitBranch": "main",
        });
        let parts = [start, fields, end].into_iter().filter_map(|part| part.as_object().cloned());
        self.note(Value::Object(parts.flatten().collect()));
    }

    fn note(&mut self, mut entry: Value) {
        entry["sessionId"] = self.id.as_str().into();
        self.text += &format!("{entry}\n");
    }
}
