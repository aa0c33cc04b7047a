//! Replacing a conversation with its summary.

use std::sync::Arc;
use std::time::{Duration, Instant};

use longrein_api::Reply;
use longrein_protocol::hook::{PostCompact, PreCompact};
use longrein_protocol::{
    Activity, CompactBoundary, CompactMetadata, CompactTrigger, Content, Message, MessageId,
    Status, SystemMessage, TerminalReason, UserMessage, UserTurn,
};
use serde_json::json;

use super::{Agent, Ending, Turn};
use crate::context::estimate;
use crate::prompt;
use crate::transcript::UserRow;
use crate::wire::{millis, record, timestamp};

const LEAD: &str = "The earlier part of this conversation was replaced by the summary below, which \
    you wrote. Go on from where it leaves off. Read a file again before you rely on its contents.";

/// What the user's side has said since the last reply. It outlives a compaction word for word.
#[derive(Default)]
pub(super) struct Unanswered {
    /// Each with whether it is for the model alone.
    pub(super) inputs: Vec<(Content, bool)>,
    /// Whether anything comes before them that a summary could shorten.
    pub(super) has_past: bool,
}

impl Unanswered {
    pub(super) fn settle(&mut self) {
        *self = Self { inputs: Vec::new(), has_past: true };
    }
}

impl Agent {
    /// Asks the model, and compacts first if the window is nearly full or proves to be.
    pub(super) async fn ask_within_window(&mut self, turn: &mut Turn) -> Result<Reply, Ending> {
        if !turn.gave_up_compacting && self.is_nearly_full() {
            self.make_room(turn).await?;
        }
        match self.ask_model(turn).await {
            Err(Ending::Failed(failure)) if failure.reason == TerminalReason::PromptTooLong => {
                if self.make_room(turn).await? {
                    turn.requests -= 1;
                    return Box::pin(self.ask_model(turn)).await;
                }
                Err(Ending::Failed(failure))
            }
            reply => reply,
        }
    }

    /// The inner error is why the conversation was left as it was.
    pub(crate) async fn compact(
        &mut self,
        turn: &mut Turn,
        trigger: CompactTrigger,
        focus: Option<&str>,
    ) -> Result<Result<(), String>, Ending> {
        if !self.unanswered.has_past {
            return Ok(Err("There is nothing to compact.".to_owned()));
        }
        let (scope, began) = (Arc::clone(&self.scope), Instant::now());
        self.report_status(record!(Status { status: Some(Activity::Compacting) }));
        let summary = turn.unless_interrupted(self.summary_if_allowed(&trigger, focus)).await;
        let mut status = Status::default();
        let result = if matches!(summary, Ok(Ok(_))) { "success" } else { "failed" };
        status.compact_result = Some(result.to_owned());
        status.compact_error = summary.as_ref().ok().and_then(|summary| summary.clone().err());
        self.report_status(status);
        let summary = match summary? {
            Ok(summary) => summary,
            Err(why) => return Ok(Err(why)),
        };

        let inputs = std::mem::take(&mut self.unanswered.inputs);
        let messages = self.start_over(&summary, trigger.clone(), began.elapsed());
        for (content, is_meta) in inputs {
            let message = record!(UserTurn { content });
            self.add_user(&MessageId::random(), UserRow { is_meta, ..UserRow::new(&message) });
        }
        match trigger {
            _ if scope.subagent.is_some() => {}
            CompactTrigger::Manual => turn.after_init.extend(messages),
            _ => messages.into_iter().for_each(|message| scope.session.host.message(message)),
        }
        let aftermath = async {
            self.brief().await;
            if scope.subagent.is_none() {
                self.begin_conversation("compact").await;
            }
            let fields = || json!({ "trigger": trigger, "compact_summary": summary });
            scope.raise::<PostCompact>(Some(trigger.as_str()), fields).await;
            self.log.transcript.flush().await
        };
        turn.unless_interrupted(aftermath).await?.map(Ok).map_err(Ending::Broken)
    }

