//! The model's questions to the user, and their answers.

use std::ops::Deref;

use longrein_protocol::tool::{Question, ToolInput};
use longrein_protocol::{Decision, JsonObject, PreviewFormat, RequestId};
use serde_json::{Value, json};

/// One to four questions from the model. It dereferences to a slice of them.
#[derive(Debug, Clone)]
pub struct Questions {
    questions: Vec<Question>,
    input: JsonObject,
    preview_format: PreviewFormat,
    request_id: Option<RequestId>,
}

impl Questions {
    pub(super) fn of(
        tool: &str,
        input: &JsonObject,
        preview_format: PreviewFormat,
        request_id: Option<RequestId>,
    ) -> Option<Self> {
        let ToolInput::AskUserQuestion(asked) = ToolInput::parse(tool, input) else { return None };
        Some(Self { questions: asked.questions, input: input.clone(), preview_format, request_id })
    }

    /// The format of the options' previews. HTML has been sanitised. Markdown is the model's text as
    /// it wrote it, so render it with raw HTML switched off.
    pub fn preview_format(&self) -> &PreviewFormat {
        &self.preview_format
    }

    /// The id with which [`Controls::answer`](crate::Controls::answer) answers from elsewhere. The
    /// questions of a [`PendingCall`](crate::PendingCall) have none.
    pub fn request_id(&self) -> Option<&RequestId> {
        self.request_id.as_ref()
    }

    /// Answers the questions, each named by itself or by its text. The model is told which were left
    /// out.
    pub fn answer(
        &self,
        answers: impl IntoIterator<Item = (impl AsRef<str>, Answer)>,
    ) -> Result<Decision, AnswerError> {
        let mut by_question = JsonObject::new();
        for (text, answer) in answers {
            let text = text.as_ref();
            let question = self.iter().find(|question| question.question == text);
            let answer = answer
                .checked(question.ok_or_else(|| AnswerError::NoSuchQuestion(text.to_owned()))?)?;
            if by_question.insert(text.to_owned(), answer).is_some() {
                return Err(AnswerError::AnsweredTwice(text.to_owned()));
            }
        }
        if by_question.is_empty() {
            return Err(AnswerError::Empty);
        }
        Ok(self.reply("answers", by_question.into()))
    }

    /// Gives one response in the user's own words, in place of any answers.
    pub fn respond(&self, response: impl Into<String>) -> Decision {
        self.reply("response", response.into().into())
    }

    fn reply(&self, key: &str, value: Value) -> Decision {
        // Only the questions are echoed: anything else in the input is the model's, not the user's.
        Decision::allow_with(json!({ "questions": self.input.get("questions"), key: value }))
    }
}

impl Deref for Questions {
    type Target = [Question];

    fn deref(&self) -> &[Question] {
        &self.questions
    }
}

/// The answer to one question.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    labels: Vec<String>,
    text: Option<String>,
}

impl Answer {
    /// The option with this label.
    pub fn choice(label: impl Into<String>) -> Self {
        Self::choices([label])
    }

    /// The options with these labels, where the question takes several.
    pub fn choices(labels: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { labels: labels.into_iter().map(Into::into).collect(), text: None }
    }

    /// The user's own words, in place of an option.
    pub fn text(text: impl Into<String>) -> Self {
        Self { labels: Vec::new(), text: Some(text.into()) }
    }

    /// Adds the user's own words to the choices, where the question takes several.
    #[must_use]
    pub fn and_text(self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    fn checked(self, question: &Question) -> Result<Value, AnswerError> {
        let is_option =
            |label: &String| question.options.iter().any(|option| option.label == *label);
        if let Some(label) = self.labels.iter().find(|label| !is_option(label)) {
            return Err(AnswerError::NoSuchOption {
                question: question.question.clone(),
                label: label.clone(),
            });
        }
        let parts: Vec<_> = self
            .labels
            .into_iter()
            .chain(self.text.filter(|text| !text.trim().is_empty()))
            .collect();
        match &parts[..] {
            [] => Err(AnswerError::Empty),
            // A list, unlike joined text, keeps a label that holds a comma in one piece.
            _ if question.multi_select => Ok(json!(parts)),
            [only] => Ok(json!(only)),
            _ => Err(AnswerError::SingleChoice(question.question.clone())),
        }
    }
}

/// An answer that does not fit its question. The engine would take it as no answer, and say nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AnswerError {
    /// No question has this text.
    #[error("the model did not ask {0:?}")]
    NoSuchQuestion(String),
    /// The question has no option with this label.
    #[error("{question:?} has no option {label:?}; use `Answer::text` for the user's own words")]
    #[non_exhaustive]
    NoSuchOption {
        /// The question.
        question: String,
        /// The label.
        label: String,
    },
    /// The question takes one answer, and was given several.
    #[error("{0:?} takes a single choice")]
    SingleChoice(String),
    /// The question is in the list twice.
    #[error("{0:?} was answered twice")]
    AnsweredTwice(String),
    /// There is no answer, or one says nothing.
    #[error("an answer is empty; to answer nothing, deny the call")]
    Empty,
}
