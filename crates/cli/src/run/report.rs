//! A run as it is printed: the model's text on standard output, and the rest on standard error.

use std::io;

use longrein::{AssistantMessage, Message, SystemMessage};

use super::spinner::Spinner;
use crate::output;

#[derive(Default)]
pub(super) struct Report {
    json: bool,
    spinner: Spinner,
    /// What has been printed of the text block under way.
    streamed: String,
    mid_line: bool,
    summary: Option<String>,
}

impl Report {
    pub(super) fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    pub(super) fn show(&mut self, message: &Message) -> io::Result<()> {
        if self.json {
            self.make_room()?;
            return output::json(message);
        }
        if let Some(delta) = message.text_delta() {
            self.streamed.push_str(delta);
            return self.text(delta);
        }
        match message {
            // The text of an error comes again in the outcome.
            Message::Assistant(reply) if reply.error.is_none() => self.reply(reply)?,
            Message::User(user) => {
                for failed in user.tool_results().filter(|result| result.is_error == Some(true)) {
                    self.note(&format!("  ✗ {}", output::excerpt(&failed.text())))?;
                }
            }
            Message::System(SystemMessage::ApiRetry(retry)) => self.note(&format!(
                "The API failed ({}). Retry {} of {}.",
                retry.error, retry.attempt, retry.max_retries
            ))?,
            Message::Result(result) => {
                let (cost, id) = (result.session_cost_usd, &result.session_id);
                self.summary = Some(format!("${cost:.4} · session {id}"));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn note(&mut self, line: &str) -> io::Result<()> {
        self.make_room()?;
        output::note(line);
        Ok(())
    }

    pub(super) fn spin(&mut self) {
        // It would wipe out a line that is still being written.
        if !self.mid_line {
            self.spinner.turn();
        }
    }

    /// Leaves the cursor at the start of an empty line.
    pub(super) fn make_room(&mut self) -> io::Result<()> {
        self.spinner.clear();
        if self.mid_line { self.text("\n") } else { Ok(()) }
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.make_room()?;
        self.summary.as_deref().into_iter().for_each(output::note);
        Ok(())
    }

    fn reply(&mut self, reply: &AssistantMessage) -> io::Result<()> {
        let (text, is_subagents) = (reply.text(), reply.parent_tool_use_id.is_some());
        if !text.is_empty() && !is_subagents {
            // A reply that was asked for again after a broken stream comes whole, and may differ.
            let streamed = std::mem::take(&mut self.streamed);
            if let Some(rest) = text.strip_prefix(&streamed) {
                self.text(rest)?;
            } else if !streamed.ends_with(&text) {
                self.make_room()?;
                self.text(&text)?;
            }
            self.make_room()?;
        }
        let indent = if is_subagents { "  " } else { "" };
        reply.tool_uses().try_for_each(|call| self.note(&format!("{indent}{}", output::call(call))))
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        if !text.is_empty() {
            self.spinner.clear();
            self.mid_line = !text.ends_with('\n');
        }
        output::text(text)
    }
}
