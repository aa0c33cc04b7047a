//! Getting the model to summarise a conversation.

use longrein_api::{Conversation, ModelOptions, Request};
use longrein_protocol::{Content, ContentBlock, StopReason};
use serde::Deserialize;

use super::Agent;
use crate::context::SUMMARY_TOKENS;
use crate::prompt;
use crate::wire::into_blocks;

const INSTRUCTIONS: &str = include_str!("../prompt/summary.md");

/// The most pieces that a conversation is read in, when it does not fit in one request.
const MAX_PIECES: usize = 16;

#[derive(Debug, thiserror::Error)]
pub(super) enum NoSummary {
    #[error("the conversation is too long to summarise")]
    TooLong,
    #[error("the model did not write a whole summary")]
    Unusable,
    #[error("the budget is spent")]
    BudgetSpent,
    #[error(transparent)]
    Api(longrein_api::Error),
}

impl Agent {
    /// Changes nothing but the session's cost.
    pub(super) async fn summarise(&self, focus: Option<&str>) -> Result<String, NoSummary> {
        let focus = focus.map(|text| format!("\nThe user adds, about this summary: {text}"));
        let ask = prompt::note(&format!("{INSTRUCTIONS}{}", focus.unwrap_or_default()));
        match self.summarise_whole(&ask).await {
            Err(NoSummary::TooLong) => self.summarise_in_pieces(&ask).await,
            summary => summary,
        }
    }

    async fn summarise_whole(&self, ask: &str) -> Result<String, NoSummary> {
        let mut conversation = self.conversation.clone();
        conversation.push_user(&Content::Text(ask.to_owned()));
        let tools: Vec<_> = self.scope.tools().iter().map(|tool| tool.definition()).collect();
        let mut options = self.summary_options();
        // Forbidding calls misses the prompt cache, so asking nicely comes first.
        loop {
            let request = Request::new(&options, &self.system, &tools, &mut conversation);
            match self.request_summary(request).await {
                Err(NoSummary::Unusable) if !options.forbid_tool_calls => {
                    options.forbid_tool_calls = true;
                }
                Err(NoSummary::Api(error)) if conversation.leave_out_refused(&error) => {}
                summary => return summary,
            }
        }
    }

    /// Reads the conversation as plain text, each piece beside the summary of those before it.
    async fn summarise_in_pieces(&self, ask: &str) -> Result<String, NoSummary> {
        let text = plain_text(&self.conversation).ok_or(NoSummary::TooLong)?;
        let mut options = self.summary_options();
        options.skip_cache = true;
        let (mut rest, mut summary, mut pieces) = (text.as_str(), String::new(), 2);
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.ceil_char_boundary(text.len() / pieces + 1));
            let mut conversation = Conversation::default();
            conversation.push_user(&Content::Text(format!(
                "<earlier-summary>\n{summary}\n</earlier-summary>\n\
                 <conversation>\n{piece}\n</conversation>\n{ask}"
            )));
            match self.request_summary(Request::new(&options, &[], &[], &mut conversation)).await {
                Err(NoSummary::TooLong) if pieces < MAX_PIECES => pieces *= 2,
                next => (summary, rest) = (next?, after),
            }
        }
        Ok(summary)
    }

    fn summary_options(&self) -> ModelOptions {
        let mut options = self.scope.model_options.lock().clone();
        options.max_tokens = Some(SUMMARY_TOKENS.min(self.scope.model().max_output_tokens));
        options
    }

    async fn request_summary(&self, request: Request) -> Result<String, NoSummary> {
        let session = &self.scope.session;
        if session.ledger.lock().is_spent() {
            return Err(NoSummary::BudgetSpent);
        }
        let reply = session.consult(request).await.map_err(|error| {
            if error.is_prompt_too_long() { NoSummary::TooLong } else { NoSummary::Api(error) }
        })?;
        let text = Content::Blocks(reply.content).text();
        match reply.stop_reason {
            Some(StopReason::EndTurn) if !text.trim().is_empty() => Ok(text.trim().to_owned()),
            Some(StopReason::ModelContextWindowExceeded) => Err(NoSummary::TooLong),
            _ => Err(NoSummary::Unusable),
        }
    }
}

/// The words, calls and results of a conversation, without its thinking and media.
fn plain_text(conversation: &Conversation) -> Option<String> {
    #[derive(Deserialize)]
    struct Message {
        role: String,
        content: Content,
    }
    let messages: Vec<Message> = serde_json::from_slice(&conversation.to_json()).ok()?;
    let lines = messages.into_iter().flat_map(|Message { role, content }| {
        into_blocks(content).into_iter().filter_map(move |block| match block {
            ContentBlock::Text(block) => Some(format!("[{role}] {}\n", block.text)),
            ContentBlock::ToolUse(call) => {
                Some(format!("[call of {}] {}\n", call.name, serde_json::Value::from(call.input)))
            }
            ContentBlock::ToolResult(result) => Some(format!("[result] {}\n", result.text())),
            _ => None,
        })
    });
    Some(lines.collect())
}
