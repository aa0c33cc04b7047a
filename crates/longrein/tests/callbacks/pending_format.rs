//! Pending calls outlive releases, so every format that was ever written must stay readable.

use longrein::PendingCall;
use serde_json::{Value, json};

/// Never edit this. Add a sample for each new format.
const FORMAT_1: &str = r#"{
  "format": "longrein.pending-call.1",
  "session_id": "0b9f6a52-7c1e-4d3a-9a55-3f2f6d1c8e47",
  "call": { "id": "toolu_01", "name": "Bash", "input": { "command": "make deploy" } },
  "cwd": "/srv/app",
  "permission_mode": "acceptEdits",
  "preview_format": "html"
}"#;

#[test]
fn the_first_format_is_read_and_written() {
    let pending: PendingCall = serde_json::from_str(FORMAT_1).unwrap();
    assert_eq!(pending.session_id().as_str(), "0b9f6a52-7c1e-4d3a-9a55-3f2f6d1c8e47");
    assert_eq!(pending.call().input["command"], "make deploy");
    assert_eq!(json!(pending), FORMAT_1.parse::<Value>().unwrap());
}

#[test]
fn a_later_format_is_refused_by_name() {
    let later = serde_json::from_str::<PendingCall>(&FORMAT_1.replace("call.1", "call.99"));
    assert!(later.unwrap_err().to_string().contains("longrein.pending-call.99"));
}
