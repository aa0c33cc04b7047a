//! What a person says about a call, as a decision for the engine and a record for the page.

use longrein::protocol::{JsonObject, ToolUseId};
use longrein::{Answer, Decision, PendingCall};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::call::editable_argument;
use crate::problem::Problem;

const MAY_HAVE_RUN: &str = "This call was approved, but its worker died before it had a result. \
                            It may have taken effect, so check before you repeat it.";

#[derive(Debug, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub(crate) enum Verdict {
    Approve,
    /// Approves with other text for the [`editable_argument`].
    Edit {
        text: String,
    },
    Deny {
        reason: String,
    },
    /// Has one item for each question, in order.
    Answer {
        answers: Vec<Picked>,
    },
}

#[derive(Debug, Deserialize)]
pub(crate) struct Picked {
    labels: Vec<String>,
    text: String,
}

/// A decision as the desk stores it. The transcript itself has only the call that the model made.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename = "desk-decision")]
pub(crate) struct Record {
    pub(crate) call: ToolUseId,
    pub(crate) ruling: Ruling,
    /// The arguments that took the place of the model's.
    pub(crate) edited: Option<JsonObject>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ruling {
    Approved,
    Edited,
    Denied,
    Answered,
    MayHaveRun,
}

impl Verdict {
    /// `released` says that an earlier run started the call. longrein then takes only a denial.
    pub(crate) fn on(
        self,
        pending: &PendingCall,
        released: bool,
    ) -> Result<(Decision, Record), Problem> {
        let call = pending.call();
        let mut edited = None;
        let (decision, ruling) = match (self, pending.questions()) {
            (Self::Deny { .. }, _) if released => {
                (Decision::deny(MAY_HAVE_RUN), Ruling::MayHaveRun)
            }
            (Self::Deny { reason }, _) => {
                let message = format!("The user denied this. {}", reason.trim());
                (Decision::deny(message.trim_end()), Ruling::Denied)
            }
            (Self::Approve, None) => (Decision::allow(), Ruling::Approved),
            (Self::Edit { text }, None) => {
                let fixed = || Problem::invalid("This call cannot be edited.");
                let mut input = call.input.clone();
                input.insert(editable_argument(call).ok_or_else(fixed)?.into(), text.into());
                (Decision::allow_with(edited.insert(input)), Ruling::Edited)
            }
            (Self::Answer { answers }, Some(questions)) if answers.len() == questions.len() => {
                let answers = answers
                    .into_iter()
                    .map(|picked| Answer::choices(picked.labels).and_text(picked.text));
                let decision = questions.answer(questions.iter().zip(answers));
                (decision.map_err(Problem::invalid)?, Ruling::Answered)
            }
            _ => return Err(Problem::invalid("That decision does not fit this call.")),
        };
        Ok((decision, Record { call: call.id.clone(), ruling, edited }))
    }
}

impl Record {
    /// The model would otherwise take the result for that of its own call.
    pub(crate) fn note_for_the_model(&self) -> Option<String> {
        let input = json!(self.edited.as_ref()?);
        Some(format!("The user edited this call before approving it. Its input became: {input}"))
    }
}
