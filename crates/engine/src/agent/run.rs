//! The loop: ask the model, run its calls, and decide whether to go on.

use std::collections::HashSet;
use std::convert::Infallible;

use longrein_api::Reply;
use longrein_protocol::hook::{Stop, StopFailure, SubagentStop};
use longrein_protocol::{AssistantError, StopReason, TerminalReason};
use serde_json::json;

use super::history::calls;
use super::{Agent, Ending, Failure, Turn};
use crate::prompt;
use crate::session::Level;
use crate::tool::{Output, STRUCTURED_OUTPUT};

/// How the mark of an interrupt begins. Readers of transcripts know it by these words.
pub(crate) const INTERRUPTED: &str = "[Request interrupted by user";

/// How often in a row a reply that reached the output limit is continued.
const CONTINUATIONS: u32 = 3;

impl Agent {
    /// Works until the model has nothing more to do, or something stops it.
    pub(crate) async fn run(&mut self, turn: &mut Turn) -> Ending {
        let why = "This call was waiting for approval when a new message came. It was not run.";
        self.abandon_deferred(None, why);
        self.snapshot.iter().for_each(|blocks| self.log.transcript.keep_system_prompt(blocks));
        let Err(ending) = self.work(turn).await;
        self.wind_up(turn, &ending).await;
        ending
    }

    /// Leaves in the conversation what the ending calls for.
    pub(crate) async fn wind_up(&mut self, turn: &mut Turn, ending: &Ending) {
        match ending {
            Ending::Interrupted { during_tools } => {
                let when = if *during_tools { " for tool use" } else { "" };
                self.add_announced(turn, format!("{INTERRUPTED}{when}]"), false);
            }
            Ending::Failed(failure) => {
                self.report_failure(turn, failure);
                if failure.reason == TerminalReason::PromptTooLong {
                    // Kept word for word, it would make every later turn fail too.
                    self.unanswered.settle();
                }
                let Failure { kind, message, .. } = failure;
                let fields = || {
                    json!({
                        "error": kind,
                        "error_details": message,
                        "last_assistant_message": message,
                    })
                };
                let raised = self.scope.raise::<StopFailure>(Some(kind.as_str()), fields);
                _ = turn.unless_interrupted(raised).await;
            }
            _ => {}
        }
    }

    async fn work(&mut self, turn: &mut Turn) -> Result<Infallible, Ending> {
        loop {
            self.check_limits(turn)?;
            self.explain_mode();
            let notes = std::mem::take(&mut *self.scope.notes.lock());
            notes.iter().for_each(|note| self.add_note(note));
            turn.unless_interrupted(self.scope.session.mcp.refresh()).await?;
            self.explain_servers();
            turn.unless_interrupted(self.log.transcript.flush()).await?.map_err(Ending::Broken)?;
            let reply = self.ask_within_window(turn).await?;
            // Of two calls with one id, the conversation keeps the first.
            let mut ids = HashSet::new();
            let calls = calls(&reply.message.content).filter(|call| ids.insert(&call.id));
            let calls: Vec<_> = calls.collect();

            let is_spent = self.scope.session.ledger.lock().is_spent();
            if let Some(ending) =
                is_spent.then_some(Ending::BudgetSpent).or_else(|| unusable(&reply))
            {
                for call in calls {
                    self.add_result(
                        None,
                        &call.id,
                        Output::error("The turn ended before this call ran."),
                    );
                }
                return Err(ending);
            }
            if calls.is_empty() {
                self.after_words(turn).await?;
            } else {
                turn.cut_off_replies = 0;
                self.run_calls(turn, &calls, &reply.broken_calls, false).await?;
                self.after_calls(turn).await?;
            }
        }
    }

    fn check_limits(&self, turn: &Turn) -> Result<(), Ending> {
        match self.max_turns {
            _ if self.scope.session.ledger.lock().is_spent() => Err(Ending::BudgetSpent),
            Some(limit) if limit > 0 && turn.requests >= limit => Err(Ending::MaxTurns(limit)),
            _ => Ok(()),
        }
    }

    async fn after_calls(&mut self, turn: &mut Turn) -> Result<(), Ending> {
        self.scope.session.check_approver().map_err(Ending::Broken)?;
        if turn.answer.is_some() {
            return self.try_to_stop(turn).await;
        }
        turn.stop_blocks = 0;
        if turn.invalid_answers >= self.scope.session.limits.answer_attempts.max(1) {
            return Err(Ending::NoValidAnswer);
        }
        // A prompt must not join a turn that will make no further request.
        self.check_limits(turn)?;
        if self.scope.subagent.is_none() {
            self.take_steering(turn).await?;
        }
        Ok(())
    }