    fn is_nearly_full(&self) -> bool {
        self.scope.compact_threshold().is_some_and(|limit| self.scope.context_tokens() >= limit)
    }

    /// Compacts, if that is on and could help. Returns whether it did.
    async fn make_room(&mut self, turn: &mut Turn) -> Result<bool, Ending> {
        let kept: u64 = self.unanswered.inputs.iter().map(|(content, _)| estimate(content)).sum();
        if !self.unanswered.has_past || self.scope.compact_threshold().is_none_or(|at| kept >= at) {
            return Ok(false);
        }
        let compacted = Box::pin(self.compact(turn, CompactTrigger::Auto, None)).await?.is_ok();
        // Otherwise each further step would pay for another attempt.
        turn.gave_up_compacting = !compacted || self.is_nearly_full();
        match self.scope.session.ledger.lock().is_spent() {
            true => Err(Ending::BudgetSpent),
            false => Ok(compacted),
        }
    }

    async fn summary_if_allowed(
        &self,
        trigger: &CompactTrigger,
        focus: Option<&str>,
    ) -> Result<String, String> {
        let fields = || json!({ "trigger": trigger, "custom_instructions": focus });
        let answers = self.scope.raise::<PreCompact>(Some(trigger.as_str()), fields).await;
        if let Some(why) = answers.veto() {
            return Err(format!("A PreCompact hook blocked compaction: {why}"));
        }
        self.summarise(focus).await.map_err(|error| format!("Compaction failed: {error}"))
    }

    /// Begins a new chain of rows with the summary, and returns the messages that tell of it.
    fn start_over(
        &mut self,
        summary: &str,
        trigger: CompactTrigger,
        took: Duration,
    ) -> [Message; 2] {
        let scope = Arc::clone(&self.scope);
        self.abandon_deferred(None, "The conversation was compacted before this call was decided.");
        let pre_tokens = scope.context_tokens();
        self.forget();
        let mut options = scope.model_options.lock();
        let budget = options.task_budget_remaining.or(options.task_budget);
        options.task_budget_remaining = budget.map(|tokens| tokens.saturating_sub(pre_tokens));
        drop(options);

        let content = Content::Text(format!("{}\n\n{summary}", prompt::note(LEAD)));
        let (post_tokens, duration_ms) =
            (scope.context_tokens() + estimate(&content), millis(took));
        let mut boundary = CompactBoundary::default();
        (boundary.uuid, boundary.session_id) = (MessageId::random(), scope.session.id());
        let row = json!({
            "type": "system",
            "subtype": "compact_boundary",
            "content": "Conversation compacted",
            "level": "info",
            "logicalParentUuid": self.log.leaf.take(),
            "compactMetadata": {
                "trigger": trigger,
                "preTokens": pre_tokens,
                "postTokens": post_tokens,
                "durationMs": duration_ms,
            },
        });
        boundary.compact_metadata = record!(CompactMetadata {
            trigger,
            pre_tokens,
            post_tokens: Some(post_tokens),
            duration_ms: Some(duration_ms),
        });
        let (id, message) = (MessageId::random(), record!(UserTurn { content }));
        self.log.append(&boundary.uuid, row);
        self.add_user(&id, UserRow { is_compact_summary: true, ..UserRow::new(&message) });

        let summary = record!(UserMessage {
            message,
            uuid: Some(id),
            session_id: Some(scope.session.id()),
            timestamp: Some(timestamp()),
            is_synthetic: Some(true),
        });
        [
            Message::System(SystemMessage::CompactBoundary(Box::new(boundary))),
            Message::User(Box::new(summary)),
        ]
    }

    /// A subagent's would be taken for the main agent's.
    fn report_status(&self, mut status: Status) {
        let session = &self.scope.session;
        if self.scope.subagent.is_none() {
            (status.uuid, status.session_id) = (MessageId::random(), session.id());
            session.host.system(SystemMessage::Status(status));
        }
    }
}
