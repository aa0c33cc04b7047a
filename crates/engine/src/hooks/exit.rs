//! What a command's exit code and output mean as a hook's answer.

use longrein_protocol::hook::{
    HookEvent, PermissionRequest, SessionStart, UserPromptExpansion, UserPromptSubmit,
};
use longrein_protocol::{JsonObject, parse_json};
use serde_json::{Value, json};

use super::Failure;

pub(super) const MAX_OUTPUT_BYTES: usize = 4 << 20;

/// The most of a plain output or a reason that the model is shown.
const MAX_SHOWN_BYTES: usize = 10_000;

const BLOCKS: i32 = 2;

/// How a command ended.
pub(crate) struct Exit {
    pub(super) code: Option<i32>,
    pub(super) timed_out: bool,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

impl Exit {
    /// An answer counts even from a command that then fails, unless a failure `must_block`.
    pub(super) fn answer(&self, event: &str, must_block: bool) -> Result<Value, Failure> {
        let overflowed = self.stdout.len().max(self.stderr.len()) > MAX_OUTPUT_BYTES;
        match self.code {
            // Only a decision in its output answers for the user.
            Some(BLOCKS) if event != PermissionRequest::NAME => {
                let reason = Some(shown(&self.stderr)).filter(|reason| !reason.is_empty());
                Ok(json!({ "decision": "block", "reason": reason }))
            }
            // What was cut off may have been a denial.
            _ if overflowed => {
                Err(Failure::Unanswered(format!("it printed over {MAX_OUTPUT_BYTES} bytes")))
            }
            Some(0) => self.output(event),
            _ if self.timed_out => Err(Failure::Error("it timed out".to_owned())),
            _ if !must_block && parse_json::<JsonObject>(self.printed()).is_ok() => {
                self.output(event)
            }
            code => {
                let how = code.map_or("a signal".to_owned(), |code| format!("exit code {code}"));
                Err(Failure::Error(format!("it ended with {how}: {}", shown(&self.stderr))))
            }
        }
    }

    fn printed(&self) -> &str {
        self.stdout.trim_start_matches('\u{feff}').trim()
    }

    fn output(&self, event: &str) -> Result<Value, Failure> {
        let text = self.printed();
        match parse_json(text) {
            Ok(output @ Value::Object(_)) => Ok(output),
            Err(error) if text.starts_with('{') && text.ends_with('}') => {
                Err(Failure::Error(format!("its output is not valid JSON: {error}")))
            }
            _ if matches!(
                event,
                SessionStart::NAME | UserPromptSubmit::NAME | UserPromptExpansion::NAME
            ) =>
            {
                let specific = json!({ "hookEventName": event, "additionalContext": shown(text) });
                Ok(json!({ "hookSpecificOutput": specific }))
            }
            _ => Ok(json!({})),
        }
    }
}

fn shown(text: &str) -> String {
    let text = text.trim();
    match text.split_at(text.floor_char_boundary(MAX_SHOWN_BYTES)) {
        (all, "") => all.to_owned(),
        (start, rest) => format!("{start}\n[{} more bytes were left out]", rest.len()),
    }
}