    async fn after_words(&mut self, turn: &mut Turn) -> Result<(), Ending> {
        let failed = |reason, kind, message: &str| {
            Err(Ending::Failed(Failure { reason, kind, message: message.to_owned(), cause: None }))
        };
        let compacts = self.scope.compact_threshold().is_some() && !turn.gave_up_compacting;
        match turn.stop_reason {
            // The API goes on from its own message.
            Some(StopReason::PauseTurn | StopReason::Compaction) => Ok(()),
            Some(StopReason::ModelContextWindowExceeded)
                if !compacts || turn.cut_off_replies >= CONTINUATIONS =>
            {
                failed(
                    TerminalReason::PromptTooLong,
                    AssistantError::MaxOutputTokens,
                    "The reply was cut off because the context window is full.",
                )
            }
            Some(
                StopReason::MaxTokens
                | StopReason::ServerTimeout
                | StopReason::ModelContextWindowExceeded,
            ) if turn.cut_off_replies < CONTINUATIONS => {
                turn.cut_off_replies += 1;
                let text = "Your reply was cut off. Go on from exactly where it stopped.";
                self.add_announced(turn, prompt::note(text), true);
                Ok(())
            }
            Some(StopReason::MaxTokens | StopReason::ServerTimeout) => failed(
                TerminalReason::ApiError,
                AssistantError::MaxOutputTokens,
                "The reply kept being cut off at the output limit.",
            ),
            _ if !turn.was_reminded && self.scope.tool(STRUCTURED_OUTPUT).is_some() => {
                turn.was_reminded = true;
                let text = format!(
                    "Your answer counts only if you give it with {STRUCTURED_OUTPUT}. Call it now."
                );
                self.add_announced(turn, prompt::note(&text), true);
                Ok(())
            }
            _ if !turn.was_silent && turn.text.trim().is_empty() => {
                turn.was_silent = true;
                let text = "Your reply had no text. Go on with the task, or say where it stands.";
                self.add_announced(turn, prompt::note(text), true);
                Ok(())
            }
            _ => self.try_to_stop(turn).await,
        }
    }

    /// Ends the turn, unless a hook has more for the model to do.
    async fn try_to_stop(&mut self, turn: &mut Turn) -> Result<(), Ending> {
        let (scope, log) = (&self.scope, &self.log);
        let fields = || {
            json!({
                "stop_hook_active": turn.stop_hook_active,
                "last_assistant_message": turn.text,
                "background_tasks": scope.session.tasks.for_hooks(),
                "agent_transcript_path": log.agent.as_ref().map(|_| log.transcript.path(&log.part)),
            })
        };
        let raised = async {
            match &scope.subagent {
                Some(subagent) => scope.raise::<SubagentStop>(Some(&subagent.kind), fields).await,
                None => scope.raise::<Stop>(None, fields).await,
            }
        };
        let mut answers = turn.unless_interrupted(raised).await?;
        if let Some(reason) = answers.stop {
            scope.session.inform(Level::Halt, reason);
            return Err(Ending::Stopped(TerminalReason::StopHookPrevented));
        }
        answers
            .context
            .extend(answers.objection().map(|why| format!("A hook asks you to go on: {why}")));
        if answers.context.is_empty() {
            return Err(Ending::Completed);
        }
        turn.stop_blocks += 1;
        let limit = scope.session.limits.stop_blocks;
        if limit > 0 && turn.stop_blocks > limit {
            let text =
                format!("A hook kept the agent working {limit} times in a row, and is overruled.");
            scope.session.inform(Level::Warning, text);
            return Err(Ending::Completed);
        }
        (turn.stop_hook_active, turn.answer) = (true, None);
        self.add_announced(turn, prompt::note(&answers.context.join("\n\n")), true);
        Ok(())
    }
}

/// The ending of a reply whose calls must not be run.
fn unusable(reply: &Reply) -> Option<Ending> {
    let (reason, kind, message) = match reply.message.stop_reason.as_ref()? {
        StopReason::Refusal => {
            let details = reply.message.stop_details.as_ref();
            let why = details.and_then(|details| details.explanation.as_deref());
            let message = format!("The model declined to answer. {}", why.unwrap_or_default());
            (TerminalReason::ApiError, AssistantError::InvalidRequest, message.trim_end().into())
        }
        StopReason::SchemaEnforcementFailed => {
            let message = "The model could not keep its reply to the schema.";
            (TerminalReason::ModelError, AssistantError::Unclassified, message.into())
        }
        _ => return None,
    };
    Some(Ending::Failed(Failure { reason, kind, message, cause: None }))
}
